//! How a controller ends an episode, and what stood in its way.

use std::fmt;

use anyhow::Result;
use valuespace_gym::Rng;
use valuespace_vfs::{Reading, SkillSet};

use crate::memory::MAX_SETBACKS;
use crate::{Memory, Planner, Query};

/// The most skills that are tried as the cause, each by one more plan.
const MAX_SUSPECTS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The values say that the goal holds.
    Done,
    NoPlan(Impasse),
}

impl Verdict {
    /// Why an episode ended. Without a verdict, the agent had used up its budget.
    pub fn words(verdict: Option<&Self>) -> String {
        match verdict {
            Some(Self::Done) => "the values say that the goal holds".into(),
            Some(Self::NoPlan(impasse)) => impasse.to_string(),
            None => "the budget of skill runs is used up".into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impasse {
    /// The parts of the goal that no plan reaches.
    pub unmet: Vec<String>,
    pub obstacle: Obstacle,
}

/// Skills are given by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Obstacle {
    /// These read "can", and failed again and again.
    Failing(Vec<String>),
    /// These are needed, and read "cannot".
    Blocked(Vec<String>),
    /// These work, and always lead back to the same state.
    Circling(Vec<String>),
    /// In the words of the planner or the estimator.
    Reported(String),
    /// Nothing that was learned leads to the goal.
    #[default]
    Unknown,
}

impl fmt::Display for Impasse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.unmet.is_empty() {
            write!(f, "no plan reaches {}: ", self.unmet.join(", "))?;
        }
        match &self.obstacle {
            Obstacle::Failing(skills) => {
                write!(f, "{} did not work {MAX_SETBACKS} times running", skills.join(", "))
            }
            Obstacle::Blocked(skills) => {
                write!(f, "the values say that {} cannot be done", skills.join(", "))
            }
            Obstacle::Circling(skills) => write!(f, "{} only led in circles", skills.join(", ")),
            Obstacle::Reported(reason) => f.write_str(reason),
            Obstacle::Unknown => f.write_str("no skill that the values afford leads there"),
        }
    }
}

impl Impasse {
    /// Why `planner` has no answer to `query`. `seen` are the readings without any long shots.
    pub(crate) fn diagnose(
        skills: &dyn SkillSet,
        planner: &mut dyn Planner,
        query: Query,
        seen: &[f32],
        rng: &mut Rng,
    ) -> Result<Self> {
        let (grounded, memory) = (skills.grounded(), query.memory);
        let names = |skills: &[usize]| Vec::from_iter(skills.iter().map(|&it| grounded.name(it)));
        let unmet = Vec::from_iter(query.goal.unmet(query.state));
        let impasse = |obstacle| Ok(Self { unmet: names(&unmet), obstacle });
        let failing = Vec::from_iter(memory.failing());
        if let Some(reason) = planner.obstacle(grounded) {
            return impasse(Obstacle::Reported(reason));
        } else if !failing.is_empty() {
            return impasse(Obstacle::Failing(names(&failing)));
        }
        let readings = skills.scale().snap(&query.state[..grounded.len()]);
        let is_blocked = |&skill: &usize| {
            readings[skill] == Reading::Cannot.value() && skills.stop_rule(skill).max_steps > 0
        };
        let is_about_goal = |&skill: &usize| {
            let is_named = |object| unmet.iter().any(|&it| grounded[it].arguments.contains(object));
            !unmet.contains(&skill) && grounded[skill].arguments.iter().all(is_named)
        };
        let suspects = (0..grounded.len()).filter(is_blocked).filter(is_about_goal);
        let first = first_needed(suspects.take(MAX_SUSPECTS), planner, query, rng)?;
        let lost = Vec::from_iter(
            memory.first_failure().filter(|&it| seen[it] == Reading::Cannot.value()),
        );
        let missed = Vec::from_iter(memory.struck_out());
        let wanted = Vec::from_iter(unmet.iter().copied().filter(is_blocked));
        let worn = memory.runs(&readings).filter(|&(_, runs)| runs > MAX_SETBACKS);
        let worn = Vec::from_iter(worn.map(|(skill, _)| skill));
        impasse(match [lost, first, missed, wanted].iter().find(|it| !it.is_empty()) {
            Some(blocked) => Obstacle::Blocked(names(blocked)),
            None if worn.is_empty() => Obstacle::Unknown,
            None => Obstacle::Circling(names(&worn)),
        })
    }
}

/// The suspects that a plan would begin with, if only they read "can". Those that begin the longest
/// plan are the cause, and the others merely follow from them.
fn first_needed(
    suspects: impl Iterator<Item = usize>,
    planner: &mut dyn Planner,
    query: Query,
    rng: &mut Rng,
) -> Result<Vec<usize>> {
    let mut needed = Vec::new();
    for skill in suspects {
        let mut state = query.state.to_vec();
        state[skill] = Reading::Can.value();
        let plan =
            planner.plan(Query { state: &state, memory: &Memory::default(), ..query }, rng)?;
        needed.extend(plan.filter(|it| it.skills[0] == skill).map(|it| (it.skills.len(), skill)));
    }
    let longest = needed.iter().map(|&(length, _)| length).max();
    Ok(needed.iter().filter(|it| Some(it.0) == longest).map(|&(_, skill)| skill).collect())
}
