//! Where rays meet solids. Each test is free of branches, so that a row of pixels vectorises.

use rapier3d::glamx::{Mat3, Vec3, vec3};

use crate::scene::Shape;
use crate::solids::Solid;

/// The frame in which a solid spans −1 to 1 along each axis.
pub(crate) struct UnitFrame {
    pub from_world: Mat3,
    centre: Vec3,
}

impl UnitFrame {
    pub fn of(solid: &Solid) -> Self {
        let from_world =
            Mat3::from_diagonal(2.0 / solid.size) * Mat3::from_quat(solid.rotation).transpose();
        Self { from_world, centre: solid.position }
    }

    pub fn point(&self, point: Vec3) -> Vec3 {
        self.from_world * (point - self.centre)
    }
}

impl Solid {
    /// How many times `direction` leads from `origin` to its surface, if the ray meets it.
    pub fn hit(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let frame = UnitFrame::of(self);
        Some(entry(self.shape, frame.point(origin), frame.from_world * direction))
            .filter(|distance| distance.is_finite())
    }

    pub(crate) fn corners(&self) -> [Vec3; 8] {
        let axes = Mat3::from_quat(self.rotation) * Mat3::from_diagonal(self.size / 2.0);
        std::array::from_fn(|corner| {
            self.position
                + axes * Vec3::from([1, 2, 4].map(|bit| [-1.0, 1.0][(corner & bit).min(1)]))
        })
    }
}

/// Where a ray enters a unit shape, or infinity if it misses it or starts inside.
#[inline(always)]
pub(crate) fn entry(shape: Shape, origin: Vec3, direction: Vec3) -> f32 {
    let level = |axis: usize| between_planes(origin[axis], direction[axis]);
    let [near, far] = match shape {
        Shape::Box => overlap(overlap(level(0), level(1)), level(2)),
        Shape::Cylinder => overlap(within_one(origin.with_z(0.0), direction.with_z(0.0)), level(2)),
        Shape::Ball => within_one(origin, direction),
    };
    if (near < far) & (near > 0.0) { near } else { f32::INFINITY }
}

/// The outward normal at a point on a unit shape, in its own axes.
pub(crate) fn normal(shape: Shape, point: Vec3) -> Vec3 {
    let size = point.abs();
    match shape {
        Shape::Box if size.x > size.y && size.x > size.z => vec3(point.x, 0.0, 0.0),
        Shape::Box if size.y > size.z => vec3(0.0, point.y, 0.0),
        Shape::Cylinder if size.z < point.truncate().length() => point.with_z(0.0),
        Shape::Box | Shape::Cylinder => vec3(0.0, 0.0, point.z),
        Shape::Ball => point,
    }
}

#[inline(always)]
fn between_planes(origin: f32, direction: f32) -> [f32; 2] {
    // Adding the least float keeps a ray along the planes from giving 0 × ∞.
    let step = 1.0 / (direction + 1e-30);
    [-origin * step - step.abs(), -origin * step + step.abs()]
}

#[inline(always)]
fn within_one(origin: Vec3, direction: Vec3) -> [f32; 2] {
    let step = 1.0 / (direction.length_squared() + 1e-30);
    let closest = -origin.dot(direction) * step;
    let square = (1.0 - (origin + direction * closest).length_squared()) * step;
    let half = (if square > 0.0 { square } else { 0.0 }).sqrt();
    [closest - half, closest + half]
}

/// `f32::max` and `min` spend instructions on NaNs that cannot occur here.
#[inline(always)]
fn overlap([a, b]: [f32; 2], [c, d]: [f32; 2]) -> [f32; 2] {
    [if a > c { a } else { c }, if b < d { b } else { d }]
}
