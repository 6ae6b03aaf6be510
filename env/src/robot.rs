//! The gantry robot: three sliding axes, a wrist and two fingers, all force-limited.
//!
//! Only the two jaws are bodies. One sliding joint ties them together, and the gantry pushes both
//! alike. That keeps a grasp centred and needs a quarter of the joints of a literal gantry.

use rapier3d::glamx::{Quat, Vec3, vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::geometry::REACH;

/// Δx, Δy, Δz, Δyaw and Δgrip, each in `[-1, 1]`. Positive Δgrip opens.
pub type Command = [f32; 5];
pub const STILL: Command = [0.0; 5];

/// What a full command changes in one control step: metres, radians, metres.
pub const MAX_MOVE: f32 = 0.04;
pub const MAX_TURN: f32 = 0.3;
const MAX_GRIP_CHANGE: f32 = 0.04;
pub const MAX_OPENING: f32 = 0.08;

/// Newtons per axis. Much more ejects a block that the drawer is shut on.
const GANTRY_FORCE: f32 = 12.0;
const WRIST_TORQUE: f32 = 0.4;
pub const GRIP_FORCE: f32 = 10.0;
/// Full force 1 cm short of the target; damped so that the fingers do not bat things away.
pub(crate) const GRIP_STIFFNESS: f32 = 1000.0;
pub(crate) const GRIP_DAMPING: f32 = 50.0;

const SIDES: [f32; 2] = [-1.0, 1.0];
pub(crate) const JAW_MASS: f32 = 0.4;
const JAW_INERTIA: f32 = 0.001;
const FINGER_FRICTION: f32 = 1.2;
/// Half sizes and centres of a jaw's two boxes, from the middle of its gripping face.
pub const FINGER: [Vec3; 2] = [vec3(0.0035, 0.009, 0.055), vec3(0.0035, 0.0, 0.043)];
/// How far the fingers reach below the hand's position.
pub const FINGERTIP: f32 = 0.012;
pub(crate) const SLIDER: [Vec3; 2] = [vec3(0.0235, 0.012, 0.01), vec3(-0.0165, 0.0, 0.108)];

/// How far a set point may run ahead of a blocked hand, so that it does not lunge once freed.
const LEASH: f32 = 0.004;
const TURN_LEASH: f32 = 0.03;

/// The robot's own readings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hand {
    /// The point between the fingers, 12 mm above their tips.
    pub position: Vec3,
    /// The direction along which the fingers slide.
    pub yaw: f32,
    pub opening: f32,
    /// The opening that the finger motor is trying to reach.
    pub grip_target: f32,
    pub velocity: Vec3,
    pub turn_rate: f32,
    /// The force on each finger from anything it touches.
    pub finger_force: [f32; 2],
}

impl Hand {
    pub fn at_rest(position: Vec3, yaw: f32, opening: f32) -> Self {
        Self {
            position,
            yaw,
            opening,
            grip_target: opening,
            velocity: Vec3::ZERO,
            turn_rate: 0.0,
            finger_force: [0.0; 2],
        }
    }
}

/// The robot's whole state of motion. Its finger forces are left out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub hand: Hand,
    pub opening_rate: f32,
}

impl Motion {
    pub fn of(hand: Hand) -> Self {
        Self { hand: Hand { finger_force: [0.0; 2], ..hand }, opening_rate: 0.0 }
    }

    fn of_jaw(&self, side: f32) -> (Pose, Vec3) {
        let (hand, rotation) = (&self.hand, Quat::from_rotation_z(self.hand.yaw));
        let outwards = rotation * Vec3::X * side / 2.0;
        let offset = outwards * hand.opening;
        let velocity =
            hand.velocity + Vec3::Z.cross(offset) * hand.turn_rate + outwards * self.opening_rate;
        (Pose::from_parts(hand.position + offset, rotation), velocity)
    }
}

/// The gantry's force and the wrist's torque.
#[derive(Clone, Copy)]
pub(crate) struct Push {
    pub force: Vec3,
    pub torque: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Robot {
    pub jaws: [RigidBodyHandle; 2],
    pub fingers: [ColliderHandle; 2],
    slide: ImpulseJointHandle,
    set_point: Vec3,
    set_yaw: f32,
    set_velocity: Vec3,
    set_turn_rate: f32,
    grip_target: f32,
}

impl Robot {
    pub fn insert(physics: &mut PhysicsWorld, hand: &Hand) -> Self {
        let [(first, finger1), (second, finger2)] =
            SIDES.map(|side| insert_jaw(physics, hand, side));
        // The jaws cannot tilt, and locking those axes in the joint too makes the solver diverge.
        let slide = GenericJointBuilder::new(
            JointAxesMask::LIN_Y | JointAxesMask::LIN_Z | JointAxesMask::ANG_Z,
        )
        .contacts_enabled(false)
        .limits(JointAxis::LinX, [0.0, MAX_OPENING])
        .motor_model(JointAxis::LinX, MotorModel::ForceBased)
        .motor_max_force(JointAxis::LinX, GRIP_FORCE);
        Self {
            jaws: [first, second],
            fingers: [finger1, finger2],
            slide: physics.insert_impulse_joint(first, second, slide),
            set_point: hand.position,
            set_yaw: hand.yaw,
            set_velocity: Vec3::ZERO,
            set_turn_rate: 0.0,
            grip_target: hand.grip_target,
        }
    }

