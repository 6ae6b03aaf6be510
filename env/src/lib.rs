//! A tabletop with furniture, blocks and a gantry robot, simulated by rapier.
//!
//! This crate never sees a network or a planner. It holds the truth that rewards and scores use.

mod appearance;
pub mod bearings;
mod bodies;
mod camera;
mod cast;
mod condition;
mod consistency;
mod disturber;
mod fact_text;
pub mod facts;
mod fixture;
mod furniture;
pub mod geometry;
mod glide;
mod item;
mod judge;
mod layers;
pub mod look;
pub mod migration;
pub mod observation;
mod outcome;
mod piece;
pub mod pixels;
pub mod placement;
mod problem;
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
mod task;
mod words;
mod world;

pub use appearance::{Colour, Look};
pub use camera::{Camera, Lens, Picture};
pub use cast::Cast;
pub use condition::Condition;
pub use disturber::{Disturbance, Disturber};
pub use facts::{Fact, Predicate, Type};
pub use fixture::Fixture;
pub use furniture::Furniture;
pub use item::{Item, PALETTE};
pub use judge::{Judge, SETTLE_STEPS, count_fallen};
pub use outcome::{Binding, Handling, MAX_OUTCOMES, Outcome};
pub use piece::{Drawer, Kind, Panel, Piece, Role};
pub use pixels::Observe;
pub use problem::Problem;
pub use rapier3d::glamx::{Mat3, Quat, Vec2, Vec3};
pub use scenario::{Scenario, TABLE_COLOUR};
pub use scene::{Object, Scene, Shape};
pub use shift::Shift;
pub use situation::{DrawerPosition, Place, Situation};
pub use solids::{Part, ROOF_COLOUR, Solid, piece_colour, solids};
pub use solver::shortest_plan;
pub use tabletop::{Ending, Tabletop};
pub use task::{Task, random_facts};
pub use world::{CONTROL_PERIOD, Touch, World};

/// Raised whenever the same seed and actions would give another episode. Agents record it.
pub const ENV_VERSION: u32 = 1;
