//! One tabletop env: at motor level, at skill level, or as one skill practises in it.

use anyhow::{Context, Result, bail};
use numpy::{AllowTypeChange, PyArray1, PyArray3, PyArrayLikeDyn, PyArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::{Deserialize, Serialize};
use valuespace::agent::{self, Practice, SKILLS, SkillDef, SkillTabletop, ValueKind};
use valuespace::env::{self, Camera, Ending, migration};
use valuespace::gym::envelope::Format;
use valuespace::gym::{Action, ActionSpace, Env, Start, Status, stream};

use crate::agent::Agent;
use crate::convert::{Fallible, one_of, start, values_named};
use crate::scenario::Scenario;

/// The default time limit of a task, for each skill of its shortest plan.
const STEPS_PER_SKILL: usize = 60;
/// A pickle needs neither the scenario's file nor the agent's folder.
const PICKLE: Format = Format { name: "valuespace env", version: 3 };

/// What makes any number of copies of one env.
#[pyclass(frozen, module = "valuespace._native")]
#[derive(Serialize, Deserialize)]
pub struct Blueprint(Level);

#[derive(Serialize, Deserialize)]
enum Level {
    Motor(env::Scenario, Ending),
    Skills(env::Scenario, Box<agent::Agent>, ValueKind, Option<usize>),
    /// With the skill's name.
    Practice(String),
    /// With another time limit.
    TimedPractice(String, usize),
}

pub enum Instance {
    Motor(env::Tabletop),
    Skills(SkillTabletop),
    Practice(Practice),
}

#[pymethods]
impl Blueprint {
    #[new]
    fn unpickle(bytes: &[u8]) -> Fallible<Self> {
        let format = PICKLE.as_in(bytes);
        Ok(migration::reading(format.version < 3, || format.open(bytes))?)
    }

    fn __getnewargs__(&self) -> Fallible<(Vec<u8>,)> {
        Ok((PICKLE.seal(self)?,))
    }

    #[staticmethod]
    fn motor(scenario: &Scenario, skill: Option<&str>, max_steps: Option<usize>) -> Fallible<Self> {
        Ok(Self::of_motor(scenario.0.clone(), skill, max_steps)?)
    }

    #[staticmethod]
    fn skills(
        scenario: &Scenario,
        agent: &Agent,
        values: &str,
        max_runs: Option<usize>,
    ) -> Fallible<Self> {
        let values = values_named(values)?;
        Ok(Self(Level::Skills(scenario.0.clone(), agent.0.clone().into(), values, max_runs)))
    }

    #[staticmethod]
    fn practice(skill: String, max_steps: Option<usize>) -> Self {
        Self(match max_steps {
            Some(max_steps) => Level::TimedPractice(skill, max_steps),
            None => Level::Practice(skill),
        })
    }
}

impl Blueprint {
    fn of_motor(
        scenario: env::Scenario,
        skill: Option<&str>,
        max_steps: Option<usize>,
    ) -> Result<Self> {
        let Some(skill) = skill else {
            let fewest = scenario.draw(&mut stream(0, "time limit", 0))?.fewest_skills;
            let time_limit = max_steps.unwrap_or(STEPS_PER_SKILL * (fewest + 1));
            return Ok(Self(Level::Motor(scenario, Ending::AtGoal { time_limit })));
        };
        let skill = skill_named(skill)?;
        let (cast, types) = (scenario.cast(), skill.outcome.types());
        let outcome =
            skill.outcome.facts(types, cast.blocks.len(), &cast.furniture).first().copied();
        let needs = match types {
            [env::Type::Block, env::Type::Block] => "two blocks".into(),
            _ => format!("a {}", types[types.len() - 1].name()),
        };
        let outcome = outcome.with_context(|| format!("`{}` needs {needs}", skill.name))?;
        let ending = Ending::AsSkill { time_limit: max_steps.unwrap_or(skill.max_steps) };
        Ok(Self(Level::Motor(scenario.for_one_skill(outcome), ending)))
    }

    pub fn build(&self, seed: u64) -> Result<Instance> {
        Ok(match &self.0 {
            Level::Motor(scenario, ending) => {
                Instance::Motor(env::Tabletop::new(scenario.clone(), *ending, seed)?)
            }
            Level::Skills(scenario, agent, values, max_runs) => Instance::Skills(
                SkillTabletop::new(agent, *values, scenario.clone(), *max_runs, seed)?,
            ),
            Level::Practice(skill) | Level::TimedPractice(skill, _) => {
                let mut env = Practice::new(skill_named(skill)?);
                if let Level::TimedPractice(_, max_steps) = self.0 {
                    env.max_steps = max_steps;
                }
                env.reset(Start::seeded(seed))?;
                Instance::Practice(env)
            }
        })
    }
}

fn skill_named(name: &str) -> Result<&'static SkillDef> {
    one_of("skill", name, &SKILLS.each_ref(), |skill| skill.name)
}

