use anyhow::{Result, ensure};
use numpy::{AllowTypeChange, PyArrayLike1};
use pyo3::prelude::*;
use valuespace::agent::Repertoire;
use valuespace::env::observation::{HEAD_SIZE, OBJECT_SIZE, PIECE_SIZE, Percept};
use valuespace::vfs::{Phase, SkillRun, Skills, Values};

use crate::bridge::to_python;
use crate::convert::Fallible;

type Thing = (String, &'static str, Vec<f32>, [f32; 3]);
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
        ensure!(found.is_some(), "these skills are for {known:?}, not {blocks:?}");
        Ok(found.unwrap_or(0))
    }
}

#[pymethods]
impl BuiltInSkills {
    /// The number and the name of each schema that applies to something, with its types, and
    /// whether it can be run.
    fn schemas(&self) -> Vec<(usize, &str, Vec<&str>, bool)> {
        let grounded = self.skills.grounded();
        let describe = |members: Vec<usize>| {
            let (first, schema) = (members[0], grounded[members[0]].schema);
            let types = self.skills.cast().types(self.skills.outcome(first).predicate);
            let types = types[..grounded[first].arguments.len()].iter().map(|it| it.name());
            (
                schema,
                &*grounded.schemas()[schema].name,
                types.collect(),
                self.skills.stop_rule(first).max_steps > 0,
            )
        };
        grounded.by_schema(0..grounded.len()).into_iter().map(describe).collect()
    }

    /// The name, the kind, the features and the position of each thing in an observation.
    fn objects(&self, observation: Observation) -> Fallible<Vec<Thing>> {
        let (entries, cast) = (observation.as_array().to_vec(), self.skills.cast());
        let Percept { hand, furniture, objects } = Percept::read(&entries, &cast.furniture)?;
        let (head, rest) = entries.split_at(HEAD_SIZE);
        let (rows, pieces) = rest.split_at(OBJECT_SIZE * objects.len());
        let mut things = Vec::new();
        for (index, (object, row)) in objects.iter().zip(rows.chunks(OBJECT_SIZE)).enumerate() {
            let (name, kind) = match cast.blocks.get(index) {
                Some(name) => (name.clone(), "block"),
                None => (format!("distractor {}", index - cast.blocks.len()), "distractor"),
            };
            things.push((name, kind, row.into(), object.position.into()));
        }
        // The standard drawer has no row, and is a thing only if skills name it.
        let named = &self.skills.grounded().objects()[cast.blocks.len()..];
        let mut rows = pieces.chunks(PIECE_SIZE);
        for (name, piece) in named.iter().zip(&*furniture) {
            let row = rows.next().unwrap_or_default();
            things.push((
                name.clone(),
                piece.kind.name(),
                row.into(),
                piece.contact_point().into(),
            ));
        }
        things.push(("the robot".into(), "robot", head.into(), hand.position.into()));
        Ok(things)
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
