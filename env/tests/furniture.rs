//! Drawers, bins, regions and buttons from scenario files: their physics, facts and errors.

use proptest::prelude::*;
use valuespace_env::geometry::DRAWER_TRAVEL;
use valuespace_env::observation::{Percept, observe};
use valuespace_env::robot::{FINGERTIP, Hand, STILL};
use valuespace_env::{Camera, Ending, Fact, Part, Scenario, Scene, Tabletop, Touch, Vec3, World};
use valuespace_gym::{Env, check_contract, stream};

const KITCHEN: &str = include_str!("../../scenarios/kitchen.toml");
const RIGHT: usize = 1;
const KNOB: usize = 2;

fn parse(text: &str) -> anyhow::Result<Scenario> {
    Scenario::parse(text, "test.toml")
}

fn start(text: &str, seed: u64) -> Scene {
    parse(text).unwrap().draw(&mut stream(seed, "start", 0)).unwrap().scene
}

fn holds(facts: &str, text: &str, scene: &Scene) -> bool {
    let facts = Fact::parse_list(facts, &parse(text).unwrap().cast()).unwrap();
    facts.iter().all(|fact| fact.holds(scene))
}

fn pull(world: &mut World, drawer: usize) {
    world.touch = Some(Touch::SlideDrawer { to: DRAWER_TRAVEL, drawer });
    (0..15).for_each(|_| world.step(STILL).unwrap());
    world.touch = None;
    (0..5).for_each(|_| world.step(STILL).unwrap());
}

#[test]
fn a_locked_drawer_opens_only_once_its_button_is_pressed_from_above() {
    let mut scene = start(KITCHEN, 0);
    let cap = scene.furniture[KNOB].contact_point();
    scene.hand = Hand::at_rest(cap.with_z(0.016) - Vec3::X * 0.06, 0.0, 0.0);
    let mut world = World::new(scene);
    (0..5).for_each(|_| world.step([0.5, 0.0, 0.0, 0.0, 0.0]).unwrap());
    pull(&mut world, RIGHT);
    assert!(
        holds("closed(right)", KITCHEN, world.scene()) && world.scene().furniture.is_locked(RIGHT)
    );

    let hand = Hand::at_rest(cap + Vec3::Z * (FINGERTIP + 0.005), 0.0, 0.01);
    let mut world = World::new(Scene { hand, ..world.scene().clone() });
    (0..2).for_each(|_| world.step([0.0, 0.0, -0.5, 0.0, 0.0]).unwrap());
    pull(&mut world, RIGHT);
    assert!(holds(
        "pressed(knob), unlocked(all), open(right), closed(left)",
        KITCHEN,
        world.scene()
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(0), ..Default::default() })]

    #[test]
    fn a_drawer_at_any_yaw_slides_straight_and_takes_its_block_along(yaw in -180..180) {
        let text = format!(
            "blocks = ['red']\nstart = 'in(red, d)'\ngoal = 'open(d)'\n\
             furniture = [{{ name = 'd', kind = 'drawer', position = [0, -0.1], yaw = {yaw} }}]"
        );
        let mut world = World::new(start(&text, 0));
        let before = world.scene().clone();
        pull(&mut world, 0);
        prop_assert!(holds("drawer_open, in_drawer(red)", &text, world.scene()));
        let moved = world.scene().objects[0].position - before.objects[0].position;
        prop_assert!(moved.distance(before.furniture[0].outwards() * DRAWER_TRAVEL) < 0.025);
    }

    #[test]
    fn pieces_without_a_position_give_starts_that_hold_and_last(seed in 0..1000u64) {
        let pieces = ["drawer", "drawer", "bin", "region", "button"].iter().enumerate();
        let pieces = Vec::from_iter(pieces.map(|(index, kind)| format!("{{ name = 'p{index}', kind = '{kind}' }}")));
        let facts = "in(red, p0), open(p1), in(blue, p2), on(green, blue), in(pink, p3), on_counter(cyan)";
        let text = format!(
            "blocks = ['red', 'blue', 'green', 'pink', 'cyan']\ndistractors = 4\n\
             start = '{facts}'\ngoal = 'pressed(p4)'\nfurniture = [{}]",
            pieces.join(", ")
        );
        let mut world = World::new(start(&text, seed));
        prop_assert!(world.is_untangled());
        (0..10).for_each(|_| world.step(STILL).unwrap());
        prop_assert!(holds(facts, &text, world.scene()));
    }
}

