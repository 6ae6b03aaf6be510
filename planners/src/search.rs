//! Weighted A* over a model's predictions, with duplicate states merged.
//!
//! A skill costs one run plus a multiple of −ln of its chance, so a sure plan beats a shorter gamble.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use foldhash::HashMap;
use valuespace_gym::Rng;

use crate::imagination::{Imagination, Node, Outlook};
use crate::{Breadth, Model, Plan, Planner, Query};

/// The guessed cost of each unmet goal axis. Most take two skills; guessing a little more makes
/// the search follow one of many equally good orders instead of all of them.
const COST_PER_UNMET: f32 = 2.4;
/// The states that one search may reach before it gives up.
const MAX_STATES: usize = 6000;

pub struct Search {
    imagination: Imagination,
}

impl Search {
    pub fn new(model: Box<dyn Model>) -> Self {
        Self { imagination: Imagination::new(model) }
    }

    /// The state that the model expects after `skills`.
    pub(crate) fn foresee(&mut self, state: &[f32], skills: &[usize]) -> Result<Vec<f32>> {
        let model = &mut self.imagination.model;
        let start = model.canonical(state);
        skills.iter().try_fold(start, |state, &skill| Ok(model.predict(&state, skill)?.state))
    }
}

impl Planner for Search {
    fn plan(&mut self, query: Query, _rng: &mut Rng) -> Result<Option<Plan>> {
        let mut outlook = self.imagination.outlook(query);
        for breadth in Breadth::IN_TURN {
            let skills = outlook.model().choices(query.goal, breadth).concat();
            if let Some(path) = search(&mut outlook, &skills)? {
                return outlook.plan(path);
            }
        }
        Ok(None)
    }
}

fn search(outlook: &mut Outlook, skills: &[usize]) -> Result<Option<Vec<usize>>> {
    // The cheapest known way to each state: its cost, and the state and skill before it.
    let mut reached: HashMap<Node, (f32, Option<(Node, usize)>)> =
        HashMap::from_iter([(outlook.root, (0.0, None))]);
    // Floats that are not negative sort as their bits do.
    let mut frontier = BinaryHeap::from([Reverse((0, outlook.root))]);
    while let Some(Reverse((_, node))) = frontier.pop().filter(|_| reached.len() < MAX_STATES) {
        let (spent, last) = reached[&node];
        if outlook.unmet(node) == 0 {
            let mut path: Vec<_> = std::iter::successors(last, |(previous, _)| reached[previous].1)
                .map(|(_, skill)| skill)
                .collect();
            path.reverse();
            return Ok(Some(path));
        }
        for &skill in skills {
            let Some((next, cost)) = outlook.step(node, skill)? else { continue };
            if reached.get(&next).is_none_or(|&(best, _)| spent + cost < best) {
                reached.insert(next, (spent + cost, Some((node, skill))));
                let guess = spent + cost + COST_PER_UNMET * outlook.unmet(next) as f32;
                frontier.push(Reverse((guess.to_bits(), next)));
            }
        }
    }
    Ok(None)
}
