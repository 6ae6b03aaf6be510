//! Whether one run of a user's skill succeeded. It is allowed no more side effects than a built-in one.

use anyhow::Result;
use valuespace_env::{Handling, Outcome, Scene, Situation, Type, count_fallen};

use super::call::{Call, Manner, Motion};
use crate::mishaps::{is_abandoned, is_hand_clear, is_upset};

pub(super) struct Referee {
    outcome: Outcome,
    manner: Manner,
    arguments: [usize; 2],
    start: Scene,
    handling: [Handling; 2],
}

impl Referee {
    pub fn new(outcome: &Outcome, manner: Manner, arguments: [usize; 2], start: &Scene) -> Self {
        Self {
            outcome: outcome.clone(),
            manner,
            arguments,
            start: start.clone(),
            handling: Default::default(),
        }
    }

    pub fn call(&self) -> Call<'_> {
        Call { types: self.outcome.types(), manner: self.manner, arguments: self.arguments }
    }

    /// Call this after every control step.
    pub fn watch(&mut self, scene: &Scene) {
        for (position, _) in
            self.outcome.types().iter().enumerate().filter(|it| *it.1 == Type::Block)
        {
            self.handling[position].watch(self.arguments[position], &self.start, scene);
        }
    }

    /// Whether the outcome holds, as it would for a run that began now.
    pub fn holds(&self, scene: &Scene) -> Result<bool> {
        self.outcome.holds(scene, self.arguments, Default::default())
    }

    /// Whether this run has brought it about, and the hand is where it should end.
    pub fn is_finished(&self, scene: &Scene) -> Result<bool> {
        Ok((self.manner.motion.keeps_hand()
            || is_hand_clear(scene, self.call().block().as_slice()))
            && self.outcome.holds(scene, self.arguments, self.handling)?)
    }

    fn is_ruined(&self, scene: &Scene) -> bool {
        let Handling { was_lifted, was_gripped } = self.handling[self.manner.mover];
        count_fallen(scene) > count_fallen(&self.start)
            || (self.manner.motion.stays_on_counter() && was_lifted)
            || (self.manner.motion == Motion::Push && was_gripped)
    }

    /// Whether a training episode should end here, unrewarded.
    pub fn is_lost(&self, scene: &Scene) -> Result<bool> {
        let (block, piece) = (self.call().block(), self.call().piece());
        let is_dropped = self.handling[self.manner.mover].was_lifted
            && block.is_some_and(|it| is_abandoned(&scene.objects[it]));
        Ok(self.is_ruined(scene)
            || is_upset(&self.start, scene, [block, piece], self.manner.motion.stays_on_counter())
            || (is_dropped && !self.holds(scene)?))
    }

    pub fn has_side_effects(&self, scene: &Scene) -> bool {
        let (before, call) = (Situation::of(&self.start), self.call());
        self.is_ruined(scene)
            || before.has_changed(&Situation::of(scene), call.block(), call.piece())
    }

    pub fn succeeded(&self, scene: &Scene) -> Result<bool> {
        Ok(self.outcome.holds(scene, self.arguments, self.handling)?
            && !self.has_side_effects(scene))
    }
}
