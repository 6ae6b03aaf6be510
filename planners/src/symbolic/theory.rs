//! All that was learned in symbols, and what can be asked of it without an env.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_vfs::{Reading, Scale};

use super::planner::Intent;
use super::rules::{self, RuleSet};
use super::sketch::{self, Sketch};
use super::strips::{Outcomes, Outset, Pddl, Task, relaxed_costs};
use super::universe::{State, Universe};
use crate::Walk;

/// [Snapped](Walk::snapped) walks among one set of objects.
#[derive(Clone, Debug)]
pub struct Log {
    /// Of the axes of `Z`, such as `stack(a, b)`. One that is never run is a fact to reason with.
    pub names: Vec<String>,
    pub walks: Vec<Walk>,
}

impl Log {
    fn check(&self) -> Result<()> {
        let count = self.names.len();
        for Walk { states, skills, .. } in &self.walks {
            ensure!(
                states.len() == skills.len() + 1,
                "{} skill runs need {} states, not {}",
                skills.len(),
                skills.len() + 1,
                states.len()
            );
            ensure!(
                states.iter().all(|state| state.len() >= count)
                    && skills.iter().all(|&it| it < count),
                "a walk does not fit its {count} skills"
            );
            let is_reading = |value: &f32| Reading::ALL.map(Reading::value).contains(value);
            ensure!(
                states.iter().flat_map(|state| &state[..count]).all(is_reading),
                "a walk has values other than 0, 0.5 and 1: snap it first"
            );
        }
        Ok(())
    }
}

/// A start and a goal, with any objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    names: Vec<String>,
    readings: Vec<f32>,
    goal: Vec<usize>,
}

impl Problem {
    /// `goal` has the skills that are to be done.
    pub fn new(names: Vec<String>, values: &[f32], scale: Scale, goal: Vec<usize>) -> Result<Self> {
        let count = names.len();
        ensure!(values.len() == count, "expected {count} values, got {}", values.len());
        for (name, value) in names.iter().zip(values) {
            ensure!(
                (0.0..=1.0).contains(value),
                "the value of `{name}` is {value}, outside [0, 1]"
            );
        }
        ensure!(!goal.is_empty(), "the goal is empty");
        ensure!(goal.iter().all(|&skill| skill < count), "the goal names no skill of the {count}");
        Ok(Self { names, readings: scale.snap(values), goal })
    }

    /// By name: the skills that are done, and those to be done. The rest read "cannot".
    pub fn named(names: Vec<String>, done: &[String], goal: &[String]) -> Result<Self> {
        let numbers: super::Map<_, _> = names.iter().zip(0..).collect();
        let find = |name| {
            numbers.get(name).copied().with_context(|| format!("there is no skill {name:?}"))
        };
        let mut values = vec![0.0; names.len()];
        for name in done {
            values[find(name)?] = 1.0;
        }
        let goal = goal.iter().map(find).collect::<Result<_>>()?;
        Self::new(names, &values, Scale::OUTCOME, goal)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }
}

/// Probabilistic rules for some skills, and any sketches that were learned on them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Theory {
    pub(super) rules: RuleSet,
    pub(super) sketches: Vec<Sketch>,
}

impl Theory {
    pub fn learn(logs: &[Log]) -> Result<Self> {
        logs.iter().try_for_each(Log::check)?;
        ensure!(
            logs.iter().flat_map(|log| &log.walks).any(|walk| !walk.skills.is_empty()),
            "there are no skill runs to learn rules from"
        );
        Ok(Self { rules: rules::learn(logs)?, sketches: Vec::new() })
    }

    /// Refuses names of skills that it has no rules for.
    pub fn check(&self, names: &[String]) -> Result<()> {
        self.universe(names).map(drop)
    }

    /// Calls "`skill` is done" by a name of its own, such as `holding` for `pick`.
    pub fn name_outcome(&mut self, skill: &str, name: &str) -> Result<()> {
        let vocabulary = &mut self.rules.vocabulary;
        let family = vocabulary.families.iter().position(|family| family.name == skill);
        let family = family.with_context(|| format!("the rules know no skill {skill:?}"))?;
        vocabulary.predicates[family].name = name.into();
        Ok(())
    }

    /// Learns a sketch that solves these small problems by searches of `width`, or says why
    /// there is none. It replaces any sketch for goals of the same skills.
    pub fn learn_sketch(&mut self, problems: &[Problem], width: usize) -> Result<()> {
        let tasks =
            problems.iter().map(|problem| self.task(problem)).collect::<Result<Vec<_>>>()?;
        let sketch = sketch::learn(&self.rules.vocabulary, &tasks, width)?;
        self.sketches.retain(|old| !old.suits(&tasks[0].0));
        self.sketches.push(sketch);
        Ok(())
    }

