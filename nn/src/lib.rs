//! Small seeded networks on candle, with fused layers and an optimiser that can be saved.
//!
//! This crate never sees an environment. Everything in it runs on the calling thread, so results
//! repeat bit for bit; callers run several networks side by side instead.

mod chain;
mod conv;
mod dense;
mod design;
mod device;
mod layer;
mod learner;
pub mod loss;
mod mlp;
mod pool;
mod product;
mod trainable;
mod weights;

pub use conv::Conv;
pub use dense::dot_products;
pub use design::{Design, Head};
pub use device::Device;
pub use learner::{Gradients, Learner, decayed, matrix, update_together};
pub use mlp::Mlp;
pub use trainable::Trainable;
pub use weights::{Networks, load_networks, save_networks};
