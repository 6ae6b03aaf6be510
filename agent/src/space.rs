//! A domain with what has been learned of it, and the questions that it answers.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::{Action, stream};
use valuespace_planners::{Controller, Extent, Memory, Planner, Query};
use valuespace_symbolic::{Problem, Theory};
use valuespace_vfs::{Estimator, Formula, Goal, Scale, Skills, Values};

use crate::closures::{Closures, Skill};
use crate::data::Dataset;
use crate::domain::{Domain, REWARD, SkillSchema, check_schemas};
use crate::error::Error;
use crate::report::Report;
use crate::skill_set::DomainSkills;
use crate::strategy::{PlannerKind, Strategy};
use crate::values::ValueNets;

pub(crate) const NEVER_REWARDED: &str = "no episode ended with a positive reward while learning, \
    so that cannot be the goal: name a skill as the goal, or learn from more runs";

#[derive(Clone, Default)]
pub(crate) struct Learned {
    pub nets: ValueNets,
    pub strategy: Strategy,
    /// Whether the policy is over raw observations.
    pub shows_observation: bool,
    /// Whether it has learned from episodes, and none of them reached [`REWARD`].
    pub is_unrewarded: bool,
    pub report: Option<Report>,
}

/// A goal is a list of formulas that must all hold. Their words are the names of skills, each of
/// which says that the skill is done, and [`REWARD`].
#[derive(Clone)]
pub struct ValueSpace {
    pub(crate) domain: Box<dyn Domain>,
    pub(crate) learned: Learned,
    /// The runs that it learned from, and those of any learning that was stopped since.
    pub(crate) data: Option<Arc<Dataset>>,
    pub(crate) unfinished: Option<Arc<Dataset>>,
    /// Any text that is to be saved with it. The Python package keeps here how the env's own
    /// observations became numbers.
    pub layout: Option<String>,
}

impl ValueSpace {
    /// `rest` is an action that does nothing. With one, every run ends with two steps of it.
    pub fn new(skills: Vec<Skill>, rest: Option<Action>) -> Result<Self> {
        Self::of(Closures::new(skills, rest)?)
    }

    pub fn of(domain: impl Domain) -> Result<Self> {
        check_schemas(&domain.schemas())?;
        let (learned, data, unfinished, layout) = Default::default();
        Ok(Self { domain: Box::new(domain), learned, data, unfinished, layout })
    }

    /// The same space over a domain that has the same schemas, and perhaps more after them. With
    /// more, it keeps its values and its runs, and needs [`Scope::Extension`](crate::Scope).
    pub fn with_domain(&self, domain: impl Domain) -> Result<Self> {
        let (old, new) = (self.domain.schemas(), domain.schemas());
        ensure!(
            new.starts_with(&old),
            Error::Mismatch("the domain must begin with the skills that the space has".into())
        );
        let mut space = Self { domain: Box::new(domain), ..self.clone() };
        if new.len() > old.len() {
            check_schemas(&new)?;
            (space.learned.strategy, space.learned.report) = Default::default();
        }
        Ok(space)
    }

    /// Forgets the runs of any learning that was stopped, such as before learning in another env.
    pub fn discard_unfinished(&mut self) {
        self.unfinished = None;
    }

    /// Takes over the runs of any learning that was stopped in `other`.
    pub fn take_unfinished(&mut self, other: &Self) {
        self.unfinished.clone_from(&other.unfinished);
    }

    /// Skills named like `stack(a, b)` share their rules with all others named `stack`.
    pub fn theory(&self) -> Result<&Arc<Theory>> {
        self.learned.strategy.theory().context(Error::NotLearned("call learn first".into()))
    }

    /// Gives the symbolic planner rules from elsewhere, such as a space with fewer objects.
    pub fn set_theory(&mut self, theory: Arc<Theory>) -> Result<()> {
        let example = |schema: &SkillSchema| {
            let types = ["X", "Y"][..schema.types.len()].iter().map(|&it| it.into()).collect();
            SkillSchema { types, ..schema.clone() }.signature()
        };
        let schemas = self.domain.schemas();
        theory.check(&Vec::from_iter(schemas.iter().map(example).chain([REWARD.into()])))?;
        self.learned.strategy.theory = Some(theory);
        Ok(())
    }

    /// How well each part was learned.
    pub fn report(&self) -> Result<&Report> {
        let missing = || Error::NotLearned("there is no report: call learn first".into());
        Ok(self.learned.report.as_ref().ok_or_else(missing)?)
    }

    pub(crate) fn signatures(&self) -> Vec<String> {
        self.domain.schemas().iter().map(SkillSchema::signature).collect()
    }

