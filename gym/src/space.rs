use anyhow::{Result, bail, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Rng;

/// The box that observations stay in: one `[low, high]` per entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds(pub Vec<[f32; 2]>);

impl Bounds {
    pub fn uniform(size: usize, low: f32, high: f32) -> Self {
        Self(vec![[low, high]; size])
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn check(&self, observation: &[f32]) -> Result<()> {
        let (expected, actual) = (self.size(), observation.len());
        ensure!(actual == expected, "expected {expected} observation entries, got {actual}");
        for (index, (value, [low, high])) in observation.iter().zip(&self.0).enumerate() {
            ensure!(
                (low..=high).contains(&value),
                "observation entry {index} is {value}, outside [{low}, {high}]"
            );
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Each entry is clipped to `[-1, 1]` by the env.
    Continuous(Vec<f32>),
    Discrete(usize),
}

impl Action {
    /// What a controller gives for a rest in an env that has no action for it. It takes no step.
    pub const NONE: Self = Self::Continuous(Vec::new());

    /// The clipped entries of a valid continuous action.
    pub fn continuous<const N: usize>(&self) -> Result<[f32; N]> {
        let Self::Continuous(values) = self else {
            bail!("expected {N} continuous action entries, got {self:?}");
        };
        ensure!(values.len() == N, "expected {N} action entries, got {}", values.len());
        ensure!(values.iter().all(|v| v.is_finite()), "the action {values:?} is not finite");
        Ok(std::array::from_fn(|i| values[i].clamp(-1.0, 1.0)))
    }

    /// The index of a valid choice among `count`.
    pub fn discrete(&self, count: usize) -> Result<usize> {
        match *self {
            Self::Discrete(index) if index < count => Ok(index),
            _ => bail!("expected a discrete action below {count}, got {self:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActionSpace {
    /// This many entries in `[-1, 1]`.
    Continuous(usize),
    /// One of this many choices.
    Discrete(usize),
}

impl ActionSpace {
    pub fn sample(self, rng: &mut Rng) -> Action {
        match self {
            Self::Continuous(size) => {
                Action::Continuous((0..size).map(|_| rng.random_range(-1.0..=1.0)).collect())
            }
            Self::Discrete(count) => Action::Discrete(rng.random_range(0..count)),
        }
    }
}
