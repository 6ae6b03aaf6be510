use anyhow::Result;
use valuespace_gym::Rng;
use valuespace_vfs::Goal;

use crate::Memory;

/// The most, in skill runs, that a low value now counts against a skill. That is enough to pass up
/// a gamble which would save one run, and too little to put off a needed skill by two idle ones.
pub(crate) const MAX_DOUBT_COST: f32 = 1.5;

/// Everything that a planner is told.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub state: &'a [f32],
    pub goal: &'a Goal,
    pub memory: &'a Memory,
}

impl Query<'_> {
    /// The skills ahead: none if the goal holds, and `None` if the planner sees no way.
    pub fn answer(self, planner: &mut dyn Planner, rng: &mut Rng) -> Result<Option<Vec<usize>>> {
        if self.goal.holds(self.state) {
            return Ok(Some(Vec::new()));
        }
        Ok(planner.plan(self, rng)?.map(|plan| plan.skills))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Never empty. Only the first is run before planning again.
    pub skills: Vec<usize>,
    /// The state expected after the first skill, from planners that have a model.
    pub predicted: Option<Vec<f32>>,
}

/// Chooses skills within one episode.
pub trait Planner: Send {
    /// The way ahead from a state in which the goal does not hold, or `None` if it sees none.
    fn plan(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Plan>>;
}
