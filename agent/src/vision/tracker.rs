//! Follows the drawer and each object from frame to frame, and remembers those out of sight.
//!
//! Each object has a Kalman filter on its position. The networks look where it is expected, in both
//! views, and say how sure they are.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_env::geometry::{BLOCK_SIZE, CABINET, DRAWER_TRAVEL, REACH, TRAY, heading};
use valuespace_env::pixels::Frame;
use valuespace_env::robot::Hand;
use valuespace_env::{CONTROL_PERIOD, Drawer, Mat3, Vec2, Vec3};

use super::networks::{Answer, CELL, Inputs, Net, Vision};
use super::view::{Gaze, Shifts, UNIT, View, quadrupled};

/// Control steps between two looks at the whole of each image.
const SCAN_INTERVAL: usize = 4;
/// The places that one scan may look at closely, and the objects that are followed.
const MAX_CANDIDATES: usize = 32;
const MAX_TRACKS: usize = 40;
/// Metres that a thing may move unforeseen in a step: at rest, in the fingers, and near the hand.
const DRIFT: [f32; 3] = [0.0007, 0.002, 0.008];
const LEAST_FALL: f32 = 0.015;
/// Two tracks nearer than this are of one object.
const SAME_PLACE: f32 = 0.022;
/// A track ends once its place has been seen empty this often in a row.
const MAX_MISSES: usize = 3;
/// In RGB: how far from its own colour a block may look, and the handicaps of a track that is out
/// of sight or not a block's shape.
const COLOUR_TOLERANCE: f32 = 0.2;
const UNSEEN_HANDICAP: f32 = 0.12;
const SHAPE_HANDICAP: f32 = 0.12;
/// Newtons on each finger.
const CARRYING_FORCE: f32 = 0.5;

/// A mean in which precise and recent values count most.
#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    pub value: Vec3,
    weight: f32,
}

impl Mean {
    fn add(&mut self, value: Vec3, deviation: f32, kept: f32) {
        self.weight = kept * self.weight + deviation.powi(-2);
        self.value += (value - self.value) * deviation.powi(-2) / self.weight;
    }
}

#[derive(Clone)]
pub(super) struct Track {
    pub position: Vec3,
    pub covariance: Mat3,
    /// Since the last frame.
    pub motion: Vec3,
    /// Four times the yaw, as a direction.
    pub turn: Mean,
    pub colour: Mean,
    /// The width and the height.
    pub size: Mean,
    pub block: Option<usize>,
    pub is_held: bool,
    /// Whether it was in the drawer when it was last seen or held.
    pub is_stowed: bool,
    sightings: usize,
    /// The mean chances, when it was seen, that it was there and that it has a block's shape.
    certainty: f32,
    blockness: f32,
    is_seen: bool,
    misses: usize,
    /// The looks at its place since it was last seen.
    unseen: usize,
}

