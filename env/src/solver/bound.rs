//! An estimate of the skills that a goal needs, which is never too high.
//!
//! The needs of two parts of a goal add up only if no one skill could serve both.

use valuespace_vfs::Formula;

use crate::facts::{Fact, Predicate};
use crate::geometry::{MAX_BLOCKS, MAX_FURNITURE};
use crate::situation::{DrawerPosition, Place, Situation, place_named_by};

/// Sets of skills, with one bit for each drawer's, one for all buttons', one for picking and placing
/// each block, and one for pushing either of a pair to the other.
type Skills = u128;

const PRESSES: Skills = slides(MAX_FURNITURE);

const fn slides(drawer: usize) -> Skills {
    1 << (MAX_BLOCKS * MAX_BLOCKS + drawer)
}

fn pushes(a: usize, b: usize) -> Skills {
    1 << (a.min(b) * MAX_BLOCKS + a.max(b))
}

fn carries(block: usize) -> Skills {
    pushes(block, block)
}

pub(super) fn lower_bound(situation: &Situation, goal: &Formula<Fact>) -> usize {
    let (runs, skills) = need(situation, goal);
    runs + if goal.is_plain() { access(situation, goal, skills) } else { 0 }
}

/// The runs beyond the `counted` skills that it takes to get at the drawers that blocks must enter
/// or leave.
fn access(situation: &Situation, goal: &Formula<Fact>, counted: Skills) -> usize {
    let mut wanted: u16 = 0;
    for (&fact, _) in goal.literals().filter(|it| !situation.holds(*it.0)) {
        let (to, block) = (place_named_by(fact), fact.arguments[0]);
        for place in to.into_iter().flat_map(|to| [to, situation.places[block]]) {
            if let Place::Drawer(drawer) = place {
                wanted |= 1 << drawer;
            }
        }
    }
    let is_named = |fact: Fact| goal.literals().any(|it| *it.0 == fact);
    let (mut runs, mut buttons) = (0, 0u16);
    for drawer in (0..MAX_FURNITURE).filter(|drawer| wanted >> drawer & 1 == 1) {
        let position = situation.drawer(drawer);
        if position != DrawerPosition::Open && !is_named(Predicate::DrawerOpen.about(&[drawer])) {
            let is_shut = position == DrawerPosition::Closed;
            runs += 1 + usize::from(is_shut && is_named(Predicate::DrawerClosed.about(&[drawer])));
        }
        buttons |= situation.lock(drawer).map_or(0, |button| 1 << button);
    }
    runs + if counted & PRESSES == 0 { buttons.count_ones() as usize } else { 0 }
}

/// At least how many runs it takes, and of which skills.
fn need(situation: &Situation, formula: &Formula<Fact>) -> (usize, Skills) {
    let need = |part| need(situation, part);
    match formula {
        Formula::Literal(fact, sign) if situation.holds(*fact) == *sign => (0, 0),
        Formula::Literal(fact, sign) => need_to_change(situation, *fact, *sign),
        Formula::Or(parts) => {
            let either = parts.iter().map(need).reduce(|a, b| (a.0.min(b.0), a.1 | b.1));
            either.filter(|&(runs, _)| runs > 0).unwrap_or_default()
        }
        Formula::And(parts) => {
            // The skills that serve at least one, two and three of the parts.
            let (mut apart, mut total, mut serving) = (0, 0, [0; 3]);
            for (runs, skills) in parts.iter().map(need) {
                let [one, two, three] = serving;
                apart += if one & skills == 0 { runs } else { 0 };
                total += runs;
                serving = [one | skills, two | (one & skills), three | (two & skills)];
            }
            let paired = if serving[2] == 0 { total.div_ceil(2) } else { 0 };
            (apart.max(paired), serving[0])
        }
    }
}

fn need_to_change(situation: &Situation, fact: Fact, sign: bool) -> (usize, Skills) {
    let [a, b] = fact.arguments;
    let moves = |block| (0..MAX_BLOCKS).fold(0, |moves, other| moves | pushes(block, other));
    match (place_named_by(fact), fact.predicate) {
        (_, Predicate::InRegion) if !sign => (1, moves(a)),
        // A block must be picked before it is put anywhere.
        (Some(place), _) => {
            let is_lifted_first = sign && ![place, situation.places[a]].contains(&Place::Hand);
            (1 + usize::from(is_lifted_first), carries(a))
        }
        (None, Predicate::Near) if sign => (1, pushes(a, b)),
        // Any move of either block may part them.
        (None, Predicate::Near) => (1, moves(a) | moves(b)),
        (None, Predicate::DrawerOpen | Predicate::DrawerClosed) => (1, slides(a)),
        (None, _) => (1, PRESSES),
    }
}