    /// For snapped values with these names, a function from readings and a skill to the readings
    /// after its likeliest outcome.
    pub fn predictor(
        &self,
        names: &[String],
    ) -> Result<impl Fn(&[f32], usize) -> Result<Vec<f32>> + use<'_>> {
        let universe = self.universe(names)?;
        Ok(move |readings: &[f32], skill| {
            let count = universe.skills.len();
            ensure!(
                readings.len() == count && skill < count,
                "expected one of {count} skills and a value for each"
            );
            Ok(self.rules.predict(&universe, readings, skill))
        })
    }

    /// The skills that the symbolic planner would run if each had its likeliest outcome.
    pub fn solve(&self, problem: &Problem) -> Result<Option<Vec<usize>>> {
        self.skills(problem, |task, outset| Some(Intent::choose(self, task, outset)?.steps))
    }

    /// Like [`solve`](Self::solve), but it fails where no sketch gives the next subgoal.
    pub fn solve_by_sketch(&self, problem: &Problem) -> Result<Option<Vec<usize>>> {
        self.skills(problem, |task, outset| {
            let mut suited = self.sketches.iter().filter(|sketch| sketch.suits(task));
            suited.find_map(|sketch| Some(sketch.next_subgoal(task, outset)?.1))
        })
    }

    pub fn pddl(&self, problem: &Problem) -> Result<Pddl> {
        let (Task { outcomes, universe, .. }, _) = self.task(problem)?;
        Ok(Pddl::new(&self.rules, outcomes, universe, &problem.readings, &problem.goal))
    }

    /// The plan of [`solve`](Self::solve), as actions of the [PDDL](Self::pddl) domain.
    pub fn pddl_plan(&self, problem: &Problem) -> Result<Option<String>> {
        let (pddl, (task, start)) = (self.pddl(problem)?, self.task(problem)?);
        let steps =
            follow(&task, start, |task, outset| Some(Intent::choose(self, task, outset)?.steps));
        let line = |step: usize| {
            let step = &task.steps[step];
            pddl.line(&task.operators[step.operator], &step.objects)
        };
        Ok(steps.map(|steps| steps.into_iter().map(line).collect()))
    }

    fn skills(&self, problem: &Problem, next: impl Leg) -> Result<Option<Vec<usize>>> {
        let (task, start) = self.task(problem)?;
        let steps = follow(&task, start, next);
        Ok(steps.map(|steps| steps.into_iter().map(|step| task.steps[step].skill).collect()))
    }

    fn universe(&self, names: &[String]) -> Result<Universe> {
        Universe::new(&self.rules.vocabulary, names)
    }

    fn task(&self, Problem { names, readings, goal }: &Problem) -> Result<(Task, State)> {
        let universe = self.universe(names)?;
        let mut task = Task::new(&self.rules, Outcomes::Dependable, universe, readings, goal)?;
        let costs = relaxed_costs(&task, &task.state(readings), None);
        if task.goal.iter().any(|&atom| costs[atom].is_none()) {
            task = Task::new(&self.rules, Outcomes::Likeliest, task.universe, readings, goal)?;
        }
        let start = task.state(readings);
        Ok((task, start))
    }
}

/// Gives the steps to the next subgoal.
trait Leg: Fn(&Task, &Outset) -> Option<Vec<usize>> {}
impl<F: Fn(&Task, &Outset) -> Option<Vec<usize>>> Leg for F {}

fn follow(task: &Task, mut state: State, next: impl Leg) -> Option<Vec<usize>> {
    let (mut plan, mut seen) = (Vec::new(), HashSet::new());
    while !task.is_solved(&state) {
        // Sketches never go in circles, but an ordering that changes with the state may.
        let is_new = seen.insert(state.clone());
        let outset = Outset::plain(task, state);
        let steps = if is_new { next(task, &outset)? } else { Intent::whole(task, &outset)?.steps };
        state = steps.iter().fold(outset.state, |state, &step| task.steps[step].applied(&state));
        plan.extend(steps);
    }
    Some(plan)
}

impl fmt::Display for Theory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.rules)?;
        let vocabulary = &self.rules.vocabulary;
        self.sketches.iter().try_for_each(|sketch| write!(f, "\n{}", sketch.describe(vocabulary)))
    }
}
