//! The furniture and the objects as rapier's bodies.

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::prelude::*;

use crate::facts::is_gripped;
use crate::geometry::{
    CABINET, DRAWER_TRAVEL, GROUND, HANDLE, Slab, TABLE, TRAY_FLOOR, TRAY_WALLS,
};
use crate::layers::Layer;
use crate::scene::{Drawer, Object, Shape};

/// Seconds. Short, since sleeping bodies cost nothing.
pub(crate) const TIME_UNTIL_SLEEP: f32 = 0.15;
const DRAWER_MASS: f32 = 0.5;
/// Newtons. Enough that a block pushed about inside does not move the drawer.
pub(crate) const DRAWER_FRICTION: f32 = 4.0;
/// Objects turn as if four times heavier, which keeps towers and crushed blocks calm.
const INERTIA_SCALE: f32 = 4.0;

fn furniture(part: Slab) -> ColliderBuilder {
    let half = part.half_size();
    ColliderBuilder::cuboid(half.x, half.y, half.z)
        .translation(part.centre())
        .density(0.0)
        .friction(0.6)
        .collision_groups(Layer::Furniture.groups())
}

pub(crate) fn insert_table(physics: &mut PhysicsWorld) -> RigidBodyHandle {
    let table = physics.insert_body(RigidBodyBuilder::fixed());
    for part in [TABLE, GROUND].into_iter().chain(CABINET) {
        physics.insert_collider(furniture(part), Some(table));
    }
    table
}

pub(crate) fn insert_drawer(
    physics: &mut PhysicsWorld,
    table: RigidBodyHandle,
    drawer: Drawer,
) -> RigidBodyHandle {
    let body = RigidBodyBuilder::dynamic()
        .translation(Vec3::NEG_Y * drawer.travel)
        .linvel(Vec3::NEG_Y * drawer.speed)
        .additional_mass_properties(MassProperties::new(Vec3::ZERO, DRAWER_MASS, Vec3::ONE))
        .enabled_translations(false, true, false)
        .lock_rotations()
        .gyroscopic_forces_enabled(false)
        .gravity_scale(0.0)
        .sleeping(drawer.speed == 0.0);
    let body = insert_drowsy(physics, body);
    for part in [TRAY_FLOOR].into_iter().chain(TRAY_WALLS).chain(HANDLE) {
        physics.insert_collider(furniture(part), Some(body));
    }
    // A weak motor that wants to stand still is dry friction.
    let rails = GenericJointBuilder::new(JointAxesMask::empty())
        .limits(JointAxis::LinY, [-DRAWER_TRAVEL, 0.0])
        .motor_model(JointAxis::LinY, MotorModel::ForceBased)
        .motor_velocity(JointAxis::LinY, 0.0, 1e4)
        .motor_max_force(JointAxis::LinY, DRAWER_FRICTION);
    physics.insert_impulse_joint(table, body, rails);
    body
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
