//! The tabletop's skills as data, the pipeline that trains them, and the episodes that use them.
//!
//! This crate never sees a window. It is the only one that knows both the tabletop and the planners.

mod agent;
mod assessment;
mod attempt;
mod catalogue;
mod episode;
mod exploration;
mod features;
mod free_spots;
mod head_starts;
mod height_map;
mod layouts;
mod ledger;
mod looking;
mod manifest;
mod mishaps;
mod networks;
mod obstacles;
mod own;
mod pixel_skills;
mod practice;
mod repertoire;
mod rollouts;
mod skill_tabletop;
mod starts;
mod storage;
mod theory;
mod training;
mod view;
mod vocabulary;

pub use agent::Agent;
pub use assessment::{Assessment, assess};
pub use catalogue::{SKILLS, STANDARD_SKILLS, SkillDef};
pub use episode::{Episode, Equipment, Event, Poke, Score, Settings};
pub use manifest::Provenance;
pub use networks::ValueKind;
pub use own::{Motion, OwnSkill, SkillRecipe, SkillReport, Starter, Watch};
pub use pixel_skills::PixelSkills;
pub use practice::Practice;
pub use repertoire::Repertoire;
pub use skill_tabletop::SkillTabletop;
pub use starts::{TRAINING_BLOCKS, possible_outcomes, training_scene};
pub use training::{Machine, Recipe, RunFolder, TRAJECTORY_LENGTH, Training};
pub use valuespace_agent::PlannerKind;
