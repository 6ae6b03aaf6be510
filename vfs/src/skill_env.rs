use anyhow::Result;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

use crate::{SkillRun, SkillSet, checked_values};

/// Any env at the level of skills: it observes `Z`, and an action runs one skill to its end.
///
/// The reward of a run is the sum of the inner env's rewards.
pub struct SkillEnv<E> {
    pub env: E,
    skills: Box<dyn SkillSet>,
    observation: Vec<f32>,
    status: Status,
}

impl<E: Env> SkillEnv<E> {
    pub fn new(env: E, skills: Box<dyn SkillSet>) -> Self {
        Self { env, skills, observation: Vec::new(), status: Status::Terminated }
    }

    pub fn skills(&self) -> &dyn SkillSet {
        self.skills.as_ref()
    }

    /// Goes on from an observation of the inner env, once that was reset or restored, and gives `Z`.
    pub fn resume(&mut self, observation: Vec<f32>) -> Result<Vec<f32>> {
        self.skills.reset();
        (self.observation, self.status) = (observation, Status::Running);
        checked_values(self.skills.as_mut(), &self.observation)
    }
}

impl<E: Env> Env for SkillEnv<E> {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.skills.grounded().len(), 0.0, 1.0)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Discrete(self.skills.grounded().len())
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        let observation = self.env.reset(start)?;
        self.resume(observation)
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        self.status.ensure_running()?;
        let skill = action.discrete(self.skills.grounded().len())?;
        let mut run = SkillRun::new(skill, self.skills.stop_rule(skill));
        let mut reward = 0.0;
        while self.status == Status::Running
            && let Some(action) = run.next_action(self.skills.as_mut(), &self.observation)?
        {
            let step = self.env.step(&action)?;
            (self.observation, self.status) = (step.observation, step.status);
            reward += step.reward;
        }
        Ok(Step {
            observation: checked_values(self.skills.as_mut(), &self.observation)?,
            reward,
            status: self.status,
        })
    }
}
