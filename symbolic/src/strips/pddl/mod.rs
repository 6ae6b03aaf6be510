//! The likeliest-outcome model as plain STRIPS in PDDL. Only a goal may need more than that.

mod names;
mod plans;

use anyhow::{Result, ensure};
use valuespace_vfs::Formula;

use self::names::Namer;
use super::{Atom, Operator, Outcomes, operators};
use crate::Map;
use crate::rules::{RuleSet, Symbol};
use crate::universe::{Pattern, State, Universe};

const VARIABLES: [&str; 4] = ["?x", "?y", "?z", "?w"];
/// For the actions of one operator, times the objects that each lists.
const MAX_LISTED: usize = 5_000_000;

/// An operator, with objects pinned to some of its variables.
///
/// An effect such as "?x is near nothing but ?y" lists the atoms that it deletes. Planners disagree
/// about an atom that is both added and deleted, and LPG drops an action even if a deleted atom only
/// repeats an argument. So there is one action for each ?x and ?y, which lists the other objects.
struct Action {
    operator: usize,
    pins: Vec<(usize, usize)>,
    name: String,
}

/// A domain and a problem for other planners.
pub struct Pddl {
    universe: Universe,
    state: State,
    goal: Formula<usize>,
    objects: Vec<String>,
    operators: Vec<(Operator, String)>,
    actions: Vec<Action>,
    /// If any action pins objects: for each object, the predicate that holds of it alone.
    identities: Vec<String>,
    /// With their names and arities.
    symbols: Vec<(Symbol, String, usize)>,
    /// For a schema that does not apply to all objects, the predicate that says where it does.
    offers: Map<usize, String>,
}

