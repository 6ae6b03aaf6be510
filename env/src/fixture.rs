//! The furniture that scenarios describe, and where it stands in an episode.

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rapier3d::glamx::Vec2;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::furniture::Furniture;
use crate::geometry::{REACH, TABLE, random_point};
use crate::item::Item;
use crate::piece::{Kind, Piece};

/// Tries at one piece's place, and at the whole layout.
const PLACE_TRIES: usize = 150;
const LAYOUT_TRIES: usize = 300;
/// Metres between a piece that is placed at random and any other.
const GAP: f32 = 0.02;
/// Pieces that are given positions may touch.
const TOLERANCE: f32 = -0.001;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixture {
    pub name: String,
    pub piece: Piece,
    /// Random in each episode if `None`.
    pub position: Option<Vec2>,
    /// If `None`, it is random, or 0 for a piece with a position.
    pub yaw: Option<f32>,
}

impl Fixture {
    /// Of the usual size, and placed at random.
    pub fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), piece: Piece::new(kind), position: None, yaw: None }
    }

    /// The piece, if it has a position.
    fn pinned(&self) -> Option<Piece> {
        Some(self.piece.at(self.position?, self.yaw.unwrap_or(0.0)))
    }

    /// Refuses a position where the hand cannot use it, or where one of `earlier` stands.
    pub(crate) fn check_position(&self, earlier: &[Self]) -> Result<()> {
        let (Some(piece), name) = (self.pinned(), &self.name) else { return Ok(()) };
        let [least, most] = [REACH.min, REACH.max].map(|corner| corner.truncate());
        let part = match piece.kind {
            Kind::Drawer => "handle, open and shut, and the open tray",
            _ => "centre",
        };
        ensure!(
            piece.is_within_reach() && TABLE.depth(piece.position) > 0.0,
            "`{name}` is out of reach: its {part} must be over 1 cm inside {least} to {most}"
        );
        for other in earlier {
            ensure!(
                other.pinned().is_none_or(|other| !piece.is_near(&other, TOLERANCE)),
                "`{name}` overlaps `{}`: change a `position`. A drawer takes 0.37 by 0.53 m, with the room to open",
                other.name
            );
        }
        Ok(())
    }

    fn try_place(&self, placed: &[Option<Piece>], items: &[Item], rng: &mut Rng) -> Option<Piece> {
        let yaw = self.yaw.unwrap_or_else(|| match rng.random() {
            // People mostly set things square.
            true => FRAC_PI_2 * rng.random_range(-1..3) as f32,
            false => rng.random_range(-PI..PI),
        });
        let piece = self.piece.at(random_point(TABLE, 0.05, rng), yaw);
        let clears = |item: &Item| {
            item.position
                .is_none_or(|it| piece.clearance(it.extend(0.0)) > item.object.radius() + GAP)
        };
        let [columns, rows] = piece.slot_grid().0;
        let fits = piece.corners().iter().all(|corner| TABLE.depth(corner.truncate()) >= 0.0)
            && placed.iter().flatten().all(|other| !piece.is_near(other, GAP))
            && items.iter().all(clears)
            && piece.is_within_reach()
            && piece.slots().len() == columns * rows;
        fits.then_some(piece)
    }
}

/// The pieces where they are given, and the others anywhere, even inside each other.
pub(crate) fn unplaced(fixtures: &[Fixture]) -> Furniture {
    Furniture::of(fixtures.iter().map(|it| it.pinned().unwrap_or(it.piece)).collect())
}

/// Pieces without a position keep clear of each other, and of the `items` that have one.
pub(crate) fn lay_out(fixtures: &[Fixture], items: &[Item], rng: &mut Rng) -> Result<Furniture> {
    let mut order =
        Vec::from_iter((0..fixtures.len()).filter(|&it| fixtures[it].position.is_none()));
    order.sort_by_key(|&index| fixtures[index].piece.kind);
    let attempt = |_| {
        let mut placed = Vec::from_iter(fixtures.iter().map(Fixture::pinned));
        for &index in &order {
            let piece =
                (0..PLACE_TRIES).find_map(|_| fixtures[index].try_place(&placed, items, rng))?;
            placed[index] = Some(piece);
        }
        placed.into_iter().collect()
    };
    let pieces = (0..LAYOUT_TRIES).find_map(attempt);
    pieces.map(Furniture::of).context("the furniture does not fit: use fewer or smaller pieces")
}
