//! A value space over anyone's env and skills: learn it, plan with it, save it and plot it.
//!
//! It never sees the tabletop. `examples/own_env.rs` and `examples/own_objects.rs` show it in use.

mod closures;
mod data;
mod domain;
mod error;
mod footprint;
mod learning;
mod normalised_env;
mod normaliser;
mod plot;
mod report;
mod rollout;
mod roster;
mod skill_set;
mod space;
mod storage;
mod strategy;
mod tensorboard;
mod trained;
mod value_learning;
mod values;

pub use self::closures::{Callback, Skill};
pub use self::data::{
    Collector, Exploration, Job, Scope, Source, State, checkpoint_layout, explore,
};
pub use self::domain::{Domain, Image, Object, REWARD, SkillSchema};
pub use self::error::Error;
pub use self::learning::{Budget, Training, Watch};
pub use self::plot::PLOT;
pub use self::report::{Report, SkillReport};
pub use self::rollout::{Ending, Playing, Rollout, Run};
pub use self::space::ValueSpace;
pub use self::storage::{load_theory, save_theory};
pub use self::strategy::{PlannerKind, Strategy, StrategyLearner};
pub use self::tensorboard::EventWriter;
pub use self::trained::TrainedSkill;
