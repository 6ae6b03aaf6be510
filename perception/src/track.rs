//! What is believed of one object, with a Kalman filter on its position.

use valuespace_env::geometry::{BLOCK_SIZE, TRAY, heading};
use valuespace_env::robot::Hand;
use valuespace_env::{Drawer, Mat3, Vec2, Vec3};

use crate::networks::Answer;
use crate::networks::object::{COLOUR, HEIGHT, IS_BLOCK, IS_THERE, PLACE, TILT, TURN, WIDTH};
use crate::view::{Gaze, TILT_FACTOR, UNIT};

/// Two tracks nearer than this are of one object.
pub const SAME_PLACE: f32 = 0.022;
/// A track ends once its place has been seen empty this often in a row.
const MAX_MISSES: usize = 3;
/// Newtons on each finger.
const CARRYING_FORCE: f32 = 0.5;

/// A mean in which precise and recent values count most.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub value: Vec3,
    pub weight: f32,
}

impl Mean {
    /// `kept` is the share of their weight that the older values keep.
    fn add(&mut self, value: Vec3, deviation: f32, kept: f32) {
        self.weight = kept * self.weight + deviation.powi(-2);
        self.value += (value - self.value) * deviation.powi(-2) / self.weight;
    }
}

#[derive(Clone)]
pub struct Track {
    pub position: Vec3,
    pub covariance: Mat3,
    /// Since the last frame.
    pub motion: Vec3,
    /// Four times the yaw, as a direction.
    pub turn: Mean,
    /// The sine of its lean, in `x`.
    pub tilt: Mean,
    pub colour: Mean,
    /// The width and the height.
    pub size: Mean,
    /// Which block it is taken for, if any.
    pub block: Option<usize>,
    pub is_held: bool,
    /// Whether it was in the drawer when it was last seen or held.
    pub is_stowed: bool,
    pub sightings: usize,
    /// The mean chances, when it was seen, that it was there and that it has a block's shape.
    pub certainty: f32,
    pub blockness: f32,
    /// In this frame.
    pub is_seen: bool,
    /// The frames in which its place looked empty, since it was last seen.
    pub misses: usize,
    /// The looks at its place since it was last seen.
    pub unseen: usize,
}

impl Track {
    pub fn at(position: Vec3) -> Self {
        let (turn, tilt, colour, size) = Default::default();
        Self {
            position,
            covariance: Mat3::IDENTITY * 0.05f32.powi(2),
            motion: Vec3::ZERO,
            turn,
            tilt,
            colour,
            size,
            block: None,
            is_held: false,
            is_stowed: false,
            sightings: 0,
            certainty: 0.0,
            blockness: 0.0,
            is_seen: false,
            misses: 0,
            unseen: 0,
        }
    }

    pub fn height(&self) -> f32 {
        if self.block.is_some() { BLOCK_SIZE } else { self.size.value.y.clamp(0.01, 0.12) }
    }

    /// A block is remembered while it is hidden. Anything else may have been a false alarm.
    pub fn lasts(&self) -> bool {
        self.misses < MAX_MISSES.min(self.sightings)
            && (self.block.is_some() || self.unseen < 4 * self.sightings)
    }

    pub fn is_in(&self, drawer: Drawer) -> bool {
        let bottom = self.position.z - self.height() / 2.0;
        drawer.tray().depth(self.position.truncate()) > 0.0 && bottom < TRAY.max.z - 0.005
    }

    pub fn is_between_fingers(&self, hand: &Hand, slack: f32) -> bool {
        let offset = self.position - hand.position;
        let [along, aside] = heading(-hand.yaw).rotate(offset.truncate()).abs().to_array();
        along < 0.015 + slack && aside < 0.03 && (-0.034..0.05).contains(&offset.z)
    }

    pub fn loosen(&mut self, deviation: f32) {
        self.covariance += Mat3::IDENTITY * deviation.powi(2);
    }

    /// Takes in one sighting.
    pub fn correct(&mut self, gaze: &Gaze, answer: Answer) {
        self.correct_position(gaze, answer);
        self.correct_appearance(gaze, answer);
        self.is_seen = true;
        self.sightings += 1;
        let recent = self.sightings.min(8) as f32;
        self.certainty += (answer.chance(IS_THERE) - self.certainty) / recent;
        self.blockness += (answer.chance(IS_BLOCK) - self.blockness) / recent;
    }

    fn correct_position(&mut self, gaze: &Gaze, answer: Answer) {
        let place = gaze.place(Vec3::from_slice(&answer.measures[PLACE..]) * UNIT);
        let deviations = [0, 1, 2].map(|axis| answer.deviation(PLACE + axis) * UNIT);
        // Further off than any error explains, so someone has moved it.
        let surprise = (place - self.position).reject_from_normalized(gaze.ahead).length();
        if surprise > 0.003 + 3.0 * deviations[0].max(deviations[1]) {
            self.loosen(surprise);
        }
        let axes = Mat3::from_cols(
            gaze.right * deviations[0],
            gaze.down * deviations[1],
            gaze.ahead * deviations[2] / gaze.ahead.z,
        );
        let gain = self.covariance * (self.covariance + axes * axes.transpose()).inverse();
        self.position += gain * (place - self.position);
        self.covariance -= gain * self.covariance;
    }

    fn correct_appearance(&mut self, gaze: &Gaze, answer: Answer) {
        let measures = answer.measures;
        let turn = gaze.quadrupled().rotate(Vec2::from_slice(&measures[TURN..]));
        let deviation = answer.deviation(TURN).hypot(answer.deviation(TURN + 1));
        self.turn.add(turn.extend(0.0), deviation, 0.8);
        self.tilt.add(Vec3::X * measures[TILT] / TILT_FACTOR, answer.deviation(TILT), 0.85);
        let colour = (Vec3::from_slice(&measures[COLOUR..]) + 2.0) / 4.0;
        self.colour.add(colour, answer.deviation(COLOUR), 0.97);
        let size = (Vec2::new(measures[WIDTH], measures[HEIGHT]) + 2.0) * UNIT;
        self.size.add(size.extend(0.0), answer.deviation(HEIGHT), 0.97);
    }
}

pub fn is_carrying(hand: &Hand) -> bool {
    hand.opening > 0.018 && hand.finger_force.iter().all(|&force| force > CARRYING_FORCE)
}
