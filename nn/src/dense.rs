//! Matrix product, bias and ReLU in one pass over memory.

use candle_core::{CpuStorage, CustomOp2, Layout, Result, Shape, Storage, Tensor, bail};

use crate::layer::Layer;
use crate::product::{Strided, multiply, product};

/// `input [rows, inputs] · weight [inputs, outputs] + bias [outputs]`, then ReLU if asked.
#[derive(Clone, Copy)]
pub(crate) struct Dense {
    pub relu: bool,
}

impl Dense {
    pub fn apply(self, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let mut out = Vec::new();
        self.append(input, weight, bias, &mut out);
        out
    }

    pub fn append(self, input: &[f32], weight: &[f32], bias: &[f32], out: &mut Vec<f32>) {
        let (weight, start) = (Strided::new(weight, bias.len()), out.len());
        let input = Strided::new(input, weight.rows);
        out.reserve(input.rows * bias.len());
        (0..input.rows).for_each(|_| out.extend_from_slice(bias));
        multiply(&mut out[start..], true, input, weight);
        if self.relu {
            out[start..].iter_mut().for_each(|value| *value = value.max(0.0));
        }
    }

    pub fn activate(self, out: Tensor) -> Result<Tensor> {
        if self.relu { out.relu() } else { Ok(out) }
    }

    /// Turns the gradient of the output into that of the product, and adds the bias's to `sums`.
    pub fn before_bias(self, output: &[f32], mut gradient: Vec<f32>, sums: &mut [f32]) -> Vec<f32> {
        for (row, output) in
            gradient.chunks_exact_mut(sums.len()).zip(output.chunks_exact(sums.len()))
        {
            for ((gradient, &output), sum) in row.iter_mut().zip(output).zip(&mut *sums) {
                *gradient = if output > 0.0 || !self.relu { *gradient } else { 0.0 };
                *sum += *gradient;
            }
        }
        gradient
    }

    /// Adds the weight's gradient to `sums`. Given the weight, it returns the input's gradient.
    pub fn backward(
        input: &[f32],
        weight: Option<&Vec<f32>>,
        gradient: &[f32],
        sums: &mut Layer,
    ) -> Option<Vec<f32>> {
        let (inputs, outputs) = sums.shape();
        let gradient = Strided::new(gradient, outputs);
        multiply(&mut sums.weight, true, Strided::new(input, inputs).transposed(), gradient);
        weight.map(|weight| product(gradient, Strided::new(weight, outputs).transposed()))
    }
}

/// `[left rows, right rows]`: each row of one times each row of the other. Candle's own product
/// would start threads.
pub fn dot_products(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    left.contiguous()?.apply_op2(&right.t()?.contiguous()?, Product)
}

pub(crate) fn contiguous<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let Some((start, end)) = layout.contiguous_offsets() else {
        bail!("the dense op needs contiguous tensors")
    };
    Ok(&storage.as_slice()?[start..end])
}

/// Lends a tensor's values without copying them.
pub(crate) fn with_values<R>(tensor: &Tensor, read: impl FnOnce(&[f32]) -> R) -> Result<R> {
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { bail!("expected a tensor on the CPU") };
    Ok(read(contiguous(storage, layout)?))
}

struct Product;

impl CustomOp2 for Product {
    fn name(&self) -> &'static str {
        "product"
    }

    fn cpu_fwd(
        &self,
        left: &CpuStorage,
        left_layout: &Layout,
        right: &CpuStorage,
        right_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let ((rows, inner), (_, columns)) =
            (left_layout.shape().dims2()?, right_layout.shape().dims2()?);
        let (left, right) = (contiguous(left, left_layout)?, contiguous(right, right_layout)?);
        Ok((
            CpuStorage::F32(product(Strided::new(left, inner), Strided::new(right, columns))),
            (rows, columns).into(),
        ))
    }

    fn bwd(
        &self,
        left: &Tensor,
        right: &Tensor,
        _: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (left, right) = (left.detach(), right.detach());
        Ok((Some(dot_products(upstream, &right)?), Some(dot_products(&left.t()?, &upstream.t()?)?)))
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Var};

    use super::*;

    #[test]
    fn dot_products_and_their_gradients_match_candles_own() -> Result<()> {
        let var = |rows: usize| {
            Var::from_tensor(
                &Tensor::arange(0f32, 3.0 * rows as f32, &Device::Cpu)?.reshape((rows, 3))?,
            )
        };
        let (left, right) = (var(2)?, var(4)?);
        let [ours, theirs] = [dot_products(&left, &right)?, left.matmul(&right.t()?)?].map(|out| {
            let store = out.sqr()?.sum_all()?.backward()?;
            let tensors = [&out, store.get(&left).unwrap(), store.get(&right).unwrap()];
            tensors.into_iter().map(Tensor::to_vec2::<f32>).collect::<Result<Vec<_>>>()
        });
        assert_eq!(ours?, theirs?);
        Ok(())
    }
}
