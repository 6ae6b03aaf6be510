//! A policy network and the distribution of its actions.

use anyhow::Result;
use candle_core::Tensor;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Action, ActionSpace, Rng};
use valuespace_nn::Mlp;
use valuespace_nn::loss::{argmax, softmax};

/// A trained policy. Its outputs are the means of continuous actions, or the logits of choices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub net: Mlp,
    pub space: ActionSpace,
}

impl Actor {
    /// The likeliest action.
    pub fn act(&self, observation: &[f32]) -> Result<Action> {
        let outputs = self.net.predict(observation)?;
        Ok(match self.space {
            ActionSpace::Continuous(_) => Action::Continuous(outputs),
            ActionSpace::Discrete(_) => Action::Discrete(argmax(&outputs)),
        })
    }

    /// For choices, a draw by their probabilities, which gets a policy without memory out of loops.
    pub fn sample(&self, observation: &[f32], rng: &mut Rng) -> Result<Action> {
        let exploration = Exploration { space: self.space, noise: 0.0 };
        Ok(exploration.draw(&self.net.predict(observation)?, rng)?.action)
    }
}

/// How actions are drawn from a network's outputs while it learns.
#[derive(Clone, Copy)]
pub(crate) struct Exploration {
    pub space: ActionSpace,
    /// The standard deviation of continuous actions.
    pub noise: f32,
}

pub(crate) struct Draw {
    pub action: Action,
    /// The action as one number per output: unclipped, or one-hot.
    pub encoded: Vec<f32>,
    /// Up to a constant.
    pub log_probability: f32,
}

impl Exploration {
    pub fn draw(self, outputs: &[f32], rng: &mut Rng) -> Result<Draw> {
        let mut encoded = outputs.to_vec();
        if let ActionSpace::Discrete(count) = self.space {
            softmax(&mut encoded);
            let choice = rng.sample(WeightedIndex::new(&encoded)?);
            let one_hot = (0..count).map(|index| f32::from(index == choice)).collect();
            return Ok(Draw {
                action: Action::Discrete(choice),
                log_probability: encoded[choice].ln(),
                encoded: one_hot,
            });
        }
        let mut log_probability = 0.0;
        for value in &mut encoded {
            let deviation: f32 = rng.sample(StandardNormal);
            *value += self.noise * deviation;
            log_probability -= deviation * deviation / 2.0;
        }
        Ok(Draw { action: Action::Continuous(encoded.clone()), encoded, log_probability })
    }

    /// The `[batch, 1]` log-probabilities of encoded actions, and a scalar penalty that keeps the
    /// policy exploring: on means beyond the action bounds, or on certainty among choices.
    pub fn score(
        self,
        outputs: &Tensor,
        encoded: &Tensor,
    ) -> candle_core::Result<(Tensor, Tensor)> {
        if let ActionSpace::Discrete(_) = self.space {
            let logs = candle_nn::ops::log_softmax(outputs, 1)?;
            return Ok(((&logs * encoded)?.sum_keepdim(1)?, (logs.exp()? * logs)?.mean_all()?));
        }
        let squares = (outputs - encoded)?.sqr()?.sum_keepdim(1)?;
        let excess = (outputs.sqr()? - 1.0)?.relu()?.mean_all()?;
        Ok(((squares * f64::from(-0.5 / self.noise.powi(2)))?, excess))
    }
}
