//! A learned encoder of a set (Qi et al., 2017): one layer for each member, then the maximum over
//! members. Neither their order nor their number matters.

use candle_core::{Result, Tensor};

use crate::dense::Dense;
use crate::layer::Layer;

const ENCODER: Dense = Dense { relu: true };

/// A row is `own` inputs, which pass through, and then `slots` members of `member` inputs each. A
/// slot whose first input is 0 is empty, and costs nothing.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub own: usize,
    pub slots: usize,
    pub member: usize,
}

impl Pool {
    fn width(self) -> usize {
        self.own + self.slots * self.member
    }

    /// All rows' members as one matrix, and the row of each.
    fn members(self, input: &[f32]) -> (Vec<f32>, Vec<usize>) {
        let (mut members, mut rows) = (Vec::new(), Vec::new());
        for (row, inputs) in input.chunks(self.width()).enumerate() {
            for member in inputs[self.own..].chunks(self.member).filter(|it| it[0] != 0.0) {
                members.extend_from_slice(member);
                rows.push(row);
            }
        }
        (members, rows)
    }

    pub fn apply(self, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let (width, (members, rows)) = (self.own + bias.len(), self.members(input));
        let mut out = vec![0.0; input.len() / self.width() * width];
        for (out, inputs) in out.chunks_mut(width).zip(input.chunks(self.width())) {
            out[..self.own].copy_from_slice(&inputs[..self.own]);
        }
        for (encoded, row) in ENCODER.apply(&members, weight, bias).chunks(bias.len()).zip(rows) {
            let pooled = &mut out[row * width + self.own..][..bias.len()];
            pooled.iter_mut().zip(encoded).for_each(|(most, &it)| *most = most.max(it));
        }
        out
    }

    /// Adds the gradients of `layer` to `sums`. Each goes to the member that gave the maximum.
    pub fn backward(self, [input, output, upstream]: [&[f32]; 3], layer: &Layer, sums: &mut Layer) {
        let (units, (members, rows)) = (layer.bias.len(), self.members(input));
        let mut gradient = ENCODER.apply(&members, &layer.weight, &layer.bias);
        for (encoded, row) in gradient.chunks_mut(units).zip(rows) {
            let first = row * (self.own + units) + self.own;
            let pooled = output[first..][..units].iter().zip(&upstream[first..][..units]);
            for ((it, (&most, &upstream)), sum) in
                encoded.iter_mut().zip(pooled).zip(&mut sums.bias)
            {
                *it = if *it == most && most > 0.0 { upstream } else { 0.0 };
                *sum += *it;
            }
        }
        Dense::backward(&members, None, &gradient, sums);
    }

    /// The same from candle's own ops.
    pub fn unfused(self, input: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        let members =
            input.narrow(1, self.own, self.slots * self.member)?.reshape(((), self.member))?;
        let is_filled = members.narrow(1, 0, 1)?.ne(0.0)?.to_dtype(members.dtype())?;
        let encoded =
            members.matmul(weight)?.broadcast_add(bias)?.relu()?.broadcast_mul(&is_filled)?;
        let pooled = encoded.reshape(((), self.slots, bias.elem_count()))?.max(1)?;
        Tensor::cat(&[input.narrow(1, 0, self.own)?, pooled], 1)
    }
}
