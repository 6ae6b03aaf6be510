//! Losses as pure functions of a network's `[batch, outputs]` tensor and flat targets.

use candle_core::{D, Result, Tensor};
use candle_nn::ops::log_softmax;

fn shaped_like(output: &Tensor, values: Vec<f32>) -> Result<Tensor> {
    Tensor::from_vec(values, output.shape(), output.device())
}

pub fn squared_error(output: &Tensor, targets: Vec<f32>) -> Result<Tensor> {
    candle_nn::loss::mse(output, &shaped_like(output, targets)?)
}

/// The weighted mean of binary cross-entropy, in a form that is finite for any logit.
pub fn binary_cross_entropy(
    logits: &Tensor,
    targets: Vec<f32>,
    weights: Vec<f32>,
) -> Result<Tensor> {
    let softplus = (logits.relu()? + (logits.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
    let losses = (softplus - (logits * shaped_like(logits, targets)?)?)?;
    (losses * shaped_like(logits, weights)?)?.mean_all()
}

/// The weighted mean negative log-likelihood of Laplace distributions. Each term is scaled by the
/// root of its spread (Seitzer et al., 2022), or easy rows would take all of the gradient.
pub fn laplace(
    centres: &Tensor,
    spreads: &Tensor,
    targets: Vec<f32>,
    weights: Vec<f32>,
) -> Result<Tensor> {
    let errors = (centres - shaped_like(centres, targets)?)?.abs()?;
    let weights = (shaped_like(centres, weights)? * spreads.detach().sqrt()?)?;
    (((errors / spreads)? + spreads.log()?)? * weights)?.mean_all()
}

/// The mean cross-entropy against one distribution per row.
pub fn cross_entropy(logits: &Tensor, targets: Vec<f32>) -> Result<Tensor> {
    (log_softmax(logits, D::Minus1)? * shaped_like(logits, targets)?)?.sum_all()?
        / -(logits.dim(0)? as f64)
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Turns logits into probabilities.
pub fn softmax(logits: &mut [f32]) {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - highest).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|weight| *weight /= total);
}

/// The index of the first of the highest values; 0 if there are none.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

#[cfg(test)]
mod tests {
    use std::f32::consts::LN_2;

    use super::*;
    use crate::matrix;

    fn assert_close(loss: Result<Tensor>, expected: f32) {
        let loss = loss.unwrap().to_scalar::<f32>().unwrap();
        assert!((loss - expected).abs() < 1e-4, "{loss} is not {expected}");
    }

    #[test]
    fn losses_match_hand_computed_cases() {
        let row = |values: [f32; 2]| matrix(values.to_vec(), 2).unwrap();
        assert_close(squared_error(&row([1.0, 2.0]), vec![0.0, 5.0]), 5.0);
        assert_close(
            binary_cross_entropy(&row([0.0, 500.0]), vec![1.0, 0.0], vec![2.0, 0.1]),
            LN_2 + 25.0,
        );
        assert_close(
            laplace(&row([1.0, 9.0]), &row([4.0, 1.0]), vec![3.0, 0.0], vec![1.0, 0.0]),
            0.5 + 2.0 * LN_2,
        );
        assert_close(cross_entropy(&row([3f32.ln() + 200.0, 200.0]), vec![0.0, 1.0]), 2.0 * LN_2);
    }
}
