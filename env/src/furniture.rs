//! The pieces of furniture in a scene.

use std::ops::{Deref, DerefMut};

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Deserializer, Serialize};

use crate::migration;
use crate::piece::{Drawer, Kind, Piece};

/// The least distance from an object's centre to furniture at which fingers fit between them.
const FINGER_ROOM: f32 = 0.058;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Furniture {
    pieces: Vec<Piece>,
    is_standard: bool,
}

impl Furniture {
    /// The one drawer of a scenario that lists no furniture.
    pub fn standard(drawer: Drawer) -> Self {
        Self { pieces: vec![Piece { drawer, ..Piece::new(Kind::Drawer) }], is_standard: true }
    }

    pub fn of(pieces: Vec<Piece>) -> Self {
        Self { pieces, is_standard: false }
    }

    pub fn is_standard(&self) -> bool {
        self.is_standard
    }

    /// The indices of the pieces of one kind.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(move |&index| self[index].kind == kind)
    }

    /// The first drawer's state, or a shut one's if there is none.
    pub fn drawer(&self) -> Drawer {
        self.of_kind(Kind::Drawer).next().map_or_else(Drawer::default, |index| self[index].drawer)
    }

    pub fn is_locked(&self, drawer: usize) -> bool {
        self[drawer].locked_by.is_some_and(|button| !self[button].is_pressed)
    }

    /// How much further than it needs to be an object with this centre and radius is from every
    /// piece, if it is to be picked up and to stay out of regions and drawers' ways.
    pub fn room(&self, centre: Vec3, radius: f32) -> f32 {
        let needed =
            |piece: &Piece| radius.max(FINGER_ROOM * f32::from(piece.kind != Kind::Region));
        self.iter().map(|piece| piece.clearance(centre) - needed(piece)).fold(f32::MAX, f32::min)
    }

    /// Whether each lock is on a drawer and names a button.
    pub(crate) fn has_sound_locks(&self) -> bool {
        let is_button = |index| self.get(index).is_some_and(|it: &Piece| it.kind == Kind::Button);
        self.iter().all(|it| it.locked_by.is_none_or(|by| it.kind == Kind::Drawer && is_button(by)))
    }

    /// Earlier formats have the standard drawer's state here.
    pub(crate) fn migrated<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        migration::changed(from, Self::standard)
    }
}

impl Deref for Furniture {
    type Target = [Piece];

    fn deref(&self) -> &[Piece] {
        &self.pieces
    }
}

impl DerefMut for Furniture {
    fn deref_mut(&mut self) -> &mut [Piece] {
        &mut self.pieces
    }
}
