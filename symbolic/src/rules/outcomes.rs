//! Finds the outcomes that explain a rule's runs, and their chances.

use super::{Case, Literal, Outcome, Symbol, Term};
use crate::Map;
use crate::universe::{Pattern, State};

/// The chance that noise makes any one particular change, as its logarithm.
pub(super) const LN_NOISE_SPREAD: f64 = -5.0;
/// In nats. An outcome pays once, and once more for each effect.
const EFFECT_PENALTY: f64 = 2.5;
/// The share of an outcome's runs that counts as nearly all.
const USUAL: f64 = 0.8;
/// A change that fewer runs show is an accident, however many do not contradict it.
const LEAST_SHOWINGS: usize = 3;
const MAX_OUTCOMES: usize = 16;
const EM_ROUNDS: usize = 30;

/// One bit for each slot.
type Slots = u128;
/// The number of runs that each set of drafts explains. A set has one bit for each draft.
type Groups = Map<u32, f64>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Change {
    before: Slots,
    after: Slots,
}

/// What runs did, in terms of a rule's variables.
pub(super) struct Changes {
    /// The atoms that some run changed. A `No` stands for its pattern over all other objects.
    slots: Vec<Literal>,
    kinds: Vec<Change>,
    /// Each run's kind, or `None` if the variables cannot express it.
    runs: Vec<Option<usize>>,
}

/// An outcome while it grows, with what held after all of its runs and what held after any.
#[derive(Clone, Copy)]
struct Draft {
    add: Slots,
    delete: Slots,
    always: Slots,
    ever: Slots,
    runs: usize,
}

impl Draft {
    fn of(Change { before, after }: Change, runs: usize) -> Self {
        Self { add: after & !before, delete: before & !after, always: after, ever: after, runs }
    }

    /// One outcome for the runs of both, if their effects do not contradict what either saw.
    fn joined(self, other: Self) -> Option<Self> {
        let joined = Self {
            add: self.add | other.add,
            delete: self.delete | other.delete,
            always: self.always & other.always,
            ever: self.ever | other.ever,
            runs: self.runs + other.runs,
        };
        (joined.add & !joined.always == 0 && joined.delete & joined.ever == 0).then_some(joined)
    }

    fn explains(self, change: Change) -> bool {
        change.before & !self.delete | self.add == change.after
    }

    /// Each slot that it changes, with 0 for making it true and 1 for making it false.
    fn effects(self) -> impl Iterator<Item = (usize, usize)> {
        let changed = self.add | self.delete;
        let slots = (0..(Slots::BITS - changed.leading_zeros()) as usize)
            .filter(move |it| changed >> it & 1 == 1);
        slots.map(move |slot| (slot, (self.delete >> slot & 1) as usize))
    }

    fn penalty(self) -> f64 {
        EFFECT_PENALTY * f64::from(1 + (self.add | self.delete).count_ones())
    }
}

impl Changes {
    pub fn new<'a>(
        runs: impl Iterator<Item = (Case<'a>, &'a State)>,
        variables: &[Term],
        unique: &[Pattern],
    ) -> Self {
        let mut slots = Vec::new();
        let mut express = |(case, after): (Case<'a>, &'a State)| {
            let bound = case.bind(variables)?;
            for atom in case.state.symmetric_difference(after) {
                let slot = slot_of(case, atom, &bound, variables)?;
                if let Symbol::No(pattern) = slot.symbol
                    && (unique.contains(&pattern) || is_set(&slot, case, after, &bound))
                {
                    return None;
                }
                if !slots.contains(&slot) {
                    if slots.len() == Slots::BITS as usize {
                        return None;
                    }
                    slots.push(slot);
                }
            }
            Some((case, after, bound))
        };
        let expressed: Vec<_> = runs.map(&mut express).collect();
        let (mut numbers, mut kinds) = (Map::default(), Vec::new());
        let mut kind = |(case, after, bound): (Case, &State, Vec<usize>)| {
            let [before, after] = [case.state, after].map(|state| {
                let set =
                    (0..slots.len()).filter(|&slot| is_set(&slots[slot], case, state, &bound));
                set.map(|slot| 1 << slot).sum()
            });
            *numbers.entry(Change { before, after }).or_insert_with(|| {
                kinds.push(Change { before, after });
                kinds.len() - 1
            })
        };
        let runs = expressed.into_iter().map(|run| run.map(&mut kind)).collect();
        Self { slots, kinds, runs }
    }

    /// The outcomes of these runs, and their log-likelihood less the outcomes' penalties.
    pub fn explain(&self, runs: impl Iterator<Item = usize>) -> (Vec<Outcome>, f64) {
        let (mut counts, mut total) = (vec![0; self.kinds.len()], 0.0);
        for run in runs {
            total += 1.0;
            if let Some(kind) = self.runs[run] {
                counts[kind] += 1;
            }
        }
        let mut seen: Vec<_> =
            self.kinds.iter().copied().zip(counts).filter(|it| it.1 > 0).collect();
        seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let drafts = drafts(&seen);

        let mut groups: Groups = Map::default();
        for &(change, count) in &seen {
            let explaining = (0..drafts.len()).filter(|&draft| drafts[draft].explains(change));
            *groups.entry(explaining.map(|draft| 1 << draft).sum()).or_default() += count as f64;
        }
        groups.remove(&0);
        let chances = chances(&groups, drafts.len(), total);
        let noisy = total - groups.values().sum::<f64>();
        let explained = groups.iter().map(|(&group, count)| {
            count * members(group, drafts.len()).map(|draft| chances[draft]).sum::<f64>().ln()
        });
        let score = explained.sum::<f64>() + ln_share(noisy, total) + noisy * LN_NOISE_SPREAD
            - drafts.iter().map(|draft| draft.penalty()).sum::<f64>();
        let mut outcomes: Vec<_> = (drafts.iter().zip(chances))
            .map(|(draft, chance)| Outcome {
                chance: chance as f32,
                effects: self.effects(draft),
                spends: self.spent(draft, &seen),
            })
            .collect();
        outcomes.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        (outcomes, score)
    }

    fn spent(&self, draft: &Draft, seen: &[(Change, usize)]) -> Vec<Literal> {
        let is_spent = |&slot: &usize| {
            let held =
                seen.iter().filter(|(it, _)| it.before >> slot & 1 == 1 && draft.explains(*it));
            draft.delete >> slot & 1 == 1
                && held.map(|it| it.1).sum::<usize>() as f64 >= USUAL * draft.runs as f64
        };
        (0..self.slots.len()).filter(is_spent).map(|slot| self.slots[slot].clone()).collect()
    }

    fn effects(&self, draft: &Draft) -> Vec<Literal> {
        let effect = |(index, slot): (usize, &Literal)| match slot.symbol {
            _ if (draft.add | draft.delete) >> index & 1 == 0 => None,
            Symbol::Is(predicate) if draft.delete >> index & 1 == 1 => {
                Some(Literal { symbol: Symbol::Not(predicate), ..slot.clone() })
            }
            _ => Some(slot.clone()),
        };
        let mut effects: Vec<_> = self.slots.iter().enumerate().filter_map(effect).collect();
        effects.sort();
        effects
    }
}

