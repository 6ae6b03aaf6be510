//! Your own env and skills from Rust: `cargo run --release --example own_env`.
//!
//! A walker in a corridor must fetch the key at its left end before it can leave by its right.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace::agent::PlannerKind;
use valuespace::compose::{Budget, REWARD, Skill, State, ValueSpace};
use valuespace::gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

const CELLS: i64 = 12;
const TIME_LIMIT: usize = 80;
const EPISODES: u64 = 100;

#[derive(Default)]
struct Corridor {
    cell: i64,
    has_key: bool,
    steps: usize,
}

impl Corridor {
    fn observation(&self) -> Vec<f32> {
        vec![self.cell as f32 / CELLS as f32, self.has_key.into()]
    }
}

impl Env for Corridor {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(2, 0.0, 1.0)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Discrete(2)
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        *self = Self { cell: 1 + (start.seed.unwrap_or(0) % 10) as i64, ..Self::default() };
        Ok(self.observation())
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let furthest = if self.has_key { CELLS } else { CELLS - 1 };
        self.cell = (self.cell + [-1, 1][action.discrete(2)?]).clamp(0, furthest);
        self.has_key |= self.cell == 0;
        self.steps += 1;
        let status = match (self.cell, self.steps) {
            (CELLS, _) => Status::Terminated,
            (_, TIME_LIMIT..) => Status::Truncated,
            _ => Status::Running,
        };
        Ok(Step { observation: self.observation(), reward: (self.cell == CELLS).into(), status })
    }
}

/// Walks one way until an entry of the observation is 1. Its value is left to be learned.
fn walk(name: &str, direction: usize, entry: usize) -> Skill {
    Skill {
        name: name.into(),
        policy: Arc::new(move |_| Ok(Action::Discrete(direction))),
        value: None,
        success: Some(Arc::new(move |observation| Ok(observation[entry] == 1.0))),
        max_steps: 15,
    }
}

fn main() -> Result<()> {
    let env = &mut Corridor::default();
    let mut space = ValueSpace::new(vec![walk("fetch_key", 0, 1), walk("leave", 1, 0)], None)?;
    space
        .learn(env, State::Values, Budget { runs: 300, ..Budget::default() }, &mut |_, _| Ok(()))?;
    println!("values at the start: {:.2?}", space.values(&env.reset(Start::seeded(4))?)?);
    for planner in PlannerKind::ALL {
        let rollouts =
            (0..EPISODES).map(|seed| space.run(env, &[REWARD.into()], planner, seed, 10));
        let rollouts = rollouts.collect::<Result<Vec<_>>>()?;
        let skills = Vec::from_iter(rollouts[0].runs.iter().map(|it| &rollouts[0].names[it.skill]));
        let successes = rollouts.iter().filter(|rollout| rollout.success).count() as u64;
        println!("{}: {skills:?}; {successes} of {EPISODES} episodes succeeded", planner.name());
        ensure!(successes == EPISODES, "`{}` failed", planner.name());
    }
    Ok(())
}

#[test]
fn every_planner_fetches_the_key_and_leaves_from_every_start() {
    main().unwrap();
}
