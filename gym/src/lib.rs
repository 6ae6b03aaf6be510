//! The contract between environments and everything that learns or plans in them.
//!
//! This crate never sees a physics engine or a tensor library.

mod auto_reset;
mod calls;
mod chain;
mod contract;
mod env;
pub mod envelope;
pub mod files;
mod parallel;
mod seeding;
mod space;
mod vector;
mod worker_pool;

pub use auto_reset::AutoReset;
pub use calls::split_calls;
pub use chain::Chain;
pub use contract::check_contract;
pub use env::{Env, Start, Status, Step};
pub use parallel::{all_cores, parallel_map, parallel_pair};
pub use seeding::{Rng, derive_seed, stream};
pub use space::{Action, ActionSpace, Bounds};
pub use vector::VectorEnv;
