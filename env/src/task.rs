//! The built-in tasks, as the facts of their starts and goals.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rapier3d::glamx::vec2;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::facts::{Fact, Predicate};
use crate::fixture::Fixture;
use crate::furniture::Furniture;
use crate::geometry::{DRAWER_CAPACITY, MAX_BLOCKS, TALLEST_TOWER};
use crate::piece::Kind;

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
    /// From one drawer into another that is locked.
    Transfer,
}

impl Task {
    pub const ALL: [Self; 8] = [
        Self::Stow,
        Self::Retrieve,
        Self::Swap,
        Self::Tidy,
        Self::Tower,
        Self::Rearrange,
        Self::Random,
        Self::Transfer,
    ];

    pub fn name(self) -> &'static str {
        ["stow", "retrieve", "swap", "tidy", "tower", "rearrange", "random", "transfer"]
            [self as usize]
    }

    /// The fewest, the default and the most blocks.
    pub fn block_counts(self) -> [usize; 3] {
        match self {
            Self::Stow | Self::Retrieve | Self::Transfer => [1, 2, MAX_BLOCKS],
            Self::Swap => [2, 2, MAX_BLOCKS],
            Self::Tidy => [1, 4, DRAWER_CAPACITY],
            Self::Tower => [2, 3, TALLEST_TOWER],
            Self::Rearrange | Self::Random => [2, 4, MAX_BLOCKS],
        }
    }

    /// `None` for the standard table's.
    pub(crate) fn furniture(self) -> Option<Vec<Fixture>> {
        let at =
            |name, kind, x, y| Fixture { position: Some(vec2(x, y)), ..Fixture::new(name, kind) };
        let mut right = at("right", Kind::Drawer, 0.24, 0.37);
        right.piece.locked_by = Some(2);
        let (left, knob) =
            (at("left", Kind::Drawer, -0.24, 0.37), at("knob", Kind::Button, 0.42, -0.1));
        (self == Self::Transfer).then(|| vec![left, right, knob])
    }

    /// The start and the goal of one episode.
    pub(crate) fn draw(
        self,
        blocks: usize,
        furniture: &Furniture,
        rng: &mut Rng,
    ) -> (Vec<Fact>, Vec<Fact>) {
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
            Self::Random => {
                (random_facts(blocks, furniture, rng), random_facts(blocks, furniture, rng))
            }
            Self::Transfer => {
                let right =
                    [Predicate::InDrawer.about(&[blue, 1]), Predicate::DrawerClosed.about(&[1])];
                (vec![inside(blue)], vec![right[0], closed, right[1]])
            }
        }
    }
}

/// A position for every drawer, and then a place for every block.
pub fn random_facts(blocks: usize, furniture: &Furniture, rng: &mut Rng) -> Vec<Fact> {
    let mut order: Vec<usize> = (0..blocks).collect();
    order.shuffle(rng);
    let positions = [Predicate::DrawerOpen, Predicate::DrawerClosed];
    let position = |drawer| positions.choose(rng).expect("two choices").about(&[drawer]);
    let mut facts = Vec::from_iter(furniture.of_kind(Kind::Drawer).map(position));
    let mut room = Vec::from_iter(furniture.iter().map(|piece| piece.slots().len()));
    // The shares of blocks that are in furniture, and that are in furniture or on another block.
    let [stowed, raised] = if furniture.is_standard() { [0.3, 0.65] } else { [0.55, 0.75] };
    let mut towers: Vec<(usize, usize)> = Vec::new();
    for block in order {
        let (draw, tower) = (rng.random::<f32>(), rng.random_range(0..towers.len().max(1)));
        let roomy = Vec::from_iter((0..room.len()).filter(|&piece| room[piece] > 0));
        facts.push(match towers.get_mut(tower) {
            _ if draw < stowed && !roomy.is_empty() => {
                let piece =
                    roomy[if roomy.len() > 1 { rng.random_range(0..roomy.len()) } else { 0 }];
                room[piece] -= 1;
                let is_base = furniture[piece].kind != Kind::Drawer && rng.random_bool(0.5);
                towers.extend(is_base.then_some((block, 1)));
                Fact::inside(block, piece, furniture[piece].kind)
            }
            Some((top, height)) if draw < raised && *height < TALLEST_TOWER => {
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
