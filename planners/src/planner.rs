use anyhow::{Context, Result};
use serde::Serialize;
use valuespace_gym::Rng;
use valuespace_vfs::{Goal, GroundedSkills};

use crate::{Memory, Model};

const MAX_IMAGINED_DECISIONS: usize = 400;
/// The most, in skill runs, that a low value now counts against a skill. That is enough to pass up
/// a gamble which would save one run, and too little to put off a needed skill by two idle ones.
pub(crate) const MAX_DOUBT_COST: f32 = 1.5;

/// In skill runs. A failure wastes more than its own run, since it may leave a mess.
const FAILURE_COST: f32 = 5.0;

/// What a skill with this chance of success costs beyond its one run.
pub fn risk(chance: f32) -> f32 {
    -FAILURE_COST * chance.max(0.01).ln()
}

/// What a skill costs beyond that, if its value shows a lower chance than was predicted.
pub fn doubt(observed: Option<f32>, predicted: f32) -> f32 {
    (observed.map_or(0.0, risk) - risk(predicted)).clamp(0.0, MAX_DOUBT_COST)
}

/// Everything that a planner is told.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub state: &'a [f32],
    pub goal: &'a Goal,
    pub memory: &'a Memory,
}

/// How far a plan that is asked for outside an episode must go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// To the goal.
    Whole,
    /// As far as the planner looks before it acts, which may be one skill.
    Partial,
}

impl Query<'_> {
    /// The skills ahead: none if the goal holds, and `None` if the planner sees no way. `model`
    /// foresees where a planner's choices lead, if the planner cannot tell.
    pub fn answer(
        self,
        planner: &mut dyn Planner,
        model: Option<impl Model>,
        extent: Extent,
        rng: &mut Rng,
    ) -> Result<Option<Vec<usize>>> {
        if self.goal.holds(self.state) {
            return Ok(Some(Vec::new()));
        }
        let Some(plan) = planner.plan(self, rng)? else { return Ok(None) };
        if extent == Extent::Partial {
            return Ok(Some(plan.skills));
        }
        if let Some(whole) = planner.completed() {
            return Ok(whole);
        }
        let mut model = model.context("no one-step model has been learned")?;
        self.imagine(plan, planner, &mut model, rng)
    }

    /// Plays the episode out in `model`, from its first `plan`, and leaves out any circles.
    fn imagine(
        self,
        first: Plan,
        planner: &mut dyn Planner,
        model: &mut dyn Model,
        rng: &mut Rng,
    ) -> Result<Option<Vec<usize>>> {
        let (mut plan, mut memory) = (first, self.memory.clone());
        let (mut states, mut skills) = (vec![model.canonical(self.state)], Vec::new());
        for _ in 0..MAX_IMAGINED_DECISIONS {
            for skill in plan.skills {
                let state = &states[skills.len()];
                memory.record(state, skill, true);
                let next = model.predict(state, skill)?.state;
                skills.push(skill);
                states.truncate(states.iter().position(|it| *it == next).unwrap_or(states.len()));
                skills.truncate(states.len());
                states.push(next);
            }
            let query = Query { state: &states[skills.len()], memory: &memory, ..self };
            if query.goal.holds(query.state) {
                return Ok(Some(skills));
            }
            let Some(next) = planner.plan(query, rng)? else { break };
            plan = next;
        }
        Ok(None)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Never empty. Only the first is run before planning again.
    pub skills: Vec<usize>,
    /// The state expected after the first skill, from planners that have a model.
    pub predicted: Option<Vec<f32>>,
    pub reason: Option<Reason>,
}

impl Plan {
    pub fn of(skills: Vec<usize>) -> Self {
        Self { skills, predicted: None, reason: None }
    }
}

/// Why the symbolic planner runs a skill, in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    /// What the plan's skills are for.
    pub subgoal: String,
    /// The rule that it counts on for the first.
    pub rule: String,
}

/// Chooses skills within one episode.
pub trait Planner: Send {
    /// The way ahead from a state in which the goal does not hold, or `None` if it sees none.
    fn plan(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Plan>>;

    /// From a planner that has rules of its own to go by: its last plan, carried on to the goal, or
    /// `Some(None)` if they lead no further.
    fn completed(&self) -> Option<Option<Vec<usize>>> {
        None
    }

    /// Why it last saw no way, if it knows better than the values do.
    fn obstacle(&self, _axes: &GroundedSkills) -> Option<String> {
        None
    }
}
