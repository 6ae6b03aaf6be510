//! Value function spaces (Shah et al., 2022): the values of all skills, stacked, as the state `Z`.
//!
//! This crate never sees a simulator or a network, only observations and values.

mod formula;
mod goal;
mod grounded;
mod run;
mod skill_env;
mod skill_names;
mod skill_set;

pub use formula::{Formula, Lexicon};
pub use goal::{Goal, Range};
pub use grounded::{GroundedSkill, GroundedSkills, Schema};
pub use run::{Phase, SkillRun, Stop, StopRule};
pub use skill_env::SkillEnv;
pub use skill_set::{Estimator, Inquiry, Reading, Scale, SkillSet, Skills, Values, checked_values};
