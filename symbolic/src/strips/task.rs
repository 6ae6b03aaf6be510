//! Operators applied to the objects of one scene, for one goal.

use std::cell::OnceCell;

use anyhow::{Result, ensure};
use valuespace_vfs::Formula;

use super::{Atom, Cost, Operator, Outcomes, operators};
use crate::rules::{RuleSet, Symbol};
use crate::universe::{Objects, Pattern, State, Universe, Vocabulary};

/// The ways to bind operators' variables that are tried, and those that are kept.
const MAX_BINDINGS: usize = 50_000_000;
const MAX_STEPS: usize = 2_000_000;

/// An operator with objects for its variables.
pub struct Step {
    pub operator: usize,
    pub skill: usize,
    pub objects: Vec<usize>,
    pub cost: Cost,
    pub needs: Vec<usize>,
    pub adds: Vec<usize>,
    pub deletes: Vec<usize>,
}

impl Step {
    pub fn applied(&self, state: &State) -> State {
        let mut next = state.clone();
        self.deletes.iter().for_each(|&atom| next.remove(atom));
        self.adds.iter().for_each(|&atom| next.insert(atom));
        next
    }
}

/// Its states number atoms as the universe does, and then go on with those of other symbols.
/// They leave out the predicates that have no bearing on the goal.
pub struct Task {
    pub universe: Universe,
    pub outcomes: Outcomes,
    pub operators: Vec<Operator>,
    pub steps: Vec<Step>,
    /// Over atoms. It has no `not`, since a negation is an atom of its own.
    pub goal: Formula<usize>,
    /// The symbols that bear on the goal, with their atoms.
    symbols: Vec<(Symbol, std::ops::Range<usize>)>,
    pub atom_count: usize,
    /// The atoms that no operator changes, and which of them held when the steps were made.
    fixed: State,
    fixed_and_true: State,
    /// For each atom, the steps that are only looked at when it holds; last, those that always are.
    triggered: Vec<Vec<usize>>,
    needing: OnceCell<Vec<Vec<usize>>>,
}

impl Task {
    /// `goal` says which skills are to be done.
    pub fn new(
        rules: &RuleSet,
        outcomes: Outcomes,
        universe: Universe,
        readings: &[f32],
        goal: &Formula<usize>,
    ) -> Result<Self> {
        let wanted = goal.literals().map(|(&skill, sign)| symbol_of(&universe, skill, sign));
        let wanted = Vec::from_iter(wanted);
        let (operators, relevant) = relevant(operators(rules, outcomes, &wanted), wanted);
        let (count, mut atom_count) = (universe.objects.len(), universe.atom_count());
        let mut atoms = |symbol| {
            let size = match symbol {
                Symbol::Is(predicate) => return universe.atoms(predicate),
                Symbol::Not(predicate) => universe.atoms(predicate).len(),
                Symbol::No(pattern) => count.pow(universe.arity(pattern.predicate) as u32 - 1),
            };
            atom_count += size;
            atom_count - size..atom_count
        };
        let symbols: Vec<_> = relevant.into_iter().map(|symbol| (symbol, atoms(symbol))).collect();
        let mut fixed = State::with_capacity(atom_count);
        for (symbol, atoms) in &symbols {
            let changes = |operator: &Operator| {
                operator.added().any(|added| added == *symbol)
                    || operator.deletes.iter().any(|atom| atom.symbol == *symbol)
                    || operator.clears.iter().any(|it| Symbol::Is(it.0.predicate) == *symbol)
            };
            fixed.set_range(atoms.clone(), !operators.iter().any(changes));
        }
        let mut task = Self {
            goal: Formula::all([]),
            universe,
            outcomes,
            operators,
            steps: Vec::new(),
            symbols,
            atom_count,
            fixed,
            fixed_and_true: State::new(),
            triggered: vec![Vec::new(); atom_count + 1],
            needing: OnceCell::new(),
        };
        task.goal = goal.map_literals(&|&skill, sign| {
            let symbol = symbol_of(&task.universe, skill, sign);
            let atom = task.number(symbol, task.universe.skills[skill].objects);
            Formula::atom(atom.expect("the goal's symbols are relevant"))
        });
        task.fixed_and_true = &task.state(readings) & &task.fixed;
        (0..task.operators.len()).try_for_each(|operator| task.ground(operator))?;
        Ok(task)
    }

