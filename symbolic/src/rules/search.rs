//! Greedy search for the rules with the best log-likelihood less a penalty on their size.
//!
//! The paper grows rules from single examples. This starts from one rule for each skill and splits
//! it, which tries far fewer. A new rule replaces those that it overlaps, as there.

use std::rc::Rc;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::evidence::{Evidence, Record};
use super::outcomes::{LN_NOISE_SPREAD, ln_share};
use super::{Literal, Outcome, Rule, RuleSet, Scope, Symbol, Term};
use crate::universe::{Pattern, Vocabulary};
use crate::{Log, Map};

/// In nats, for a rule and for each of its references and context literals.
const LITERAL_PENALTY: f64 = 9.0;
/// A negation pays this much more. It also admits states that the trajectories never showed.
const NEGATION_PENALTY: f64 = 6.0;
const MAX_REFERENCES: usize = 2;
/// Glances share their states, so those that read "can" count as at most this many for each run.
const GLANCES_PER_RUN: f64 = 3.0;
/// "Can" becomes a predicate of its own unless rules that are this sure of it foresee this share.
const SURE: f32 = 0.8;
const MIN_FORESEEN: f64 = 0.4;

pub fn learn(logs: &[Log]) -> Result<RuleSet> {
    let mut vocabulary = Vocabulary::of(logs.iter().flat_map(|log| &log.names));
    loop {
        let record = Record::new(&vocabulary, logs)?;
        let unique: Vec<_> = vocabulary.patterns().filter(|&it| record.is_unique(it)).collect();
        let (mut rules, mut runs, mut unexplained) = (Vec::new(), 0, Vec::new());
        for schema in 0..vocabulary.schemas.len() {
            let mut climb = Climb::new(&vocabulary, &unique, schema, record.evidence(schema));
            let fits = climb.best();
            if climb.foreseen(&fits) < MIN_FORESEEN && vocabulary.can(schema).is_none() {
                unexplained.push(schema);
            }
            runs += climb.evidence.runs();
            rules.extend(fits.iter().map(|fit| fit.rule.clone()));
        }
        if unexplained.is_empty() {
            rules.sort_by_key(|rule| (rule.schema, std::cmp::Reverse(rule.runs)));
            return Ok(RuleSet { vocabulary, unique, rules, runs });
        }
        unexplained.into_iter().for_each(|schema| vocabulary.add_can(schema));
    }
}

struct Fit {
    rule: Rule,
    cover: FixedBitSet,
    score: f64,
}

/// A change to one rule of a set.
struct Move {
    keeps_rule: bool,
    /// Of the rules that come in.
    scopes: Vec<Scope>,
}

impl Move {
    fn replace(scopes: Vec<Scope>) -> Self {
        Self { keeps_rule: false, scopes }
    }
}

/// The search for one schema's rules.
struct Climb<'a> {
    vocabulary: &'a Vocabulary,
    unique: &'a [Pattern],
    schema: usize,
    evidence: Evidence<'a>,
    idle: FixedBitSet,
    glance_weight: f64,
    /// `None` for a scope whose runs have no effect in common.
    fits: Map<Scope, Option<Rc<Fit>>>,
}

impl<'a> Climb<'a> {
    fn new(
        vocabulary: &'a Vocabulary,
        unique: &'a [Pattern],
        schema: usize,
        evidence: Evidence<'a>,
    ) -> Self {
        let (idle, afforded) = (evidence.idle(), evidence.afforded.count_ones(..));
        let glance_weight = (GLANCES_PER_RUN * evidence.runs() as f64 / afforded as f64).min(1.0);
        Self { vocabulary, unique, schema, evidence, idle, glance_weight, fits: Map::default() }
    }

