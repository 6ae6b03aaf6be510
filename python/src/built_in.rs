use anyhow::{Result, ensure};
use numpy::{AllowTypeChange, PyArrayLike1};
use pyo3::prelude::*;
use valuespace::agent::Repertoire;
use valuespace::vfs::{Phase, SkillRun, Skills, Values};

use crate::bridge::to_python;
use crate::convert::Fallible;

type Observation<'py> = PyArrayLike1<'py, f32, AllowTypeChange>;

/// An agent's skills, one call at a time. Runs stop and settle as they do under its own controller.
#[pyclass]
pub struct BuiltInSkills {
    skills: Repertoire,
    run: Option<(SkillRun, Phase)>,
}

impl BuiltInSkills {
    pub fn new(skills: Repertoire) -> Self {
        Self { skills, run: None }
    }

    fn find(&self, schema: usize, blocks: Vec<String>) -> Result<usize> {
        let (grounded, known) = (self.skills.grounded(), self.skills.grounded().objects());
        let arguments = blocks.iter().filter_map(|name| known.iter().position(|it| it == name));
        let found = grounded.find(schema, &Vec::from_iter(arguments));
        ensure!(found.is_some(), "these skills are for the blocks {known:?}, not {blocks:?}");
        Ok(found.unwrap_or(0))
    }
}

#[pymethods]
impl BuiltInSkills {
    /// Each schema's name and arity, and the blocks' names.
    fn describe(&self) -> (Vec<(&str, usize)>, &[String]) {
        let grounded = self.skills.grounded();
        (grounded.schemas().iter().map(|it| (&*it.name, it.arity)).collect(), grounded.objects())
    }

    fn value(
        &mut self,
        schema: usize,
        observation: Observation,
        blocks: Vec<String>,
    ) -> Fallible<f32> {
        Ok(self.skills.value(self.find(schema, blocks)?, &observation.as_array().to_vec())?)
    }

    fn begin(&mut self, schema: usize, blocks: Vec<String>) -> Fallible<()> {
        let skill = self.find(schema, blocks)?;
        self.run = Some((SkillRun::new(skill, self.skills.stop_rule(skill)), Phase::Act));
        Ok(())
    }

    fn has_finished(&mut self, observation: Observation) -> Fallible<bool> {
        let Some((run, phase)) = &mut self.run else { return Ok(true) };
        *phase = run.advance(self.skills.value(run.skill, &observation.as_array().to_vec())?);
        Ok(*phase == Phase::Over)
    }

    fn act(
        &mut self,
        schema: usize,
        observation: Observation,
        blocks: Vec<String>,
    ) -> Fallible<Py<PyAny>> {
        let skill = self.find(schema, blocks)?;
        let action = match &self.run {
            Some((run, Phase::Settle)) if run.skill == skill => self.skills.rest(),
            _ => self.skills.act(skill, &observation.as_array().to_vec())?,
        };
        Ok(to_python(observation.py(), &action))
    }
}
