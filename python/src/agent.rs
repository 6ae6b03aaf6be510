//! A trained tabletop agent.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use numpy::{AllowTypeChange, PyArray2, PyArrayLike1, PyArrayLike2};
use pyo3::prelude::*;
use valuespace::agent::{
    self, Episode, Event, Machine, PixelSkills, Recipe, Repertoire, RunFolder, Settings,
    SkillRecipe,
};
use valuespace::cli::{read_named_scenario, read_scenario_with};
use valuespace::env::Observe;
use valuespace::gym::{parallel_map, stream};
use valuespace::planners::{self, Memory, Query, Trajectory, Verdict};
use valuespace::vfs::{SkillSet, Skills, Values};

use crate::built_in::BuiltInSkills;
use crate::controller::Controller;
use crate::convert::{self, Fallible, check_signals, matrix, planner_named, values_named, watcher};
use crate::observer::Observer;
use crate::outcome::outcome;
use crate::scenario::{Outcomes, Scenario};
use crate::theory::{Problem, Theory};

/// Jobs for each thread between two looks for Ctrl-C.
const BATCH: usize = 16;
const MAX_EPISODES: usize = 1_000_000;

#[pyclass(frozen)]
pub struct Agent(pub agent::Agent);

/// Success, the skills that ran, the fewest possible, why the agent stopped, and what is unchecked.
type Played = (bool, Vec<String>, usize, String, Vec<String>);
/// An added skill's name, types and motion, its training steps, its test runs and their successes.
type Added<'a> = (&'a str, Vec<&'a str>, &'a str, usize, usize, usize);
type Sampled<'py> = (Bound<'py, PyArray2<f32>>, Vec<usize>);

impl Agent {
    fn repertoire(&self, scenario: &Scenario, values: &str) -> Result<Repertoire> {
        self.0.repertoire_for(values_named(values)?, &scenario.0)
    }

    fn seeing(
        &self,
        scenario: &Scenario,
        values: &str,
        colours: Option<Vec<[f32; 3]>>,
    ) -> Result<PixelSkills> {
        let given = || scenario.0.blocks.iter().map(|block| block.object.colour).collect();
        self.0.seeing(self.repertoire(scenario, values)?, &colours.unwrap_or_else(given))
    }
}

#[pymethods]
impl Agent {
    #[new]
    fn new(folder: Option<PathBuf>, functions: Vec<(String, Py<PyAny>)>) -> Fallible<Self> {
        let mut agent = folder.map_or_else(agent::Agent::embedded, |it| agent::Agent::load(&it))?;
        for (name, function) in functions {
            let known =
                agent.outcomes().into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
            let types = known.iter().flat_map(|it| it.types()).map(|it| it.name().into());
            agent = agent.with_function(outcome(&name, &Vec::from_iter(types), function)?)?;
        }
        Ok(Self(agent))
    }

    fn outcomes(&self) -> Outcomes {
        Outcomes(self.0.outcomes())
    }

