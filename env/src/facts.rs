//! What is true of a scene: the outcomes that skills aim for and goals are made of.

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};

use crate::geometry::{DRAWER_TRAVEL, REACH};
use crate::piece::{Kind, Piece};
use crate::scene::{Object, Scene};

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

/// What an argument of a fact or a skill can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Block,
    Drawer,
    Bin,
    Region,
    Button,
}

impl Type {
    pub const ALL: [Self; 5] = [Self::Block, Self::Drawer, Self::Bin, Self::Region, Self::Button];

    pub fn name(self) -> &'static str {
        self.kind().map_or("block", Kind::name)
    }

    /// `None` for a block.
    pub fn kind(self) -> Option<Kind> {
        (self as usize).checked_sub(1).map(|index| Kind::ALL[index])
    }

    /// The indices of the things of this type, among the blocks or among the furniture.
    pub fn members(self, blocks: usize, furniture: &[Piece]) -> Vec<usize> {
        match self.kind() {
            None => (0..blocks).collect(),
            Some(kind) => (0..furniture.len()).filter(|&it| furniture[it].kind == kind).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Predicate {
    DrawerOpen,
    DrawerClosed,
    Holding,
    InDrawer,
    OnCounter,
    On,
    Near,
    Pressed,
    InBin,
    InRegion,
    Unlocked,
    LockedBy,
    /// One of a scenario's [outcomes](crate::Outcome), by its index. Only that knows its arguments'
    /// types and when it holds.
    Own(u8),
}

impl Predicate {
    /// Those that the standard table has.
    pub const STANDARD: [Self; 7] = *Self::BUILT_IN.first_chunk().expect("there are more");
    pub const BUILT_IN: [Self; 12] = [
        Self::DrawerOpen,
        Self::DrawerClosed,
        Self::Holding,
        Self::InDrawer,
        Self::OnCounter,
        Self::On,
        Self::Near,
        Self::Pressed,
        Self::InBin,
        Self::InRegion,
        Self::Unlocked,
        Self::LockedBy,
    ];

    /// Its name on the standard table, its name where furniture is named, and its arguments.
    fn signature(self) -> (&'static str, &'static str, &'static [Type]) {
        use Type::{Bin, Block, Button, Drawer, Region};
        match self {
            Self::DrawerOpen => ("drawer_open", "open", &[Drawer]),
            Self::DrawerClosed => ("drawer_closed", "closed", &[Drawer]),
            Self::Holding => ("holding", "holding", &[Block]),
            Self::InDrawer => ("in_drawer", "in", &[Block, Drawer]),
            Self::OnCounter => ("on_counter", "on_counter", &[Block]),
            Self::On => ("on", "on", &[Block, Block]),
            Self::Near => ("near", "near", &[Block, Block]),
            Self::Pressed => ("pressed", "pressed", &[Button]),
            Self::InBin => ("in_bin", "in", &[Block, Bin]),
            Self::InRegion => ("in_region", "in", &[Block, Region]),
            Self::Unlocked => ("unlocked", "unlocked", &[Drawer]),
            Self::LockedBy => ("locked_by", "locked_by", &[Drawer, Button]),
            Self::Own(_) => ("", "", &[]),
        }
    }

    /// A name that no other built-in predicate has.
    pub fn name(self) -> &'static str {
        self.signature().0
    }

    /// How it is written with all its arguments.
    pub fn word(self) -> &'static str {
        self.signature().1
    }

    pub fn types(self) -> &'static [Type] {
        self.signature().2
    }

    /// The number of blocks that it takes. They come before any furniture.
    pub fn arity(self) -> usize {
        self.types().iter().take_while(|&&it| it == Type::Block).count()
    }

    /// The fact about the first [`arity`](Self::arity) of `blocks`, and the standard drawer.
    pub fn of(self, blocks: &[usize]) -> Fact {
        self.about(&blocks[..self.arity()])
    }

    /// The fact about these blocks and pieces.
    pub fn about(self, given: &[usize]) -> Fact {
        let mut arguments = [0; 2];
        arguments[..given.len()].copy_from_slice(given);
        Fact { predicate: self, arguments }
    }

    /// Its facts about every choice of distinct things of these `types`.
    pub fn facts(self, types: &[Type], blocks: usize, furniture: &[Piece]) -> Vec<Fact> {
        let [first, second] =
            [0, 1].map(|it| types.get(it).map_or(vec![0], |it| it.members(blocks, furniture)));
        let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| [a, b]));
        let is_distinct = |[a, b]: &[usize; 2]| a != b || !matches!(types, [x, y] if x == y);
        pairs.filter(is_distinct).map(|pair| self.about(&pair)).collect()
    }
}

