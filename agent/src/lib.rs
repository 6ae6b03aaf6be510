//! A value space over anyone's env and skills: learn it, plan with it, save it and plot it.
//!
//! It never sees the tabletop. `examples/own_env.rs` shows it in use.

mod collector;
mod flagged;
mod footprint;
mod learning;
mod normalised_env;
mod normaliser;
mod outcomes;
mod plot;
mod rollout;
mod skill_set;
mod storage;
mod strategy;
mod tensorboard;
mod trained;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::{Action, split_calls, stream};
use valuespace_planners::{Extent, Memory, Planner, Query};
use valuespace_symbolic::{Problem, Theory};
use valuespace_vfs::{Estimator, Goal, Scale, Skills, checked_values};

pub use self::collector::{Collector, explore};
use self::flagged::flagged;
pub use self::learning::{Budget, State, Watch};
pub use self::plot::PLOT;
pub use self::rollout::{Rollout, Run};
use self::skill_set::OwnSkills;
pub use self::skill_set::{Callback, REWARD, Skill};
pub use self::storage::{load_theory, save_theory};
pub use self::strategy::{PlannerKind, Strategy, StrategyLearner};
pub use self::tensorboard::EventWriter;
pub use self::trained::TrainedSkill;

const NEVER_REWARDED: &str = "no episode ended with a positive reward while learning, so \
    that cannot be the goal: name a skill as the goal, or learn from more runs";

#[derive(Clone)]
pub struct ValueSpace {
    skills: OwnSkills,
    strategy: Strategy,
    /// Whether it has learned from episodes, and none of them reached [`REWARD`].
    is_unrewarded: bool,
    /// Any text that is to be saved with it. The Python package keeps here how the env's own
    /// observations became numbers.
    pub layout: Option<String>,
}

impl ValueSpace {
    /// `rest` is an action that does nothing. With one, every run ends with two steps of it.
    pub fn new(skills: Vec<Skill>, rest: Option<Action>) -> Result<Self> {
        Ok(Self::unlearned(OwnSkills::new(skills, rest)?))
    }

    fn unlearned(skills: OwnSkills) -> Self {
        Self { skills, strategy: Strategy::default(), is_unrewarded: false, layout: None }
    }

    /// Skills named like `stack(a, b)` share their rules with all others named `stack`.
    pub fn theory(&self) -> Result<&Arc<Theory>> {
        self.strategy.theory().context("call learn first")
    }

    /// Gives the symbolic planner rules from elsewhere, such as a space with fewer objects.
    pub fn set_theory(&mut self, theory: Arc<Theory>) -> Result<()> {
        theory.check(&self.skills.grounded().names())?;
        self.strategy.theory = Some(theory);
        Ok(())
    }

    /// What a [`Theory`] needs to know of a start and a goal.
    pub fn problem(&self, observation: &[f32], goal: &[String]) -> Result<Problem> {
        let values = checked_values(&mut self.skills.clone(), &flagged(observation))?;
        let goal = self.goal(goal)?.skills()?;
        Problem::new(self.skills.grounded().names(), &values, Scale::OUTCOME, goal)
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

    /// The skills that are predicted to reach `goal`: none if it holds, and `None` if the planner
    /// sees no way to all of it. A goal names the skills that are to be done, or [`REWARD`].
    pub fn plan(
        &self,
        observation: &[f32],
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
    ) -> Result<Option<Vec<String>>> {
        self.look_ahead(observation, goal, (kind, Extent::Whole), seed)
    }

    /// Like [`plan`](Self::plan), to any extent.
    pub fn look_ahead(
        &self,
        observation: &[f32],
        goal: &[String],
        (kind, extent): (PlannerKind, Extent),
        seed: u64,
    ) -> Result<Option<Vec<String>>> {
        let goal = self.goal(goal)?;
        let mut skills = self.skills.as_planners_see_them();
        let observation = flagged(observation);
        let values = checked_values(&mut skills, &observation)?;
        let latent = skills.latent(&observation)?;
        let mut planner = self.planner(kind, latent.len())?;
        ensure!(
            latent.is_empty() || extent == Extent::Partial,
            "raw observations have no model to foresee a whole plan with: ask for a partial one"
        );
        let model = self.strategy.model(skills.grounded(), Scale::OUTCOME).ok();
        let query =
            Query { state: &[values, latent].concat(), goal: &goal, memory: &Memory::default() };
        let plan =
            query.answer(planner.as_mut(), model, extent, &mut stream(seed, "planner", 0))?;
        Ok(plan.map(|plan| plan.into_iter().map(|skill| skills.grounded().name(skill)).collect()))
    }

    fn goal(&self, wanted: &[String]) -> Result<Goal> {
        let names = self.skills.grounded().names();
        // A text that is no skill's name may list several.
        let wanted = Vec::from_iter(wanted.iter().flat_map(|text| match names.contains(text) {
            true => vec![text.as_str()],
            false => split_calls(text).collect(),
        }));
        ensure!(!wanted.is_empty(), "the goal is empty: name skills, or {REWARD:?}");
        ensure!(
            !self.skills.shows_observation || wanted == [REWARD],
            "a policy over raw observations can only aim for {REWARD:?}"
        );
        ensure!(!(self.is_unrewarded && wanted.contains(&REWARD)), NEVER_REWARDED);
        let axis = |name: &&str| {
            let found = names.iter().position(|it| it == name);
            found.with_context(|| format!("the goal names {name:?}, which is none of {names:?}"))
        };
        Ok(Goal::done(wanted.iter().map(axis).collect::<Result<Vec<_>>>()?, Scale::OUTCOME.done))
    }

    fn planner(&self, kind: PlannerKind, latent_width: usize) -> Result<Box<dyn Planner>> {
        ensure!(
            !self.skills.shows_observation || kind == PlannerKind::Policy,
            "raw observations have no model: use the planner `policy`"
        );
        let planner =
            self.strategy.planner(kind, self.skills.grounded(), Scale::OUTCOME, latent_width);
        planner.with_context(|| format!("`{}` cannot plan: call learn first", kind.name()))
    }
}
