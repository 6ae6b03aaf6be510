//! The likeliest-outcome model as plain STRIPS in PDDL, and plans in the form that planners print.

use anyhow::{Context, Result, ensure};

use super::{Atom, Operator, Outcomes, operators};
use crate::symbolic::Map;
use crate::symbolic::rules::{RuleSet, Symbol};
use crate::symbolic::universe::{State, Universe};

const VARIABLES: [&str; 4] = ["?x", "?y", "?z", "?w"];
/// Words that PDDL readers keep for themselves, and the two that this file brings.
const RESERVED: [&str; 24] = [
    "and", "or", "not", "imply", "exists", "forall", "when", "either", "object", "number",
    "define", "domain", "problem", "at", "over", "start", "end", "all", "always", "sometime",
    "increase", "decrease", "assign", "differ",
];

/// Makes names that are legal in PDDL and differ from one another, whatever users called things.
struct Namer(Vec<String>);

impl Namer {
    fn name(&mut self, wish: &str) -> String {
        let legal = |it: char| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' };
        let mut stem: String = wish.to_ascii_lowercase().chars().map(legal).collect();
        if !stem.starts_with(|it: char| it.is_ascii_alphabetic()) {
            stem.insert(0, 'x');
        }
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}-{count}")));
        let name = names.find(|name| !self.0.contains(name)).expect("the names never run out");
        self.0.push(name.clone());
        name
    }
}

/// A domain and a problem for other planners.
pub struct Pddl {
    universe: Universe,
    state: State,
    goal: Vec<usize>,
    objects: Vec<String>,
    operators: Vec<(Operator, String)>,
    /// With their names and arities.
    symbols: Vec<(Symbol, String, usize)>,
    /// For a family that does not apply to all objects, the predicate that says where it does.
    offers: Map<usize, String>,
}

impl Pddl {
    pub(in crate::symbolic) fn new(
        rules: &RuleSet,
        outcomes: Outcomes,
        universe: Universe,
        readings: &[f32],
        goal: &[usize],
    ) -> Self {
        let (vocabulary, mut namer) = (&rules.vocabulary, Namer(RESERVED.map(Into::into).into()));
        let objects = universe.objects.iter().map(|object| namer.name(object)).collect();
        let operators = operators(rules, outcomes);
        let mut symbols: Vec<_> = (0..vocabulary.predicates.len()).map(Symbol::Is).collect();
        symbols.extend(operators.iter().flat_map(|it| &it.needs).map(|atom| atom.symbol));
        symbols.sort();
        symbols.dedup();
        let name = |predicate: usize| &vocabulary.predicates[predicate].name;
        let describe = |symbol| match symbol {
            Symbol::Is(predicate) => (name(predicate).clone(), vocabulary.arity(predicate)),
            Symbol::Not(predicate) => {
                (format!("not-{}", name(predicate)), vocabulary.arity(predicate))
            }
            Symbol::No(pattern) => {
                match (name(pattern.predicate), vocabulary.arity(pattern.predicate)) {
                    (name, 2) if pattern.blank == 1 => (format!("{name}-nothing"), 1),
                    (name, arity) => (format!("nothing-{name}"), arity - 1),
                }
            }
        };
        let symbols = (symbols.into_iter().map(|symbol| (symbol, describe(symbol))))
            .map(|(symbol, (wish, arity))| (symbol, namer.name(&wish), arity))
            .collect();
        let mut offers = Map::default();
        for (index, family) in vocabulary.families.iter().enumerate() {
            let count = universe.objects.len();
            let all = [1, count, count * count.saturating_sub(1)][family.arity];
            if universe.skills.iter().filter(|skill| skill.family == index).count() < all {
                offers.insert(index, namer.name(&format!("offers-{}", family.name)));
            }
        }
        let named = |operator: Operator| {
            let name = namer.name(&vocabulary.families[operator.family].name);
            (operator, name)
        };
        let operators = operators.into_iter().map(named).collect();
        let (state, goal) = (universe.state(readings), goal.to_vec());
        Self { universe, state, goal, objects, operators, symbols, offers }
    }

    /// STRIPS cannot say "for all", so an effect on every object lists them, as constants.
    fn has_constants(&self) -> bool {
        self.operators.iter().any(|(operator, _)| !operator.clears.is_empty())
    }

    fn symbol(&self, symbol: Symbol, terms: &[&str]) -> String {
        let (_, name, arity) =
            self.symbols.iter().find(|it| it.0 == symbol).expect("all are listed");
        list(name, &terms[..*arity])
    }

    fn offer(&self, family: usize, terms: &[&str]) -> Option<String> {
        Some(list(self.offers.get(&family)?, &terms[..self.universe.arity(family)]))
    }

    fn named(&self, objects: &[usize]) -> Vec<&str> {
        objects.iter().filter_map(|&object| Some(self.objects.get(object)?.as_str())).collect()
    }

    pub fn domain(&self) -> String {
        let mut text = String::from("(define (domain valuespace)\n  (:requirements :strips)\n");
        if self.has_constants() {
            text += &format!("  {}\n", list(":constants", &self.objects));
        }
        let predicates = (self.symbols.iter().map(|it| self.symbol(it.0, &VARIABLES)))
            .chain((0..self.symbols.len()).filter_map(|family| self.offer(family, &VARIABLES)))
            .chain([list("differ", &VARIABLES[..2])]);
        text += &format!("  (:predicates\n    {})\n", Vec::from_iter(predicates).join("\n    "));
        for (operator, name) in &self.operators {
            text += &self.action(operator, name);
        }
        text + ")\n"
    }

