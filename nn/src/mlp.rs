use anyhow::{Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::dense::Dense;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    /// `[inputs, outputs]`
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Layer {
    pub fn shape(&self) -> (usize, usize) {
        (self.weight.len() / self.bias.len(), self.bias.len())
    }
}

/// Dense layers with ReLU between them. The weights are plain data; a [`Learner`](crate::Learner)
/// trains them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    pub(crate) layers: Vec<Layer>,
}

impl Mlp {
    /// He-uniform weights, with the last layer small so that the outputs start near zero.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize, rng: &mut Rng) -> Self {
        let sizes = [&[inputs], hidden, &[outputs]].concat();
        let layer = |(depth, pair): (usize, &[usize])| {
            let gain = if depth == hidden.len() { 0.03 } else { 1.0 };
            let limit = gain * (6.0 / pair[0] as f32).sqrt();
            let weight = (0..pair[0] * pair[1]).map(|_| rng.random_range(-limit..limit)).collect();
            Layer { weight, bias: vec![0.0; pair[1]] }
        };
        Self { layers: sizes.windows(2).enumerate().map(layer).collect() }
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].shape().0
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].shape().1
    }

    /// Refuses a network that was made for other inputs or outputs.
    pub fn ensure_shape(&self, inputs: usize, outputs: usize) -> Result<()> {
        let actual = (self.inputs(), self.outputs());
        ensure!(
            actual == (inputs, outputs),
            "expected a network with {inputs} inputs and {outputs} outputs, got {} and {}",
            actual.0,
            actual.1
        );
        Ok(())
    }

    /// The network that gives for `x` what this one gives for `x` times `factors`.
    pub fn after_scaling(mut self, factors: &[f32]) -> Self {
        let outputs = self.layers[0].bias.len();
        for (row, factor) in self.layers[0].weight.chunks_mut(outputs).zip(factors) {
            row.iter_mut().for_each(|weight| *weight *= factor);
        }
        self
    }

    pub(crate) fn op(&self, depth: usize) -> Dense {
        Dense { relu: depth + 1 < self.layers.len() }
    }

    /// Maps `[rows, inputs]` to `[rows, outputs]`, without gradients.
    pub fn predict(&self, rows: &[f32]) -> Result<Vec<f32>> {
        ensure!(
            rows.len().is_multiple_of(self.inputs()),
            "expected rows of {} inputs, got {} numbers",
            self.inputs(),
            rows.len()
        );
        let apply = |depth: usize, input: &[f32]| {
            self.op(depth).apply(input, &self.layers[depth].weight, &self.layers[depth].bias)
        };
        Ok((1..self.layers.len()).fold(apply(0, rows), |hidden, depth| apply(depth, &hidden)))
    }
}
