//! Facts, the judge of skill runs, and the solver.

use proptest::prelude::*;
use valuespace_env::geometry::{CABINET, DRAWER_TRAVEL};
use valuespace_env::placement::put_in_hand;
use valuespace_env::{
    Fact, Judge, Predicate, Quat, Scenario, Scene, Situation, Task, Vec3, shortest_plan,
};
use valuespace_gym::stream;

type Change = fn(&mut Scene);

const BLUE: usize = 0;
const RED: usize = 1;

/// Blue lies in the open drawer; red and green are on the counter.
fn stowed() -> Scene {
    let mut scene = Scenario::of_task(Task::Stow, Some(3))
        .unwrap()
        .draw(&mut stream(0, "scoring", 0))
        .unwrap()
        .scene;
    scene.furniture[0].drawer.travel = DRAWER_TRAVEL;
    let tray = scene.furniture[0].drawer.tray();
    scene.objects[BLUE].stand_on(tray.centre().with_z(tray.min.z), 0.0);
    scene
}

#[test]
fn a_block_counts_as_stowed_only_after_the_deed() {
    let fact = Predicate::InDrawer.of(&[BLUE]);
    assert!(fact.holds(&stowed()));
    let cheats: [(&str, Change); 7] = [
        ("in flight", |scene| scene.objects[BLUE].position.z += 0.008),
        ("sliding", |scene| scene.objects[BLUE].velocity.x = 0.1),
        ("still gripped", |scene| scene.objects[BLUE].finger_force = [10.0; 2]),
        ("held over the drawer", |scene| {
            scene.hand.position = scene.objects[BLUE].position + Vec3::Z * 0.1;
            put_in_hand(scene, BLUE, Vec3::ZERO);
        }),
        ("on the roof", |scene| {
            scene.furniture[0].drawer.travel = 0.0;
            scene.objects[BLUE]
                .stand_on(scene.furniture[0].drawer.tray().centre().with_z(CABINET[0].max.z), 0.0);
        }),
        ("wedged on an edge", |scene| {
            let block = &mut scene.objects[BLUE];
            block.rotation = Quat::from_rotation_x(0.7);
            block.position.z += block.extent().z - 0.02;
        }),
        ("the wrong block", |scene| scene.objects.swap(BLUE, RED)),
    ];
    for (name, cheat) in cheats {
        let mut scene = stowed();
        cheat(&mut scene);
        assert!(!fact.holds(&scene), "{name}");
    }
}

#[test]
fn a_run_with_a_side_effect_fails() {
    let mut before = stowed();
    put_in_hand(&mut before, BLUE, Vec3::ZERO);
    let judge = Judge::new(Predicate::InDrawer.of(&[BLUE]), &before);
    let verdict = |change: Change| {
        let mut after = stowed();
        change(&mut after);
        judge.succeeded(&after)
    };
    assert!(verdict(|_| {}));
    assert!(
        verdict(|scene| scene.objects[RED].position = scene.objects[2].position + Vec3::X * 0.06),
        "`near` may change"
    );
    assert!(!verdict(|scene| scene.objects[RED].position.z = -0.58), "off the table");
    assert!(
        !verdict(|scene| scene.objects[RED].position = scene.objects[2].position + Vec3::Z * 0.04),
        "stacked"
    );
    assert!(!verdict(|scene| scene.furniture[0].drawer.travel -= 0.03), "drawer moved");
}

#[test]
fn pushing_fails_once_a_block_has_been_lifted() {
    let mut scene = stowed();
    let mut judge = Judge::new(Predicate::Near.of(&[RED, 2]), &scene);
    scene.objects[RED].position = scene.objects[2].position + Vec3::X * 0.06;
    assert!(judge.succeeded(&scene));
    let mut lifted = scene.clone();
    lifted.objects[RED].position.z += 0.02;
    judge.watch(&lifted);
    assert!(!judge.succeeded(&scene));
}

#[test]
fn the_fewest_skills_are_those_of_the_task_table() {
    for (task, blocks, fewest) in [
        (Task::Stow, 2, 4),
        (Task::Retrieve, 2, 4),
        (Task::Swap, 10, 6),
        (Task::Tidy, 6, 14),
        (Task::Rearrange, 9, 4),
    ] {
        for index in 0..10 {
            let problem = Scenario::of_task(task, Some(blocks))
                .unwrap()
                .draw(&mut stream(0, "scoring", index))
                .unwrap();
            assert_eq!(problem.fewest_skills, fewest, "{task:?}");
        }
    }
}

#[test]
fn a_goal_fact_that_is_in_the_way_is_undone_first() {
    let mut scenario = Scenario::of_task(Task::Stow, Some(3))
        .unwrap()
        .with_goal("on(blue, red), on(red, green)")
        .unwrap();
    scenario.start = vec![Predicate::On.of(&[BLUE, RED])];
    let problem = scenario.draw(&mut stream(0, "scoring", 0)).unwrap();
    let plan = shortest_plan(Situation::of(&problem.scene), &problem.goal).unwrap();
    let expected = "holding(blue), on_counter(blue), holding(red), on(red, green), holding(blue), on(blue, red)";
    assert_eq!(plan, Fact::parse_list(expected, &scenario.cast()).unwrap());
}