impl Pddl {
    pub(crate) fn new(
        rules: &RuleSet,
        outcomes: Outcomes,
        universe: Universe,
        readings: &[f32],
        goal: &Formula<usize>,
    ) -> Result<Self> {
        let (vocabulary, mut namer) = (&rules.vocabulary, Namer::new());
        let objects: Vec<_> = universe.objects.iter().map(|object| namer.name(object)).collect();
        let operators = operators(rules, outcomes, &[]);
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
        for (index, schema) in vocabulary.schemas.iter().enumerate() {
            let count = universe.objects.len();
            let all = [1, count, count * count.saturating_sub(1)][schema.arity];
            if universe.skills.iter().filter(|skill| skill.schema == index).count() < all {
                offers.insert(index, namer.name(&format!("offers-{}", schema.name)));
            }
        }
        let named = |operator: Operator| {
            let name = namer.name(&vocabulary.schemas[operator.schema].name);
            (operator, name)
        };
        let operators: Vec<_> = operators.into_iter().map(named).collect();
        let actions = actions(&operators, &objects, &mut namer)?;
        let pinned = objects.iter().filter(|_| actions.iter().any(|it| !it.pins.is_empty()));
        let identities = pinned.map(|object| namer.name(&format!("is-{object}"))).collect();
        let (state, goal) = (universe.state(readings), goal.clone());
        Ok(Self { universe, state, goal, objects, operators, actions, identities, symbols, offers })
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

    fn offer(&self, schema: usize, terms: &[&str]) -> Option<String> {
        Some(list(self.offers.get(&schema)?, &terms[..self.universe.arity(schema)]))
    }

    fn named(&self, objects: &[usize]) -> Vec<&str> {
        objects.iter().filter_map(|&object| Some(self.objects.get(object)?.as_str())).collect()
    }

    fn requirements(&self) -> Vec<&str> {
        let has_not = self.goal.literals().any(|(_, sign)| !sign);
        let has_or = self.goal.conjuncts().iter().any(|part| matches!(part, Formula::Or(_)));
        let beyond = [
            has_not.then_some(":negative-preconditions"),
            has_or.then_some(":disjunctive-preconditions"),
        ];
        [":strips"].into_iter().chain(beyond.into_iter().flatten()).collect()
    }

    /// A part of the goal.
    fn condition(&self, formula: &Formula<usize>) -> String {
        match formula {
            Formula::Literal(skill, sign) => {
                let skill = self.universe.skills[*skill];
                let atom = self.symbol(Symbol::Is(skill.schema), &self.named(&skill.objects));
                if *sign { atom } else { list("not", &[atom]) }
            }
            Formula::And(parts) => self.joined("and", parts),
            Formula::Or(parts) => self.joined("or", parts),
        }
    }

    fn joined(&self, word: &str, parts: &[Formula<usize>]) -> String {
        list(word, &Vec::from_iter(parts.iter().map(|part| self.condition(part))))
    }

    pub fn domain(&self) -> String {
        let requirements = list(":requirements", &self.requirements());
        let mut text = format!("(define (domain valuespace)\n  {requirements}\n");
        if self.has_constants() {
            text += &format!("  {}\n", list(":constants", &self.objects));
        }
        let predicates = (self.symbols.iter().map(|it| self.symbol(it.0, &VARIABLES)))
            .chain((0..self.symbols.len()).filter_map(|schema| self.offer(schema, &VARIABLES)))
            .chain(self.identities.iter().map(|name| list(name, &VARIABLES[..1])))
            .chain([list("differ", &VARIABLES[..2])]);
        text += &format!("  (:predicates\n    {})\n", Vec::from_iter(predicates).join("\n    "));
        text.extend(self.actions.iter().map(|action| self.action(action)));
        text + ")\n"
    }

    fn action(&self, Action { operator, pins, name }: &Action) -> String {
        let (operator, _) = &self.operators[*operator];
        let atom = |atom: &Atom| {
            self.symbol(
                atom.symbol,
                &Vec::from_iter(atom.variables.iter().map(|&it| VARIABLES[it])),
            )
        };
        let differences = (0..operator.variables).flat_map(|second| {
            (0..second).map(move |first| list("differ", &[VARIABLES[first], VARIABLES[second]]))
        });
        let needs = (self.offer(operator.schema, &VARIABLES).into_iter())
            .chain(
                pins.iter().map(|&(it, object)| list(&self.identities[object], &[VARIABLES[it]])),
            )
            .chain(differences)
            .chain(operator.needs.iter().map(atom));
        let cleared = operator.clears.iter().flat_map(|&(pattern, anchor)| {
            let is_spared = move |object| {
                spared(operator, pattern, anchor).any(|variable| pins.contains(&(variable, object)))
            };
            (0..self.objects.len()).filter(move |&it| !is_spared(it)).map(move |object| {
                let terms =
                    pattern.filled(self.objects[object].as_str(), VARIABLES[anchor.unwrap_or(0)]);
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
            skills.filter_map(|it| self.offer(it.schema, &self.named(&it.objects))).collect(),
        );
        facts.push(
            self.identities.iter().zip(&self.objects).map(|(is, it)| list(is, &[it])).collect(),
        );
        let pairs = tuples(2).filter(|[a, b]| a != b);
        facts.push(pairs.map(|pair| list("differ", &self.named(&pair))).collect());
        let lines = facts.iter().flat_map(|facts| facts.chunks(4)).map(|line| line.join(" "));
        format!(
            "(define (problem task)\n  (:domain valuespace)\n  {}\n  (:init\n    {})\n  (:goal {}))\n",
            list(":objects", if self.has_constants() { &[] } else { &self.objects[..] }),
            Vec::from_iter(lines).join("\n    "),
            self.joined("and", self.goal.conjuncts()),
        )
    }
}

/// The variables of the atoms that `operator` adds, though it clears their pattern.
fn spared(
    operator: &Operator,
    pattern: Pattern,
    anchor: Option<usize>,
) -> impl Iterator<Item = usize> {
    let is_cleared = move |atom: &&Atom| {
        atom.symbol == Symbol::Is(pattern.predicate)
            && atom.variables.get(1 - pattern.blank).copied() == anchor
    };
    operator.adds.iter().filter(is_cleared).flat_map(|atom| atom.variables.iter().copied())
}

fn actions(
    operators: &[(Operator, String)],
    objects: &[String],
    namer: &mut Namer,
) -> Result<Vec<Action>> {
    let (mut actions, count) = (Vec::new(), objects.len());
    for (index, (operator, name)) in operators.iter().enumerate() {
        let is_spared = |variable: &usize| {
            let mut clears = operator.clears.iter();
            clears.any(|&(pattern, anchor)| {
                spared(operator, pattern, anchor).any(|it| it == *variable)
            })
        };
        let pinned: Vec<usize> = (0..operator.variables).filter(is_spared).collect();
        let choices = count.pow(pinned.len() as u32);
        ensure!(
            choices * count <= MAX_LISTED,
            "with {count} objects, `{name}` is too long to write in STRIPS: export fewer objects"
        );
        for choice in 0..choices {
            let objects_in_turn = (0..).map(|place| choice / count.pow(place) % count);
            let pins: Vec<_> = pinned.iter().copied().zip(objects_in_turn).collect();
            if (1..pins.len()).any(|last| pins[..last].iter().any(|it| it.1 == pins[last].1)) {
                continue;
            }
            let wish = pins.iter().fold(name.clone(), |wish, pin| wish + "-" + &objects[pin.1]);
            let name = if pins.is_empty() { wish } else { namer.name(&wish) };
            actions.push(Action { operator: index, pins, name });
        }
    }
    Ok(actions)
}

fn list(head: &str, items: &[impl AsRef<str>]) -> String {
    items.iter().fold(format!("({head}"), |text, item| text + " " + item.as_ref()) + ")"
}
