//! Follows a plan that was made elsewhere, such as by a PDDL planner.

use anyhow::Result;
use valuespace_gym::Rng;
use valuespace_vfs::{GroundedSkills, Reading, Scale};

use crate::{Plan, Planner, Query};

/// It repeats a skill until that reads "done", and never finds another way.
pub struct Script {
    skills: Vec<usize>,
    scale: Scale,
}

impl Script {
    pub fn new(skills: Vec<usize>, scale: Scale) -> Self {
        Self { skills, scale }
    }
}

impl Planner for Script {
    fn plan(&mut self, query: Query, _rng: &mut Rng) -> Result<Option<Plan>> {
        let reading = |skill: usize| self.scale.read(query.state[skill]);
        let done = self.skills.iter().take_while(|&&skill| reading(skill) == Reading::Done).count();
        self.skills.drain(..done);
        let can_go_on = self.skills.first().is_some_and(|&skill| {
            reading(skill) == Reading::Can && query.memory.failing().all(|other| other != skill)
        });
        Ok(can_go_on.then(|| Plan::of(self.skills.clone())))
    }

    fn obstacle(&self, grounded: &GroundedSkills) -> Option<String> {
        Some(self.skills.first().map_or("the given plan has ended".into(), |&skill| {
            format!("the given plan's {} does not work here", grounded.name(skill))
        }))
    }
}