impl Track {
    fn at(position: Vec3) -> Self {
        let (turn, colour, size) = Default::default();
        Self {
            position,
            covariance: Mat3::IDENTITY * 0.05f32.powi(2),
            motion: Vec3::ZERO,
            turn,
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
    fn lasts(&self) -> bool {
        self.misses < MAX_MISSES.min(self.sightings)
            && (self.block.is_some() || self.unseen < 4 * self.sightings)
    }

    fn is_in(&self, drawer: Drawer) -> bool {
        let bottom = self.position.z - self.height() / 2.0;
        drawer.tray().depth(self.position.truncate()) > 0.0 && bottom < TRAY.max.z - 0.005
    }

    fn is_between_fingers(&self, hand: &Hand, slack: f32) -> bool {
        let offset = self.position - hand.position;
        let [along, aside] = heading(-hand.yaw).rotate(offset.truncate()).abs().to_array();
        along < 0.015 + slack && aside < 0.03 && (-0.034..0.05).contains(&offset.z)
    }

    fn loosen(&mut self, deviation: f32) {
        self.covariance += Mat3::IDENTITY * deviation.powi(2);
    }

    fn correct(&mut self, gaze: &Gaze, answer: Answer) {
        let measures = answer.measures;
        let place = gaze.place(Vec3::from_slice(measures) * UNIT);
        let deviations = [0, 1, 2].map(|measure| answer.deviation(measure) * UNIT);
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

        let turn = gaze.quadrupled().rotate(Vec2::from_slice(&measures[3..]));
        self.turn.add(turn.extend(0.0), answer.deviation(3).hypot(answer.deviation(4)), 0.8);
        self.colour.add((Vec3::from_slice(&measures[5..]) + 2.0) / 4.0, answer.deviation(5), 0.97);
        let size = (Vec2::from_slice(&measures[8..]) + 2.0) * UNIT;
        self.size.add(size.extend(0.0), answer.deviation(9), 0.97);
        (self.is_seen, self.sightings) = (true, self.sightings + 1);
        self.certainty += (answer.chance(0) - self.certainty) / self.sightings.min(8) as f32;
        self.blockness += (answer.chance(2) - self.blockness) / self.sightings.min(8) as f32;
    }
}

#[derive(Clone)]
pub(super) struct Tracker {
    vision: Arc<Vision>,
    pub colours: Vec<Vec3>,
    pub hand: Hand,
    pub drawer: Drawer,
    drawer_variance: f32,
    pub tracks: Vec<Track>,
    shifts: Shifts,
    surveys: usize,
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
            drawer: Drawer::default(),
            drawer_variance: 0.0,
            tracks: Vec::new(),
            shifts: Shifts::default(),
            surveys: 0,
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
        let (is_first, last_drawer) = (self.frames == 0, self.drawer);
        let is_due = self.frames.is_multiple_of(SCAN_INTERVAL);
        if is_due
            && (self.frames < 8 * SCAN_INTERVAL || self.frames.is_multiple_of(4 * SCAN_INTERVAL))
        {
            self.survey(frame)?;
        }
        let views = View::both(frame, self.shifts);
        for _ in 0..if is_first { 3 } else { 1 } {
            self.follow_drawer(&views, &frame.hand)?;
        }
        let slid = if is_first { 0.0 } else { self.drawer.travel - last_drawer.travel };
        self.drawer.speed = if slid.abs() > 0.004 { slid / CONTROL_PERIOD } else { 0.0 };

        let mut tracks = self.tracks.clone();
        tracks.iter_mut().for_each(|track| self.foresee(track, &frame.hand, last_drawer));
        self.hand = frame.hand;
        self.measure(&views, &mut tracks)?;
        self.let_fall(&views, &mut tracks)?;
        tracks.iter_mut().for_each(|track| track.motion += track.position);
        let is_missing_a_block =
            tracks.iter().any(|track| track.block.is_some() && track.misses > 0);
        tracks.retain(Track::lasts);
        self.tracks = tracks;
        if is_due || is_missing_a_block {
            self.scan(&views)?;
        }
        if is_carrying(&self.hand)
            && !self.tracks.iter().any(|it| it.is_between_fingers(&self.hand, 0.0))
        {
            self.confirm(&views[1], &views, vec![Track::at(self.hand.position)])?;
        }
        // Where the drawer has run over a hidden thing, that was pushed away, not taken in.
        self.tracks.retain_mut(|track| {
            let is_inside = track.is_in(self.drawer);
            if track.is_seen || track.is_held {
                track.is_stowed = is_inside;
            }
            track.is_stowed || !is_inside
        });
        self.merge();
        self.find_held();
        self.identify();
        // A busy pattern on the table can raise more false alarms than there is room for.
        self.tracks.sort_by_key(|it| (it.block.is_none(), (1.0 - it.certainty).to_bits()));
        self.tracks.truncate(MAX_TRACKS);
        self.frames += 1;
        Ok(true)
    }

    fn survey(&mut self, frame: &Frame) -> Result<()> {
        let [view, _] = View::both(frame, self.shifts);
        self.surveys += 1;
        for answer in self.vision.ask(Net::Survey, &view.window(0, 0, view.side))?.iter() {
            for (shift, &seen) in self.shifts.iter_mut().zip(answer.measures.as_chunks().0) {
                *shift += (Vec2::from(seen) - *shift) / self.surveys.min(10) as f32;
            }
            let travel = answer.measures[6].clamp(0.0, 1.0) * DRAWER_TRAVEL;
            if self.surveys == 1 || (travel - self.drawer.travel).abs() > 0.06 {
                (self.drawer.travel, self.drawer_variance) = (travel, 0.03f32.powi(2));
            }
        }
        Ok(())
    }

    fn follow_drawer(&mut self, views: &[View; 2], hand: &Hand) -> Result<()> {
        let is_at_hand =
            self.drawer.tray().depth(hand.position.truncate()) > -0.14 && hand.position.z < 0.1;
        self.drawer_variance +=
            (if is_at_hand || self.drawer.speed != 0.0 { 0.015f32 } else { 0.001 }).powi(2);
        let (mut inputs, guess) = (Inputs::default(), self.drawer.travel);
        for view in views {
            view.show_drawer(guess, &mut inputs);
        }
        for answer in self.vision.ask(Net::Drawer, &inputs)?.iter() {
            let (error, deviation) = (
                guess + answer.measures[0] * UNIT - self.drawer.travel,
                answer.deviation(0) * UNIT,
            );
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

    /// Moves a track with whatever carries it.
    fn foresee(&self, track: &mut Track, hand: &Hand, last_drawer: Drawer) {
        let start = track.position;
        let mut drift = DRIFT[2 * usize::from(start.distance(hand.position) < 0.09)];
        // Fingers can close on a thing and lift it within one step.
        let is_caught = !is_carrying(&self.hand) && track.is_between_fingers(&self.hand, 0.015);
        // What they have just let go of is still falling between them.
        if track.is_held || (is_caught && is_carrying(hand)) {
            let (turn, offset) = (heading(hand.yaw - self.hand.yaw), start - self.hand.position);
            track.position = hand.position + turn.rotate(offset.truncate()).extend(offset.z);
            track.turn.value = quadrupled(turn).rotate(track.turn.value.truncate()).extend(0.0);
            drift = DRIFT[1 + usize::from(is_caught || !is_carrying(hand))];
        } else if track.is_stowed {
            track.position.y -= self.drawer.travel - last_drawer.travel;
            drift += 0.1 * self.drawer.speed.abs() * CONTROL_PERIOD;
        }
        if drift >= DRIFT[2] {
            track.turn.weight *= 0.3;
        }
        track.loosen(drift);
        // The new position is added once it is known.
        (track.motion, track.is_seen) = (-start, false);
    }

    /// What was in the air and is no longer seen there is looked for on the surface below.
    fn let_fall(&self, views: &[View], tracks: &mut [Track]) -> Result<()> {
        for index in 0..tracks.len() {
            let (track, height) = (&tracks[index], tracks[index].height());
            if track.is_seen || (track.is_held && is_carrying(&self.hand)) {
                continue;
            }
            let others = tracks.iter().map(|it| (it.position, it.height()));
            let rest = self.support(track.position, height, others) + height / 2.0;
            if track.position.z > rest + LEAST_FALL && (track.is_held || track.misses > 0) {
                let track = &mut tracks[index];
                (track.position.z, track.misses) = (rest, 0);
                track.loosen(2.0 * DRIFT[2]);
                self.measure(views, std::slice::from_mut(track))?;
            }
        }
        Ok(())
    }

    /// Looks at each track's place in both views.
    fn measure(&self, views: &[View], tracks: &mut [Track]) -> Result<()> {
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
            if answer.chance(0) > 0.6 {
                tracks[index].correct(&gaze, answer);
            }
            tracks[index].unseen = if tracks[index].is_seen { 0 } else { tracks[index].unseen + 1 };
            looks_empty[index] |= answer.chance(1) > 0.8;
        }
        for (track, looks_empty) in tracks.iter_mut().zip(looks_empty) {
            track.misses = if track.is_seen { 0 } else { track.misses + usize::from(looks_empty) };
        }
        Ok(())
    }

    /// Starts tracks for the objects that the finder sees and no track explains.
    fn scan(&mut self, views: &[View; 2]) -> Result<()> {
        for view in views {
            let (answers, cells) =
                (self.vision.ask(Net::Finder, &view.window(0, 0, view.side))?, view.side / CELL);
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
    fn confirm(&mut self, view: &View, views: &[View], mut found: Vec<Track>) -> Result<()> {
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

    /// Of two tracks in one place, it keeps the one in sight, or else the older.
    fn merge(&mut self) {
        let mut kept: Vec<Track> = Vec::new();
        for track in std::mem::take(&mut self.tracks) {
            match kept.iter_mut().find(|it| it.position.distance(track.position) < SAME_PLACE) {
                Some(twin) if twin.misses > 0 && track.is_seen => *twin = track,
                Some(_) => {}
                None => kept.push(track),
            }
        }
        self.tracks = kept;
    }

    /// Gives each block the track that is nearest to its colour and shape. One that it leaves for a track in
    /// sight was where the block used to be.
    fn identify(&mut self) {
        for (block, &colour) in self.colours.iter().enumerate() {
            let doubt = |track: &Track| {
                let (distance, is_ours) =
                    (track.colour.value.distance(colour), track.block == Some(block));
                let handicap = UNSEEN_HANDICAP * f32::from(!track.is_seen)
                    - 0.03 * f32::from(is_ours)
                    - 0.06 * f32::from(track.is_held);
                let is_nearest = self
                    .colours
                    .iter()
                    .all(|&other| track.colour.value.distance(other) >= distance);
                let distance = distance + SHAPE_HANDICAP * (1.0 - track.blockness);
                (is_nearest && distance < COLOUR_TOLERANCE + 0.05 * f32::from(is_ours))
                    .then_some(distance + handicap)
            };
            let doubts =
                self.tracks.iter().enumerate().filter_map(|(index, it)| Some((index, doubt(it)?)));
            let best = doubts.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
            let mut index = 0;
            self.tracks.retain_mut(|track| {
                let (was_ours, is_ours) =
                    (track.block.take_if(|it| *it == block).is_some(), best == Some(index));
                index += 1;
                track.block = if is_ours { Some(block) } else { track.block };
                is_ours || !was_ours || track.is_seen
            });
        }
    }

    fn find_held(&mut self) {
        let hand = self.hand;
        self.tracks.iter_mut().for_each(|track| track.is_held = false);
        let between = self
            .tracks
            .iter_mut()
            .filter(|track| is_carrying(&hand) && track.is_between_fingers(&hand, 0.0));
        if let Some(track) = between
            .min_by_key(|it| (it.block.is_none(), it.position.distance(hand.position).to_bits()))
        {
            track.is_held = true;
        }
    }
}

fn is_carrying(hand: &Hand) -> bool {
    hand.opening > 0.018 && hand.finger_force.iter().all(|&force| force > CARRYING_FORCE)
}
