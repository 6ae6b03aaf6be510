//! Plays episodes of random skills, in this process or another.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Env, Rng, Start, Status, Step, parallel_map, stream};
use valuespace_vfs::{Scale, SkillRun, Skills};

use super::collector::Collector;
use super::episode::{Attempt, Boundary, Exploration, Footage};
use super::schedule::{Round, SHORT};
use crate::domain::Domain;
use crate::footprint::ensure_fits;
use crate::skill_set::DomainSkills;
use crate::values::ValueNets;

/// The most steps that a run goes on for once its outcome holds, if that outcome's edge is blurred.
const OVERRUN_STEPS: usize = 16;
/// The most outcomes that are checked on every step of a run.
const MAX_WATCHED: usize = 64;
/// About this many scenes are kept from the middle of a run, so that long ones do not dominate.
/// Large scenes get fewer, for about `ROOMY_NUMBERS` in a round.
const MIDDLE_SCENES: usize = 6;
const ROOMY_NUMBERS: usize = 60_000_000;
/// The scenes that every run keeps: its last, and about two at an edge.
pub(crate) const OTHER_SCENES: usize = 3;

/// One round of collection. Each of its episodes depends on its index alone, so they come out the
/// same on any number of threads or processes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub(crate) round: Round,
    pub(crate) seed: u64,
    pub(crate) nets: ValueNets,
    /// The schemas whose networks confuse the two sides of an edge.
    pub(crate) blurred: Vec<usize>,
}

/// Where episodes are played.
pub trait Source {
    /// One or more episodes of `job` in order, from the one at index `first`.
    fn episodes(
        &mut self,
        job: &Job,
        domain: &dyn Domain,
        first: usize,
    ) -> Result<Vec<Exploration>>;
}

/// Copies of one env, each on a thread of its own.
impl Source for Vec<&mut dyn Env> {
    fn episodes(
        &mut self,
        job: &Job,
        domain: &dyn Domain,
        first: usize,
    ) -> Result<Vec<Exploration>> {
        parallel_map(self.len(), self.iter_mut().zip(first..), |(env, index)| {
            job.play(domain, *env, index)
        })
    }
}

impl Job {
    pub fn play(
        &self,
        domain: &dyn Domain,
        env: &mut dyn Env,
        index: usize,
    ) -> Result<Exploration> {
        let (round, rng) = (&self.round, &mut stream(self.seed, "episode", index as u64));
        let observation = env.reset(Start::seeded(rng.random()))?;
        let mut skills =
            DomainSkills::new(dyn_clone::clone_box(domain), self.nets.clone(), &observation)?;
        skills.is_guessing = round.is_checked();
        let mut collector = Collector::new(&skills, round.epsilon, rng);
        let total: f32 = collector.weights.iter().sum();
        for (schema, weight) in collector.weights.iter_mut().enumerate() {
            if round.focus.contains(&schema) && *weight > 0.0 {
                *weight = total / 2.0;
            }
        }
        let is_short = rng.random_bool(round.short_chance);
        let length = if is_short { SHORT.min(skills.count() + 1) } else { round.longest };
        let episode = Exploration { roster: skills.roster.clone(), ..Exploration::default() };
        let now = Step { observation, reward: 0.0, status: Status::Running };
        let mut player = Player { job: self, skills, env, now, episode };
        let first = player.add_boundary()?;
        collector.collect(first, length, rng, |skill, rng| player.run(skill, rng))?;
        Ok(player.episode)
    }
}

struct Player<'a> {
    job: &'a Job,
    skills: DomainSkills,
    env: &'a mut dyn Env,
    now: Step,
    episode: Exploration,
}

impl Player<'_> {
    /// Keeps the present state, and gives its `Z`.
    fn add_boundary(&mut self) -> Result<Vec<f32>> {
        let Self { skills, episode, now: Step { observation, reward, status }, .. } = self;
        let (scene, count) = (skills.scene(observation)?, skills.count());
        let boundary = Boundary {
            scene: episode.scenes.len(),
            values: skills.read(0..count, &scene, observation)?,
            checks: (0..count).map(|it| skills.check(it, observation)).collect::<Result<_>>()?,
            status: *status,
            reward: *reward,
            record: skills.domain.record(observation)?,
        };
        let state = boundary.state(&boundary.values, skills, self.job.round.is_checked());
        episode.scenes.push(scene);
        episode.boundaries.push(boundary);
        Ok(state)
    }

    /// The skills whose values learn from a run of `skill`.
    fn watched(&self, skill: usize, rng: &mut Rng) -> Vec<usize> {
        let is_learning = |&skill: &usize| {
            self.job.round.learning.contains(&self.skills.grounded()[skill].schema)
        };
        let others = (0..self.skills.count()).filter(|&it| it != skill).filter(is_learning);
        let others = Vec::from_iter(others);
        let others = others.sample(rng, MAX_WATCHED - 1).copied();
        Some(skill).filter(is_learning).into_iter().chain(others).collect()
    }

    fn run(&mut self, skill: usize, rng: &mut Rng) -> Result<(Vec<f32>, Status)> {
        let (schema, job) = (self.skills.schema(skill), self.job);
        let is_checked = job.round.is_checked() && !schema.has_value && !schema.finishes_itself;
        let is_overrun = is_checked && job.blurred.contains(&self.skills.grounded()[skill].schema);
        let mut footage =
            Footage { watched: self.watched(skill, rng), is_overrun, moments: Vec::new() };
        let (mut run, mut held) = (SkillRun::new(skill, self.skills.stop_rule(skill)), 0);
        loop {
            self.film(&mut footage)?;
            let Self { skills, now: Step { observation, status: Status::Running, .. }, .. } = self
            else {
                break;
            };
            let mut has_finished = None;
            if is_checked {
                let holds = skills.check(skill, observation)? == Some(true);
                held += usize::from(holds);
                has_finished = Some(held > 0 && !(is_overrun && holds && held <= OVERRUN_STEPS));
            }
            let Some(action) = run.next_action_unless(has_finished, skills, observation)? else {
                break;
            };
            self.now = self.env.step(&action)?;
        }
        let state = self.add_boundary()?;
        let end = &self.episode.boundaries[self.episode.runs.len() + 1];
        let holds = end.checks[skill].unwrap_or(end.values[skill] >= Scale::OUTCOME.done);
        // An overrun may pass through its outcome, where a run in use would stop.
        let has_passed = is_overrun && held > 0 && !holds;
        let is_decided = run.stop().is_some() || holds || end.status == Status::Terminated;
        self.episode.runs.push(Attempt {
            skill,
            succeeded: (is_decided || has_passed).then_some(holds || has_passed),
            steps: run.steps(),
            is_whole: is_decided && !has_passed,
        });
        let roomy = ROOMY_NUMBERS / self.episode.scenes[0].len().max(1) / job.round.runs;
        self.episode.keep(footage, roomy.saturating_sub(OTHER_SCENES).min(MIDDLE_SCENES), rng);
        Ok((state, self.now.status))
    }

    fn film(&mut self, Footage { watched, moments, .. }: &mut Footage) -> Result<()> {
        if watched.is_empty() {
            return Ok(());
        }
        let Self { skills, now: Step { observation, .. }, .. } = self;
        let scene = skills.scene(observation)?;
        ensure_fits(scene.len(), moments.len(), "give skills fewer steps")?;
        let holds = watched.iter().map(|&it| Ok(skills.check(it, observation)? == Some(true)));
        moments.push((scene, holds.collect::<Result<_>>()?));
        Ok(())
    }
}
