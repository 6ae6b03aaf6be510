//! Plays one episode in the user's env, and keeps all that happened in it.

use std::fmt;

use anyhow::Result;
use valuespace_gym::{Action, Env, Start, Status, Step};
use valuespace_planners::{Controller, Verdict};
use valuespace_vfs::{Scale, Values};

use crate::skill_set::{DomainSkills, with_reward};
use crate::space::ValueSpace;
use crate::strategy::PlannerKind;

/// One run of a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub skill: usize,
    /// The env steps before it, and in it.
    pub start: usize,
    pub steps: usize,
}

/// Why an episode ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The controller stopped.
    Halted(Verdict),
    OutOfRuns,
    Terminated,
    Truncated,
}

impl Ending {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Halted(Verdict::Done) => "done",
            Self::Halted(Verdict::NoPlan(_)) => "no_plan",
            Self::OutOfRuns => "out_of_runs",
            Self::Terminated => "terminated",
            Self::Truncated => "truncated",
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Halted(verdict) => f.write_str(&Verdict::words(Some(verdict))),
            Self::OutOfRuns => f.write_str(&Verdict::words(None)),
            Self::Terminated => f.write_str("the env ended the episode"),
            Self::Truncated => f.write_str("the env ran out of time"),
        }
    }
}

/// One episode of a [`ValueSpace`].
#[derive(Clone, Debug, PartialEq)]
pub struct Rollout {
    pub names: Vec<String>,
    /// One more than there are steps.
    pub observations: Vec<Vec<f32>>,
    pub actions: Vec<Action>,
    /// `[steps + 1, skills]`
    pub values: Vec<Vec<f32>>,
    pub runs: Vec<Run>,
    /// The sum of the env's rewards.
    pub reward: f32,
    /// By the goal's success checks where it has them, else by its values.
    pub success: bool,
    pub ending: Ending,
}

/// An episode under way, for those who want to look at each step, such as to draw it.
pub struct Playing {
    controller: Controller,
    /// The controller's own may hide their values.
    skills: DomainSkills,
    max_runs: usize,
    now: Step,
    /// Its ending holds only once the episode is over.
    rollout: Rollout,
}

impl ValueSpace {
    /// Plays one episode from `reset(seed)`. Skills are chosen and stopped without their success
    /// checks, which only score the end.
    pub fn run(
        &self,
        env: &mut dyn Env,
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
        max_runs: usize,
    ) -> Result<Rollout> {
        let mut playing = self.play(env.reset(Start::seeded(seed))?, goal, kind, seed, max_runs)?;
        while playing.step(env)? {}
        playing.finish()
    }

    /// Begins an episode from the `observation` that an env has just given.
    pub fn play(
        &self,
        observation: Vec<f32>,
        goal: &[String],
        kind: PlannerKind,
        seed: u64,
        max_runs: usize,
    ) -> Result<Playing> {
        let controller = self.controller(&observation, goal, kind, seed)?;
        let skills = self.skills(&observation)?;
        let (observations, actions, values, runs, reward, success) = Default::default();
        let (names, ending) = (skills.names(), Ending::OutOfRuns);
        let rollout =
            Rollout { names, observations, actions, values, runs, reward, success, ending };
        let now = Step { observation, reward: 0.0, status: Status::Running };
        let mut playing = Playing { controller, skills, max_runs, now, rollout };
        playing.keep_state()?;
        Ok(playing)
    }
}

impl Playing {
    pub fn controller(&self) -> &Controller {
        &self.controller
    }

    /// The skills' names, and their values now.
    pub fn values(&self) -> (&[String], &[f32]) {
        (&self.rollout.names, &self.rollout.values[self.rollout.actions.len()])
    }

    /// Takes one env step, or returns false if the episode is over.
    pub fn step(&mut self, env: &mut dyn Env) -> Result<bool> {
        let Self {
            controller, rollout: Rollout { runs, actions, reward, ending, .. }, now, ..
        } = self;
        let action = match now.status {
            Status::Running => controller.act(&now.observation)?,
            Status::Terminated | Status::Truncated => None,
        };
        let Some(action) = action else {
            *ending = match (controller.verdict(), now.status) {
                (Some(verdict), _) => Ending::Halted(verdict.clone()),
                (None, Status::Truncated) => Ending::Truncated,
                (None, _) => Ending::Terminated,
            };
            return Ok(false);
        };
        let steps = controller.steps_of_run();
        if steps <= 1 && runs.len() >= self.max_runs {
            return Ok(false);
        }
        if let Some(plan) = controller.plan() {
            runs.truncate(runs.len() - usize::from(steps > 1));
            runs.push(Run { skill: plan.skills[0], start: actions.len() + 1 - steps, steps });
        }
        *now = env.step(&action)?;
        *reward += now.reward;
        actions.push(action);
        self.keep_state()?;
        Ok(true)
    }

    fn keep_state(&mut self) -> Result<()> {
        let Step { observation, reward, status } = &self.now;
        let mut values = with_reward(self.skills.values(observation)?, *status, *reward);
        values.truncate(self.skills.count());
        self.rollout.values.push(values);
        self.rollout.observations.push(observation.clone());
        Ok(())
    }

    pub fn finish(mut self) -> Result<Rollout> {
        let Step { observation, reward, status } = &self.now;
        let values = with_reward(self.values().1.to_vec(), *status, *reward);
        let success = self.controller.goal().holds_by(|axis| {
            let is_skill = axis < self.skills.count();
            let check = if is_skill { self.skills.check(axis, observation)? } else { None };
            Ok(check.unwrap_or(values[axis] >= Scale::OUTCOME.done))
        })?;
        Ok(Rollout { success, ..self.rollout })
    }
}
