//! Models and planners that chain skills over a state vector such as `Z`.
//!
//! This crate never sees a simulator, a pose or a fact: only values, and the names of their axes.

mod accuracy;
mod aim;
mod controller;
mod experience;
mod imagination;
mod memory;
mod model;
mod planner;
mod policy;
mod relational_model;
mod relations;
mod script;
mod search;
mod shooter;
mod verdict;

pub use accuracy::Accuracy;
pub use aim::Aimed;
pub use controller::{Controller, Order, RunRecord};
pub use experience::{Experience, Trajectory};
pub use memory::Memory;
pub use model::{Breadth, Model, Prediction};
pub use planner::{Extent, Plan, Planner, Query, Reason, doubt, risk};
pub use policy::{Policy, PolicyLearner};
pub use relational_model::RelationalModel;
pub use script::Script;
pub use search::Search;
pub use shooter::Shooter;
pub use verdict::{Impasse, Obstacle, Verdict};
