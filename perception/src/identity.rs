//! Which tracks are one object, which is which block, and which is in the fingers.

use valuespace_env::Vec3;
use valuespace_env::robot::Hand;

use crate::track::{SAME_PLACE, Track, is_carrying};

/// In RGB: how far from its own colour a block may look, and the handicaps of a track that is out
/// of sight or not a block's shape.
const COLOUR_TOLERANCE: f32 = 0.2;
const UNSEEN_HANDICAP: f32 = 0.12;
const SHAPE_HANDICAP: f32 = 0.12;
/// The head start of the track that a block has now.
const LOYALTY: f32 = 0.03;

/// Of two tracks in one place, it keeps the one in sight, or else the older.
pub fn merge(tracks: &mut Vec<Track>) {
    let mut kept: Vec<Track> = Vec::new();
    for track in std::mem::take(tracks) {
        match kept.iter_mut().find(|it| it.position.distance(track.position) < SAME_PLACE) {
            Some(twin) if twin.misses > 0 && track.is_seen => *twin = track,
            Some(_) => {}
            None => kept.push(track),
        }
    }
    *tracks = kept;
}

/// Gives each block the track that is nearest to its colour and shape. One that it leaves while
/// that is out of sight was where the block used to be.
pub fn identify(tracks: &mut Vec<Track>, colours: &[Vec3]) {
    for block in 0..colours.len() {
        let doubts = tracks.iter().map(|track| doubt(track, block, colours)).enumerate();
        let candidates = doubts.filter_map(|(index, doubt)| Some((index, doubt?)));
        let best = candidates.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
        let mut index = 0;
        tracks.retain_mut(|track| {
            let is_best = best == Some(index);
            index += 1;
            if is_best {
                track.block = Some(block);
            } else if track.block == Some(block) {
                track.block = None;
                return track.is_seen;
            }
            true
        });
    }
}

/// How unlike `block` a track is, or `None` if it cannot be that block.
fn doubt(track: &Track, block: usize, colours: &[Vec3]) -> Option<f32> {
    let is_ours = track.block == Some(block);
    let distance = track.colour.value.distance(colours[block]);
    let is_nearest = colours.iter().all(|&other| track.colour.value.distance(other) >= distance);
    let unlikeness = distance + SHAPE_HANDICAP * (1.0 - track.blockness);
    let tolerance = COLOUR_TOLERANCE + 2.0 * LOYALTY * f32::from(is_ours);
    let handicap = UNSEEN_HANDICAP * f32::from(!track.is_seen)
        - LOYALTY * f32::from(is_ours)
        - 2.0 * LOYALTY * f32::from(track.is_held);
    (is_nearest && unlikeness < tolerance).then_some(unlikeness + handicap)
}

/// Marks the one track that the fingers carry: a block before any other, and then the nearest.
pub fn find_held(tracks: &mut [Track], hand: &Hand) {
    tracks.iter_mut().for_each(|track| track.is_held = false);
    let between =
        tracks.iter_mut().filter(|track| is_carrying(hand) && track.is_between_fingers(hand, 0.0));
    if let Some(track) =
        between.min_by_key(|it| (it.block.is_none(), it.position.distance(hand.position).to_bits()))
    {
        track.is_held = true;
    }
}
