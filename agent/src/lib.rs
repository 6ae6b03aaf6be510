//! The tabletop's skills as data, the pipeline that trains them, and the episodes that use them.
//!
//! This crate never sees a window. It is the only one that knows both the tabletop and the planners.

mod agent;
mod assessment;
mod bearings;
mod catalogue;
mod episode;
mod exploration;
mod head_starts;
mod ledger;
mod manifest;
mod practice;
mod rehearsal;
mod relief;
mod repertoire;
mod senses;
mod skill_tabletop;
mod starts;
mod theory;
mod training;
mod vision;

pub use agent::Agent;
pub use assessment::{Assessment, assess};
pub use catalogue::{SKILLS, SkillDef};
pub use episode::{Episode, Equipment, Event, Poke, Score, Settings};
pub use manifest::Provenance;
pub use practice::Practice;
pub use repertoire::{Repertoire, ValueKind};
pub use skill_tabletop::SkillTabletop;
pub use starts::{TRAINING_BLOCKS, training_scene};
pub use training::{Machine, Recipe, RunFolder, Training, WALK_LENGTH};
pub use valuespace_planners::PlannerKind;
pub use vision::{PixelSkills, balanced_images};
