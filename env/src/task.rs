//! The built-in tasks, as the facts of their starts and goals.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::facts::{Fact, Predicate};
use crate::geometry::{DRAWER_CAPACITY, MAX_BLOCKS, TALLEST_TOWER};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    Stow,
    Retrieve,
    Swap,
    Tidy,
    Tower,
    Rearrange,
    /// A random solvable start and goal.
    Random,
}

impl Task {
    pub const ALL: [Self; 7] = [
        Self::Stow,
        Self::Retrieve,
        Self::Swap,
        Self::Tidy,
        Self::Tower,
        Self::Rearrange,
        Self::Random,
    ];

    pub fn name(self) -> &'static str {
        ["stow", "retrieve", "swap", "tidy", "tower", "rearrange", "random"][self as usize]
    }

    /// The fewest, the default and the most blocks.
    pub fn block_counts(self) -> [usize; 3] {
        match self {
            Self::Stow | Self::Retrieve => [1, 2, MAX_BLOCKS],
            Self::Swap => [2, 2, MAX_BLOCKS],
            Self::Tidy => [1, 4, DRAWER_CAPACITY],
            Self::Tower => [2, 3, TALLEST_TOWER],
            Self::Rearrange | Self::Random => [2, 4, MAX_BLOCKS],
        }
    }

    /// The start and the goal of one episode.
    pub(crate) fn draw(self, blocks: usize, rng: &mut Rng) -> (Vec<Fact>, Vec<Fact>) {
        let (blue, red) = (0, 1);
        let closed = Predicate::DrawerClosed.of(&[]);
        let inside = |block| Predicate::InDrawer.of(&[block]);
        let outside = |block| Predicate::OnCounter.of(&[block]);
        let mut order: Vec<usize> = (0..blocks).collect();
        order.shuffle(rng);
        match self {
            Self::Stow => (vec![], vec![inside(blue), closed]),
            Self::Retrieve => (vec![inside(blue)], vec![outside(blue), closed]),
            Self::Swap => (vec![inside(red)], vec![outside(red), inside(blue), closed]),
            Self::Tidy => (vec![], (0..blocks).map(inside).chain([closed]).collect()),
            Self::Tower => (
                vec![inside(rng.random_range(0..blocks))],
                order
                    .windows(2)
                    .map(|pair| Predicate::On.of(pair))
                    .chain([outside(order[blocks - 1])])
                    .collect(),
            ),
            Self::Rearrange => {
                (vec![], order.chunks_exact(2).map(|pair| Predicate::Near.of(pair)).collect())
            }
            Self::Random => (random_facts(blocks, rng), random_facts(blocks, rng)),
        }
    }
}

/// A place for every block, and a position for the drawer.
pub fn random_facts(blocks: usize, rng: &mut Rng) -> Vec<Fact> {
    let mut order: Vec<usize> = (0..blocks).collect();
    order.shuffle(rng);
    let mut facts = vec![
        [Predicate::DrawerOpen, Predicate::DrawerClosed].choose(rng).expect("two choices").of(&[]),
    ];
    let (mut towers, mut stowed): (Vec<(usize, usize)>, _) = (Vec::new(), 0);
    for block in order {
        let (draw, tower) = (rng.random::<f32>(), rng.random_range(0..towers.len().max(1)));
        facts.push(match towers.get_mut(tower) {
            _ if draw < 0.3 && stowed < DRAWER_CAPACITY => {
                stowed += 1;
                Predicate::InDrawer.of(&[block])
            }
            Some((top, height)) if draw < 0.65 && *height < TALLEST_TOWER => {
                *height += 1;
                Predicate::On.of(&[block, std::mem::replace(top, block)])
            }
            _ => {
                towers.push((block, 1));
                Predicate::OnCounter.of(&[block])
            }
        });
    }
    facts
}
