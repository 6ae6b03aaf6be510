//! A theory from a file. Planning indexes by its numbers, so each is checked first.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Theory;
use crate::rules::{Literal, Rule, RuleSet, Symbol, Term};
use crate::sketch::Sketch;
use crate::universe::{Pattern, Vocabulary};

/// Two arguments and two references.
const MAX_VARIABLES: usize = 4;

#[derive(Deserialize)]
pub(super) struct Stored {
    rules: RuleSet,
    sketches: Vec<Sketch>,
}

impl TryFrom<Stored> for Theory {
    type Error = anyhow::Error;

    fn try_from(Stored { rules, sketches }: Stored) -> Result<Self> {
        let theory = Self { rules, sketches };
        theory.check_numbers().map(|()| theory)
    }
}

impl Theory {
    pub(super) fn check_numbers(&self) -> Result<()> {
        let rules = &self.rules;
        let vocabulary = &rules.vocabulary;
        ensure!(is_whole(vocabulary), "the predicates do not fit the skills");
        ensure!(
            rules.unique.iter().all(|&pattern| vocabulary.has(pattern)),
            "a pattern does not fit the predicates"
        );
        for (index, rule) in rules.rules.iter().enumerate() {
            ensure!(has_chances(rule), "rule {} has a chance outside 0 to 1", index + 1);
            ensure!(fits(vocabulary, rule), "rule {} does not fit the predicates", index + 1);
        }
        ensure!(
            self.sketches.iter().all(|it| it.fits(vocabulary)),
            "a sketch does not fit the predicates"
        );
        Ok(())
    }
}

fn is_whole(Vocabulary { schemas, predicates }: &Vocabulary) -> bool {
    schemas.iter().all(|schema| schema.arity <= 2)
        && predicates.iter().all(|predicate| predicate.schema < schemas.len())
        && predicates.iter().map(|it| it.schema).take(schemas.len()).eq(0..schemas.len())
}

impl Vocabulary {
    pub(crate) fn arity_of(&self, predicate: usize) -> Option<usize> {
        (predicate < self.predicates.len()).then(|| self.arity(predicate))
    }

    pub(crate) fn has(&self, Pattern { predicate, blank }: Pattern) -> bool {
        self.arity_of(predicate).is_some_and(|arity| blank < arity)
    }
}

fn has_chances(rule: &Rule) -> bool {
    // Sums of shares may round to a little over 1.
    let mut chances = rule.outcomes.iter().map(|outcome| outcome.chance).chain([rule.afforded]);
    chances.all(|chance| (0.0..1.001).contains(&chance))
}

fn fits(vocabulary: &Vocabulary, Rule { schema, scope, outcomes, .. }: &Rule) -> bool {
    let Some(schema) = vocabulary.schemas.get(*schema) else { return false };
    let variable_fits = |(index, Term { argument, path }): (usize, &Term)| {
        if index < schema.arity {
            *argument == Some(index) && path.is_empty()
        } else {
            !path.is_empty() && path.iter().all(|&pattern| vocabulary.has(pattern))
        }
    };
    let literal_fits = |Literal { symbol, terms }: &Literal| {
        let expected = match *symbol {
            Symbol::Is(predicate) | Symbol::Not(predicate) => vocabulary.arity_of(predicate),
            Symbol::No(pattern) => {
                vocabulary.has(pattern).then(|| vocabulary.arity(pattern.predicate) - 1)
            }
        };
        expected == Some(terms.len()) && terms.iter().all(|term| scope.variables.contains(term))
    };
    let changed = outcomes.iter().flat_map(|it| it.effects.iter().chain(&it.spends));
    (schema.arity..=MAX_VARIABLES).contains(&scope.variables.len())
        && scope.variables.iter().enumerate().all(variable_fits)
        && scope.restrictions().iter().chain(&scope.context).chain(changed).all(literal_fits)
}
