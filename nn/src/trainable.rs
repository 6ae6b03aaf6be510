use std::sync::Arc;

use anyhow::Context;
use candle_core::backprop::GradStore;
use candle_core::{DType, Result, Tensor, Var, bail};

use crate::chain::{Chain, Pass, Weights};
use crate::layer::Layer;
use crate::{Device, Mlp};

/// A network within one update, through which gradients flow.
pub struct Trainable {
    weights: Arc<Weights>,
    form: Form,
}

enum Form {
    /// With the variable that candle follows back to each pass.
    Fused(Var),
    /// With each layer's weight and bias.
    Unfused(Vec<[Var; 2]>),
}

impl Trainable {
    pub(crate) fn new(net: &Mlp, Device(device): &Device, is_fused: bool) -> Result<Self> {
        let variables = |layer: &Layer| {
            Ok([
                Var::from_slice(&layer.weight, layer.shape(), device)?,
                Var::from_slice(&layer.bias, layer.bias.len(), device)?,
            ])
        };
        let form = match is_fused {
            true => Form::Fused(Var::zeros((), DType::F32, device)?),
            false => Form::Unfused(net.layers.iter().map(variables).collect::<Result<_>>()?),
        };
        Ok(Self { weights: Weights { net: net.clone(), gradients: None.into() }.into(), form })
    }

    /// Maps `[rows, inputs]` to `[rows, outputs]`.
    pub fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        let (net, width) = (&self.weights.net, rows.dims2()?.1);
        if width != net.inputs() {
            bail!("the network takes {} inputs, got {width}", net.inputs())
        }
        self.through(net.chain(), &rows.contiguous()?)
    }

    pub(crate) fn through(&self, chain: Chain, input: &Tensor) -> Result<Tensor> {
        match &self.form {
            Form::Fused(hook) => input.apply_op2(
                hook,
                Pass { chain, weights: self.weights.clone(), outputs: Default::default() },
            ),
            Form::Unfused(layers) => {
                let input = input.to_device(layers[0][0].device())?;
                chain.unfused(layers, &input)?.reshape(((), self.weights.net.outputs()))
            }
        }
    }

    /// In the shape of the weights.
    pub(crate) fn gradients(&self, store: &GradStore) -> anyhow::Result<Mlp> {
        const IGNORED: &str = "the loss ignores a network";
        let Form::Unfused(layers) = &self.form else {
            return self
                .weights
                .gradients
                .lock()
                .expect("no pass has panicked")
                .take()
                .context(IGNORED);
        };
        let values = |variable: &Var| {
            anyhow::Ok(store.get(variable).context(IGNORED)?.flatten_all()?.to_vec1()?)
        };
        let layer =
            |[weight, bias]: &[Var; 2]| Ok(Layer { weight: values(weight)?, bias: values(bias)? });
        Ok(Mlp::of_layers(layers.iter().map(layer).collect::<anyhow::Result<_>>()?))
    }
}
