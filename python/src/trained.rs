use std::path::PathBuf;

use anyhow::{Result, ensure};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use valuespace::compose;
use valuespace::gym::{ActionSpace, Env, Rng, stream};
use valuespace::skills::PpoConfig;

use crate::bridge::{PythonEnv, to_python};
use crate::convert::{Fallible, watcher};

/// A policy and its critic, with the random stream for its choices.
#[pyclass(module = "valuespace._native")]
pub struct TrainedSkill {
    skill: compose::TrainedSkill,
    rng: Rng,
}

impl TrainedSkill {
    fn new(skill: compose::TrainedSkill) -> Self {
        Self { skill, rng: stream(0, "actions", 0) }
    }

    fn inputs(&self, observation: PyReadonlyArray1<f32>) -> Result<Vec<f32>> {
        let (observation, expected) = (observation.as_array().to_vec(), self.skill.critic.inputs());
        ensure!(
            observation.len() == expected,
            "expected an observation of {expected} numbers, got {}",
            observation.len()
        );
        ensure!(observation.iter().all(|it| it.is_finite()), "the observation is not finite");
        Ok(observation)
    }
}

#[pymethods]
impl TrainedSkill {
    #[staticmethod]
    fn train(
        py: Python,
        adapters: Vec<Bound<PyAny>>,
        steps: usize,
        hidden: Vec<usize>,
        gamma: f32,
        seed: u64,
        progress: Option<Py<PyAny>>,
    ) -> Fallible<Self> {
        let env = |adapter| Ok(Box::new(PythonEnv::new(adapter)?) as Box<dyn Env>);
        let envs = adapters.iter().map(env).collect::<PyResult<_>>()?;
        let config = PpoConfig { total_steps: steps, hidden, gamma, ..PpoConfig::default() };
        let mut watch = watcher(progress);
        // Python envs take turns with the GIL, so more threads would not help.
        Ok(Self::new(
            py.detach(|| compose::TrainedSkill::train(envs, config, seed, 1, &mut watch))?,
        ))
    }

    #[staticmethod]
    fn check_size(width: usize, envs: usize, hidden: Vec<usize>) -> Fallible<()> {
        let config = PpoConfig { hidden, ..PpoConfig::default() };
        Ok(compose::TrainedSkill::check_size(width, envs, &config)?)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Fallible<Self> {
        Ok(Self::new(compose::TrainedSkill::load(&path)?))
    }

    #[new]
    fn unpickled(state: &[u8]) -> Fallible<Self> {
        let (skill, rng) = postcard::from_bytes(state)?;
        Ok(Self { skill, rng })
    }

    fn __getnewargs__(&self) -> Fallible<(Vec<u8>,)> {
        Ok((postcard::to_stdvec(&(&self.skill, &self.rng))?,))
    }

    fn layout(&self) -> Option<&str> {
        self.skill.layout.as_deref()
    }

    fn save(&self, path: PathBuf, layout: String) -> Fallible<()> {
        Ok(compose::TrainedSkill { layout: Some(layout), ..self.skill.clone() }.save(&path)?)
    }

    /// Its number of inputs, whether its actions are discrete, and their number.
    fn describe(&self) -> (usize, bool, usize) {
        let actor = &self.skill.actor;
        (actor.net.inputs(), matches!(actor.space, ActionSpace::Discrete(_)), actor.net.outputs())
    }

    fn seed(&mut self, seed: u64) {
        self.rng = stream(seed, "actions", 0);
    }

    fn act(
        &mut self,
        py: Python,
        observation: PyReadonlyArray1<f32>,
        deterministic: bool,
    ) -> Fallible<Py<PyAny>> {
        let (inputs, actor) = (self.inputs(observation)?, &self.skill.actor);
        let action = if deterministic {
            actor.act(&inputs)?
        } else {
            actor.sample(&inputs, &mut self.rng)?
        };
        Ok(to_python(py, &action))
    }

    fn critic(&self, observation: PyReadonlyArray1<f32>) -> Fallible<f32> {
        Ok(self.skill.critic.predict(&self.inputs(observation)?)?[0])
    }
}