    pub fn state(&self, readings: &[f32]) -> State {
        let (plain, count) = (self.universe.state(readings), self.universe.objects.len().max(1));
        let mut state = State::with_capacity(self.atom_count);
        for (symbol, atoms) in &self.symbols {
            let objects =
                |atom: usize| [(atom - atoms.start) % count, (atom - atoms.start) / count];
            state.extend(
                atoms.clone().filter(|&it| symbol.holds(&self.universe, &plain, objects(it))),
            );
        }
        state
    }

    /// Whether its steps still apply, which they do unless someone changed what no skill can.
    pub fn fits(&self, state: &State) -> bool {
        state & &self.fixed == self.fixed_and_true
    }

    pub fn is_solved(&self, state: &State) -> bool {
        self.goal.holds(|&atom| state[atom])
    }

    /// Every atom of the goal, whichever alternative it is in.
    pub fn goal_atoms(&self) -> impl Iterator<Item = usize> {
        self.goal.literals().map(|(&atom, _)| atom)
    }

    /// The atoms of the goal's alternative that is nearest to `state`.
    pub fn alternative(&self, state: &State) -> Vec<usize> {
        self.goal.nearest(|&atom| state[atom]).into_iter().map(|(&atom, _)| atom).collect()
    }

    /// Whether the goal only lists skills that are to be done.
    pub fn has_plain_goal(&self) -> bool {
        self.goal.is_plain() && self.goal_atoms().all(|atom| atom < self.universe.atom_count())
    }

    /// An atom of the goal, in words.
    pub fn describe(&self, vocabulary: &Vocabulary, atom: usize) -> String {
        match self.symbols.iter().find(|(_, atoms)| atoms.contains(&atom)) {
            Some((Symbol::Not(predicate), atoms)) => {
                let denied = self.universe.atoms(*predicate).start + atom - atoms.start;
                format!("not {}", self.universe.describe(vocabulary, denied))
            }
            _ => self.universe.describe(vocabulary, atom),
        }
    }

    pub fn after(&self, state: &State, steps: &[usize]) -> State {
        steps.iter().fold(state.clone(), |state, &step| self.steps[step].applied(&state))
    }

    pub fn applicable(&self, state: &State) -> impl Iterator<Item = usize> {
        (state.ones().chain([self.atom_count]))
            .flat_map(|atom| self.triggered[atom].iter().copied())
            .filter(|&step| self.steps[step].needs.iter().all(|&atom| state[atom]))
    }

    /// For each atom, the steps that need it.
    pub fn needing(&self) -> &[Vec<usize>] {
        self.needing.get_or_init(|| {
            let mut needing = vec![Vec::new(); self.atom_count];
            for (index, step) in self.steps.iter().enumerate() {
                step.needs.iter().for_each(|&atom| needing[atom].push(index));
            }
            needing
        })
    }

    fn number(&self, symbol: Symbol, [a, b]: Objects) -> Option<usize> {
        let (_, atoms) = self.symbols.iter().find(|(other, _)| *other == symbol)?;
        Some(atoms.start + a + b * self.universe.objects.len())
    }

