//! The scene in 3D: one mesh for each solid, a light and the camera.

use std::f32::consts::FRAC_PI_2;

use bevy::camera::SubCameraView;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use valuespace::dashboard::theme;
use valuespace::env::{self, Part, Shape, Solid, solids};

use super::Shown;
use crate::Layout;

const ROOF_OPACITY: f32 = 0.22;

pub(super) fn plugin(app: &mut App) {
    let [red, green, blue, _] = theme::BACKDROP;
    app.insert_resource(ClearColor(Color::srgb_u8(red, green, blue)))
        .insert_resource(GlobalAmbientLight { brightness: 330.0, ..default() })
        .add_systems(Startup, set_up)
        .add_systems(Update, (aim_camera, pose_solids));
}

/// Meshes of size 1, with `z` up.
#[derive(Resource)]
struct UnitMeshes {
    cube: Handle<Mesh>,
    cylinder: Handle<Mesh>,
    ball: Handle<Mesh>,
}

fn set_up(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
    commands.insert_resource(UnitMeshes {
        cube: meshes.add(Cuboid::from_length(1.0)),
        cylinder: meshes
            .add(Mesh::from(Cylinder::new(0.5, 1.0)).rotated_by(Quat::from_rotation_x(FRAC_PI_2))),
        ball: meshes.add(Sphere::new(0.5).mesh().uv(32, 18)),
    });
    // The light is dim enough to need no tone mapping, so blocks keep the colours of their bars.
    commands.spawn((Camera3d::default(), Tonemapping::None));
    commands.spawn((
        DirectionalLight {
            illuminance: 2300.0,
            shadow_maps_enabled: true,
            shadow_depth_bias: 0.002,
            ..default()
        },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 3.0, ..default() }.build(),
        Transform::default().looking_to(-vector(env::Look::PLAIN.sun), Vec3::Z),
    ));
}

/// The picture fills the window, but is centred on the part that no panel covers.
fn aim_camera(
    viewer: Res<Shown>,
    window: Single<&Window>,
    camera: Single<(&mut Camera, &mut Projection, &mut Transform), With<Camera3d>>,
) {
    let ((mut camera, mut projection, mut transform), view) =
        (camera.into_inner(), viewer.camera());
    let pixels = env::Vec2::from(window.physical_size().as_vec2().to_array());
    let scale = Layout::scale(pixels);
    let scene = Layout::new(pixels / scale).scene;
    let size = Vec2::new(scene.width(), scene.height()) * scale;
    camera.sub_camera_view = Some(SubCameraView {
        full_size: size.as_uvec2(),
        offset: Vec2::from(scene.min.to_array()) * -scale,
        size: window.physical_size().max(UVec2::ONE),
    });
    if let Projection::Perspective(lens) = &mut *projection {
        let half_height = (view.field_of_view / 2.0).tan() * size.y / size.min_element();
        (lens.fov, lens.near) = (2.0 * half_height.atan(), 0.05);
    }
    *transform =
        Transform::from_translation(vector(view.eye)).looking_at(vector(view.target), Vec3::Z);
}

fn pose_solids(
    viewer: Res<Shown>,
    meshes: Res<UnitMeshes>,
    mut drawn: Local<Vec<(Entity, Solid)>>,
    mut commands: Commands,
    mut transforms: Query<&mut Transform>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let solids = solids(&viewer.player.scene());
    let looks_the_same = |((_, old), new): &(&(Entity, Solid), &Solid)| {
        (old.shape, old.colour) == (new.shape, new.colour)
    };
    let kept = drawn.iter().zip(&solids).take_while(looks_the_same).count();
    drawn.drain(kept..).for_each(|(entity, _)| commands.entity(entity).despawn());
    for (&(entity, _), solid) in drawn.iter().zip(&solids) {
        if let Ok(mut transform) = transforms.get_mut(entity) {
            transform.set_if_neq(pose(solid));
        }
    }
    for solid in &solids[kept..] {
        let mesh = match solid.shape {
            Shape::Box => &meshes.cube,
            Shape::Cylinder => &meshes.cylinder,
            Shape::Ball => &meshes.ball,
        };
        let look = (Mesh3d(mesh.clone()), MeshMaterial3d(materials.add(material(solid))));
        let mut entity = commands.spawn((look, pose(solid)));
        entity
            .insert_if(NotShadowCaster, || solid.part == Part::Roof || !solid.part.casts_shadow());
        drawn.push((entity.id(), *solid));
    }
}

fn material(solid: &Solid) -> StandardMaterial {
    let opacity = if solid.part == Part::Roof { ROOF_OPACITY } else { 1.0 };
    StandardMaterial {
        perceptual_roughness: if solid.part == Part::Table { 0.9 } else { 0.5 },
        reflectance: 0.25,
        ..Color::srgb_from_array(solid.colour).with_alpha(opacity).into()
    }
}

fn pose(solid: &Solid) -> Transform {
    Transform {
        translation: vector(solid.position),
        rotation: Quat::from_array(solid.rotation.to_array()),
        scale: vector(solid.size),
    }
}

/// Rapier and bevy use different versions of glam.
fn vector(vector: env::Vec3) -> Vec3 {
    vector.to_array().into()
}
