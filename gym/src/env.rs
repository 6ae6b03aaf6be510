use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{Action, ActionSpace, Bounds};

/// Whether an episode goes on, and if not, how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Running,
    /// The episode reached an outcome, good or bad.
    Terminated,
    /// The episode ran out of time.
    Truncated,
}

impl Status {
    /// The weight of the next state's value. A time limit does not erase the future.
    pub fn discount(self, gamma: f32) -> f32 {
        if self == Self::Terminated { 0.0 } else { gamma }
    }

    /// Refuses a step once the episode is over.
    pub fn ensure_running(self) -> Result<()> {
        if self != Self::Running {
            bail!("no episode is running: call reset before step");
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub observation: Vec<f32>,
    pub reward: f32,
    pub status: Status,
}

/// How an episode begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Start {
    /// `None` continues the random stream of the last seed.
    pub seed: Option<u64>,
    /// From 0, almost done, to 1, the full start distribution. See [`Env::has_graded_starts`].
    pub grade: f32,
}

impl Start {
    pub const UNSEEDED: Self = Self { seed: None, grade: 1.0 };

    pub fn seeded(seed: u64) -> Self {
        Self { seed: Some(seed), grade: 1.0 }
    }
}

/// An episodic environment. It never resets itself, and a refused action changes nothing.
pub trait Env: Send {
    fn observation_space(&self) -> Bounds;

    fn action_space(&self) -> ActionSpace;

    /// Begins an episode and returns its first observation.
    fn reset(&mut self, start: Start) -> Result<Vec<f32>>;

    fn step(&mut self, action: &Action) -> Result<Step>;

    /// Whether [`Start::grade`] has an effect, so that a trainer can use a curriculum.
    fn has_graded_starts(&self) -> bool {
        false
    }

    /// Everything needed to continue bit for bit, or `None` if this env cannot be saved.
    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Returns to a snapshot and gives the observation there.
    fn restore(&mut self, _snapshot: &[u8]) -> Result<Vec<f32>> {
        bail!("this environment does not support snapshots")
    }
}
