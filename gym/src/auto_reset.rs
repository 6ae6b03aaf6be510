use anyhow::{Context, Result};

use crate::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

/// An env whose first step after the end of an episode ignores its action and begins the next.
/// The final observation is thus never lost. Gymnasium calls this next-step autoreset.
pub struct AutoReset {
    env: Box<dyn Env>,
    has_ended: bool,
}

impl AutoReset {
    pub fn new(env: Box<dyn Env>) -> Self {
        Self { env, has_ended: false }
    }

    /// The inner env's snapshot, within one of these.
    pub fn inner_snapshot(snapshot: &[u8]) -> &[u8] {
        snapshot.get(1..).unwrap_or_default()
    }
}

impl Env for AutoReset {
    fn observation_space(&self) -> Bounds {
        self.env.observation_space()
    }

    fn action_space(&self) -> ActionSpace {
        self.env.action_space()
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        self.env.reset(start).inspect(|_| self.has_ended = false)
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        if self.has_ended {
            let observation = self.reset(Start::UNSEEDED)?;
            return Ok(Step { observation, reward: 0.0, status: Status::Running });
        }
        self.env.step(action).inspect(|step| self.has_ended = step.status != Status::Running)
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.env.snapshot()?.map(|inner| [vec![self.has_ended.into()], inner].concat()))
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<Vec<f32>> {
        let (&has_ended, inner) = snapshot.split_first().context("the snapshot is empty")?;
        self.env.restore(inner).inspect(|_| self.has_ended = has_ended != 0)
    }
}
