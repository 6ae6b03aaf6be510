//! Matrix product, bias and ReLU as one candle op, which saves most of the memory traffic.

use candle_core::{CpuStorage, CustomOp3, Device, Layout, Result, Shape, Storage, Tensor, bail};

/// A row-major matrix, or the transpose of one.
#[derive(Clone, Copy)]
struct View<'a> {
    data: &'a [f32],
    rows: usize,
    columns: usize,
    strides: [usize; 2],
}

impl<'a> View<'a> {
    fn new(data: &'a [f32], columns: usize) -> Self {
        Self { data, rows: data.len() / columns, columns, strides: [columns, 1] }
    }

    fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            strides: [self.strides[1], self.strides[0]],
            ..self
        }
    }
}

/// `left · right`, plus `start` if it is given.
fn product(left: View, right: View, start: Option<Vec<f32>>) -> Vec<f32> {
    let (accumulate, size) = (start.is_some(), left.rows * right.columns);
    let mut out = start.unwrap_or_else(|| vec![0.0; size]);
    assert!(left.columns == right.rows && out.len() == size, "matrix shapes do not fit");
    let [[left_row, left_column], [right_row, right_column]] =
        [left, right].map(|view| view.strides.map(|stride| stride as isize));
    // SAFETY: each view's shape and strides stay within its slice, and the shapes were checked.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            out.as_mut_ptr(),
            1,
            right.columns as isize,
            accumulate,
            left.data.as_ptr(),
            left_column,
            left_row,
            right.data.as_ptr(),
            right_column,
            right_row,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
    out
}

/// `input [rows, inputs] · weight [inputs, outputs] + bias [outputs]`, then ReLU if asked.
#[derive(Clone, Copy)]
pub(crate) struct Dense {
    pub relu: bool,
}

impl Dense {
    pub fn apply(self, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let weight = View::new(weight, bias.len());
        let input = View::new(input, weight.rows);
        let mut out = product(input, weight, Some(bias.repeat(input.rows)));
        if self.relu {
            out.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        out
    }
}

/// `[left rows, right rows]`: each row of one times each row of the other. Candle's own product
/// would start threads.
pub fn dot_products(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let no_bias = Tensor::zeros(right.dim(0)?, left.dtype(), &Device::Cpu)?;
    left.contiguous()?.apply_op3(&right.t()?.contiguous()?, &no_bias, Dense { relu: false })
}

fn contiguous<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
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

impl CustomOp3 for Dense {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        input: &CpuStorage,
        input_layout: &Layout,
        weight: &CpuStorage,
        weight_layout: &Layout,
        bias: &CpuStorage,
        bias_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let ((rows, width), (inputs, outputs)) =
            (input_layout.shape().dims2()?, weight_layout.shape().dims2()?);
        if width != inputs {
            bail!("the layer takes {inputs} inputs, got {width}")
        }
        let out = self.apply(
            contiguous(input, input_layout)?,
            contiguous(weight, weight_layout)?,
            contiguous(bias, bias_layout)?,
        );
        Ok((CpuStorage::F32(out), (rows, outputs).into()))
    }

    fn bwd(
        &self,
        input: &Tensor,
        weight: &Tensor,
        _bias: &Tensor,
        output: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let (inputs, outputs) = weight.dims2()?;
        let mut gradient = with_values(&upstream.contiguous()?, <[f32]>::to_vec)?;
        if self.relu {
            with_values(output, |output| {
                for (gradient, &output) in gradient.iter_mut().zip(output) {
                    *gradient = if output > 0.0 { *gradient } else { 0.0 };
                }
            })?;
        }
        let mut bias_gradient = vec![0.0; outputs];
        for row in gradient.chunks_exact(outputs) {
            bias_gradient.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        let gradient = View::new(&gradient, outputs);
        let tensor =
            |values, shape: &Shape| Tensor::from_vec(values, shape, &Device::Cpu).map(Some);
        let weight_gradient = with_values(input, |input| {
            product(View::new(input, inputs).transposed(), gradient, None)
        })?;
        // The first layer's input is data, and needs no gradient.
        let input_gradient = if input.track_op() {
            tensor(
                with_values(weight, |weight| {
                    product(gradient, View::new(weight, outputs).transposed(), None)
                })?,
                input.shape(),
            )?
        } else {
            None
        };
        Ok((
            input_gradient,
            tensor(weight_gradient, weight.shape())?,
            tensor(bias_gradient, &outputs.into())?,
        ))
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Var;
    use rand::RngExt;
    use valuespace_gym::stream;

    use super::*;

    #[test]
    fn values_and_gradients_match_candles_own_ops() -> Result<()> {
        let mut rng = stream(0, "dense", 0);
        let mut random = |shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|_| rng.random_range(-1f32..1.0));
            Var::from_vec(values.collect(), shape, &Device::Cpu)
        };
        for (rows, inputs, outputs, relu) in
            [(1, 3, 1, false), (37, 19, 23, true), (64, 5, 70, false)]
        {
            let (input, weight, bias) =
                (random(&[rows, inputs])?, random(&[inputs, outputs])?, random(&[outputs])?);
            let fused = input.apply_op3(&weight, &bias, Dense { relu })?;
            let plain = input.matmul(&weight)?.broadcast_add(&bias)?;
            let plain = if relu { plain.relu()? } else { plain };
            let gap = |a: &Tensor, b: &Tensor| (a - b)?.abs()?.max_all()?.to_scalar::<f32>();
            assert!(gap(&fused, &plain)? < 1e-5);
            let (fused, plain) =
                (fused.sin()?.sum_all()?.backward()?, plain.sin()?.sum_all()?.backward()?);
            for var in [&input, &weight, &bias] {
                assert!(gap(fused.get(var).unwrap(), plain.get(var).unwrap())? < 1e-4);
            }
        }
        Ok(())
    }
}
