//! A whole network's forward and backward pass on plain slices, and as a single candle op.
//!
//! Candle adds every gradient to a tensor of zeros, and starts threads for large ones. Inside one
//! op none of that happens.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::ensure;
use candle_core::{CpuStorage, CustomOp2, Device, Layout, Result, Shape, Tensor, Var};

use crate::conv::ConvOp;
use crate::dense::{Dense, contiguous, with_values};
use crate::layer::Layer;
use crate::mlp::Mlp;
use crate::pool::Pool;

#[derive(Clone, Copy)]
pub(crate) enum Link {
    Conv(ConvOp),
    /// Makes one row of each map of `size` numbers, and appends its extras. It has no weights.
    Join {
        size: usize,
        extras: usize,
    },
    Dense(Dense),
    /// Only ever first, since it gives no gradient of its input.
    Pool(Pool),
}

/// The links of a network in order, with a batch's extras.
pub(crate) struct Chain {
    pub links: Vec<Link>,
    pub extras: Vec<f32>,
}

impl Chain {
    /// Each link with the index of its layer, or of the next if it has none.
    fn numbered(&self) -> Vec<(Link, usize)> {
        let mut layers = 0;
        let number = |&link: &Link| {
            let layer = layers;
            layers += usize::from(!matches!(link, Link::Join { .. }));
            (link, layer)
        };
        self.links.iter().map(number).collect()
    }

    /// The output of each link.
    pub fn apply(&self, net: &Mlp, input: &[f32]) -> Vec<Vec<f32>> {
        let mut outputs: Vec<Vec<f32>> = Vec::with_capacity(self.links.len());
        for (link, layer) in self.numbered() {
            let (input, Layer { weight, bias }) =
                (outputs.last().map_or(input, Vec::as_slice), &net.layers[layer]);
            outputs.push(match link {
                Link::Conv(op) => op.apply(input, weight, bias),
                Link::Dense(op) => op.apply(input, weight, bias),
                Link::Pool(op) => op.apply(input, weight, bias),
                Link::Join { size, extras } => {
                    let mut rows = Vec::new();
                    for (image, map) in input.chunks(size).enumerate() {
                        rows.extend_from_slice(map);
                        rows.extend_from_slice(&self.extras[image * extras..][..extras]);
                    }
                    rows
                }
            });
        }
        outputs
    }

    /// Adds the weights' gradients to `sums`, and gives the input's if it is wanted.
    fn backward(
        &self,
        net: &Mlp,
        (input, wants_input): (&[f32], bool),
        outputs: &[Vec<f32>],
        upstream: &[f32],
        sums: &mut Mlp,
    ) -> Option<Vec<f32>> {
        let mut gradient = Cow::from(upstream);
        for (index, (link, layer)) in self.numbered().into_iter().enumerate().rev() {
            let input = index.checked_sub(1).map_or(input, |before| &outputs[before]);
            let (weight, sums) = (&net.layers[layer].weight, &mut sums.layers[layer]);
            let goes_on = index > 0 || wants_input;
            let before_bias = |op: Dense, gradient: Cow<[f32]>, sums: &mut Layer| {
                op.before_bias(&outputs[index], gradient.into_owned(), &mut sums.bias)
            };
            gradient = Cow::from(match link {
                Link::Conv(op) => {
                    let gradient = before_bias(op.dense, gradient, sums);
                    op.backward(input, goes_on.then_some(weight), &gradient, &mut sums.weight)?
                }
                Link::Dense(op) => {
                    let gradient = before_bias(op, gradient, sums);
                    Dense::backward(input, goes_on.then_some(weight), &gradient, sums)?
                }
                Link::Pool(op) => {
                    op.backward([input, &outputs[index], &gradient], &net.layers[layer], sums);
                    return None;
                }
                Link::Join { size, extras } => {
                    Vec::from_iter(gradient.chunks(size + extras).map(|row| &row[..size])).concat()
                }
            });
        }
        Some(gradient.into_owned())
    }

    /// The same outputs from candle's own ops, for a GPU.
    pub fn unfused(&self, layers: &[[Var; 2]], input: &Tensor) -> Result<Tensor> {
        self.numbered().into_iter().try_fold(input.clone(), |hidden, (link, layer)| {
            let [weight, bias] = &layers[layer];
            match link {
                Link::Conv(op) => op.unfused(&hidden, weight, bias),
                Link::Pool(op) => op.unfused(&hidden, weight, bias),
                Link::Dense(op) => {
                    op.activate(hidden.apply(&candle_nn::Linear::new(
                        weight.t()?,
                        Some(bias.as_tensor().clone()),
                    ))?)
                }
                Link::Join { size, extras: 0 } => hidden.reshape(((), size)),
                Link::Join { size, extras } => {
                    let extras = Tensor::from_slice(&self.extras, ((), extras), hidden.device())?;
                    Tensor::cat(&[hidden.reshape(((), size))?, extras], 1)
                }
            }
        })
    }
}

/// A network's weights, and the sums of their gradients once a loss has reached it.
pub(crate) struct Weights {
    pub net: Mlp,
    pub gradients: Mutex<Option<Mlp>>,
}

/// One pass through a network. Its second argument only makes candle come back for gradients.
pub(crate) struct Pass {
    pub chain: Chain,
    pub weights: Arc<Weights>,
    pub outputs: OnceLock<Vec<Vec<f32>>>,
}

impl CustomOp2 for Pass {
    fn name(&self) -> &'static str {
        "network"
    }

    fn cpu_fwd(
        &self,
        input: &CpuStorage,
        layout: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (input, net) = (contiguous(input, layout)?, &self.weights.net);
        let outputs = self.outputs.get_or_init(|| self.chain.apply(net, input));
        let out = outputs[outputs.len() - 1].clone();
        let shape = (out.len() / net.outputs(), net.outputs()).into();
        Ok((CpuStorage::F32(out), shape))
    }

    fn bwd(
        &self,
        input: &Tensor,
        _: &Tensor,
        _: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (Weights { net, gradients }, outputs) =
            (&*self.weights, self.outputs.get().expect("the forward pass came first"));
        let mut sums = gradients.lock().expect("no pass has panicked");
        let sums = sums.get_or_insert_with(|| net.zeroed());
        let gradient = with_values(&upstream.contiguous()?, |upstream| {
            with_values(input, |values| {
                self.chain.backward(net, (values, input.track_op()), outputs, upstream, sums)
            })
        })??;
        Ok((
            gradient.map(|it| Tensor::from_vec(it, input.shape(), &Device::Cpu)).transpose()?,
            None,
        ))
    }
}

impl Mlp {
    pub(crate) fn chain(&self) -> Chain {
        let links = (1..=self.layers.len()).map(|depth| match self.pool() {
            Some(pool) if depth == 1 => Link::Pool(pool),
            _ => Link::Dense(Dense { relu: depth < self.layers.len() }),
        });
        Chain { links: links.collect(), extras: Vec::new() }
    }

    /// Maps `[rows, inputs]` to `[rows, outputs]`, without gradients.
    pub fn predict(&self, rows: &[f32]) -> anyhow::Result<Vec<f32>> {
        ensure!(
            rows.len().is_multiple_of(self.inputs()),
            "expected rows of {} inputs, got {} numbers",
            self.inputs(),
            rows.len()
        );
        let dense = &self.layers[usize::from(self.pool().is_some())..];
        ensure!(
            dense.windows(2).all(|pair| pair[0].shape().1 == pair[1].shape().0),
            "the network's layers do not fit together"
        );
        Ok(self.chain().apply(self, rows).pop().unwrap_or_default())
    }
}
