//! Follows each object from frame to frame, and remembers those out of sight.
//!
//! The networks look where each is expected, in both views, and say how sure they are.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_env::geometry::{CABINET, REACH, heading};
use valuespace_env::pixels::Frame;
use valuespace_env::robot::Hand;
use valuespace_env::{CONTROL_PERIOD, Drawer, Vec2, Vec3};

use crate::furniture::Furniture;
use crate::identity::{find_held, identify, merge};
use crate::networks::object::{IS_EMPTY, IS_THERE};
use crate::networks::{CELL, Inputs, Net, Vision};
use crate::track::{SAME_PLACE, Track, is_carrying};
use crate::view::{CameraImage, quadrupled};

/// Control steps between two looks at the whole of each image.
const SCAN_INTERVAL: usize = 4;
/// The places that one scan may look at closely, and the objects that are followed.
const MAX_CANDIDATES: usize = 32;
const MAX_TRACKS: usize = 40;
/// Metres that a thing may move unforeseen in a step.
const DRIFT_AT_REST: f32 = 0.0007;
const DRIFT_IN_FINGERS: f32 = 0.002;
const DRIFT_NEAR_HAND: f32 = 0.008;
/// A thing this many metres over a surface is in the air.
const LEAST_FALL: f32 = 0.015;

#[derive(Clone)]
pub struct Tracker {
    vision: Arc<Vision>,
    pub colours: Vec<Vec3>,
    pub hand: Hand,
    pub furniture: Furniture,
    pub tracks: Vec<Track>,
    /// The clock of the last frame, and the frames since the reset.
    steps: Option<f32>,
    frames: usize,
}

