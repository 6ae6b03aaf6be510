//! A β-variational autoencoder (Kingma and Welling, 2014; Higgins et al., 2017) of flat rows.
//! Its latent is the posterior's mean.

use anyhow::Result;
use candle_core::Tensor;
use rand::RngExt;
use rand_distr::StandardNormal;
use valuespace_gym::Rng;
use valuespace_nn::loss::squared_error;
use valuespace_nn::{Mlp, matrix, update_together};

use super::raw::FLAT_WIDTH;
use crate::fitting::{self, BATCH, HIDDEN};
use crate::rollouts::Lessons;

const LATENT: usize = 48;
/// Much more, and the latent loses the centimetres that tell the drawer from the counter.
const BETA: f64 = 0.001;

pub(super) fn fit(lessons: Lessons, data: &[Vec<Vec<f32>>], rng: &mut Rng) -> Result<(Mlp, usize)> {
    let mut encoder = fitting::learner(FLAT_WIDTH, &HIDDEN, 2 * LATENT, rng);
    let mut decoder = fitting::learner(LATENT, &HIDDEN, FLAT_WIDTH, rng);
    for rate in fitting::rates(lessons.updates) {
        let mut rows = Vec::new();
        for _ in 0..BATCH {
            let (rollout, run) = lessons.sample(rng);
            let slot = rng.random_range(0..=lessons.rollouts[rollout].blocks);
            rows.extend_from_slice(&data[rollout][run][slot * FLAT_WIDTH..][..FLAT_WIDTH]);
        }
        let noise = noise(BATCH * LATENT, rng);
        update_together([&mut encoder, &mut decoder], rate, |[encoder, decoder]| {
            let (sample, penalty) =
                sample(&encoder.forward(&matrix(rows.clone(), FLAT_WIDTH)?)?, noise)?;
            squared_error(&decoder.forward(&sample)?, rows)? + penalty
        })?;
    }
    Ok((encoder.net, LATENT))
}

pub(super) fn noise(count: usize, rng: &mut Rng) -> Vec<f32> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

/// A draw from each row of means and log-spreads, and the penalty on their divergence.
pub(super) fn sample(posterior: &Tensor, noise: Vec<f32>) -> candle_core::Result<(Tensor, Tensor)> {
    let width = posterior.dim(1)? / 2;
    let (mean, log_spread) = (posterior.narrow(1, 0, width)?, posterior.narrow(1, width, width)?);
    Ok((
        (&mean + log_spread.exp()? * matrix(noise, width)?)?,
        (divergence(&mean, &log_spread)? * BETA)?,
    ))
}

/// The mean Kullback–Leibler divergence of normal distributions from the standard one.
fn divergence(mean: &Tensor, log_spread: &Tensor) -> candle_core::Result<Tensor> {
    ((((mean.sqr()? + (log_spread * 2.0)?.exp()?)? - 1.0)? * 0.5)? - log_spread)?.mean_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_divergence_matches_a_hand_computed_case() {
        let [mean, log_spread] =
            [[1.0, 0.0], [0.0, 2f32.ln()]].map(|row| matrix(row.into(), 2).unwrap());
        let actual: f32 = divergence(&mean, &log_spread).unwrap().to_scalar().unwrap();
        assert!((actual - (0.5 + 1.5 - 2f32.ln()) / 2.0).abs() < 1e-6);
    }
}
