//! The physics holds up: grasps, towers, abuse, crowded tables, and tasks that a script can solve.

mod expert;

use std::f32::consts::PI;

use expert::Expert;
use rand::RngExt;
use valuespace_env::facts::has_fallen;
use valuespace_env::geometry::{DRAWER_TRAVEL, TRAY, WORK_AREA};
use valuespace_env::observation::{observe, space};
use valuespace_env::robot::STILL;
use valuespace_env::{
    Predicate, Problem, Scenario, Situation, Task, Touch, Vec3, World, shortest_plan,
};
use valuespace_gym::stream;

fn problem(task: Task, blocks: usize, distractors: usize, index: u64) -> Problem {
    let scenario =
        Scenario::of_task(task, Some(blocks)).unwrap().with_distractors(distractors).unwrap();
    scenario.draw(&mut stream(0, "physics", index)).unwrap()
}

/// Lets the expert follow the shortest plan, and returns the world a second later.
fn solve(problem: &Problem) -> World {
    let mut world = World::new(problem.scene.clone());
    let mut expert = Expert::new(&mut world);
    for outcome in shortest_plan(Situation::of(&problem.scene), &problem.goal).unwrap() {
        expert.achieve(outcome);
    }
    expert.repeat(STILL, 10);
    world
}

#[test]
fn a_shaken_block_stays_within_5_mm_of_the_fingers_middle() {
    let mut worst = 0f32;
    for trial in 0..200 {
        let mut world = World::new(problem(Task::Stow, 3, 0, trial).scene);
        let mut expert = Expert::new(&mut world);
        expert.pick(0);
        expert.shake();
        let scene = world.scene();
        assert!(Predicate::Holding.of(&[0]).holds(scene), "trial {trial} dropped it");
        worst = worst.max(scene.hand.position.distance(scene.objects[0].position));
    }
    println!("furthest from the middle: {:.2} mm", worst * 1e3);
    assert!(worst < 0.005, "{worst} m");
}

#[test]
fn a_tower_of_five_stands_for_ten_seconds_with_the_hand_passing_over() {
    for trial in 0..20 {
        let problem = problem(Task::Tower, 5, 0, trial);
        let mut world = solve(&problem);
        let (top, bottom) = (problem.goal[0].blocks()[0], problem.goal[3].blocks()[1]);
        let [start, base] = [top, bottom].map(|block| world.scene().objects[block].position);
        // A light touch on the bottom block keeps the tower from falling asleep.
        world.touch = Some(Touch::Carry { object: bottom, to: base });
        let mut expert = Expert::new(&mut world);
        for side in [0.1, -0.1] {
            expert.hover((start + Vec3::X * side).truncate(), 0.0, None);
        }
        expert.repeat(STILL, 100);
        assert!(problem.goal.iter().all(|fact| fact.holds(world.scene())), "tower {trial} fell");
        let drift = world.scene().objects[top].position - start;
        assert!(drift.length() < 0.005, "tower {trial} drifted by {drift}");
    }
}

/// Rams or crushes a block with full force. Returns the deepest overlap and the highest speed
/// that the fall from the top of its flight does not explain.
fn abuse(trial: u64) -> (f32, f32) {
    let mut rng = stream(0, "abuse", trial);
    let mut scene = problem(Task::Stow, 2, 0, trial).scene;
    scene.furniture[0].drawer.travel = DRAWER_TRAVEL;
    let tray = scene.furniture[0].drawer.tray();
    let angle = rng.random_range(-PI..PI);
    let sideways = Vec3::new(angle.cos(), angle.sin(), 0.0);
    let jitter = Vec3::new(rng.random_range(-0.02..0.02), rng.random_range(-0.01..0.01), 0.0);
    let inside = tray.centre().with_z(tray.min.z);
    // Where the block is, and the direction from which the hand runs into it.
    let (base, push) = match trial % 5 {
        0 => (WORK_AREA.centre(), Vec3::NEG_Z),
        1 => (inside, Vec3::NEG_Z),
        2 => (inside, sideways),
        3 => (Vec3::new(0.26, 0.22, 0.0), Vec3::NEG_X),
        _ => (inside, Vec3::Y),
    };
    scene.objects[0].stand_on(base, rng.random_range(-PI..PI));
    scene.objects[1].stand_on(Vec3::new(-0.3, -0.4, 0.0), 0.0);
    let mut from = base + Vec3::Z * 0.02 - push * 0.06 + jitter * push.z.abs().max(0.3);
    if trial % 5 == 4 {
        // The drawer is shut on a block that sticks out above its rim.
        scene.objects[1].stand_on(base + Vec3::Z * 0.04, angle);
        from = Vec3::new(jitter.x, -0.04, 0.05);
    }
    let mut world = World::new(scene);
    let mut expert = Expert::new(&mut world);
    let yaw = push.y.atan2(push.x) + PI / 2.0 + rng.random_range(-0.4..0.4);
    expert.hover(from.truncate(), yaw, Some(rng.random_range(0.0..0.03)));
    expert.go(from, yaw, 1.0);
    let (mut overlap, mut speed) = (0f32, 0f32);
    for _ in 0..20 {
        expert.repeat([push.x, push.y, push.z, 0.0, 0.0], 1);
        overlap = overlap.max(expert.world.overlap());
        for block in expert.world.scene().blocks() {
            speed = speed.max(block.velocity.with_z(block.velocity.z.max(0.0)).length());
            assert!(
                !has_fallen(block) && block.bottom() > -0.005,
                "trial {trial}: through the table"
            );
        }
    }
    let (scene, block) = (world.scene(), &world.scene().objects[0]);
    let is_inside = scene.furniture[0].drawer.tray().depth(block.position.truncate()) > 0.0;
    assert_eq!(is_inside, base == inside, "trial {trial}: through a wall");
    assert!(!is_inside || block.bottom() > TRAY.min.z - 0.005, "trial {trial}: through the floor");
    (overlap, speed)
}

