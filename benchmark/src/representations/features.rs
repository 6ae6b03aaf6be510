use anyhow::Result;
use valuespace_tabletop::{Agent, ValueKind};
use valuespace_vfs::Skills;

use super::Representation;
use crate::rollouts::drawer_skills;

/// What the skills' own networks are fed. A slot has the inputs of all the skills about it.
pub(super) struct Features;

impl Representation for Features {
    fn name(&self) -> &'static str {
        "features"
    }

    fn label(&self) -> &'static str {
        "Skill features"
    }

    fn encode(&self, agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let skills = drawer_skills(agent, ValueKind::Outcome, blocks)?;
        let mut slots = vec![Vec::new(); 1 + blocks];
        // The two drawer skills are fed the same, so the first is left out.
        for (axis, features) in skills.grounded().iter().zip(skills.features(observation)?).skip(1)
        {
            slots[axis.slot()].extend(features);
        }
        // The scene's features and the blocks' get columns of their own.
        let (scene_width, block_width) = (slots[0].len(), slots[1].len());
        let mut latent = slots[0].clone();
        latent.resize(scene_width + block_width, 0.0);
        for slot in &slots[1..] {
            latent.resize(latent.len() + scene_width, 0.0);
            latent.extend(slot);
        }
        Ok(latent)
    }
}
