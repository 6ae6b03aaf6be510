//! The objects that scenarios describe.

use std::f32::consts::PI;

use rand::RngExt;
use rapier3d::glamx::Vec2;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::appearance::Colour;
use crate::geometry::MAX_BLOCKS;
use crate::scene::Object;

/// The blocks of the built-in tasks, in order.
pub const PALETTE: [(&str, Colour); MAX_BLOCKS] = [
    ("blue", [0.15, 0.35, 0.9]),
    ("red", [0.88, 0.15, 0.15]),
    ("green", [0.15, 0.68, 0.25]),
    ("yellow", [0.96, 0.84, 0.12]),
    ("purple", [0.55, 0.25, 0.78]),
    ("orange", [0.98, 0.52, 0.1]),
    ("cyan", [0.15, 0.82, 0.86]),
    ("pink", [0.98, 0.55, 0.75]),
    ("white", [0.95, 0.95, 0.95]),
    ("black", [0.1, 0.1, 0.1]),
];

/// An object that a scenario describes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub object: Object,
    /// Where it starts, seen from above; random if `None`.
    pub position: Option<Vec2>,
    /// If `None`, it is random, or 0 for an object with a position.
    pub yaw: Option<f32>,
}

impl Item {
    pub fn block(name: &str, colour: Colour) -> Self {
        Self { name: name.into(), object: Object::block(colour), position: None, yaw: None }
    }

    pub(crate) fn draw_yaw(&self, rng: &mut Rng) -> f32 {
        self.yaw.or(self.position.map(|_| 0.0)).unwrap_or_else(|| rng.random_range(-PI..PI))
    }
}
