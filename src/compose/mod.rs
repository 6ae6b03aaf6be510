//! A value space over anyone's env and skills: learn it, plan with it, save it and plot it.
//!
//! It never sees the tabletop. `examples/own_env.rs` shows it in use.

mod outcomes;
mod rollout;
mod scaling;
mod skill_set;
mod storage;
mod trained;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::{Action, Env, Start, Status, stream};
use valuespace_nn::decayed;
use valuespace_planners::{
    Executive, Experience, Memory, Order, Planner, PlannerKind, Problem, Query, Strategy,
    StrategyLearner, Theory, Verdict, explore,
};
use valuespace_vfs::{Goal, Scale, SkillEnv, SkillSet, Stop, checked_values};

pub use self::rollout::{Rollout, Run};
pub use self::skill_set::{Callback, REWARD, Skill};
use self::skill_set::{Flagged, OwnSkills, flagged};
pub use self::storage::{load_theory, save_theory};
pub use self::trained::TrainedSkill;

const RATE: f32 = 2e-3;
/// Fitting pauses after this many updates, to lower its rate and report its progress.
const STAGE_UPDATES: usize = 25;
/// The most skill runs in one episode of exploration, and the share of them that is drawn from all
/// skills rather than from those that read "can".
const WALK_LENGTH: usize = 60;
const WILD_SHARE: f64 = 0.15;
const MAX_BUDGET: usize = 10_000_000;
const NEVER_REWARDED: &str = "no episode ended with a positive reward while learning, so \
    that cannot be the goal: name a skill as the goal, or learn from more runs";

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
fn stages(updates: usize) -> impl Iterator<Item = (f32, usize)> {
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

#[derive(Clone)]
pub struct ValueSpace {
    skills: OwnSkills,
    strategy: Strategy,
    /// Whether it has learned from episodes, and none of them reached [`REWARD`].
    is_unrewarded: bool,
}

impl ValueSpace {
    /// `rest` is an action that does nothing. With one, every run ends with two steps of it.
    pub fn new(skills: Vec<Skill>, rest: Option<Action>) -> Result<Self> {
        Ok(Self::unlearned(OwnSkills::new(skills, rest)?))
    }

    fn unlearned(skills: OwnSkills) -> Self {
        Self { skills, strategy: Strategy::default(), is_unrewarded: false }
    }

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
        let (rng, families) =
            (&mut stream(budget.seed, "strategy", 0), skills.axes().families().to_vec());
        let width = if skills.shows_observation { env.observation_space().size() } else { 0 };
        let factors = scaling::factors(&env.observation_space());
        let mut env = SkillEnv::new(Flagged::new(env), Box::new(skills.clone()));
        let (mut walks, mut spent) = (Vec::new(), 0);
        while spent < budget.runs {
            watch("exploring", spent as f32 / budget.runs as f32)?;
            let mut walk = explore(&mut env, WALK_LENGTH, WILD_SHARE, rng)?.snapped(&skills);
            for state in &mut walk.states {
                skills.conceal(state);
                scaling::scale(&mut state[families.len()..], &factors);
            }
            spent += walk.skills.len().max(1);
            walks.push(walk);
        }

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
            learner.fit(&experience, updates, decayed(RATE, progress), rng)?;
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

    /// Skills named like `stack(a, b)` share their rules with all others named `stack`.
    pub fn theory(&self) -> Result<&Arc<Theory>> {
        self.strategy.theory().context("call learn first")
    }

    /// Gives the symbolic planner rules from elsewhere, such as a space with fewer objects.
    pub fn set_theory(&mut self, theory: Arc<Theory>) -> Result<()> {
        theory.check(&self.skills.axes().names())?;
        self.strategy.theory = Some(theory);
        Ok(())
    }

    /// What a [`Theory`] needs to know of a start and a goal.
    pub fn problem(&self, observation: &[f32], goal: &[String]) -> Result<Problem> {
        let values = checked_values(&mut self.skills.clone(), &flagged(observation))?;
        let goal = self.goal(goal)?.axes().collect();
        Problem::new(self.skills.axes().names(), &values, Scale::OUTCOME, goal)
    }

    pub fn names(&self) -> Vec<String> {
        self.skills.list.iter().map(|skill| skill.name.clone()).collect()
    }

    /// Whether it reads observations itself, rather than only passing them to the skills.
    pub fn needs_observations(&self) -> bool {
        self.skills.shows_observation || self.skills.list.iter().any(|skill| skill.value.is_none())
    }

    /// `Z`, in the order of the skills.
    pub fn values(&self, observation: &[f32]) -> Result<Vec<f32>> {
        let mut values = checked_values(&mut self.skills.clone(), &flagged(observation))?;
        values.truncate(self.skills.list.len());
        Ok(values)
    }

    /// The skills that lead to `goal`: none if it holds, and `None` if the planner sees no way.
    /// A goal names the skills that are to be done, or [`REWARD`].
    pub fn plan(
        &self,
        observation: &[f32],
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
    ) -> Result<Option<Vec<String>>> {
        let (goal, mut skills, observation) =
            (self.goal(goal)?, self.skills.as_planners_see_them(), flagged(observation));
        let (values, code) =
            (checked_values(&mut skills, &observation)?, skills.code(&observation)?);
        let mut planner = self.planner(kind, code.len())?;
        let query =
            Query { state: &[values, code].concat(), goal: &goal, memory: &Memory::default() };
        let plan = query.answer(planner.as_mut(), &mut stream(seed, "planner", 0))?;
        Ok(plan.map(|plan| plan.into_iter().map(|skill| skills.axes().name(skill)).collect()))
    }

    /// Plays one episode from `reset(seed)`. Skills are chosen and stopped by their values alone;
    /// success checks only score the end.
    pub fn run(
        &self,
        env: &mut dyn Env,
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
        max_runs: usize,
    ) -> Result<Rollout> {
        let (goal, mut skills) = (self.goal(goal)?, self.skills.clone());
        let width = if skills.shows_observation { env.observation_space().size() } else { 0 };
        let (seen, planner) = (Box::new(skills.as_planners_see_them()), self.planner(kind, width)?);
        let mut executive =
            Executive::new(seen, planner, goal.clone(), stream(seed, "planner", 0))?;
        let mut env = Flagged::new(env);
        let mut observation = env.reset(Start::seeded(seed))?;
        let mut rollout = Rollout::new(self.names(), checked_values(&mut skills, &observation)?);
        let mut is_in_run = false;
        rollout.ending = loop {
            match executive.next(&observation)? {
                Order::Act(action) if skill_set::is_idle(&action) => {}
                Order::Act(_) if !is_in_run && rollout.runs.len() >= max_runs => {
                    break Verdict::words(None).into();
                }
                Order::Act(action) => {
                    let skill = executive.plan().map(|plan| plan.skills[0]);
                    let step = env.step(&action)?;
                    rollout.add(
                        skill,
                        is_in_run,
                        checked_values(&mut skills, &step.observation)?,
                        step.reward,
                    );
                    (observation, is_in_run) = (step.observation, skill.is_some());
                    match step.status {
                        Status::Running => {}
                        Status::Terminated => break "the env ended the episode".into(),
                        Status::Truncated => break "the env ran out of time".into(),
                    }
                }
                Order::Report(record) => {
                    is_in_run = false;
                    // With a partial view, coming to the same values again need not be a circle.
                    if record.stop == Some(Stop::Finished) && record.steps > 0 {
                        executive.forget();
                    }
                }
                Order::Halt(verdict) => break Verdict::words(Some(&verdict)).into(),
            }
        };
        let holds = goal.axes().map(|axis| skills.holds(axis, &observation));
        rollout.success = holds.collect::<Result<Vec<_>>>()?.into_iter().all(|holds| holds);
        Ok(rollout)
    }

    fn goal(&self, wanted: &[String]) -> Result<Goal> {
        let names = self.skills.axes().names();
        ensure!(!wanted.is_empty(), "the goal is empty: name skills, or {REWARD:?}");
        ensure!(
            !self.skills.shows_observation || wanted == [REWARD],
            "a policy over raw observations can only aim for {REWARD:?}"
        );
        ensure!(!(self.is_unrewarded && wanted.iter().any(|name| name == REWARD)), NEVER_REWARDED);
        let axis = |name: &String| {
            let found = names.iter().position(|it| it == name);
            found.with_context(|| format!("the goal names {name:?}, which is none of {names:?}"))
        };
        Ok(Goal::done(wanted.iter().map(axis).collect::<Result<Vec<_>>>()?, Scale::OUTCOME.done))
    }

    fn planner(&self, kind: PlannerKind, code_width: usize) -> Result<Box<dyn Planner>> {
        ensure!(
            !self.skills.shows_observation || kind == PlannerKind::Policy,
            "raw observations have no model: use the planner `policy`"
        );
        let planner = self.strategy.planner(kind, self.skills.axes(), Scale::OUTCOME, code_width);
        planner.with_context(|| format!("`{}` cannot plan: call learn first", kind.name()))
    }
}
