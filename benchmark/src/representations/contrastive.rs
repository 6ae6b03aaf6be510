//! Contrastive predictive coding (van den Oord et al., 2018) of flat rows, one skill run ahead.
//!
//! Departures: the prediction is told the skill, and negatives come from the same rollout too. Without
//! those, the latent would only need to tell scenes apart by what never moves.

use anyhow::Result;
use candle_core::Tensor;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::loss::cross_entropy;
use valuespace_nn::{Mlp, dot_products, matrix, update_together};

use super::raw::FLAT_WIDTH;
use crate::fitting::{self, BATCH, HIDDEN};
use crate::rollouts::{Lessons, SCHEMAS};

const LATENT: usize = 48;
/// The kind of skill, and whether it is about the slot.
const ACTION_WIDTH: usize = SCHEMAS + 1;
/// Consecutive runs taken from each rollout.
const RUNS: usize = 8;
/// Without this the latent is a jagged hash of the scene, which no model or policy can use.
const SIZE_PENALTY: f64 = 3.0;

pub(super) fn fit(lessons: Lessons, data: &[Vec<Vec<f32>>], rng: &mut Rng) -> Result<(Mlp, usize)> {
    let mut encoder = fitting::learner(FLAT_WIDTH, &HIDDEN, LATENT, rng);
    let mut predictor = fitting::learner(LATENT + ACTION_WIDTH, &HIDDEN, LATENT, rng);
    let grounded = lessons.grounded()?;
    for rate in fitting::rates(lessons.updates) {
        let (mut rows, mut actions) = ([Vec::new(), Vec::new()], Vec::new());
        for _ in 0..BATCH / RUNS {
            let (index, _) = lessons.sample(rng);
            let rollout = &lessons.rollouts[index];
            let (slot, first) = (
                rng.random_range(0..=rollout.blocks),
                rng.random_range(0..=rollout.skills.len() - RUNS),
            );
            for run in first..first + RUNS {
                for (rows, state) in rows.iter_mut().zip(&data[index][run..]) {
                    rows.extend_from_slice(&state[slot * FLAT_WIDTH..][..FLAT_WIDTH]);
                }
                let axis = &grounded[rollout.blocks][rollout.skills[run]];
                actions.extend((0..SCHEMAS).map(|schema| f32::from(schema == axis.schema)));
                actions.push(f32::from(axis.slot() == slot));
            }
        }
        update_together([&mut encoder, &mut predictor], rate, |[encoder, predictor]| {
            let [before, after] = rows.map(|rows| encoder.forward(&matrix(rows, FLAT_WIDTH)?));
            let guess =
                predictor.forward(&Tensor::cat(&[before?, matrix(actions, ACTION_WIDTH)?], 1)?)?;
            loss(&guess, &after?)
        })?;
    }
    Ok((encoder.net, LATENT))
}

/// Each guess should pick out its own row of `after` from all the others.
pub(super) fn loss(guess: &Tensor, after: &Tensor) -> candle_core::Result<Tensor> {
    let rows = guess.dim(0)?;
    let matches = (0..rows * rows).map(|at| f32::from(at / rows == at % rows)).collect();
    let size = (after.sqr()?.mean_all()? + guess.sqr()?.mean_all()?)?;
    cross_entropy(&dot_products(guess, after)?, matches)? + size * SIZE_PENALTY
}
