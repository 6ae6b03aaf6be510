//! Networks learn from observations divided by their bounds, so that no entry dwarfs the rest.
//! The factors then go into each network's weights, and what is kept takes plain observations.

use anyhow::Result;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Start, Step};

/// A bound beyond this stands for "unbounded", and says nothing of an entry's size.
const LARGEST_BOUND: f32 = 1e4;

pub(super) fn factors(bounds: &Bounds) -> Vec<f32> {
    let factor = |[low, high]: &[f32; 2]| {
        let bound = low.abs().max(high.abs());
        if bound > 0.0 && bound < LARGEST_BOUND { 1.0 / bound } else { 1.0 }
    };
    bounds.0.iter().map(factor).collect()
}

pub(super) fn scale(entries: &mut [f32], factors: &[f32]) {
    entries.iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor);
}

pub(super) struct Scaled {
    pub env: Box<dyn Env>,
    pub factors: Vec<f32>,
}

impl Env for Scaled {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.factors.len(), f32::MIN, f32::MAX)
    }

    fn action_space(&self) -> ActionSpace {
        self.env.action_space()
    }

    fn has_graded_starts(&self) -> bool {
        self.env.has_graded_starts()
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        let mut observation = self.env.reset(start)?;
        scale(&mut observation, &self.factors);
        Ok(observation)
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let mut step = self.env.step(action)?;
        scale(&mut step.observation, &self.factors);
        Ok(step)
    }
}
