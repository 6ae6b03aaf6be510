//! Gathers what the value of a user's skill is learned from: its own runs, wherever it is possible
//! or not, and edited scenes on both sides of its outcome's edge.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::Scene;
use valuespace_env::facts::is_gripped;
use valuespace_env::observation::Percept;
use valuespace_gym::Rng;
use valuespace_skills::{Sample, Samples};

use super::edits::{Edit, Editor};
use super::examples::Example;
use super::skill::OwnSkill;
use super::survey::arguments;
use crate::attempt::{Attempt, Stopping};

/// Halvings of the way between an edit that makes the outcome hold and one that does not.
const BISECTIONS: usize = 5;
const GLANCES: usize = 5;

/// One run where it is possible, one from any scene, and some looks at whether the outcome holds.
pub(super) fn gather(
    skill: &OwnSkill,
    editor: &Editor,
    scenes: &[Scene],
    examples: &[Example],
    rng: &mut Rng,
) -> Result<Samples> {
    let mut samples = Samples::default();
    let Example { scene, arguments: chosen, .. } = &examples[rng.random_range(0..examples.len())];
    skill.attempt(*chosen, scene).probe(scene, Stopping::Truth, &mut samples, rng)?;
    for glance in 0..GLANCES {
        let scene = &scenes[rng.random_range(0..scenes.len())];
        let Some(&chosen) = arguments(&editor.outcome, scene).choose(rng) else { continue };
        let mut look = |scene: &Scene| {
            let holds = editor.holds(scene, chosen)?;
            let inputs = skill.view(&Percept::of(scene)?, chosen)?.inputs;
            samples.push(&inputs, if holds { Sample::Holds } else { Sample::Untried });
            anyhow::Ok(holds)
        };
        let holds = look(scene)?;
        // Later skills take the hand elsewhere, and the outcome must still be known.
        let is_held =
            editor.call(chosen).block().is_some_and(|block| is_gripped(&scene.objects[block]));
        let keeps_hand = is_held || skill.motion().keeps_hand() || rng.random_bool(0.2);
        let edited = |edit: Edit| {
            let (edited, _) = editor.apply(scene, chosen, edit);
            if keeps_hand { edited } else { Scene { hand: scene.hand, ..edited } }
        };
        if let Some(mut inside) = editor.find(scene, chosen, 40, rng)? {
            look(&edited(inside))?;
            let mut outside = editor.propose(scene, chosen, rng);
            for _ in (0..BISECTIONS).take_while(|_| glance % 2 == 0) {
                let middle = inside.towards(outside, rng.random_range(0.2..0.6));
                *if look(&edited(middle))? { &mut inside } else { &mut outside } = middle;
            }
        }
        if glance == 0 && !holds {
            skill.attempt(chosen, scene).probe(scene, Stopping::Truth, &mut samples, rng)?;
        }
    }
    Ok(samples)
}
