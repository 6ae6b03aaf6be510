//! Value function spaces (Shah et al., 2022): the values of all skills, stacked, as the state `Z`.
//!
//! This crate never sees a simulator or a network, only observations and values.

mod axes;
mod goal;
mod run;
mod skill_env;
mod skill_set;

pub use axes::{Axes, Axis, Family};
pub use goal::Goal;
pub use run::{Phase, SkillRun, Stop, StopRule};
pub use skill_env::SkillEnv;
pub use skill_set::{Inquiry, Reading, Scale, SkillSet, checked_values};
