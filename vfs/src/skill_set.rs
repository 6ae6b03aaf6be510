use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::Action;

use crate::{Goal, GroundedSkills, StopRule};

/// What a value says about its skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Cannot,
    Can,
    Done,
}

impl Reading {
    pub const ALL: [Self; 3] = [Self::Cannot, Self::Can, Self::Done];

    pub fn name(self) -> &'static str {
        ["cannot", "can", "done"][self as usize]
    }

    /// 0, 0.5 or 1.
    pub fn value(self) -> f32 {
        self as u8 as f32 / 2.0
    }
}

/// The least values that read "can" and "done".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub can: f32,
    pub done: f32,
}

impl Scale {
    /// For values that are 1 where the outcome holds, else half the chance that a run succeeds.
    pub const OUTCOME: Self = Self { can: 0.2, done: 0.75 };

    pub fn read(self, value: f32) -> Reading {
        if value >= self.done {
            Reading::Done
        } else if value >= self.can {
            Reading::Can
        } else {
            Reading::Cannot
        }
    }

    /// The chance that one run succeeds, if values on this scale say so.
    pub fn chance(self, value: f32) -> Option<f32> {
        (self == Self::OUTCOME).then(|| (value / Reading::Can.value()).min(1.0))
    }

    /// `values` with each moved to the value of its reading. States that snap alike are the same
    /// to a planner.
    pub fn snap(self, values: &[f32]) -> Vec<f32> {
        values.iter().map(|&value| self.read(value).value()).collect()
    }
}

/// What must be done before the values can be trusted.
#[derive(Clone, Debug)]
pub enum Inquiry {
    /// Take this action for one control step.
    Act(Action),
    /// Plan for this goal first.
    Reach(Goal),
    /// Why there is no way to find out.
    GiveUp(String),
}

/// How skills move the robot. A skill is named by its index among the [`GroundedSkills`].
pub trait Skills: Send {
    fn grounded(&self) -> &GroundedSkills;

    fn stop_rule(&self, skill: usize) -> StopRule;

    /// The action that keeps the robot still while a run settles.
    fn rest(&self) -> Action;

    /// Called once as a run starts.
    fn begin(&mut self, _skill: usize, _observation: &[f32]) -> Result<()> {
        Ok(())
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action>;

    /// From a skill that ends its own runs, whatever its value says: whether this one is over.
    fn has_finished(&mut self, _skill: usize, _observation: &[f32]) -> Result<Option<bool>> {
        Ok(None)
    }
}

/// What each skill is worth in a state.
pub trait Values: Skills {
    fn scale(&self) -> Scale;

    /// From 0 to 1.
    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32>;

    /// `Z`: every skill's value.
    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        (0..self.grounded().len()).map(|skill| self.value(skill, observation)).collect()
    }
}

/// What is known of the state beyond the values. The defaults suit one that is fully observed.
pub trait Estimator {
    /// More numbers for a planner to read after the values, from a state that is not `Z`: one
    /// equal slot for the scene, then one for each object. The values then only say what is done
    /// and what is worth trying.
    fn latent(&mut self, _observation: &[f32]) -> Result<Vec<f32>> {
        Ok(Vec::new())
    }

    /// Asked on every control step between runs. One that sees only part of the scene can say
    /// here how to find out about `goal`.
    fn inquire(&mut self, _goal: &Goal, _observation: &[f32]) -> Result<Option<Inquiry>> {
        Ok(None)
    }

    /// Tells apart places whose values read alike, such as two rooms, so that coming to the second
    /// is not taken for a circle. 0 where the values tell all.
    fn landmark(&mut self, _observation: &[f32]) -> Result<u64> {
        Ok(0)
    }

    /// Forgets the last episode.
    fn reset(&mut self) {}
}

/// All that a controller needs. It serves one episode at a time, and may remember what it saw.
pub trait SkillSet: Values + Estimator {}

impl<T: Values + Estimator> SkillSet for T {}

/// `Z`, or an error that names the skill whose value makes no sense.
pub fn checked_values(skills: &mut dyn SkillSet, observation: &[f32]) -> Result<Vec<f32>> {
    let values = skills.values(observation)?;
    let grounded = skills.grounded();
    ensure!(
        values.len() == grounded.len(),
        "expected {} values, one per skill, got {}",
        grounded.len(),
        values.len()
    );
    for (skill, value) in values.iter().enumerate() {
        ensure!(
            (0.0..=1.0).contains(value),
            "the value of `{}` is {value}, outside [0, 1]",
            grounded.name(skill)
        );
    }
    Ok(values)
}
