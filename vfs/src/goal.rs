use anyhow::{Result, ensure};

use crate::skill_names::SkillNames;
use crate::{Formula, GroundedSkills, Scale};

/// An axis, and the least and greatest value that it is to have.
pub type Range = (usize, [f32; 2]);

/// A region of a state space: a formula over the ranges in which axes lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    formula: Formula<Range>,
}

impl Goal {
    pub fn new(formula: Formula<Range>) -> Self {
        Self { formula }
    }

    /// Every one of these axes is within its range.
    pub fn within(ranges: Vec<Range>) -> Self {
        Self::new(ranges.into_iter().collect())
    }

    /// These skills' values are at least `done`.
    pub fn done(skills: impl IntoIterator<Item = usize>, done: f32) -> Self {
        Self::new(skills.into_iter().map(|skill| (skill, [done, 1.0])).collect())
    }

    /// A formula over skills, each of which is true when its value is at least `done`.
    pub fn of_skills(skills: &Formula<usize>, done: f32) -> Self {
        Self::new(skills.map(|&skill| (skill, [done, 1.0])))
    }

    /// Reads a [formula](Formula::parse) over skills' names, such as `pick(any), not open`. A name
    /// says that its skill reads "done".
    pub fn parse(text: &str, grounded: &GroundedSkills, scale: Scale) -> Result<Self> {
        let skills = Formula::parse(text, &SkillNames::new(&grounded.names()))?;
        ensure!(skills.literals().next().is_some(), "the goal is empty: name skills");
        Ok(Self::of_skills(&skills, scale.done))
    }

    pub fn formula(&self) -> &Formula<Range> {
        &self.formula
    }

    /// Every axis that it names, even after `not`.
    pub fn axes(&self) -> impl Iterator<Item = usize> {
        self.formula.literals().map(|(range, _)| range.0)
    }

    /// Whether it only asks for values to be high, with no `or` and no `not`.
    pub fn is_all_done(&self) -> bool {
        self.skills().is_ok_and(|skills| skills.is_plain())
    }

    /// As a formula over skills, each of which is true when it reads "done".
    pub fn skills(&self) -> Result<Formula<usize>> {
        self.formula.try_map(|&(skill, [_, high])| {
            ensure!(high >= 1.0, "this planner's goals only say which skills are to be done");
            Ok(skill)
        })
    }

    /// The fewest axes that must change for it to hold, if each change serves one literal.
    pub fn distance(&self, state: &[f32]) -> usize {
        self.formula.cost(&|range, sign| usize::from(is_within(range, state) != sign))
    }

    /// Those axes. Of each `or` they are the nearest alternative's.
    pub fn unmet(&self, state: &[f32]) -> impl Iterator<Item = usize> {
        let is_unmet = move |range: &Range, sign| is_within(range, state) != sign;
        let nearest = self.formula.nearest(|range| is_within(range, state));
        nearest.into_iter().filter(move |&(range, sign)| is_unmet(range, sign)).map(|it| it.0.0)
    }

    /// The axes that are as some part of the goal wants them in `state`.
    pub fn met(&self, state: &[f32]) -> impl Iterator<Item = usize> {
        let met = self.formula.literals().filter(|&(range, sign)| is_within(range, state) == sign);
        met.map(|(range, _)| range.0)
    }

    pub fn holds(&self, state: &[f32]) -> bool {
        self.distance(state) == 0
    }

    /// Whether it holds when `is_done`, and not a value, says which skills' outcomes do. This is
    /// for scoring against the truth.
    pub fn holds_by(&self, mut is_done: impl FnMut(usize) -> Result<bool>) -> Result<bool> {
        Ok(self.formula.try_map(|range| is_done(range.0))?.holds(|&truth| truth))
    }
}

fn is_within(&(axis, [low, high]): &Range, state: &[f32]) -> bool {
    (low..=high).contains(&state[axis])
}
