//! Which tracks are one object, which is which block, and which is in the fingers.

use valuespace_env::Vec3;
use valuespace_env::robot::Hand;

use super::track::{SAME_PLACE, Track, is_carrying};

/// In RGB: how far from its own colour a block may look, and the handicaps of a track that is out
/// of sight or not a block's shape.
const COLOUR_TOLERANCE: f32 = 0.2;
const UNSEEN_HANDICAP: f32 = 0.12;
const SHAPE_HANDICAP: f32 = 0.12;
/// The head start of the track that a block has now.
const LOYALTY: f32 = 0.03;

/// Of two tracks in one place, it keeps the one in sight, or else the older.
pub(super) fn merge(tracks: &mut Vec<Track>) {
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
pub(super) fn identify(tracks: &mut Vec<Track>, colours: &[Vec3]) {
    for (block, &colour) in colours.iter().enumerate() {
        let doubt = |track: &Track| {
            let (distance, is_ours) =
                (track.colour.value.distance(colour), track.block == Some(block));
            let handicap = UNSEEN_HANDICAP * f32::from(!track.is_seen)
                - LOYALTY * f32::from(is_ours)
                - 2.0 * LOYALTY * f32::from(track.is_held);
            let is_nearest =
                colours.iter().all(|&other| track.colour.value.distance(other) >= distance);
            let distance = distance + SHAPE_HANDICAP * (1.0 - track.blockness);
            (is_nearest && distance < COLOUR_TOLERANCE + 2.0 * LOYALTY * f32::from(is_ours))
                .then_some(distance + handicap)
        };
        let doubts = tracks.iter().enumerate().filter_map(|(index, it)| Some((index, doubt(it)?)));
        let best = doubts.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
        let mut index = 0;
        tracks.retain_mut(|track| {
            let (was_ours, is_ours) =
                (track.block.take_if(|it| *it == block).is_some(), best == Some(index));
            index += 1;
            track.block = if is_ours { Some(block) } else { track.block };
            is_ours || !was_ours || track.is_seen
        });
    }
}

pub(super) fn find_held(tracks: &mut [Track], hand: &Hand) {
    tracks.iter_mut().for_each(|track| track.is_held = false);
    let between =
        tracks.iter_mut().filter(|track| is_carrying(hand) && track.is_between_fingers(hand, 0.0));
    if let Some(track) =
        between.min_by_key(|it| (it.block.is_none(), it.position.distance(hand.position).to_bits()))
    {
        track.is_held = true;
    }
}
