//! The dimensions of the table and its furniture, in metres. A drawer's are the standard one's.
//!
//! The table top is `z = 0`. Seen from the front, `x` points right and `y` towards the cabinet.

use rand::RngExt;
use rapier3d::glamx::{Vec2, Vec3, vec2, vec3};
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Slab {
    pub min: Vec3,
    pub max: Vec3,
}

const fn slab(x: [f32; 2], y: [f32; 2], z: [f32; 2]) -> Slab {
    Slab { min: vec3(x[0], y[0], z[0]), max: vec3(x[1], y[1], z[1]) }
}

impl Slab {
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn half_size(self) -> Vec3 {
        (self.max - self.min) / 2.0
    }

    /// Where this part of the drawer is once the drawer is `travel` out.
    pub fn slid(self, travel: f32) -> Self {
        Self { min: self.min - Vec3::Y * travel, max: self.max - Vec3::Y * travel }
    }

    /// How far `point` is inside the footprint, to the nearest side; negative outside.
    pub fn depth(self, point: Vec2) -> f32 {
        (point - self.min.truncate()).min(self.max.truncate() - point).min_element()
    }
}

pub const BLOCK_SIZE: f32 = 0.04;
pub const MAX_BLOCKS: usize = 10;
pub const MAX_DISTRACTORS: usize = 16;
pub const MAX_FURNITURE: usize = 16;
pub const DRAWER_CAPACITY: usize = 6;
pub const TALLEST_TOWER: usize = 5;
/// Why those limits are what they are, for messages.
pub(crate) const CROWD_REASON: &str = "the work area has no room for more";
pub(crate) const TOWER_REASON: &str = "the hand cannot rise above a taller tower";

pub const TABLE: Slab = slab([-0.56, 0.56], [-0.62, 0.56], [-0.1, 0.0]);
/// Catches what falls off the table.
pub const GROUND: Slab = slab([-5.0, 5.0], [-5.0, 5.0], [-1.0, -0.6]);
/// Where the point between the fingertips can go. A block held at the top clears a tower of five.
pub const REACH: Slab = slab([-0.48, 0.48], [-0.54, 0.34], [0.016, 0.26]);
/// Where objects start: in front of the open drawer, with room for the hand on every side.
pub const WORK_AREA: Slab = slab([-0.36, 0.36], [-0.43, -0.07], [0.0, 0.0]);
/// Where they start once furniture has filled that.
pub const WIDE_AREA: Slab = slab([-0.43, 0.43], [-0.49, 0.29], [0.0, 0.0]);

pub const DRAWER_TRAVEL: f32 = 0.22;
/// The space inside the shut drawer, from its floor to its rim. Two blocks on each other stick out.
pub const TRAY: Slab = slab([-0.15, 0.15], [0.27, 0.47], [0.012, 0.064]);
/// The floor reaches into the table, which it does not collide with, so nothing is crushed through.
pub(crate) const TRAY_FLOOR: Slab = slab([-0.16, 0.16], [0.26, 0.48], [-0.04, 0.012]);
pub const TRAY_WALLS: [Slab; 4] = [
    slab([-0.162, 0.162], [0.258, 0.27], [-0.04, 0.064]),
    slab([-0.162, 0.162], [0.47, 0.5], [-0.04, 0.064]),
    slab([-0.162, -0.15], [0.27, 0.47], [-0.04, 0.064]),
    slab([0.15, 0.162], [0.27, 0.47], [-0.04, 0.064]),
];
/// The bar, then its two posts. A finger fits behind the bar; a block does not.
pub const HANDLE: [Slab; 3] = [
    slab([-0.08, 0.08], [0.21, 0.222], [0.044, 0.064]),
    slab([-0.08, -0.068], [0.222, 0.258], [0.044, 0.064]),
    slab([0.068, 0.08], [0.222, 0.258], [0.044, 0.064]),
];
/// The roof, then the two sides and the back.
pub const CABINET: [Slab; 4] = [
    slab([-0.184, 0.184], [0.272, 0.522], [0.066, 0.078]),
    slab([-0.184, -0.164], [0.272, 0.522], [0.0, 0.066]),
    slab([0.164, 0.184], [0.272, 0.522], [0.0, 0.066]),
    slab([-0.164, 0.164], [0.502, 0.522], [0.0, 0.066]),
];

/// The thickness of a bin's walls. Fingers pass into thinner ones.
pub(crate) const WALL: f32 = 0.012;
pub(crate) const BIN_FLOOR: f32 = 0.006;
/// A button's base, then its cap.
pub(crate) const BUTTON: [Slab; 2] = [
    slab([-0.028, 0.028], [-0.028, 0.028], [0.0, 0.01]),
    slab([-0.02, 0.02], [-0.02, 0.02], [0.0, 0.025]),
];

/// The unit vector at `yaw` radians from `x`.
pub fn heading(yaw: f32) -> Vec2 {
    // The system's sine may round differently from one machine to the next.
    vec2(libm::cosf(yaw), libm::sinf(yaw))
}

/// A uniform point of the footprint of `area`, at least `margin` inside it where it is that wide.
pub fn random_point(area: Slab, margin: f32, rng: &mut Rng) -> Vec2 {
    let unit = vec2(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0));
    area.centre().truncate() + unit * (area.half_size().truncate() - margin).max(Vec2::ZERO)
}
