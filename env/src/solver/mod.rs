//! The exact shortest plan over true facts, for scoring and for refusing impossible goals.

mod bound;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use valuespace_vfs::Formula;

use self::bound::lower_bound;
use crate::condition::Condition;
use crate::facts::{Fact, Predicate};
use crate::piece::Kind;
use crate::situation::{Place, Situation};

/// Far above what a solvable list of facts about ten blocks needs.
const MAX_SITUATIONS: usize = 300_000;
/// What the estimate counts for in a second search, which finds a plan sooner.
const GREEDY_WEIGHT: usize = 4;

/// The outcomes of the fewest skills that lead to `goal`, or `None` if there is no plan.
///
/// A goal with `or` or `not`, or about much furniture, can leave too many ways open to compare them
/// all. It then gets a plan that may be longer than the shortest. Users' own facts are left out.
pub fn shortest_plan(start: Situation, goal: &[Condition]) -> Option<Vec<Fact>> {
    let goal = Condition::conjunction(goal).map_literals(&|&fact, sign| {
        if fact.is_own() { Formula::all([]) } else { Formula::Literal(fact, sign) }
    });
    let moves = useful_moves(&start, &goal);
    let is_open_ended = !goal.is_plain() || start.pieces().count() > 1;
    let retry = || is_open_ended.then(|| search(start, &goal, &moves, GREEDY_WEIGHT))?;
    search(start, &goal, &moves, 1).or_else(retry)
}

/// Weighted A*.
fn search(
    start: Situation,
    goal: &Formula<Fact>,
    moves: &[Fact],
    weight: usize,
) -> Option<Vec<Fact>> {
    let mut reached: HashMap<Situation, (usize, Option<(Situation, Fact)>)> =
        HashMap::from([(start, (0, None))]);
    let mut frontier = BinaryHeap::from([(Reverse(0), 0, start)]);
    while let Some((_, steps, situation)) =
        frontier.pop().filter(|_| reached.len() < MAX_SITUATIONS)
    {
        if goal.holds(|&fact| situation.holds(fact)) {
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
                let estimate = steps + 1 + weight * lower_bound(&next, goal);
                frontier.push((Reverse(estimate), steps + 1, next));
            }
        }
    }
    None
}

/// The counter always has room, so a shortest plan stacks, stows and pushes only as the goal says,
/// or to take a block away from where the goal forbids it to be.
fn useful_moves(start: &Situation, goal: &Formula<Fact>) -> Vec<Fact> {
    let mut moves = Vec::new();
    for (piece, state) in start.pieces() {
        let outcomes: &[_] = match state.kind {
            Kind::Drawer => &[Predicate::DrawerOpen, Predicate::DrawerClosed],
            Kind::Button => &[Predicate::Pressed],
            Kind::Bin | Kind::Region => &[],
        };
        moves.extend(outcomes.iter().map(|outcome| outcome.about(&[piece])));
    }
    for (block, &place) in start.places().iter().enumerate() {
        if place != Place::Counter || goal.literals().any(|it| it.0.blocks().contains(&block)) {
            moves.extend([Predicate::Holding.of(&[block]), Predicate::OnCounter.of(&[block])]);
        }
    }
    let to_others = |predicate: Predicate, block: usize| {
        let others = (0..start.blocks).filter(move |&other| other != block);
        others.map(move |other| predicate.of(&[block, other]))
    };
    for (&fact, sign) in goal.literals() {
        let [a, b] = fact.arguments;
        match (fact.predicate, sign) {
            (_, true) => moves.extend(fact.mirrored().into_iter().chain([fact])),
            (Predicate::OnCounter, false) => {
                let raised =
                    start.pieces().filter(|it| matches!(it.1.kind, Kind::Drawer | Kind::Bin));
                let inside = raised.map(|(piece, state)| Fact::inside(a, piece, state.kind));
                moves.extend(to_others(Predicate::On, a).chain(inside))
            }
            (Predicate::Near, false) => {
                moves.extend(to_others(Predicate::Near, a).chain(to_others(Predicate::Near, b)))
            }
            (_, false) => {}
        }
    }
    moves.sort();
    moves.dedup();
    moves
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::IndexedRandom;
    use valuespace_gym::{Rng, stream};

    use super::*;
    use crate::consistency::{described_by, reconcile_goal};
    use crate::task::random_facts;
    use crate::{Cast, Fixture, Scenario, Task};

    fn random_formula(facts: &[Vec<Fact>], depth: usize, rng: &mut Rng) -> Formula<Fact> {
        if depth == 0 || rng.random_bool(0.2) {
            // The kind comes first, or most would be about pairs.
            let fact = *facts.choose(rng).unwrap().choose(rng).unwrap();
            return Formula::Literal(fact, rng.random_bool(0.6));
        }
        let parts = (0..rng.random_range(2..4)).map(|_| random_formula(facts, depth - 1, rng));
        if depth % 2 == 1 { Formula::all(parts) } else { Formula::any(parts) }
    }

    /// The lengths of plans for random goals, each checked against a blind search over every skill.
    fn checked_lengths(cast: &Cast, predicates: &[Predicate], goals: usize) -> Vec<Option<usize>> {
        let (blocks, furniture) = (cast.blocks.len(), &cast.furniture);
        let facts =
            Vec::from_iter(predicates.iter().map(|it| it.facts(it.types(), blocks, furniture)));
        let rng = &mut stream(0, "formulas", 0);
        let length = |index| {
            let start = match index % 3 {
                0 => vec![Predicate::Near.of(&[0, 1]), Predicate::Near.of(&[2, 1])],
                _ => random_facts(blocks, furniture, rng),
            };
            let start = described_by(&start, blocks, furniture);
            let goal = match index % 4 {
                0 => random_facts(blocks, furniture, rng).into_iter().collect(),
                _ => random_formula(&facts, 3, rng),
            };
            let fewest = search(start, &goal, &facts.concat(), 0).map(|plan| plan.len());
            let goal = reconcile_goal(&goal, cast).ok();
            let plan = goal.as_ref().and_then(|goal| shortest_plan(start, goal));
            assert_eq!(plan.map(|plan| plan.len()), fewest, "{goal:?} from {start:?}");
            fewest
        };
        (0..goals).map(length).collect()
    }

    #[test]
    fn a_plan_is_as_short_as_a_blind_search_over_every_skill_finds() {
        let cast = Scenario::of_task(Task::Random, Some(4)).unwrap().cast();
        let lengths = checked_lengths(&cast, &Predicate::STANDARD, 600);
        assert!(lengths.contains(&None) && lengths.contains(&Some(8)), "{lengths:?}");
    }

    #[test]
    fn so_is_one_among_locked_drawers_a_bin_and_a_region() {
        let mut scenario = Scenario::of_task(Task::Transfer, Some(3)).unwrap();
        let added = [Fixture::new("tub", Kind::Bin), Fixture::new("mat", Kind::Region)];
        scenario.furniture.as_mut().unwrap().extend(added);
        let lengths = checked_lengths(&scenario.cast(), &Predicate::BUILT_IN[..11], 200);
        assert!(lengths.contains(&None) && lengths.contains(&Some(10)), "{lengths:?}");
    }
}
