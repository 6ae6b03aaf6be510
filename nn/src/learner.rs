//! Adam (Kingma and Ba, 2015) with clipped gradients. Its moments are saved with the weights, so
//! training resumes exactly.

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;
use serde::{Deserialize, Serialize};

use crate::mlp::sum_of_squares;
use crate::{Device, Mlp, Trainable};

const BETAS: [f32; 2] = [0.9, 0.99];
const EPSILON: f32 = 1e-6;
const MAX_GRADIENT_NORM: f32 = 1.0;
/// Keeps the moments of dead units out of the denormal range, where arithmetic crawls.
const MOMENT_FLOOR: f32 = 1e-15;

/// A network and the state of its optimiser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Learner {
    pub net: Mlp,
    /// The first and second moments of each weight and bias array.
    moments: Vec<[Vec<f32>; 2]>,
    updates: i32,
    pub weight_decay: f32,
}

impl Learner {
    pub fn new(net: Mlp) -> Self {
        let moments = net.zeroed().arrays().map(|zeros| [zeros.clone(), zeros.clone()]).collect();
        Self { net, moments, updates: 0, weight_decay: 0.0 }
    }

    /// Shrinks the weights by `weight_decay` times the rate on each update, as AdamW does.
    pub fn with_weight_decay(self, weight_decay: f32) -> Self {
        Self { weight_decay, ..self }
    }

    /// [Adds inputs](Mlp::add_inputs) until it has `count`.
    pub fn pad_inputs(&mut self, count: usize) {
        self.net.add_inputs(count.saturating_sub(self.net.inputs()));
        let weights = self.net.layers[0].weight.len();
        self.moments.iter_mut().take(1).flatten().for_each(|moment| moment.resize(weights, 0.0));
    }

    /// Takes one step down the scalar `loss` of the outputs `[batch, outputs]` for `rows`, and
    /// returns the loss.
    pub fn update(
        &mut self,
        rows: Vec<f32>,
        rate: f32,
        loss: impl FnOnce(&Tensor) -> candle_core::Result<Tensor>,
    ) -> Result<f32> {
        let rows = matrix(rows, self.net.inputs())?;
        update_together([self], rate, |[net]| loss(&net.forward(&rows)?))
    }

    /// Takes one step down the sum of the losses of `parts`, and returns their mean.
    pub fn step(&mut self, parts: &[Gradients], rate: f32) -> Result<f32> {
        let (first, rest) = parts.split_first().context("there are no gradients")?;
        let mut sums = first.weights.clone();
        for part in rest {
            for (sums, parts) in sums.arrays_mut().zip(part.weights.arrays()) {
                sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
            }
        }
        self.descend(&sums, rate)?;
        Ok(parts.iter().map(|part| part.loss).sum::<f32>() / parts.len() as f32)
    }

    fn descend(&mut self, gradients: &Mlp, rate: f32) -> Result<()> {
        let norm = gradients.arrays().map(|array| sum_of_squares(array)).sum::<f32>().sqrt();
        ensure!(norm.is_finite(), "training diverged: the gradient is not finite");
        let clip = (MAX_GRADIENT_NORM / norm).min(1.0);
        self.updates += 1;
        let [first_bias, second_bias] = BETAS.map(|beta| 1.0 - beta.powi(self.updates));
        let kept = 1.0 - rate * self.weight_decay;
        let step = rate * second_bias.sqrt() / first_bias;
        for ((values, [first, second]), gradient) in
            self.net.arrays_mut().zip(&mut self.moments).zip(gradients.arrays())
        {
            for (((value, first), second), gradient) in
                values.iter_mut().zip(first).zip(second).zip(gradient)
            {
                let gradient = gradient * clip + MOMENT_FLOOR;
                *first += (1.0 - BETAS[0]) * (gradient - *first);
                *second += (1.0 - BETAS[1]) * (gradient * gradient - *second);
                *value = *value * kept - step * *first / (second.sqrt() + EPSILON);
            }
        }
        Ok(())
    }
}

/// A loss on part of a batch, with its gradients. Parts can be computed on several threads.
pub struct Gradients {
    loss: f32,
    weights: Mlp,
}

impl Gradients {
    pub fn new(
        net: &Mlp,
        device: &Device,
        loss: impl FnOnce(&Trainable) -> candle_core::Result<Tensor>,
    ) -> Result<Self> {
        let net = Trainable::new(net, device, device.is_cpu())?;
        let loss = loss(&net)?;
        Ok(Self { weights: net.gradients(&loss.backward()?)?, loss: loss.to_scalar()? })
    }
}

/// Takes one step down a scalar `loss` that several networks share, and returns it.
pub fn update_together<const N: usize>(
    learners: [&mut Learner; N],
    rate: f32,
    loss: impl FnOnce([&Trainable; N]) -> candle_core::Result<Tensor>,
) -> Result<f32> {
    let nets = learners.iter().map(|learner| Trainable::new(&learner.net, &Device::CPU, true));
    let nets = nets.collect::<candle_core::Result<Vec<_>>>()?;
    let loss = loss(std::array::from_fn(|index| &nets[index]))?;
    let store = loss.backward()?;
    for (learner, net) in learners.into_iter().zip(&nets) {
        learner.descend(&net.gradients(&store)?, rate)?;
    }
    Ok(loss.to_scalar()?)
}

/// A `[rows, columns]` tensor.
pub fn matrix(values: Vec<f32>, columns: usize) -> candle_core::Result<Tensor> {
    let rows = values.len() / columns;
    Tensor::from_vec(values, (rows, columns), &Device::CPU.0)
}

/// A learning rate that falls in a line to a fiftieth of `rate` as `progress` goes from 0 to 1.
pub fn decayed(rate: f32, progress: f32) -> f32 {
    rate * (1.0 - progress).max(0.02)
}

#[cfg(test)]
mod tests {
    use valuespace_gym::stream;

    use super::*;
    use crate::loss;

    const CORNERS: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0];
    const XOR: [f32; 4] = [0.0, 1.0, 1.0, 0.0];

    fn learner() -> Learner {
        Learner::new(Mlp::new(2, &[16], 1, &mut stream(0, "weights", 0)))
    }

    #[test]
    fn it_learns_xor() {
        let mut learner = learner();
        for _ in 0..400 {
            learner
                .update(CORNERS.to_vec(), 0.01, |out| loss::squared_error(out, XOR.to_vec()))
                .unwrap();
        }
        let outputs = learner.net.predict(&CORNERS).unwrap();
        assert!(
            outputs.iter().zip(XOR).all(|(out, target)| (out - target).abs() < 0.05),
            "{outputs:?}"
        );
    }

    #[test]
    fn a_loss_that_is_not_finite_is_an_error_that_changes_nothing() {
        let mut failed = learner();
        assert!(
            failed
                .update(CORNERS.to_vec(), 0.01, |out| loss::squared_error(out, vec![f32::NAN; 4]))
                .is_err()
        );
        assert_eq!(failed, learner());
    }
}