#[test]
fn ramming_and_crushing_never_tunnel_or_eject() {
    let (overlap, speed) = (0..1000)
        .map(abuse)
        .fold((0f32, 0f32), |worst, trial| (worst.0.max(trial.0), worst.1.max(trial.1)));
    println!("deepest overlap {:.1} mm, highest speed {speed:.2} m/s", overlap * 1e3);
    assert!(overlap < 0.008, "overlap of {overlap} m");
    assert!(speed < 1.2, "thrown at {speed} m/s, three times the hand's speed");
}

#[test]
fn ten_thousand_steps_of_ramming_stay_inside_the_observation_space() {
    let mut world = World::new(problem(Task::Retrieve, 10, 16, 0).scene);
    let (mut rng, space) = (stream(0, "ramming", 0), space(26, 0));
    for _ in 0..1000 {
        let mut command = [(); 5].map(|()| rng.random_range(-1f32..1.0).signum());
        command[2] = rng.random_range(-1.0..0.5);
        for _ in 0..10 {
            world.step(command).unwrap();
            space.check(&observe(world.scene())).unwrap();
            assert!(world.scene().objects.iter().all(|object| object.velocity.length() < 5.0));
        }
    }
    assert!(world.scene().objects.iter().any(has_fallen), "the test should knock something off");
}

#[test]
fn nothing_moves_on_the_fullest_table() {
    for trial in 0..50 {
        let mut start = problem(Task::Random, 10, 16, trial).scene;
        // A body that starts asleep could not show an overlap.
        start.objects.iter_mut().for_each(|object| object.velocity = Vec3::NEG_Z * 1e-6);
        let mut world = World::new(start.clone());
        Expert::new(&mut world).repeat(STILL, 50);
        for (before, after) in start.objects.iter().zip(&world.scene().objects) {
            assert!(
                before.position.distance(after.position) < 0.001,
                "trial {trial}: {before:?} became {after:?}"
            );
        }
    }
}

#[test]
fn a_script_solves_every_task_of_the_standard_table_at_its_largest_size() {
    for task in Task::ALL.into_iter().filter(|&task| task != Task::Transfer) {
        let solved = |&trial: &u64| {
            let problem = problem(task, task.block_counts()[2], 0, trial);
            let world = solve(&problem);
            problem.goal.iter().all(|fact| fact.holds(world.scene()))
        };
        let solved = (0..50).filter(solved).count();
        assert!(solved >= 49, "{}: {solved} of 50", task.name());
    }
}

#[test]
fn six_stowed_blocks_can_each_be_picked_again() {
    for trial in 0..10 {
        let mut world = solve(&problem(Task::Tidy, 6, 16, trial));
        let mut expert = Expert::new(&mut world);
        expert.achieve(Predicate::DrawerOpen.of(&[]));
        for block in 0..6 {
            for fact in
                [Predicate::Holding, Predicate::InDrawer].map(|predicate| predicate.of(&[block]))
            {
                expert.achieve(fact);
                assert!(fact.holds(expert.world.scene()), "trial {trial}: {fact:?}");
            }
        }
    }
}

#[test]
fn the_free_hand_moves_alike_with_and_without_rapier() {
    let scene = problem(Task::Stow, 3, 0, 0).scene;
    let [mut gliding, mut simulated] = [(); 2].map(|()| World::new(scene.clone()));
    // Holding the shut drawer shut changes nothing, but it keeps rapier at work.
    simulated.touch = Some(Touch::SlideDrawer { to: 0.0, drawer: 0 });
    let (mut rng, mut worst) = (stream(0, "free hand", 0), [0f32; 3]);
    for _ in 0..100 {
        let mut command = [(); 5].map(|()| rng.random_range(-1f32..1.0));
        command[2] = command[2].abs();
        gliding.step(command).unwrap();
        simulated.step(command).unwrap();
        let (a, b) = (gliding.scene().hand, simulated.scene().hand);
        let gaps = [a.position.distance(b.position), a.opening - b.opening, (a.yaw - b.yaw).sin()];
        worst = std::array::from_fn(|part| worst[part].max(gaps[part].abs()));
    }
    println!("the largest gaps in position, opening and yaw: {worst:?}");
    assert!(worst != [0.0; 3] && worst[0] < 5e-4 && worst[1] < 5e-4 && worst[2] < 5e-3);
}
