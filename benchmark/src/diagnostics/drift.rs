//! How far a state moves when nothing that matters to a plan has changed.

use anyhow::Result;
use valuespace_env::observation::observe;
use valuespace_env::placement::{on_free_spot, random_distractor};
use valuespace_env::shift::{any_colour, random_hand, retry};
use valuespace_env::{Place, Predicate, Scene, Situation};
use valuespace_gym::Rng;
use valuespace_vfs::SkillSet;

use super::distance;
use crate::method::Method;
use crate::tours::{Tour, scene_of};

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

/// The mean distance that each nuisance moves the state, over that of a run that changes a fact.
/// Both start from the same states, in which the hand is empty and everything lies at rest.
pub(super) fn measure(
    method: &Method,
    tours: &[Tour],
    rng: &mut Rng,
) -> Result<Vec<(String, f32)>> {
    let (mut real, mut moved) = (f32::MIN_POSITIVE, [0.0; NUISANCES.len()]);
    for tour in tours {
        let skills = method.skills(tour.blocks)?;
        let state = |observation: &[f32]| {
            let [values, code] = method.perception.perceive(skills.axes(), observation)?;
            anyhow::Ok(if code.is_empty() { values } else { code })
        };
        for (run, &skill) in tour.skills.iter().enumerate().step_by(3) {
            let scene = scene_of(&tour.observations[run], tour.blocks)?;
            let is_tidy = |place: &Place| matches!(place, Place::Counter | Place::Drawer);
            if tour.successes[run]
                && !tour.outcomes[run][skill]
                && Situation::of(&scene).places().iter().all(is_tidy)
            {
                let before = state(&tour.observations[run])?;
                let change = |(_, nuisance): &(&str, Nuisance)| {
                    let mut changed = scene.clone();
                    nuisance(&mut changed, rng).ok().map(|()| observe(&changed))
                };
                // A scene with no room for one of the changes is left out of all.
                let Some(changes) = NUISANCES.iter().map(change).collect::<Option<Vec<_>>>() else {
                    continue;
                };
                real += distance(&before, &state(&tour.observations[run + 1])?);
                for (total, changed) in moved.iter_mut().zip(changes) {
                    *total += distance(&before, &state(&changed)?);
                }
            }
        }
    }
    Ok(NUISANCES
        .iter()
        .zip(moved)
        .map(|((name, _), moved)| (name.to_string(), (moved / real).min(f32::MAX)))
        .collect())
}
