//! The simplest domain: skills without objects, each a few closures.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::Action;
use valuespace_vfs::GroundedSkill;

use crate::domain::{Domain, SkillSchema};

/// A function of one observation.
pub type Callback<T> = Arc<dyn Fn(&[f32]) -> Result<T> + Send + Sync>;

/// A skill needs a value, a success check or both.
#[derive(Clone)]
pub struct Skill {
    pub name: String,
    pub policy: Callback<Action>,
    /// From 0 to 1: "cannot" below 0.2, "done" from 0.75, and "can" between.
    pub value: Option<Callback<f32>>,
    /// Whether its outcome holds. It is used to learn a value and to score episodes.
    pub success: Option<Callback<bool>>,
    pub max_steps: usize,
}

#[derive(Clone)]
pub(crate) struct Closures {
    skills: Arc<[Skill]>,
    rest: Option<Action>,
}

impl Closures {
    pub fn new(skills: Vec<Skill>, rest: Option<Action>) -> Result<Self> {
        for Skill { name, max_steps, .. } in &skills {
            ensure!(*max_steps > 0, "`{name}` needs at least one step");
        }
        Ok(Self { skills: skills.into(), rest })
    }
}

impl Domain for Closures {
    fn schemas(&self) -> Vec<SkillSchema> {
        let schema = |skill: &Skill| SkillSchema {
            has_value: skill.value.is_some(),
            has_check: skill.success.is_some(),
            ..SkillSchema::checked(&skill.name, &[], skill.max_steps)
        };
        self.skills.iter().map(schema).collect()
    }

    fn act(&mut self, skill: &GroundedSkill, observation: &[f32]) -> Result<Action> {
        (self.skills[skill.schema].policy)(observation)
    }

    fn value(&mut self, skill: &GroundedSkill, observation: &[f32]) -> Result<f32> {
        self.skills[skill.schema].value.as_ref().context("it has no value")?(observation)
    }

    fn holds(&mut self, skill: &GroundedSkill, observation: &[f32]) -> Result<bool> {
        self.skills[skill.schema].success.as_ref().context("it has no check")?(observation)
    }

    fn rest(&self) -> Option<Action> {
        self.rest.clone()
    }
}
