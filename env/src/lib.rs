//! A tabletop with a drawer, blocks and a gantry robot, simulated by rapier.
//!
//! This crate never sees a network or a planner. It holds the truth that rewards and scores use.

pub mod bearings;
mod bodies;
mod camera;
mod consistency;
mod disturber;
mod fact_text;
pub mod facts;
pub mod geometry;
mod glide;
mod judge;
pub mod look;
pub mod observation;
pub mod pixels;
pub mod placement;
mod rays;
pub mod robot;
mod scenario;
mod scenario_file;
mod scene;
pub mod shift;
mod situation;
mod solids;
mod solver;
mod tabletop;
mod words;
mod world;

pub use camera::{Camera, Lens, Picture};
pub use disturber::{Disturbance, Disturber};
pub use facts::{Fact, Predicate};
pub use judge::{Judge, SETTLE_STEPS};
pub use look::Look;
pub use pixels::Observe;
pub use rapier3d::glamx::{Mat3, Quat, Vec2, Vec3};
pub use scenario::{Item, PALETTE, Problem, Scenario, TABLE_COLOUR, Task, random_facts};
pub use scene::{Colour, Drawer, Object, Scene, Shape};
pub use shift::Shift;
pub use situation::{DrawerPosition, Place, Situation};
pub use solids::{Part, ROOF_COLOUR, Solid, solids};
pub use solver::shortest_plan;
pub use tabletop::{Ending, Tabletop};
pub use world::{CONTROL_PERIOD, Touch, World};

/// Raised whenever the same seed and actions would give another episode. Agents record it.
pub const ENV_VERSION: u32 = 1;
