//! The raw observation through a permutation-invariant encoder (Deep Sets; Zaheer et al., 2017).
//!
//! One network sees a slot's own numbers beside each other object's, and the maximum over objects
//! is appended to the former. It is trained end to end to predict outcomes and successes.

use anyhow::{Context, Result};
use candle_core::Tensor;
use valuespace_env::observation::OBJECT_SIZE;
use valuespace_gym::Rng;
use valuespace_nn::loss::binary_cross_entropy;
use valuespace_nn::{Mlp, matrix, update_together};
use valuespace_tabletop::{Agent, TRAINING_BLOCKS};

use super::Representation;
use super::raw::{OWN_WIDTH, slots};
use crate::fitting::{self, BATCH, HIDDEN, LABEL_WEIGHT_DECAY};
use crate::probe::{LOGITS, Labels};
use crate::rollouts::Lessons;
use crate::scaler::Scaler;

const PAIR_WIDTH: usize = OWN_WIDTH + OBJECT_SIZE;
const POOLED_WIDTH: usize = 32;

#[derive(Default)]
pub(super) struct Set(Option<(Scaler, Mlp)>);

/// For each slot, `[others, PAIR_WIDTH]`. A block that is alone is paired with zeros.
fn pairs(observation: &[f32], blocks: usize) -> Vec<Vec<f32>> {
    let pair = |(own, mut others): (Vec<f32>, Vec<&[f32]>)| {
        others.resize(others.len().max(1), &[0.0; OBJECT_SIZE]);
        others.into_iter().flat_map(|other| [&own[..], other].concat()).collect()
    };
    slots(observation, blocks).map(pair).collect()
}

impl Representation for Set {
    fn name(&self) -> &'static str {
        "raw-set"
    }

    fn label(&self) -> &'static str {
        "Raw, set encoder"
    }

    fn fit(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<()> {
        let mut data = lessons.map(|observation, blocks| Ok(pairs(observation, blocks)))?;
        let scaler = Scaler::fit(PAIR_WIDTH, data.iter().flatten().flatten().map(Vec::as_slice));
        data.iter_mut().flatten().flatten().for_each(|pairs| scaler.apply(pairs));
        let mut encoder = fitting::learner(PAIR_WIDTH, &[64, 64], POOLED_WIDTH, rng)
            .with_weight_decay(LABEL_WEIGHT_DECAY);
        let mut head = fitting::learner(OWN_WIDTH + POOLED_WIDTH, &HIDDEN, LOGITS, rng)
            .with_weight_decay(LABEL_WEIGHT_DECAY);
        let grounded = lessons.grounded()?;
        for rate in fitting::rates(lessons.updates) {
            let (mut own, mut rows, mut labels) = (Vec::new(), Vec::new(), Labels::default());
            for _ in 0..BATCH {
                let (index, run) = lessons.sample(rng);
                let rollout = &lessons.rollouts[index];
                let pairs =
                    &data[index][run][labels.add(&grounded[rollout.blocks], rollout, run, rng)];
                own.extend_from_slice(&pairs[..OWN_WIDTH]);
                // Repeats fill the batch, and leave the maximum as it is.
                rows.extend(pairs.iter().cycle().take(TRAINING_BLOCKS * PAIR_WIDTH));
            }
            update_together([&mut encoder, &mut head], rate, |[encoder, head]| {
                let each = encoder.forward(&matrix(rows, PAIR_WIDTH)?)?;
                let pooled = each.reshape((BATCH, TRAINING_BLOCKS, POOLED_WIDTH))?.max(1)?;
                let logits = head.forward(&Tensor::cat(&[matrix(own, OWN_WIDTH)?, pooled], 1)?)?;
                binary_cross_entropy(&logits, labels.targets, labels.weights)
            })?;
        }
        self.0 = Some((scaler, encoder.net));
        Ok(())
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let (scaler, encoder) = self.0.as_ref().context("the encoder is not trained")?;
        let mut latent = Vec::new();
        for mut pairs in pairs(observation, blocks) {
            scaler.apply(&mut pairs);
            latent.extend_from_slice(&pairs[..OWN_WIDTH]);
            let each = encoder.predict(&pairs)?;
            let highest = |column| {
                each[column..].iter().step_by(POOLED_WIDTH).fold(f32::MIN, |a, &b| a.max(b))
            };
            latent.extend((0..POOLED_WIDTH).map(highest));
        }
        Ok(latent)
    }
}