    fn best(&mut self) -> Vec<Rc<Fit>> {
        let variables = (0..self.vocabulary.schemas[self.schema].arity).map(Term::argument);
        let everywhere = Scope { variables: variables.collect(), context: Vec::new() };
        let mut fits: Vec<Rc<Fit>> = Vec::new();
        loop {
            let (mut best, mut best_score) = (None, self.score(&fits) + 1e-6);
            // Last comes a rule that is not in the set, to start new ones from.
            for index in 0..=fits.len() {
                let mut moves =
                    self.moves(fits.get(index).map_or(&everywhere, |fit| &fit.rule.scope));
                moves.push(Move::replace(vec![everywhere.clone()]));
                for Move { keeps_rule, scopes } in moves {
                    let mut next: Vec<_> = scopes.iter().filter_map(|it| self.fit(it)).collect();
                    let is_kept = |&other: &usize| {
                        (other != index || keeps_rule)
                            && next.iter().all(|new| new.cover.is_disjoint(&fits[other].cover))
                    };
                    let kept: Vec<_> = (0..fits.len()).filter(is_kept).collect();
                    next.extend(kept.into_iter().map(|other| fits[other].clone()));
                    let score = self.score(&next);
                    if score > best_score {
                        (best, best_score) = (Some(next), score + 1e-6);
                    }
                }
            }
            let Some(next) = best else { return fits };
            fits = next;
        }
    }

    /// Each way to drop, split, alter or widen the rule with this scope.
    fn moves(&self, scope: &Scope) -> Vec<Move> {
        let mut moves = vec![Move::replace(Vec::new())];
        for parts in self.splits(scope) {
            moves.extend(parts.iter().map(|part| Move::replace(vec![part.clone()])));
            for left_out in 0..parts.len() {
                moves.push(Move::replace([&parts[..left_out], &parts[left_out + 1..]].concat()));
            }
            moves.push(Move::replace(parts));
        }
        for index in 0..scope.context.len() {
            let mut wider = scope.clone();
            wider.context.remove(index);
            // Another literal in its place, for this rule or for a sibling that was given up early.
            for other in self.splits(&wider).into_iter().flatten() {
                moves.push(Move::replace(vec![other.clone()]));
                moves.push(Move { keeps_rule: true, scopes: vec![other] });
            }
            moves.push(Move::replace(vec![wider]));
        }
        for reference in scope.variables.iter().filter(|term| !term.path.is_empty()) {
            let needs_it = |term: &Term| {
                term.argument == reference.argument && term.path.starts_with(&reference.path)
            };
            let mut wider = scope.clone();
            wider.variables.retain(|term| !needs_it(term));
            wider.context.retain(|literal| !literal.terms.iter().any(needs_it));
            moves.push(Move::replace(vec![wider]));
        }
        moves
    }

    /// Each way to cut a scope up: by an atom, or by what fills a pattern.
    fn splits(&self, scope: &Scope) -> Vec<Vec<Scope>> {
        let with = |symbol, terms: &[Term]| {
            let mut scope = scope.clone();
            scope.context.push(Literal { symbol, terms: terms.to_vec() });
            scope.context.sort();
            scope
        };
        let variables = &scope.variables;
        let pairs = variables.iter().flat_map(|a| {
            variables.iter().filter(move |b| a != *b).map(move |b| vec![a.clone(), b.clone()])
        });
        let tuples: [Vec<Vec<Term>>; 3] =
            [vec![vec![]], variables.iter().map(|a| vec![a.clone()]).collect(), pairs.collect()];
        let mut splits = Vec::new();
        for predicate in 0..self.vocabulary.predicates.len() {
            for terms in &tuples[self.vocabulary.arity(predicate)] {
                splits.push(
                    [Symbol::Is, Symbol::Not].map(|symbol| with(symbol(predicate), terms)).into(),
                );
            }
        }
        let references = variables.iter().filter(|term| !term.path.is_empty()).count();
        for &pattern in self.unique {
            for anchor in &tuples[self.vocabulary.arity(pattern.predicate) - 1] {
                let mut parts = vec![with(Symbol::No(pattern), anchor)];
                for known in variables.iter().filter(|known| !anchor.contains(known)) {
                    let terms = pattern.filled(Some(known), anchor.first());
                    let terms: Vec<_> = terms.into_iter().flatten().cloned().collect();
                    parts.push(with(Symbol::Is(pattern.predicate), &terms));
                }
                if references < MAX_REFERENCES {
                    let mut referring = scope.clone();
                    referring.variables.push(Term::filling(pattern, anchor.first()));
                    parts.push(referring);
                }
                splits.push(parts);
            }
        }
        splits
    }

