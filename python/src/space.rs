//! A value space over a user's env and skills.
//!
//! Their observations and actions stay in Python, whatever their types. An action here is only the
//! number of the skill that is to act, and callbacks read the adapter's latest observation.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use valuespace::compose::{self, Budget, Callback, Skill, State};
use valuespace::gym::Action;

use crate::bridge::PythonEnv;
use crate::convert::{Fallible, matrix, one_of, planner_named, planning, watcher};
use crate::theory::{Problem, Theory};

/// A name, a value, a success check and the most steps.
type Description = (String, Option<Py<PyAny>>, Option<Py<PyAny>>, usize);

/// It never changes, so calls on it may nest and overlap.
#[pyclass(frozen)]
pub struct ValueSpace(compose::ValueSpace);

fn callback<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>>(
    function: Py<PyAny>,
) -> Callback<T> {
    Arc::new(move |_| Ok(Python::attach(|py| function.bind(py).call0()?.extract())?))
}

#[pymethods]
impl ValueSpace {
    #[new]
    fn new(skills: Vec<Description>, can_rest: bool) -> Fallible<Self> {
        let rest = can_rest.then_some(Action::Discrete(skills.len()));
        let skill = |(index, (name, value, success, max_steps)): (usize, Description)| Skill {
            name,
            policy: Arc::new(move |_| Ok(Action::Discrete(index))),
            value: value.map(callback),
            success: success.map(callback),
            max_steps,
        };
        Ok(Self(compose::ValueSpace::new(
            skills.into_iter().enumerate().map(skill).collect(),
            rest,
        )?))
    }

    /// With no `state`, it learns only the values.
    fn learned(
        &self,
        adapter: &Bound<PyAny>,
        state: Option<&str>,
        budget: (usize, usize, u64),
        progress: Option<Py<PyAny>>,
    ) -> Fallible<Self> {
        let mut space = self.0.clone();
        let (mut env, mut watch) = (PythonEnv::new(adapter)?, watcher(progress));
        let (runs, updates, seed) = budget;
        let budget = Budget { runs, updates, seed };
        let state =
            state.map(|state| one_of("state", state, &State::ALL, State::name)).transpose()?;
        adapter.py().detach(|| match state {
            Some(state) => space.learn(&mut env, state, budget, &mut watch),
            None => space.learn_values(&mut env, budget, &mut watch),
        })?;
        Ok(Self(space))
    }

    fn values(&self, observation: PyReadonlyArray1<f32>) -> Fallible<Vec<f32>> {
        Ok(self.0.values(&observation.as_array().to_vec())?)
    }

    fn plan(
        &self,
        observation: PyReadonlyArray1<f32>,
        goal: Vec<String>,
        planner: (String, bool),
        seed: u64,
    ) -> Fallible<Option<Vec<String>>> {
        Ok(self.0.look_ahead(&observation.as_array().to_vec(), &goal, planning(planner)?, seed)?)
    }

    fn run(
        &self,
        adapter: &Bound<PyAny>,
        goal: Vec<String>,
        planner: &str,
        seed: u64,
        max_runs: usize,
    ) -> Fallible<Rollout> {
        Ok(Rollout(self.0.run(
            &mut PythonEnv::new(adapter)?,
            &goal,
            planner_named(planner)?,
            seed,
            max_runs,
        )?))
    }

    fn theory(&self) -> Fallible<Theory> {
        Ok(Theory(self.0.theory()?.clone()))
    }

    fn with_theory(&self, theory: &Theory) -> Fallible<Self> {
        let mut space = self.0.clone();
        space.set_theory(theory.0.clone())?;
        Ok(Self(space))
    }

    fn problem(&self, observation: PyReadonlyArray1<f32>, goal: Vec<String>) -> Fallible<Problem> {
        Ok(Problem(self.0.problem(&observation.as_array().to_vec(), &goal)?))
    }

    fn needs_observations(&self) -> bool {
        self.0.needs_observations()
    }

    fn layout(&self) -> Option<&str> {
        self.0.layout.as_deref()
    }

    fn save(&self, path: PathBuf, layout: String) -> Fallible<()> {
        let mut space = self.0.clone();
        space.layout = Some(layout);
        Ok(space.save(&path)?)
    }

    fn loaded(&self, path: PathBuf) -> Fallible<Self> {
        let mut space = self.0.clone();
        space.load(&path)?;
        Ok(Self(space))
    }
}

/// One episode of a `ValueSpace`.
#[pyclass(frozen, module = "valuespace")]
pub struct Rollout(compose::Rollout);

#[pymethods]
impl Rollout {
    /// By the goal's success checks where it has them, else by its values.
    #[getter]
    fn success(&self) -> bool {
        self.0.success
    }

    /// Why the episode ended, in words.
    #[getter]
    fn ending(&self) -> &str {
        &self.0.ending
    }

    /// The sum of the env's rewards.
    #[getter]
    fn reward(&self) -> f32 {
        self.0.reward
    }

    /// The names of the skills that ran, in order.
    #[getter]
    fn skills(&self) -> Vec<&str> {
        self.0.runs.iter().map(|run| self.0.names[run.skill].as_str()).collect()
    }

    /// `[env steps + 1, skills]`
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        matrix(py, self.0.values.concat(), self.0.names.len())
    }

    /// Writes each value over time, with the skill runs shaded, as an SVG file.
    fn plot(&self, path: PathBuf) -> Fallible<()> {
        Ok(compose::PLOT.write(&path, self.0.to_svg()?.as_bytes())?)
    }

    fn _repr_svg_(&self) -> Fallible<String> {
        Ok(self.0.to_svg()?)
    }

    fn __repr__(&self) -> String {
        let success = if self.0.success { "True" } else { "False" };
        format!(
            "Rollout(success={success}, skills={:?}, ending={:?})",
            self.skills(),
            self.0.ending
        )
    }
}