#[test]
fn a_formula_needs_the_skills_of_its_cheapest_alternative() {
    for (task, blocks, goal, fewest) in [
        (Task::Stow, 3, "in_drawer(red) or on(red, blue)", 2),
        (Task::Stow, 3, "in_drawer(all), not on(any, red)", 7),
        (Task::Stow, 3, " NOT On_Counter ( ANY ) ", 6),
        (Task::Stow, 3, "not (on_counter(red) or holding(red))", 2),
        (Task::Stow, 3, "near(all, all)", 3),
        (Task::Stow, 10, "near(all, any)", 5),
        (Task::Retrieve, 2, "not in_drawer(any)", 2),
        (Task::Retrieve, 2, "not in_drawer(any), not drawer_open", 4),
    ] {
        let scenario = Scenario::of_task(task, Some(blocks)).unwrap().with_goal(goal).unwrap();
        let problem = scenario.draw(&mut stream(0, "scoring", 0)).unwrap();
        assert_eq!(problem.fewest_skills, fewest, "{goal}");
        let cast = scenario.cast();
        let text = Vec::from_iter(problem.goal.iter().map(|it| it.named(&cast))).join(", ");
        assert_eq!(scenario.clone().with_goal(&text).unwrap(), scenario, "{text}");
    }
}

#[test]
fn a_drawn_start_never_meets_the_formula_already() {
    let scenario = Scenario::of_task(Task::Random, Some(3)).unwrap();
    let scenario = scenario.with_goal("not in_drawer(any) or drawer_open").unwrap();
    for index in 0..30 {
        assert!(scenario.draw(&mut stream(0, "scoring", index)).unwrap().fewest_skills > 0);
    }
}

#[test]
fn four_blocks_cannot_all_be_near_one_another() {
    let scenario = Scenario::of_task(Task::Stow, Some(4)).unwrap().with_goal("near(all, all)");
    let error = scenario.unwrap().draw(&mut stream(0, "scoring", 0)).unwrap_err();
    assert!(error.to_string().contains("no sequence of skills"), "{error}");
}

#[test]
fn impossible_goals_are_refused_with_their_cause() {
    for (goal, cause) in [
        ("drawer_open, drawer_closed", "`drawer_open` contradicts `drawer_closed`"),
        ("in_drawer(blue), on_counter(blue)", "contradicts"),
        ("holding(blue), holding(red)", "contradicts"),
        ("on(blue, red), on(green, red)", "contradicts"),
        ("near(blue, red), in_drawer(red)", "contradicts"),
        ("on(blue, red), on(red, blue)", "a tower must stand on the counter"),
        ("on(blue, red), in_drawer(red)", "a tower must stand on the counter"),
        (
            "on(blue,red), on(red,green), on(green,pink), on(pink,cyan), on(cyan,black)",
            "the limit is 5",
        ),
        ("drawer_open, not drawer_open", "`drawer_open` contradicts `not drawer_open`"),
        ("near(red, blue), not near(blue, red)", "contradicts `not near(blue, red)`"),
        ("near(red, blue), not on_counter(blue)", "contradicts `not on_counter(blue)`"),
        ("in_drawer(all)", "at most 6 blocks"),
        ("holding(red), on(any, red)", "no alternative of `on(blue, red) or on(green, red)"),
        ("not drawer_open, not drawer_closed", "no sequence of skills"),
        ("drawer_open or", "a fact is missing at the end"),
        ("(drawer_open or holding(red)", "never closed"),
        ("not fly(any)", "unknown fact"),
        ("holding(any, red)", "takes 1"),
        ("on(blue, blue)", "same block twice"),
        ("in_drawer(blu)", "the nearest is `blue`"),
        ("indrawer(blue)", "the nearest is `in_drawer`"),
        ("on(blue)", "takes 2"),
        (" , ", "empty"),
    ] {
        let draw = || {
            Scenario::of_task(Task::Stow, Some(10))?
                .with_goal(goal)?
                .draw(&mut stream(0, "scoring", 0))
        };
        let error = draw().unwrap_err().to_string();
        assert!(error.contains(cause), "{goal}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_fact_reads_back_whatever_its_case_and_spacing(predicate in 0..7usize, a in 0..10usize, offset in 1..10usize, gap in " {0,3}") {
        let cast = Scenario::of_task(Task::Stow, Some(10)).unwrap().cast();
        let fact = Predicate::STANDARD[predicate].of(&[a, (a + offset) % 10]);
        let text = fact.named(&cast).to_string().to_uppercase().replace('(', &format!("{gap}({gap}")).replace(", ", &format!("{gap},"));
        prop_assert_eq!(Fact::parse_list(&format!("{gap}{text}{gap},{text};\r\n{text},"), &cast).unwrap(), [fact; 3]);
    }

    #[test]
    fn every_random_problem_fits_the_fullest_table_and_has_a_plan(seed: u64) {
        let problem = Scenario::of_task(Task::Random, Some(10)).unwrap().with_distractors(16).unwrap().draw(&mut stream(seed, "scoring", 0)).unwrap();
        let unmet = problem.goal.iter().filter(|fact| !fact.holds(&problem.scene)).count();
        prop_assert!((unmet..=4 * 10 + 2).contains(&problem.fewest_skills));
    }
}
