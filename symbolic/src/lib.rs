//! Symbols from values: rules, a STRIPS model and sketches, all learned from runs of skills.
//!
//! "This skill reads done" is a predicate over the objects in the skill's name, so `stack(a, b)`
//! and `stack(b, c)` share their rules. Nothing else is known of the skills.

mod agenda;
mod intent;
mod log;
mod planner;
mod rules;
mod sketch;
mod strips;
mod theory;
mod universe;

pub use self::planner::Symbolic;
pub use self::strips::Pddl;
pub use self::theory::{Problem, Theory};
pub use log::Log;

/// Hash maps whose order and speed do not vary from run to run.
type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
