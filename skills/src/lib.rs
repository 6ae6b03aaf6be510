//! Sparse-reward reinforcement learning and value learning on any [`Env`](valuespace_gym::Env).
//!
//! This crate never sees a simulator: only observations, actions and rewards.

mod actor;
mod curriculum;
mod ppo;
mod rollout;
mod values;

pub use actor::Actor;
pub use curriculum::{Curriculum, Lesson};
pub use ppo::{Ppo, PpoConfig, Report};
pub use values::{
    OUTCOME_DISCOUNT, Sample, Samples, calibration_error, done_margin, fit_critic,
    fit_outcome_values, new_outcome_net, outcome_loss, outcome_value, update_outcome_values,
};
