//! What people type: goals, scenario files and plans.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use valuespace::agent::{Agent, Episode, Settings, ValueKind};
use valuespace::env::{Ending, Predicate, Scenario, Tabletop, Task};
use valuespace::gym::{Env, stream};
use valuespace::symbolic::Pddl;

use crate::edits::{edited_text, of_text};
use crate::{fuzz, read_or_refused};

/// The domain of a tower, and a plan for it.
static TOWER: LazyLock<(Pddl, String)> = LazyLock::new(|| {
    let (agent, scenario) = (Agent::embedded().unwrap(), Scenario::of_task(Task::Tower, None));
    let mut episode = Episode::new(&agent, &scenario.unwrap(), Settings::default(), 0).unwrap();
    let theory = agent.strategy(ValueKind::Outcome).theory().unwrap();
    let problem = episode.problem().unwrap();
    (theory.pddl(&problem).unwrap(), theory.pddl_plan(&problem).unwrap().unwrap())
});

fn ten_blocks() -> Scenario {
    Scenario::of_task(Task::Stow, Some(10)).unwrap()
}

fn is_solvable(goal: &str) -> bool {
    let draw = |scenario: Scenario| scenario.draw(&mut stream(0, "fuzz", 0));
    read_or_refused(ten_blocks().with_goal(goal).and_then(draw), "").is_some()
}

#[test]
fn mistyped_goals() {
    fuzz(2000, of_text(), |edits| {
        is_solvable(&edited_text("on(red, blue), in_drawer(green), drawer_closed", &edits))
    });
}

#[test]
fn well_formed_goals() {
    let fact = (select(&Predicate::STANDARD), 0..10usize, 1..10usize)
        .prop_map(|(predicate, a, offset)| predicate.of(&[a, (a + offset) % 10]));
    fuzz(200, proptest::collection::vec(fact, 1..9), |facts| {
        let cast = ten_blocks().cast();
        is_solvable(&Vec::from_iter(facts.iter().map(|it| it.named(&cast).to_string())).join(","))
    });
}

#[test]
fn scenario_files() {
    const SAMPLES: [&str; 4] = [
        include_str!("../../scenarios/kitchen.toml"),
        include_str!("../../scenarios/desk.toml"),
        include_str!("../../scenarios/unstack.toml"),
        include_str!("../../scenarios/blocked-drawer.toml"),
    ];
    fuzz(2000, (select(&SAMPLES), of_text()), |(sample, edits)| {
        let scenario = Scenario::parse(&edited_text(sample, &edits), "mine.toml");
        let Some(scenario) = read_or_refused(scenario, "mine.toml") else { return false };
        let mut env = Tabletop::new(scenario, Ending::Never, 0).unwrap();
        let step = env.step(&env.action_space().sample(&mut stream(0, "fuzz", 0))).unwrap();
        env.observation_space().check(&step.observation).unwrap();
        true
    });
}

#[test]
fn plan_files() {
    fuzz(2000, of_text(), |edits| {
        read_or_refused(TOWER.0.read_plan(&edited_text(&TOWER.1, &edits)), "line ").is_some()
    });
}
