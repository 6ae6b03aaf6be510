//! The zero-shot benchmark: state representations under the same skills, data and planners, trained
//! among a few blocks and tested in scenes unlike those.
//!
//! This crate never sees a window. It uses simulator truth for labels, scores and the ceiling.

mod blame;
mod conditions;
mod config;
mod diagnostics;
mod fitting;
mod latent_model;
mod method;
mod perception;
mod probe;
mod report;
pub mod representations;
mod rollouts;
mod scaler;
mod statistics;
mod store;
mod sweep;
mod trial;

pub use config::{Config, Shard};
pub use report::{Report, report};
pub use representations::Representation;
pub use rollouts::{Lessons, Rollout};
pub use sweep::{Progress, Sweep};
