//! Plays one episode in the user's env, and keeps its values.

use crate::PlannerKind;
use anyhow::Result;
use valuespace_gym::{Env, Start, Status, stream};
use valuespace_planners::{Controller, Order, Verdict};
use valuespace_vfs::{Stop, checked_values};

use super::ValueSpace;
use super::flagged::Flagged;
use super::skill_set::is_idle;

/// One run of a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub skill: usize,
    /// The env steps before it, and in it.
    pub start: usize,
    pub steps: usize,
}

/// One episode of a [`ValueSpace`].
#[derive(Clone, Debug, PartialEq)]
pub struct Rollout {
    pub names: Vec<String>,
    /// `[steps + 1, skills]`
    pub values: Vec<Vec<f32>>,
    pub runs: Vec<Run>,
    /// The sum of the env's rewards.
    pub reward: f32,
    pub success: bool,
    /// Why it ended, in words.
    pub ending: String,
}

impl Rollout {
    fn new(names: Vec<String>, mut values: Vec<f32>) -> Self {
        values.truncate(names.len());
        Self {
            names,
            values: vec![values],
            runs: Vec::new(),
            reward: 0.0,
            success: false,
            ending: String::new(),
        }
    }

    /// Adds one env step, which may go on with the last run.
    fn add(&mut self, skill: Option<usize>, is_same_run: bool, mut values: Vec<f32>, reward: f32) {
        match (skill, self.runs.last_mut()) {
            (Some(_), Some(run)) if is_same_run => run.steps += 1,
            (Some(skill), _) => {
                self.runs.push(Run { skill, start: self.values.len() - 1, steps: 1 })
            }
            (None, _) => {}
        }
        values.truncate(self.names.len());
        self.values.push(values);
        self.reward += reward;
    }
}

impl ValueSpace {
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
        let goal = self.goal(goal)?;
        let mut skills = self.skills.clone();
        let mut controller = Controller::new(
            Box::new(skills.as_planners_see_them()),
            self.planner(kind, skills.latent_width(env))?,
            goal.clone(),
            stream(seed, "planner", 0),
        )?;
        let mut env = Flagged::new(env);
        let mut observation = env.reset(Start::seeded(seed))?;
        let mut rollout = Rollout::new(self.names(), checked_values(&mut skills, &observation)?);
        let mut is_in_run = false;
        rollout.ending = loop {
            match controller.next(&observation)? {
                Order::Act(action) if is_idle(&action) => {}
                Order::Act(_) if !is_in_run && rollout.runs.len() >= max_runs => {
                    break Verdict::words(None);
                }
                Order::Act(action) => {
                    let skill = controller.plan().map(|plan| plan.skills[0]);
                    let step = env.step(&action)?;
                    let values = checked_values(&mut skills, &step.observation)?;
                    rollout.add(skill, is_in_run, values, step.reward);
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
                        controller.forget();
                    }
                }
                Order::Halt(verdict) => break Verdict::words(Some(&verdict)),
            }
        };
        let holds = goal.axes().map(|axis| skills.holds(axis, &observation));
        rollout.success = holds.collect::<Result<Vec<_>>>()?.into_iter().all(|holds| holds);
        Ok(rollout)
    }
}
