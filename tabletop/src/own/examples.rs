//! The general start generator: scenes, each with an edit that would make the outcome hold, and
//! starts on the way from one to the other.
//!
//! These place things before an episode begins. They never act, and no reward depends on them.

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::{Context, Result};
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::geometry::{MAX_DISTRACTORS, REACH, heading};
use valuespace_env::look::scatter;
use valuespace_env::placement::{on_free_spot, put_in_hand, random_distractor};
use valuespace_env::robot::Hand;
use valuespace_env::{Outcome, Predicate, Scene, Vec3, facts::is_gripped};
use valuespace_gym::Rng;

use super::call::{Call, Motion};
use super::edits::{Edit, Editor};
use super::survey::arguments;
use crate::head_starts::{at_grasp, back_off, blend, pushing, sliding, through};
use crate::rollouts::Rollouts;
use crate::starts::SceneSource;

/// Fresh scenes for each chain of the built-in skills, which leaves about eight.
const FRESH_PER_CHAIN: usize = 10;
const CLUTTERED_SHARE: f64 = 0.4;
const TRIES: usize = 120;
/// The grades below this start with the block already in the hand.
const GRASP_GRADE: f32 = 0.28;

/// Some fresh scenes, and the states of one random chain of the built-in skills. All have things
/// for `outcome` to be about.
pub(super) fn scenes(
    rollouts: Rollouts,
    source: &SceneSource,
    outcome: &Outcome,
    rng: &mut Rng,
) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    while scenes.len() < FRESH_PER_CHAIN {
        let mut drawn = (0..200).map(|_| source.draw(rng));
        let scene =
            drawn.find(|it| it.as_ref().is_ok_and(|scene| !arguments(outcome, scene).is_empty()));
        let mut scene = scene.with_context(|| {
            format!("this agent's scenes have nothing that {outcome:?} could be about")
        })??;
        let most = if rng.random_bool(CLUTTERED_SHARE) {
            rng.random_range(1..=MAX_DISTRACTORS)
        } else {
            0
        };
        for _ in scene.objects.len() - scene.block_count..most {
            let placed = on_free_spot(random_distractor(rng).object, &scene, rng);
            scene.objects.extend(placed);
        }
        scenes.push(scene);
    }
    scenes.extend(rollouts.chain(scenes[0].clone(), 0.1, rng)?);
    Ok(scenes)
}

/// A start from which the outcome can be brought about.
pub(super) struct Example {
    pub scene: Scene,
    pub arguments: [usize; 2],
    pub edit: Edit,
}

impl Example {
    /// For up to two choices of arguments.
    pub fn find_in(scene: &Scene, editor: &Editor, rng: &mut Rng) -> Result<Vec<Self>> {
        let mut choices = arguments(&editor.outcome, scene);
        choices.retain(|&it| editor.is_accessible(scene, it));
        let mut examples = Vec::new();
        for arguments in Vec::from_iter(choices.sample(rng, 2).copied()) {
            if !editor.holds(scene, arguments)?
                && let Some(edit) = editor.find(scene, arguments, TRIES, rng)?
            {
                let edit = editor.least_turned(scene, arguments, edit)?;
                examples.push(Self { scene: scene.clone(), arguments, edit });
            }
        }
        Ok(examples)
    }

    /// A step or two from the reward at grade 0, and the scene itself at 1. Things may overlap.
    pub fn start(&self, call: Call, grade: f32, rng: &mut Rng) -> Scene {
        let (mut scene, Edit { position, yaw, opening }) = (self.scene.clone(), self.edit);
        if grade >= 1.0 {
            return scene;
        }
        let grade = (grade + rng.random_range(-0.05..0.05)).max(0.0);
        let way = position - call.mover((&scene).into()).position;
        match (call.manner.motion, call.block(), call.piece()) {
            (Motion::Push, Some(block), _) => pushing(
                &mut scene,
                block,
                position.truncate(),
                way.truncate().normalize_or(heading(yaw)),
                grade,
                rng,
            ),
            (_, Some(block), _) if grade < GRASP_GRADE || self.is_held(call) => {
                self.carry(&mut scene, call, block, (grade / GRASP_GRADE).min(1.0), rng)
            }
            (_, Some(block), _) => at_grasp(
                &mut scene,
                Predicate::Holding.of(&[block]),
                blend(0.2, 1.0, through(grade, GRASP_GRADE, 1.0)),
                rng,
            ),
            (Motion::Slide, _, Some(drawer)) => {
                let piece = &scene.furniture[drawer];
                let end = piece.drawer.travel + way.dot(piece.outwards());
                sliding(&mut scene, drawer, end, 0.0, grade, rng)
            }
            _ => back_off(
                &mut scene.hand,
                Hand::at_rest(position + Vec3::Z * 0.001, yaw, opening),
                grade,
                rng,
            ),
        }
        scene
    }

    fn is_held(&self, call: Call) -> bool {
        call.block().is_some_and(|block| is_gripped(&self.scene.objects[block]))
    }

    /// The later grades teach grasping, which a start with the block in the hand cannot.
    pub fn suits(&self, call: Call, grade: f32) -> bool {
        grade < GRASP_GRADE || !self.is_held(call)
    }

    /// Holds the block with this `share` of its way still to go: up, across and down.
    fn carry(&self, scene: &mut Scene, call: Call, block: usize, share: f32, rng: &mut Rng) {
        let (from, to) = (&scene.objects[block], self.edit.position);
        let first = Edit { position: from.position, yaw: from.yaw(), ..self.edit };
        let on_way = self.edit.towards(first, through(share, 0.2, 0.85).powi(2));
        let lift = (0.5 * (to - from.position).truncate().length()).min(0.09);
        let top = match call.manner.motion {
            Motion::Place => (to.z.min(from.position.z) + lift).max(to.z).max(from.position.z),
            _ => to.z.max(from.position.z),
        };
        let height = blend(to.z, top, through(share, 0.0, 0.5)).min(blend(
            top,
            from.position.z,
            through(share, 0.75, 1.0),
        ));
        let noise = scatter(0.02, rng).with_z(0.0) * (PI * share).sin();
        let quarters = if from.size.x == from.size.y { rng.random_range(0..4) } else { 0 };
        let position = (on_way.position.with_z(height + 0.001) + noise).clamp(REACH.min, REACH.max);
        scene.hand = Hand::at_rest(position, on_way.yaw, 0.0);
        put_in_hand(scene, block, Vec3::ZERO);
        scene.hand.yaw = heading(on_way.yaw + FRAC_PI_2 * quarters as f32).to_angle();
    }
}

/// What a start at this grade is like, for messages.
pub(super) fn describe(motion: Motion, grade: f32) -> &'static str {
    match motion {
        Motion::Place | Motion::Hold | Motion::Drag if grade < 0.1 => {
            "the block in the hand, at its place"
        }
        Motion::Place | Motion::Hold | Motion::Drag if grade < GRASP_GRADE => {
            "the block in the hand, on its way"
        }
        Motion::Place | Motion::Hold | Motion::Drag => "the hand close to the block",
        _ if grade < 0.3 => "the job all but done",
        _ => "the hand close to where it is needed",
    }
}
