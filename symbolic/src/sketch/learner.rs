//! Learns a sketch from small problems (Drexler, Seipp and Geffner, 2022): the fewest rules, then
//! the simplest features, then the fewest words.
//!
//! The paper rules out cycles in the examples. Here rules must end by their form, so they do in
//! any scene. Constraints come one at a time, from running the last candidate on the problems.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use fixedbitset::FixedBitSet;

use super::features::{Feature, Scene};
use super::formula::{Formula, Pair, Size};
use super::width::{self, MAX_WIDTH};
use super::{Rule, Sketch, Traits, goal_predicates, pool};
use crate::Map;
use crate::strips::{Outset, Task};
use crate::universe::{State, Vocabulary};

const MAX_RULES: usize = 5;
/// A sketch that keeps to shortest plans may have one more rule, and features that are this much
/// more complex. One that needs more has learned the examples by heart.
const THRIFT_ALLOWANCE: usize = 2;
/// Over all the problems.
const MAX_STATES: usize = 300_000;
/// The states of each problem on which features are told apart and rules are tried.
const SAMPLES: usize = 120;
/// The candidates that may fail before a search for rules gives up.
const MAX_ROUNDS: usize = 300;
/// The constraints that one failed candidate may add.
const FAULTS_PER_ROUND: usize = 2;

pub fn learn(vocabulary: &Vocabulary, problems: &[(Task, State)], width: usize) -> Result<Sketch> {
    ensure!(width <= MAX_WIDTH, "a sketch's width is from 0 to {MAX_WIDTH}, not {width}");
    let goal =
        goal_predicates(&problems.first().context("a sketch needs problems to learn from")?.0);
    let (mut examples, mut room) = (Vec::new(), MAX_STATES);
    for (index, (task, start)) in problems.iter().enumerate() {
        ensure!(
            goal_predicates(task) == goal,
            "the goal of problem {index} has other skills than the first"
        );
        let example = Example::new(task, start, room).with_context(|| {
            format!("the problems have over {MAX_STATES} states in all: use fewer objects")
        })?;
        room -= example.states.len();
        examples.push(example);
    }
    let samples = examples.iter().flat_map(|Example { scene, states, .. }| {
        states.iter().step_by(states.len().div_ceil(SAMPLES)).map(move |state| (scene, state))
    });
    let features = pool::generate(vocabulary, &samples.collect::<Vec<_>>());
    let mut learner = Learner { examples, features, width, is_thrifty: false };
    let (mut rules, complexity) = learner.fewest(MAX_RULES, None)?.with_context(|| {
        format!(
            "found no sketch of width {width} with up to {MAX_RULES} rules: try a greater width"
        )
    })?;
    learner.is_thrifty = true;
    if let Some((thrifty, _)) =
        learner.fewest(rules.len() + 1, Some(complexity + THRIFT_ALLOWANCE))?
    {
        rules = thrifty;
    }

    let is_used = |&feature: &usize| rules.iter().any(|rule| rule.0[feature].0 != 0);
    let used: Vec<usize> = (0..learner.features.len()).filter(is_used).collect();
    rules.iter_mut().for_each(|rule| rule.0 = used.iter().map(|&it| rule.0[it]).collect());
    let features = used.iter().map(|&it| learner.features[it].clone()).collect();
    Ok(Sketch { width, goal, features, rules })
}

/// Every state that one problem can reach. The first is its start.
struct Example<'a> {
    task: &'a Task,
    scene: Scene<'a>,
    states: Vec<State>,
    numbers: Map<State, usize>,
    /// The fewest steps to the goal from each state.
    remaining: Vec<Option<usize>>,
    /// For the states visited so far: those that a search finds, with their depths.
    nearby: Map<usize, Vec<(usize, usize)>>,
    measures: Map<usize, Vec<u32>>,
}

impl<'a> Example<'a> {
    /// `None` if there are more states than `room`.
    fn new(task: &'a Task, start: &State, room: usize) -> Option<Self> {
        let (mut states, mut sources) = (vec![start.clone()], vec![Vec::new()]);
        let (mut numbers, mut index) = (Map::from_iter([(start.clone(), 0)]), 0);
        while let Some(state) = states.get(index).cloned() {
            for step in task.applicable(&state) {
                let next =
                    *numbers.entry(task.steps[step].applied(&state)).or_insert_with_key(|next| {
                        states.push(next.clone());
                        sources.push(Vec::new());
                        states.len() - 1
                    });
                sources[next].push(index);
            }
            if states.len() > room {
                return None;
            }
            index += 1;
        }
        let mut remaining: Vec<_> =
            states.iter().map(|it| task.is_solved(it).then_some(0)).collect();
        let mut queue: VecDeque<_> =
            (0..states.len()).filter(|&it| remaining[it].is_some()).collect();
        while let Some(state) = queue.pop_front() {
            for &source in &sources[state] {
                if remaining[source].is_none() {
                    remaining[source] = remaining[state].map(|steps| steps + 1);
                    queue.push_back(source);
                }
            }
        }
        let (nearby, measures) = Default::default();
        Some(Self { task, scene: Scene::new(task), states, numbers, remaining, nearby, measures })
    }

