//! Rules as STRIPS operators: positive preconditions, added atoms and deleted atoms.
//!
//! Negations and invented predicates become symbols of their own. Where an operator's effect on
//! one of those is not certain, it is taken to be false, so a plan never rests on a guess.

mod pddl;
mod route;
mod task;

pub use self::pddl::Pddl;
pub(super) use self::route::{Outset, cheapest_route, relaxed_costs, relaxed_price};
pub(super) use self::task::Task;
use super::rules::{Literal, Outcome, Rule, RuleSet, Symbol};
use super::universe::Pattern;
use valuespace_planners::risk;

/// In hundredths of a skill run.
pub(super) type Cost = u32;

pub(super) fn cost(runs: f32) -> Cost {
    (100.0 * runs).round() as Cost
}

/// A rule is dependable if it works at least this often, for each time that its skill's best does.
const DEPENDABLE_SHARE: f32 = 0.8;
/// Below this share, an outcome is a fluke that no plan should wait for.
const LUCKY_SHARE: f32 = 0.1;

/// Which outcomes become operators. Each choice is tried only where the one before has no plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcomes {
    /// The likeliest of each dependable rule. A planner that ignores costs then takes no gamble.
    Dependable,
    Likeliest,
    /// For goals that only luck can reach.
    Lucky,
}

impl Outcomes {
    pub const IN_TURN: [Self; 3] = [Self::Dependable, Self::Likeliest, Self::Lucky];
}

/// A symbol applied to an operator's variables.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Atom {
    pub symbol: Symbol,
    pub variables: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Operator {
    pub schema: usize,
    pub rule: usize,
    pub outcome: usize,
    /// The skill's arguments and then the rule's references, all different objects.
    pub variables: usize,
    pub chance: f32,
    pub needs: Vec<Atom>,
    pub adds: Vec<Atom>,
    pub deletes: Vec<Atom>,
    /// Patterns that are deleted for every object, with the variable of their anchor.
    pub clears: Vec<(Pattern, Option<usize>)>,
    /// Those of them whose negations are added, because the goal asks for such.
    pub denies: Vec<(Pattern, Option<usize>)>,
}

impl Operator {
    /// One run, and a multiple of −ln of its chance.
    pub fn cost(&self) -> Cost {
        cost(1.0 + risk(self.chance))
    }

    /// The symbols that it makes true of some objects.
    pub fn added(&self) -> impl Iterator<Item = Symbol> {
        let denied = self.denies.iter().map(|(pattern, _)| Symbol::Not(pattern.predicate));
        self.adds.iter().map(|atom| atom.symbol).chain(denied)
    }
}

/// They keep track of the symbols that any of them needs, and of the `wanted` ones.
pub(super) fn operators(rules: &RuleSet, outcomes: Outcomes, wanted: &[Symbol]) -> Vec<Operator> {
    let mut operators = Vec::new();
    for schema in 0..rules.vocabulary.schemas.len() {
        let own = rules.rules.iter().enumerate().filter(|(_, rule)| rule.schema == schema);
        let all: Vec<Operator> = own
            .flat_map(|(index, rule)| {
                let changing =
                    (0..rule.outcomes.len()).filter(|&it| !rule.outcomes[it].effects.is_empty());
                changing.map(move |outcome| operator(rules, index, outcome))
            })
            .collect();
        // A skill that mostly fails still has its best chance.
        let best = all.iter().map(|operator| operator.chance).fold(0.0, f32::max);
        let best_one = all.iter().find(|it| it.chance == best).map(|it| (it.rule, it.outcome));
        operators.extend(all.into_iter().filter(|operator| {
            let is_likeliest = operator.outcome == 0 && rules.rules[operator.rule].afforded >= 0.5;
            Some((operator.rule, operator.outcome)) == best_one
                || match outcomes {
                    Outcomes::Dependable => {
                        is_likeliest && operator.chance >= DEPENDABLE_SHARE * best
                    }
                    Outcomes::Likeliest => is_likeliest,
                    Outcomes::Lucky => operator.chance >= LUCKY_SHARE * best,
                }
        }));
    }
    let needed: Vec<Symbol> = operators
        .iter()
        .flat_map(|it| &it.needs)
        .map(|it| it.symbol)
        .chain(wanted.iter().copied())
        .collect();
    let is_tracked =
        |atom: &Atom| matches!(atom.symbol, Symbol::Is(_)) || needed.contains(&atom.symbol);
    for operator in &mut operators {
        operator.adds.retain(is_tracked);
        operator.deletes.retain(is_tracked);
        operator.denies.retain(|(pattern, _)| wanted.contains(&Symbol::Not(pattern.predicate)));
    }
    operators
}