    fn action(&self, operator: &Operator, name: &str) -> String {
        let atom = |atom: &Atom| {
            self.symbol(
                atom.symbol,
                &Vec::from_iter(atom.variables.iter().map(|&it| VARIABLES[it])),
            )
        };
        let differences = (0..operator.variables).flat_map(|second| {
            (0..second).map(move |first| list("differ", &[VARIABLES[first], VARIABLES[second]]))
        });
        let needs = (self.offer(operator.family, &VARIABLES).into_iter())
            .chain(differences)
            .chain(operator.needs.iter().map(atom));
        let cleared = operator.clears.iter().flat_map(|&(pattern, anchor)| {
            self.objects.iter().map(move |object| {
                let terms = pattern.filled(object.as_str(), VARIABLES[anchor.unwrap_or(0)]);
                self.symbol(Symbol::Is(pattern.predicate), &terms)
            })
        });
        let deletes = operator.deletes.iter().map(atom).chain(cleared).map(|it| list("not", &[it]));
        format!(
            "\n  ; It works with chance {:.3}.\n  (:action {name}\n    :parameters ({})\n    :precondition {}\n    :effect {})\n",
            operator.chance,
            VARIABLES[..operator.variables].join(" "),
            list("and", &Vec::from_iter(needs)),
            list("and", &Vec::from_iter(operator.adds.iter().map(atom).chain(deletes))),
        )
    }

    pub fn problem(&self) -> String {
        let (count, mut facts) = (self.objects.len(), Vec::new());
        let tuples = |arity: usize| {
            (0..count.pow(arity as u32)).map(move |it| [it % count.max(1), it / count.max(1)])
        };
        for &(symbol, _, arity) in &self.symbols {
            let holding = tuples(arity).filter(|&it| symbol.holds(&self.universe, &self.state, it));
            facts.push(Vec::from_iter(holding.map(|it| self.symbol(symbol, &self.named(&it)))));
        }
        let skills = self.universe.skills.iter();
        facts.push(
            skills.filter_map(|it| self.offer(it.family, &self.named(&it.objects))).collect(),
        );
        let pairs = tuples(2).filter(|[a, b]| a != b);
        facts.push(pairs.map(|pair| list("differ", &self.named(&pair))).collect());
        let lines = facts.iter().flat_map(|facts| facts.chunks(4)).map(|line| line.join(" "));
        let goal = self.goal.iter().map(|&skill| self.universe.skills[skill]);
        let goal = goal.map(|it| self.symbol(Symbol::Is(it.family), &self.named(&it.objects)));
        format!(
            "(define (problem task)\n  (:domain valuespace)\n  {}\n  (:init\n    {})\n  (:goal {}))\n",
            list(":objects", if self.has_constants() { &[] } else { &self.objects[..] }),
            Vec::from_iter(lines).join("\n    "),
            list("and", &Vec::from_iter(goal)),
        )
    }

    /// One line of a plan.
    pub(in crate::symbolic) fn line(&self, used: &Operator, objects: &[usize]) -> String {
        let is_used = |(it, _): &&(Operator, _)| (it.rule, it.outcome) == (used.rule, used.outcome);
        let (_, name) = self.operators.iter().find(is_used).expect("the plan is for this domain");
        list(name, &self.named(objects)) + "\n"
    }

    /// The skills of a plan with one action on each line, as `(pick red)` or `pick(red)`.
    pub fn read_plan(&self, text: &str) -> Result<Vec<usize>> {
        let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
        let actions = lines.map(|(index, line)| (index, action_in(line)));
        let read = |(index, line)| self.skill(line).with_context(|| format!("line {}", index + 1));
        actions.filter(|(_, line)| !line.is_empty()).map(read).collect()
    }

    fn skill(&self, line: &str) -> Result<usize> {
        let line = line.to_ascii_lowercase();
        let is_gap = |it: char| it.is_whitespace() || "(),".contains(it);
        let mut words = line.split(is_gap).filter(|word| !word.is_empty());
        let action = words.next().unwrap_or_default();
        let (operator, _) = self.operators.iter().find(|it| it.1 == action).with_context(|| {
            let names: Vec<_> = self.operators.iter().map(|it| it.1.as_str()).collect();
            format!("\"{action:.40}\" is none of the actions {}", names.join(", "))
        })?;
        let object = |word: &str| {
            let found = self.objects.iter().position(|object| object == word);
            found.with_context(|| {
                format!("\"{word:.40}\" is none of the objects {}", self.objects.join(", "))
            })
        };
        let objects = words.map(object).collect::<Result<Vec<_>>>()?;
        let (expected, arity) = (operator.variables, self.universe.arity(operator.family));
        ensure!(
            objects.len() == expected,
            "`{action}` takes {expected} object(s), not {}",
            objects.len()
        );
        let mut skills = self.universe.skills.iter();
        skills
            .position(|it| it.family == operator.family && it.objects[..arity] == objects[..arity])
            .with_context(|| format!("`{action}` does not apply to these objects"))
    }
}

/// Without any comment, and the step number and duration of `0: (pick red) [1]` or `1. pick(red)`.
fn action_in(line: &str) -> &str {
    let action = line.split([';', '[']).next().unwrap_or_default();
    let is_numbering = |it: char| it.is_ascii_digit() || it.is_whitespace() || ".:".contains(it);
    // No action's name starts with a digit. A number alone is left, to be refused.
    Some(action.trim_start_matches(is_numbering))
        .filter(|it| !it.is_empty())
        .unwrap_or(action)
        .trim()
}

fn list(head: &str, items: &[impl AsRef<str>]) -> String {
    items.iter().fold(format!("({head}"), |text, item| text + " " + item.as_ref()) + ")"
}
