use anyhow::Result;
use valuespace_vfs::Goal;

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The likeliest next state, in canonical form.
    pub state: Vec<f32>,
    /// The mean next state.
    pub expected: Vec<f32>,
    /// The chance that the skill succeeds.
    pub chance: f32,
}

/// Which skills a planner considers. It tries each set in turn, and skips an empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breadth {
    Named,
    Narrow,
    All,
}

impl Breadth {
    pub const IN_TURN: [Self; 3] = [Self::Named, Self::Narrow, Self::All];
}

/// What one skill does to a state vector. Only the first two methods are required.
pub trait Model: Send {
    fn skill_count(&self) -> usize;

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction>;

    /// One representative for states that behave alike, which lets planners merge them.
    fn canonical(&self, state: &[f32]) -> Vec<f32> {
        state.to_vec()
    }

    /// The part of a canonical state that tells it from others. Within one decision, the first
    /// state that is predicted with an identity stands for all that share it.
    fn identity<'a>(&self, state: &'a [f32]) -> &'a [f32] {
        state
    }

    /// Whether the skill is worth trying from this state.
    fn affords(&self, _state: &[f32], _skill: usize) -> bool {
        true
    }

    /// The chance of success that an observed state shows directly, if it shows one.
    fn observed_chance(&self, _state: &[f32], _skill: usize) -> Option<f32> {
        None
    }

    /// The skills to consider, in groups of the same kind. A shooter draws a group first, so that
    /// a kind with many members does not crowd out the rest.
    fn choices(&self, _goal: &Goal, breadth: Breadth) -> Vec<Vec<usize>> {
        Vec::from_iter((breadth != Breadth::Named).then(|| (0..self.skill_count()).collect()))
    }
}
