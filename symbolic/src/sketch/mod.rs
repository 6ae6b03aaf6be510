//! Sketches (Bonet and Geffner, 2021): a few rules over features that say what counts as progress.
//!
//! A sketch is run by searching, with bounded width, for the nearest state that some rule accepts.
//! At width 0 that is one skill away, so the sketch is a general policy.

mod features;
mod formula;
mod learner;
mod nesting;
mod pool;
mod stored;
mod width;
mod wording;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use self::features::{Feature, Scene};
pub(super) use self::learner::learn;
use super::strips::{Outset, Task};

/// What can be said of a feature across a pair of states.
#[derive(Clone, Copy, PartialEq)]
enum Trait {
    WasZero,
    WasPositive,
    Falls,
    Stays,
    Rises,
}

impl Trait {
    const ALL: [Self; 5] =
        [Self::WasZero, Self::WasPositive, Self::Falls, Self::Stays, Self::Rises];
}

/// One bit for each [`Trait`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Traits(u8);

impl Traits {
    fn between(before: u32, after: u32) -> Self {
        let start = if before == 0 { Trait::WasZero } else { Trait::WasPositive };
        let change = match after.cmp(&before) {
            Ordering::Less => Trait::Falls,
            Ordering::Equal => Trait::Stays,
            Ordering::Greater => Trait::Rises,
        };
        Self::from_iter([start, change])
    }

    fn has(self, one: Trait) -> bool {
        self.0 >> one as u8 & 1 == 1
    }

    fn iter(self) -> impl Iterator<Item = Trait> {
        Trait::ALL.into_iter().filter(move |&one| self.has(one))
    }
}

impl FromIterator<Trait> for Traits {
    fn from_iter<I: IntoIterator<Item = Trait>>(traits: I) -> Self {
        Self(traits.into_iter().map(|one| 1 << one as u8).sum())
    }
}

/// For each feature, the traits that the rule rejects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rule(Vec<Traits>);

impl Rule {
    fn accepts(&self, before: &[u32], after: &[u32]) -> bool {
        let mut rejecting = self.0.iter().enumerate().filter(|(_, rejected)| rejected.0 != 0);
        rejecting.all(|(it, rejected)| rejected.0 & Traits::between(before[it], after[it]).0 == 0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sketch {
    width: usize,
    /// The predicates in the goals that it was learned for.
    goal: Vec<usize>,
    features: Vec<Feature>,
    rules: Vec<Rule>,
}

impl Sketch {
    pub fn suits(&self, task: &Task) -> bool {
        task.has_plain_goal() && goal_predicates(task) == self.goal
    }

    /// The rule that accepts the nearest subgoal, and the steps there.
    pub fn next_subgoal(&self, task: &Task, outset: &Outset) -> Option<(usize, Vec<usize>)> {
        let scene = Scene::new(task);
        let before = scene.measure(&self.features, &outset.state);
        width::search(task, &outset.without_gambles(task), self.width, |state, _| {
            let after = scene.measure(&self.features, state);
            self.rules.iter().position(|rule| rule.accepts(&before, &after))
        })
    }
}

fn goal_predicates(task: &Task) -> Vec<usize> {
    let mut predicates: Vec<_> = task.goal_atoms().map(|it| task.universe.meaning(it).0).collect();
    predicates.sort_unstable();
    predicates.dedup();
    predicates
}
