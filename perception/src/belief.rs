//! What the tracks say of the scene, in the form that the skills were trained on.
//!
//! Cameras are a few millimetres off, and the values tell resting from hovering by less than that.
//! So a thing that is nearly on a surface is put on it.

use std::f32::consts::FRAC_1_SQRT_2;

use valuespace_env::geometry::{BLOCK_SIZE, GROUND, heading};
use valuespace_env::observation::Sight;
use valuespace_env::robot::{FINGER, Hand};
use valuespace_env::{CONTROL_PERIOD, Object, Quat, Shape, Vec2, Vec3};

use crate::track::Track;
use crate::tracker::Tracker;

/// In metres: the least gap under a block that is believed, and the least motion in a step.
const LEAST_GAP: f32 = 0.005;
const LEAST_MOTION: f32 = 0.006;
/// The sine of the least lean that is believed.
const LEAST_TILT: f32 = 0.2;
/// A finger this near to an object is taken to be what presses on it.
const TOUCH: f32 = 0.007;

impl Tracker {
    pub fn knows(&self, block: usize) -> bool {
        self.tracks.iter().any(|track| track.block == Some(block))
    }

    /// A block whose place is not known is put on the floor, out of every skill's way.
    pub fn belief(&self) -> Sight {
        let away = |colour: &Vec3| Object {
            position: Vec3::new(2.0, -2.0, GROUND.max.z),
            ..Object::block(colour.to_array())
        };
        let mut tracks: Vec<&Track> = self.tracks.iter().collect();
        tracks.sort_by(|a, b| a.position.z.total_cmp(&b.position.z));
        let mut placed = Vec::new();
        for track in &tracks {
            placed.push(self.object(track, &placed));
        }
        let mut objects: Vec<Object> = self.colours.iter().map(away).collect();
        for (track, object) in tracks.into_iter().zip(placed) {
            match track.block {
                Some(block) => objects[block] = object,
                None => objects.push(object),
            }
        }
        Sight { hand: self.hand, drawer: self.furniture.drawer, objects }
    }

    /// `lower` are the objects that it could lie on.
    fn object(&self, track: &Track, lower: &[Object]) -> Object {
        let (hand, turn) = (&self.hand, track.turn.value);
        let mut object =
            Object { position: track.position, ..Object::block(track.colour.value.to_array()) };
        object.rotation = Quat::from_rotation_z(turn.y.atan2(turn.x) / 4.0);
        if track.block.is_none() {
            let width = track.size.value.x.clamp(0.015, 0.1);
            (object.shape, object.size) =
                (Shape::Cylinder, Vec3::new(width, width, track.height()));
        } else if !track.is_held && track.tilt.value.x > LEAST_TILT {
            // Which way it leans is not measured.
            object.rotation *= Quat::from_rotation_x(track.tilt.value.x.min(FRAC_1_SQRT_2).asin());
        }
        let lower = lower.iter().map(|it| (it.position, it.size.z));
        let gap = object.bottom() - self.furniture.support(object.position, object.size.z, lower);
        if track.is_held {
            let along = heading(hand.yaw).extend(0.0);
            object.position -= (object.position - hand.position).project_onto_normalized(along);
            object.position.z -= gap.min(0.0);
            if hand.opening < 1.05 * BLOCK_SIZE {
                object.rotation = Quat::from_rotation_z(hand.yaw);
            }
            (object.velocity, object.spin) = (hand.velocity, hand.turn_rate * Vec3::Z);
            object.finger_force = hand.finger_force;
            return object;
        }
        let doubt = 3.0 * track.covariance.z_axis.z.max(0.0).sqrt();
        if track.block.is_none() || gap < LEAST_GAP.max(doubt) {
            object.position.z -= gap;
        }
        object.finger_force = [0, 1]
            .map(|finger| hand.finger_force[finger] * f32::from(touches(hand, finger, &object)));
        if track.is_stowed {
            object.velocity = Vec3::NEG_Y * self.furniture.drawer.speed;
        } else if track.motion.truncate().length() > LEAST_MOTION && object.finger_force != [0.0; 2]
        {
            object.velocity = track.motion.with_z(0.0) / CONTROL_PERIOD;
        }
        object
    }
}

fn touches(hand: &Hand, finger: usize, object: &Object) -> bool {
    let [half, centre] = FINGER;
    let side = [-1.0, 1.0][finger] * (hand.opening / 2.0 + centre.x);
    let corners = [-1.0, 0.0, 1.0].map(|aside| {
        hand.position.truncate() + heading(hand.yaw).rotate(Vec2::new(side, aside * half.y))
    });
    let gap = |point: Vec2| {
        let within = object.rotation.inverse() * (point - object.position.truncate()).extend(0.0);
        (within.truncate().abs() - object.size.truncate() / 2.0).max(Vec2::ZERO).length() - half.x
    };
    hand.position.z + centre.z - half.z < object.top() + TOUCH
        && corners.into_iter().any(|point| gap(point) < TOUCH)
}
