//! Small seeded networks on candle, with a fused dense layer and an optimiser that can be saved.
//!
//! This crate never sees an environment. Everything in it runs on the calling thread, so results
//! repeat bit for bit; callers run several networks side by side instead.

mod dense;
mod learner;
pub mod loss;
mod mlp;
mod weights;

pub use dense::dot_products;
pub use learner::{Learner, Trainable, decayed, matrix, update_together};
pub use mlp::Mlp;
pub use weights::{Networks, load_networks, save_networks};
