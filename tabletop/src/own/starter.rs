//! Policies that can already bring a block to a target, for new skills to begin from.
//!
//! They are learned as any skill is, from 0/1 rewards, but on several outcomes at once and with only
//! the inputs that all such skills share.

use anyhow::{Context, Result};
use valuespace_env::facts::is_on_counter;
use valuespace_env::{Outcome, Predicate, Type};
use valuespace_nn::{Mlp, load_networks, save_networks};

use super::call::Motion;
use super::inputs::{MEMBER, SHARED, SLOTS, UNITS};

const ROLES: [&str; 2] = ["actor", "critic"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starter {
    Grasping,
    Pushing,
}

impl Starter {
    pub const ALL: [Self; 2] = [Self::Grasping, Self::Pushing];

    pub fn name(self) -> &'static str {
        ["grasping", "pushing"][self as usize]
    }

    /// Skills that move no block are learned quickly from nothing.
    pub(super) fn of(motion: Motion) -> Option<Self> {
        match motion {
            Motion::Place | Motion::Hold | Motion::Drag => Some(Self::Grasping),
            Motion::Push => Some(Self::Pushing),
            Motion::Slide | Motion::Reach => None,
        }
    }

    /// What it is trained on.
    pub(crate) fn outcomes(self) -> Result<Vec<Outcome>> {
        use Predicate::{Holding, InBin, InDrawer, InRegion, Near, On};
        let predicates: &[_] = match self {
            Self::Grasping => &[Holding, On, Near, InDrawer, InBin, InRegion],
            Self::Pushing => &[Near, InRegion],
        };
        let outcome = |&predicate: &Predicate| {
            Outcome::new("starter", predicate.types(), move |it| {
                let is_allowed = self == Self::Grasping || it.handling[0] == Default::default();
                Ok(is_allowed && predicate.about(&it.arguments).holds(it.scene))
            })
        };
        let square = Outcome::new("starter", &[Type::Block], |it| {
            Ok(is_on_counter(it.block(0)) && (4.0 * it.block(0).yaw()).cos() > 0.9)
        });
        predicates.iter().map(outcome).chain((self == Self::Grasping).then_some(square)).collect()
    }

    /// The file for its actor and its critic.
    pub(super) fn encode(networks: [Mlp; 2]) -> Result<Vec<u8>> {
        save_networks(&ROLES.map(String::from).into_iter().zip(networks).collect())
    }

    /// Its actor and its critic, for a skill with this many inputs.
    pub(super) fn networks(self, inputs: usize) -> Result<[Mlp; 2]> {
        let mut stored = load_networks(match self {
            Self::Grasping => include_bytes!("../../embedded/grasping.safetensors"),
            Self::Pushing => include_bytes!("../../embedded/pushing.safetensors"),
        })?;
        let [actor, critic] = ROLES.map(|role| {
            let net =
                stored.remove(role).context("a starter lacks a network")?.with_slots(SLOTS)?;
            anyhow::Ok(net.with_groups_widened(&[SHARED, UNITS], &[inputs - SLOTS * MEMBER, UNITS]))
        });
        Ok([actor?, critic?])
    }
}
