//! Episodes of random skills: how they are planned, played and kept.

mod collector;
mod dataset;
mod episode;
mod job;
mod schedule;

pub use self::collector::{Collector, explore};
pub(crate) use self::dataset::{Dataset, Request};
pub use self::dataset::{Scope, State, checkpoint_layout};
pub use self::episode::Exploration;
pub(crate) use self::episode::ValueSamples;
pub(crate) use self::job::OTHER_SCENES;
pub use self::job::{Job, Source};
pub(crate) use self::schedule::Round;
