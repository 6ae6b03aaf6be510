use anyhow::{Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::layer::Layer;
use crate::pool::Pool;

/// Dense layers with ReLU between them. The weights are plain data; a [`Learner`](crate::Learner)
/// trains them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    #[serde(deserialize_with = "whole_layers")]
    pub(crate) layers: Vec<Layer>,
    /// If not 0, the first layer encodes a set of up to this many members.
    #[serde(skip)]
    slots: usize,
}

fn whole_layers<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Layer>, D::Error> {
    let is_whole =
        |it: &Layer| !it.weight.is_empty() && it.weight.len().is_multiple_of(it.bias.len());
    Some(Vec::deserialize(from)?)
        .filter(|layers| !layers.is_empty() && layers.iter().all(is_whole))
        .ok_or_else(|| serde::de::Error::custom("a network's layers do not fit their biases"))
}

/// Sums in sixteen lanes, which vectorises and still has a fixed order.
pub(crate) fn sum_of_squares(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<16>();
    let lanes = chunks
        .iter()
        .fold([0.0; 16], |sums, chunk| std::array::from_fn(|i| sums[i] + chunk[i] * chunk[i]));
    lanes.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()
}

impl Mlp {
    /// He-uniform weights, with the last layer small so that the outputs start near zero.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize, rng: &mut Rng) -> Self {
        let sizes = [&[inputs], hidden, &[outputs]].concat();
        Self::of_shapes(&Vec::from_iter(sizes.windows(2).map(|pair| (pair[0], pair[1]))), rng)
    }

    pub(crate) fn of_shapes(shapes: &[(usize, usize)], rng: &mut Rng) -> Self {
        let layer = |(depth, &(inputs, outputs)): (usize, &(usize, usize))| {
            let gain = if depth + 1 == shapes.len() { 0.03 } else { 1.0 };
            let limit = gain * (6.0 / inputs as f32).sqrt();
            let weight = (0..inputs * outputs).map(|_| rng.random_range(-limit..limit)).collect();
            Layer { weight, bias: vec![0.0; outputs] }
        };
        Self::of_layers(shapes.iter().enumerate().map(layer).collect())
    }

    pub(crate) fn of_layers(layers: Vec<Layer>) -> Self {
        Self { layers, slots: 0 }
    }

    /// Its last inputs become a learned encoding of a set. Rows then end with `slots` members of
    /// `member` inputs each in place of those `units`, and a member whose first input is 0 is absent.
    pub fn with_encoder(
        mut self,
        [slots, member, units]: [usize; 3],
        rng: &mut Rng,
    ) -> Result<Self> {
        self.layers.insert(0, Self::new(member, &[units], 1, rng).layers.swap_remove(0));
        self.with_slots(slots)
    }

    /// Restores the number of slots of a network [with an encoder](Self::with_encoder), which
    /// stored weights lack.
    pub fn with_slots(self, slots: usize) -> Result<Self> {
        let fits =
            matches!(&self.layers[..], [first, second, ..] if first.shape().1 <= second.shape().0);
        ensure!(fits, "the network has no encoder");
        Ok(Self { slots, ..self })
    }

    pub(crate) fn pool(&self) -> Option<Pool> {
        let (member, units) = self.layers[0].shape();
        let own = || self.layers[1].shape().0 - units;
        (self.slots > 0).then(|| Pool { own: own(), slots: self.slots, member })
    }

    pub fn inputs(&self) -> usize {
        self.pool().map_or(self.layers[0].shape().0, |it| it.own + it.slots * it.member)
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

    /// The network that gives for `x` what this one gives for `(x - centres) * factors`. Those are
    /// for its last inputs, and any before them stay as they are.
    pub fn after_normalising(mut self, centres: &[f32], factors: &[f32]) -> Self {
        let Layer { weight, bias } = &mut self.layers[0];
        let mut sums: Vec<f64> = bias.iter().map(|&it| it.into()).collect();
        let rows = weight.rchunks_mut(bias.len());
        for (row, (&centre, factor)) in rows.zip(centres.iter().zip(factors).rev()) {
            for (weight, sum) in row.iter_mut().zip(&mut sums) {
                *weight *= factor;
                *sum -= f64::from(*weight) * f64::from(centre);
            }
        }
        *bias = sums.into_iter().map(|it| it as f32).collect();
        self
    }

    /// Shortens each input's vector of weights by `amount`, down to zero: the proximal step of the
    /// group lasso (Yuan and Lin, 2006). An input that does not earn its keep is then ignored.
    pub fn shrink_inputs(&mut self, amount: f32) {
        let Layer { weight, bias } = &mut self.layers[0];
        for row in weight.chunks_mut(bias.len()) {
            let kept = (1.0 - amount / sum_of_squares(row).sqrt().max(f32::MIN_POSITIVE)).max(0.0);
            row.iter_mut().for_each(|weight| *weight *= kept);
        }
    }

    pub fn with_output_shifted(mut self, output: usize, shift: f32) -> Self {
        let last = self.layers.len() - 1;
        self.layers[last].bias[output] += shift;
        self
    }

    /// Adds `count` inputs at the end, which it ignores until it is trained on them.
    pub fn add_inputs(&mut self, count: usize) {
        let Layer { weight, bias } = &mut self.layers[0];
        weight.resize(weight.len() + count * bias.len(), 0.0);
    }

    /// Its inputs, after any encoder, are groups of these `old` sizes. This adds inputs at the end of each, up to the
    /// `new` sizes, which it ignores until it is trained on them.
    pub fn with_groups_widened(mut self, old: &[usize], new: &[usize]) -> Self {
        let first = usize::from(self.pool().is_some());
        let Layer { weight, bias } = &mut self.layers[first];
        let (mut rest, mut widened) = (&weight[..], Vec::new());
        for (old, new) in old.iter().zip(new) {
            let (group, end) =
                (rest.split_off(..old * bias.len()), widened.len() + new * bias.len());
            widened.extend_from_slice(group.unwrap_or_default());
            widened.resize(end, 0.0);
        }
        *weight = widened;
        self
    }

    pub(crate) fn zeroed(&self) -> Self {
        let zeroed = |layer: &Layer| Layer {
            weight: vec![0.0; layer.weight.len()],
            bias: vec![0.0; layer.bias.len()],
        };
        Self { layers: self.layers.iter().map(zeroed).collect(), ..*self }
    }

    /// Each layer's weight, then its bias.
    pub(crate) fn arrays(&self) -> impl Iterator<Item = &Vec<f32>> {
        self.layers.iter().flat_map(|layer| [&layer.weight, &layer.bias])
    }

    pub(crate) fn arrays_mut(&mut self) -> impl Iterator<Item = &mut Vec<f32>> {
        self.layers.iter_mut().flat_map(|layer| [&mut layer.weight, &mut layer.bias])
    }
}
