use anyhow::{Result, ensure};
use valuespace_gym::Action;

use crate::{Goal, GroundedSkills, Reading, Scale};

/// When a run ends, judged by the skill's own value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StopRule {
    /// The run is finished once its value has been at least this for `patience` steps.
    pub finished: f32,
    pub patience: usize,
    /// The run is given up once its value stays below this. 0 never gives up.
    pub collapsed: f32,
    pub max_steps: usize,
    /// Steps of rest that end every run.
    pub settle_steps: usize,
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

impl Goal {
    /// Every outcome that holds in an example observation. What can and cannot be run there
    /// follows from those.
    pub fn like(example: &[f32], skills: &mut dyn SkillSet) -> Result<Self> {
        let (values, scale) = (checked_values(skills, example)?, skills.scale());
        let goal = Self::done(
            (0..values.len()).filter(|&skill| scale.read(values[skill]) == Reading::Done),
            scale.done,
        );
        ensure!(
            goal.axes().next().is_some(),
            "no skill's outcome holds in the example, so it sets no goal"
        );
        Ok(goal)
    }
}
