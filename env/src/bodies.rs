//! The furniture and the objects as rapier's bodies.

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::prelude::*;

use crate::facts::is_gripped;
use crate::geometry::{DRAWER_TRAVEL, GROUND, Slab, TABLE};
use crate::layers::Layer;
use crate::piece::{Drawer, Kind, Panel, Piece, Role};
use crate::scene::{Object, Shape};

/// Seconds. Short, since sleeping bodies cost nothing.
pub(crate) const TIME_UNTIL_SLEEP: f32 = 0.15;
const DRAWER_MASS: f32 = 0.5;
/// Newtons. Enough that a block pushed about inside does not move the drawer.
pub(crate) const DRAWER_FRICTION: f32 = 4.0;
/// Objects turn as if four times heavier, which keeps towers and crushed blocks calm.
const INERTIA_SCALE: f32 = 4.0;

fn collider(part: Slab) -> ColliderBuilder {
    let half = part.half_size();
    ColliderBuilder::cuboid(half.x, half.y, half.z)
        .translation(part.centre())
        .density(0.0)
        .friction(0.6)
        .collision_groups(Layer::Furniture.groups())
}

pub(crate) fn insert_table(physics: &mut PhysicsWorld) -> RigidBodyHandle {
    let table = physics.insert_body(RigidBodyBuilder::fixed());
    for part in [TABLE, GROUND] {
        physics.insert_collider(collider(part), Some(table));
    }
    table
}

/// Returns the body that the hand works: a drawer's tray, a button, or else the table.
pub(crate) fn insert_piece(
    physics: &mut PhysicsWorld,
    table: RigidBodyHandle,
    piece: &Piece,
    is_locked: bool,
) -> RigidBodyHandle {
    let frame = Pose::from_parts(piece.origin().extend(0.0), piece.rotation());
    let base = match piece.kind {
        Kind::Button => physics.insert_body(RigidBodyBuilder::fixed()),
        _ => table,
    };
    let panels = Piece { drawer: Drawer::default(), ..*piece }.panels();
    for Panel { slab, .. } in panels.iter().filter(|it| !it.slides && it.role != Role::Paint) {
        let pose = frame * Pose::from_translation(slab.centre());
        physics.insert_collider(collider(*slab).position(pose), Some(base));
    }
    if piece.kind != Kind::Drawer {
        return base;
    }

    let (outwards, Drawer { travel, speed }) = (piece.outwards(), piece.drawer);
    // Locking a body's axis is cheaper than a joint's, but serves only the table's own axes.
    let is_turned = piece.axis.y != 0.0;
    // Written so that a shut standard drawer's travel reads +0, bit for bit as stored episodes have it.
    let position = -(-outwards * travel - frame.translation);
    let body = RigidBodyBuilder::dynamic()
        .pose(Pose::from_parts(position, frame.rotation))
        .linvel(outwards * speed)
        .additional_mass_properties(MassProperties::new(Vec3::ZERO, DRAWER_MASS, Vec3::ONE))
        .enabled_translations(is_turned, true, false)
        .lock_rotations()
        .gyroscopic_forces_enabled(false)
        .gravity_scale(0.0)
        .sleeping(speed == 0.0);
    let body = insert_drowsy(physics, body);
    for panel in panels.iter().filter(|panel| panel.slides) {
        physics.insert_collider(collider(panel.slab), Some(body));
    }
    // A weak motor that wants to stand still is dry friction.
    let across = if is_turned { JointAxesMask::LIN_X } else { JointAxesMask::empty() };
    let rails = GenericJointBuilder::new(across)
        .local_frame1(frame)
        .limits(JointAxis::LinY, travel_limits(is_locked))
        .motor_model(JointAxis::LinY, MotorModel::ForceBased)
        .motor_velocity(JointAxis::LinY, 0.0, 1e4)
        .motor_max_force(JointAxis::LinY, DRAWER_FRICTION);
    physics.insert_impulse_joint(table, body, rails);
    body
}

/// A lock is a stop on the rails, with a little play.
fn travel_limits(is_locked: bool) -> [f32; 2] {
    [if is_locked { -0.001 } else { -DRAWER_TRAVEL }, 0.0]
}

pub(crate) fn unlock(physics: &mut PhysicsWorld, drawer: RigidBodyHandle) {
    for (_, rails) in physics.impulse_joints.iter_mut().filter(|(_, it)| it.body2() == drawer) {
        rails.data.set_limits(JointAxis::LinY, travel_limits(false));
    }
}

pub(crate) fn insert_object(physics: &mut PhysicsWorld, object: &Object) -> RigidBodyHandle {
    let half = object.size / 2.0;
    let collider = match object.shape {
        Shape::Box => ColliderBuilder::cuboid(half.x, half.y, half.z),
        Shape::Ball => ColliderBuilder::ball(half.x),
        Shape::Cylinder => ColliderBuilder::cylinder(half.z, half.x)
            .position(Pose::from_rotation(Quat::from_rotation_arc(Vec3::Y, Vec3::Z))),
    };
    let inertia = collider.shape.mass_properties(1.0);
    let inertia = inertia.principal_inertia() * (INERTIA_SCALE * object.mass / inertia.mass());
    let collider = collider.mass_properties(MassProperties::new(Vec3::ZERO, object.mass, inertia));
    let lies_still =
        object.velocity == Vec3::ZERO && object.spin == Vec3::ZERO && !is_gripped(object);
    let body = RigidBodyBuilder::dynamic()
        .pose(Pose::from_parts(object.position, object.rotation))
        .linvel(object.velocity)
        .angvel(object.spin)
        // Rolling resistance, or a nudged ball would always leave the table.
        .angular_damping(if object.shape == Shape::Box { 0.0 } else { 8.0 })
        .gyroscopic_forces_enabled(false)
        .sleeping(lies_still);
    let body = insert_drowsy(physics, body);
    physics.insert_collider(
        collider.friction(object.friction).collision_groups(Layer::Object.groups()),
        Some(body),
    );
    body
}

/// Inserts a body that falls asleep soon after it stops.
fn insert_drowsy(physics: &mut PhysicsWorld, body: RigidBodyBuilder) -> RigidBodyHandle {
    let mut body = body.build();
    body.activation_mut().time_until_sleep = TIME_UNTIL_SLEEP;
    physics.insert_body(body)
}