#[test]
fn observations_snapshots_and_pictures_have_every_piece() {
    let mut env =
        Tabletop::new(parse(KITCHEN).unwrap(), Ending::AtGoal { time_limit: 30 }, 0).unwrap();
    assert_eq!(env.problem().fewest_skills, 9);
    check_contract(&mut env).unwrap();
    let (scene, mut standard) = (
        env.scene(),
        Tabletop::new(
            parse("blocks = ['red', 'blue']\ngoal = 'drawer_open'").unwrap(),
            Ending::Never,
            0,
        )
        .unwrap(),
    );
    assert_eq!(Percept::of(scene).unwrap().furniture, scene.furniture);
    assert!(Percept::read(&observe(standard.scene()), &scene.furniture).is_err());
    assert!(standard.restore(&env.snapshot().unwrap().unwrap()).is_err());

    let camera = Camera::default();
    let (picture, lens) =
        (camera.render(scene, 400, 300).unwrap(), camera.lens([400.0, 300.0].into()));
    let id_at = |point| {
        let pixel = lens.pixel(point).unwrap();
        picture.ids[400 * pixel.y as usize + pixel.x as usize]
    };
    assert_eq!(id_at(scene.furniture[KNOB].contact_point()), Part::Button(KNOB).id());
    assert_eq!(id_at(scene.furniture[3].contact_point()), Part::Cabinet.id());
}

#[test]
fn a_file_means_the_same_however_it_is_typed() {
    let odd = KITCHEN.to_uppercase().replace('\n', " \r\n").replace("\"KNOB\" }", "\" Knob \" }");
    assert_eq!(parse(&odd).unwrap(), parse(KITCHEN).unwrap());
}

#[test]
fn a_mistake_is_refused_with_its_line_and_cause() {
    for (from, to, cause) in [
        ("[-0.24, 0.37]", "[0.0, 0.37]", "line 5: `right` overlaps `left`"),
        ("[-0.24, 0.37]", "[-0.24, 0.37], yaw = 180", "line 4: `left` is out of reach"),
        ("[-0.24, 0.37]", "[-0.24, 0.37], size = 0.2", "a drawer comes in one size"),
        ("by = \"knob\"", "by = \"tub\"", "line 5: unknown button \"tub\""),
        ("kind = \"bin\"", "kind = \"bin\", locked_by = 'knob'", "only a drawer can be locked"),
        ("kind = \"bin\"", "kind = \"bni\"", "the nearest is `bin`"),
        ("kind = \"bin\", ", "", "a piece needs a `name` and a `kind`"),
        ("\"mat\"", "\"red\"", "two things are named `red`"),
        ("0.16, 0.05]", "0.16, 0.5]", "0.02 to 0.08 m high"),
        ("closed(all)", "drawer_closed", "write `closed(DRAWER)`"),
        ("closed(all)", "closed(tub)", "takes a drawer there, which `tub` is not"),
        ("closed(all)", "in(blue, mat)", "`in(blue, tub)` contradicts `in(blue, mat)`"),
        ("closed(all)", "not unlocked(right)", "no sequence of skills"),
        ("in(blue, tub)", "on(blue, tub)", "write `in(blue, tub)`"),
    ] {
        let error = format!("{:#}", parse(&KITCHEN.replacen(from, to, 1)).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
    let crowded =
        KITCHEN.replace("[0.16, 0.16,", "[0.1, 0.1,").replace("in(red, right)", "in(all, tub)");
    assert!(format!("{:#}", parse(&crowded).unwrap_err()).contains("`tub` holds at most 1 blocks"));
}