    fn fit(&mut self, scope: &Scope) -> Option<Rc<Fit>> {
        if let Some(fit) = self.fits.get(scope) {
            return fit.clone();
        }
        let all_runs = self.evidence.runs();
        let (cover, changes) = self.evidence.cover(scope, self.unique);
        let runs = cover.count_ones(..all_runs);
        let explained = (runs > 0).then(|| changes.explain(cover.ones().take(runs)));
        let changes_something = |outcome: &Outcome| !outcome.effects.is_empty();
        let explained = explained.filter(|(outcomes, _)| outcomes.iter().any(changes_something));
        let fit = explained.map(|(outcomes, score)| {
            let [can, all] = self.glances(&cover);
            let size = 1 + scope.context.len() + scope.variables.len()
                - self.vocabulary.schemas[self.schema].arity;
            let negations = scope.context.iter().filter(|it| matches!(it.symbol, Symbol::Not(_)));
            let penalty =
                LITERAL_PENALTY * size as f64 + NEGATION_PENALTY * negations.count() as f64;
            let score = score + self.glance_score(&cover) - penalty;
            let afforded = if all > 0.0 { (can / all) as f32 } else { 1.0 };
            let rule = Rule { schema: self.schema, scope: scope.clone(), afforded, runs, outcomes };
            Rc::new(Fit { rule, cover, score })
        });
        self.fits.insert(scope.clone(), fit.clone());
        fit
    }

    /// The glances in `cover` at which the skill read "can", and all of them.
    fn glances(&self, cover: &FixedBitSet) -> [f64; 2] {
        [
            cover.intersection_count(&self.evidence.afforded),
            cover.count_ones(self.evidence.runs()..),
        ]
        .map(|count| count as f64)
    }

    fn glance_score(&self, cover: &FixedBitSet) -> f64 {
        let [can, all] = self.glances(cover);
        self.glance_weight * (ln_share(can, all) + ln_share(all - can, all))
    }

    fn uncovered(&self, fits: &[Rc<Fit>]) -> FixedBitSet {
        let mut rest = FixedBitSet::with_capacity(self.evidence.cases.len());
        rest.insert_range(..);
        fits.iter().for_each(|fit| rest.difference_with(&fit.cover));
        rest
    }

    /// Where no rule applies, a run changes nothing or is noise.
    fn score(&self, fits: &[Rc<Fit>]) -> f64 {
        let rest = self.uncovered(fits);
        let runs = rest.count_ones(..self.evidence.runs()) as f64;
        let noisy = runs - rest.intersection_count(&self.idle) as f64;
        fits.iter().map(|fit| fit.score).sum::<f64>()
            + self.glance_score(&rest)
            + ln_share(runs - noisy, runs)
            + ln_share(noisy, runs)
            + noisy * LN_NOISE_SPREAD
    }

    /// The share of the "can" readings that sure rules cover; all, for a skill that never ran.
    fn foreseen(&self, fits: &[Rc<Fit>]) -> f64 {
        let sure = fits.iter().filter(|fit| fit.rule.afforded >= SURE);
        match self.evidence.afforded.count_ones(..) {
            0 => 1.0,
            all => sure.map(|fit| self.glances(&fit.cover)[0]).sum::<f64>() / all as f64,
        }
    }
}
