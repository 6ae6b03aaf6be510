//! The general inputs, which are the same for every skill that a user adds: the hand, each argument,
//! the learned target, and a set with a member for each other thing nearby. No fact's threshold is in them.

use anyhow::Result;
use valuespace_env::bearings::{face, relative, squash};
use valuespace_env::facts::{PRESS_FORCE, REST_SPEED, REST_SPIN};
use valuespace_env::geometry::{DRAWER_TRAVEL, heading};
use valuespace_env::observation::Percept;
use valuespace_env::robot::FINGERTIP;
use valuespace_env::{Type, Vec2, Vec3};
use valuespace_gym::Rng;
use valuespace_nn::Mlp;

use super::call::{Call, Motion};
use super::target::{Target, harmonics};
use crate::obstacles::{self, Obstacle};
use crate::view::{SPEED, View};

/// The most members of the set, the inputs of each, and the size of its encoding.
pub(crate) const SLOTS: usize = 16;
pub(super) const MEMBER: usize = 15;
pub(super) const UNITS: usize = 32;
/// Every skill that moves a block has these first: the hand, the target and that block.
pub(super) const SHARED: usize = 47;
/// Metres. A member's inputs fade to nothing at this distance.
const RANGE: f32 = 0.1;

pub(super) fn view(call: Call, target: &Target, percept: &Percept) -> View {
    let (hand, mover) = (&percept.hand, call.mover(percept.into()));
    let way = target.position - mover.position;
    let mut view = View::facing(match call.manner.motion {
        Motion::Push => way.truncate().normalize_or(Vec2::X),
        Motion::Slide => mover.forward,
        _ => heading(hand.yaw),
    });
    view.inputs.reserve(100 + SLOTS * MEMBER);
    view.add_hand(percept, call.block());
    view.add(view.forward.to_array());
    view.add((mover.position.truncate() * 3.0).to_array());
    view.add_offset(way);
    for (wanted, now) in target.harmonics.into_iter().zip(harmonics(mover.forward)) {
        view.add(relative(wanted, now).to_array());
    }
    let mut positions = Vec::from_iter(0..call.types.len());
    positions.sort_by_key(|&position| position != call.manner.mover);
    positions.into_iter().for_each(|position| add_argument(call, position, percept, &mut view));
    if let Some(reference) = call.reference().map(|it| call.argument(it, percept.into())) {
        let apart = mover.position - reference.position;
        view.add_offset(apart);
        // Furniture has sides of its own, while a block's left is the table's.
        let is_block = call.reference().is_some_and(|it| call.types[it] == Type::Block);
        let local = if is_block { apart } else { reference.to_local(mover.position) };
        view.add(local.truncate().to_array().map(|part| 2.0 * squash(part, 0.06)));
    }

    let half_height = call.block().map_or(FINGERTIP, |block| percept.objects[block].extent().z);
    let undersides = [
        hand.position - Vec3::Z * FINGERTIP,
        mover.position - Vec3::Z * half_height,
        target.position - Vec3::Z * half_height,
    ];
    let obstacles = obstacles::all(&percept.furniture, &percept.objects, call.block().as_slice());
    let mut members =
        Vec::from_iter(obstacles.iter().filter_map(|it| member(it, undersides, view.forward)));
    if members.len() > SLOTS {
        members.sort_by(|a, b| b[0].total_cmp(&a[0]));
    }
    members.resize(SLOTS, [0.0; MEMBER]);
    view.inputs.extend_from_slice(members.as_flattened());
    view
}

/// With an encoder of its own for the set that ends its inputs.
pub(super) fn network(
    inputs: usize,
    hidden: &[usize],
    outputs: usize,
    rng: &mut Rng,
) -> Result<Mlp> {
    Mlp::new(inputs - SLOTS * MEMBER + UNITS, hidden, outputs, rng)
        .with_encoder([SLOTS, MEMBER, UNITS], rng)
}

fn add_argument(call: Call, position: usize, percept: &Percept, view: &mut View) {
    let (index, hand) = (call.arguments[position], &percept.hand);
    if call.types[position] != Type::Block {
        let piece = &percept.furniture[index];
        view.add_offset(piece.contact_point() - hand.position);
        view.add(relative(piece.axis, view.forward).to_array());
        view.add((piece.size * 8.0).to_array());
        view.add([4.0 * piece.drawer.travel / DRAWER_TRAVEL - 2.0, piece.drawer.speed / SPEED]);
        return view.add([piece.is_pressed, percept.furniture.is_locked(index)].map(f32::from));
    }
    let block = &percept.objects[index];
    view.add_offset(block.position - hand.position);
    view.add([block.bottom() * 10.0, squash(block.bottom(), 0.004), squash(block.tilt(), 0.15)]);
    view.add([squash(block.velocity.length(), REST_SPEED), squash(block.spin.length(), REST_SPIN)]);
    view.add(block.finger_force.map(|force| squash(force, PRESS_FORCE)));
    view.add(harmonics(relative(face(block), heading(hand.yaw)))[2].to_array());
    view.add((block.size * 25.0 - 1.0).to_array());
}

/// How near `obstacle` is to each of `points`, in which direction, and how far it rises above them.
fn member(obstacle: &Obstacle, points: [Vec3; 3], forward: Vec2) -> Option<[f32; MEMBER]> {
    let nearness =
        points.map(|point| (1.0 - obstacle.gap(point.truncate()) / RANGE).max(0.0).powi(2));
    let nearest = nearness.into_iter().fold(0.0, f32::max);
    if nearest == 0.0 {
        return None;
    }
    let mut inputs = [0.0; MEMBER];
    // The last tells what lies on or over the mover from what stands beside it.
    inputs[..3].copy_from_slice(&[
        nearest,
        nearest * obstacle.top * 10.0,
        nearness[1] * squash((obstacle.bottom - points[1].z).max(0.0), 0.02),
    ]);
    for ((inputs, point), nearness) in inputs[3..].chunks_mut(4).zip(points).zip(nearness) {
        let direction = relative(obstacle.direction(point.truncate()), forward);
        inputs.copy_from_slice(
            &[direction.x, direction.y, 1.0, squash(obstacle.top - point.z, 0.02)]
                .map(|it| it * nearness),
        );
    }
    Some(inputs)
}
