//! Features in a small description logic (Bonet, Francès and Geffner, 2019). They name no object,
//! so they mean the same in a scene of any size.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::nesting::nested;
use crate::strips::Task;
use crate::universe::{Objects, Pattern, State, Universe};

/// The distance to nothing, or to what cannot be reached.
const FAR: u32 = u32::MAX;

/// Which atoms of a predicate are meant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum View {
    Holding,
    /// In the goal.
    Wanted,
    /// In the goal, and false.
    Missing,
    /// True, and not in the goal.
    Unwanted,
}

/// A set of objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Concept {
    /// Those that fill the pattern, with any anchor or with one from a concept.
    Filling(View, Pattern, #[serde(deserialize_with = "nested")] Option<Box<Concept>>),
    Not(#[serde(deserialize_with = "nested")] Box<Concept>),
    Both(#[serde(deserialize_with = "nested")] Box<[Concept; 2]>),
}

impl Concept {
    pub fn complexity(&self) -> usize {
        1 + match self {
            Self::Filling(.., anchor) => anchor.as_ref().map_or(0, |anchor| anchor.complexity()),
            Self::Not(concept) => concept.complexity(),
            Self::Both(concepts) => concepts.iter().map(Self::complexity).sum(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Feature {
    /// Whether a predicate without arguments holds.
    Flag(usize),
    Any(Concept),
    Count(Concept),
    /// The fewest links of a predicate of pairs, from one concept to another.
    Distance(Concept, usize, Concept),
}

impl Feature {
    pub fn complexity(&self) -> usize {
        match self {
            Self::Flag(_) => 1,
            Self::Any(concept) | Self::Count(concept) => concept.complexity(),
            Self::Distance(from, _, to) => 1 + from.complexity() + to.complexity(),
        }
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self, Self::Flag(_) | Self::Any(_))
    }
}

/// The objects and the goal that features are measured against.
pub struct Scene<'a> {
    pub universe: &'a Universe,
    goal: State,
}

impl<'a> Scene<'a> {
    pub fn new(task: &'a Task) -> Self {
        let mut goal = State::with_capacity(task.atom_count);
        goal.extend(task.goal_atoms());
        Self { universe: &task.universe, goal }
    }

    pub fn measure(&self, features: &[Feature], state: &State) -> Vec<u32> {
        let value = |feature: &Feature| match feature {
            Feature::Flag(predicate) => state[self.universe.atom(*predicate, [0; 2])].into(),
            Feature::Any(concept) => (!self.members(concept, state).is_clear()).into(),
            Feature::Count(concept) => self.members(concept, state).count_ones(..) as u32,
            Feature::Distance(from, link, to) => self.distance(state, from, *link, to),
        };
        features.iter().map(value).collect()
    }

    pub fn members(&self, concept: &Concept, state: &State) -> FixedBitSet {
        match concept {
            Concept::Filling(view, pattern, anchors) => {
                let anchors = anchors.as_ref().map(|anchors| self.members(anchors, state));
                let is_anchored =
                    |it: &Objects| anchors.as_ref().is_none_or(|set| set[it[1 - pattern.blank]]);
                let mut members = FixedBitSet::with_capacity(self.universe.objects.len());
                let tuples = self.tuples(*view, pattern.predicate, state).filter(is_anchored);
                members.extend(tuples.map(|objects| objects[pattern.blank]));
                members
            }
            Concept::Not(concept) => {
                let mut members = self.members(concept, state);
                members.toggle_range(..);
                members
            }
            Concept::Both(both) => &self.members(&both[0], state) & &self.members(&both[1], state),
        }
    }

    fn tuples<'b>(
        &'b self,
        view: View,
        predicate: usize,
        state: &'b State,
    ) -> impl Iterator<Item = Objects> {
        let (among, except) = match view {
            View::Holding => (state, None),
            View::Wanted => (&self.goal, None),
            View::Missing => (&self.goal, Some(state)),
            View::Unwanted => (state, Some(&self.goal)),
        };
        let is_kept =
            move |&it: &Objects| except.is_none_or(|set| !set[self.universe.atom(predicate, it)]);
        self.universe.holding(among, predicate).filter(is_kept)
    }

    fn distance(&self, state: &State, from: &Concept, link: usize, to: &Concept) -> u32 {
        let (mut reached, targets) = (self.members(from, state), self.members(to, state));
        let links: Vec<Objects> = self.universe.holding(state, link).collect();
        for distance in 0.. {
            if !reached.is_disjoint(&targets) {
                return distance;
            }
            let further = links.iter().filter(|&&[a, b]| reached[a] && !reached[b]);
            let further: Vec<usize> = further.map(|&[_, b]| b).collect();
            if further.is_empty() {
                break;
            }
            reached.extend(further);
        }
        FAR
    }
}
