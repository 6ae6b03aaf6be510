use anyhow::Result;

use crate::imagination::{Node, Outlook};

/// A sequence of skills and where the model says it leads.
#[derive(Clone)]
pub(super) struct Shot {
    pub skills: Vec<usize>,
    /// The state, the unmet goal axes and the cost so far: at the start and after each skill.
    trail: Vec<(Node, usize, f32)>,
}

impl Shot {
    pub fn at_root(outlook: &Outlook) -> Self {
        Self { skills: Vec::new(), trail: vec![(outlook.root, outlook.unmet(outlook.root), 0.0)] }
    }

    /// Goes on through `skills`, passing over those that cannot be run, such as one already done,
    /// and cutting out any circle.
    pub fn following(mut self, skills: &[usize], outlook: &mut Outlook) -> Result<Self> {
        for &skill in skills {
            let Some((next, cost)) = self.step(skill, outlook)? else { continue };
            match self.visit(next) {
                Some(length) => self = self.prefix(length),
                None => self.push(skill, next, cost, outlook),
            }
        }
        Ok(self)
    }

    pub fn end(&self) -> Node {
        self.trail[self.skills.len()].0
    }

    /// Lower is better: unmet goal axes first, then cost.
    pub fn score(&self) -> (usize, f32) {
        let (_, unmet, cost) = self.trail[self.skills.len()];
        (unmet, cost)
    }

    pub fn is_complete(&self) -> bool {
        self.score().0 == 0
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self { skills: self.skills[..length].to_vec(), trail: self.trail[..=length].to_vec() }
    }

    /// Up to the first point that is closest to the goal.
    pub fn trimmed(self) -> Self {
        self.prefix((0..self.trail.len()).min_by_key(|&length| self.trail[length].1).unwrap_or(0))
    }

    /// Adds `skill`, unless it cannot be run or leads back.
    pub fn try_skill(&mut self, skill: usize, outlook: &mut Outlook) -> Result<bool> {
        let step = self.step(skill, outlook)?.filter(|&(next, _)| self.visit(next).is_none());
        step.into_iter().for_each(|(next, cost)| self.push(skill, next, cost, outlook));
        Ok(step.is_some())
    }

    /// Where `skill` leads from the end, and its cost. Nothing follows the goal.
    fn step(&self, skill: usize, outlook: &mut Outlook) -> Result<Option<(Node, f32)>> {
        if self.is_complete() { Ok(None) } else { outlook.step(self.end(), skill) }
    }

    /// After how many skills it was at `node`, if it has been.
    fn visit(&self, node: Node) -> Option<usize> {
        self.trail.iter().position(|&(seen, ..)| seen == node)
    }

    fn push(&mut self, skill: usize, next: Node, cost: f32, outlook: &Outlook) {
        self.trail.push((next, outlook.unmet(next), self.score().1 + cost));
        self.skills.push(skill);
    }

    /// Leaves out each skill in turn, and keeps whatever that improves.
    pub fn shortened(mut self, outlook: &mut Outlook) -> Result<Self> {
        let mut omitted = 0;
        while omitted < self.skills.len() {
            let shorter = self.prefix(omitted).following(&self.skills[omitted + 1..], outlook)?;
            if shorter.score() < self.score() {
                self = shorter;
            } else {
                omitted += 1;
            }
        }
        Ok(self)
    }
}
