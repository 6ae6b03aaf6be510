//! Whether a list of facts can hold all at once, and the situation that it describes.

use anyhow::{Result, bail, ensure};

use crate::facts::{Fact, Predicate};
use crate::geometry::{DRAWER_CAPACITY, MAX_BLOCKS, TALLEST_TOWER, TOWER_REASON};
use crate::situation::{DrawerPosition, Place, Situation, place_named_by};

/// Drops repeats from `facts`, and refuses them if they cannot all hold at once.
pub(crate) fn reconcile(facts: &[Fact], names: &[String]) -> Result<Vec<Fact>> {
    let mut kept: Vec<Fact> = Vec::new();
    for &fact in facts {
        if let Some(other) =
            kept.iter().find(|&&other| contradicts(fact, other) || contradicts(other, fact))
        {
            bail!("`{}` contradicts `{}`: drop one of them", other.named(names), fact.named(names));
        }
        let mirrored = Predicate::Near.of(&[fact.arguments[1], fact.arguments[0]]);
        let is_repeat =
            kept.contains(&fact) || (fact.predicate == Predicate::Near && kept.contains(&mirrored));
        if !is_repeat {
            kept.push(fact);
        }
    }
    let situation = described_by(&kept, names.len());
    let stowed = situation.places().iter().filter(|&&place| place == Place::Drawer).count();
    ensure!(
        stowed <= DRAWER_CAPACITY,
        "the drawer holds at most {DRAWER_CAPACITY} blocks, not {stowed}"
    );
    for fact in kept.iter().filter(|fact| fact.predicate == Predicate::On) {
        let shown = fact.named(names);
        match situation.height(fact.arguments[0]) {
            None => {
                bail!("`{shown}` contradicts the other facts: a tower must stand on the counter")
            }
            Some(height) => ensure!(
                height <= TALLEST_TOWER,
                "`{shown}` makes a tower of {height}; the limit is {TALLEST_TOWER}, because {TOWER_REASON}"
            ),
        }
    }
    Ok(kept)
}

/// The situation in which `facts` hold, with other blocks on the counter and the drawer closed.
pub(crate) fn described_by(facts: &[Fact], blocks: usize) -> Situation {
    let bare = Situation {
        drawer: DrawerPosition::Closed,
        places: [Place::Counter; MAX_BLOCKS],
        near: [0; MAX_BLOCKS],
        blocks,
    };
    facts.iter().fold(bare, |situation, &fact| situation.after(fact))
}

/// It is not symmetric, so ask both ways round.
fn contradicts(first: Fact, second: Fact) -> bool {
    match (place_named_by(first), place_named_by(second)) {
        (Some(one), Some(other)) if first.arguments[0] == second.arguments[0] => one != other,
        (Some(one), Some(other)) => one == other && matches!(one, Place::Hand | Place::On(_)),
        (Some(place), None) => {
            place != Place::Counter && second.blocks().contains(&first.arguments[0])
        }
        _ => {
            (first.predicate, second.predicate) == (Predicate::DrawerOpen, Predicate::DrawerClosed)
        }
    }
}
