//! A blocks world with planted, noisy rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;
use valuespace_gym::{Rng, stream};
use valuespace_planners::{Memory, Planner, Query};
use valuespace_symbolic::{Log, Symbolic, Theory};
use valuespace_vfs::{Goal, GroundedSkills, Scale, Schema};

use crate::{World, numbers};

/// Lifting a block off another works, or changes nothing; otherwise the block falls on the table.
const WORKS: f64 = 0.803;
const IDLES: f64 = 0.093;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Table,
    Hand,
    On(usize),
}

#[derive(Clone)]
struct Blocks {
    places: Vec<Place>,
    is_noisy: bool,
}

impl Blocks {
    fn random(count: usize, is_noisy: bool, rng: &mut Rng) -> Self {
        let (mut order, mut places) = (Vec::from_iter(0..count), vec![Place::Table; count]);
        order.shuffle(rng);
        for pair in order.windows(2).filter(|_| rng.random_bool(0.6)) {
            places[pair[0]] = Place::On(pair[1]);
        }
        Self { places, is_noisy }
    }
}

impl World for Blocks {
    fn names(&self) -> Vec<String> {
        let schemas =
            [("pickup", 1), ("putdown", 1), ("stack", 2)].map(|(it, n)| Schema::new(it, n));
        let objects = (0..self.places.len()).map(|block| format!("b{block}")).collect();
        GroundedSkills::new(schemas.into(), objects).unwrap().names()
    }

    fn done(&self) -> BTreeSet<String> {
        let name = |(block, place): (usize, &Place)| match place {
            Place::Hand => format!("pickup(b{block})"),
            Place::Table => format!("putdown(b{block})"),
            Place::On(below) => format!("stack(b{block}, b{below})"),
        };
        self.places.iter().enumerate().map(name).collect()
    }

    fn possible(&self) -> Vec<String> {
        let clear = (0..self.places.len()).filter(|&it| !self.places.contains(&Place::On(it)));
        match self.places.iter().position(|&place| place == Place::Hand) {
            None => clear.map(|block| format!("pickup(b{block})")).collect(),
            Some(held) => {
                (clear.filter(|&it| it != held).map(|it| format!("stack(b{held}, b{it})")))
                    .chain([format!("putdown(b{held})")])
                    .collect()
            }
        }
    }

    fn run(&mut self, skill: &str, rng: &mut Rng) {
        let (blocks, luck) = (numbers(skill), if self.is_noisy { rng.random() } else { 0.0 });
        let place = &mut self.places[blocks[0]];
        *place = match &skill[..2] {
            "st" => Place::On(blocks[1]),
            "pi" if *place == Place::Table || luck < WORKS => Place::Hand,
            "pi" if luck < WORKS + IDLES => *place,
            _ => Place::Table,
        };
    }
}

fn theory(seed: u64) -> Theory {
    let rng = &mut stream(seed, "blocks", 0);
    let logs: Vec<Log> =
        (0..100).map(|_| Blocks::random(4, true, rng).trajectory(40, rng)).collect();
    let mut theory = Theory::learn(&logs).unwrap();
    for (skill, name) in [("pickup", "holding"), ("putdown", "on_table"), ("stack", "on")] {
        theory.name_outcome(skill, name).unwrap();
    }
    theory
}

#[test]
fn planted_rules_are_recovered_with_their_chances() {
    for seed in 0..5 {
        let text = theory(seed).to_string();
        assert!(text.starts_with("Rules learned from 4000 skill runs: 4."), "{text}");
        // With nothing held, these two say the same.
        let text = text.replace(
            "no holding(_), no on(_, X), no on(X, _)",
            "on_table(X), no holding(_), no on(_, X)",
        );
        for premise in [
            "pickup(X) if on_table(X), no holding(_), no on(_, X)\n",
            "putdown(X) if holding(X)\n",
            "stack(X, Y) if holding(X), no on(_, Y)\n",
        ] {
            assert!(text.contains(premise), "{premise} is missing from\n{text}");
        }
        let premise = "pickup(X) where on(X, Y) if no holding(_), no on(_, X)\n";
        let rule = text.split_once(premise).expect(&text).1.split("\n\n").next().unwrap();
        let runs = numbers(rule.lines().next().unwrap())[1] as f64;
        for (planted, effects) in [
            (WORKS, "  holding(X), not on(X, Y)"),
            (IDLES, "  no change"),
            (1.0 - WORKS - IDLES, "  on_table(X), not on(X, Y)"),
            (0.0, "  noise"),
        ] {
            let chance = rule.lines().find_map(|line| line.strip_suffix(effects)).expect(rule);
            let error = chance.trim().parse::<f64>().unwrap() - planted;
            assert!(error.abs() <= 3.0 * (planted * (1.0 - planted) / runs).sqrt(), "{rule}");
        }
    }
}

