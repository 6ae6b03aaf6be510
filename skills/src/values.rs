//! Values learned by watching a finished skill's own runs.

use anyhow::{Result, ensure};
use candle_core::{Result as TensorResult, Tensor};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;
use valuespace_nn::loss::{binary_cross_entropy, sigmoid, squared_error};
use valuespace_nn::{Learner, Mlp};

/// The discount per skill run, so that 0 reads "cannot", 0.5 "can" and 1 "done".
pub const OUTCOME_DISCOUNT: f32 = 0.5;
const BATCH: usize = 256;
const CALIBRATION_BINS: usize = 10;

/// What was seen of one skill in one state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sample {
    /// Its outcome already held.
    Holds,
    /// Its outcome did not hold, and no run was made from here.
    Untried,
    /// A run from here succeeded after this many control steps.
    Succeeded(u16),
    Failed,
}

/// Observations as one flat array, each with its [`Sample`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    observations: Vec<f32>,
    samples: Vec<Sample>,
}

impl Samples {
    pub fn push(&mut self, observation: &[f32], sample: Sample) {
        self.observations.extend(observation);
        self.samples.push(sample);
    }

    pub fn append(&mut self, other: Self) {
        self.observations.extend(other.observations);
        self.samples.extend(other.samples);
    }

    /// The mean loss of `updates` updates on random batches of the samples that `uses` accepts.
    fn fit(
        &self,
        updates: usize,
        uses: fn(Sample) -> bool,
        rng: &mut Rng,
        mut update: impl FnMut(Vec<f32>, &[Sample]) -> Result<f32>,
    ) -> Result<f32> {
        let usable: Vec<usize> =
            (0..self.samples.len()).filter(|&index| uses(self.samples[index])).collect();
        ensure!(!usable.is_empty(), "there are no runs to learn values from");
        let width = self.observations.len() / self.samples.len();
        let mut total = 0.0;
        for _ in 0..updates {
            let batch: Vec<usize> =
                (0..BATCH).map(|_| usable[rng.random_range(0..usable.len())]).collect();
            total += update(
                gather(&self.observations, width, &batch),
                &gather(&self.samples, 1, &batch),
            )?;
        }
        Ok(total / updates as f32)
    }
}

/// The given rows of a flat `[rows, width]` array.
pub(crate) fn gather<T: Copy>(values: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    let mut gathered = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|row| gathered.extend_from_slice(&values[row * width..][..width]));
    gathered
}

/// A network with two logits: the outcome holds now; one run from here will succeed.
pub fn new_outcome_net(inputs: usize, hidden: &[usize], rng: &mut Rng) -> Mlp {
    Mlp::new(inputs, hidden, 2, rng)
}

/// 1 where the outcome holds, else the discounted chance that one run succeeds.
pub fn outcome_value(logits: &[f32]) -> f32 {
    let (holds, succeeds) = (sigmoid(logits[0]), sigmoid(logits[1]));
    holds + (1.0 - holds) * OUTCOME_DISCOUNT * succeeds
}

/// How far the logit of "holds" is above the least at which the value reaches `done`.
pub fn done_margin(logits: &[f32], done: f32) -> f32 {
    let otherwise = OUTCOME_DISCOUNT * sigmoid(logits[1]);
    logits[0] - ((done - otherwise) / (1.0 - done)).ln()
}

/// Trains both heads of an outcome net, and returns the mean loss.
pub fn fit_outcome_values(
    learner: &mut Learner,
    samples: &Samples,
    updates: usize,
    rate: f32,
    rng: &mut Rng,
) -> Result<f32> {
    let update = |rows, batch: &[Sample]| update_outcome_values(learner, rows, batch, rate);
    samples.fit(updates, |_| true, rng, update)
}

/// One update of both heads on `[batch, inputs]` observations. Returns the loss.
pub fn update_outcome_values(
    learner: &mut Learner,
    observations: Vec<f32>,
    batch: &[Sample],
    rate: f32,
) -> Result<f32> {
    learner.update(observations, rate, |logits| outcome_loss(logits, batch))
}

