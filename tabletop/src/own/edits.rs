//! Finds scenes in which an outcome holds, by random edits of one thing.
//!
//! Half of the edits repeat earlier finds, so that a small target is only hard to find once.

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::geometry::{CABINET, DRAWER_TRAVEL, REACH, heading, random_point};
use valuespace_env::placement::put_in_hand;
use valuespace_env::robot::{FINGERTIP, Hand, MAX_OPENING};
use valuespace_env::{Kind, Outcome, Place, Predicate, Scene, Situation, Type, Vec2, Vec3};
use valuespace_gym::Rng;

use super::call::{Anchor, Call, Manner, Motion};
use crate::obstacles::{self, is_way_clear};

/// Where the mover is to be, as [`Call::mover`] measures it, and the fingers' gap for a reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edit {
    pub position: Vec3,
    pub yaw: f32,
    pub opening: f32,
}

impl Edit {
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            yaw: self.yaw + heading(self.yaw).angle_to(heading(other.yaw)) * share,
            ..self
        }
    }
}

pub(super) struct Editor {
    pub outcome: Outcome,
    pub manner: Manner,
    /// Edits that made the outcome hold, each in the frame of every [`Anchor`].
    finds: Vec<[Edit; Anchor::ALL.len()]>,
}

impl Editor {
    pub fn new(outcome: Outcome, manner: Manner) -> Self {
        Self { outcome, manner, finds: Vec::new() }
    }