    fn visit(&mut self, state: usize, features: &[Feature], width: usize) {
        if self.nearby.contains_key(&state) {
            return;
        }
        let (outset, mut nearby) =
            (Outset::plain(self.task, self.states[state].clone()), Vec::new());
        width::search(self.task, &outset, width, |next, depth| {
            nearby.push((self.numbers[next], depth));
            None::<()>
        });
        for other in nearby.iter().map(|it| it.0).chain([state]) {
            self.measures
                .entry(other)
                .or_insert_with(|| self.scene.measure(features, &self.states[other]));
        }
        self.nearby.insert(state, nearby);
    }

    fn pair(&self, from: usize, to: usize) -> Pair {
        let both = self.measures[&from].iter().zip(&self.measures[&to]);
        both.map(|(&before, &after)| Traits::between(before, after)).collect()
    }
}

struct Learner<'a> {
    examples: Vec<Example<'a>>,
    features: Vec<Feature>,
    width: usize,
    /// Whether every subgoal from a problem's start must lie on a shortest plan.
    is_thrifty: bool,
}

impl Learner<'_> {
    /// The smallest sketch with the fewest rules, and the summed complexity of its features.
    fn fewest(
        &mut self,
        max_rules: usize,
        max_complexity: Option<usize>,
    ) -> Result<Option<(Vec<Rule>, usize)>> {
        for count in 1..=max_rules {
            let mut formula =
                Formula::new(count, self.features.iter().map(Feature::complexity).collect())?;
            let mut limits = [max_complexity, None];
            let Some(mut best) = self.working(&mut formula, limits)? else { continue };
            for size in [Size::Features, Size::Wording] {
                loop {
                    limits[size as usize] = Some(formula.size(size, &best) - 1);
                    let Some(smaller) = self.working(&mut formula, limits)? else { break };
                    best = smaller;
                }
                limits[size as usize] = Some(formula.size(size, &best));
            }
            let complexity = formula.size(Size::Features, &best);
            return Ok(Some((best, complexity)));
        }
        Ok(None)
    }

    /// Rules that solve every problem.
    fn working(
        &mut self,
        formula: &mut Formula,
        limits: [Option<usize>; 2],
    ) -> Result<Option<Vec<Rule>>> {
        for _ in 0..MAX_ROUNDS {
            let Some(rules) = formula.solve(limits)? else { break };
            let mut faults = 0;
            let passes: &[bool] = if self.is_thrifty { &[true, false] } else { &[false] };
            for &is_thrifty in passes {
                for example in 0..self.examples.len() {
                    if faults < FAULTS_PER_ROUND {
                        faults += usize::from(self.correct(example, is_thrifty, &rules, formula)?);
                    }
                }
            }
            if faults == 0 {
                return Ok(Some(rules));
            }
        }
        Ok(None)
    }

    /// Runs `rules` on one problem, every way that ties could fall. At the first fault, it adds a
    /// constraint against that and returns true.
    fn correct(
        &mut self,
        example: usize,
        is_thrifty: bool,
        rules: &[Rule],
        formula: &mut Formula,
    ) -> Result<bool> {
        let example = &mut self.examples[example];
        // Any state may be a start in a larger problem, but thrift is only asked from the real one.
        let starts = if is_thrifty { 1 } else { example.states.len() };
        let stride = starts.div_ceil(SAMPLES);
        let mut queue: VecDeque<_> =
            (0..starts).step_by(stride).filter(|&it| example.remaining[it].is_some()).collect();
        let mut seen = FixedBitSet::with_capacity(example.states.len());
        while let Some(state) = queue.pop_front() {
            if example.remaining[state] == Some(0) || seen.put(state) {
                continue;
            }
            example.visit(state, &self.features, self.width);
            let Example { remaining, nearby, measures, .. } = &*example;
            let is_sound = |&&(next, depth): &&(usize, usize)| {
                remaining[next]
                    .is_some_and(|left| !is_thrifty || Some(depth + left) == remaining[state])
            };
            let is_accepted = |(next, _): &&(usize, usize)| {
                rules.iter().any(|rule| rule.accepts(&measures[&state], &measures[next]))
            };
            let accepted: Vec<_> = nearby[&state].iter().filter(is_accepted).collect();
            let nearest = accepted.iter().take_while(|it| it.1 == accepted[0].1);
            let unsound = nearest.clone().find(|it| !is_sound(it));
            if !accepted.is_empty() && unsound.is_none() {
                queue.extend(nearest.map(|it| it.0));
                continue;
            }
            let mut remedies = Vec::new();
            if let Some((next, _)) = unsound {
                remedies.push(formula.verdict(example.pair(state, *next), false)?);
            }
            let sooner = nearby[&state].iter().filter(|it| unsound.is_none_or(|bad| it.1 < bad.1));
            for &(next, _) in sooner.filter(is_sound) {
                remedies.push(formula.verdict(example.pair(state, next), true)?);
            }
            formula.require(remedies)?;
            return Ok(true);
        }
        Ok(false)
    }
}
