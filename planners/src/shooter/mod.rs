//! Model-predictive control by random shooting (Shah et al., 2022).
//!
//! Departures: shots draw only skills that the predicted state affords, and never return to a
//! state. For long horizons a shot goes on from an elite of the shots before it. Besides the best
//! of all, there is the best that meets each part of the goal and the best that affords each skill,
//! as in MAP-Elites (Mouret and Clune, 2015). Those keep alive a plan that must first undo a part of
//! the goal. A plan that reaches the goal is improved by random changes, and stays a candidate at the
//! next decision.

mod elites;
mod shot;

use anyhow::Result;
use foldhash::HashMap;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::Rng;

use self::elites::Elites;
use self::shot::Shot;
use crate::imagination::{Imagination, Node, Outlook};
use crate::{Breadth, Model, Plan, Planner, Query};

/// The most shots that look for the goal, among each set of skills.
const MAX_SHOTS: usize = 2048;
/// The most random skills in one shot.
const HORIZON: usize = 4;
/// The changes to a new plan that are tried without gain before it stands. The last decision's plan
/// gets one for each of its skills.
const PATIENCE: usize = 96;
/// Draws at one step of a shot before it is taken to be a dead end.
const DRAWS: usize = 4;

pub struct Shooter {
    imagination: Imagination,
    last_plan: Vec<usize>,
}

impl Shooter {
    pub fn new(model: Box<dyn Model>) -> Self {
        Self { imagination: Imagination::new(model), last_plan: Vec::new() }
    }
}

impl Planner for Shooter {
    fn plan(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Plan>> {
        let mut outlook = self.imagination.outlook(query);
        let mut best = Shot::at_root(&outlook).following(&self.last_plan, &mut outlook)?.trimmed();
        for breadth in Breadth::IN_TURN {
            let Some(mut proposal) = Proposal::new(breadth, &outlook) else { continue };
            let is_new = !best.is_complete();
            if is_new {
                best = explore(best, &mut proposal, &mut outlook, rng)?;
            }
            if best.is_complete() {
                let patience = if is_new { PATIENCE } else { best.skills.len() };
                best = refine(best, patience, &mut proposal, &mut outlook, rng)?;
                break;
            }
        }
        self.last_plan.clone_from(&best.skills);
        outlook.plan(best.skills)
    }
}

/// Shoots from elites until a shot reaches the goal, and otherwise gives the one that came closest.
fn explore(
    last: Shot,
    proposal: &mut Proposal,
    outlook: &mut Outlook,
    rng: &mut Rng,
) -> Result<Shot> {
    let mut elites = Elites::new(last.prefix(0));
    for length in 0..=last.skills.len() {
        let shot = last.prefix(length);
        elites.offer(&shot, proposal.afforded(shot.end(), outlook), outlook);
    }
    for _ in 0..MAX_SHOTS {
        let mut shot = elites.draw(outlook, rng)?;
        for _ in 0..HORIZON {
            elites.offer(&shot, proposal.afforded(shot.end(), outlook), outlook);
            if !proposal.extend(&mut shot, outlook, rng)? {
                break;
            }
        }
        elites.offer(&shot, proposal.afforded(shot.end(), outlook), outlook);
        if elites.best().is_complete() {
            break;
        }
    }
    Ok(elites.best().clone())
}

/// Tries random changes to a whole plan, until `patience` in a row have not helped.
fn refine(
    plan: Shot,
    patience: usize,
    proposal: &mut Proposal,
    outlook: &mut Outlook,
    rng: &mut Rng,
) -> Result<Shot> {
    let (mut best, mut misses) = (plan.shortened(outlook)?, 0);
    while misses < patience && !best.skills.is_empty() {
        let kept = rng.random_range(0..best.skills.len());
        let mut shot = best.prefix(kept);
        let mut rest = best.skills[kept..].to_vec();
        // Either a later stretch comes first, or random skills replace up to two.
        if rng.random() {
            let first = rng.random_range(0..rest.len());
            let end = rng.random_range(first + 1..=rest.len());
            rest[..end].rotate_left(first);
        } else {
            for _ in 0..rng.random_range(1..=HORIZON) {
                proposal.extend(&mut shot, outlook, rng)?;
            }
            rest.drain(..rng.random_range(0..=rest.len().min(2)));
        }
        let shot = shot.following(&rest, outlook)?;
        misses += 1;
        if shot.score() < best.score() {
            (best, misses) = (shot.shortened(outlook)?, 0);
        }
    }
    Ok(best)
}

/// Draws the skills of shots: first a kind, so that one with many members does not crowd out the
/// rest. The skills that the goal wants done are one more kind.
struct Proposal {
    groups: Vec<Vec<usize>>,
    /// What is left of the groups in each state met so far.
    afforded: HashMap<Node, Vec<Vec<usize>>>,
}

impl Proposal {
    fn new(breadth: Breadth, outlook: &Outlook) -> Option<Self> {
        let (model, goal) = (outlook.model(), outlook.query.goal);
        let mut groups = Some(model.choices(goal, breadth)).filter(|it| !it.is_empty())?;
        let wanted = goal.formula().literals().filter_map(|(range, sign)| sign.then_some(range.0));
        groups.push(wanted.filter(|&axis| axis < model.skill_count()).collect());
        Some(Self { groups, afforded: HashMap::default() })
    }

    fn afforded(&mut self, node: Node, outlook: &Outlook) -> &[Vec<usize>] {
        let afforded = |group: &Vec<usize>| {
            group.iter().copied().filter(|&skill| outlook.affords(node, skill)).collect()
        };
        self.afforded.entry(node).or_insert_with(|| {
            self.groups.iter().map(afforded).filter(|group: &Vec<_>| !group.is_empty()).collect()
        })
    }

    /// Adds one random skill. It returns false at the goal or at a dead end.
    fn extend(&mut self, shot: &mut Shot, outlook: &mut Outlook, rng: &mut Rng) -> Result<bool> {
        let groups = self.afforded(shot.end(), outlook);
        for _ in 0..DRAWS {
            if let Some(&skill) = groups.choose(rng).and_then(|group| group.choose(rng))
                && shot.try_skill(skill, outlook)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
