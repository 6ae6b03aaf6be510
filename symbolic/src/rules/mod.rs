//! Noisy deictic rules (Pasula, Zettlemoyer and Kaelbling, 2007), and what they predict.
//!
//! Unlike the paper's, a rule also says how often its skill reads "can" in its context. That is
//! how preconditions are learned without running skills that cannot work. An outcome may also
//! clear a pattern, as in `no near(X, _)`, since no reference can single out one of several objects.

mod evidence;
mod outcomes;
mod search;
mod wording;

use serde::{Deserialize, Serialize};
use valuespace_vfs::Reading;

pub(super) use self::search::learn;
use super::universe::{Objects, Pattern, SkillAtom, State, Universe, Vocabulary};

/// An object: an argument of the skill, or the only one that a path of patterns leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Term {
    /// `None` if the path starts with a pattern that needs no anchor.
    pub argument: Option<usize>,
    pub path: Vec<Pattern>,
}

impl Term {
    fn argument(index: usize) -> Self {
        Self { argument: Some(index), path: Vec::new() }
    }

    fn filling(pattern: Pattern, anchor: Option<&Self>) -> Self {
        let mut term = anchor.cloned().unwrap_or(Self { argument: None, path: Vec::new() });
        term.path.push(pattern);
        term
    }

    /// The literal that singles out a reference, and `None` for an argument.
    fn restriction(&self) -> Option<Literal> {
        let (&pattern, path) = self.path.split_last()?;
        let anchor = Self { argument: self.argument, path: path.to_vec() };
        let terms = if anchor.argument.is_none() && path.is_empty() {
            vec![self.clone()]
        } else {
            pattern.filled(self.clone(), anchor).to_vec()
        };
        Some(Literal { symbol: Symbol::Is(pattern.predicate), terms })
    }

    fn denote(&self, case: Case) -> Option<usize> {
        let start = self.argument.map_or(0, |index| case.arguments[index]);
        self.path.iter().try_fold(start, |anchor, &pattern| {
            let mut fillers = case.universe.fillers(case.state, pattern, anchor);
            fillers.next().filter(|_| fillers.next().is_none())
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Symbol {
    Is(usize),
    Not(usize),
    /// The invented predicate "no object fills this pattern". It takes the anchor, if any.
    No(Pattern),
}

impl Symbol {
    pub fn holds(self, universe: &Universe, state: &State, objects: Objects) -> bool {
        match self {
            Self::Is(predicate) => state[universe.atom(predicate, objects)],
            Self::Not(predicate) => !state[universe.atom(predicate, objects)],
            Self::No(pattern) => universe.fillers(state, pattern, objects[0]).next().is_none(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Literal {
    pub symbol: Symbol,
    pub terms: Vec<Term>,
}

impl Literal {
    fn objects(&self, case: Case) -> Option<Objects> {
        let object = |index: usize| self.terms.get(index).map_or(Some(0), |term| term.denote(case));
        Some([object(0)?, object(1)?])
    }

    fn holds(&self, case: Case) -> bool {
        self.objects(case).is_some_and(|it| self.symbol.holds(case.universe, case.state, it))
    }
}

/// A skill's arguments in a state.
#[derive(Clone, Copy)]
struct Case<'a> {
    universe: &'a Universe,
    state: &'a State,
    arguments: Objects,
}

impl Case<'_> {
    /// The objects that `variables` stand for, if each has one of its own.
    fn bind(self, variables: &[Term]) -> Option<Vec<usize>> {
        let objects: Vec<_> =
            variables.iter().map(|term| term.denote(self)).collect::<Option<_>>()?;
        (1..objects.len()).all(|last| !objects[..last].contains(&objects[last])).then_some(objects)
    }
}

/// Where a rule applies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Scope {
    /// The skill's arguments, then the references.
    pub variables: Vec<Term>,
    pub context: Vec<Literal>,
}

impl Scope {
    /// The literals that single out its references.
    pub fn restrictions(&self) -> Vec<Literal> {
        self.variables.iter().filter_map(Term::restriction).collect()
    }

    /// A literal's terms, by their places among the variables.
    pub fn numbers(&self, literal: &Literal) -> impl Iterator<Item = usize> {
        literal.terms.iter().filter_map(|term| self.variables.iter().position(|it| it == term))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub chance: f32,
    pub effects: Vec<Literal>,
    /// The atoms that it makes false and that nearly always held before, whatever the context says.
    pub spends: Vec<Literal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rule {
    #[serde(rename = "family")]
    pub schema: usize,
    pub scope: Scope,
    /// How often the skill reads "can" in this scope, where it is not done.
    pub afforded: f32,
    /// The runs that it was learned from.
    pub runs: usize,
    /// The likeliest first. What their chances leave is the chance of noise.
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RuleSet {
    pub vocabulary: Vocabulary,
    /// The patterns that at most one object fills. Only these make references and invented
    /// predicates, which is what lets STRIPS keep track of both.
    pub unique: Vec<Pattern>,
    pub rules: Vec<Rule>,
    /// The runs that it was learned from, with those that no rule covers.
    pub runs: usize,
}

impl RuleSet {
    /// The rule that covers `skill`, with its case and the objects of its variables.
    fn covering<'a>(
        &self,
        universe: &'a Universe,
        state: &'a State,
        skill: usize,
    ) -> Option<(&Rule, Case<'a>, Vec<usize>)> {
        let SkillAtom { schema, objects: arguments } = universe.skills[skill];
        let case = Case { universe, state, arguments };
        let mut fitting = self.rules.iter().filter(|rule| {
            rule.schema == schema && rule.scope.context.iter().all(|literal| literal.holds(case))
        });
        fitting.find_map(|rule| Some((rule, case, case.bind(&rule.scope.variables)?)))
    }

    /// The readings after the likeliest outcome of `skill`.
    pub fn predict(&self, universe: &Universe, readings: &[f32], skill: usize) -> Vec<f32> {
        let before = universe.state(readings);
        let mut after = before.clone();
        let covering =
            self.covering(universe, &before, skill).filter(|_| !before[universe.done(skill)]);
        if let Some((rule, case, bound)) = covering {
            for effect in rule.outcomes.iter().take(1).flat_map(|outcome| &outcome.effects) {
                let objects = effect.objects(case).expect("the rule's variables are bound");
                match effect.symbol {
                    Symbol::Is(predicate) => after.insert(universe.atom(predicate, objects)),
                    Symbol::Not(predicate) => after.remove(universe.atom(predicate, objects)),
                    Symbol::No(pattern) => (0..universe.objects.len())
                        .filter(|other| !bound.contains(other))
                        .map(|other| pattern.filled(other, objects[0]))
                        .for_each(|pair| after.remove(universe.atom(pattern.predicate, pair))),
                }
            }
        }
        if after == before {
            return readings.to_vec();
        }
        (0..universe.skills.len())
            .map(|skill| self.reading(universe, &after, skill).value())
            .collect()
    }

    fn reading(&self, universe: &Universe, state: &State, skill: usize) -> Reading {
        let is_afforded =
            || self.covering(universe, state, skill).is_some_and(|it| it.0.afforded >= 0.5);
        if state[universe.done(skill)] {
            Reading::Done
        } else if universe.can(skill).map_or_else(is_afforded, |atom| state[atom]) {
            Reading::Can
        } else {
            Reading::Cannot
        }
    }
}
