//! A value space over a user's env and skills. Each call brings the session that it is to read.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use valuespace::compose::{self, Budget, Scope, Source, State, Training};
use valuespace::gym::Env;

use crate::bridge::PythonEnv;
use crate::controller::Controller;
use crate::convert::{Fallible, one_of, planner_named, planning, watcher};
use crate::domain::{PythonDomain, Workers};
use crate::report::Report;
use crate::rollout::Playing;
use crate::theory::{Problem, Theory};

/// A session, and the numbers of the observation that it holds.
type Seen<'py> = (Bound<'py, PyAny>, PyReadonlyArray1<'py, f32>);
/// A planner's name, and a seed.
type Choice = (String, u64);

/// Each call works on a copy, so calls may nest and overlap.
#[pyclass(frozen)]
pub struct ValueSpace(Mutex<compose::ValueSpace>);

impl ValueSpace {
    fn lock(&self) -> MutexGuard<'_, compose::ValueSpace> {
        self.0.lock().expect("no call has panicked")
    }

    fn at(&self, (session, observation): Seen) -> Fallible<(compose::ValueSpace, Vec<f32>)> {
        let domain = PythonDomain::new(&session)?;
        Ok((self.lock().with_domain(domain)?, observation.as_array().to_vec()))
    }
}

#[pymethods]
impl ValueSpace {
    #[new]
    fn new(session: &Bound<PyAny>) -> Fallible<Self> {
        Ok(Self(compose::ValueSpace::of(PythonDomain::new(session)?.detached())?.into()))
    }

    /// `scope` is `learn_values`, `refit`, `extend`, or the kind of state to learn everything for.
    /// `files` are the layout, a checkpoint and a folder for TensorBoard.
    fn trained(
        &self,
        session: &Bound<PyAny>,
        scope: &str,
        budget: (usize, usize, u64),
        workers: Option<Py<PyAny>>,
        progress: Option<Py<PyAny>>,
        files: (String, Option<PathBuf>, Option<PathBuf>),
    ) -> Fallible<Self> {
        let scope = match scope {
            "learn_values" => Scope::Values,
            "refit" => Scope::Refit,
            "extend" => Scope::Extension,
            state => Scope::All(one_of("state", state, &State::ALL, State::name)?),
        };
        let (domain, mut env) = (PythonDomain::new(session)?, PythonEnv::new(session)?);
        let ((runs, updates, seed), (layout, checkpoint, tensorboard)) = (budget, files);
        let mut space = self.lock().with_domain(domain.clone())?;
        space.layout = Some(layout);
        let trained = session.py().detach(|| {
            let bounds = env.observation_space();
            let source: &mut dyn Source = match workers {
                Some(workers) => &mut Workers(workers),
                None => &mut vec![&mut env as &mut dyn Env],
            };
            let training = Training {
                source,
                bounds,
                budget: Budget { runs, updates, seed },
                watch: &mut watcher(progress),
                checkpoint: checkpoint.as_deref(),
                tensorboard: tensorboard.as_deref(),
            };
            space.train(scope, training)
        });
        let space = space.with_domain(domain.detached())?;
        self.lock().take_unfinished(&space);
        Ok(trained.map(|()| Self(space.into()))?)
    }

    fn discard_unfinished(&self) {
        self.lock().discard_unfinished();
    }

    #[staticmethod]
    fn checkpoint_layout(path: PathBuf) -> Fallible<Option<String>> {
        Ok(compose::checkpoint_layout(&path)?)
    }

    fn names(&self, seen: Seen) -> Fallible<Vec<String>> {
        let (space, observation) = self.at(seen)?;
        Ok(space.names(&observation)?)
    }

    fn values(&self, seen: Seen) -> Fallible<Vec<f32>> {
        let (space, observation) = self.at(seen)?;
        Ok(space.values(&observation)?)
    }

    fn goal_like(&self, seen: Seen) -> Fallible<Vec<String>> {
        let (space, example) = self.at(seen)?;
        Ok(space.goal_like(&example)?)
    }

    fn plan(
        &self,
        seen: Seen,
        goal: Vec<String>,
        planner: (String, bool),
        seed: u64,
    ) -> Fallible<Option<Vec<String>>> {
        let (space, observation) = self.at(seen)?;
        Ok(space.look_ahead(&observation, &goal, planning(planner)?, seed)?)
    }

    fn controller(&self, seen: Seen, goal: Vec<String>, choice: Choice) -> Fallible<Controller> {
        let ((space, observation), (planner, seed)) = (self.at(seen)?, choice);
        let controller = space.controller(&observation, &goal, planner_named(&planner)?, seed)?;
        Ok(Controller::new(controller, space.names(&observation)?))
    }

    fn play(
        &self,
        seen: Seen,
        goal: Vec<String>,
        choice: Choice,
        max_runs: usize,
    ) -> Fallible<Playing> {
        let env = PythonEnv::new(&seen.0)?;
        let ((space, observation), (planner, seed)) = (self.at(seen)?, choice);
        let playing = space.play(observation, &goal, planner_named(&planner)?, seed, max_runs)?;
        Ok(Playing::new(playing, env))
    }

    fn report(&self) -> Fallible<Report> {
        Ok(Report(self.lock().report()?.clone()))
    }

    fn theory(&self) -> Fallible<Theory> {
        Ok(Theory(self.lock().theory()?.clone()))
    }

    fn set_theory(&self, theory: &Theory) -> Fallible<()> {
        Ok(self.lock().set_theory(theory.0.clone())?)
    }

    fn problem(&self, seen: Seen, goal: Vec<String>) -> Fallible<Problem> {
        let (space, observation) = self.at(seen)?;
        Ok(Problem(space.problem(&observation, &goal)?))
    }

    fn needs_observations(&self) -> bool {
        self.lock().needs_observations()
    }

    fn layout(&self) -> Option<String> {
        self.lock().layout.clone()
    }

    fn save(&self, path: PathBuf, layout: String) -> Fallible<()> {
        let mut space = self.lock().clone();
        space.layout = Some(layout);
        Ok(space.save(&path)?)
    }

    fn loaded(&self, path: PathBuf) -> Fallible<Self> {
        let mut space = self.lock().clone();
        space.load(&path)?;
        Ok(Self(space.into()))
    }
}
