//! Convolutional networks. Their weights are an [`Mlp`] whose first layers are applied to patches.

use anyhow::{Result, ensure};
use candle_core::Tensor;
use valuespace_gym::Rng;

use crate::chain::{Chain, Link};
use crate::conv::{Conv, ConvOp};
use crate::dense::Dense;
use crate::layer::Layer;
use crate::{Device, Mlp, Trainable};

/// What follows the convolutions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    /// Nothing: there is a row of outputs for each place in the last map.
    Map,
    /// Dense layers of these widths, over the whole last map and then the extras.
    Flat(&'static [usize]),
}

/// The shape of a network over square images `[images, side, side, channels]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Design {
    pub side: usize,
    pub channels: usize,
    pub convs: &'static [Conv],
    /// Further inputs for each image, which go straight to the head.
    pub extras: usize,
    pub head: Head,
}

impl Design {
    fn widths(&self) -> &'static [usize] {
        match self.head {
            Head::Map => &[],
            Head::Flat(widths) => widths,
        }
    }

    fn ops(&self) -> Vec<ConvOp> {
        let (mut side, mut channels) = (self.side, self.channels);
        let op = |(depth, &conv): (usize, &Conv)| {
            let relu = depth + 1 < self.convs.len() + self.widths().len();
            let op = ConvOp { conv, side, channels, dense: Dense { relu } };
            (side, channels) = (op.out_side(), conv.outputs);
            op
        };
        self.convs.iter().enumerate().map(op).collect()
    }

    /// The numbers in the last map.
    fn map_size(&self) -> usize {
        let last = self.ops()[self.convs.len() - 1];
        last.out_side().pow(2) * last.conv.outputs
    }

    fn shapes(&self) -> Vec<(usize, usize)> {
        let inputs =
            [self.map_size() + self.extras].into_iter().chain(self.widths().iter().copied());
        let convs = self.ops().into_iter().map(|op| (op.patch_size(), op.conv.outputs));
        convs.chain(inputs.zip(self.widths().iter().copied())).collect()
    }

    pub fn untrained(&self, rng: &mut Rng) -> Mlp {
        Mlp::of_shapes(&self.shapes(), rng)
    }

    /// Refuses weights that were made for another design.
    pub fn check(&self, net: &Mlp) -> Result<()> {
        let (expected, actual) =
            (self.shapes(), Vec::from_iter(net.layers.iter().map(Layer::shape)));
        ensure!(expected == actual, "expected layers of {expected:?}, got {actual:?}");
        Ok(())
    }

    fn chain(&self, images: &[f32], extras: Vec<f32>) -> Result<Chain> {
        let size = self.side.pow(2) * self.channels;
        let count = images.len() / size;
        ensure!(
            (images.len(), extras.len()) == (count * size, count * self.extras),
            "expected images of {size} numbers with {} extras each",
            self.extras
        );
        let layers = self.widths().len();
        let links = (self.ops().into_iter().map(Link::Conv))
            .chain(
                (layers > 0).then_some(Link::Join { size: self.map_size(), extras: self.extras }),
            )
            .chain((1..=layers).map(|depth| Link::Dense(Dense { relu: depth < layers })));
        Ok(Chain { links: links.collect(), extras })
    }

    /// The outputs, without gradients.
    pub fn predict(&self, net: &Mlp, images: &[f32], extras: &[f32]) -> Result<Vec<f32>> {
        self.check(net)?;
        Ok(self.chain(images, extras.into())?.apply(net, images).pop().unwrap_or_default())
    }

    /// `[rows, outputs]`, as [`predict`](Self::predict) gives them.
    pub fn forward(
        &self,
        net: &Trainable,
        images: Vec<f32>,
        extras: Vec<f32>,
    ) -> candle_core::Result<Tensor> {
        let chain = self.chain(&images, extras).map_err(candle_core::Error::msg)?;
        net.through(
            chain,
            &Tensor::from_vec(images, ((), self.side, self.side, self.channels), &Device::CPU.0)?,
        )
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Var;
    use rand::RngExt;
    use valuespace_gym::stream;

    use super::*;

    const fn conv(kernel: usize, stride: usize, outputs: usize) -> Conv {
        Conv { kernel, stride, outputs }
    }

    fn random(size: usize) -> Vec<f32> {
        let mut rng = stream(0, "inputs", size as u64);
        (0..size).map(|_| rng.random_range(-1.0..1.0)).collect()
    }

    /// Checks the fused pass against candle's own ops and its own backpropagation.
    fn assert_alike(
        net: &Mlp,
        input: Option<&Var>,
        forward: impl Fn(&Trainable) -> candle_core::Result<Tensor>,
    ) -> Result<Vec<f32>> {
        let [ours, theirs] = [true, false].map(|is_fused| {
            let net = Trainable::new(net, &Device::CPU, is_fused)?;
            // Twice, since the gradients of several passes must add up.
            let (out, again) = (forward(&net)?, forward(&net)?);
            let store = ((&out * 30.0)?.sin()? + again)?.sum_all()?.backward()?;
            let mut arrays = vec![out.flatten_all()?.to_vec1::<f32>()?];
            arrays.extend(net.gradients(&store)?.arrays().cloned());
            arrays.extend(
                input
                    .map(|input| store.get(input).unwrap().flatten_all()?.to_vec1())
                    .transpose()?,
            );
            anyhow::Ok(arrays)
        });
        let (ours, theirs) = (ours?, theirs?);
        for (ours, theirs) in ours.iter().zip(&theirs) {
            let scale = theirs.iter().fold(0f32, |most, it| most.max(it.abs()));
            assert!(scale > 0.0 && ours.len() == theirs.len());
            assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-3 * scale));
        }
        Ok(ours[0].clone())
    }

    #[test]
    fn dense_networks_match_candles_own_ops() -> Result<()> {
        for (rows, inputs, hidden, outputs) in [(1, 3, &[][..], 1), (37, 19, &[23, 8], 70)] {
            let net = Mlp::new(inputs, hidden, outputs, &mut stream(0, "weights", 0));
            let input = Var::from_vec(random(rows * inputs), (rows, inputs), &Device::CPU.0)?;
            let out = assert_alike(&net, Some(&input), |net| net.forward(&input))?;
            assert_eq!(out, net.predict(&random(rows * inputs))?);
        }
        Ok(())
    }

    #[test]
    fn a_set_encoder_matches_candles_own_ops_whatever_the_order_of_the_members() -> Result<()> {
        let rng = &mut stream(0, "weights", 0);
        let net = Mlp::new(2 + 8, &[16], 3, rng).with_encoder([4, 3, 8], rng)?;
        let mut rows = random(20 * net.inputs());
        rows[2..].iter_mut().step_by(net.inputs()).for_each(|first| *first = 0.0);
        let input = crate::matrix(rows.clone(), 2 + 4 * 3)?;
        let out = assert_alike(&net, None, |net| net.forward(&input))?;
        for row in rows.chunks_mut(net.inputs()) {
            // An empty slot's other inputs count for nothing.
            row[3] = 9.0;
            row[2..].rotate_left(3);
        }
        assert!(out.iter().zip(net.predict(&rows)?).all(|(a, b)| (a - b).abs() < 1e-6));
        Ok(())
    }

    #[test]
    fn convolutional_networks_match_candles_own_ops() -> Result<()> {
        const CONVS: [Conv; 4] = [conv(4, 2, 16), conv(3, 1, 7), conv(4, 4, 9), conv(1, 1, 5)];
        for (head, extras) in [(Head::Map, 0), (Head::Flat(&[16, 2]), 2), (Head::Flat(&[16, 2]), 0)]
        {
            // Large enough for patches to be gathered in several chunks.
            let design = Design { side: 24, channels: 3, convs: &CONVS, extras, head };
            let net = design.untrained(&mut stream(0, "weights", 0));
            let (images, extras) = (random(5 * 24 * 24 * 3), random(5 * extras));
            let out = assert_alike(&net, None, |net| {
                design.forward(net, images.clone(), extras.clone())
            })?;
            assert_eq!(out, design.predict(&net, &images, &extras)?);
            assert!(Design { channels: 4, ..design }.predict(&net, &images, &extras).is_err());
        }
        Ok(())
    }
}
