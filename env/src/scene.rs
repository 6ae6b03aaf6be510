//! The state of the tabletop as plain data.

use rapier3d::glamx::{Mat3, Quat, Vec2, Vec3, vec3};
use serde::{Deserialize, Serialize};

use crate::appearance::{Colour, Look};
use crate::furniture::Furniture;
use crate::geometry::BLOCK_SIZE;
use crate::piece::Drawer;
use crate::robot::{Hand, wrap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Box,
    /// Upright, with `size.x` as its diameter.
    Cylinder,
    Ball,
}

/// A block or a distractor. Units are metres, kilograms, seconds and newtons.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub shape: Shape,
    pub size: Vec3,
    pub colour: Colour,
    pub mass: f32,
    pub friction: f32,
    pub position: Vec3,
    pub rotation: Quat,
    pub velocity: Vec3,
    pub spin: Vec3,
    /// The force of each finger on it.
    pub finger_force: [f32; 2],
    /// The velocity at which it tries to roam the counter under its own power; usually zero.
    pub cruise: Vec2,
}

impl Object {
    /// A standard block at the origin.
    pub fn block(colour: Colour) -> Self {
        Self {
            shape: Shape::Box,
            size: Vec3::splat(BLOCK_SIZE),
            colour,
            // Much lighter blocks sink into the table when the gantry leans on them.
            mass: 0.15,
            friction: 0.6,
            position: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
            finger_force: [0.0; 2],
            cruise: Vec2::ZERO,
        }
    }

    /// Half the size of the axis-aligned box around it.
    pub fn extent(&self) -> Vec3 {
        let half = self.size / 2.0;
        match self.shape {
            Shape::Box => Mat3::from_quat(self.rotation).abs() * half,
            Shape::Ball => half,
            Shape::Cylinder => {
                let axis = self.rotation * Vec3::Z;
                axis.abs() * half.z + axis.map(|a| (1.0 - a * a).max(0.0).sqrt()) * half.x
            }
        }
    }

    pub fn bottom(&self) -> f32 {
        self.position.z - self.extent().z
    }

    pub fn top(&self) -> f32 {
        self.position.z + self.extent().z
    }

    /// The radius of a circle around its footprint when upright.
    pub fn radius(&self) -> f32 {
        match self.shape {
            Shape::Box => self.size.truncate().length() / 2.0,
            Shape::Cylinder | Shape::Ball => self.size.x / 2.0,
        }
    }

    /// The sine of its lean away from lying on a face.
    pub fn tilt(&self) -> f32 {
        if self.shape == Shape::Ball {
            return 0.0;
        }
        let up = (self.rotation.inverse() * Vec3::Z).abs();
        let level = match self.shape {
            Shape::Cylinder => up.z.max(up.truncate().length()),
            _ => up.max_element(),
        };
        (1.0 - level * level).max(0.0).sqrt()
    }

    /// The direction, seen from above, of its own `x`, or of its `y` if `x` is upright.
    pub fn yaw(&self) -> f32 {
        let along = self.rotation * Vec3::X;
        let along = if along.z.abs() > 0.9 { self.rotation * Vec3::Y } else { along };
        libm::atan2f(along.y, along.x)
    }

    /// The distance between two centres, seen from above.
    pub fn distance_to(&self, other: &Self) -> f32 {
        (self.position - other.position).truncate().length()
    }

    /// Stands it upright and still on a surface at `base`.
    pub fn stand_on(&mut self, base: Vec3, yaw: f32) {
        self.position = base + vec3(0.0, 0.0, self.size.z / 2.0);
        self.rotation = Quat::from_rotation_z(yaw);
        (self.velocity, self.spin, self.finger_force) = (Vec3::ZERO, Vec3::ZERO, [0.0; 2]);
    }
}

/// Everything on the table at one moment. This is simulator truth: agents get an observation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub hand: Hand,
    #[serde(deserialize_with = "Furniture::migrated")]
    pub furniture: Furniture,
    /// The blocks, then the distractors.
    pub objects: Vec<Object>,
    pub block_count: usize,
    pub table_colour: Colour,
    pub look: Look,
}

impl Scene {
    pub fn blocks(&self) -> &[Object] {
        &self.objects[..self.block_count]
    }

    /// The poses `share` of the way to `next`, for drawing between two control steps.
    pub fn towards(&self, next: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        let mut scene = self.clone();
        scene.hand.position = self.hand.position.lerp(next.hand.position, share);
        scene.hand.yaw += wrap(next.hand.yaw - self.hand.yaw) * share;
        scene.hand.opening = mix(self.hand.opening, next.hand.opening);
        for (piece, next) in scene.furniture.iter_mut().zip(&*next.furniture) {
            piece.drawer.travel = mix(piece.drawer.travel, next.drawer.travel);
        }
        for (object, next) in scene.objects.iter_mut().zip(&next.objects) {
            object.position = object.position.lerp(next.position, share);
            object.rotation = object.rotation.lerp(next.rotation, share);
        }
        scene
    }

    /// Puts a drawer at rest at `travel`, with its contents.
    pub fn set_drawer(&mut self, drawer: usize, travel: f32) {
        let piece = &mut self.furniture[drawer];
        let is_inside = |object: &&mut Object| {
            piece.depth(object.position) > 0.0 && object.bottom() < piece.inside().max.z
        };
        let shift = piece.outwards() * (travel - piece.drawer.travel);
        self.objects.iter_mut().filter(is_inside).for_each(|object| object.position += shift);
        piece.drawer = Drawer { travel, speed: 0.0 };
    }
}
