//! Learned rules and sketches, and problems to put to them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use numpy::{AllowTypeChange, PyArrayLike1, PyArrayLike2};
use pyo3::prelude::*;
use valuespace::compose::{load_theory, save_theory};
use valuespace::planners::Trajectory;
use valuespace::symbolic::{self, Log};
use valuespace::vfs::{Reading, Scale};

use crate::convert::Fallible;

/// A start and a goal. `skills` are named like `stack(a, b)`, and `can` matters only to rules that
/// have a `can_` predicate.
#[pyclass(frozen, from_py_object, module = "valuespace")]
#[derive(Clone)]
pub struct Problem(pub symbolic::Problem);

#[pymethods]
impl Problem {
    #[new]
    #[pyo3(signature = (skills, *, done, goal, can = Vec::new()))]
    fn new(
        skills: Vec<String>,
        done: Vec<String>,
        goal: Vec<String>,
        can: Vec<String>,
    ) -> Fallible<Self> {
        Ok(Self(symbolic::Problem::named(skills, &done, &can, &goal)?))
    }
}

/// The skills' names, their values before the first run and after each, and the skills that ran.
type Episode<'py> = (Vec<String>, PyArrayLike2<'py, f32, AllowTypeChange>, Vec<String>);

/// Probabilistic rules for some skills, and any sketches. `print` it to read them.
#[pyclass(frozen, module = "valuespace")]
pub struct Theory(pub Arc<symbolic::Theory>);

fn number(names: &[String], name: &str) -> Result<usize> {
    names.iter().position(|it| it == name).with_context(|| format!("there is no skill {name:?}"))
}

fn readings(values: &[f32], names: &[String]) -> Result<Vec<f32>> {
    let count = names.len();
    ensure!(values.len() == count, "expected {count} values, one per skill, got {}", values.len());
    ensure!(values.iter().all(|it| (0.0..=1.0).contains(it)), "values must be from 0 to 1");
    Ok(Scale::OUTCOME.snap(values))
}

#[pymethods]
impl Theory {
    /// Learns rules from episodes, each as `(skills, values, runs)`: the skills' names, their
    /// values `[len(runs) + 1, len(skills)]`, and the names of those that ran. `outcomes` says what
    /// to call a skill's being done, as in `{"pick": "holding"}`.
    #[staticmethod]
    #[pyo3(signature = (episodes, *, outcomes = None))]
    fn learn(
        py: Python,
        episodes: Vec<Episode>,
        outcomes: Option<std::collections::BTreeMap<String, String>>,
    ) -> Fallible<Self> {
        let mut logs: Vec<Log> = Vec::new();
        for (names, values, runs) in episodes {
            let values = values.as_array();
            let states = values.rows().into_iter().map(|row| readings(&row.to_vec(), &names));
            let states = states.collect::<Result<_>>()?;
            let skills = runs.iter().map(|run| number(&names, run)).collect::<Result<_>>()?;
            // Rules take their objects from the skills' names.
            let walk = Trajectory { objects: 0, states, skills };
            match logs.iter_mut().find(|log| log.names == names) {
                Some(log) => log.trajectories.push(walk),
                None => logs.push(Log { names, trajectories: vec![walk] }),
            }
        }
        let mut theory = py.detach(|| symbolic::Theory::learn(&logs))?;
        for (skill, name) in outcomes.unwrap_or_default() {
            theory.name_outcome(&skill, &name)?;
        }
        Ok(Self(theory.into()))
    }

    /// A copy with a sketch that solves these small problems. Width 0 gives a general policy.
    #[pyo3(signature = (problems, *, width = 1))]
    fn with_sketch(&self, py: Python, problems: Vec<Problem>, width: usize) -> Fallible<Self> {
        let mut theory = symbolic::Theory::clone(&self.0);
        let problems: Vec<_> = problems.into_iter().map(|it| it.0).collect();
        py.detach(|| theory.learn_sketch(&problems, width))?;
        Ok(Self(theory.into()))
    }

    /// The skills to run if each has its likeliest outcome, or `None` if it sees no way.
    #[pyo3(signature = (problem, *, sketch_only = false))]
    fn solve(
        &self,
        py: Python,
        problem: &Problem,
        sketch_only: bool,
    ) -> Fallible<Option<Vec<String>>> {
        let solve =
            if sketch_only { symbolic::Theory::solve_by_sketch } else { symbolic::Theory::solve };
        let (plan, names) = (py.detach(|| solve(&self.0, &problem.0))?, problem.0.names());
        Ok(plan.map(|plan| plan.into_iter().map(|skill| names[skill].clone()).collect()))
    }

    /// What each of `skills` reads after the likeliest outcome of `run`.
    fn predict(
        &self,
        skills: Vec<String>,
        values: PyArrayLike1<f32, AllowTypeChange>,
        run: &str,
    ) -> Fallible<Vec<&'static str>> {
        let before = readings(&values.as_array().to_vec(), &skills)?;
        let after = self.0.predictor(&skills)?(&before, number(&skills, run)?)?;
        Ok(after.into_iter().map(|value| Reading::name(Scale::OUTCOME.read(value))).collect())
    }

    /// The texts of a STRIPS domain and of the problem.
    fn pddl(&self, problem: &Problem) -> Fallible<(String, String)> {
        let pddl = self.0.pddl(&problem.0)?;
        Ok((pddl.domain(), pddl.problem()))
    }

    /// The plan of `solve`, as actions of that domain.
    fn pddl_plan(&self, problem: &Problem) -> Fallible<Option<String>> {
        Ok(self.0.pddl_plan(&problem.0)?)
    }

    /// The skills of a plan that another planner made for `pddl(problem)`.
    fn read_plan(&self, problem: &Problem, text: &str) -> Fallible<Vec<String>> {
        let plan = self.0.pddl(&problem.0)?.read_plan(text)?;
        Ok(plan.into_iter().map(|skill| problem.0.names()[skill].clone()).collect())
    }

    fn save(&self, path: PathBuf) -> Fallible<()> {
        Ok(save_theory(&self.0, &path)?)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Fallible<Self> {
        Ok(Self(load_theory(&path)?.into()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
