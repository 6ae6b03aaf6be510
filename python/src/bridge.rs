//! A user's env as an [`Env`], through an adapter in Python that deals with its spaces.

use anyhow::{Result, ensure};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use valuespace::gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

pub struct PythonEnv {
    adapter: Py<PyAny>,
    bounds: Bounds,
    actions: ActionSpace,
    is_graded: bool,
}

impl PythonEnv {
    pub fn new(adapter: &Bound<PyAny>) -> PyResult<Self> {
        let (bounds, is_discrete, count, is_graded): (PyReadonlyArray2<f32>, _, _, _) =
            adapter.call_method0("describe")?.extract()?;
        let bounds = bounds.as_slice()?.as_chunks().0.to_vec();
        let actions =
            if is_discrete { ActionSpace::Discrete(count) } else { ActionSpace::Continuous(count) };
        Ok(Self { adapter: adapter.clone().unbind(), bounds: Bounds(bounds), actions, is_graded })
    }

    fn checked(&self, observation: PyReadonlyArray1<f32>) -> Result<Vec<f32>> {
        let (observation, expected) = (observation.as_array().to_vec(), self.bounds.size());
        ensure!(
            observation.len() == expected,
            "the env's space has {expected} numbers, but it observed {}",
            observation.len()
        );
        ensure!(
            observation.iter().all(|entry| entry.is_finite()),
            "the env's observation is not finite"
        );
        Ok(observation)
    }
}

pub fn to_python(py: Python, action: &Action) -> Py<PyAny> {
    match action {
        Action::Continuous(entries) => PyArray1::from_slice(py, entries).into_any().unbind(),
        Action::Discrete(index) => {
            index.into_pyobject(py).unwrap_or_else(|never| match never {}).into_any().unbind()
        }
    }
}

impl Env for PythonEnv {
    fn observation_space(&self) -> Bounds {
        self.bounds.clone()
    }

    fn action_space(&self) -> ActionSpace {
        self.actions
    }

    fn has_graded_starts(&self) -> bool {
        self.is_graded
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        // Many envs take only 32 bits. Drawn seeds land above 2³¹, clear of those that people choose.
        let seed = start.seed.map(|seed| u32::try_from(seed).unwrap_or(seed as u32 | 1 << 31));
        Python::attach(|py| {
            let observation =
                self.adapter.bind(py).call_method1(intern!(py, "reset"), (seed, start.grade))?;
            self.checked(observation.extract()?)
        })
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        Python::attach(|py| {
            let step = self
                .adapter
                .bind(py)
                .call_method1(intern!(py, "step"), (to_python(py, action),))?;
            let (observation, reward, terminated, truncated): (_, f32, bool, bool) =
                step.extract()?;
            ensure!(reward.is_finite(), "the env's reward is {reward}");
            let status = match (terminated, truncated) {
                (true, _) => Status::Terminated,
                (_, true) => Status::Truncated,
                _ => Status::Running,
            };
            Ok(Step { observation: self.checked(observation)?, reward, status })
        })
    }
}
