//! All that was learned in symbols, and what can be asked of it without an env.

mod stored;

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_vfs::{Formula, Reading, Scale};

use super::intent::{Intent, follow};
use super::log::Log;
use super::rules::{self, RuleSet};
use super::sketch::{self, Sketch};
use super::strips::{Outcomes, Outset, Pddl, Task};
use super::universe::{State, Universe};

/// A start and a goal, with any objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    names: Vec<String>,
    readings: Vec<f32>,
    goal: Formula<usize>,
}

impl Problem {
    /// `goal` says which skills are to be done.
    pub fn new(
        names: Vec<String>,
        values: &[f32],
        scale: Scale,
        goal: Formula<usize>,
    ) -> Result<Self> {
        let count = names.len();
        ensure!(values.len() == count, "expected {count} values, got {}", values.len());
        for (name, value) in names.iter().zip(values) {
            ensure!(
                (0.0..=1.0).contains(value),
                "the value of `{name}` is {value}, outside [0, 1]"
            );
        }
        ensure!(goal.literals().next().is_some(), "the goal is empty");
        ensure!(
            goal.literals().all(|(&skill, _)| skill < count),
            "the goal names no skill of the {count}"
        );
        Ok(Self { names, readings: scale.snap(values), goal })
    }

    /// By name: the skills that read "done", those that read "can", and those to be done.
    pub fn named(
        names: Vec<String>,
        done: &[String],
        can: &[String],
        goal: &[String],
    ) -> Result<Self> {
        let numbers: super::Map<_, _> = names.iter().zip(0..).collect();
        let find = |name| {
            numbers.get(name).copied().with_context(|| format!("there is no skill {name:?}"))
        };
        let mut values = vec![0.0; names.len()];
        for (names, reading) in [(can, Reading::Can), (done, Reading::Done)] {
            for name in names {
                values[find(name)?] = reading.value();
            }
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
#[serde(try_from = "stored::Stored")]
pub struct Theory {
    pub(super) rules: RuleSet,
    pub(super) sketches: Vec<Sketch>,
}

impl Theory {
    pub fn learn(logs: &[Log]) -> Result<Self> {
        logs.iter().try_for_each(Log::check)?;
        let rules = rules::learn(logs)?;
        ensure!(
            rules.runs > 0,
            "there are no skill runs to learn rules from: a run counts only if its skill read \"can\" before it"
        );
        let theory = Self { rules, sketches: Vec::new() };
        debug_assert!(theory.check_numbers().is_ok(), "it could not be loaded again");
        Ok(theory)
    }

    /// Refuses names of skills that it has no rules for.
    pub fn check(&self, names: &[String]) -> Result<()> {
        self.universe(names).map(drop)
    }

    /// Calls "`skill` is done" by a name of its own, such as `holding` for `pick`.
    pub fn name_outcome(&mut self, skill: &str, name: &str) -> Result<()> {
        let vocabulary = &mut self.rules.vocabulary;
        let schema = vocabulary.schemas.iter().position(|schema| schema.name == skill);
        let schema = schema.with_context(|| format!("the rules know no skill {skill:?}"))?;
        vocabulary.predicates[schema].name = name.into();
        Ok(())
    }

    /// Learns a sketch that solves these small problems by searches of `width`, or says why
    /// there is none. It replaces any sketch for goals of the same skills.
    pub fn learn_sketch(&mut self, problems: &[Problem], width: usize) -> Result<()> {
        let task = |(index, problem): (usize, &Problem)| {
            ensure!(
                problem.goal.is_plain(),
                "the goal of problem {index} has `or` or `not`, which sketches cannot express"
            );
            let course = self.course(problem)?;
            let (task, _) =
                course.with_context(|| format!("by the rules, problem {index} has no plan"))?;
            self.task(problem, task.outcomes)
        };
        let tasks = problems.iter().enumerate().map(task).collect::<Result<Vec<_>>>()?;
        let sketch = sketch::learn(&self.rules.vocabulary, &tasks, width)?;
        self.sketches.retain(|old| !old.suits(&tasks[0].0));
        self.sketches.push(sketch);
        debug_assert!(self.check_numbers().is_ok(), "it could not be loaded again");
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

    /// The skills that the symbolic planner would run if each had the outcome that it counts on.
    pub fn solve(&self, problem: &Problem) -> Result<Option<Vec<usize>>> {
        Ok(self.course(problem)?.map(skills))
    }

    /// Like [`solve`](Self::solve), but it fails where no sketch gives the next subgoal.
    pub fn solve_by_sketch(&self, problem: &Problem) -> Result<Option<Vec<usize>>> {
        let course = self.course_by(problem, |task, outset| {
            let mut suited = self.sketches.iter().filter(|sketch| sketch.suits(task));
            suited.find_map(|sketch| Some(sketch.next_subgoal(task, outset)?.1))
        });
        Ok(course?.map(skills))
    }

    /// It leaves out the rules that often fail, unless the problem needs them.
    pub fn pddl(&self, problem: &Problem) -> Result<Pddl> {
        let outcomes = self.course(problem)?.map_or(Outcomes::Likeliest, |(task, _)| task.outcomes);
        let Problem { names, readings, goal } = problem;
        Pddl::new(&self.rules, outcomes, self.universe(names)?, readings, goal)
    }

    /// The plan of [`solve`](Self::solve), as actions of the [PDDL](Self::pddl) domain.
    pub fn pddl_plan(&self, problem: &Problem) -> Result<Option<String>> {
        let pddl = self.pddl(problem)?;
        Ok(self.course(problem)?.map(|(task, steps)| {
            let steps = steps.into_iter().map(|step| &task.steps[step]);
            steps.map(|step| pddl.line(&task.operators[step.operator], &step.objects)).collect()
        }))
    }

    fn course(&self, problem: &Problem) -> Result<Option<Course>> {
        self.course_by(problem, |task, outset| Some(self.intent(task, outset)?.steps))
    }

    /// `next` gives the steps to the next subgoal.
    fn course_by(
        &self,
        problem: &Problem,
        next: impl Fn(&Task, &Outset) -> Option<Vec<usize>>,
    ) -> Result<Option<Course>> {
        for outcomes in Outcomes::IN_TURN {
            let (task, start) = self.task(problem, outcomes)?;
            if let Some(steps) = follow(&task, start, &next) {
                return Ok(Some((task, steps)));
            }
        }
        Ok(None)
    }

    pub(crate) fn intent(&self, task: &Task, outset: &Outset) -> Option<Intent> {
        Intent::choose(&self.rules, &self.sketches, task, outset)
    }

    fn universe(&self, names: &[String]) -> Result<Universe> {
        Universe::new(&self.rules.vocabulary, names)
    }

    fn task(&self, problem: &Problem, outcomes: Outcomes) -> Result<(Task, State)> {
        let Problem { names, readings, goal } = problem;
        let task = Task::new(&self.rules, outcomes, self.universe(names)?, readings, goal)?;
        let start = task.state(readings);
        Ok((task, start))
    }
}

/// A task, and steps that solve it.
type Course = (Task, Vec<usize>);

fn skills((task, steps): Course) -> Vec<usize> {
    steps.into_iter().map(|step| task.steps[step].skill).collect()
}

impl fmt::Display for Theory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.rules)?;
        let vocabulary = &self.rules.vocabulary;
        self.sketches.iter().try_for_each(|sketch| write!(f, "\n{}", sketch.describe(vocabulary)))
    }
}
