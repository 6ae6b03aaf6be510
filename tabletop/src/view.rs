//! One skill's point of view: its inputs, and the direction that it calls `x` in them and in its
//! actions. Turning the world to suit the job means that one lesson serves every direction.

use valuespace_env::bearings::{doubled, relative, squash};
use valuespace_env::facts::PRESS_FORCE;
use valuespace_env::geometry::heading;
use valuespace_env::observation::Percept;
use valuespace_env::robot::{Command, GRIP_FORCE, Hand, MAX_OPENING};
use valuespace_env::{Furniture, Kind, Object, Piece, Vec2, Vec3};

use crate::free_spots::others;

/// The top speed of the hand along one axis, in metres per second.
pub(crate) const SPEED: f32 = 0.4;
/// Inputs are clipped to this, so that a block on the floor does not dwarf the rest.
pub(crate) const INPUT_LIMIT: f32 = 3.0;

/// Two blocks and two pieces, for counting a skill's inputs.
pub(crate) fn blank_percept() -> Percept {
    Percept {
        hand: Hand::at_rest(Vec3::ZERO, 0.0, 0.0),
        furniture: Furniture::of(vec![Piece::new(Kind::Bin); 2]),
        objects: vec![Object::block([0.0; 3]); 2],
    }
}

pub(crate) struct View {
    pub forward: Vec2,
    pub inputs: Vec<f32>,
}

impl View {
    pub fn facing(forward: Vec2) -> Self {
        Self { forward, inputs: Vec::new() }
    }

    /// Turns an action in the skill's frame into a command in the table's.
    pub fn command(&self, [x, y, z, turn, grip]: Command) -> Command {
        let sideways = self.forward.rotate(Vec2::new(x, y));
        let sideways = sideways / sideways.abs().max_element().max(1.0);
        [sideways.x, sideways.y, z, turn, grip]
    }

    pub fn in_frame(&self, vector: Vec3) -> Vec3 {
        relative(vector.truncate(), self.forward).extend(vector.z)
    }

    pub fn add(&mut self, inputs: impl IntoIterator<Item = f32>) {
        self.inputs.extend(inputs.into_iter().map(|input| input.clamp(-INPUT_LIMIT, INPUT_LIMIT)));
    }

    /// An offset coarsely, finely, and as a distance seen from above.
    pub fn add_offset(&mut self, offset: Vec3) {
        let offset = self.in_frame(offset);
        self.add(offset.to_array().map(|part| 2.0 * squash(part, 0.15)));
        self.add(offset.to_array().map(|part| squash(part, 0.015)));
        self.add([2.0 * squash(offset.truncate().length(), 0.04) - 1.0]);
    }

    /// The hand's readings, and how hard it grips anything but `subject`.
    pub fn add_hand(&mut self, percept: &Percept, subject: Option<usize>) {
        let hand = &percept.hand;
        self.add([
            hand.position.z * 10.0 - 1.0,
            2.0 * hand.opening / MAX_OPENING - 1.0,
            2.0 * hand.grip_target / MAX_OPENING - 1.0,
        ]);
        self.add((self.in_frame(hand.velocity) / (2.0 * SPEED)).to_array());
        self.add(hand.finger_force.map(|force| squash(force, GRIP_FORCE / 2.0)));
        self.add(doubled(relative(heading(hand.yaw), self.forward)).to_array());
        let squeeze = |object: &Object| object.finger_force[0].min(object.finger_force[1]);
        let hardest = others(&percept.objects, subject).map(squeeze).fold(0.0, f32::max);
        self.add([2.0 * squash(hardest, PRESS_FORCE)]);
    }
}