impl Tracker {
    pub fn new(vision: Arc<Vision>, colours: Vec<Vec3>) -> Self {
        Self {
            vision,
            colours,
            hand: Hand::at_rest(Vec3::ZERO, 0.0, 0.0),
            furniture: Furniture::default(),
            tracks: Vec::new(),
            steps: None,
            frames: 0,
        }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.vision.clone(), std::mem::take(&mut self.colours));
    }

    /// Takes in a frame, unless it is the last one again, and says whether it did.
    pub fn update(&mut self, frame: &Frame) -> Result<bool> {
        if self.steps == Some(frame.steps) && self.hand == frame.hand {
            return Ok(false);
        }
        ensure!(
            self.steps < Some(frame.steps),
            "the observations must be those of one episode, in order"
        );
        self.steps = Some(frame.steps);
        let last_drawer = self.furniture.drawer;
        let views = self.furniture.update(&self.vision, frame, self.frames)?;
        let is_missing_a_block = self.follow(&views, frame.hand, last_drawer)?;
        if self.frames.is_multiple_of(SCAN_INTERVAL) || is_missing_a_block {
            self.scan(&views)?;
        }
        self.look_between_fingers(&views)?;
        self.note_stowed();
        merge(&mut self.tracks);
        find_held(&mut self.tracks, &self.hand);
        identify(&mut self.tracks, &self.colours);
        // A busy pattern on the table can raise more false alarms than there is room for.
        self.tracks.sort_by_key(|it| (it.block.is_none(), (1.0 - it.certainty).to_bits()));
        self.tracks.truncate(MAX_TRACKS);
        self.frames += 1;
        Ok(true)
    }

    /// Brings every track up to this frame, and says whether a block's place looked empty.
    fn follow(&mut self, views: &[CameraImage], hand: Hand, last_drawer: Drawer) -> Result<bool> {
        let mut tracks = std::mem::take(&mut self.tracks);
        tracks.iter_mut().for_each(|track| self.foresee(track, &hand, last_drawer));
        self.hand = hand;
        self.measure(views, &mut tracks)?;
        self.let_fall(views, &mut tracks)?;
        tracks.iter_mut().for_each(|track| track.motion += track.position);
        let is_missing_a_block =
            tracks.iter().any(|track| track.block.is_some() && track.misses > 0);
        tracks.retain(Track::lasts);
        self.tracks = tracks;
        Ok(is_missing_a_block)
    }

    /// Starts a track for what the fingers feel, if no track explains that.
    fn look_between_fingers(&mut self, views @ [_, wrist]: &[CameraImage; 2]) -> Result<()> {
        let explains = |track: &Track| track.is_between_fingers(&self.hand, 0.0);
        if is_carrying(&self.hand) && !self.tracks.iter().any(explains) {
            self.confirm(wrist, views, vec![Track::at(self.hand.position)])?;
        }
        Ok(())
    }

    /// Where the drawer has run over a hidden thing, that was pushed away, not taken in.
    fn note_stowed(&mut self) {
        self.tracks.retain_mut(|track| {
            let is_inside = track.is_in(self.furniture.drawer);
            if track.is_seen || track.is_held {
                track.is_stowed = is_inside;
            }
            track.is_stowed || !is_inside
        });
    }

    /// Moves a track with whatever carries it.
    fn foresee(&self, track: &mut Track, hand: &Hand, last_drawer: Drawer) {
        let start = track.position;
        let is_near_hand = start.distance(hand.position) < 0.09;
        let mut drift = if is_near_hand { DRIFT_NEAR_HAND } else { DRIFT_AT_REST };
        // Fingers can close on a thing and lift it within one step.
        let is_caught = !is_carrying(&self.hand) && track.is_between_fingers(&self.hand, 0.015);
        // What they have just let go of is still falling between them.
        if track.is_held || (is_caught && is_carrying(hand)) {
            let (turn, offset) = (heading(hand.yaw - self.hand.yaw), start - self.hand.position);
            track.position = hand.position + turn.rotate(offset.truncate()).extend(offset.z);
            track.turn.value = quadrupled(turn).rotate(track.turn.value.truncate()).extend(0.0);
            let is_firm = !is_caught && is_carrying(hand);
            drift = if is_firm { DRIFT_IN_FINGERS } else { DRIFT_NEAR_HAND };
        } else if track.is_stowed {
            track.position.y -= self.furniture.drawer.travel - last_drawer.travel;
            drift += 0.1 * self.furniture.drawer.speed.abs() * CONTROL_PERIOD;
        }
        if drift >= DRIFT_NEAR_HAND {
            track.turn.weight *= 0.3;
            track.tilt.weight *= 0.3;
        }
        track.loosen(drift);
        // `follow` adds the new position once it is known.
        track.motion = -start;
        track.is_seen = false;
    }

    /// What was in the air and is no longer seen there is looked for on the surface below.
    fn let_fall(&self, views: &[CameraImage], tracks: &mut [Track]) -> Result<()> {
        for index in 0..tracks.len() {
            let (track, height) = (&tracks[index], tracks[index].height());
            if track.is_seen || (track.is_held && is_carrying(&self.hand)) {
                continue;
            }
            let others = tracks.iter().map(|it| (it.position, it.height()));
            let rest = self.furniture.support(track.position, height, others) + height / 2.0;
            if track.position.z > rest + LEAST_FALL && (track.is_held || track.misses > 0) {
                let track = &mut tracks[index];
                (track.position.z, track.misses) = (rest, 0);
                track.loosen(2.0 * DRIFT_NEAR_HAND);
                self.measure(views, std::slice::from_mut(track))?;
            }
        }
        Ok(())
    }

    /// Looks at each track's place in both views.
    fn measure(&self, views: &[CameraImage], tracks: &mut [Track]) -> Result<()> {
        let (mut inputs, mut gazes) = (Inputs::default(), Vec::new());
        for (index, track) in tracks.iter().enumerate() {
            let is_roofed = CABINET[0].depth(track.position.truncate()) > 0.0 && track.is_stowed;
            // Far from the hand, a distractor that has been well seen needs only a glance at times.
            let is_settled = track.block.is_none()
                && track.sightings > 4
                && track.misses == 0
                && track.position.truncate().distance(self.hand.position.truncate()) > 0.15;
            if is_roofed || (is_settled && !(self.frames + index).is_multiple_of(SCAN_INTERVAL)) {
                continue;
            }
            for (view, gaze) in
                views.iter().filter_map(|view| Some((view, view.gaze(track.position)?)))
            {
                view.show_object(
                    &gaze,
                    (track.sightings > 0).then_some(track.colour.value),
                    &mut inputs,
                );
                gazes.push((index, gaze));
            }
        }
        let mut looks_empty = vec![false; tracks.len()];
        for ((index, gaze), answer) in
            gazes.into_iter().zip(self.vision.ask(Net::Object, &inputs)?.iter())
        {
            if answer.chance(IS_THERE) > 0.6 {
                tracks[index].correct(&gaze, answer);
            }
            tracks[index].unseen = if tracks[index].is_seen { 0 } else { tracks[index].unseen + 1 };
            looks_empty[index] |= answer.chance(IS_EMPTY) > 0.8;
        }
        for (track, looks_empty) in tracks.iter_mut().zip(looks_empty) {
            track.misses = if track.is_seen { 0 } else { track.misses + usize::from(looks_empty) };
        }
        Ok(())
    }

    /// Starts tracks for the objects that the finder sees and no track explains.
    fn scan(&mut self, views: &[CameraImage; 2]) -> Result<()> {
        for view in views {
            let answers = self.vision.ask(Net::Finder, &view.whole())?;
            let cells = view.side / CELL;
            let mut peaks: Vec<_> =
                answers.iter().enumerate().filter(|(_, it)| it.chance(0) > 0.5).collect();
            peaks.sort_by(|a, b| b.1.chance(0).total_cmp(&a.1.chance(0)));
            let mut found: Vec<Track> = Vec::new();
            for (cell, answer) in peaks {
                let place = Vec2::new((cell % cells) as f32, (cell / cells) as f32) + 0.5;
                let point =
                    view.grounded((place + Vec2::from_slice(answer.measures)) * CELL as f32);
                let explains = |track: &Track| {
                    let aside = (track.position - view.lens.eye)
                        .reject_from(point - view.lens.eye)
                        .length();
                    track.misses == 0 && aside < SAME_PLACE
                };
                if REACH.depth(point.truncate()) > -0.15
                    && found.len() < MAX_CANDIDATES
                    && !self.tracks.iter().chain(&found).any(explains)
                {
                    found.push(Track::at(point));
                }
            }
            self.confirm(view, views, found)?;
        }
        Ok(())
    }

    /// Keeps the new tracks that a closer look in `view`, and then in both, bears out.
    fn confirm(
        &mut self,
        view: &CameraImage,
        views: &[CameraImage],
        mut found: Vec<Track>,
    ) -> Result<()> {
        // The other view would see something else at a place whose height is only a guess.
        for views in [std::slice::from_ref(view), views] {
            found.iter_mut().for_each(|track| {
                (track.is_seen, track.covariance) = (false, Track::at(track.position).covariance)
            });
            self.measure(views, &mut found)?;
            found.retain(|track| track.is_seen);
        }
        self.tracks.extend(found);
        Ok(())
    }
}