/// The loss of both heads' `[batch, 2]` logits.
pub fn outcome_loss(logits: &Tensor, batch: &[Sample]) -> TensorResult<Tensor> {
    let succeeded = |sample| matches!(sample, Sample::Succeeded(_));
    let targets = batch.iter().flat_map(|&it| [it == Sample::Holds, succeeded(it)]).map(f32::from);
    let weights =
        batch.iter().flat_map(|&it| [true, it == Sample::Failed || succeeded(it)]).map(f32::from);
    binary_cross_entropy(logits, targets.collect(), weights.collect())
}

/// Goes on training an RL critic, with its per-step discount `gamma`, on the finished policy's runs.
///
/// RL never shows a critic the states where its skill is done or hopeless, and a planner asks
/// about both. Returns the mean loss.
pub fn fit_critic(
    learner: &mut Learner,
    samples: &Samples,
    gamma: f32,
    updates: usize,
    rate: f32,
    rng: &mut Rng,
) -> Result<f32> {
    let discounted_return = |sample: &Sample| match *sample {
        Sample::Holds => 1.0,
        Sample::Succeeded(steps) => gamma.powi(steps.into()),
        Sample::Failed | Sample::Untried => 0.0,
    };
    samples.fit(
        updates,
        |sample| sample != Sample::Untried,
        rng,
        |observations, batch| {
            learner.update(observations, rate, |out| {
                squared_error(out, batch.iter().map(discounted_return).collect())
            })
        },
    )
}

/// The expected calibration error of `(value, measured value)` pairs, in bins a tenth wide.
///
/// It is divided by [`OUTCOME_DISCOUNT`], so 0.03 means three points of success probability.
pub fn calibration_error(pairs: &[(f32, f32)]) -> f32 {
    let mut gaps = [0.0; CALIBRATION_BINS + 1];
    for &(value, measured) in pairs {
        gaps[(value.clamp(0.0, 1.0) * CALIBRATION_BINS as f32).round() as usize] +=
            value - measured;
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f32>() / pairs.len().max(1) as f32 / OUTCOME_DISCOUNT
}

#[cfg(test)]
mod tests {
    use valuespace_gym::stream;

    use super::*;

    #[test]
    fn values_read_done_can_and_cannot() {
        let mut rng = stream(0, "values", 0);
        let mut samples = Samples::default();
        for run in 0..100 {
            samples.push(&[1.0, 0.0, 0.0], Sample::Holds);
            samples.push(
                &[0.0, 1.0, 0.0],
                if run < 80 { Sample::Succeeded(2) } else { Sample::Failed },
            );
            samples.push(&[0.0, 1.0, 0.0], Sample::Untried);
            samples.push(&[0.0, 0.0, 1.0], Sample::Failed);
        }
        let mut outcome = Learner::new(new_outcome_net(3, &[16], &mut rng));
        let mut critic = Learner::new(Mlp::new(3, &[16], 1, &mut rng));
        for rate in [0.02, 0.001] {
            fit_outcome_values(&mut outcome, &samples, 300, rate, &mut rng).unwrap();
            fit_critic(&mut critic, &samples, 0.9, 300, rate, &mut rng).unwrap();
        }
        let states = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
        let mut values: Vec<f32> =
            outcome.net.predict(&states).unwrap().chunks(2).map(outcome_value).collect();
        values.extend(critic.net.predict(&states).unwrap());
        for (value, exact) in values.iter().zip([1.0, 0.4, 0.0, 1.0, 0.8 * 0.81, 0.0]) {
            assert!((value - exact).abs() < 0.02, "{values:?}");
        }
    }

    #[test]
    fn calibration_error_is_in_points_of_probability() {
        assert_eq!(calibration_error(&[(0.25, 0.5), (0.25, 0.0), (1.0, 1.0)]), 0.0);
        assert_eq!(calibration_error(&[(0.5, 0.5), (0.5, 0.0)]), 0.5);
        // Errors in different bins do not cancel.
        assert_eq!(calibration_error(&[(0.5, 0.0), (0.0, 0.5)]), 1.0);
    }
}
