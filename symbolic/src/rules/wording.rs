//! Rules as text for people.

use std::fmt::{self, Display};

use super::{Literal, Outcome, Rule, RuleSet, Symbol};
use crate::universe::applied;

const VARIABLES: [&str; 4] = ["X", "Y", "Z", "W"];

impl RuleSet {
    /// `terms` are the words for the symbol's arguments.
    fn symbol(&self, symbol: Symbol, terms: &[&str]) -> String {
        let atom = |predicate: usize, terms: &[&str]| {
            let arity = self.vocabulary.arity(predicate);
            applied(&self.vocabulary.predicates[predicate].name, &terms[..arity])
        };
        match symbol {
            Symbol::Is(predicate) => atom(predicate, terms),
            Symbol::Not(predicate) => format!("not {}", atom(predicate, terms)),
            Symbol::No(pattern) => {
                let terms = pattern.filled("_", terms.first().copied().unwrap_or_default());
                format!("no {}", atom(pattern.predicate, &terms))
            }
        }
    }

    fn literals(&self, rule: &Rule, literals: &[Literal]) -> String {
        let words = literals.iter().map(|literal| {
            let variables = rule.scope.numbers(literal).map(|number| VARIABLES[number]);
            self.symbol(literal.symbol, &variables.collect::<Vec<_>>())
        });
        words.collect::<Vec<_>>().join(", ")
    }

    /// The skill, its references and its context.
    fn premise(&self, rule: &Rule) -> String {
        let schema = &self.vocabulary.schemas[rule.schema];
        let mut text = applied(&schema.name, &VARIABLES[..schema.arity]);
        for (word, literals) in [("where", &rule.scope.restrictions()), ("if", &rule.scope.context)]
        {
            if !literals.is_empty() {
                text += &format!(" {word} {}", self.literals(rule, literals));
            }
        }
        text
    }

    fn effects(&self, rule: &Rule, outcome: &Outcome) -> String {
        if outcome.effects.is_empty() {
            "no change".into()
        } else {
            self.literals(rule, &outcome.effects)
        }
    }

    /// A rule with one of its outcomes, on one line.
    pub fn summary(&self, rule: usize, outcome: usize) -> String {
        let rule = &self.rules[rule];
        let outcome = &rule.outcomes[outcome];
        format!(
            "{} gives {} ({:.2})",
            self.premise(rule),
            self.effects(rule, outcome),
            outcome.chance
        )
    }
}

impl Display for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Rules learned from {} skill runs: {}.", self.runs, self.rules.len())?;
        writeln!(f, "Where none applies, a skill reads \"cannot\" and changes nothing.")?;
        let contexts = self.rules.iter().flat_map(|rule| &rule.scope.context);
        let mut invented: Vec<_> = contexts.map(|literal| literal.symbol).collect();
        invented.retain(|symbol| matches!(symbol, Symbol::No(_)));
        invented.sort();
        invented.dedup();
        if !invented.is_empty() {
            writeln!(f, "\nInvented predicates, which hold when no object fills the blank:")?;
        }
        for symbol in invented {
            writeln!(f, "  {}", self.symbol(symbol, &VARIABLES))?;
        }
        for rule in &self.rules {
            writeln!(f, "\n{}", self.premise(rule))?;
            let share = 100.0 * rule.afforded;
            writeln!(f, "  reads \"can\" {share:.0}% of the time; of {} runs:", rule.runs)?;
            for outcome in &rule.outcomes {
                writeln!(f, "  {:.3}  {}", outcome.chance, self.effects(rule, outcome))?;
            }
            let explained: f32 = rule.outcomes.iter().map(|outcome| outcome.chance).sum();
            writeln!(f, "  {:.3}  noise", (1.0 - explained).max(0.0))?;
        }
        Ok(())
    }
}
