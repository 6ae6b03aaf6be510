//! Convolution, bias and ReLU, on images laid out `[images, rows, columns, channels]`.
//!
//! A convolution is a dense layer over patches. In this layout a patch is a few runs of memory, and
//! patches are gathered only a few rows at a time, so they never leave the cache.

use std::ops::Range;

use candle_core::{Result, Tensor};
use candle_nn::{Conv2d, Conv2dConfig};

use crate::dense::Dense;
use crate::product::{Strided, multiply};

/// The floats of patches that are gathered at once.
const CHUNK: usize = 48 * 1024;

/// Square, and padded so that the output's side is the input's over the stride.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conv {
    pub kernel: usize,
    pub stride: usize,
    pub outputs: usize,
}

/// A convolution of square images of one size.
#[derive(Clone, Copy)]
pub(crate) struct ConvOp {
    pub conv: Conv,
    pub side: usize,
    pub channels: usize,
    pub dense: Dense,
}

impl ConvOp {
    pub fn out_side(self) -> usize {
        self.side / self.conv.stride
    }

    pub fn patch_size(self) -> usize {
        self.conv.kernel.pow(2) * self.channels
    }

    fn padding(self) -> usize {
        (self.conv.kernel - self.conv.stride) / 2
    }

    /// Rows of the output, counted through all the images, a few at a time.
    fn chunks(self, input: usize) -> impl Iterator<Item = Range<usize>> {
        let rows = input / (self.side * self.channels * self.conv.stride);
        let step = CHUNK.div_ceil(self.out_side() * self.patch_size());
        (0..rows).step_by(step).map(move |first| first..rows.min(first + step))
    }

    /// Visits each run of memory that the patches of some output rows share with the input, as its
    /// start among the patches, its start in the input, and its length. The rest is padding.
    #[inline(always)]
    fn runs(self, rows: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let Self { conv: Conv { kernel, stride, .. }, side, channels, .. } = self;
        let (out_side, padding) = (self.out_side(), self.padding());
        // The part of the kernel that lies on the image, at one place of the output.
        let within = |place: usize| {
            padding.saturating_sub(place * stride)..kernel.min(side + padding - place * stride)
        };
        for (nth, row) in rows.enumerate() {
            for down in within(row % out_side) {
                let line = (row * stride + down - padding) * side;
                for column in 0..out_side {
                    let (across, patch) = (within(column), nth * out_side + column);
                    visit(
                        ((patch * kernel + down) * kernel + across.start) * channels,
                        (line + column * stride + across.start - padding) * channels,
                        across.len() * channels,
                    );
                }
            }
        }
    }

    fn gather(self, input: &[f32], rows: Range<usize>, patches: &mut Vec<f32>) {
        patches.clear();
        patches.resize(rows.len() * self.out_side() * self.patch_size(), 0.0);
        self.runs(rows, |to, from, length| {
            patches[to..to + length].copy_from_slice(&input[from..from + length])
        });
    }

    /// The entries of the output for some of its rows.
    fn span(self, rows: &Range<usize>) -> Range<usize> {
        let width = self.out_side() * self.conv.outputs;
        rows.start * width..rows.end * width
    }

    pub fn apply(self, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let places = input.len() / (self.channels * self.conv.stride.pow(2));
        let (mut out, mut patches) = (Vec::with_capacity(places * bias.len()), Vec::new());
        for rows in self.chunks(input.len()) {
            self.gather(input, rows, &mut patches);
            self.dense.append(&patches, weight, bias, &mut out);
        }
        out
    }

    /// Adds the weight's gradient to `sums`. Given the weight, it returns the input's gradient.
    pub fn backward(
        self,
        input: &[f32],
        weight: Option<&Vec<f32>>,
        gradient: &[f32],
        sums: &mut [f32],
    ) -> Option<Vec<f32>> {
        let (size, outputs, mut patches) = (self.patch_size(), self.conv.outputs, Vec::new());
        // Transposed once, rather than by the product for each chunk.
        let mut back = weight.map(|weight| {
            let columns = (0..outputs).flat_map(|column| weight[column..].iter().step_by(outputs));
            (Vec::from_iter(columns.copied()), vec![0.0; input.len()])
        });
        for rows in self.chunks(input.len()) {
            let gradient = Strided::new(&gradient[self.span(&rows)], outputs);
            self.gather(input, rows.clone(), &mut patches);
            multiply(sums, true, Strided::new(&patches, size).transposed(), gradient);
            let Some((weight, totals)) = &mut back else { continue };
            multiply(&mut patches, false, gradient, Strided::new(weight, size));
            self.runs(rows, |from, to, length| {
                let parts = totals[to..to + length].iter_mut().zip(&patches[from..from + length]);
                parts.for_each(|(total, part)| *total += part);
            });
        }
        back.map(|(_, totals)| totals)
    }

    /// The same outputs from candle's own ops.
    pub fn unfused(self, images: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        let Conv { kernel, stride, outputs } = self.conv;
        let weight =
            weight.reshape((kernel, kernel, self.channels, outputs))?.permute((3, 2, 0, 1))?;
        let config = Conv2dConfig { padding: self.padding(), stride, ..Default::default() };
        let layer = Conv2d::new(weight.contiguous()?, Some(bias.clone()), config);
        let out = images.permute((0, 3, 1, 2))?.contiguous()?.apply(&layer)?;
        self.dense.activate(out.permute((0, 2, 3, 1))?.contiguous()?)
    }
}
