//! A scene reduced to its built-in facts, and the rules by which skills would change them.
//!
//! These rules score episodes and choose training starts. No planner sees them.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize};

use crate::facts::{Fact, Predicate, is_in, is_within_reach};
use crate::geometry::{MAX_BLOCKS, MAX_FURNITURE, TALLEST_TOWER};
use crate::migration;
use crate::piece::{Kind, Piece};
use crate::scene::Scene;

/// The one fact that says where a block is. Numbers are indices of blocks or of furniture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// Outside every region.
    Counter,
    Drawer(#[serde(deserialize_with = "migration::added")] u8),
    Hand,
    On(u8),
    /// Within reach, but leaning, moving, on a roof or the like.
    Loose,
    Lost,
    Bin(u8),
    Region(u8),
}

impl Place {
    pub fn is_on_counter(self) -> bool {
        matches!(self, Self::Counter | Self::Region(_))
    }

    /// The piece of furniture that it is in.
    pub fn container(self) -> Option<usize> {
        match self {
            Self::Drawer(piece) | Self::Bin(piece) | Self::Region(piece) => Some(piece.into()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DrawerPosition {
    Open,
    Closed,
    Ajar,
}

/// What the rules need of one piece of furniture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct PieceState {
    /// Other kinds than drawers count as closed.
    pub position: DrawerPosition,
    pub is_pressed: bool,
    pub kind: Kind,
    pub capacity: u8,
    pub locked_by: Option<u8>,
}

type Pieces = [Option<PieceState>; MAX_FURNITURE];

impl PieceState {
    /// Shut, and not pressed.
    fn of(piece: &Piece) -> Self {
        Self {
            position: DrawerPosition::Closed,
            is_pressed: false,
            kind: piece.kind,
            capacity: piece.slots().len().min(MAX_BLOCKS) as u8,
            locked_by: piece.locked_by.map(|button| button as u8),
        }
    }

    /// Earlier formats have the standard drawer's position here.
    fn migrated<'de, D: Deserializer<'de>>(from: D) -> Result<Pieces, D::Error> {
        migration::changed(from, |position| {
            let drawer = Self { position, ..Self::of(&Piece::new(Kind::Drawer)) };
            std::array::from_fn(|index| (index == 0).then_some(drawer))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Situation {
    #[serde(deserialize_with = "PieceState::migrated")]
    pieces: Pieces,
    pub(crate) places: [Place; MAX_BLOCKS],
    /// Bit `b` of entry `a` is `near(a, b)`.
    near: [u16; MAX_BLOCKS],
    pub(crate) blocks: usize,
}

/// Only what can change, since the solver hashes a great many.
impl Hash for Situation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pieces()
            .for_each(|(_, it)| state.write_u8(2 * it.position as u8 + it.is_pressed as u8));
        (self.places(), self.near).hash(state);
    }
}

impl Situation {
    /// Every block is on the counter, every drawer is shut, and no button is pressed.
    pub(crate) fn bare(blocks: usize, furniture: &[Piece]) -> Self {
        let pieces = std::array::from_fn(|index| furniture.get(index).map(PieceState::of));
        Self { pieces, places: [Place::Counter; MAX_BLOCKS], near: [0; MAX_BLOCKS], blocks }
    }

    pub fn of(scene: &Scene) -> Self {
        let holds = |predicate: Predicate, a, b| predicate.about(&[a, b]).holds(scene);
        let (blocks, furniture) = (scene.block_count, &scene.furniture);
        let mut situation = Self::bare(blocks, furniture);
        for (index, state) in situation.pieces.iter_mut().flatten().enumerate() {
            state.is_pressed = furniture[index].is_pressed;
            if holds(Predicate::DrawerOpen, index, 0) {
                state.position = DrawerPosition::Open;
            } else if !holds(Predicate::DrawerClosed, index, 0) {
                state.position = DrawerPosition::Ajar;
            }
        }
        for (a, block) in scene.blocks().iter().enumerate() {
            let others = || (0..blocks).filter(move |&b| b != a);
            let container = furniture.iter().position(|piece| is_in(block, piece));
            situation.places[a] = if let Some(piece) = container {
                place_named_by(Fact::inside(a, piece, furniture[piece].kind))
                    .unwrap_or(Place::Loose)
            } else if holds(Predicate::OnCounter, a, 0) {
                Place::Counter
            } else if holds(Predicate::Holding, a, 0) {
                Place::Hand
            } else if let Some(b) = others().find(|&b| holds(Predicate::On, a, b)) {
                Place::On(b as u8)
            } else if is_within_reach(block) {
                Place::Loose
            } else {
                Place::Lost
            };
            situation.near[a] =
                others().filter(|&b| holds(Predicate::Near, a, b)).map(|b| 1 << b).sum();
        }
        situation
    }

    pub fn places(&self) -> &[Place] {
        &self.places[..self.blocks]
    }

    /// With their indices.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (usize, PieceState)> {
        self.pieces.iter().map_while(|&state| state).enumerate()
    }

    pub fn drawer(&self, piece: usize) -> DrawerPosition {
        self.pieces[piece].map_or(DrawerPosition::Closed, |state| state.position)
    }

    /// The button that keeps this drawer shut now.
    pub(crate) fn lock(&self, drawer: usize) -> Option<usize> {
        let button = self.pieces[drawer]?.locked_by.map(usize::from);
        button.filter(|&button| !self.holds(Predicate::Pressed.about(&[button])))
    }

    /// How many blocks a piece holds, and how many it can.
    pub(crate) fn filling(&self, piece: usize) -> [usize; 2] {
        let count = self.places().iter().filter(|place| place.container() == Some(piece)).count();
        [count, self.pieces[piece].map_or(0, |state| state.capacity.into())]
    }

    /// False for users' own facts, of which it knows nothing.
    pub fn holds(&self, fact: Fact) -> bool {
        let [a, b] = fact.arguments;
        match fact.predicate {
            Predicate::DrawerOpen => self.drawer(a) == DrawerPosition::Open,
            Predicate::DrawerClosed => self.drawer(a) == DrawerPosition::Closed,
            Predicate::Pressed => self.pieces[a].is_some_and(|it| it.is_pressed),
            Predicate::Unlocked => self.lock(a).is_none(),
            Predicate::LockedBy => self.pieces[a].is_some_and(|it| it.locked_by == Some(b as u8)),
            Predicate::Near => self.near[a] >> b & 1 == 1,
            Predicate::OnCounter => self.places[a].is_on_counter(),
            Predicate::Own(_) => false,
            _ => Some(self.places[a]) == place_named_by(fact),
        }
    }

    /// Whether the skill with this outcome is possible, and not yet done.
    pub fn allows(&self, outcome: Fact) -> bool {
        let [a, b] = outcome.arguments;
        let hand_is_free = !self.places().contains(&Place::Hand);
        let is_open = |drawer| self.drawer(drawer) == DrawerPosition::Open;
        let is_held = || self.places[a] == Place::Hand;
        let has_room = || matches!(self.filling(b), [count, capacity] if count < capacity);
        !self.holds(outcome)
            && match outcome.predicate {
                Predicate::DrawerOpen => hand_is_free && self.lock(a).is_none(),
                Predicate::DrawerClosed | Predicate::Pressed => hand_is_free,
                Predicate::Holding => {
                    hand_is_free
                        && self.is_clear(a)
                        && match self.places[a] {
                            Place::Drawer(drawer) => is_open(drawer.into()),
                            place => place != Place::Lost,
                        }
                }
                Predicate::InDrawer => is_held() && is_open(b) && has_room(),
                Predicate::InBin | Predicate::InRegion => is_held() && has_room(),
                Predicate::OnCounter => is_held(),
                Predicate::On => {
                    is_held()
                        && self.is_clear(b)
                        && self.height(b).is_some_and(|height| height < TALLEST_TOWER)
                }
                Predicate::Near => {
                    hand_is_free
                        && self.is_clear(a)
                        && self.places[a].is_on_counter()
                        && self.places[b].is_on_counter()
                }
                Predicate::Unlocked | Predicate::LockedBy | Predicate::Own(_) => false,
            }
    }

    /// The situation once this fact has been brought about.
    pub(crate) fn after(mut self, outcome: Fact) -> Self {
        let [a, b] = outcome.arguments;
        match outcome.predicate {
            Predicate::DrawerOpen | Predicate::Unlocked => {
                if let Some(button) = self.lock(a) {
                    self = self.after(Predicate::Pressed.about(&[button]));
                }
                if outcome.predicate == Predicate::DrawerOpen {
                    self.pieces[a].iter_mut().for_each(|it| it.position = DrawerPosition::Open);
                }
            }
            Predicate::DrawerClosed => {
                self.pieces[a].iter_mut().for_each(|it| it.position = DrawerPosition::Closed)
            }
            Predicate::Pressed => self.pieces[a].iter_mut().for_each(|it| it.is_pressed = true),
            Predicate::Near => {
                let shared = self.near[a] & self.near[b];
                // A push is not counted on to bring a block into a region.
                let stays = self.places[a] == self.places[b];
                self.move_block(a, if stays { self.places[a] } else { Place::Counter });
                // The way from one neighbour of a block to another stays near that block, so a push
                // can close a triangle. Four blocks would have to be packed closer than pushes leave them.
                let kept = (shared.count_ones() == 1).then_some(shared.trailing_zeros() as usize);
                for other in kept.into_iter().chain([b]) {
                    self.near[a] |= 1 << other;
                    self.near[other] |= 1 << a;
                }
            }
            _ => place_named_by(outcome).into_iter().for_each(|place| self.move_block(a, place)),
        }
        self
    }

    fn move_block(&mut self, block: usize, to: Place) {
        self.places[block] = to;
        self.near = self.near.map(|bits| bits & !(1 << block));
        self.near[block] = 0;
    }

    pub fn is_clear(&self, block: usize) -> bool {
        !self.places().contains(&Place::On(block as u8))
    }

    /// The number of blocks from the counter or a bin's floor up to and including this one.
    pub(crate) fn height(&self, mut block: usize) -> Option<usize> {
        for height in 1..=self.blocks {
            match self.places[block] {
                Place::Counter | Place::Region(_) | Place::Bin(_) => return Some(height),
                Place::On(below) => block = below.into(),
                _ => break,
            }
        }
        None
    }

    /// Whether a fact about anything but this block and this piece differs in `later`, `near` aside.
    pub fn has_changed(&self, later: &Self, block: Option<usize>, piece: Option<usize>) -> bool {
        let is_placed = |place| !matches!(place, Place::Loose | Place::Lost);
        let has_moved = |other: usize| {
            let (before, now) = (self.places[other], later.places[other]);
            Some(other) != block && before != now && (is_placed(before) || is_placed(now))
        };
        (0..self.blocks).any(has_moved)
            || self
                .pieces()
                .any(|(index, it)| Some(index) != piece && later.pieces[index] != Some(it))
    }
}

/// Where a fact puts its first block, for the facts that say so.
pub(crate) fn place_named_by(fact: Fact) -> Option<Place> {
    let second = fact.arguments[1] as u8;
    match fact.predicate {
        Predicate::Holding => Some(Place::Hand),
        Predicate::InDrawer => Some(Place::Drawer(second)),
        Predicate::InBin => Some(Place::Bin(second)),
        Predicate::InRegion => Some(Place::Region(second)),
        Predicate::OnCounter => Some(Place::Counter),
        Predicate::On => Some(Place::On(second)),
        _ => None,
    }
}