fn operator(rules: &RuleSet, index: usize, outcome: usize) -> Operator {
    let Rule { schema, scope, afforded, outcomes, .. } = &rules.rules[index];
    let atom = |literal: &Literal| Atom {
        symbol: literal.symbol,
        variables: scope.numbers(literal).collect(),
    };
    let mut needs: Vec<Atom> =
        scope.restrictions().iter().chain(&scope.context).map(atom).collect();
    // A context may only imply what is held, and a plan must know it to count on the hand being free.
    for spent in outcomes[outcome].spends.iter().map(atom) {
        let is_unique = rules.unique.iter().any(|it| spent.symbol == Symbol::Is(it.predicate));
        if is_unique && !needs.contains(&spent) {
            needs.push(spent);
        }
    }
    let (mut adds, mut deletes, mut clears) = (Vec::new(), Vec::new(), Vec::new());
    for effect in outcomes[outcome].effects.iter().map(atom) {
        let with = |symbol| Atom { symbol, variables: effect.variables.clone() };
        let vacancies = |predicate: usize| {
            let patterns = rules.unique.iter().filter(move |it| it.predicate == predicate);
            patterns.map(|&pattern| Atom {
                symbol: Symbol::No(pattern),
                variables: Vec::from_iter(effect.variables.get(1 - pattern.blank).copied()),
            })
        };
        match effect.symbol {
            Symbol::Is(predicate) => {
                deletes.extend(vacancies(predicate).chain([with(Symbol::Not(predicate))]));
                adds.push(effect.clone());
            }
            Symbol::Not(predicate) => {
                // Only an atom that surely held leaves its pattern empty.
                let held = with(Symbol::Is(predicate));
                adds.extend(vacancies(predicate).filter(|_| needs.contains(&held)));
                adds.push(effect.clone());
                deletes.push(held);
            }
            Symbol::No(pattern) => clears.push((pattern, effect.variables.first().copied())),
        }
    }
    // A skill that is done does not run, so its side effects cannot be had from there.
    let undone = Atom {
        symbol: Symbol::Not(*schema),
        variables: (0..rules.vocabulary.arity(*schema)).collect(),
    };
    let is_side_effect = |atom: &Atom| matches!(atom.symbol, Symbol::Is(other) if other != *schema);
    if adds.iter().any(is_side_effect) && !needs.contains(&undone) {
        needs.push(undone);
    }
    adds.retain(|atom| !deletes.contains(atom));
    // An outcome that only clears fewer patterns leaves all that a plan could count on.
    let effects = &outcomes[outcome].effects;
    let is_as_good = |other: &&Outcome| {
        other.effects.iter().all(|effect| effects.contains(effect))
            && effects
                .iter()
                .all(|it| matches!(it.symbol, Symbol::No(_)) || other.effects.contains(it))
    };
    let chance = afforded * outcomes.iter().filter(is_as_good).map(|it| it.chance).sum::<f32>();
    let variables = scope.variables.len();
    Operator {
        schema: *schema,
        rule: index,
        outcome,
        variables,
        chance,
        needs,
        adds,
        deletes,
        denies: clears.clone(),
        clears,
    }
}