#[test]
fn subgoals_in_order_rebuild_towers_of_more_blocks() {
    let (theory, rng) = (theory(0), &mut stream(0, "towers", 0));
    for count in [3, 5, 8, 12].repeat(5) {
        let (start, end) = (Blocks::random(count, false, rng), Blocks::random(count, false, rng));
        let goal = Vec::from_iter(end.done());
        let plan = theory.solve(&start.problem(&goal)).unwrap().unwrap();
        // No block has to move more than twice, though a subgoal may park one badly.
        assert!(plan.len() <= 5 * count, "{} skills for {count} blocks", plan.len());
        assert!(start.solves_with(&plan, &goal, rng));
    }
}

#[test]
fn the_planner_details_one_subgoal_keeps_to_it_and_replans_when_a_condition_fails() {
    let mut world =
        Blocks { places: vec![Place::Table, Place::Table, Place::On(1)], is_noisy: false };
    let (names, rng) = (world.names(), &mut stream(0, "unused", 0));
    let wanted =
        ["stack(b0, b1)", "stack(b1, b2)"].map(|it| names.iter().position(|name| name == it));
    let goal = Goal::done(wanted.map(Option::unwrap), Scale::OUTCOME.done);
    let mut planner = Symbolic::new(Arc::new(theory(0)), &names, Scale::OUTCOME).unwrap();
    let mut ask = |world: &Blocks| {
        let query = Query { state: &world.values(), goal: &goal, memory: &Memory::default() };
        let plan = planner.plan(query, &mut stream(0, "unused", 0)).unwrap().unwrap();
        (plan.reason.unwrap(), Vec::from_iter(plan.skills.iter().map(|&it| names[it].as_str())))
    };
    let (reason, first) = ask(&world);
    assert_eq!(reason.subgoal, "on(b1, b2)");
    assert!(reason.rule.starts_with("pickup(X) where on(X, Y)"), "{}", reason.rule);
    assert_eq!([first[0], first[2], first[3]], ["pickup(b2)", "pickup(b1)", "stack(b1, b2)"]);
    world.run(first[0], rng);
    assert_eq!(ask(&world).1, first[1..]);
    // Someone does two steps' work, and then covers the block that the last step needs.
    world.places = vec![Place::Table, Place::Hand, Place::Table];
    assert_eq!(ask(&world).1, first[3..]);
    world.places[0] = Place::On(2);
    assert_eq!(ask(&world).1[..2], ["putdown(b1)", "pickup(b0)"]);
}

#[test]
fn plans_survive_pddl_however_they_are_typed() {
    let (theory, rng) = (theory(0), &mut stream(1, "towers", 0));
    let problem = Blocks::random(5, false, rng)
        .problem(&Vec::from_iter(Blocks::random(5, false, rng).done()));
    let (pddl, text) =
        (theory.pddl(&problem).unwrap(), theory.pddl_plan(&problem).unwrap().unwrap());
    let plan = theory.solve(&problem).unwrap().unwrap();
    let typed = format!("\u{feff}; cost 3\r\n\r\n{}", text.to_uppercase().replace('\n', " \r\n"));
    for text in [&text, &typed] {
        assert_eq!(pddl.read_plan(text).unwrap(), plan);
    }
    for (text, cause) in [
        ("\n(fly b0)", "line 2: \"fly\" is none of the actions"),
        ("(putdown b9)", "\"b9\" is none of the objects"),
        ("(putdown b0 b1)", "takes 1 object(s), not 2"),
    ] {
        let error = format!("{:#}", pddl.read_plan(text).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn broken_trajectories_are_refused() {
    let good =
        Blocks::random(2, false, &mut stream(0, "a", 0)).trajectory(3, &mut stream(0, "b", 0));
    let damages: [(fn(&mut Log), _); 4] = [
        (|log| log.trajectories.clear(), "no skill runs"),
        (|log| log.trajectories[0].skills.push(0), "need 5 states"),
        (|log| log.trajectories[0].skills[0] = 99, "does not fit"),
        (|log| log.trajectories[0].states[0][0] = 0.3, "snap it"),
    ];
    for (damage, cause) in damages {
        let mut log = good.clone();
        damage(&mut log);
        let error = Theory::learn(&[log]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn plans_work_when_a_context_only_implies_what_is_held() {
    let rng = &mut stream(0, "blurred", 0);
    let mut logs: Vec<Log> =
        (0..100).map(|_| Blocks::random(4, false, rng).trajectory(40, rng)).collect();
    // A held block sometimes fails to read "done", so rules say "it lies on nothing" instead.
    for state in logs
        .iter_mut()
        .flat_map(|log| &mut log.trajectories[0].states)
        .filter(|_| rng.random_bool(0.1))
    {
        state[..4].iter_mut().filter(|value| **value == 1.0).for_each(|value| *value = 0.0);
    }
    let theory = Theory::learn(&logs).unwrap();
    assert!(!theory.to_string().contains("putdown(X) if pickup_done(X)"), "{theory}");
    for _ in 0..10 {
        let (start, goal) =
            (Blocks::random(5, false, rng), Vec::from_iter(Blocks::random(5, false, rng).done()));
        let plan = theory.solve(&start.problem(&goal)).unwrap();
        assert!(plan.is_some_and(|plan| start.solves_with(&plan, &goal, rng)), "{theory}");
    }
}
