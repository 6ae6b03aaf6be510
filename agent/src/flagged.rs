//! A skill set sees only observations, so how an episode ended is appended to them.

use anyhow::Result;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

/// An observation of a running episode.
pub(super) fn flagged(observation: &[f32]) -> Vec<f32> {
    [observation, &[0.0; 2]].concat()
}

pub(super) fn unflagged(observation: &[f32]) -> &[f32] {
    &observation[..observation.len() - 2]
}

/// An env whose observations end with two flags: it has terminated; and with a positive reward.
pub(super) struct Flagged<'a>(&'a mut dyn Env);

impl<'a> Flagged<'a> {
    pub fn new(env: &'a mut dyn Env) -> Self {
        Self(env)
    }
}

impl Env for Flagged<'_> {
    fn observation_space(&self) -> Bounds {
        Bounds([self.0.observation_space().0, vec![[0.0, 1.0]; 2]].concat())
    }

    fn action_space(&self) -> ActionSpace {
        self.0.action_space()
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        Ok(flagged(&self.0.reset(start)?))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let mut step = self.0.step(action)?;
        let is_over = step.status == Status::Terminated;
        step.observation.extend([is_over, is_over && step.reward > 0.0].map(f32::from));
        Ok(step)
    }
}
