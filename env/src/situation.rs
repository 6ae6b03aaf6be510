//! A scene reduced to its facts, and the rules by which skills would change them.
//!
//! These rules score episodes and choose training starts. No planner sees them.

use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Predicate, is_within_reach};
use crate::geometry::{DRAWER_CAPACITY, MAX_BLOCKS, TALLEST_TOWER};
use crate::scene::Scene;

/// The one fact that says where a block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    Counter,
    Drawer,
    Hand,
    On(u8),
    /// Within reach, but leaning, moving, on the roof or the like.
    Loose,
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DrawerPosition {
    Open,
    Closed,
    Ajar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Situation {
    pub drawer: DrawerPosition,
    pub(crate) places: [Place; MAX_BLOCKS],
    /// Bit `b` of entry `a` is `near(a, b)`.
    pub(crate) near: [u16; MAX_BLOCKS],
    pub(crate) blocks: usize,
}

impl Situation {
    pub fn of(scene: &Scene) -> Self {
        let holds = |predicate: Predicate, a, b| predicate.of(&[a, b]).holds(scene);
        let drawer =
            match (holds(Predicate::DrawerOpen, 0, 0), holds(Predicate::DrawerClosed, 0, 0)) {
                (true, _) => DrawerPosition::Open,
                (_, true) => DrawerPosition::Closed,
                _ => DrawerPosition::Ajar,
            };
        let blocks = scene.block_count;
        let mut situation =
            Self { drawer, places: [Place::Lost; MAX_BLOCKS], near: [0; MAX_BLOCKS], blocks };
        for (a, block) in scene.blocks().iter().enumerate() {
            let others = || (0..blocks).filter(move |&b| b != a);
            situation.places[a] = if holds(Predicate::OnCounter, a, 0) {
                Place::Counter
            } else if holds(Predicate::InDrawer, a, 0) {
                Place::Drawer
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

    pub fn holds(&self, fact: Fact) -> bool {
        let [a, b] = fact.arguments;
        match fact.predicate {
            Predicate::DrawerOpen => self.drawer == DrawerPosition::Open,
            Predicate::DrawerClosed => self.drawer == DrawerPosition::Closed,
            Predicate::Near => self.near[a] >> b & 1 == 1,
            _ => Some(self.places[a]) == place_named_by(fact),
        }
    }

    /// Whether the skill with this outcome is possible, and not yet done.
    pub fn allows(&self, outcome: Fact) -> bool {
        let [a, b] = outcome.arguments;
        let hand_is_free = !self.places().contains(&Place::Hand);
        let is_open = self.drawer == DrawerPosition::Open;
        let is_held = self.places[a] == Place::Hand;
        !self.holds(outcome)
            && match outcome.predicate {
                Predicate::DrawerOpen | Predicate::DrawerClosed => hand_is_free,
                Predicate::Holding => {
                    hand_is_free
                        && self.is_clear(a)
                        && self.places[a] != Place::Lost
                        && (is_open || self.places[a] != Place::Drawer)
                }
                Predicate::InDrawer => {
                    is_held
                        && is_open
                        && self.places().iter().filter(|&&place| place == Place::Drawer).count()
                            < DRAWER_CAPACITY
                }
                Predicate::OnCounter => is_held,
                Predicate::On => {
                    is_held
                        && self.is_clear(b)
                        && self.height(b).is_some_and(|height| height < TALLEST_TOWER)
                }
                Predicate::Near => {
                    hand_is_free
                        && self.is_clear(a)
                        && self.places[a] == Place::Counter
                        && self.places[b] == Place::Counter
                }
            }
    }

    /// The situation after the skill with this outcome succeeds.
    pub(crate) fn after(mut self, outcome: Fact) -> Self {
        let [a, b] = outcome.arguments;
        let shared = self.near[a] & self.near[b];
        match outcome.predicate {
            Predicate::DrawerOpen => self.drawer = DrawerPosition::Open,
            Predicate::DrawerClosed => self.drawer = DrawerPosition::Closed,
            _ => {
                self.places[a] = place_named_by(outcome).unwrap_or(Place::Counter);
                self.near = self.near.map(|bits| bits & !(1 << a));
                self.near[a] = 0;
            }
        }
        if outcome.predicate == Predicate::Near {
            // The way from one neighbour of a block to another stays near that block, so a push
            // can close a triangle. Four blocks would have to be packed closer than pushes leave them.
            let kept = (shared.count_ones() == 1).then_some(shared.trailing_zeros() as usize);
            for other in kept.into_iter().chain([b]) {
                self.near[a] |= 1 << other;
                self.near[other] |= 1 << a;
            }
        }
        self
    }

    pub fn is_clear(&self, block: usize) -> bool {
        !self.places().contains(&Place::On(block as u8))
    }

    /// The number of blocks from the counter up to and including this one.
    pub(crate) fn height(&self, mut block: usize) -> Option<usize> {
        for height in 1..=self.blocks {
            match self.places[block] {
                Place::Counter => return Some(height),
                Place::On(below) => block = below.into(),
                _ => break,
            }
        }
        None
    }
}

/// Where a fact puts its first block, for the facts that say so.
pub(crate) fn place_named_by(fact: Fact) -> Option<Place> {
    match fact.predicate {
        Predicate::Holding => Some(Place::Hand),
        Predicate::InDrawer => Some(Place::Drawer),
        Predicate::OnCounter => Some(Place::Counter),
        Predicate::On => Some(Place::On(fact.arguments[1] as u8)),
        Predicate::DrawerOpen | Predicate::DrawerClosed | Predicate::Near => None,
    }
}
