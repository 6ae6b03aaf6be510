//! The start-state curriculum: each function moves a scene towards one skill's outcome.
//!
//! They place things before an episode begins and never act. Grade 0 is a step or two from the
//! reward; towards grade 1 the scene stays as it was.

use rand::RngExt;
use valuespace_env::facts::{CLOSED_TRAVEL, LIFT_HEIGHT, NEAR_DISTANCE, OPEN_TRAVEL};
use valuespace_env::geometry::{REACH, WORK_AREA};
use valuespace_env::placement::{put_in_hand, random_point};
use valuespace_env::robot::{FINGERTIP, Hand, MAX_OPENING};
use valuespace_env::{Fact, Predicate, Scene, Vec2, Vec3};
use valuespace_gym::Rng;

use valuespace_env::bearings::face;

pub(crate) fn blend(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share.clamp(0.0, 1.0)
}

/// How far `grade` is through the part of the curriculum from `from` to `to`.
pub(crate) fn through(grade: f32, from: f32, to: f32) -> f32 {
    ((grade - from) / (to - from)).clamp(0.0, 1.0)
}

/// Puts the hand at `ideal`, backed off by `distance` from 0 to 1: first upwards, then towards
/// where it was.
pub(crate) fn back_off(hand: &mut Hand, ideal: Hand, distance: f32, rng: &mut Rng) {
    let mut noise = || distance * rng.random_range(-1.0..1.0);
    let sideways = (hand.position - ideal.position).truncate() * distance.powi(4)
        + Vec2::new(noise(), noise()) * 0.03;
    let position = ideal.position + sideways.extend(0.1 * distance + 0.03 * noise());
    let opening = blend(ideal.opening, hand.opening, distance * distance);
    *hand = Hand::at_rest(
        position.clamp(REACH.min, REACH.max),
        ideal.yaw + 1.5 * distance * noise(),
        opening.clamp(0.0, MAX_OPENING),
    );
}

pub(crate) fn at_handle(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let (nearly, reach) = if outcome.predicate == Predicate::DrawerOpen {
        (OPEN_TRAVEL - 0.01, 0.0)
    } else {
        (CLOSED_TRAVEL + 0.01, -0.045)
    };
    sliding(scene, outcome.arguments[0], nearly, reach, grade, rng);
}

/// On a drawer's way to the travel `end`, with the fingers `reach` further back than just behind its handle.
pub(crate) fn sliding(
    scene: &mut Scene,
    drawer: usize,
    end: f32,
    reach: f32,
    grade: f32,
    rng: &mut Rng,
) {
    scene.set_drawer(
        drawer,
        blend(end, scene.furniture[drawer].drawer.travel, through(grade, 0.0, 0.4)),
    );
    let piece = &scene.furniture[drawer];
    let aside = piece.axis.rotate(Vec2::new(rng.random_range(-0.03..0.03), reach));
    let spot = (piece.contact_point().truncate() + aside).extend(0.04);
    let ideal = Hand::at_rest(spot, piece.yaw(), rng.random_range(0.0..0.04));
    back_off(&mut scene.hand, ideal, through(grade, 0.2, 1.0), rng);
}

pub(crate) fn over_button(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let spot =
        scene.furniture[outcome.arguments[0]].contact_point() + Vec3::Z * (FINGERTIP + 0.001);
    let ideal = Hand::at_rest(spot, scene.hand.yaw, rng.random_range(0.0..0.02));
    back_off(&mut scene.hand, ideal, grade, rng);
}

pub(crate) fn at_grasp(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let index = outcome.blocks()[0];
    let block = &scene.objects[index];
    let side = if rng.random() { face(block) } else { face(block).perp() };
    let (position, yaw, size) = (block.position, side.y.atan2(side.x), block.size);
    if grade < 0.2 {
        let nearly = position.z.max(LIFT_HEIGHT + size.z / 2.0 - 0.01);
        scene.hand =
            Hand::at_rest(position.with_z(blend(nearly, position.z, grade * 8.0)), yaw, size.x);
        put_in_hand(scene, index, Vec3::ZERO);
    } else {
        let opening = blend(size.x + 0.003, MAX_OPENING, through(grade, 0.2, 0.45));
        back_off(
            &mut scene.hand,
            Hand::at_rest(position, yaw, opening),
            through(grade, 0.3, 1.0),
            rng,
        );
    }
}

/// Holds the block just over `base`.
fn over(base: Vec3, scene: &mut Scene, block: usize, grade: f32, rng: &mut Rng) {
    let ideal = Hand::at_rest(
        base + Vec3::Z * (scene.objects[block].size.z / 2.0 + 0.002),
        scene.hand.yaw,
        0.0,
    );
    back_off(&mut scene.hand, ideal, grade, rng);
    put_in_hand(scene, block, Vec3::ZERO);
}

pub(crate) fn over_piece(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let [block, piece] = outcome.arguments;
    let (piece, inside) = (scene.furniture[piece], scene.furniture[piece].inside());
    over(
        piece.to_table(random_point(inside, 0.04, rng).extend(inside.min.z)),
        scene,
        block,
        grade,
        rng,
    );
}

pub(crate) fn over_counter(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    over(random_point(WORK_AREA, 0.0, rng).extend(0.0), scene, outcome.blocks()[0], grade, rng);
}

pub(crate) fn over_partner(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let partner = &scene.objects[outcome.blocks()[1]];
    over(partner.position.with_z(partner.top()), scene, outcome.blocks()[0], grade, rng);
}

pub(crate) fn behind_block(scene: &mut Scene, outcome: Fact, grade: f32, rng: &mut Rng) {
    let [block, partner] = outcome.arguments.map(|index| scene.objects[index].position.truncate());
    let end = partner + (block - partner).normalize() * (NEAR_DISTANCE + 0.008);
    pushing(scene, outcome.arguments[0], end, (partner - block).normalize(), grade, rng);
}

/// On a block's way to `end`, with the hand ready to push it `forward`.
pub(crate) fn pushing(
    scene: &mut Scene,
    block: usize,
    end: Vec2,
    forward: Vec2,
    grade: f32,
    rng: &mut Rng,
) {
    let block = &mut scene.objects[block];
    let spot = end.lerp(block.position.truncate(), through(grade, 0.0, 0.9).powi(2));
    block.position = spot.extend(block.position.z);
    let behind = (spot - forward * (block.radius() + 0.012)).extend(REACH.min.z);
    let ideal = Hand::at_rest(behind, forward.perp().to_angle(), rng.random_range(0.01..0.025));
    back_off(&mut scene.hand, ideal, through(grade, 0.3, 1.0), rng);
}
