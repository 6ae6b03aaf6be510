//! Model-predictive control by random shooting (Shah et al., 2022).
//!
//! Departures: shots draw only skills that the predicted state affords, and never return to a
//! state. For long horizons the last decision's plan stays a candidate, half of the shots set out
//! from somewhere along the best plan so far, and that plan is tried with each skill left out.

use anyhow::Result;
use foldhash::HashMap;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::Rng;

use crate::imagination::{Imagination, Node, Outlook};
use crate::{Breadth, Model, Plan, Planner, Query};

const SHOTS: usize = 256;
/// More shots are taken, up to this many, while none has reached the goal.
const MAX_SHOTS: usize = 2048;
/// The random skills in one shot.
const HORIZON: usize = 8;
/// Draws at one step of a shot before it is taken to be a dead end.
const DRAWS: usize = 4;

pub struct Shooter {
    imagination: Imagination,
    last_plan: Vec<usize>,
}

/// A sequence of skills and where the model says it leads.
#[derive(Clone, Default)]
struct Shot {
    skills: Vec<usize>,
    /// The state, the unmet goal axes and the cost so far: at the start and after each skill.
    trail: Vec<(Node, usize, f32)>,
}

/// The skills to draw from, in groups of one kind.
struct Choices {
    groups: Vec<Vec<usize>>,
    /// What is left of the groups in each state met so far.
    afforded: HashMap<Node, Vec<Vec<usize>>>,
}

impl Choices {
    fn draw(&mut self, node: Node, outlook: &Outlook, rng: &mut Rng) -> Option<usize> {
        let afforded = |group: &Vec<usize>| {
            group.iter().copied().filter(|&skill| outlook.affords(node, skill)).collect()
        };
        let groups = self.afforded.entry(node).or_insert_with(|| {
            self.groups.iter().map(afforded).filter(|group: &Vec<_>| !group.is_empty()).collect()
        });
        groups.choose(rng)?.choose(rng).copied()
    }
}

impl Shooter {
    pub fn new(model: Box<dyn Model>) -> Self {
        Self { imagination: Imagination::new(model), last_plan: Vec::new() }
    }
}

impl Planner for Shooter {
    fn plan(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Plan>> {
        let mut outlook = self.imagination.outlook(query);
        let mut best = Shot::following(self.last_plan.iter().copied(), &mut outlook)?.trimmed();
        for breadth in [Breadth::Narrow, Breadth::All] {
            let groups = outlook.model().choices(query.goal, breadth);
            let mut choices = Choices { groups, afforded: HashMap::default() };
            for count in 0..MAX_SHOTS {
                if count >= SHOTS && best.is_complete() {
                    break;
                }
                let kept = if rng.random() { rng.random_range(0..=best.skills.len()) } else { 0 };
                let mut shot = best.prefix(kept);
                shot.extend_randomly(&mut choices, &mut outlook, rng)?;
                let shot = shot.trimmed();
                if shot.score() < best.score() {
                    best = shot.shortened(&mut outlook)?;
                }
            }
            if best.is_complete() {
                break;
            }
        }
        self.last_plan.clone_from(&best.skills);
        outlook.plan(best.skills)
    }
}

impl Shot {
    /// Goes through `skills`, passing over those that cannot be run, such as one already done.
    fn following(skills: impl Iterator<Item = usize>, outlook: &mut Outlook) -> Result<Self> {
        let mut shot = Self {
            skills: Vec::new(),
            trail: vec![(outlook.root, outlook.unmet(outlook.root), 0.0)],
        };
        for skill in skills {
            shot.try_skill(skill, outlook)?;
        }
        Ok(shot)
    }

    /// Lower is better: unmet goal axes first, then cost.
    fn score(&self) -> (usize, f32) {
        let (_, unmet, cost) = self.trail[self.skills.len()];
        (unmet, cost)
    }

    fn is_complete(&self) -> bool {
        self.score().0 == 0
    }

    fn prefix(&self, length: usize) -> Self {
        Self { skills: self.skills[..length].to_vec(), trail: self.trail[..=length].to_vec() }
    }

    /// Up to the first point that is closest to the goal.
    fn trimmed(self) -> Self {
        self.prefix((0..self.trail.len()).min_by_key(|&length| self.trail[length].1).unwrap_or(0))
    }

    fn try_skill(&mut self, skill: usize, outlook: &mut Outlook) -> Result<bool> {
        let (node, _, spent) = self.trail[self.skills.len()];
        let step = outlook
            .step(node, skill)?
            .filter(|(next, _)| self.trail.iter().all(|(seen, ..)| seen != next));
        if let Some((next, cost)) = step {
            self.skills.push(skill);
            self.trail.push((next, outlook.unmet(next), spent + cost));
        }
        Ok(step.is_some())
    }

    fn extend_randomly(
        &mut self,
        choices: &mut Choices,
        outlook: &mut Outlook,
        rng: &mut Rng,
    ) -> Result<()> {
        let (end, mut misses) = (self.skills.len() + HORIZON, 0);
        while self.skills.len() < end && misses < DRAWS && !self.is_complete() {
            let node = self.trail[self.skills.len()].0;
            let Some(skill) = choices.draw(node, outlook, rng) else { break };
            misses = if self.try_skill(skill, outlook)? { 0 } else { misses + 1 };
        }
        Ok(())
    }

    /// Leaves out each skill in turn, and keeps whatever that improves.
    fn shortened(mut self, outlook: &mut Outlook) -> Result<Self> {
        let mut omitted = 0;
        while omitted < self.skills.len() {
            let rest = self
                .skills
                .iter()
                .enumerate()
                .filter(|&(index, _)| index != omitted)
                .map(|(_, &skill)| skill);
            let shorter = Self::following(rest, outlook)?.trimmed();
            if shorter.score() < self.score() {
                self = shorter;
            } else {
                omitted += 1;
            }
        }
        Ok(self)
    }
}
