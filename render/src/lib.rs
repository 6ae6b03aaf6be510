//! Recordings of episodes, the dashboard of their values, and video.
//!
//! This crate never sees a window: what it draws goes to files, or to the viewer as plain marks.

pub mod dashboard;
pub mod recording;
pub mod video;
