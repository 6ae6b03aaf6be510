use anyhow::{Result, ensure};

use crate::{Reading, SkillSet, checked_values};

/// A region of a state space: for some axes, the range in which each must lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    ranges: Vec<(usize, [f32; 2])>,
}

impl Goal {
    pub fn within(ranges: Vec<(usize, [f32; 2])>) -> Self {
        Self { ranges }
    }

    /// These skills' values are at least `done`.
    pub fn done(skills: impl IntoIterator<Item = usize>, done: f32) -> Self {
        Self::within(skills.into_iter().map(|skill| (skill, [done, 1.0])).collect())
    }

    /// Every outcome that holds in an example observation. What can and cannot be run there
    /// follows from those.
    pub fn like(example: &[f32], skills: &mut dyn SkillSet) -> Result<Self> {
        let (values, scale) = (checked_values(skills, example)?, skills.scale());
        let goal = Self::done(
            (0..values.len()).filter(|&skill| scale.read(values[skill]) == Reading::Done),
            scale.done,
        );
        ensure!(
            !goal.ranges.is_empty(),
            "no skill's outcome holds in the example, so it sets no goal"
        );
        Ok(goal)
    }

    pub fn axes(&self) -> impl Iterator<Item = usize> {
        self.ranges.iter().map(|&(axis, _)| axis)
    }

    /// Whether it only asks for values to be high.
    pub fn is_all_done(&self) -> bool {
        self.ranges.iter().all(|&(_, [_, high])| high >= 1.0)
    }

    /// The axes that are out of their range in `state`.
    pub fn unmet(&self, state: &[f32]) -> impl Iterator<Item = usize> {
        self.parts(state, false)
    }

    /// The axes that are within their range in `state`.
    pub fn met(&self, state: &[f32]) -> impl Iterator<Item = usize> {
        self.parts(state, true)
    }

    fn parts(&self, state: &[f32], is_met: bool) -> impl Iterator<Item = usize> {
        self.ranges
            .iter()
            .filter(move |(axis, [low, high])| (low..=high).contains(&&state[*axis]) == is_met)
            .map(|&(axis, _)| axis)
    }

    pub fn holds(&self, state: &[f32]) -> bool {
        self.unmet(state).next().is_none()
    }
}
