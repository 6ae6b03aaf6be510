//! Learns what plans over a value space, from random skill runs in the user's env.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Env, Rng, stream};
use valuespace_nn::decayed;
use valuespace_planners::{Experience, Strategy, StrategyLearner, Theory, Walk, explore};
use valuespace_vfs::{SkillEnv, SkillSet};

use super::flagged::Flagged;
use super::skill_set::OwnSkills;
use super::{NEVER_REWARDED, ValueSpace, outcomes, scaling};

pub(super) const RATE: f32 = 2e-3;
/// Fitting pauses after this many updates, to lower its rate and report its progress.
const STAGE_UPDATES: usize = 25;
/// The most skill runs in one episode of exploration, and the share of them that is drawn from all
/// skills rather than from those that read "can".
const WALK_LENGTH: usize = 60;
const WILD_SHARE: f64 = 0.15;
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
        if skills.lacks_values() {
            skills = outcomes::learn(skills, env, budget, watch)?;
        }
        skills.shows_observation = state == State::Observation;
        let rng = &mut stream(budget.seed, "strategy", 0);
        let families = skills.axes().families().to_vec();
        let width = skills.code_width(env);
        let factors = scaling::factors(&env.observation_space());
        let walks = gather(&skills, env, &factors, budget.runs, rng, watch)?;

        let reward = skills.reward_axis();
        let is_rewarded =
            walks.iter().flat_map(|walk| &walk.states).any(|state| state[reward] == 1.0);
        ensure!(is_rewarded || width == 0, NEVER_REWARDED);
        let experience =
            Experience::new(&families, width, &walks)?.favouring(is_rewarded.then_some(reward));
        let theory = (width == 0).then(|| Theory::learn(&experience.logs())).transpose()?;
        let mut learner = StrategyLearner::new(&families, width, rng);
        for (progress, updates) in stages(budget.updates) {
            watch("fitting the model and the policy", progress)?;
            learner.fit(&experience, updates, decayed(RATE, progress), 1, rng)?;
        }
        let mut strategy = Strategy { theory: theory.map(Arc::new), ..learner.strategy() };
        // The code is the end of each of the policy's rows.
        strategy.policy = strategy.policy.map(|net| {
            let factors = [&vec![1.0; net.inputs() - width], &factors[..width]].concat();
            Arc::unwrap_or_clone(net).after_scaling(&factors).into()
        });
        *self = Self { skills, strategy, is_unrewarded: !is_rewarded };
        Ok(())
    }
}

/// Walks with at least `runs` skill runs in all, as planners see them, with any code scaled.
fn gather(
    skills: &OwnSkills,
    env: &mut dyn Env,
    factors: &[f32],
    runs: usize,
    rng: &mut Rng,
    watch: Watch,
) -> Result<Vec<Walk>> {
    let mut env = SkillEnv::new(Flagged::new(env), Box::new(skills.clone()));
    let (mut walks, mut spent) = (Vec::new(), 0);
    while spent < runs {
        watch("exploring", spent as f32 / runs as f32)?;
        let mut walk = explore(&mut env, WALK_LENGTH, WILD_SHARE, rng)?.snapped(skills);
        for state in &mut walk.states {
            skills.conceal(state);
            scaling::scale(&mut state[skills.axes().len()..], factors);
        }
        spent += walk.skills.len().max(1);
        walks.push(walk);
    }
    Ok(walks)
}
