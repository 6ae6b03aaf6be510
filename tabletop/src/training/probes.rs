//! Gathers what values are learned from: real runs of every skill from the states of a chain,
//! whether the skill is possible there, hopeless or already done.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::observation::Percept;
use valuespace_env::{Fact, Scene, Situation};
use valuespace_gym::Rng;
use valuespace_skills::{Sample, Samples};

use crate::attempt::Attempt;
use crate::catalogue::SKILLS;
use crate::rollouts::Rollouts;
use crate::starts::{facts_about, possible_outcomes};

/// The chance, per state and skill, of a run where the skill is possible, and where it is not.
/// Hopeless runs are the longest and the easiest to recognise.
const POSSIBLE_RUN_CHANCE: f64 = 0.5;
const HOPELESS_RUN_CHANCE: f64 = 0.1;
/// The chance, per state and skill, of noting without a run whether the outcome holds.
const GLANCE_CHANCE: f64 = 0.4;
const INTERRUPTED_SHARE: f64 = 0.3;

/// Samples for each skill of `rollouts`.
pub(super) fn along_chain(rollouts: Rollouts, start: Scene, rng: &mut Rng) -> Result<Vec<Samples>> {
    let mut samples = vec![Samples::default(); rollouts.skills.len()];
    let mut scenes = rollouts.chain(start.clone(), INTERRUPTED_SHARE, rng)?;
    scenes.push(start);
    for scene in &scenes {
        let (situation, percept) = (Situation::of(scene), Percept::of(scene)?);
        for (skill, samples) in SKILLS.iter().zip(&mut samples) {
            let (done, open): (Vec<Fact>, _) = facts_about(skill.outcome, scene)
                .into_iter()
                .partition(|&fact| situation.holds(fact));
            for (facts, sample) in [(&done, Sample::Holds), (&open, Sample::Untried)] {
                if let Some(&fact) = facts.choose(rng).filter(|_| rng.random_bool(GLANCE_CHANCE)) {
                    samples.push(&skill.view(&percept, fact).inputs, sample);
                }
            }
            let possible = possible_outcomes(skill.outcome, scene);
            let hopeless = open.into_iter().filter(|fact| !possible.contains(fact)).collect();
            for (outcomes, chance) in
                [(possible, POSSIBLE_RUN_CHANCE), (hopeless, HOPELESS_RUN_CHANCE)]
            {
                if let Some(&outcome) = outcomes.choose(rng).filter(|_| rng.random_bool(chance)) {
                    rollouts.attempt(outcome, scene)?.probe(
                        scene,
                        rollouts.stopping,
                        samples,
                        rng,
                    )?;
                }
            }
        }
    }
    Ok(samples)
}
