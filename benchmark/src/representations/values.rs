//! States that have one number for each skill.

use anyhow::Result;
use valuespace_env::{PALETTE, Situation};
use valuespace_tabletop::{Agent, ValueKind};
use valuespace_vfs::{Reading, Scale, Skills, Values as _};

use super::{Form, Representation, Role};
use crate::rollouts::{drawer_skills, scene_of};

pub(super) struct Values(pub ValueKind);

impl Representation for Values {
    fn name(&self) -> &'static str {
        ["values", "critics"][self.0 as usize]
    }

    fn label(&self) -> &'static str {
        ["Value space", "RL critics"][self.0 as usize]
    }

    fn role(&self) -> Role {
        Role::ValueSpace
    }

    fn form(&self) -> Form {
        Form::Values(self.0.scale())
    }

    fn encode(&self, agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        drawer_skills(agent, self.0, blocks)?.values(observation)
    }
}

/// The value space from pixels.
pub(super) struct Seen;

impl Representation for Seen {
    fn name(&self) -> &'static str {
        "values"
    }

    fn label(&self) -> &'static str {
        "Value space"
    }

    fn role(&self) -> Role {
        Role::ValueSpace
    }

    fn form(&self) -> Form {
        Form::Own
    }

    /// At first sight, with no memory.
    fn encode(&self, agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let colours = PALETTE.map(|(_, colour)| colour);
        agent
            .seeing(drawer_skills(agent, ValueKind::Outcome, blocks)?, &colours[..blocks])?
            .values(observation)
    }
}

/// What holds and what is possible, by the simulator's own rules.
pub(super) struct Facts(pub Role);

impl Representation for Facts {
    fn name(&self) -> &'static str {
        if self.0 == Role::Floor { "random" } else { "facts" }
    }

    fn label(&self) -> &'static str {
        if self.0 == Role::Floor { "Random skills" } else { "True facts" }
    }

    fn role(&self) -> Role {
        self.0
    }

    fn form(&self) -> Form {
        Form::Values(Scale::OUTCOME)
    }

    fn encode(&self, agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let skills = drawer_skills(agent, ValueKind::Outcome, blocks)?;
        let situation = Situation::of(&scene_of(observation, blocks)?);
        let reading = |skill| match skills.outcome(skill) {
            fact if situation.holds(fact) => Reading::Done,
            fact if situation.allows(fact) => Reading::Can,
            _ => Reading::Cannot,
        };
        Ok((0..skills.grounded().len()).map(|skill| reading(skill).value()).collect())
    }
}
