//! Outcome values that are learned from success checks: one network for each schema.

mod inputs;
mod objects;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_nn::Mlp;
use valuespace_skills::outcome_value;
use valuespace_vfs::GroundedSkill;

pub(crate) use self::inputs::{HIDDEN, Inputs};
use crate::domain::SkillSchema;
use crate::roster::Roster;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ValueNets {
    pub inputs: Arc<Inputs>,
    /// By schema. It may end early.
    pub nets: Vec<Option<Arc<Mlp>>>,
}

impl ValueNets {
    pub fn net(&self, schema: usize) -> Option<&Mlp> {
        self.nets.get(schema)?.as_deref()
    }

    pub fn is_empty(&self) -> bool {
        self.nets.iter().all(Option::is_none)
    }

    /// The values of some groundings of one schema, if it has a network.
    pub fn read(
        &self,
        scene: (&Roster, &[f32]),
        schema: &SkillSchema,
        skills: &[GroundedSkill],
    ) -> Result<Option<Vec<f32>>> {
        let Some(net) = self.net(skills[0].schema) else { return Ok(None) };
        let mut rows = Vec::new();
        self.inputs.write(scene, schema, skills.iter().map(|it| &it.arguments[..]), &mut rows)?;
        let logits = self.inputs.predict(net, &rows, skills.len())?;
        // No run of a predicate ever succeeds.
        let value = |logits: &[f32]| match schema.is_predicate() {
            true => outcome_value(&[logits[0], f32::MIN]),
            false => outcome_value(logits),
        };
        Ok(Some(logits.chunks(2).map(value).collect()))
    }
}
