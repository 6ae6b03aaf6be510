//! A window in which to watch the agent's values live, and to interfere.
//!
//! [`Viewer`] holds all the behaviour and never sees bevy, so tests run it without a display.
//! [`window`] only draws what it shows. The episode itself runs on a thread of its own.

mod controls;
mod keys;
mod layout;
mod orbit;
mod paint;
mod player;
mod pointer;
mod simulation;
mod table_colours;
mod viewer;
pub mod window;

pub use bevy_egui::egui;
pub use layout::Layout;
pub use player::Player;
pub use viewer::Viewer;
