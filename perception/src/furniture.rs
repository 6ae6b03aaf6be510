//! What is believed of the furniture: where the fixed camera sees it, and how far the drawer is out.

use anyhow::Result;
use valuespace_env::geometry::{BLOCK_SIZE, CABINET, DRAWER_TRAVEL, TRAY};
use valuespace_env::pixels::Frame;
use valuespace_env::robot::Hand;
use valuespace_env::{CONTROL_PERIOD, Drawer, Vec2, Vec3};

use crate::networks::{Inputs, Net, SURVEYED_TRAVEL, Vision};
use crate::view::{CameraImage, Shifts, UNIT};

/// The camera does not move, so after this many surveys there are more frames between two.
const EARLY_SURVEYS: usize = 8;
const EARLY_INTERVAL: usize = 4;
const LATE_INTERVAL: usize = 16;
/// In metres a step. Less is taken for noise.
const LEAST_SLIDE: f32 = 0.004;

#[derive(Clone, Default)]
pub struct Furniture {
    pub drawer: Drawer,
    drawer_variance: f32,
    shifts: Shifts,
    surveys: usize,
}

impl Furniture {
    /// Takes in the episode's `nth` frame, and gives its views.
    pub fn update<'a>(
        &mut self,
        vision: &Vision,
        frame: &Frame<'a>,
        nth: usize,
    ) -> Result<[CameraImage<'a>; 2]> {
        let before = self.drawer.travel;
        let interval = if self.surveys < EARLY_SURVEYS { EARLY_INTERVAL } else { LATE_INTERVAL };
        if nth.is_multiple_of(interval) {
            self.survey(vision, frame)?;
        }
        let views = CameraImage::both(frame, self.shifts);
        // The first frame has only the survey's rough guess to start from.
        let looks = if nth == 0 { 3 } else { 1 };
        for _ in 0..looks {
            self.follow_drawer(vision, &views, &frame.hand)?;
        }
        let slid = if nth == 0 { 0.0 } else { self.drawer.travel - before };
        self.drawer.speed = if slid.abs() > LEAST_SLIDE { slid / CONTROL_PERIOD } else { 0.0 };
        Ok(views)
    }

    fn survey(&mut self, vision: &Vision, frame: &Frame) -> Result<()> {
        let [view, _] = CameraImage::both(frame, self.shifts);
        self.surveys += 1;
        for answer in vision.ask(Net::Survey, &view.whole())?.iter() {
            for (shift, &seen) in self.shifts.iter_mut().zip(answer.measures.as_chunks().0) {
                *shift += (Vec2::from(seen) - *shift) / self.surveys.min(10) as f32;
            }
            let travel = answer.measures[SURVEYED_TRAVEL].clamp(0.0, 1.0) * DRAWER_TRAVEL;
            if self.surveys == 1 || (travel - self.drawer.travel).abs() > 0.06 {
                (self.drawer.travel, self.drawer_variance) = (travel, 0.03f32.powi(2));
            }
        }
        Ok(())
    }

    /// A Kalman filter on the travel.
    fn follow_drawer(
        &mut self,
        vision: &Vision,
        views: &[CameraImage; 2],
        hand: &Hand,
    ) -> Result<()> {
        let is_at_hand =
            self.drawer.tray().depth(hand.position.truncate()) > -0.14 && hand.position.z < 0.1;
        let drift: f32 = if is_at_hand || self.drawer.speed != 0.0 { 0.015 } else { 0.001 };
        self.drawer_variance += drift.powi(2);
        let (mut inputs, guess) = (Inputs::default(), self.drawer.travel);
        for view in views {
            view.show_drawer(guess, &mut inputs);
        }
        for answer in vision.ask(Net::Drawer, &inputs)?.iter() {
            let error = guess + answer.measures[0] * UNIT - self.drawer.travel;
            let deviation = answer.deviation(0) * UNIT;
            if error.abs() > 0.003 + 3.0 * deviation {
                self.drawer_variance += error.powi(2);
            }
            let gain = self.drawer_variance / (self.drawer_variance + deviation.powi(2));
            self.drawer.travel = (self.drawer.travel + gain * error).clamp(0.0, DRAWER_TRAVEL);
            self.drawer_variance *= 1.0 - gain;
        }
        Ok(())
    }

    /// The height of the highest surface under a thing, given the places and heights of others.
    pub fn support(
        &self,
        position: Vec3,
        height: f32,
        others: impl Iterator<Item = (Vec3, f32)>,
    ) -> f32 {
        let spot = position.truncate();
        let floor = (self.drawer.tray().depth(spot) > 0.0).then_some(TRAY.min.z);
        let roof = (CABINET[0].depth(spot) > 0.0).then_some(CABINET[0].max.z);
        let beneath =
            others.filter(|(other, _)| other.truncate().distance(spot) < 0.6 * BLOCK_SIZE);
        let is_under = |&top: &f32| top < position.z - height / 2.0 + 0.015;
        beneath
            .map(|(other, height)| other.z + height / 2.0)
            .chain(roof)
            .filter(is_under)
            .chain(floor)
            .fold(0.0, f32::max)
    }
}