    /// Where rapier has it.
    pub fn motion(&self, physics: &PhysicsWorld) -> Motion {
        let [first, second] = self.jaws.map(|jaw| &physics.bodies[jaw]);
        let axis = first.rotation() * Vec3::X;
        let hand = Hand {
            position: first.translation().midpoint(second.translation()),
            yaw: libm::atan2f(axis.y, axis.x),
            opening: (second.translation() - first.translation()).dot(axis),
            grip_target: self.grip_target,
            velocity: first.linvel().midpoint(second.linvel()),
            turn_rate: first.angvel().z.midpoint(second.angvel().z),
            finger_force: [0.0; 2],
        };
        Motion { hand, opening_rate: (second.linvel() - first.linvel()).dot(axis) }
    }

    /// Tells rapier where it has got to by itself.
    pub fn place(&self, physics: &mut PhysicsWorld, motion: &Motion) {
        for (jaw, side) in self.jaws.into_iter().zip(SIDES) {
            let (body, (pose, velocity)) = (&mut physics.bodies[jaw], motion.of_jaw(side));
            body.set_position(pose, false);
            body.set_linvel(velocity, false);
            body.set_angvel(Vec3::Z * motion.hand.turn_rate, false);
        }
    }

    /// Sets the motion for the next `period` seconds.
    pub fn command(
        &mut self,
        physics: &mut PhysicsWorld,
        hand: &mut Hand,
        [x, y, z, turn, grip]: Command,
        period: f32,
    ) {
        self.set_point = self.set_point.clamp(hand.position - LEASH, hand.position + LEASH);
        let end = (self.set_point + vec3(x, y, z) * MAX_MOVE).clamp(REACH.min, REACH.max);
        self.set_velocity = (end - self.set_point) / period;
        self.set_yaw = hand.yaw + wrap(self.set_yaw - hand.yaw).clamp(-TURN_LEASH, TURN_LEASH);
        self.set_turn_rate = turn * MAX_TURN / period;
        self.grip_target = (self.grip_target + grip * MAX_GRIP_CHANGE).clamp(0.0, MAX_OPENING);
        hand.grip_target = self.grip_target;
        let slide = physics
            .impulse_joints
            .get_mut(self.slide, false)
            .expect("the robot's joint is never removed");
        slide.data.set_motor_position(
            JointAxis::LinX,
            self.grip_target,
            GRIP_STIFFNESS,
            GRIP_DAMPING,
        );
    }

    /// What the motors do for the next `dt` seconds.
    pub fn servo(&mut self, hand: &Hand, dt: f32) -> Push {
        // Gains just short of dead-beat: the error is gone within about three physics steps.
        let servo = |error: f32, rate_error: f32| (0.5 * error / dt + 1.1 * rate_error) / dt;
        let (error, rate_error) =
            (self.set_point - hand.position, self.set_velocity - hand.velocity);
        let force = Vec3::from_array([0, 1, 2].map(|i| {
            (2.0 * JAW_MASS * servo(error[i], rate_error[i])).clamp(-GANTRY_FORCE, GANTRY_FORCE)
        }));
        let torque = turning_inertia(hand.opening)
            * servo(wrap(self.set_yaw - hand.yaw), self.set_turn_rate - hand.turn_rate);
        self.set_point += self.set_velocity * dt;
        self.set_yaw += self.set_turn_rate * dt;
        Push { force, torque: torque.clamp(-WRIST_TORQUE, WRIST_TORQUE) }
    }

    /// `pry` is an outside force parting the jaws.
    pub fn apply(&self, physics: &mut PhysicsWorld, Push { force, torque }: Push, pry: f32) {
        for (jaw, side) in self.jaws.into_iter().zip(SIDES) {
            let body = &mut physics.bodies[jaw];
            body.reset_forces(false);
            body.reset_torques(false);
            body.add_force(force / 2.0 + body.rotation() * Vec3::X * side * pry, false);
            body.add_torque(Vec3::Z * torque / 2.0, false);
        }
    }
}

/// Of both jaws about the wrist.
pub(crate) fn turning_inertia(opening: f32) -> f32 {
    2.0 * (JAW_INERTIA + JAW_MASS * (opening / 2.0).powi(2))
}

fn insert_jaw(
    physics: &mut PhysicsWorld,
    hand: &Hand,
    side: f32,
) -> (RigidBodyHandle, ColliderHandle) {
    let (pose, velocity) = Motion::of(*hand).of_jaw(side);
    let body = RigidBodyBuilder::dynamic()
        .pose(pose)
        .linvel(velocity)
        .angvel(Vec3::Z * hand.turn_rate)
        .additional_mass_properties(MassProperties::new(
            Vec3::ZERO,
            JAW_MASS,
            Vec3::splat(JAW_INERTIA),
        ))
        .enabled_rotations(false, false, true)
        .gyroscopic_forces_enabled(false)
        .gravity_scale(0.0)
        .can_sleep(false);
    let jaw = physics.insert_body(body);
    let [finger, _] = [FINGER, SLIDER].map(|[half, centre]| {
        let collider = ColliderBuilder::cuboid(half.x, half.y, half.z)
            .translation(centre * vec3(side, 1.0, 1.0))
            .density(0.0)
            .friction(FINGER_FRICTION)
            .collision_groups(crate::layers::Layer::Robot.groups());
        physics.insert_collider(collider, Some(jaw))
    });
    (jaw, finger)
}

/// The same angle, within half a turn of zero.
pub(crate) fn wrap(angle: f32) -> f32 {
    angle - (angle / std::f32::consts::TAU).round() * std::f32::consts::TAU
}
