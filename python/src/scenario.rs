use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pyo3::prelude::*;
use valuespace::cli::read_scenario_with;
use valuespace::env::{self, Observe, Outcome, Shift, Task};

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

/// The outcomes of an agent's added skills, which its goals may name.
#[pyclass(frozen)]
pub struct Outcomes(pub Vec<Outcome>);

#[pymethods]
impl Scenario {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    #[pyo3(signature = (outcomes=None, /, *, task=None, blocks=None, distractors=None, scenario=None, goal=None, shifts=Vec::new(), observe="state"))]
    fn new(
        outcomes: Option<&Outcomes>,
        task: Option<&str>,
        blocks: Option<usize>,
        distractors: Option<usize>,
        scenario: Option<PathBuf>,
        goal: Option<Facts>,
        shifts: Vec<String>,
        observe: &str,
    ) -> Fallible<Self> {
        let shifts = shifts.iter().map(|it| one_of("shift", it, &Shift::ALL, Shift::name));
        let outcomes = outcomes.map_or(&[][..], |it| &it.0);
        let mut built = base(task, blocks, scenario, outcomes)?
            .with_shifts(&shifts.collect::<Result<Vec<_>>>()?)?;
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

fn base(
    task: Option<&str>,
    blocks: Option<usize>,
    file: Option<PathBuf>,
    outcomes: &[Outcome],
) -> Result<env::Scenario> {
    let Some(file) = file else {
        let task = one_of("task", task.unwrap_or("stow"), &Task::ALL, Task::name)?;
        return Ok(env::Scenario {
            outcomes: outcomes.into(),
            ..env::Scenario::of_task(task, blocks)?
        });
    };
    ensure!(task.is_none() && blocks.is_none(), "a scenario file replaces `task` and `blocks`");
    read_scenario_with(&file, outcomes)
}
