//! Gathers what values are learned from: real runs of every skill from the states of a chain,
//! whether the skill is possible there, hopeless or already done.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::{Fact, Scene, Situation, World};
use valuespace_gym::Rng;
use valuespace_skills::{Sample, Samples};

use crate::catalogue::{SKILLS, schema_of};
use crate::rollouts::{Rollouts, inputs};
use crate::starts::{facts_about, possible_outcomes};

/// The chance, per state and skill, of a run where the skill is possible, and where it is not.
/// Hopeless runs are the longest and the easiest to recognise.
const POSSIBLE_RUN_CHANCE: f64 = 0.5;
const HOPELESS_RUN_CHANCE: f64 = 0.1;
/// The share of a run's states that are kept, except near its start and where its outcome changes.
const KEPT_SHARE: f64 = 0.08;
/// The chance, per state and skill, of noting without a run whether the outcome holds.
const GLANCE_CHANCE: f64 = 0.4;
const INTERRUPTED_SHARE: f64 = 0.3;

/// Samples for each skill in [`SKILLS`].
pub(super) fn along_chain(rollouts: Rollouts, start: Scene, rng: &mut Rng) -> Result<Vec<Samples>> {
    let mut samples = vec![Samples::default(); SKILLS.len()];
    let mut scenes = rollouts.chain(start.clone(), INTERRUPTED_SHARE, rng)?;
    scenes.push(start);
    for scene in &scenes {
        let situation = Situation::of(scene);
        for (skill, samples) in SKILLS.iter().zip(&mut samples) {
            let (done, open): (Vec<Fact>, _) = facts_about(skill.outcome, scene)
                .into_iter()
                .partition(|&fact| situation.holds(fact));
            for (facts, sample) in [(&done, Sample::Holds), (&open, Sample::Untried)] {
                if let Some(&fact) = facts.choose(rng).filter(|_| rng.random_bool(GLANCE_CHANCE)) {
                    samples.push(&inputs(scene, fact)?, sample);
                }
            }
            let hopeless = open.into_iter().filter(|&fact| !situation.allows(fact)).collect();
            for (outcomes, chance) in [
                (possible_outcomes(skill.outcome, scene), POSSIBLE_RUN_CHANCE),
                (hopeless, HOPELESS_RUN_CHANCE),
            ] {
                if let Some(&outcome) = outcomes.choose(rng).filter(|_| rng.random_bool(chance)) {
                    probe(rollouts, scene, outcome, samples, rng)?;
                }
            }
        }
    }
    Ok(samples)
}

/// One run. Its later states count as starts too, as long as a new run from there would be judged
/// alike and would have had about as much time.
fn probe(
    rollouts: Rollouts,
    scene: &Scene,
    outcome: Fact,
    samples: &mut Samples,
    rng: &mut Rng,
) -> Result<()> {
    let mut moments = Vec::new();
    let succeeded = rollouts.attempt(&mut World::new(scene.clone()), outcome, |moment| {
        moments.push((
            moment.inputs.to_vec(),
            outcome.holds(moment.scene),
            moment.judge.has_side_effects(moment.scene),
        ));
    })?;
    let horizon = SKILLS[schema_of(outcome.predicate)].max_steps / 2;
    for (step, (inputs, holds, is_spoiled)) in moments.iter().enumerate() {
        let steps_left = moments[step..].iter().position(|(_, holds, _)| *holds);
        let sample = match steps_left {
            Some(0) => Sample::Holds,
            _ if *is_spoiled || step > horizon => Sample::Untried,
            Some(steps) if succeeded => Sample::Succeeded(steps as u16),
            _ => Sample::Failed,
        };
        if step == 0 || rng.random_bool(KEPT_SHARE) {
            samples.push(inputs, sample);
        } else if moments[step - 1..].iter().take(3).any(|(_, other, _)| other != holds) {
            // Kept for where it lies, so it may not speak for the chance of success.
            samples.push(inputs, if *holds { Sample::Holds } else { Sample::Untried });
        }
    }
    Ok(())
}
