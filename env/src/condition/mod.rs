//! The parts of a goal. A goal is a list of conditions that must all hold.

pub(crate) mod stored;

use valuespace_vfs::Formula;

use crate::facts::Fact;
use crate::scene::Scene;

/// A fact, its negation, or a choice among formulas of facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition(Formula<Fact>);

impl Condition {
    /// What must all hold for `formula` to.
    pub fn list(formula: &Formula<Fact>) -> Vec<Self> {
        formula.conjuncts().iter().cloned().map(Self).collect()
    }

    /// The inverse of [`list`](Self::list).
    pub fn conjunction(goal: &[Self]) -> Formula<Fact> {
        Formula::all(goal.iter().map(|condition| condition.0.clone()))
    }

    /// The fact, if it only asks for one to hold.
    pub fn fact(&self) -> Option<Fact> {
        if let Formula::Literal(fact, true) = self.0 { Some(fact) } else { None }
    }

    /// Every fact in it, and whether that stands without `not`.
    pub fn literals(&self) -> impl Iterator<Item = (Fact, bool)> {
        self.0.literals().map(|(&fact, sign)| (fact, sign))
    }

    /// The blocks of its facts, in order.
    pub fn blocks(&self) -> Vec<usize> {
        self.0.literals().flat_map(|(fact, _)| fact.blocks()).copied().collect()
    }

    pub fn formula(&self) -> &Formula<Fact> {
        &self.0
    }

    /// For built-in facts.
    pub fn holds(&self, scene: &Scene) -> bool {
        self.0.holds(|fact| fact.holds(scene))
    }
}

impl From<Fact> for Condition {
    fn from(fact: Fact) -> Self {
        Self(Formula::atom(fact))
    }
}
