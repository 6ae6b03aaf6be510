use valuespace_env::look::{Motif, vary_for_test, vary_for_training};
use valuespace_env::{Ending, Look, Observe, Scenario, Scene, Shift, Tabletop, Task, Vec3, pixels};
use valuespace_gym::{check_contract, stream};

fn scenario(shifts: &[Shift]) -> Scenario {
    let scenario = Scenario::of_task(Task::Swap, None).unwrap().with_distractors(8).unwrap();
    Scenario { observe: Observe::Pixels, ..scenario.with_shifts(shifts).unwrap() }
}

fn scene(shifts: &[Shift], seed: u64) -> Scene {
    scenario(shifts).draw(&mut stream(seed, "scene", 0)).unwrap().scene
}

#[test]
fn the_pixel_env_keeps_the_contract() {
    let env = Tabletop::new(scenario(&Shift::VISUAL), Ending::AtGoal { time_limit: 20 }, 0);
    check_contract(&mut env.unwrap()).unwrap();
}

#[test]
fn a_visual_shift_changes_the_pictures_and_nothing_else() {
    for (shift, seed) in Shift::VISUAL.into_iter().zip(0..) {
        let (plain, shifted) = (scene(&[], seed), scene(&[shift], seed));
        let poses =
            |scene: &Scene| Vec::from_iter(scene.objects.iter().map(|it| (it.position, it.size)));
        assert_eq!((poses(&plain), plain.hand), (poses(&shifted), shifted.hand));
        let recoloured = Scene { objects: plain.objects.clone(), ..shifted };
        assert_ne!(pixels::photograph(&plain)[0].colour, pixels::photograph(&recoloured)[0].colour);
    }
}

#[test]
fn tests_share_no_table_or_light_with_training() {
    let (plain, rng) = (scene(&[], 0), &mut stream(0, "looks", 0));
    let mut dressed = |dress: &dyn Fn(&mut Scene, &mut _)| {
        let mut scene = plain.clone();
        dress(&mut scene, rng);
        (Vec3::from(scene.table_colour), scene.look)
    };
    let tests: Vec<_> =
        (0..60).map(|_| dressed(&|scene, rng| vary_for_test(scene, &Shift::VISUAL, rng))).collect();
    let motif = |look: &Look| -> Option<Motif> { Some(look.pattern?.motif) };
    for (colour, look) in (0..2000).map(|_| dressed(&vary_for_training)) {
        for (test_colour, test) in &tests {
            assert!(colour.distance(*test_colour) > 0.15 && motif(&look) != motif(test));
            assert!(look.sun.normalize().z > test.sun.normalize().z);
            assert!(Vec3::from(look.light).distance(test.light.into()) > 0.05);
        }
    }
}

#[test]
fn distractors_never_have_a_blocks_colour_and_blocks_must_differ() {
    for seed in 0..50 {
        let scene = scene(&[Shift::OddDistractors, Shift::OddBlocks], seed);
        for (block, other) in scene
            .blocks()
            .iter()
            .flat_map(|it| scene.objects[2..].iter().map(move |other| (it, other)))
        {
            assert!(
                Vec3::from(block.colour).distance(other.colour.into())
                    >= pixels::DISTRACTOR_CONTRAST
            );
        }
    }
    let mut twins = scenario(&[]);
    twins.blocks[1].object.colour = twins.blocks[0].object.colour;
    let error = twins.draw(&mut stream(0, "scene", 0)).unwrap_err();
    assert!(error.to_string().contains("told apart by colour"));
}