impl Instance {
    pub fn boxed(self) -> Box<dyn Env> {
        match self {
            Self::Motor(env) => Box::new(env),
            Self::Skills(env) => Box::new(env),
            Self::Practice(env) => Box::new(env),
        }
    }

    pub fn env(&mut self) -> &mut dyn Env {
        match self {
            Self::Motor(env) => env,
            Self::Skills(env) => env,
            Self::Practice(env) => env,
        }
    }

    pub fn tabletop(&self) -> Result<&env::Tabletop> {
        match self {
            Self::Motor(env) => Ok(env),
            Self::Skills(env) => Ok(env.tabletop()),
            Self::Practice(_) => bail!("the blocks of a practice env have no names"),
        }
    }

    pub fn goal(&self) -> Result<Vec<String>> {
        let tabletop = self.tabletop()?;
        let cast = tabletop.scenario().cast();
        Ok(tabletop.problem().goal.iter().map(|condition| condition.named(&cast)).collect())
    }

    fn scene(&self) -> Result<&env::Scene> {
        match self {
            Self::Practice(env) => env.scene().context("no episode has begun"),
            _ => Ok(self.tabletop()?.scene()),
        }
    }

    pub fn render<'py>(
        &self,
        py: Python<'py>,
        width: usize,
        height: usize,
    ) -> Fallible<Bound<'py, PyArray3<u8>>> {
        let picture = Camera { glass_roof: true, ..Camera::default() }
            .framing(self.scene()?)
            .render(self.scene()?, width, height)?;
        Ok(PyArray1::from_vec(py, picture.colour.into_flattened()).reshape([height, width, 3])?)
    }
}

type Observation<'py> = Bound<'py, PyArray1<f32>>;

#[pyclass]
pub struct Tabletop {
    /// The mutex only makes it `Sync`, as PyO3 requires.
    instance: std::sync::Mutex<Instance>,
    has_begun: bool,
}

impl Tabletop {
    /// Python's own borrow check already keeps other threads out.
    fn instance(&mut self) -> &mut Instance {
        self.instance.get_mut().expect("the mutex is never locked")
    }
}

#[pymethods]
impl Tabletop {
    #[new]
    fn new(blueprint: &Blueprint, seed: u64) -> Fallible<Self> {
        Ok(Self { instance: blueprint.build(seed)?.into(), has_begun: false })
    }

    fn bounds(&mut self) -> Vec<[f32; 2]> {
        self.instance().env().observation_space().0
    }

    fn action_count(&mut self) -> usize {
        let (ActionSpace::Continuous(count) | ActionSpace::Discrete(count)) =
            self.instance().env().action_space();
        count
    }

    fn goal(&mut self) -> Fallible<Vec<String>> {
        Ok(self.instance().goal()?)
    }

    fn block_colours(&mut self) -> Fallible<Vec<[f32; 3]>> {
        Ok(self.instance().tabletop()?.block_colours())
    }

    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        grade: f32,
    ) -> Fallible<Observation<'py>> {
        let observation = self.instance().env().reset(start(seed, grade)?)?;
        self.has_begun = true;
        Ok(PyArray1::from_slice(py, &observation))
    }

    fn step<'py>(
        &mut self,
        action: &Bound<'py, PyAny>,
    ) -> Fallible<(Observation<'py>, f32, bool, bool, Bound<'py, PyDict>)> {
        if !self.has_begun {
            Status::Terminated.ensure_running()?;
        }
        let (py, env) = (action.py(), self.instance().env());
        let step = match env.action_space() {
            ActionSpace::Continuous(_) => {
                let entries = action.extract::<PyArrayLikeDyn<f32, AllowTypeChange>>()?;
                env.step(&Action::Continuous(entries.as_array().iter().copied().collect()))?
            }
            ActionSpace::Discrete(count) => {
                let refusal =
                    || format!("expected a whole number below {count} as the action, got {action}");
                let action = Action::Discrete(action.extract().ok().with_context(refusal)?);
                py.detach(|| env.step(&action))?
            }
        };
        let info = PyDict::new(py);
        info.set_item(intern!(py, "is_success"), step.reward > 0.0)?;
        let [terminated, truncated] =
            [Status::Terminated, Status::Truncated].map(|it| step.status == it);
        Ok((PyArray1::from_slice(py, &step.observation), step.reward, terminated, truncated, info))
    }

    fn render<'py>(
        &mut self,
        py: Python<'py>,
        width: usize,
        height: usize,
    ) -> Fallible<Bound<'py, PyArray3<u8>>> {
        self.instance().render(py, width, height)
    }

    fn snapshot(&mut self) -> Fallible<(bool, Vec<u8>)> {
        Ok((self.has_begun, self.instance().env().snapshot()?.context("no snapshot")?))
    }

    fn restore(&mut self, snapshot: (bool, Vec<u8>)) -> Fallible<()> {
        self.instance().env().restore(&snapshot.1)?;
        self.has_begun = snapshot.0;
        Ok(())
    }
}
