use valuespace_env::{Scenario, Shape, Vec2, Vec3};
use valuespace_gym::stream;

const FULL: &str = r##"version = 1
table_colour = "#336699"
distractors = 3
blocks = [
    "red",
    { name = "soap", colour = "pink", size = [0.03, 0.04, 0.035], mass = 0.1, friction = 0.4, position = [0.1, -0.2], yaw = 90 },
]
start = ["in_drawer(red)", "drawer_open"]
goal = ["on(soap, red)"]

[[objects]]
shape = "cylinder"
size = [0.06, 0.06, 0.1]
position = [-0.2, -0.3]
name = "Jam jar"
"##;

fn parse(text: &str) -> Result<Scenario, String> {
    Scenario::parse(text, "desk.toml").map_err(|error| format!("{error:#}"))
}

#[test]
fn every_key_reaches_the_scene() {
    let problem = parse(FULL).unwrap().draw(&mut stream(0, "files", 0)).unwrap();
    let (scene, soap, jar) = (&problem.scene, &problem.scene.objects[1], &problem.scene.objects[2]);
    assert_eq!(
        (scene.objects.len(), scene.block_count, scene.table_colour),
        (6, 2, [0.2, 0.4, 0.6])
    );
    assert_eq!(
        (soap.size, soap.mass, soap.friction, soap.colour),
        (Vec3::new(0.03, 0.04, 0.035), 0.1, 0.4, [0.98, 0.55, 0.75])
    );
    assert_eq!(soap.position.truncate(), Vec2::new(0.1, -0.2));
    assert!((soap.rotation * Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
    assert_eq!((jar.shape, jar.position), (Shape::Cylinder, Vec3::new(-0.2, -0.3, 0.05)));
    assert_eq!(problem.fewest_skills, 4);
    assert_eq!(parse(FULL).unwrap().object_names()[1..4], ["soap", "jam jar", "distractor 1"]);
}

#[test]
fn a_file_as_people_save_and_type_it_reads_the_same() {
    for text in [
        FULL.replace('\n', "\r\n"),
        format!("\u{feff}{FULL}"),
        FULL.to_uppercase(),
        FULL.replace("colour", "color"),
        FULL.replace("[\"in_drawer(red)\", \"drawer_open\"]", "'in_drawer(red), drawer_open'"),
        FULL.replace("\"red\"", "' Red '").replace('(', " ( "),
        FULL.replace("\", \"drawer_open", "; drawer_open,").replace("red)", "red,)"),
    ] {
        assert_eq!(parse(&text), parse(FULL), "{text}");
    }
}

#[test]
fn errors_name_the_file_the_line_and_the_nearest_word() {
    for (from, to, expected) in [
        (
            "distractors",
            "distracters",
            "desk.toml, line 3: unknown key \"distracters\": the nearest is `distractors`",
        ),
        ("friction", "frction", "line 6: unknown key \"frction\": the nearest is `friction`"),
        ("\"pink\"", "\"pnk\"", "line 6: unknown colour \"pnk\": the nearest is `pink`"),
        ("on(soap", "on(sope", "line 9: unknown block \"sope\": the nearest is `soap`"),
        ("cylinder", "cilinder", "line 12: unknown shape \"cilinder\": the nearest is `cylinder`"),
        ("mass", "weight", "line 6: unknown key \"weight\": write `mass`"),
        ("\"pink\"", "\"grey\"", "line 6: unknown colour \"grey\" (valid here"),
        ("on(soap", "on(jam jar", "line 9: `jam jar` is one of the scenario's `objects`"),
        ("0.035]", "0.06]", "a block must fit between the fingers"),
        ("= 3", "= 16", "line 3: the table takes at most 16 distractors"),
        ("= 3", "= 2.5", "line 3: expected a whole number"),
        ("mass = 0.1", "mass = 100", "line 6: `mass` is in kilograms"),
        ("mass = 0.1", "mass = nan", "line 6: `mass` is in kilograms"),
        ("\"soap\"", "\"red\"", "line 6: there are two blocks named `red`"),
        (
            "\"drawer_open\"",
            "\"holding(red)\"",
            "line 8: `in_drawer(red)` contradicts `holding(red)`",
        ),
        ("version = 1", "version = 2", "line 1: this program reads scenario version 1"),
        ("goal = [", "goal = ", "desk.toml, line 9"),
        ("[-0.2, -0.3]", "[0.1, -0.21]", "line 11: it overlaps"),
        (
            "[-0.2, -0.3]",
            "[0.0, 0.4]",
            "line 14: `position` is [x, y] in metres: it must be within reach",
        ),
        ("[-0.2, -0.3]", "[0.0, 0.3]", "line 11: it overlaps the furniture"),
    ] {
        let error = parse(&FULL.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{to}: {error}");
    }
}

#[test]
fn objects_that_cannot_all_be_placed_are_refused_at_once() {
    let text = format!(
        "blocks = ['red']\ngoal = ['drawer_open']\nobjects = [{}]",
        "{ size = 0.2 },".repeat(16)
    );
    let started = std::time::Instant::now();
    let error = parse(&text).unwrap_err();
    assert!(error.contains("line 3: the objects do not fit"), "{error}");
    assert!(started.elapsed().as_secs() < 5);
}
