//! What is true of a scene: the outcomes that skills aim for and goals are made of.

use std::fmt;

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};

use crate::geometry::{DRAWER_TRAVEL, REACH};
use crate::scene::{Drawer, Object, Scene};

pub const OPEN_TRAVEL: f32 = 0.9 * DRAWER_TRAVEL;
pub const CLOSED_TRAVEL: f32 = 0.01;
pub const LIFT_HEIGHT: f32 = 0.08;
pub const STACK_OFFSET: f32 = 0.02;
pub const NEAR_DISTANCE: f32 = 0.07;
/// Newtons: a fifth of the grip, and more than it takes to nudge a block.
pub const PRESS_FORCE: f32 = 2.0;
/// Metres and radians per second.
pub const REST_SPEED: f32 = 0.02;
pub const REST_SPIN: f32 = 0.5;
/// Surfaces this close are in contact.
const CONTACT_GAP: f32 = 0.003;
/// A block that leans more than this, about 9°, is propped on something.
const FLAT_TILT: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Predicate {
    DrawerOpen,
    DrawerClosed,
    Holding,
    InDrawer,
    OnCounter,
    On,
    Near,
}

impl Predicate {
    pub const ALL: [Self; 7] = [
        Self::DrawerOpen,
        Self::DrawerClosed,
        Self::Holding,
        Self::InDrawer,
        Self::OnCounter,
        Self::On,
        Self::Near,
    ];

    pub fn name(self) -> &'static str {
        ["drawer_open", "drawer_closed", "holding", "in_drawer", "on_counter", "on", "near"]
            [self as usize]
    }

    pub fn arity(self) -> usize {
        [0, 0, 1, 1, 1, 2, 2][self as usize]
    }

    /// The fact about the first [`arity`](Self::arity) of `blocks`.
    pub fn of(self, blocks: &[usize]) -> Fact {
        let mut arguments = [0; 2];
        arguments[..self.arity()].copy_from_slice(&blocks[..self.arity()]);
        Fact { predicate: self, arguments }
    }
}

/// A predicate applied to blocks, which are given by their index in the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fact {
    pub predicate: Predicate,
    /// Unused entries are 0.
    pub(crate) arguments: [usize; 2],
}

impl Fact {
    pub fn blocks(&self) -> &[usize] {
        &self.arguments[..self.predicate.arity()]
    }

    pub(crate) fn is_among(self, blocks: usize) -> bool {
        self.arguments.iter().all(|&block| block < blocks)
    }

    /// Whether both say the same, as `near(a, b)` and `near(b, a)` do.
    pub(crate) fn is_same(self, other: Self) -> bool {
        self == other || self.mirrored() == Some(other)
    }

    /// The other way to write it, if there is one.
    pub(crate) fn mirrored(self) -> Option<Self> {
        let [a, b] = self.arguments;
        (self.predicate == Predicate::Near).then(|| Predicate::Near.of(&[b, a]))
    }

    pub fn holds(self, scene: &Scene) -> bool {
        let block = |argument: usize| &scene.objects[self.arguments[argument]];
        match self.predicate {
            Predicate::DrawerOpen => scene.drawer.travel >= OPEN_TRAVEL,
            Predicate::DrawerClosed => scene.drawer.travel <= CLOSED_TRAVEL,
            Predicate::Holding => is_gripped(block(0)) && block(0).bottom() >= LIFT_HEIGHT,
            Predicate::InDrawer => is_in_drawer(block(0), scene.drawer),
            Predicate::OnCounter => is_on_counter(block(0)),
            Predicate::On => is_on(block(0), block(1)),
            Predicate::Near => {
                block(0).distance_to(block(1)) <= NEAR_DISTANCE
                    && is_on_counter(block(0))
                    && is_on_counter(block(1))
            }
        }
    }

    /// The form that [`parse_list`](Self::parse_list) reads.
    pub fn named(self, names: &[String]) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let blocks: Vec<_> = self.blocks().iter().map(|&block| names[block].as_str()).collect();
            f.write_str(self.predicate.name())?;
            if blocks.is_empty() { Ok(()) } else { write!(f, "({})", blocks.join(", ")) }
        })
    }
}

pub fn is_gripped(object: &Object) -> bool {
    object.finger_force.iter().all(|&force| force >= PRESS_FORCE)
}

pub fn has_fallen(object: &Object) -> bool {
    object.position.z < 0.0
}

pub(crate) fn is_within_reach(object: &Object) -> bool {
    REACH.depth(object.position.truncate()) >= 0.0 && !has_fallen(object)
}

/// Released, and at rest on a support that moves at `support_velocity`.
fn is_left_alone(object: &Object, support_velocity: Vec3) -> bool {
    object.finger_force.iter().all(|&force| force < PRESS_FORCE)
        && (object.velocity - support_velocity).length() < REST_SPEED
        && object.spin.length() < REST_SPIN
}

fn is_on_counter(object: &Object) -> bool {
    is_left_alone(object, Vec3::ZERO)
        && object.bottom().abs() < CONTACT_GAP
        && object.tilt() < FLAT_TILT
        && is_within_reach(object)
}

fn is_in_drawer(object: &Object, drawer: Drawer) -> bool {
    let tray = drawer.tray();
    tray.depth(object.position.truncate()) > 0.0
        && (object.bottom() - tray.min.z).abs() < CONTACT_GAP
        && object.top() < tray.max.z
        && is_left_alone(object, Vec3::NEG_Y * drawer.speed)
}

fn is_on(upper: &Object, lower: &Object) -> bool {
    upper.distance_to(lower) <= STACK_OFFSET
        && (upper.bottom() - lower.top()).abs() < CONTACT_GAP
        && upper.tilt() < FLAT_TILT
        && is_left_alone(upper, Vec3::ZERO)
}
