//! Finds out, before any training, what kind of change brings an outcome about, or why none does.

use anyhow::{Result, bail, ensure};
use rand::seq::IndexedRandom;
use valuespace_env::robot::STILL;
use valuespace_env::{Handling, Outcome, Predicate, SETTLE_STEPS, Scene, World};
use valuespace_gym::Rng;

use super::call::{Manner, Motion};
use super::edits::Editor;

/// For each kind of edit: the scenes that it is tried in, and the tries in each.
const SCENES: usize = 40;
const TRIES: usize = 1500;

/// Every choice of arguments for `outcome` in `scene`.
pub(super) fn arguments(outcome: &Outcome, scene: &Scene) -> Vec<[usize; 2]> {
    let facts = Predicate::Own(0).facts(outcome.types(), scene.block_count, &scene.furniture);
    facts.into_iter().map(|fact| fact.arguments).collect()
}

pub(super) fn survey(outcome: &Outcome, scenes: &[Scene], rng: &mut Rng) -> Result<Editor> {
    let (name, mut undone) = (outcome.name(), Vec::new());
    for scene in scenes {
        if let Some(&arguments) = arguments(outcome, scene).choose(rng)
            && !outcome.holds(scene, arguments, Default::default())?
        {
            undone.push((scene, arguments));
        }
    }
    ensure!(
        !undone.is_empty(),
        "`{name}` already holds in every one of {} random scenes, so there is nothing to learn",
        scenes.len()
    );
    // The hand is left free if it can be, and the first argument moves if either will do.
    let by_argument = (0..2).flat_map(|mover| {
        [Motion::Place, Motion::Slide, Motion::Hold].map(|motion| Manner { motion, mover })
    });
    let manners = by_argument.chain([Manner { motion: Motion::Reach, mover: 0 }]);
    let mut candidates = Vec::new();
    for manner in manners.filter(|manner| manner.suits(outcome.types())) {
        let (mut editor, mut found) = (Editor::new(outcome.clone(), manner), Vec::new());
        let accessible = undone.iter().filter(|(scene, it)| editor.is_accessible(scene, *it));
        for (scene, arguments) in Vec::from_iter(accessible.take(SCENES).copied()) {
            if let Some(edit) = editor.find(scene, arguments, TRIES, rng)? {
                editor.remember(scene, arguments, edit);
                found.push((editor.apply(scene, arguments, edit).0, arguments));
            }
        }
        candidates.push((editor, found));
    }
    let most = candidates.iter().map(|(_, found)| found.len()).max().unwrap_or(0);
    let Some((mut editor, found)) =
        candidates.into_iter().find(|it| most > 0 && 2 * it.1.len() >= most)
    else {
        bail!(
            "no scene was found in which `{name}` holds, in {} random edits of each kind: an argument \
             stood upright or held anywhere within reach, a drawer slid, or the hand moved. It may \
             be impossible, need two things to move, or ask for a place under a centimetre across. \
             Lengths are in metres",
            SCENES * TRIES
        );
    };
    ensure_stable(&editor, &found)?;
    if editor.manner.motion == Motion::Place {
        editor.manner.motion = gentlest(&editor, &found)?;
    }
    Ok(editor)
}

/// An edit may describe what physics does not allow.
fn ensure_stable(editor: &Editor, found: &[(Scene, [usize; 2])]) -> Result<()> {
    let mut lasting = 0;
    for (scene, arguments) in found {
        let mut world = World::new(scene.clone());
        (0..SETTLE_STEPS).try_for_each(|_| world.step(STILL))?;
        lasting += usize::from(editor.holds(world.scene(), *arguments)?);
    }
    ensure!(
        5 * lasting >= found.len(),
        "`{}` held in {} scenes as they were arranged, but in only {lasting} once they had settled: \
         allow some tolerance, rather than asking for an exact number",
        editor.outcome.name(),
        found.len()
    );
    Ok(())
}

/// How a block may get to its place, by whether the outcome minds its being lifted or gripped.
fn gentlest(editor: &Editor, found: &[(Scene, [usize; 2])]) -> Result<Motion> {
    for (motion, was_lifted) in [(Motion::Place, true), (Motion::Drag, false)] {
        let (mut handling, mut count) = ([Handling::default(); 2], 0);
        handling[editor.manner.mover] = Handling { was_lifted, was_gripped: true };
        for (scene, arguments) in found {
            count += usize::from(editor.outcome.holds(scene, *arguments, handling)?);
        }
        if 2 * count > found.len() {
            return Ok(motion);
        }
    }
    Ok(Motion::Push)
}
