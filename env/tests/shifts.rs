//! Each shift changes what it says, and leaves a scene that is at rest and still has a plan.

use valuespace_env::geometry::{BLOCK_SIZE, TRAY, WORK_AREA};
use valuespace_env::robot::STILL;
use valuespace_env::{Object, Scenario, Scene, Shape, Shift, Task, Vec3, World};
use valuespace_gym::stream;

fn scenes(shifts: &[Shift], blocks: usize, distractors: usize) -> Vec<Scene> {
    let scenario = Scenario::of_task(Task::Swap, Some(blocks)).unwrap();
    let scenario = scenario.with_distractors(distractors).unwrap().with_shifts(shifts).unwrap();
    (0..40).map(|index| scenario.draw(&mut stream(0, "shifts", index)).unwrap().scene).collect()
}

fn after(scene: &Scene, steps: usize) -> Scene {
    let mut world = World::new(scene.clone());
    (0..steps).for_each(|_| world.step(STILL).unwrap());
    world.scene().clone()
}

#[test]
fn each_shift_alone_brings_about_its_own_sign() {
    let signs: [fn(&Scene) -> bool; 7] = [
        |scene| scene.objects[2..].iter().any(|it| it.size.max_element() > 0.0605),
        |scene| scene.blocks().iter().any(|it| it.shape != Shape::Box || it.size.x != BLOCK_SIZE),
        |scene| scene.blocks().iter().any(|it| it.mass > 0.2 && it.friction != 0.6),
        |scene| {
            let is_inside =
                |it: &&Object| TRAY.depth(it.position.truncate()) > 0.0 && it.top() < TRAY.max.z;
            scene.objects[2..].iter().filter(is_inside).count() == 2
        },
        |scene| {
            let is_beside = |block: &Object, it: &Object| {
                it.distance_to(block) < (BLOCK_SIZE + it.size.x) / 2.0 + 0.0101
            };
            scene
                .blocks()
                .iter()
                .all(|block| scene.objects[2..].iter().any(|it| is_beside(block, it)))
        },
        |scene| {
            after(scene, 30)
                .objects
                .iter()
                .zip(&scene.objects)
                .any(|(a, b)| a.distance_to(b) > 0.08)
        },
        |scene| {
            scene.hand.position.z < 0.1 || WORK_AREA.depth(scene.hand.position.truncate()) < 0.0
        },
    ];
    for shift in Shift::PHYSICAL {
        let scenes = scenes(&[shift], 2, 4);
        for (other, sign) in Shift::PHYSICAL.into_iter().zip(signs) {
            let count = scenes.iter().filter(|scene| sign(scene)).count();
            assert!(
                if other == shift { count > 20 } else { count == 0 },
                "{shift:?} shows {other:?} {count} times"
            );
        }
    }
}

#[test]
fn with_all_shifts_nothing_starts_inside_anything() {
    for mut scene in scenes(&Shift::PHYSICAL, 6, 16) {
        for object in &mut scene.objects {
            (object.cruise, object.velocity) = (Default::default(), Vec3::NEG_Z * 1e-3);
        }
        for (now, start) in after(&scene, 20).objects.iter().zip(&scene.objects) {
            assert!(now.position.distance(start.position) < 0.001, "{start:?} became {now:?}");
        }
    }
}

#[test]
fn roamers_keep_moving_and_stay_on_the_counter() {
    let (mut moving, scenes) = (0, scenes(&[Shift::Moving], 2, 4));
    for scene in &scenes {
        for roamer in &after(scene, 300).objects[2..] {
            assert!(WORK_AREA.depth(roamer.position.truncate()) > -0.05);
            moving += usize::from(roamer.velocity.length() > 0.025);
        }
    }
    assert!(moving > 3 * scenes.len(), "only {moving} still move");
}
