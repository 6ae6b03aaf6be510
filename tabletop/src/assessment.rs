//! How well each skill works, and how truthful its value is, on the states of random chains.

use anyhow::Result;
use rand::seq::IndexedRandom;
use serde::Serialize;
use valuespace_env::{Fact, Scene, Situation, World};
use valuespace_gym::{parallel_map, stream};
use valuespace_skills::{OUTCOME_DISCOUNT, calibration_error};

use crate::catalogue::{SKILLS, SkillDef, schema_of};
use crate::rollouts::{Rollouts, Stopping, inputs};
use crate::starts::{SceneSource, facts_about, possible_outcomes};
use crate::{Agent, ValueKind};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Assessment {
    pub name: &'static str,
    /// From the hand-off states where the skill is possible and not yet done.
    pub success: f32,
    pub calibration_error: f32,
    pub runs: usize,
    /// On every hand-off state, done and hopeless ones included.
    pub calibration_error_all_states: f32,
    pub all_states: usize,
}

/// What [`measure`] gave for one skill: on blocks for which it is possible, and on any.
#[derive(Clone, Default)]
struct Measured {
    possible: Vec<(f32, f32)>,
    all: Vec<(f32, f32)>,
}

/// Runs `chains` random chains, then every skill from every state that they left behind, with one
/// random choice of blocks per state.
pub fn assess(
    agent: &Agent,
    chains: u64,
    seed: u64,
    threads: usize,
    on_chain: impl Fn() + Sync,
) -> Result<Vec<Assessment>> {
    let rollouts = Rollouts { skills: &agent.skills, stopping: Stopping::AsInUse };
    let source = SceneSource::new(None);
    let per_chain = parallel_map(threads, 0..chains, |chain| {
        let mut rng = stream(seed, "assessment", chain);
        let mut measured = vec![Measured::default(); SKILLS.len()];
        for scene in rollouts.chain(source.draw(&mut rng)?, 0.0, &mut rng)? {
            for (skill, measured) in SKILLS.iter().zip(&mut measured) {
                if let Some(&outcome) = possible_outcomes(skill.outcome, &scene).choose(&mut rng) {
                    measured.possible.push(measure(rollouts, &scene, outcome)?);
                }
                if let Some(&outcome) = facts_about(skill.outcome, &scene).choose(&mut rng) {
                    measured.all.push(measure(rollouts, &scene, outcome)?);
                }
            }
        }
        on_chain();
        Ok(measured)
    })?;
    let summarise = |(index, skill): (usize, &SkillDef)| {
        let (mut possible, mut all) = (Vec::new(), Vec::new());
        for chain in &per_chain {
            possible.extend_from_slice(&chain[index].possible);
            all.extend_from_slice(&chain[index].all);
        }
        let successes = possible.iter().filter(|(_, real)| *real > 0.0).count();
        Assessment {
            name: skill.name,
            success: successes as f32 / possible.len().max(1) as f32,
            calibration_error: calibration_error(&possible),
            runs: possible.len(),
            calibration_error_all_states: calibration_error(&all),
            all_states: all.len(),
        }
    };
    Ok(SKILLS.iter().enumerate().map(summarise).collect())
}

/// A skill's value in `scene`, and what it should have been in view of one real run.
fn measure(rollouts: Rollouts, scene: &Scene, outcome: Fact) -> Result<(f32, f32)> {
    let value = rollouts.skills[schema_of(outcome.predicate)]
        .values(ValueKind::Outcome, &inputs(scene, outcome)?)?[0];
    if outcome.holds(scene) {
        return Ok((value, 1.0));
    }
    // A run that gave up because its value was low would only confirm that value.
    let is_possible = Situation::of(scene).allows(outcome);
    let rollouts = Rollouts {
        stopping: if is_possible { Stopping::AsInUse } else { Stopping::Persistent },
        ..rollouts
    };
    let succeeded = rollouts.attempt(&mut World::new(scene.clone()), outcome, |_| {})?;
    Ok((value, OUTCOME_DISCOUNT * f32::from(succeeded)))
}
