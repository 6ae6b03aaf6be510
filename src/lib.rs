//! Compose learned robot skills by planning in the space of their values.
//!
//! This package is the command line, and re-exports the libraries behind it.
//!
//! ```
//! use valuespace::agent::{Agent, Episode, Settings};
//! use valuespace::env::{Scenario, Task};
//!
//! let scenario = Scenario::of_task(Task::Stow, None)?;
//! let score = Episode::new(&Agent::embedded()?, &scenario, Settings::default(), 0)?.finish()?;
//! assert!(score.succeeded());
//! # anyhow::Ok(())
//! ```

pub mod cli;

/// The engine, for an env and skills of your own.
pub use valuespace_agent as compose;
pub use valuespace_benchmark as benchmark;
pub use valuespace_env as env;
pub use valuespace_gym as gym;
pub use valuespace_nn as nn;
pub use valuespace_perception as perception;
pub use valuespace_planners as planners;
pub use valuespace_render::{dashboard, recording, video};
pub use valuespace_skills as skills;
pub use valuespace_symbolic as symbolic;
/// The built-in agent on its tabletop.
pub use valuespace_tabletop as agent;
pub use valuespace_vfs as vfs;
