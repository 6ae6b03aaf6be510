use anyhow::Result;
use rand::{RngExt, SeedableRng};

use crate::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};

/// A corridor with known values, for trying out learners.
///
/// The walker starts in a random cell, seen one-hot. Action 0 moves left and 1 right. Leaving by
/// the right end earns 1, so the best value of a cell `d` steps from the exit is `γ^(d - 1)`.
#[derive(Clone, Debug)]
pub struct Chain {
    cells: usize,
    time_limit: usize,
    cell: usize,
    steps: usize,
    status: Status,
    rng: Rng,
}

impl Chain {
    pub fn new(cells: usize, time_limit: usize) -> Self {
        Self {
            cells: cells.max(1),
            time_limit,
            cell: 0,
            steps: 0,
            status: Status::Terminated,
            rng: Rng::seed_from_u64(0),
        }
    }

    /// What the walker sees in `cell`; all zeros beyond the exit.
    pub fn observation_at(&self, cell: usize) -> Vec<f32> {
        (0..self.cells).map(|i| f32::from(i == cell)).collect()
    }
}

impl Env for Chain {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.cells, 0.0, 1.0)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Discrete(2)
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        if let Some(seed) = start.seed {
            self.rng = Rng::seed_from_u64(seed);
        }
        (self.cell, self.steps) = (self.rng.random_range(0..self.cells), 0);
        self.status = Status::Running;
        Ok(self.observation_at(self.cell))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        self.status.ensure_running()?;
        self.cell = (self.cell + 2 * action.discrete(2)?).saturating_sub(1);
        self.steps += 1;
        let exited = self.cell == self.cells;
        if exited {
            self.status = Status::Terminated;
        } else if self.steps >= self.time_limit {
            self.status = Status::Truncated;
        }
        Ok(Step {
            observation: self.observation_at(self.cell),
            reward: f32::from(exited),
            status: self.status,
        })
    }
}
