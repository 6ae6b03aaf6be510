//! Looks for a block that is nowhere in view: over the counter, in the drawer, and everywhere again.
//!
//! These moves are a fixed routine, not a skill. They only carry the wrist camera about, high up.

use valuespace_env::geometry::REACH;
use valuespace_env::robot::{Command, Hand, MAX_MOVE};
use valuespace_env::{Vec2, Vec3};

#[derive(Clone, Copy)]
enum Stop {
    /// The half of the counter that the hand is not over.
    OtherHalf,
    OpenDrawer,
    Over(Vec2),
}

const ROUTE: [Stop; 6] = [
    Stop::OtherHalf,
    Stop::OpenDrawer,
    Stop::Over(Vec2::new(0.0, 0.12)),
    Stop::Over(Vec2::new(-0.3, 0.0)),
    Stop::Over(Vec2::new(-0.2, -0.35)),
    Stop::Over(Vec2::new(0.3, -0.15)),
];
/// A hand that is stuck gives up on a place after this many control steps.
const MAX_STEPS: usize = 30;
/// It asks for the drawer once before each skill and on each step of waiting for a plan. After this
/// many, which is before the controller would give up, it looks elsewhere.
const MAX_ASKS: usize = 16;

pub(super) enum Move {
    Hand(Command),
    OpenDrawer,
}

#[derive(Clone, Default)]
pub(super) struct Search {
    stop: usize,
    steps: usize,
    target: Option<Vec2>,
}

impl Search {
    /// `None` once it has looked everywhere. Asked again, it starts over.
    pub fn next(&mut self, hand: &Hand, is_open: bool) -> Option<Move> {
        loop {
            let Some(&stop) = ROUTE.get(self.stop) else {
                *self = Self::default();
                return None;
            };
            let target = match stop {
                Stop::OpenDrawer if !is_open && self.steps < MAX_ASKS => {
                    self.steps += 1;
                    return Some(Move::OpenDrawer);
                }
                Stop::OpenDrawer => None,
                Stop::OtherHalf => Some(
                    *self.target.get_or_insert(Vec2::new(-0.2f32.copysign(hand.position.x), -0.3)),
                ),
                Stop::Over(place) => Some(place),
            };
            let way = target.map_or(Vec3::ZERO, |it| it.extend(REACH.max.z) - hand.position);
            if way.length() > MAX_MOVE / 2.0 && self.steps < MAX_STEPS {
                self.steps += 1;
                // Up first, so that it sweeps nothing off.
                let way = if way.z > MAX_MOVE { way * Vec3::Z } else { way };
                let [x, y, z] = (way / way.abs().max_element().max(MAX_MOVE)).to_array();
                return Some(Move::Hand([x, y, z, 0.0, 0.0]));
            }
            *self = Self { stop: self.stop + 1, ..Self::default() };
        }
    }
}
