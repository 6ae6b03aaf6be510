//! Many tabletop envs, stepped on threads of their own with the GIL released.

use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use numpy::{AllowTypeChange, PyArray1, PyArray2, PyArray3, PyArrayLikeDyn};
use pyo3::prelude::*;
use valuespace::gym::{Action, ActionSpace, AutoReset, Env, Status, VectorEnv, derive_seed};

use crate::convert::{self, Fallible, matrix};
use crate::tabletop::{Blueprint, Instance};

const MAX_ENVS: usize = 65_536;
/// For all observations or pixels of one call. They take 1 GB, and are copied a few times.
const MAX_NUMBERS: usize = 250_000_000;

type Flags<'py> = Bound<'py, PyArray1<bool>>;
type Steps<'py> =
    (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray1<f64>>, Flags<'py>, Flags<'py>, Flags<'py>);

#[pyclass]
pub struct Vector {
    /// `None` once it is closed.
    envs: Option<Mutex<VectorEnv>>,
    blueprint: Py<Blueprint>,
    /// A fork has no worker threads, and would wait for them for ever.
    process: u32,
}

impl Vector {
    fn envs(&mut self) -> Result<&mut VectorEnv> {
        ensure!(
            self.process == std::process::id(),
            "a vector env cannot be used after a fork: make a new one, or pickle it"
        );
        Ok(self
            .envs
            .as_mut()
            .context("the vector env is closed")?
            .get_mut()
            .expect("the mutex is never locked"))
    }

    /// Reads each env in a copy, since the envs themselves stay on their threads.
    fn each<T>(&mut self, read: impl Fn(&Instance) -> Fallible<T>) -> Fallible<Vec<T>> {
        let mut copy = self.blueprint.get().build(0)?;
        let read = |snapshot: Vec<u8>| {
            copy.env().restore(AutoReset::inner_snapshot(&snapshot))?;
            read(&copy)
        };
        self.snapshot()?.into_iter().map(read).collect()
    }
}

#[pymethods]
impl Vector {
    #[new]
    fn new(
        blueprint: Py<Blueprint>,
        count: usize,
        threads: Option<usize>,
        seed: u64,
    ) -> Fallible<Self> {
        Ok(Self {
            envs: Some(build(blueprint.get(), count, threads, seed)?.into()),
            blueprint,
            process: std::process::id(),
        })
    }

    /// Returns the observations of the envs in `mask`.
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seeds: Vec<Option<u64>>,
        grades: Vec<f32>,
        mask: Vec<bool>,
    ) -> Fallible<Bound<'py, PyArray2<f32>>> {
        let starts = (seeds.into_iter().zip(grades).zip(mask))
            .map(|((seed, grade), is_reset)| Ok(is_reset.then_some(convert::start(seed, grade)?)))
            .collect::<Result<Vec<_>>>()?;
        let envs = self.envs()?;
        let observations = py.detach(|| envs.reset(&starts))?;
        Ok(matrix(py, observations.concat(), envs.observation_space().size())?)
    }

    /// The last flags are the successes.
    fn step<'py>(&mut self, actions: &Bound<'py, PyAny>) -> Fallible<Steps<'py>> {
        let (py, envs) = (actions.py(), self.envs()?);
        let actions = checked(&actions.extract()?, envs.size(), envs.action_space())?;
        let steps = py.detach(|| envs.step(actions))?;
        let observations: Vec<&[f32]> = steps.iter().map(|step| &step.observation[..]).collect();
        let ended =
            |status| PyArray1::from_iter(py, steps.iter().map(|step| step.status == status));
        Ok((
            matrix(py, observations.concat(), observations[0].len())?,
            PyArray1::from_iter(py, steps.iter().map(|step| step.reward.into())),
            ended(Status::Terminated),
            ended(Status::Truncated),
            PyArray1::from_iter(py, steps.iter().map(|step| step.reward > 0.0)),
        ))
    }

    fn render<'py>(
        &mut self,
        py: Python<'py>,
        width: usize,
        height: usize,
    ) -> Fallible<Vec<Bound<'py, PyArray3<u8>>>> {
        ensure_few_numbers(self.envs()?.size(), width.saturating_mul(height), "pictures")?;
        self.each(|env| env.render(py, width, height))
    }

    fn goals(&mut self) -> Fallible<Vec<Vec<String>>> {
        self.each(|env| Ok(env.goal()?))
    }

    fn block_colours(&mut self) -> Fallible<Vec<Vec<[f32; 3]>>> {
        self.each(|env| Ok(env.tabletop()?.block_colours()))
    }

    fn snapshot(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.envs()?.snapshots()?.context("no snapshot")?)
    }

    fn close(&mut self) {
        self.envs = None;
    }

    fn restore(&mut self, snapshots: Vec<Vec<u8>>) -> Fallible<()> {
        Ok(self.envs()?.restore(snapshots)?)
    }
}

fn build(
    blueprint: &Blueprint,
    count: usize,
    threads: Option<usize>,
    seed: u64,
) -> Result<VectorEnv> {
    ensure!((1..=MAX_ENVS).contains(&count), "use 1 to {MAX_ENVS} envs, not {count}");
    ensure_few_numbers(
        count,
        blueprint.build(0)?.env().observation_space().size(),
        "observations",
    )?;
    let env = |index| {
        let env = blueprint.build(derive_seed(seed, "env", index))?.boxed();
        Ok(Box::new(AutoReset::new(env)) as Box<dyn Env>)
    };
    VectorEnv::new((0..count as u64).map(env).collect::<Result<_>>()?, convert::threads(threads)?)
}

/// A failed allocation would end the interpreter.
fn ensure_few_numbers(envs: usize, each: usize, what: &str) -> Result<()> {
    let most = MAX_NUMBERS / each.max(1);
    ensure!(
        envs <= most,
        "the {what} of {envs} envs would not fit in memory: use at most {most} envs"
    );
    Ok(())
}

/// One bad action refuses them all, before any env has moved.
fn checked(
    actions: &PyArrayLikeDyn<f32, AllowTypeChange>,
    envs: usize,
    space: ActionSpace,
) -> Result<Vec<Action>> {
    let actions = actions.as_array();
    let (shape, entries) = (actions.shape(), actions.as_standard_layout());
    let entries = entries.as_slice().context("the actions are not contiguous")?;
    match space {
        ActionSpace::Continuous(size) => {
            ensure!(
                shape == [envs, size],
                "expected actions of shape [{envs}, {size}], got {shape:?}"
            );
            ensure!(entries.iter().all(|entry| entry.is_finite()), "the actions are not finite");
            Ok(entries.chunks(size).map(|action| Action::Continuous(action.into())).collect())
        }
        ActionSpace::Discrete(count) => {
            ensure!(shape == [envs], "expected actions of shape [{envs}], got {shape:?}");
            let is_skill =
                |entry: &f32| entry.fract() == 0.0 && (0.0..count as f32).contains(entry);
            ensure!(
                entries.iter().all(is_skill),
                "each action must be a whole number from 0 to {}",
                count - 1
            );
            Ok(entries.iter().map(|&skill| Action::Discrete(skill as usize)).collect())
        }
    }
}
