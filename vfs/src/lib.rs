//! Value function spaces (Shah et al., 2022): the values of all skills, stacked, as the state `Z`.
//!
//! This crate never sees a simulator or a network, only observations and values.

mod formula;
mod goal;
mod grounded;
mod reading;
mod run;
mod skill_env;
mod skill_names;
mod skill_set;

pub use formula::{Formula, Lexicon};
pub use goal::{Goal, Range};
pub use grounded::{GroundedSkill, GroundedSkills, Schema};
pub use reading::{Reading, Scale};
pub use run::{Phase, SkillRun, Stop};
pub use skill_env::SkillEnv;
pub use skill_set::{Estimator, Inquiry, SkillSet, Skills, StopRule, Values, checked_values};
