//! A user's skill applied to things: which of them it moves, how, and where they are.

use serde::{Deserialize, Serialize};
use valuespace_env::bearings::relative;
use valuespace_env::geometry::heading;
use valuespace_env::observation::Percept;
use valuespace_env::robot::Hand;
use valuespace_env::{Furniture, Object, Scene, Type, Vec2, Vec3};

/// The kind of change that brings an outcome about. It decides only where training starts, and the
/// frame that the skill acts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion {
    /// A block is put down somewhere.
    Place,
    /// A block ends in the hand.
    Hold,
    /// A block is moved without being lifted.
    Drag,
    /// A block is moved without being gripped.
    Push,
    /// A drawer is moved.
    Slide,
    /// Only the hand is moved.
    Reach,
}

impl Motion {
    pub fn name(self) -> &'static str {
        ["place", "hold", "drag", "push", "slide", "reach"][self as usize]
    }

    /// Whether the hand's pose is part of the outcome, so that it must not be taken away.
    pub(crate) fn keeps_hand(self) -> bool {
        matches!(self, Self::Hold | Self::Reach)
    }

    pub(crate) fn stays_on_counter(self) -> bool {
        matches!(self, Self::Drag | Self::Push)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manner {
    pub motion: Motion,
    /// The position of the argument that moves. Unused for [`Motion::Reach`].
    pub mover: usize,
}

impl Manner {
    pub fn suits(self, types: &[Type]) -> bool {
        match self.motion {
            Motion::Reach => true,
            Motion::Slide => types.get(self.mover) == Some(&Type::Drawer),
            _ => types.get(self.mover) == Some(&Type::Block),
        }
    }
}

/// What a scene and a percept have in common.
#[derive(Clone, Copy)]
pub(super) struct Things<'a> {
    pub hand: &'a Hand,
    pub furniture: &'a Furniture,
    pub objects: &'a [Object],
}

impl<'a> From<&'a Scene> for Things<'a> {
    fn from(Scene { hand, furniture, objects, .. }: &'a Scene) -> Self {
        Self { hand, furniture, objects }
    }
}

impl<'a> From<&'a Percept> for Things<'a> {
    fn from(Percept { hand, furniture, objects }: &'a Percept) -> Self {
        Self { hand, furniture, objects }
    }
}

/// A point, and a direction seen from above.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub position: Vec3,
    pub forward: Vec2,
}

impl Pose {
    pub fn to_local(self, point: Vec3) -> Vec3 {
        let offset = point - self.position;
        relative(offset.truncate(), self.forward).extend(offset.z)
    }

    pub fn to_table(self, local: Vec3) -> Vec3 {
        self.position + self.forward.rotate(local.truncate()).extend(local.z)
    }
}

/// A frame in which the places where an outcome holds may stand still.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Anchor {
    Table,
    /// On the table, under what moves.
    Mover,
    /// These three are at the reference: along the table's axes, along its own, and towards what moves.
    Reference,
    Turned,
    Line,
}

impl Anchor {
    pub const ALL: [Self; 5] =
        [Self::Table, Self::Mover, Self::Reference, Self::Turned, Self::Line];
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub types: &'a [Type],
    pub manner: Manner,
    pub arguments: [usize; 2],
}

impl Call<'_> {
    /// The block that moves.
    pub fn block(self) -> Option<usize> {
        let moves_block = !matches!(self.manner.motion, Motion::Slide | Motion::Reach);
        moves_block.then(|| self.arguments[self.manner.mover])
    }

    /// The piece of furniture that may change.
    pub fn piece(self) -> Option<usize> {
        let position = match self.manner.motion {
            Motion::Slide => Some(self.manner.mover),
            Motion::Reach => self.types.iter().position(|&it| it == Type::Button),
            _ => None,
        };
        position.map(|position| self.arguments[position])
    }

    /// The position of the argument that the mover's place may depend on.
    pub fn reference(self) -> Option<usize> {
        let position = match self.manner.motion {
            Motion::Slide => self.manner.mover,
            Motion::Reach => 0,
            _ => 1 - self.manner.mover,
        };
        (position < self.types.len()).then_some(position)
    }

    /// A block's centre, or the middle of a piece's floor.
    pub fn argument(self, position: usize, things: Things) -> Pose {
        let index = self.arguments[position];
        if self.types[position] == Type::Block {
            let block = &things.objects[index];
            return Pose { position: block.position, forward: heading(block.yaw()) };
        }
        let (piece, inside) = (&things.furniture[index], things.furniture[index].inside());
        Pose { position: piece.to_table(inside.centre().with_z(inside.min.z)), forward: piece.axis }
    }

    /// The block's centre, the drawer's handle or the hand.
    pub fn mover(self, things: Things) -> Pose {
        match self.manner.motion {
            Motion::Reach => {
                Pose { position: things.hand.position, forward: heading(things.hand.yaw) }
            }
            Motion::Slide => {
                let drawer = &things.furniture[self.arguments[self.manner.mover]];
                Pose { position: drawer.contact_point(), forward: drawer.axis }
            }
            _ => self.argument(self.manner.mover, things),
        }
    }

    pub fn frame(self, anchor: Anchor, things: Things) -> Pose {
        let (mover, level) =
            (self.mover(things).position, |position| Pose { position, forward: Vec2::X });
        let Some(mut reference) = self.reference().map(|it| self.argument(it, things)) else {
            return level(if anchor == Anchor::Table { Vec3::ZERO } else { mover.with_z(0.0) });
        };
        if self.manner.motion == Motion::Slide {
            reference.position =
                things.furniture[self.arguments[self.manner.mover]].position.extend(0.0);
        }
        match anchor {
            Anchor::Table => level(Vec3::ZERO),
            Anchor::Mover => level(mover.with_z(0.0)),
            Anchor::Reference => level(reference.position),
            Anchor::Turned => reference,
            Anchor::Line => Pose {
                forward: (mover - reference.position).truncate().normalize_or(Vec2::X),
                ..reference
            },
        }
    }
}
