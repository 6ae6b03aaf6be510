//! Learns what plans over a value space, from random skill runs in the user's env.

use std::sync::Arc;

use crate::{Collector, Strategy, StrategyLearner};
use anyhow::{Result, ensure};
use rand::RngExt;
use valuespace_gym::{Action, Bounds, Env, Rng, Start, stream};
use valuespace_nn::decayed;
use valuespace_planners::{Experience, PolicyLearner, Trajectory};
use valuespace_symbolic::{Log, Theory};
use valuespace_vfs::{SkillEnv, Skills};

use super::flagged::Flagged;
use super::footprint::{COPIES_OF_WEIGHTS, ensure_fits};
use super::normaliser::Normaliser;
use super::skill_set::OwnSkills;
use super::{NEVER_REWARDED, ValueSpace, outcomes};

const RATE: f32 = 2e-3;
/// Fitting pauses after this many updates, to lower its rate and report its progress.
const STAGE_UPDATES: usize = 25;
/// The most skill runs in one episode of exploration, and the share of them that is drawn from all
/// skills rather than from those that read "can".
const TRAJECTORY_LENGTH: usize = 60;
const EPSILON: f64 = 0.15;
/// The share of runs that is spent in short episodes, since long ones show few starts.
const SHORT_SHARE: f64 = 0.25;
const MAX_BUDGET: usize = 10_000_000;

/// Told the phase and how much of it is done. An error stops the learning and changes nothing.
pub type Watch<'a> = &'a mut dyn FnMut(&str, f32) -> Result<()>;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Skill runs in the env.
    pub runs: usize,
    /// Updates of each network.
    pub updates: usize,
    pub seed: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { runs: 2000, updates: 2000, seed: 0 }
    }
}

impl Budget {
    fn check(self) -> Result<()> {
        let Self { runs, updates, .. } = self;
        ensure!(
            [runs, updates].iter().all(|amount| (1..=MAX_BUDGET).contains(amount)),
            "runs and updates must be from 1 to {MAX_BUDGET}, not {runs} and {updates}"
        );
        Ok(())
    }
}

/// For each stage: the share that is done before it, and its updates.
pub(super) fn stages(updates: usize) -> impl Iterator<Item = (f32, usize)> {
    let stage =
        move |done: usize| (done as f32 / updates as f32, STAGE_UPDATES.min(updates - done));
    (0..updates).step_by(STAGE_UPDATES).map(stage)
}

/// What skills are chosen from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Values,
    /// The raw observation, as a baseline. It has a policy for the env's reward, and no model.
    Observation,
}

impl State {
    pub const ALL: [Self; 2] = [Self::Values, Self::Observation];

    pub fn name(self) -> &'static str {
        ["values", "observation"][self as usize]
    }
}

impl ValueSpace {
    /// Learns a value for each skill that has only a success check. Any model, policy and rules
    /// are dropped, since they were made for the old values.
    pub fn learn_values(&mut self, env: &mut dyn Env, budget: Budget, watch: Watch) -> Result<()> {
        budget.check()?;
        *self = Self::unlearned(outcomes::learn(self.skills.clone(), env, budget, watch)?);
        Ok(())
    }

    /// Learns any missing values, then the model, the policy and the rules, from random skill runs.
    pub fn learn(
        &mut self,
        env: &mut dyn Env,
        state: State,
        budget: Budget,
        watch: Watch,
    ) -> Result<()> {
        budget.check()?;
        let mut skills = self.skills.clone();
        skills.shows_observation = state == State::Observation;
        let width = skills.latent_width(env);
        // An update holds a row for each skill in the states before and after each of its runs.
        let rows = (2 * skills.grounded().len() + COPIES_OF_WEIGHTS) * PolicyLearner::BATCH;
        ensure_fits(width, 2 * (budget.runs + rows), "learn from fewer runs")?;
        if skills.lacks_values() {
            skills = outcomes::learn(skills, env, budget, watch)?;
        }
        let rng = &mut stream(budget.seed, "strategy", 0);
        let schemas = skills.grounded().schemas().to_vec();
        let mut trajectories = gather(&skills, env, budget.runs, rng, watch)?;
        let normaliser =
            (width > 0).then(|| normalise_latents(&mut trajectories, &env.observation_space()));

        let reward = skills.reward_axis();
        let is_rewarded = trajectories
            .iter()
            .flat_map(|trajectory| &trajectory.states)
            .any(|state| state[reward] == 1.0);
        ensure!(is_rewarded || width == 0, NEVER_REWARDED);
        let experience = Experience::new(&schemas, width, &trajectories)?
            .favouring(is_rewarded.then_some(reward));
        let theory = (width == 0).then(|| Theory::learn(&Log::of(&experience))).transpose()?;
        let mut learner = StrategyLearner::new(&schemas, width, rng);
        for (progress, updates) in stages(budget.updates) {
            watch("fitting the model and the policy", progress)?;
            learner.fit(&experience, updates, decayed(RATE, progress), 1, rng)?;
        }
        let mut strategy = Strategy { theory: theory.map(Arc::new), ..learner.strategy() };
        if let Some(normaliser) = normaliser {
            let fold = |net| normaliser.folded_into(Arc::unwrap_or_clone(net)).into();
            strategy.policy = strategy.policy.map(fold);
        }
        (self.skills, self.strategy, self.is_unrewarded) = (skills, strategy, !is_rewarded);
        Ok(())
    }
}

/// Trajectories with at least `runs` skill runs in all, as planners see them.
fn gather(
    skills: &OwnSkills,
    env: &mut dyn Env,
    runs: usize,
    rng: &mut Rng,
    watch: Watch,
) -> Result<Vec<Trajectory>> {
    let mut env = SkillEnv::new(Flagged::new(env), Box::new(skills.clone()));
    let (mut trajectories, mut spent, mut short) = (Vec::new(), 0, 0);
    while spent < runs {
        watch("exploring", spent as f32 / runs as f32)?;
        let is_short = (short as f64) < SHORT_SHARE * spent as f64;
        let length =
            if is_short { TRAJECTORY_LENGTH.min(skills.list.len() + 1) } else { TRAJECTORY_LENGTH };
        let first = env.reset(Start::seeded(rng.random()))?;
        let run = |skill, _: &mut Rng| {
            env.step(&Action::Discrete(skill)).map(|step| (step.observation, step.status))
        };
        let collector = Collector::new(skills, EPSILON, rng);
        let mut trajectory = collector.collect(first, length, rng, run)?.snapped(skills);
        short += usize::from(is_short) * trajectory.skills.len().max(1);
        trajectory.states.iter_mut().for_each(|state| skills.conceal(state));
        spent += trajectory.skills.len().max(1);
        trajectories.push(trajectory);
    }
    Ok(trajectories)
}

/// Normalises the raw observations at the ends of the trajectories' states.
fn normalise_latents(trajectories: &mut [Trajectory], bounds: &Bounds) -> Normaliser {
    let states = trajectories.iter_mut().flat_map(|trajectory| &mut trajectory.states);
    let mut latents: Vec<_> =
        states.filter_map(|state| state.rchunks_mut(bounds.size()).next()).collect();
    let normaliser = Normaliser::fit(&latents, bounds);
    latents.iter_mut().for_each(|latent| normaliser.apply(latent));
    normaliser
}
