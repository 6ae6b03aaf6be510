//! An estimate of the skills that a goal needs, which is never too high.
//!
//! The needs of two parts of a goal add up only if no one skill could serve both.

use valuespace_vfs::Formula;

use crate::facts::{Fact, Predicate};
use crate::geometry::MAX_BLOCKS;
use crate::situation::{Place, Situation, place_named_by};

/// Sets of skills, with one bit for the drawer's, one for picking and placing each block, and one
/// for pushing either of a pair to the other.
type Skills = u128;

const DRAWER: Skills = 1 << (MAX_BLOCKS * MAX_BLOCKS);

fn pushes(a: usize, b: usize) -> Skills {
    1 << (a.min(b) * MAX_BLOCKS + a.max(b))
}

fn carries(block: usize) -> Skills {
    pushes(block, block)
}

pub(super) fn lower_bound(situation: &Situation, goal: &Formula<Fact>) -> usize {
    need(situation, goal).0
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
    match (place_named_by(fact), fact.predicate) {
        // A block must be picked before it is put anywhere.
        (Some(place), _) => {
            let is_lifted_first = sign && ![place, situation.places[a]].contains(&Place::Hand);
            (1 + usize::from(is_lifted_first), carries(a))
        }
        (None, Predicate::Near) if sign => (1, pushes(a, b)),
        // Any move of either block may part them.
        (None, Predicate::Near) => {
            (1, (0..MAX_BLOCKS).fold(0, |moves, it| moves | pushes(a, it) | pushes(b, it)))
        }
        (None, _) => (1, DRAWER),
    }
}
