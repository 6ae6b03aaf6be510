//! Errors, arrays and names on their way between the two languages.

use anyhow::{Context, Result, ensure};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use valuespace::agent::{PlannerKind, ValueKind};
use valuespace::compose::Error;
use valuespace::gym::Start;
use valuespace::planners::Extent;

pyo3::import_exception!(valuespace.errors, InvalidGoalError);
pyo3::import_exception!(valuespace.errors, MismatchError);
pyo3::import_exception!(valuespace.errors, NotLearnedError);
pyo3::import_exception!(valuespace.errors, TooLargeError);

const MAX_THREADS: usize = 1024;

pub struct Failure(anyhow::Error);

pub type Fallible<T> = Result<T, Failure>;

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// A Python exception goes back as it came, with its traceback.
impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        error.downcast().unwrap_or_else(|error| {
            let words = format!("{error:#}");
            match (error.downcast_ref::<std::io::Error>(), error.downcast_ref()) {
                (Some(cause), _) => std::io::Error::new(cause.kind(), words).into(),
                (_, Some(Error::NotLearned(_))) => NotLearnedError::new_err(words),
                (_, Some(Error::InvalidGoal(_))) => InvalidGoalError::new_err(words),
                (_, Some(Error::Mismatch(_))) => MismatchError::new_err(words),
                (_, Some(Error::TooLarge(_))) => TooLargeError::new_err(words),
                (None, None) => PyValueError::new_err(words),
            }
        })
    }
}

/// Raises `KeyboardInterrupt` if Ctrl-C was pressed while Rust was working.
pub fn check_signals() -> Result<()> {
    Ok(Python::attach(|py| py.check_signals())?)
}

/// A watcher of progress that lets Ctrl-C through, and tells `callback` if there is one.
pub fn watcher(callback: Option<Py<PyAny>>) -> impl FnMut(&str, f32) -> Result<()> {
    move |phase, share| {
        check_signals()?;
        Python::attach(|py| {
            callback.iter().try_for_each(|it| it.call1(py, (phase, share)).map(drop))
        })?;
        Ok(())
    }
}

pub fn threads(count: Option<usize>) -> Result<usize> {
    let count = count.unwrap_or_else(valuespace::gym::all_cores);
    ensure!((1..=MAX_THREADS).contains(&count), "use 1 to {MAX_THREADS} threads, not {count}");
    Ok(count)
}

pub fn one_of<T: Copy>(
    what: &str,
    word: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<T> {
    let found = all.iter().copied().find(|&it| name(it).eq_ignore_ascii_case(word.trim()));
    let names = || all.iter().map(|&it| name(it)).collect::<Vec<_>>().join(", ");
    found.with_context(|| format!("unknown {what} {word:?}: use one of {}", names()))
}

pub fn values_named(name: &str) -> Result<ValueKind> {
    one_of("kind of value", name, &ValueKind::ALL, ValueKind::name)
}

pub fn planner_named(name: &str) -> Result<PlannerKind> {
    one_of("planner", name, &PlannerKind::ALL, PlannerKind::name)
}

/// A planner's name, and whether its plan may be partial.
pub fn planning((name, is_partial): (String, bool)) -> Result<(PlannerKind, Extent)> {
    Ok((planner_named(&name)?, if is_partial { Extent::Partial } else { Extent::Whole }))
}

/// The array owns its numbers, so nothing changes it later.
pub fn matrix(py: Python, numbers: Vec<f32>, columns: usize) -> PyResult<Bound<PyArray2<f32>>> {
    let rows = numbers.len() / columns;
    PyArray1::from_vec(py, numbers).reshape([rows, columns])
}

pub fn start(seed: Option<u64>, grade: f32) -> Result<Start> {
    ensure!((0.0..=1.0).contains(&grade), "a grade is from 0 to 1, not {grade}");
    Ok(Start { seed, grade })
}