/// A predicate applied to things, each given by its index among a scene's blocks or its furniture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fact {
    pub predicate: Predicate,
    /// Unused entries are 0.
    pub arguments: [usize; 2],
}

impl Fact {
    /// `in(block, piece)`, for a piece of this kind.
    pub fn inside(block: usize, piece: usize, kind: Kind) -> Self {
        let predicate = match kind {
            Kind::Bin => Predicate::InBin,
            Kind::Region => Predicate::InRegion,
            Kind::Drawer | Kind::Button => Predicate::InDrawer,
        };
        predicate.about(&[block, piece])
    }

    pub fn blocks(&self) -> &[usize] {
        &self.arguments[..self.predicate.arity()]
    }

    /// The first piece of furniture that it is about.
    pub fn piece(self) -> Option<usize> {
        let arity = self.predicate.arity();
        (arity < self.predicate.types().len()).then(|| self.arguments[arity])
    }

    pub fn is_own(self) -> bool {
        matches!(self.predicate, Predicate::Own(_))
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

    /// For a built-in fact. [`Cast::holds`](crate::Cast::holds) knows users' own too.
    pub fn holds(self, scene: &Scene) -> bool {
        let block = |argument: usize| &scene.objects[self.arguments[argument]];
        let piece = |argument: usize| &scene.furniture[self.arguments[argument]];
        match self.predicate {
            Predicate::DrawerOpen => piece(0).drawer.travel >= OPEN_TRAVEL,
            Predicate::DrawerClosed => piece(0).drawer.travel <= CLOSED_TRAVEL,
            Predicate::Holding => is_gripped(block(0)) && block(0).bottom() >= LIFT_HEIGHT,
            Predicate::InDrawer | Predicate::InBin | Predicate::InRegion => {
                is_in(block(0), piece(1))
            }
            Predicate::Pressed => piece(0).is_pressed,
            Predicate::Unlocked => !scene.furniture.is_locked(self.arguments[0]),
            Predicate::LockedBy => piece(0).locked_by == Some(self.arguments[1]),
            Predicate::Own(_) => false,
            Predicate::OnCounter => is_on_counter(block(0)),
            Predicate::On => is_on(block(0), block(1)),
            Predicate::Near => {
                block(0).distance_to(block(1)) <= NEAR_DISTANCE
                    && is_on_counter(block(0))
                    && is_on_counter(block(1))
            }
        }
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
pub fn is_left_alone(object: &Object, support_velocity: Vec3) -> bool {
    object.finger_force.iter().all(|&force| force < PRESS_FORCE)
        && (object.velocity - support_velocity).length() < REST_SPEED
        && object.spin.length() < REST_SPIN
}

pub fn is_on_counter(object: &Object) -> bool {
    is_left_alone(object, Vec3::ZERO)
        && object.bottom().abs() < CONTACT_GAP
        && object.tilt() < FLAT_TILT
        && is_within_reach(object)
}

pub fn is_in(object: &Object, piece: &Piece) -> bool {
    let inside = piece.inside();
    let is_on_floor = || {
        (object.bottom() - inside.min.z).abs() < CONTACT_GAP
            && is_left_alone(object, piece.outwards() * piece.drawer.speed)
    };
    piece.depth(object.position) > 0.0
        && match piece.kind {
            Kind::Drawer => is_on_floor() && object.top() < inside.max.z,
            Kind::Bin => is_on_floor(),
            Kind::Region => is_on_counter(object),
            Kind::Button => false,
        }
}

pub fn is_on(upper: &Object, lower: &Object) -> bool {
    upper.distance_to(lower) <= STACK_OFFSET
        && (upper.bottom() - lower.top()).abs() < CONTACT_GAP
        && upper.tilt() < FLAT_TILT
        && is_left_alone(upper, Vec3::ZERO)
}
