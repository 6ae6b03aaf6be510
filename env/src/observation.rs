//! What an agent is shown: poses, velocities, sizes, colours and contacts, never facts.

use anyhow::{Result, ensure};
use rapier3d::glamx::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use valuespace_gym::Bounds;

use crate::robot::Hand;
use crate::scene::{Drawer, Object, Scene, Shape};

/// A field's name, its number of entries and the magnitude that they are clipped to.
type Field = (&'static str, usize, f32);

/// An observation starts with these fields.
const HEAD: [Field; 9] = [
    ("hand_position", 3, 2.0),
    ("hand_yaw", 1, 4.0),
    ("opening", 1, 1.0),
    ("grip_target", 1, 1.0),
    ("hand_velocity", 3, 5.0),
    ("turn_rate", 1, 50.0),
    ("finger_force", 2, 50.0),
    ("drawer_travel", 1, 1.0),
    ("drawer_speed", 1, 5.0),
];
/// These follow for each block, then for each distractor.
const PER_OBJECT: [Field; 8] = [
    ("position", 3, 2.0),
    ("rotation_xyzw", 4, 1.0),
    ("velocity", 3, 5.0),
    ("spin", 3, 50.0),
    ("size", 3, 1.0),
    ("is_cylinder_is_ball", 2, 1.0),
    ("colour", 3, 1.0),
    ("finger_force", 2, 50.0),
];
/// The robot's own readings come first.
pub(crate) const HAND_SIZE: usize = 12;
pub const HEAD_SIZE: usize = 14;
pub const OBJECT_SIZE: usize = 23;

/// The field names and sizes in order, as agents record them.
pub fn layout() -> Vec<String> {
    let head = HEAD.iter().map(|(name, size, _)| format!("{name}[{size}]"));
    head.chain(PER_OBJECT.iter().map(|(name, size, _)| format!("object.{name}[{size}]"))).collect()
}

fn fields(objects: usize) -> impl Iterator<Item = &'static Field> {
    HEAD.iter().chain((0..objects).flat_map(|_| &PER_OBJECT))
}

pub fn space(objects: usize) -> Bounds {
    Bounds(
        fields(objects)
            .flat_map(|&(_, size, limit)| std::iter::repeat_n([-limit, limit], size))
            .collect(),
    )
}

pub fn observe(scene: &Scene) -> Vec<f32> {
    entries(&scene.hand, scene.drawer, &scene.objects)
}

fn entries(hand: &Hand, drawer: Drawer, objects: &[Object]) -> Vec<f32> {
    let mut entries = Vec::with_capacity(HEAD_SIZE + OBJECT_SIZE * objects.len());
    let mut write = |fields: &[Field], values: &[&[f32]]| {
        for (&(_, _, limit), values) in fields.iter().zip(values) {
            entries.extend(values.iter().map(|value| value.clamp(-limit, limit)));
        }
    };
    write(
        &HEAD,
        &[
            hand.position.as_ref(),
            &[hand.yaw],
            &[hand.opening],
            &[hand.grip_target],
            hand.velocity.as_ref(),
            &[hand.turn_rate],
            &hand.finger_force,
            &[drawer.travel],
            &[drawer.speed],
        ],
    );
    for object in objects {
        let shape = [Shape::Cylinder, Shape::Ball].map(|shape| f32::from(object.shape == shape));
        write(
            &PER_OBJECT,
            &[
                object.position.as_ref(),
                object.rotation.as_ref(),
                object.velocity.as_ref(),
                object.spin.as_ref(),
                object.size.as_ref(),
                &shape,
                &object.colour,
                &object.finger_force,
            ],
        );
    }
    entries
}

/// An observation with its entries named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    pub hand: Hand,
    pub drawer: Drawer,
    /// Mass and friction cannot be seen, so each has those of a standard block.
    pub objects: Vec<Object>,
}

impl Sight {
    /// The inverse of [`read`](Self::read).
    pub fn observation(&self) -> Vec<f32> {
        entries(&self.hand, self.drawer, &self.objects)
    }

    pub fn read(observation: &[f32]) -> Result<Self> {
        let size = observation.len();
        ensure!(
            size % OBJECT_SIZE == HEAD_SIZE,
            "a tabletop observation has {HEAD_SIZE} entries and {OBJECT_SIZE} per object, not {size}"
        );
        ensure!(observation.iter().all(|entry| entry.is_finite()), "the observation is not finite");
        let (head, objects) = observation.split_at(HEAD_SIZE);
        let hand = read_hand(head);
        let drawer = Drawer { travel: head[12], speed: head[13] };
        Ok(Self { hand, drawer, objects: objects.chunks(OBJECT_SIZE).map(read_object).collect() })
    }
}

pub(crate) fn read_hand(head: &[f32]) -> Hand {
    Hand {
        position: Vec3::from_slice(head),
        yaw: head[3],
        opening: head[4],
        grip_target: head[5],
        velocity: Vec3::from_slice(&head[6..]),
        turn_rate: head[9],
        finger_force: [head[10], head[11]],
    }
}

fn read_object(entries: &[f32]) -> Object {
    Object {
        position: Vec3::from_slice(entries),
        rotation: Quat::from_slice(&entries[3..]),
        velocity: Vec3::from_slice(&entries[7..]),
        spin: Vec3::from_slice(&entries[10..]),
        size: Vec3::from_slice(&entries[13..]),
        shape: match (entries[16] > 0.5, entries[17] > 0.5) {
            (true, _) => Shape::Cylinder,
            (_, true) => Shape::Ball,
            _ => Shape::Box,
        },
        finger_force: [entries[21], entries[22]],
        ..Object::block([entries[18], entries[19], entries[20]])
    }
}