fn members(group: u32, drafts: usize) -> impl Iterator<Item = usize> {
    (0..drafts).filter(move |draft| group >> draft & 1 == 1)
}

/// Each draft's share of `total` runs. Where an effect already held, several explain a run, and
/// expectation maximisation shares it out.
fn chances(groups: &Groups, drafts: usize, total: f64) -> Vec<f64> {
    let overlaps = groups.keys().any(|group| group.count_ones() > 1);
    let rounds = if overlaps { EM_ROUNDS } else { 1 };
    let mut chances = vec![1.0; drafts];
    for _ in 0..rounds {
        let mut next = vec![0.0; drafts];
        for (&group, count) in groups {
            let sum: f64 = members(group, drafts).map(|draft| chances[draft]).sum();
            for draft in members(group, drafts) {
                next[draft] += count / total * chances[draft] / sum;
            }
        }
        chances = next;
    }
    chances
}

/// The log-likelihood of `count` events at their own frequency among `total`.
pub(super) fn ln_share(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * (count / total).ln() } else { 0.0 }
}

/// Joins changes into outcomes, and keeps those that beat calling them noise.
///
/// The smallest changes go first. Otherwise an accident could be joined to runs that it merely does
/// not contradict, because its effect already held in them, and be credited with them all.
fn drafts(seen: &[(Change, usize)]) -> Vec<Draft> {
    let mut singles = Vec::from_iter(seen.iter().map(|&(change, runs)| Draft::of(change, runs)));
    singles.sort_by_key(|it| (it.add | it.delete).count_ones());
    // For each slot, the runs that made it true and those that made it false.
    let mut showings = [[0; 2]; Slots::BITS as usize];
    for single in &singles {
        single.effects().for_each(|(slot, side)| showings[slot][side] += single.runs);
    }
    singles.retain(|it| it.effects().all(|(slot, side)| showings[slot][side] >= LEAST_SHOWINGS));
    let mut drafts: Vec<Draft> = Vec::new();
    for alone in &singles {
        let joined =
            (0..drafts.len()).filter_map(|index| Some((index, drafts[index].joined(*alone)?)));
        match joined.min_by_key(|(_, joined)| std::cmp::Reverse(joined.runs)) {
            Some((index, joined)) => drafts[index] = joined,
            None => drafts.push(*alone),
        }
    }
    drafts.sort_by_key(|draft| std::cmp::Reverse(draft.runs));
    // As noise a run would share in the chance of all the rare ones, which is worth about 2 nats.
    drafts.retain(|draft| draft.runs as f64 * (-LN_NOISE_SPREAD - 2.0) > draft.penalty());
    drafts.truncate(MAX_OUTCOMES);
    drafts
}

/// A changed atom in terms of variables. One object that no variable names becomes a blank.
fn slot_of(case: Case, atom: usize, bound: &[usize], variables: &[Term]) -> Option<Literal> {
    let (predicate, objects) = case.universe.meaning(atom);
    let (mut symbol, mut terms) = (Symbol::Is(predicate), Vec::new());
    for (place, object) in objects[..case.universe.arity(predicate)].iter().enumerate() {
        match (bound.iter().position(|other| other == object), symbol) {
            (Some(variable), _) => terms.push(variables[variable].clone()),
            (None, Symbol::Is(_)) => symbol = Symbol::No(Pattern { predicate, blank: place }),
            (None, _) => return None,
        }
    }
    Some(Literal { symbol, terms })
}

fn is_set(slot: &Literal, case: Case, state: &State, bound: &[usize]) -> bool {
    let objects = slot.objects(case).expect("the variables are bound");
    match slot.symbol {
        Symbol::No(pattern) => {
            case.universe.fillers(state, pattern, objects[0]).any(|other| !bound.contains(&other))
        }
        symbol => symbol.holds(case.universe, state, objects),
    }
}
