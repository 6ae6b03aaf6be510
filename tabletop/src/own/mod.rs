//! Skills that users add. Each is learned from its outcome alone, with the same inputs and the same
//! start generator as every other.

mod call;
mod edits;
mod examples;
mod inputs;
mod learning;
mod practice;
mod referee;
mod skill;
mod starter;
mod survey;
mod target;
mod values;

pub use self::call::Motion;
pub(crate) use self::inputs::SLOTS;
pub(crate) use self::learning::Learning;
pub use self::learning::{SkillRecipe, Watch};
pub(crate) use self::skill::Design;
pub use self::skill::{OwnSkill, SkillReport};
pub use self::starter::Starter;