    pub fn call(&self, arguments: [usize; 2]) -> Call<'_> {
        Call { types: self.outcome.types(), manner: self.manner, arguments }
    }

    pub fn holds(&self, scene: &Scene, arguments: [usize; 2]) -> Result<bool> {
        self.outcome.holds(scene, arguments, Default::default())
    }

    /// Whether the hand could get at the mover without first doing something else.
    pub fn is_accessible(&self, scene: &Scene, arguments: [usize; 2]) -> bool {
        let (call, situation) = (self.call(arguments), Situation::of(scene));
        let Some(block) = call.block() else {
            let is_locked = call.piece().is_some_and(|piece| scene.furniture.is_locked(piece));
            return !is_locked && !situation.places().contains(&Place::Hand);
        };
        let (place, can_pick) =
            (situation.places()[block], situation.allows(Predicate::Holding.of(&[block])));
        if self.manner.motion.stays_on_counter() {
            can_pick && place.is_on_counter()
        } else {
            can_pick || place == Place::Hand
        }
    }

    pub fn remember(&mut self, scene: &Scene, arguments: [usize; 2], edit: Edit) {
        let call = self.call(arguments);
        let find = Anchor::ALL.map(|anchor| {
            let frame = call.frame(anchor, scene.into());
            Edit {
                position: frame.to_local(edit.position),
                yaw: edit.yaw - frame.forward.to_angle(),
                ..edit
            }
        });
        self.finds.push(find);
    }

    /// The first of `tries` random edits that makes the outcome hold with nothing in the way.
    pub fn find(
        &self,
        scene: &Scene,
        arguments: [usize; 2],
        tries: usize,
        rng: &mut Rng,
    ) -> Result<Option<Edit>> {
        for _ in 0..tries {
            let (edited, edit) = self.apply(scene, arguments, self.propose(scene, arguments, rng));
            if self.holds(&edited, arguments)? && self.is_free(scene, &edited, arguments) {
                return Ok(Some(edit));
            }
        }
        Ok(None)
    }

    /// `edit`, with as little turning as serves: none, or all but some quarter or half turns.
    pub fn least_turned(&self, scene: &Scene, arguments: [usize; 2], edit: Edit) -> Result<Edit> {
        let first = self.call(arguments).mover(scene.into()).forward;
        let turn = first.angle_to(heading(edit.yaw));
        let rest = |period: f32| turn - (turn / period).round() * period;
        for turn in [0.0, rest(FRAC_PI_2), rest(PI)] {
            let lesser = Edit { yaw: first.to_angle() + turn, ..edit };
            if self.holds(&self.apply(scene, arguments, lesser).0, arguments)? {
                return Ok(lesser);
            }
        }
        Ok(edit)
    }

    pub fn propose(&self, scene: &Scene, arguments: [usize; 2], rng: &mut Rng) -> Edit {
        let (call, things) = (self.call(arguments), scene.into());
        let mover = call.mover(things);
        let around = |centre: Vec3, rng: &mut Rng| {
            // From 3 mm to 24 cm, evenly in the logarithm.
            let distance = 0.003 * 80f32.powf(rng.random());
            centre.truncate() + heading(rng.random_range(-PI..PI)) * distance
        };
        let yaw = if rng.random() { mover.forward.to_angle() } else { rng.random_range(-PI..PI) };
        if let Some(find) = self.finds.choose(rng).filter(|_| rng.random()) {
            let anchor = rng.random_range(0..Anchor::ALL.len());
            let (frame, find) = (call.frame(Anchor::ALL[anchor], things), find[anchor]);
            let spot = frame.to_table(find.position);
            let turned = find.yaw + frame.forward.to_angle() + rng.random_range(-0.1..0.1);
            let position = around(spot, rng)
                .lerp(spot.truncate(), 0.8)
                .extend(spot.z + rng.random_range(-0.005..0.005));
            return Edit { position, yaw: if rng.random() { turned } else { yaw }, ..find };
        }
        let spot = match (rng.random_range(0..3), call.reference()) {
            (0, _) => around(mover.position, rng),
            (1, Some(reference)) => around(call.argument(reference, things).position, rng),
            _ => random_point(REACH, 0.01, rng),
        };
        let height = REACH.min.z + (REACH.max.z - REACH.min.z) * rng.random::<f32>().powi(2);
        Edit { position: spot.extend(height), yaw, opening: rng.random_range(0.0..MAX_OPENING) }
    }

    /// The edited scene, and the edit as it came out: a block stands on whatever is under it, and a
    /// drawer stays on its rails.
    pub fn apply(&self, scene: &Scene, arguments: [usize; 2], edit: Edit) -> (Scene, Edit) {
        let (call, mut scene) = (self.call(arguments), scene.clone());
        let reachable = edit.position.clamp(REACH.min, REACH.max);
        match (self.manner.motion, call.block(), call.piece()) {
            (Motion::Hold, Some(block), _) => {
                let lowest = support(call, &scene, reachable) + scene.objects[block].size.z / 2.0;
                scene.hand =
                    Hand::at_rest(reachable.with_z(reachable.z.max(lowest)), edit.yaw, 0.0);
                put_in_hand(&mut scene, block, Vec3::ZERO);
            }
            (_, Some(block), _) => {
                let base = reachable.with_z(support(call, &scene, reachable));
                scene.objects[block].stand_on(base, edit.yaw);
                scene.hand = Hand::at_rest(base + Vec3::Z * 0.11, edit.yaw, MAX_OPENING);
            }
            (Motion::Slide, _, Some(drawer)) => {
                let piece = &scene.furniture[drawer];
                let travel = piece.drawer.travel
                    + (edit.position - piece.contact_point()).dot(piece.outwards());
                scene.set_drawer(drawer, travel.clamp(0.0, DRAWER_TRAVEL));
            }
            (_, _, button) => {
                scene.hand = Hand::at_rest(reachable, edit.yaw, edit.opening);
                if let Some(button) = button
                    .map(|it| &mut scene.furniture[it])
                    .filter(|it| it.depth(reachable) > 0.005)
                    && reachable.z <= button.size.z + FINGERTIP
                {
                    let touching = reachable.with_z(button.size.z + FINGERTIP);
                    (button.is_pressed, scene.hand) =
                        (true, Hand::at_rest(touching, edit.yaw, edit.opening / 4.0));
                }
            }
        }
        let edit = Edit {
            position: call.mover((&scene).into()).position,
            opening: scene.hand.opening,
            ..edit
        };
        (scene, edit)
    }

    /// Whether the mover is clear of other things in `edited`, and could have got there from `start`.
    pub fn is_free(&self, start: &Scene, edited: &Scene, arguments: [usize; 2]) -> bool {
        let call = self.call(arguments);
        let position = call.mover(edited.into()).position;
        let (bottom, radius) = match call.block().map(|block| &edited.objects[block]) {
            _ if self.manner.motion == Motion::Slide => return true,
            Some(block) => (block.bottom(), 0.9 * block.radius()),
            None => (position.z - FINGERTIP, 0.01 + edited.hand.opening / 2.0),
        };
        let obstacles = obstacles::all(&edited.furniture, &edited.objects, call.block().as_slice());
        let slides = |block: usize| {
            bottom < 0.001 && is_way_clear(&start.furniture, &start.objects[block], position)
        };
        obstacles.iter().all(|it| it.top < bottom + 0.003 || it.gap(position.truncate()) > radius)
            && (!self.manner.motion.stays_on_counter() || call.block().is_some_and(slides))
    }
}

/// The height of what a block at `point` would stand on: the other argument, furniture or the table.
fn support(call: Call, scene: &Scene, point: Vec3) -> f32 {
    let partner = call.reference().filter(|&it| call.types[it] == Type::Block);
    let partner = partner.map(|it| &scene.objects[call.arguments[it]]);
    let partner =
        partner.filter(|it| Vec2::length((it.position - point).truncate()) < 0.35 * it.size.x);
    let surfaces = scene.furniture.iter().map(|piece| match piece.kind {
        Kind::Drawer if CABINET[0].depth(piece.to_local(point)) > 0.01 => CABINET[0].max.z,
        Kind::Drawer | Kind::Bin if piece.depth(point) > 0.0 => piece.inside().min.z,
        _ => 0.0,
    });
    surfaces.fold(partner.map_or(0.0, |it| it.top()), f32::max)
}
