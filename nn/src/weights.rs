//! Named networks as safetensors: `<name>.<layer>.weight` is `[inputs, outputs]`, with a `.bias`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};

use crate::layer::Layer;
use crate::mlp::Mlp;

/// A small file with a far wider hidden layer would take gigabytes to run on a batch.
const MAX_HIDDEN_WIDTH: usize = 4096;

pub type Networks = BTreeMap<String, Mlp>;

pub fn save_networks(networks: &Networks) -> Result<Vec<u8>> {
    let mut tensors = BTreeMap::new();
    for (name, net) in networks {
        for (depth, layer) in net.layers.iter().enumerate() {
            tensors.insert(
                format!("{name}.{depth}.weight"),
                Tensor::from_slice(&layer.weight, layer.shape(), &Device::Cpu)?,
            );
            tensors.insert(
                format!("{name}.{depth}.bias"),
                Tensor::new(layer.bias.as_slice(), &Device::Cpu)?,
            );
        }
    }
    Ok(safetensors::serialize(tensors, None)?)
}

pub fn load_networks(bytes: &[u8]) -> Result<Networks> {
    let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
    let mut networks = Networks::new();
    for name in tensors.keys().filter_map(|key| key.strip_suffix(".0.weight")) {
        let mut layers: Vec<Layer> = Vec::new();
        while let Some(weight) = tensors.get(&format!("{name}.{}.weight", layers.len())) {
            let bias = tensors
                .get(&format!("{name}.{}.bias", layers.len()))
                .with_context(|| format!("`{name}` lacks a bias"))?;
            let (inputs, outputs) = weight.dims2()?;
            ensure!(
                inputs * outputs > 0 && bias.dims() == [outputs],
                "a layer of `{name}` does not fit its bias"
            );
            let layer = Layer { weight: weight.flatten_all()?.to_vec1()?, bias: bias.to_vec1()? };
            ensure!(
                layer.weight.iter().chain(&layer.bias).all(|value| value.is_finite()),
                "`{name}` has weights that are not finite"
            );
            layers.push(layer);
        }
        ensure!(
            layers.iter().rev().skip(1).all(|layer| layer.bias.len() <= MAX_HIDDEN_WIDTH),
            "`{name}` has a hidden layer of more than {MAX_HIDDEN_WIDTH} units"
        );
        networks.insert(name.into(), Mlp::of_layers(layers));
    }
    Ok(networks)
}

#[cfg(test)]
mod tests {
    use valuespace_gym::stream;

    use super::*;

    #[test]
    fn networks_come_back_whole_and_bad_ones_are_refused() {
        let net = |index| Mlp::new(3, &[5, 4], 2, &mut stream(0, "weights", index));
        let mut networks =
            Networks::from([("pick.actor".into(), net(0)), ("model".into(), net(1))]);
        let bytes = save_networks(&networks).unwrap();
        assert_eq!(load_networks(&bytes).unwrap(), networks);
        assert!(load_networks(&bytes[..bytes.len() - 1]).is_err());
        let wide = Mlp::new(1, &[MAX_HIDDEN_WIDTH + 1], 1, &mut stream(0, "weights", 2));
        assert!(load_networks(&save_networks(&[("wide".into(), wide)].into()).unwrap()).is_err());
        networks.get_mut("model").unwrap().layers[1].bias[0] = f32::NAN;
        let error = load_networks(&save_networks(&networks).unwrap()).unwrap_err();
        assert!(error.to_string().contains("`model`"));
    }
}