    /// Adds a step for each way to give an operator's variables objects.
    fn ground(&mut self, index: usize) -> Result<()> {
        let Operator { schema, variables, .. } = self.operators[index];
        let count = self.universe.objects.len();
        let arity = self.universe.arity(schema);
        let skills =
            (0..self.universe.skills.len()).filter(|&it| self.universe.skills[it].schema == schema);
        let (skills, choices) = (Vec::from_iter(skills), count.pow((variables - arity) as u32));
        let too_many =
            || format!("with {count} objects the rules apply in too many ways to plan with");
        ensure!(skills.len() * choices <= MAX_BINDINGS, too_many());
        let mut objects = vec![0; variables];
        for (skill, choice) in skills.into_iter().flat_map(|it| (0..choices).map(move |c| (it, c)))
        {
            objects[..arity].copy_from_slice(&self.universe.skills[skill].objects[..arity]);
            for (place, object) in objects[arity..].iter_mut().enumerate() {
                *object = choice / count.pow(place as u32) % count;
            }
            if let Some(step) = self.step(index, skill, &objects) {
                // An atom with more arguments holds less often.
                let plain = step.needs.iter().filter(|&&atom| atom < self.universe.atom_count());
                let arity = |&&atom: &&usize| self.universe.arity(self.universe.meaning(atom).0);
                let trigger = plain.max_by_key(arity).map_or(self.atom_count, |&atom| atom);
                self.triggered[trigger].push(self.steps.len());
                self.steps.push(step);
                ensure!(self.steps.len() <= MAX_STEPS, too_many());
            }
        }
        Ok(())
    }

    /// `None` if it could never be taken.
    fn step(&self, index: usize, skill: usize, objects: &[usize]) -> Option<Step> {
        let operator = &self.operators[index];
        let number = |atom: &Atom| {
            let object = |place: usize| atom.variables.get(place).map_or(0, |&it| objects[it]);
            self.number(atom.symbol, [object(0), object(1)])
        };
        let needs = || operator.needs.iter().filter_map(number);
        if (1..objects.len()).any(|last| objects[..last].contains(&objects[last]))
            || needs().any(|atom| self.fixed[atom] && !self.fixed_and_true[atom])
        {
            return None;
        }
        let fillings = |symbol: fn(usize) -> Symbol| {
            move |&(pattern, anchor): &(Pattern, Option<usize>)| {
                let anchor = anchor.map_or(0, |variable| objects[variable]);
                (0..self.universe.objects.len()).map_while(move |other| {
                    self.number(symbol(pattern.predicate), pattern.filled(other, anchor))
                })
            }
        };
        let cleared = operator.clears.iter().flat_map(fillings(Symbol::Is));
        let deletes = Vec::from_iter(operator.deletes.iter().filter_map(number).chain(cleared));
        let denied = operator.denies.iter().flat_map(fillings(Symbol::Not));
        let denied = denied.filter(|atom| !deletes.contains(atom));
        Some(Step {
            operator: index,
            skill,
            objects: objects.to_vec(),
            cost: operator.cost(),
            needs: needs().filter(|&atom| !self.fixed[atom]).collect(),
            adds: operator.adds.iter().filter_map(number).chain(denied).collect(),
            deletes,
        })
    }
}

/// The symbol for "`skill` is done", or for its negation.
fn symbol_of(universe: &Universe, skill: usize, is_done: bool) -> Symbol {
    let schema = universe.skills[skill].schema;
    if is_done { Symbol::Is(schema) } else { Symbol::Not(schema) }
}

/// The operators that can help towards the wanted symbols, and those with all that they need.
fn relevant(operators: Vec<Operator>, mut symbols: Vec<Symbol>) -> (Vec<Operator>, Vec<Symbol>) {
    let helps = |operator: &Operator, symbols: &[Symbol]| {
        operator.added().any(|symbol| symbols.contains(&symbol))
    };
    let mut known = 0;
    loop {
        symbols.sort();
        symbols.dedup();
        if symbols.len() == known {
            return (operators.into_iter().filter(|it| helps(it, &symbols)).collect(), symbols);
        }
        known = symbols.len();
        let helping = operators.iter().filter(|operator| helps(operator, &symbols));
        let needed: Vec<_> = helping.flat_map(|it| &it.needs).map(|atom| atom.symbol).collect();
        symbols.extend(needed);
    }
}
