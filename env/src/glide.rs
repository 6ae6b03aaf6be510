//! The robot's motion while it touches nothing and everything else sleeps.
//!
//! Then its few equations can be integrated directly, in a fiftieth of the time of a step of rapier.

use rapier3d::glamx::{Vec3, vec3};

use crate::geometry::{Slab, heading};
use crate::robot::{
    FINGER, GRIP_DAMPING, GRIP_FORCE, GRIP_STIFFNESS, Hand, JAW_MASS, MAX_OPENING, Motion, Push,
    SLIDER, turning_inertia, wrap,
};

/// As many as rapier takes among contacts, so that the robot answers alike in both.
const SUBSTEPS: usize = 4;
/// Metres. More than a turning finger's corner strays from the boxes around its start and end.
const MARGIN: f32 = 0.002;

/// Where `push` takes the robot in `period` seconds, unless that is too close to an obstacle.
pub(crate) fn glide(from: &Motion, push: Push, period: f32, obstacles: &[Slab]) -> Option<Motion> {
    let Motion { mut hand, mut opening_rate } = *from;
    let (dt, reduced_mass) = (period / SUBSTEPS as f32, JAW_MASS / 2.0);
    for _ in 0..SUBSTEPS {
        hand.velocity += push.force * (dt / (2.0 * JAW_MASS));
        hand.position += hand.velocity * dt;

        // The finger motor is too stiff for an explicit step.
        let resistance = GRIP_DAMPING + GRIP_STIFFNESS * dt;
        let spring = GRIP_STIFFNESS * (hand.grip_target - hand.opening);
        let force = (spring - resistance * opening_rate) / (1.0 + resistance * dt / reduced_mass);
        opening_rate += force.clamp(-GRIP_FORCE, GRIP_FORCE) * dt / reduced_mass;
        let opening = (hand.opening + opening_rate * dt).clamp(0.0, MAX_OPENING);
        opening_rate = (opening - hand.opening) / dt;

        let momentum = turning_inertia(hand.opening) * hand.turn_rate + push.torque * dt;
        (hand.opening, hand.turn_rate) = (opening, momentum / turning_inertia(opening));
        hand.yaw = wrap(hand.yaw + hand.turn_rate * dt);
    }
    let is_clear = |(before, after): (Slab, Slab)| {
        let (min, max) = (before.min.min(after.min) - MARGIN, before.max.max(after.max) + MARGIN);
        obstacles.iter().all(|other| min.cmpgt(other.max).any() || max.cmplt(other.min).any())
    };
    let mut sweeps = bounds(&from.hand).into_iter().zip(bounds(&hand));
    sweeps.all(is_clear).then_some(Motion { hand, opening_rate })
}

/// A box around both fingers, and one around both sliders.
fn bounds(hand: &Hand) -> [Slab; 2] {
    let along = heading(hand.yaw).abs();
    [FINGER, SLIDER].map(|[half, centre]| {
        let length = (hand.opening / 2.0 + centre.x).abs() + half.x;
        let half =
            vec3(along.x * length + along.y * half.y, along.y * length + along.x * half.y, half.z);
        let centre = hand.position + Vec3::Z * centre.z;
        Slab { min: centre - half, max: centre + half }
    })
}
