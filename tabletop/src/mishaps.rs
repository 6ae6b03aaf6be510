//! What ends a training episode unrewarded at once, rather than spend steps on a lost cause, and
//! where the hand must be for one to be rewarded.

use valuespace_env::facts::{PRESS_FORCE, REST_SPEED};
use valuespace_env::geometry::CABINET;
use valuespace_env::{Object, Scene};

/// Metres from the hand down to what it has left: about 1 cm under the fingertips.
const HAND_CLEARANCE: f32 = 0.022;
/// Metres by which other things may move: a drawer, a block up or down, and a block sideways under a
/// push. The last teaches steering rather than ploughing.
const NUDGED: f32 = 0.005;
const TOPPLED: f32 = 0.015;
const SHOVED: f32 = 0.04;

/// Whether the hand is above the cabinets and these blocks, where the next skill can move it freely.
pub(crate) fn is_hand_clear(scene: &Scene, blocks: &[usize]) -> bool {
    let tops = blocks.iter().map(|&block| scene.objects[block].top());
    scene.hand.position.z > tops.fold(CABINET[0].max.z, f32::max) + HAND_CLEARANCE
}

/// Whether anything but this block and this piece has been disturbed since `start`.
pub(crate) fn is_upset(
    start: &Scene,
    scene: &Scene,
    [block, piece]: [Option<usize>; 2],
    is_pushing: bool,
) -> bool {
    let has_moved = |index: usize| {
        let (now, before) = (&scene.objects[index], &start.objects[index]);
        let has_toppled = (now.position.z - before.position.z).abs() > TOPPLED;
        before.velocity.length() < REST_SPEED
            && (has_toppled || (is_pushing && now.distance_to(before) > SHOVED))
    };
    let has_slid = |index: usize| {
        (scene.furniture[index].drawer.travel - start.furniture[index].drawer.travel).abs() > NUDGED
    };
    (0..scene.block_count).any(|index| Some(index) != block && has_moved(index))
        || (0..scene.furniture.len()).any(|index| Some(index) != piece && has_slid(index))
}

/// Let go of, and quite still.
pub(crate) fn is_abandoned(block: &Object) -> bool {
    block.finger_force.iter().all(|&force| force < PRESS_FORCE)
        && block.velocity.length() + block.spin.length() < REST_SPEED / 10.0
}
