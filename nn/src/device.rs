use anyhow::{Context, Result, ensure};

/// Where gradients are computed. Weights and the optimiser's state always stay in main memory.
#[derive(Clone, Debug)]
pub struct Device(pub(crate) candle_core::Device);

impl Device {
    pub const CPU: Self = Self(candle_core::Device::Cpu);

    /// The first NVIDIA GPU.
    pub fn cuda() -> Result<Self> {
        ensure!(
            cfg!(feature = "cuda"),
            "this program was built without CUDA: build it with `--features cuda`"
        );
        Ok(Self(candle_core::Device::new_cuda(0).context("cannot use the GPU")?))
    }

    pub fn is_cpu(&self) -> bool {
        self.0.is_cpu()
    }
}
