//! How well each skill works, and how truthful its value is, on the states of random chains.

use anyhow::Result;
use rand::seq::IndexedRandom;
use serde::Serialize;
use valuespace_env::observation::Percept;
use valuespace_env::{Fact, Scenario, Scene, World};
use valuespace_gym::{parallel_map, stream};
use valuespace_skills::{OUTCOME_DISCOUNT, calibration_error};

use crate::agent::Agent;
use crate::attempt::{Attempt, Stopping};
use crate::catalogue::{SKILLS, SkillDef};
use crate::networks::ValueKind;
use crate::rollouts::Rollouts;
use crate::starts::{facts_about, possible_outcomes};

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

/// Runs `chains` random chains, then every built-in skill from every state that they left behind, with one
/// random choice of blocks per state.
pub fn assess(
    agent: &Agent,
    chains: u64,
    seed: u64,
    threads: usize,
    on_chain: impl Fn() + Sync,
) -> Result<Vec<Assessment>> {
    let rollouts = Rollouts { skills: &agent.library.built_in, stopping: Stopping::AsInUse };
    let source = agent.scene_source(None);
    let per_chain = parallel_map(threads, 0..chains, |chain| {
        let mut rng = stream(seed, "assessment", chain);
        let mut measured = vec![Measured::default(); rollouts.skills.len()];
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
    Ok(SKILLS[..rollouts.skills.len()].iter().enumerate().map(summarise).collect())
}

/// A skill's value in `scene`, and what it should have been in view of one real run.
fn measure(rollouts: Rollouts, scene: &Scene, outcome: Fact) -> Result<(f32, f32)> {
    let attempt = rollouts.attempt(outcome, scene)?;
    let inputs = attempt.view(&Percept::of(scene)?)?.inputs;
    let value = attempt.networks().values(ValueKind::Outcome, &inputs)?[0];
    if outcome.holds(scene) {
        return Ok((value, 1.0));
    }
    // A run that gave up because its value was low would only confirm that value.
    let is_possible = possible_outcomes(outcome.predicate, scene).contains(&outcome);
    let stopping = if is_possible { Stopping::AsInUse } else { Stopping::Persistent };
    let succeeded = attempt.run(&mut World::new(scene.clone()), stopping, |_, _, _| Ok(()))?;
    Ok((value, OUTCOME_DISCOUNT * f32::from(succeeded)))
}

impl Agent {
    /// The states that one random chain of its built-in skills leaves behind, among some of the
    /// blocks of `scenario` and all its other objects, on the standard table.
    pub fn hand_off_states(
        &self,
        scenario: &Scenario,
        seed: u64,
        chain: u64,
    ) -> Result<Vec<Scene>> {
        let (source, rng) =
            (self.scene_source(Some(scenario.clone())), &mut stream(seed, "assessment", chain));
        let rollouts = Rollouts { skills: &self.library.built_in, stopping: Stopping::AsInUse };
        rollouts.chain(source.furnishing(0.0).draw(rng)?, 0.0, rng)
    }

    /// Whether one run of the built-in skill with this outcome succeeds from `scene`.
    pub fn succeeds(&self, outcome: Fact, scene: &Scene) -> Result<bool> {
        let rollouts = Rollouts { skills: &self.library.built_in, stopping: Stopping::AsInUse };
        let attempt = rollouts.attempt(outcome, scene)?;
        attempt.run(&mut World::new(scene.clone()), Stopping::AsInUse, |_, _, _| Ok(()))
    }
}
