//! How far a state moves when nothing that matters to a plan has changed.

use anyhow::Result;
use valuespace_env::geometry::CABINET;
use valuespace_env::look::vary_for_test;
use valuespace_env::placement::{on_free_spot, random_distractor};
use valuespace_env::shift::{any_colour, random_hand, retry};
use valuespace_env::{Place, Predicate, Scene, Shift, Situation};
use valuespace_gym::Rng;
use valuespace_vfs::Skills;

use super::distance;
use crate::method::Method;
use crate::perception::Percept;
use crate::rollouts::Rollout;

type Nuisance = fn(&mut Scene, &mut Rng) -> Result<()>;

const NUISANCES: [(&str, Nuisance); 4] = [
    ("8 distractors", |scene, rng| {
        for _ in 0..8 {
            scene.objects.push(on_free_spot(random_distractor(rng).object, scene, rng)?);
        }
        Ok(())
    }),
    ("Block colours", |scene, rng| {
        scene.objects.iter_mut().for_each(|block| block.colour = any_colour(rng));
        Ok(())
    }),
    ("Gripper pose", |scene, rng| {
        retry(scene, rng, |scene, rng| {
            scene.hand = random_hand(rng);
            true
        })
    }),
    ("Spots on the counter", |scene, rng| {
        for block in 0..scene.block_count {
            if Predicate::OnCounter.of(&[block]).holds(scene) {
                scene.objects[block] = on_free_spot(scene.objects[block].clone(), scene, rng)?;
            }
        }
        Ok(())
    }),
];

const VISUAL_NUISANCES: [(&str, Nuisance); 4] = [
    NUISANCES[0],
    ("Table colour and texture", |scene, rng| dress(scene, &[Shift::Table], rng)),
    ("Lighting", |scene, rng| dress(scene, &[Shift::Light], rng)),
    ("Camera jitter", |scene, rng| dress(scene, &[Shift::Camera], rng)),
];

fn dress(scene: &mut Scene, shifts: &[Shift], rng: &mut Rng) -> Result<()> {
    vary_for_test(scene, shifts, rng);
    Ok(())
}

/// The mean change in a value between the plain look and all the held-out ones together, over
/// single pictures of the moments between runs. Blocks under the roof are left out, as no look
/// could change what is made of them.
pub(super) fn of_values(method: &Method, rollouts: &[Rollout], rng: &mut Rng) -> Result<f32> {
    let mut changes = Vec::new();
    for (rollout, moment) in
        rollouts.iter().flat_map(|it| (0..it.skills.len()).step_by(3).map(move |run| (it, run)))
    {
        let (skills, mut scene) = (method.skills(rollout.blocks)?, rollout.scene(moment)?);
        let plain = method.perception.perceive(skills.grounded(), &rollout.show(&scene))?.values;
        vary_for_test(&mut scene, &Shift::VISUAL, rng);
        let changed = method.perception.perceive(skills.grounded(), &rollout.show(&scene))?.values;
        let is_roofed =
            |&block: &usize| CABINET[0].depth(scene.objects[block].position.truncate()) > 0.0;
        let in_view = (0..plain.len())
            .filter(|&skill| !skills.grounded()[skill].arguments.iter().any(is_roofed));
        changes.extend(in_view.map(|skill| (plain[skill] - changed[skill]).abs()));
    }
    Ok(changes.iter().sum::<f32>() / changes.len() as f32)
}

/// The mean distance that each nuisance moves the state, over that of a run that changes a fact.
/// Both start from the same states, in which the hand is empty and everything lies at rest.
pub(super) fn of_states(
    method: &Method,
    rollouts: &[Rollout],
    rng: &mut Rng,
) -> Result<Vec<(String, f32)>> {
    let nuisances = if rollouts[0].is_pictured() { VISUAL_NUISANCES } else { NUISANCES };
    let (mut real, mut moved) = (f32::MIN_POSITIVE, [0.0; NUISANCES.len()]);
    for rollout in rollouts {
        let skills = method.skills(rollout.blocks)?;
        let state = |observation: &[f32]| {
            let Percept { values, latent } =
                method.perception.perceive(skills.grounded(), observation)?;
            anyhow::Ok(if latent.is_empty() { values } else { latent })
        };
        for (run, &skill) in rollout.skills.iter().enumerate().step_by(3) {
            let scene = rollout.scene(run)?;
            let is_tidy = |place: &Place| matches!(place, Place::Counter | Place::Drawer(_));
            if rollout.successes[run]
                && !rollout.outcomes[run][skill]
                && Situation::of(&scene).places().iter().all(is_tidy)
            {
                let before = state(&rollout.shown(run)?)?;
                let change = |(_, nuisance): &(&str, Nuisance)| {
                    let mut changed = scene.clone();
                    nuisance(&mut changed, rng).ok().map(|()| rollout.show(&changed))
                };
                // A scene with no room for one of the changes is left out of all.
                let Some(changes) = nuisances.iter().map(change).collect::<Option<Vec<_>>>() else {
                    continue;
                };
                real += distance(&before, &state(&rollout.shown(run + 1)?)?);
                for (total, changed) in moved.iter_mut().zip(changes) {
                    *total += distance(&before, &state(&changed)?);
                }
            }
        }
    }
    Ok(nuisances
        .iter()
        .zip(moved)
        .map(|((name, _), moved)| (name.to_string(), (moved / real).min(f32::MAX)))
        .collect())
}