    /// Whether it reads observations itself, rather than only passing them to the skills.
    pub fn needs_observations(&self) -> bool {
        self.learned.shows_observation || self.domain.schemas().iter().any(|it| !it.has_value)
    }

    pub(crate) fn skills(&self, observation: &[f32]) -> Result<DomainSkills> {
        DomainSkills::new(self.domain.clone(), self.learned.nets.clone(), observation)
    }

    /// The skills among the objects that are observed, such as `stack(red, blue)`.
    pub fn names(&self, observation: &[f32]) -> Result<Vec<String>> {
        Ok(self.skills(observation)?.names())
    }

    /// `Z`, in the order of the [names](Self::names).
    pub fn values(&self, observation: &[f32]) -> Result<Vec<f32>> {
        let mut values = self.skills(observation)?.values(observation)?;
        values.pop();
        Ok(values)
    }

    /// The goal that an example observation sets: every outcome that holds in it.
    pub fn goal_like(&self, example: &[f32]) -> Result<Vec<String>> {
        let mut skills = self.skills(example)?;
        let goal = Goal::like(example, &mut skills)?;
        Ok(goal.axes().map(|skill| skills.grounded().name(skill)).collect())
    }

    /// What a [`Theory`] needs to know of a start and a goal.
    pub fn problem(&self, observation: &[f32], goal: &[String]) -> Result<Problem> {
        let mut skills = self.skills(observation)?;
        let (goal, values) = (self.goal(goal, &skills)?, skills.values(observation)?);
        Problem::new(skills.grounded().names(), &values, Scale::OUTCOME, goal.skills()?)
    }

    /// The skills that are predicted to reach `goal`: none if it holds, and `None` if the planner
    /// sees no way to all of it.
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
        let (mut skills, mut planner, goal) = self.prepare(observation, goal, kind)?;
        ensure!(
            !skills.shows_observation || extent == Extent::Partial,
            "raw observations have no model to foresee a whole plan with: ask for a partial one"
        );
        let state = [skills.values(observation)?, skills.latent(observation)?].concat();
        let model = self.learned.strategy.model(skills.grounded(), Scale::OUTCOME).ok();
        let query = Query { state: &state, goal: &goal, memory: &Memory::default() };
        let plan =
            query.answer(planner.as_mut(), model, extent, &mut stream(seed, "planner", 0))?;
        Ok(plan.map(|plan| plan.into_iter().map(|skill| skills.grounded().name(skill)).collect()))
    }

    /// A controller for the episode that begins with `observation`. Its last value is the reward's.
    pub fn controller(
        &self,
        observation: &[f32],
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
    ) -> Result<Controller> {
        let (skills, planner, goal) = self.prepare(observation, goal, kind)?;
        Controller::new(Box::new(skills), planner, goal, stream(seed, "planner", 0))
    }

    /// The skills as a planner sees them, that planner, and the goal.
    fn prepare(
        &self,
        observation: &[f32],
        goal: &[String],
        kind: PlannerKind,
    ) -> Result<(DomainSkills, Box<dyn Planner>, Goal)> {
        let Learned { strategy, shows_observation, .. } = &self.learned;
        let mut skills = self.skills(observation)?;
        skills.shows_observation = *shows_observation;
        let goal = self.goal(goal, &skills)?;
        ensure!(
            !shows_observation || kind == PlannerKind::Policy,
            "raw observations have no model: use the planner `policy`"
        );
        let unlearned = format!("`{}` cannot plan: call learn first", kind.name());
        ensure!(strategy.serves(kind), Error::NotLearned(unlearned));
        let width = skills.latent(observation)?.len();
        let planner = strategy.planner(kind, skills.grounded(), Scale::OUTCOME, width)?;
        Ok((skills, planner, goal))
    }

    fn goal(&self, formulas: &[String], skills: &DomainSkills) -> Result<Goal> {
        let parse = || {
            ensure!(!formulas.is_empty(), "the goal is empty: name skills, or {REWARD:?}");
            let part = |text: &String| {
                Ok(Goal::parse(text, skills.grounded(), Scale::OUTCOME)?.formula().clone())
            };
            let goal =
                Goal::new(Formula::all(formulas.iter().map(part).collect::<Result<Vec<_>>>()?));
            let reward = Goal::done([skills.count()], Scale::OUTCOME.done);
            ensure!(
                !self.learned.shows_observation || goal == reward,
                "a policy over raw observations can only aim for {REWARD:?}"
            );
            let is_rewarding = goal.axes().any(|axis| axis == skills.count());
            ensure!(!(self.learned.is_unrewarded && is_rewarding), NEVER_REWARDED);
            Ok(goal)
        };
        Ok(parse().map_err(|error| Error::InvalidGoal(format!("{error:#}")))?)
    }
}
