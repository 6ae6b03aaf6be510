//! The exact shortest plan over true facts, for scoring and for refusing impossible goals.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::facts::{Fact, Predicate};
use crate::situation::{Place, Situation, place_named_by};

/// Far above what a solvable goal with ten blocks needs.
const MAX_SITUATIONS: usize = 300_000;

/// The outcomes of the fewest skills that lead to `goal`, or `None` if there is no plan. A* search.
pub fn shortest_plan(start: Situation, goal: &[Fact]) -> Option<Vec<Fact>> {
    let moves = useful_moves(&start, goal);
    let mut reached: HashMap<Situation, (usize, Option<(Situation, Fact)>)> =
        HashMap::from([(start, (0, None))]);
    let mut frontier = BinaryHeap::from([(Reverse(0), 0, start)]);
    while let Some((_, steps, situation)) =
        frontier.pop().filter(|_| reached.len() < MAX_SITUATIONS)
    {
        if goal.iter().all(|&fact| situation.holds(fact)) {
            let trail =
                std::iter::successors(reached[&situation].1, |(previous, _)| reached[previous].1);
            let mut plan: Vec<_> = trail.map(|(_, outcome)| outcome).collect();
            plan.reverse();
            return Some(plan);
        }
        for &outcome in moves.iter().filter(|&&outcome| situation.allows(outcome)) {
            let next = situation.after(outcome);
            if reached.get(&next).is_none_or(|&(best, _)| steps + 1 < best) {
                reached.insert(next, (steps + 1, Some((situation, outcome))));
                frontier.push((Reverse(steps + 1 + lower_bound(&next, goal)), steps + 1, next));
            }
        }
    }
    None
}

/// The counter always has room, so a shortest plan stacks, stows and pushes only as the goal says.
fn useful_moves(start: &Situation, goal: &[Fact]) -> Vec<Fact> {
    let mut moves = vec![Predicate::DrawerOpen.of(&[]), Predicate::DrawerClosed.of(&[])];
    for (block, &place) in start.places().iter().enumerate() {
        if place != Place::Counter || goal.iter().any(|fact| fact.blocks().contains(&block)) {
            moves.extend([Predicate::Holding.of(&[block]), Predicate::OnCounter.of(&[block])]);
        }
    }
    for &fact in goal {
        moves.push(fact);
        if fact.predicate == Predicate::Near {
            moves.push(Predicate::Near.of(&[fact.arguments[1], fact.arguments[0]]));
        }
    }
    moves.sort();
    moves.dedup();
    moves
}

/// Each unmet fact needs its own skill, and a block must be picked before it is put anywhere.
fn lower_bound(situation: &Situation, goal: &[Fact]) -> usize {
    let skills = |fact: &Fact| {
        let is_placement = place_named_by(*fact).is_some_and(|place| place != Place::Hand);
        1 + usize::from(is_placement && situation.places[fact.arguments[0]] != Place::Hand)
    };
    goal.iter().filter(|&&fact| !situation.holds(fact)).map(skills).sum()
}
