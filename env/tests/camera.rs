//! The camera against geometry that is known by other means.

use proptest::prelude::*;
use valuespace_env::geometry::{DRAWER_TRAVEL, TRAY};
use valuespace_env::{Camera, Part, Picture, Scenario, Scene, Task, Vec2, Vec3, solids};
use valuespace_gym::stream;

fn scene(task: Task, distractors: usize, seed: u64) -> Scene {
    let scenario = Scenario::of_task(task, None).unwrap().with_distractors(distractors).unwrap();
    scenario.draw(&mut stream(seed, "camera", 0)).unwrap().scene
}

fn pixels_of(picture: &Picture, part: Part) -> Vec<usize> {
    (0..picture.ids.len()).filter(|&pixel| picture.ids[pixel] == part.id()).collect()
}

#[test]
fn a_block_seen_from_above_has_its_size_depth_colour_and_shadow() {
    let mut scene = scene(Task::Stow, 0, 0);
    scene.hand.position = Vec3::new(0.45, 0.3, 0.2);
    scene.objects[0].stand_on(Vec3::new(0.0, -0.3, 0.0), 0.0);
    scene.objects[1].stand_on(Vec3::new(0.4, -0.5, 0.0), 0.0);
    scene.look.sun = Vec3::new(-0.5, 0.0, 1.0);
    // At the block's top, the picture's 100 pixels span 20 cm.
    let camera = Camera {
        eye: Vec3::new(0.0, -0.3, 0.44),
        target: Vec3::new(0.0, -0.3, 0.0),
        field_of_view: 2.0 * 0.25f32.atan(),
        ..Camera::default()
    };
    let picture = camera.render(&scene, 140, 100).unwrap();
    let block = pixels_of(&picture, Part::Object(0));
    assert_eq!(block.len(), 20 * 20);
    assert!(block.iter().all(|&pixel| (picture.depth[pixel] - 0.4).abs() < 1e-4));
    let [red, _, blue] = picture.colour[block[0]];
    assert!(blue > 200 && red < 60);
    let brightness = |column: usize| f32::from(picture.colour[50 * 140 + column][0]);
    assert!(brightness(85) < 0.7 * brightness(55), "the shadow falls away from the sun");
    assert_eq!(brightness(95), brightness(55), "and is half as long as the block is high");
}

#[test]
fn a_shut_drawer_hides_its_contents_unless_the_roof_is_glass() {
    let mut scene = scene(Task::Retrieve, 0, 1);
    scene.hand.position = Vec3::new(-0.45, -0.5, 0.2);
    scene.objects[0].stand_on(TRAY.centre().with_z(TRAY.min.z), 0.0);
    let shows_block = |scene: &Scene, glass_roof| {
        let picture = Camera { glass_roof, ..Camera::default() }.render(scene, 200, 200).unwrap();
        !pixels_of(&picture, Part::Object(0)).is_empty()
    };
    assert!(!shows_block(&scene, false) && shows_block(&scene, true));
    scene.set_drawer(0, DRAWER_TRAVEL);
    assert!(shows_block(&scene, false));
}

#[test]
fn impossible_pictures_are_refused() {
    let (scene, camera) = (scene(Task::Stow, 0, 0), Camera::default());
    for (width, height) in [(0, 64), (64, usize::MAX)] {
        assert!(camera.render(&scene, width, height).unwrap_err().to_string().contains("8192"));
    }
    assert!(Camera { target: camera.eye, ..camera }.render(&scene, 8, 8).is_err());
    assert!(Camera { eye: Vec3::NAN, ..camera }.render(&scene, 8, 8).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Also from among the objects, where solids reach behind the camera.
    #[test]
    fn every_pixel_sees_the_nearest_solid_on_its_ray(
        seed: u64,
        eye in (-0.9f32..0.9, -0.9f32..0.9, 0.03f32..1.0),
        (width, height) in (1usize..70, 1usize..70),
    ) {
        let scene = scene(Task::Swap, 8, seed);
        let camera = Camera { eye: eye.into(), field_of_view: 1.2, ..Camera::default() };
        let picture = camera.render(&scene, width, height).unwrap();
        let (lens, solids) = (camera.lens(Vec2::new(width as f32, height as f32)), solids(&scene));
        let is_wrong = |&pixel: &usize| {
            let ray = lens.ray(Vec2::new((pixel % width) as f32, (pixel / width) as f32) + 0.5);
            let hits = solids.iter().filter_map(|solid| Some((solid.hit(lens.eye, ray)?, solid.part.id())));
            let (depth, id) = hits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f32::INFINITY, 0));
            id != picture.ids[pixel] || (depth - picture.depth[pixel]).abs() > 1e-3
        };
        // Rounding may put a pixel on the other side of an edge.
        prop_assert!((0..width * height).filter(is_wrong).count() <= 2);
    }
}
