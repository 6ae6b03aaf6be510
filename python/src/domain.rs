//! A user's skills and objects as a [`Domain`], through a session in Python.
//!
//! Their observations and actions stay in the session, whatever their types. An action here only
//! says whether the env is to take the one that a skill has just chosen, or to rest.

use std::sync::Arc;

use anyhow::{Context, Result};
use numpy::PyReadonlyArray1;
use pyo3::call::PyCallArgs;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;
use valuespace::compose::{Domain, Exploration, Image, Job, Object, SkillSchema, Source};
use valuespace::gym::Action;
use valuespace::vfs::GroundedSkill;

use crate::bridge::PythonEnv;
use crate::convert::Fallible;

const CHOSEN: Action = Action::Discrete(0);
const REST: Action = Action::Discrete(1);

/// The fields of a [`SkillSchema`].
type Described = (String, Vec<String>, usize, bool, bool, bool);

#[derive(Clone)]
pub struct PythonDomain {
    session: Option<Arc<Py<PyAny>>>,
    schemas: Arc<[SkillSchema]>,
    can_rest: bool,
    image: Option<Image>,
}

impl PythonDomain {
    pub fn new(session: &Bound<PyAny>) -> PyResult<Self> {
        let (schemas, can_rest, image): (Vec<Described>, _, Option<(_, _)>) =
            session.call_method0("describe_domain")?.extract()?;
        let schema = |(name, types, max_steps, has_value, has_check, finishes_itself)| {
            SkillSchema { name, types, max_steps, has_value, has_check, finishes_itself }
        };
        Ok(Self {
            session: Some(session.clone().unbind().into()),
            schemas: schemas.into_iter().map(schema).collect(),
            can_rest,
            image: image.map(|(side, channels)| Image { side, channels }),
        })
    }

    /// For keeping between calls. Python's collector cannot see a session that is held here.
    pub fn detached(self) -> Self {
        Self { session: None, ..self }
    }

    fn with<T>(&self, work: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T> {
        let session = self.session.as_ref().context("there is no session")?;
        Ok(Python::attach(|py| work(session.bind(py)))?)
    }

    fn call<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>>(
        &self,
        method: for<'py> fn(Python<'py>) -> &'py Bound<'py, PyString>,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> Result<T> {
        self.with(|session| session.call_method1(method(session.py()), arguments)?.extract())
    }
}

impl Domain for PythonDomain {
    fn schemas(&self) -> Vec<SkillSchema> {
        self.schemas.to_vec()
    }

    fn act(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<Action> {
        self.call::<Option<bool>>(|py| intern!(py, "act"), (skill.schema, &skill.arguments))?;
        Ok(CHOSEN)
    }

    fn value(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<f32> {
        self.call(|py| intern!(py, "value"), (skill.schema, &skill.arguments))
    }

    fn holds(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<bool> {
        self.call(|py| intern!(py, "holds"), (skill.schema, &skill.arguments))
    }

    fn begin(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<()> {
        self.with(|it| it.call_method1("begin", (skill.schema, &skill.arguments)).map(drop))
    }

    fn has_finished(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<bool> {
        self.call(|py| intern!(py, "has_finished"), (skill.schema, &skill.arguments))
    }

    fn objects(&mut self, _: &[f32]) -> Result<Vec<Object>> {
        let objects: Vec<_> = self.call(|py| intern!(py, "objects"), ())?;
        let object = |(name, kind, features, position)| Object { name, kind, features, position };
        Ok(objects.into_iter().map(object).collect())
    }

    fn rest(&self) -> Option<Action> {
        self.can_rest.then_some(REST)
    }

    fn image(&self) -> Option<Image> {
        self.image
    }

    fn record(&mut self, _: &[f32]) -> Result<Vec<u8>> {
        self.call(|py| intern!(py, "record"), ())
    }

    fn recall(&mut self, record: &[u8]) -> Result<Option<Vec<f32>>> {
        self.with(|session| {
            let seen = session.call_method1("recall", (record,))?;
            let seen: Option<PyReadonlyArray1<f32>> = seen.extract()?;
            Ok(seen.map(|it| it.as_array().to_vec()))
        })
    }
}

/// Worker processes, each of which calls [`play`].
pub struct Workers(pub Py<PyAny>);

impl Source for Workers {
    fn episodes(&mut self, job: &Job, _: &dyn Domain, first: usize) -> Result<Vec<Exploration>> {
        let job = postcard::to_stdvec(job)?;
        let episodes: Vec<u8> =
            Python::attach(|py| self.0.call_method1(py, "episodes", (job, first))?.extract(py))?;
        Ok(postcard::from_bytes(&episodes)?)
    }
}

#[pyfunction]
pub fn play(session: &Bound<PyAny>, job: &[u8], first: usize, count: usize) -> Fallible<Vec<u8>> {
    let (domain, mut env) = (PythonDomain::new(session)?, PythonEnv::new(session)?);
    let job: Job = postcard::from_bytes(job)?;
    let episodes = (first..first + count).map(|index| job.play(&domain, &mut env, index));
    Ok(postcard::to_stdvec(&episodes.collect::<Result<Vec<_>>>()?)?)
}