    fn own_skills(&self) -> Vec<Added<'_>> {
        let skills =
            self.0.own_skills().map(|skill| (skill.outcome(), skill.motion(), skill.report()));
        let described = skills.map(|(outcome, motion, it)| {
            let types = outcome.types().iter().map(|it| it.name()).collect();
            (outcome.name(), types, motion.name(), it.steps, it.runs, it.successes)
        });
        described.collect()
    }

    fn add_skill(
        &self,
        py: Python,
        definition: (String, Vec<String>, Py<PyAny>),
        out: PathBuf,
        settings: (u64, f32, Option<PathBuf>),
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> Fallible<()> {
        let ((name, types, function), (seed, effort, file)) = (definition, settings);
        let outcome = outcome(&name, &types, function)?;
        let outcomes = [self.0.outcomes(), vec![outcome.clone()]].concat();
        let scenario = file.map(|file| read_scenario_with(&file, &outcomes)).transpose()?;
        let (threads, mut watch) = (convert::threads(threads)?, watcher(progress));
        let recipe = SkillRecipe { seed, effort, scenario, ..SkillRecipe::default() };
        Ok(py.detach(|| {
            RunFolder::fill(&out, || self.0.add_skill(&outcome, &recipe, threads, &mut watch))
        })?)
    }

    #[staticmethod]
    fn train(
        py: Python,
        out: PathBuf,
        settings: (u64, f32),
        scenario: Option<PathBuf>,
        pixels_for: Option<&Self>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> Fallible<()> {
        let (seed, effort) = settings;
        let recipe = Recipe {
            seed,
            effort,
            pixels_for: pixels_for.map(|agent| agent.0.clone()),
            scenario: scenario.as_deref().map(read_named_scenario).transpose()?,
        };
        let (threads, mut watch) = (convert::threads(threads)?, watcher(progress));
        py.detach(|| {
            RunFolder::complete(&out, recipe, &Machine::cpu(threads), &mut |done, all| {
                watch("training", done as f32 / all as f32)
            })
        })?;
        Ok(())
    }

    fn skills(&self, scenario: &Scenario) -> Fallible<Vec<String>> {
        Ok(self.repertoire(scenario, "outcome")?.grounded().names())
    }

    fn values<'py>(
        &self,
        py: Python<'py>,
        observations: PyArrayLike2<'py, f32, AllowTypeChange>,
        scenario: &Scenario,
        values: &str,
        threads: Option<usize>,
    ) -> Fallible<Bound<'py, PyArray2<f32>>> {
        let skills = self.repertoire(scenario, values)?;
        let rows: Vec<Vec<f32>> =
            observations.as_array().rows().into_iter().map(|row| row.to_vec()).collect();
        let chunks: Vec<_> = rows.chunks(64).collect();
        let values = batched(py, chunks.len(), threads, |chunk| {
            let mut skills = skills.clone();
            Ok(chunks[chunk]
                .iter()
                .map(|row| skills.values(row))
                .collect::<Result<Vec<_>>>()?
                .concat())
        })?;
        Ok(matrix(py, values.concat(), skills.grounded().len())?)
    }

    fn observer(
        &self,
        scenario: &Scenario,
        values: &str,
        colours: Option<Vec<[f32; 3]>>,
    ) -> Fallible<Observer> {
        Ok(Observer(self.seeing(scenario, values, colours)?.into()))
    }

    fn controller(
        &self,
        scenario: &Scenario,
        choices: (String, String, u64),
        colours: Option<Vec<[f32; 3]>>,
    ) -> Fallible<Controller> {
        let (planner, values, seed) = choices;
        let repertoire = self.repertoire(scenario, &values)?;
        let planner = self.0.planner(planner_named(&planner)?, &repertoire)?;
        let (goal, names) =
            (repertoire.goal(&scenario.0.fixed_goal()?)?, repertoire.grounded().names());
        let skills: Box<dyn SkillSet> = match scenario.0.observe {
            Observe::Pixels => Box::new(self.seeing(scenario, &values, colours)?),
            Observe::State => Box::new(repertoire),
        };
        let rng = stream(seed, "planner", 0);
        Ok(Controller::new(planners::Controller::new(skills, planner, goal, rng)?, names))
    }

    fn as_skills(&self, scenario: &Scenario) -> Fallible<BuiltInSkills> {
        Ok(BuiltInSkills::new(self.repertoire(scenario, "outcome")?))
    }

    fn theory(&self, scenario: &Scenario, values: &str) -> Fallible<Theory> {
        Ok(Theory(self.0.strategy_for(&self.repertoire(scenario, values)?).theory()?.clone()))
    }

    fn problem(
        &self,
        observation: PyArrayLike1<f32, AllowTypeChange>,
        scenario: &Scenario,
        values: &str,
    ) -> Fallible<Problem> {
        let mut skills = self.repertoire(scenario, values)?;
        let values = skills.values(&observation.as_array().to_vec())?;
        let goal = skills.goal(&scenario.0.fixed_goal()?)?.skills()?;
        Ok(Problem(valuespace::symbolic::Problem::new(
            skills.grounded().names(),
            &values,
            skills.scale(),
            goal,
        )?))
    }

    fn plan(
        &self,
        observation: PyArrayLike1<f32, AllowTypeChange>,
        scenario: &Scenario,
        planner: (String, bool),
        values: &str,
        seed: u64,
    ) -> Fallible<Option<Vec<String>>> {
        let mut skills = self.repertoire(scenario, values)?;
        let state = skills.values(&observation.as_array().to_vec())?;
        let goal = skills.goal(&scenario.0.fixed_goal()?)?;
        let (kind, extent) = convert::planning(planner)?;
        let mut planner = self.0.planner(kind, &skills)?;
        let model = self.0.strategy_for(&skills).model(skills.grounded(), skills.scale())?;
        let query = Query { state: &state, goal: &goal, memory: &Memory::default() };
        let plan =
            query.answer(planner.as_mut(), Some(model), extent, &mut stream(seed, "planner", 0))?;
        Ok(plan.map(|plan| plan.into_iter().map(|skill| skills.grounded().name(skill)).collect()))
    }

    fn run(
        &self,
        py: Python,
        scenario: &Scenario,
        choices: (String, String, bool, u64),
        episodes: usize,
        threads: Option<usize>,
    ) -> Fallible<Vec<Played>> {
        let (planner, values, disturb, seed) = choices;
        let values = values_named(&values)?;
        let settings = Settings { planner: planner_named(&planner)?, values, disturb, seed };
        Ok(batched(py, episodes, threads, |index| {
            let mut episode = Episode::new(&self.0, &scenario.0, settings, index as u64)?;
            let mut skills = Vec::new();
            loop {
                match episode.advance()? {
                    Event::Ran(record) => skills.push(episode.grounded().name(record.skill())),
                    Event::Ended(score) => {
                        let ending = Verdict::words(score.verdict.as_ref());
                        return Ok((
                            score.succeeded(),
                            skills,
                            score.fewest_skills,
                            ending,
                            score.unchecked,
                        ));
                    }
                    Event::Stepped | Event::Disturbed(_) => {}
                }
            }
        })?)
    }

    /// For each episode of random skills: its values, and the skills between them.
    fn explore<'py>(
        &self,
        py: Python<'py>,
        scenario: &Scenario,
        values: &str,
        size: (usize, usize),
        seed: u64,
        threads: Option<usize>,
    ) -> Fallible<Vec<Sampled<'py>>> {
        let (episodes, runs) = size;
        let skills = self.repertoire(scenario, values)?;
        let trajectories = batched(py, episodes, threads, |index| {
            self.0.explore(&skills, &scenario.0, runs, seed, index as u64)
        })?;
        let convert = |trajectory: Trajectory| {
            Ok((
                matrix(py, trajectory.states.concat(), skills.grounded().len())?,
                trajectory.skills,
            ))
        };
        trajectories.into_iter().map(convert).collect()
    }
}

/// Runs jobs in parallel without the GIL, and lets Ctrl-C through between batches.
fn batched<T: Send>(
    py: Python,
    jobs: usize,
    threads: Option<usize>,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    ensure!(jobs <= MAX_EPISODES, "at most {MAX_EPISODES} episodes can be run at once, not {jobs}");
    let (threads, mut results) = (convert::threads(threads)?, Vec::new());
    for first in (0..jobs).step_by(BATCH * threads) {
        check_signals()?;
        results.extend(
            py.detach(|| parallel_map(threads, (first..jobs).take(BATCH * threads), &work))?,
        );
    }
    Ok(results)
}
