//! What an agent is shown: poses, velocities, sizes, colours and contacts, never facts.

use anyhow::{Context, Result, ensure};
use rapier3d::glamx::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use valuespace_gym::Bounds;

use crate::furniture::Furniture;
use crate::geometry::MAX_FURNITURE;
use crate::piece::{Drawer, Kind, Piece};
use crate::robot::Hand;
use crate::scene::{Object, Scene, Shape};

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
/// Last come these for each piece that a scenario lists as its furniture. `locked_by` counts from 1.
const PER_PIECE: [Field; 8] = [
    ("is_drawer_bin_region_button", 4, 1.0),
    ("position", 2, 2.0),
    ("yaw_cosine_sine", 2, 1.0),
    ("size", 3, 1.0),
    ("travel", 1, 1.0),
    ("speed", 1, 5.0),
    ("locked_by", 1, MAX_FURNITURE as f32),
    ("is_pressed", 1, 1.0),
];
/// The robot's own readings come first.
pub(crate) const HAND_SIZE: usize = 12;
pub const HEAD_SIZE: usize = 14;
pub const OBJECT_SIZE: usize = 23;
pub const PIECE_SIZE: usize = 15;

/// The field names and sizes in order, as agents record them.
pub fn layout() -> Vec<String> {
    let head = HEAD.iter().map(|(name, size, _)| format!("{name}[{size}]"));
    head.chain(PER_OBJECT.iter().map(|(name, size, _)| format!("object.{name}[{size}]"))).collect()
}

pub fn space(objects: usize, pieces: usize) -> Bounds {
    let fields = (HEAD.iter())
        .chain((0..objects).flat_map(|_| &PER_OBJECT))
        .chain((0..pieces).flat_map(|_| &PER_PIECE));
    Bounds(
        fields.flat_map(|&(_, size, limit)| std::iter::repeat_n([-limit, limit], size)).collect(),
    )
}

pub fn observe(scene: &Scene) -> Vec<f32> {
    let furniture = &scene.furniture;
    let listed = if furniture.is_standard() { &[][..] } else { furniture };
    entries(&scene.hand, furniture.drawer(), &scene.objects, listed)
}

fn entries(hand: &Hand, drawer: Drawer, objects: &[Object], pieces: &[Piece]) -> Vec<f32> {
    let mut entries =
        Vec::with_capacity(HEAD_SIZE + OBJECT_SIZE * objects.len() + PIECE_SIZE * pieces.len());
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
    for piece in pieces {
        write(
            &PER_PIECE,
            &[
                &Kind::ALL.map(|kind| f32::from(piece.kind == kind)),
                piece.position.as_ref(),
                piece.axis.as_ref(),
                piece.size.as_ref(),
                &[piece.drawer.travel],
                &[piece.drawer.speed],
                &[piece.locked_by.map_or(0.0, |button| button as f32 + 1.0)],
                &[piece.is_pressed.into()],
            ],
        );
    }
    entries
}

/// An observation of any table, with its entries named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percept {
    pub hand: Hand,
    #[serde(deserialize_with = "Furniture::migrated")]
    pub furniture: Furniture,
    /// As in a [`Sight`].
    pub objects: Vec<Object>,
}

impl Percept {
    /// What an agent is shown of `scene`.
    pub fn of(scene: &Scene) -> Result<Self> {
        Self::read(&observe(scene), &scene.furniture)
    }

    /// For a table with the same kinds of furniture as `expected`, wherever they stand.
    pub fn read(observation: &[f32], expected: &Furniture) -> Result<Self> {
        let count = if expected.is_standard() { 0 } else { expected.len() };
        let first = observation.len().saturating_sub(PIECE_SIZE * count);
        let (rest, rows) = observation.split_at(first);
        let mismatch = || {
            format!(
                "expected an observation that ends with {count} pieces of furniture, of the scenario's kinds"
            )
        };
        ensure!(count == 0 || first % OBJECT_SIZE == HEAD_SIZE, mismatch());
        let Sight { hand, drawer, objects } = Sight::read(rest)?;
        if expected.is_standard() {
            return Ok(Self { hand, furniture: Furniture::standard(drawer), objects });
        }
        ensure!(rows.iter().all(|entry| entry.is_finite()), "the observation is not finite");
        let pieces =
            rows.chunks(PIECE_SIZE).zip(&**expected).map(|(row, it)| read_piece(row, it.kind));
        let furniture = pieces.collect::<Option<_>>().map(Furniture::of);
        Ok(Self {
            hand,
            furniture: furniture.filter(Furniture::has_sound_locks).with_context(mismatch)?,
            objects,
        })
    }
}

/// An observation of the standard table, with its entries named.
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
        entries(&self.hand, self.drawer, &self.objects, &[])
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

fn read_piece(entries: &[f32], kind: Kind) -> Option<Piece> {
    (entries[kind as usize] > 0.5).then(|| Piece {
        kind,
        position: Vec2::from_slice(&entries[4..]),
        axis: Vec2::from_slice(&entries[6..]),
        size: Vec3::from_slice(&entries[8..]).clamp(Vec3::ZERO, Vec3::ONE),
        drawer: Drawer { travel: entries[11], speed: entries[12] },
        locked_by: (entries[13].round() as usize).checked_sub(1),
        is_pressed: entries[14] > 0.5,
    })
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
