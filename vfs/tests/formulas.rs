use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use valuespace_vfs::{Formula, Goal, GroundedSkills, Scale, Schema};

fn skills(schemas: &[(&str, usize)], objects: &[&str]) -> GroundedSkills {
    let schemas = schemas.iter().map(|&(name, arity)| Schema::new(name, arity)).collect();
    GroundedSkills::new(schemas, objects.iter().map(|&it| it.into()).collect()).unwrap()
}

fn blocks() -> GroundedSkills {
    skills(&[("open", 0), ("order", 0), ("pick", 1), ("on", 2)], &["a", "b", "c"])
}

/// The goal as it is printed, or the error.
fn read(text: &str, grounded: &GroundedSkills) -> String {
    match Goal::parse(text, grounded, Scale::OUTCOME) {
        Ok(goal) => goal.formula().named(|range| grounded.name(range.0)),
        Err(error) => error.to_string(),
    }
}

#[test]
fn operators_bind_as_usual_and_a_comma_is_loosest() {
    for (text, meant) in [
        ("open;\n pick( a ),, on(a,b),", "open, pick(a), on(a, b)"),
        ("open, order, and pick(a)", "open, order, pick(a)"),
        ("open or order, pick(a)", "open or order, pick(a)"),
        ("open OR order And pick(a)", "open or (order and pick(a))"),
        ("(open, order)or\npick(a)\n or pick(b)", "(open and order) or pick(a) or pick(b)"),
        ("not open and order", "not open, order"),
        ("Not(open and not order)", "not open or order"),
        ("pick(ALL), not on(any, a)", "pick(a), pick(b), pick(c), not on(b, a), not on(c, a)"),
        ("on(all, any)", "on(a, b) or on(a, c), on(b, a) or on(b, c), on(c, a) or on(c, b)"),
    ] {
        assert_eq!(read(text, &blocks()), meant);
    }
}

#[test]
fn names_come_before_keywords() {
    let names = ["pick", "pick and place", "not yet", "go (fast)", "put(a, b)", "put(c, b)"];
    let flat = skills(&names.map(|name| (name, 0)), &[]);
    for (text, meant) in [
        ("pick and place or pick and not yet", "pick and place or (pick and not yet)"),
        ("not go (fast), put(a,b)", "not go (fast), put(a, b)"),
        ("put(any, b)", "put(a, b) or put(c, b)"),
    ] {
        assert_eq!(read(text, &flat), meant);
    }
    assert_eq!(read("pick(all)", &skills(&[("pick", 1)], &["all", "b"])), "pick(all)");
}

#[test]
fn errors_say_what_is_wrong() {
    for (text, says) in [
        (" ,", "is empty"),
        ("open or", "missing at the end"),
        ("open, or order", "missing before `or order`"),
        ("not ()", "missing inside"),
        ("(open", "never closed"),
        ("open)", "closes no bracket"),
        ("pick(a", "should end with `)`"),
        ("pick(a) pick(b)", "`pick(a)` is followed by `pick(b)`"),
        ("pick(A)", "\"pick(A)\", which is none of"),
        ("not on(any, d)", "\"on(_, d)\", which is none of"),
        (&"(".repeat(100_000), "32 deep"),
        (&"not ".repeat(100_000), "32 deep"),
        (&"on(all, all),".repeat(2000), "more than 10000 facts"),
    ] {
        let error = read(text, &blocks());
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn the_nearest_alternative_is_what_is_unmet() {
    let goal = Goal::parse("not open, (pick(a), pick(b)) or order", &blocks(), Scale::OUTCOME);
    let (goal, state) = (goal.unwrap(), [1.0, 0.5, 0.5, 0.5]);
    assert_eq!((goal.distance(&state), Vec::from_iter(goal.unmet(&state))), (2, vec![0, 1]));
    assert!(goal.holds(&[0.5, 0.0, 1.0, 1.0]) && !goal.is_all_done());
    assert!(goal.holds_by(|skill| Ok(skill == 1)).unwrap());
    assert!(!goal.holds_by(|skill| Ok(skill <= 1)).unwrap());
}

/// Texts over the first four skills, each with its truth table as bits.
fn texts() -> impl Strategy<Value = (String, u16)> {
    let atom = (0..4usize).prop_map(|it| (blocks().name(it), [0xaaaa, 0xcccc, 0xf0f0, 0xff00][it]));
    atom.prop_recursive(5, 24, 2, |inner: BoxedStrategy<(String, u16)>| {
        (0..4, inner.clone(), inner).prop_map(|(operator, (a, x), (b, y))| match operator {
            0 => (format!("not {a}"), !x),
            1 => (format!("({a} or {b})"), x | y),
            2 => (format!("({a} and {b})"), x & y),
            _ => (format!("({a}, {b})"), x & y),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_text_keeps_its_meaning_and_prints_as_it_reads((text, table) in texts()) {
        let parse = |text: &str| Goal::parse(text, &blocks(), Scale::OUTCOME).unwrap();
        let goal = parse(&text);
        for row in 0..16 {
            let state = [0, 1, 2, 3].map(|axis| (row >> axis & 1) as f32);
            prop_assert_eq!(goal.holds(&state), table >> row & 1 == 1);
            prop_assert_eq!(goal.unmet(&state).count(), goal.distance(&state));
        }
        prop_assert_eq!(parse(&read(&text, &blocks())), goal);
    }

    #[test]
    fn no_text_panics(text in "(not|and|or|any|all|on|open|a|é|\u{a0}|[(),;\n ]){0,24}") {
        read(&text, &blocks());
    }
}

#[test]
fn empty_parts_are_true_or_false() {
    let (yes, no) = (|| Formula::<u8>::all([]), || Formula::<u8>::any([]));
    assert!(yes().holds(|_| false) && !no().holds(|_| true));
    assert_eq!(Formula::all([Formula::atom(0), no()]), no());
    assert_eq!(Formula::any([Formula::atom(0), !no()]), yes());
}
