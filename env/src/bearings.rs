//! Directions and distances, in forms that suit a network.

use std::f32::consts::FRAC_PI_4;

use crate::geometry::heading;
use crate::scene::Object;
use rapier3d::glamx::{Vec2, Vec3};

/// Near zero this is `value / scale`; far from it, ±1. It shows fine detail next to a threshold.
pub fn squash(value: f32, scale: f32) -> f32 {
    value / (value.abs() + scale)
}

/// `vector` as seen by someone facing along the unit vector `forward`.
pub fn relative(vector: Vec2, forward: Vec2) -> Vec2 {
    Vec2::new(vector.dot(forward), forward.perp_dot(vector))
}

/// Twice the angle of a unit vector, which makes opposite directions the same.
pub fn doubled(direction: Vec2) -> Vec2 {
    direction.rotate(direction)
}

/// The direction, seen from above, of the block's most nearly horizontal axis.
pub fn face(block: &Object) -> Vec2 {
    let axes = [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| block.rotation * axis);
    let flattest =
        axes.into_iter().min_by(|a, b| a.z.abs().total_cmp(&b.z.abs())).unwrap_or(Vec3::X);
    flattest.truncate().normalize_or(Vec2::X)
}

/// Eight points around `centre`, the first at `spoke` from it.
pub fn ring(centre: Vec2, mut spoke: Vec2) -> [Vec2; 8] {
    let turn = heading(FRAC_PI_4);
    [(); 8].map(|()| {
        let next = turn.rotate(spoke);
        centre + std::mem::replace(&mut spoke, next)
    })
}
