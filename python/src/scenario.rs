use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pyo3::prelude::*;
use valuespace::cli::read_scenario;
use valuespace::env::{self, Observe, Shift, Task};

use crate::convert::{Fallible, one_of};

#[pyclass(frozen)]
pub struct Scenario(pub env::Scenario);

/// One text, or a list such as an env's `goal`.
#[derive(FromPyObject)]
enum Facts {
    Text(String),
    List(Vec<String>),
}

impl Facts {
    fn joined(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::List(facts) => facts.join(", "),
        }
    }
}

#[pymethods]
impl Scenario {
    #[new]
    #[pyo3(signature = (*, task=None, blocks=None, distractors=None, scenario=None, goal=None, shifts=Vec::new(), observe="state"))]
    fn new(
        task: Option<&str>,
        blocks: Option<usize>,
        distractors: Option<usize>,
        scenario: Option<PathBuf>,
        goal: Option<Facts>,
        shifts: Vec<String>,
        observe: &str,
    ) -> Fallible<Self> {
        let shifts = shifts.iter().map(|it| one_of("shift", it, &Shift::ALL, Shift::name));
        let mut built =
            base(task, blocks, scenario)?.with_shifts(&shifts.collect::<Result<Vec<_>>>()?)?;
        if let Some(distractors) = distractors {
            built = built.with_distractors(distractors)?;
        }
        if let Some(goal) = goal {
            built = built.with_goal(&goal.joined()).context("goal")?;
        }
        built.observe = one_of("kind of observation", observe, &Observe::ALL, Observe::name)?;
        Ok(Self(built))
    }

    #[getter]
    fn has_pixels(&self) -> bool {
        self.0.observe == Observe::Pixels
    }
}

fn base(task: Option<&str>, blocks: Option<usize>, file: Option<PathBuf>) -> Result<env::Scenario> {
    let Some(file) = file else {
        return env::Scenario::of_task(
            one_of("task", task.unwrap_or("stow"), &Task::ALL, Task::name)?,
            blocks,
        );
    };
    ensure!(task.is_none() && blocks.is_none(), "a scenario file replaces `task` and `blocks`");
    read_scenario(&file)
}
