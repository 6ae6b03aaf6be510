//! Whether facts can hold all at once, and the situation that they describe.

use anyhow::{Result, bail, ensure};
use valuespace_vfs::Formula;

use crate::cast::Cast;
use crate::condition::Condition;
use crate::facts::{Fact, Predicate};
use crate::geometry::{TALLEST_TOWER, TOWER_REASON};
use crate::piece::Piece;
use crate::situation::{Place, Situation, place_named_by};

/// The scoring solver reads the whole goal in each situation that it meets.
const MAX_GOAL_FACTS: usize = 1000;

/// The conditions of `goal` without repeats. It is refused if it plainly cannot hold; the solver
/// finds the subtler cases.
pub(crate) fn reconcile_goal(goal: &Formula<Fact>, cast: &Cast) -> Result<Vec<Condition>> {
    let count = goal.literals().count();
    ensure!(
        count <= MAX_GOAL_FACTS,
        "with `all` and `any` spelt out the goal has {count} facts; the limit is {MAX_GOAL_FACTS}"
    );
    check(goal, &[], cast)?;
    let mut kept: Vec<Formula<Fact>> = Vec::new();
    for part in goal.conjuncts() {
        let is_same = |other: &Formula<Fact>| match (part, other) {
            (Formula::Literal(a, sign), Formula::Literal(b, other)) => {
                a.is_same(*b) && sign == other
            }
            _ => part == other,
        };
        if !kept.iter().any(is_same) {
            kept.push(part.clone());
        }
    }
    Ok(Condition::list(&Formula::all(kept)))
}

/// Refuses `formula` if its own literals contradict each other or the `given` ones, or if they rule
/// out every alternative of an `or`.
fn check(formula: &Formula<Fact>, given: &[(Fact, bool)], cast: &Cast) -> Result<()> {
    let mut literals = given.to_vec();
    for part in formula.conjuncts() {
        if let Formula::Literal(fact, sign) = *part {
            literals.push((fact, sign));
        }
    }
    let with = |sign| literals.iter().filter(move |it| it.1 == sign).map(|it| it.0);
    for fact in reconcile(&Vec::from_iter(with(true)), cast)? {
        if let Some(denied) = with(false).find(|&denied| implies(fact, denied)) {
            let (fact, denied) = (fact.named(cast), denied.named(cast));
            bail!("`{fact}` contradicts `not {denied}`: drop one of them");
        }
    }
    for part in formula.conjuncts() {
        let Formula::Or(alternatives) = part else { continue };
        let mut checks = alternatives.iter().map(|it| check(it, &literals, cast));
        match checks.next() {
            None => {
                bail!("the goal can never hold: `all` or `any` has nothing else to stand for")
            }
            Some(Err(cause)) if checks.all(|check| check.is_err()) => {
                let shown = part.named(|fact| fact.named(cast));
                bail!("no alternative of `{shown:.120}` can hold. In the first, {cause}");
            }
            Some(_) => {}
        }
    }
    Ok(())
}

fn implies(fact: Fact, other: Fact) -> bool {
    fact.is_same(other)
        || (matches!(fact.predicate, Predicate::Near | Predicate::InRegion)
            && other.predicate == Predicate::OnCounter
            && fact.blocks().contains(&other.arguments[0]))
}

/// Drops repeats from `facts`, and refuses them if they cannot all hold at once.
pub(crate) fn reconcile(facts: &[Fact], cast: &Cast) -> Result<Vec<Fact>> {
    let mut kept: Vec<Fact> = Vec::new();
    for &fact in facts {
        if let Some(other) =
            kept.iter().find(|&&other| contradicts(fact, other) || contradicts(other, fact))
        {
            bail!("`{}` contradicts `{}`: drop one of them", other.named(cast), fact.named(cast));
        }
        if !kept.iter().any(|other| other.is_same(fact)) {
            kept.push(fact);
        }
    }
    let situation = described_by(&kept, cast.blocks.len(), &cast.furniture);
    for (piece, name) in cast.pieces.iter().enumerate() {
        let [count, capacity] = situation.filling(piece);
        let name = if cast.furniture.is_standard() { "the drawer" } else { &format!("`{name}`") };
        ensure!(count <= capacity, "{name} holds at most {capacity} blocks, not {count}");
    }
    for fact in kept.iter().filter(|fact| fact.predicate == Predicate::On) {
        let shown = fact.named(cast);
        match situation.height(fact.arguments[0]) {
            None => {
                bail!(
                    "`{shown}` contradicts the other facts: a tower must stand on the counter or in a bin"
                )
            }
            Some(height) => ensure!(
                height <= TALLEST_TOWER,
                "`{shown}` makes a tower of {height}; the limit is {TALLEST_TOWER}, because {TOWER_REASON}"
            ),
        }
    }
    Ok(kept)
}

/// The situation in which `facts` hold, with other blocks on the counter and other drawers closed.
pub(crate) fn described_by(facts: &[Fact], blocks: usize, furniture: &[Piece]) -> Situation {
    // So that `on_counter` takes no block out of its region.
    let with = |it: Situation, &fact| if it.holds(fact) { it } else { it.after(fact) };
    facts.iter().fold(Situation::bare(blocks, furniture), with)
}

/// It is not symmetric, so ask both ways round.
fn contradicts(first: Fact, second: Fact) -> bool {
    match (place_named_by(first), place_named_by(second)) {
        (Some(one), Some(other)) if first.arguments[0] == second.arguments[0] => {
            one != other && !implies(first, second) && !implies(second, first)
        }
        (Some(one), Some(other)) => one == other && matches!(one, Place::Hand | Place::On(_)),
        (Some(place), None) => {
            !place.is_on_counter() && second.blocks().contains(&first.arguments[0])
        }
        _ => {
            (first.predicate, second.predicate) == (Predicate::DrawerOpen, Predicate::DrawerClosed)
                && first.arguments == second.arguments
        }
    }
}
