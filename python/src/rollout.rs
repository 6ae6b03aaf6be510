use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use numpy::PyArray2;
use pyo3::prelude::*;
use valuespace::compose;

use crate::bridge::PythonEnv;
use crate::convert::{Fallible, matrix};

/// An episode of a `ValueSpace` that is under way.
#[pyclass]
pub struct Playing(Mutex<Option<(compose::Playing, PythonEnv)>>);

impl Playing {
    pub fn new(playing: compose::Playing, env: PythonEnv) -> Self {
        Self(Some((playing, env)).into())
    }

    fn slot(&mut self) -> &mut Option<(compose::Playing, PythonEnv)> {
        self.0.get_mut().expect("no call has panicked")
    }

    fn parts(&mut self) -> Result<&mut (compose::Playing, PythonEnv)> {
        self.slot().as_mut().context("the episode is over")
    }
}

#[pymethods]
impl Playing {
    fn step(&mut self) -> Fallible<bool> {
        let (playing, env) = self.parts()?;
        Ok(playing.step(env)?)
    }

    /// The skills' names, and those of them that the goal names.
    fn legend(&mut self) -> Fallible<(Vec<String>, Vec<usize>)> {
        let (playing, _) = self.parts()?;
        let (names, axes) = (playing.values().0, playing.controller().goal().axes());
        Ok((names.to_vec(), axes.filter(|&axis| axis < names.len()).collect()))
    }

    /// The values, and the running skill with those that are planned after it.
    fn moment(&mut self) -> Fallible<(Vec<f32>, Vec<usize>)> {
        let (playing, _) = self.parts()?;
        let plan = playing.controller().plan().map(|plan| plan.skills.clone());
        Ok((playing.values().1.to_vec(), plan.unwrap_or_default()))
    }

    fn finish(
        &mut self,
        observations: Py<PyAny>,
        actions: Py<PyAny>,
        info: Py<PyAny>,
    ) -> Fallible<Rollout> {
        let (playing, _) = self.slot().take().context("the episode is over")?;
        Ok(Rollout { rollout: playing.finish()?, observations, actions, info })
    }
}

/// One episode of a `ValueSpace`.
#[pyclass(frozen, module = "valuespace")]
pub struct Rollout {
    rollout: compose::Rollout,
    /// In the env's own types. There is one more than there are actions.
    #[pyo3(get)]
    observations: Py<PyAny>,
    #[pyo3(get)]
    actions: Py<PyAny>,
    /// The `info` of the env's last step.
    #[pyo3(get)]
    info: Py<PyAny>,
}

#[pymethods]
impl Rollout {
    /// By the goal's success checks where it has them, else by its values.
    #[getter]
    fn success(&self) -> bool {
        self.rollout.success
    }

    /// Why the episode ended, in words.
    #[getter]
    fn ending(&self) -> String {
        self.rollout.ending.to_string()
    }

    /// `done`, `no_plan`, `out_of_runs`, `terminated` or `truncated`.
    #[getter]
    fn status(&self) -> &str {
        self.rollout.ending.name()
    }

    /// The sum of the env's rewards.
    #[getter]
    fn reward(&self) -> f32 {
        self.rollout.reward
    }

    /// The names of the skills that ran, in order.
    #[getter]
    fn skills(&self) -> Vec<&str> {
        self.runs().into_iter().map(|(name, ..)| name).collect()
    }

    /// For each run: its skill, and where its slice of `actions` starts and stops.
    #[getter]
    fn runs(&self) -> Vec<(&str, usize, usize)> {
        let compose::Rollout { names, runs, .. } = &self.rollout;
        runs.iter().map(|run| (&*names[run.skill], run.start, run.start + run.steps)).collect()
    }

    /// The skill of each column of `values`.
    #[getter]
    fn names(&self) -> &[String] {
        &self.rollout.names
    }

    /// `[env steps + 1, skills]`
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        matrix(py, self.rollout.values.concat(), self.rollout.names.len().max(1))
    }

    /// Writes each value over time, with the skill runs shaded, as an SVG file.
    fn plot(&self, path: PathBuf) -> Fallible<()> {
        Ok(compose::PLOT.write(&path, self.rollout.to_svg()?.as_bytes())?)
    }

    fn _repr_svg_(&self) -> Fallible<String> {
        Ok(self.rollout.to_svg()?)
    }

    fn __repr__(&self) -> String {
        let success = if self.success() { "True" } else { "False" };
        format!(
            "Rollout(success={success}, skills={:?}, ending={:?})",
            self.skills(),
            self.ending()
        )
    }
}
