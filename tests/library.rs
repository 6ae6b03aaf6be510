//! The embedded agent through the Rust interface.

use valuespace::agent::{Agent, Episode, Event, PlannerKind, Settings};
use valuespace::env::observation::observe;
use valuespace::env::{Disturbance, Scenario, Task};
use valuespace::gym::stream;
use valuespace::vfs::Stop;

#[test]
fn an_example_observation_serves_as_the_goal() {
    let agent = Agent::embedded().unwrap();
    let scenario = Scenario::of_task(Task::Swap, None).unwrap();
    // Another table on which the job has been done.
    let mut finished = Scenario::of_task(Task::Retrieve, None).unwrap();
    finished.distractors = 3;
    let example = observe(&finished.draw(&mut stream(1, "example", 0)).unwrap().scene);
    for planner in PlannerKind::ALL {
        let settings = Settings { planner, ..Default::default() };
        let solved = |&index: &u64| {
            Episode::towards_example(&agent, &scenario, settings, index, &example)
                .unwrap()
                .finish()
                .unwrap()
                .succeeded()
        };
        assert!((0..10).filter(solved).count() >= 9, "{planner:?}");
    }
}

#[test]
fn an_episode_is_the_same_scene_for_every_planner() {
    let (agent, scenario) =
        (Agent::embedded().unwrap(), Scenario::of_task(Task::Tower, None).unwrap());
    let problem = |planner, disturb, index| {
        Episode::new(&agent, &scenario, Settings { planner, disturb, ..Default::default() }, index)
            .unwrap()
            .env()
            .problem()
            .clone()
    };
    assert_eq!(problem(PlannerKind::Mpc, false, 3), problem(PlannerKind::Policy, true, 3));
    assert_ne!(problem(PlannerKind::Mpc, false, 3), problem(PlannerKind::Mpc, false, 4));
}

#[test]
fn every_kind_of_disturbance_happens_costs_skills_and_is_recovered_from() {
    let (agent, scenario) =
        (Agent::embedded().unwrap(), Scenario::of_task(Task::Swap, None).unwrap());
    let (mut kinds, mut collapses, mut successes, mut fewest) = ([0; 3], 0, 0, 0);
    for index in 0..40 {
        let mut episode = Episode::new(
            &agent,
            &scenario,
            Settings { disturb: true, ..Default::default() },
            index,
        )
        .unwrap();
        let mut disturbances = Vec::new();
        let score = loop {
            match episode.advance().unwrap() {
                Event::Stepped => {}
                Event::Disturbed(disturbance) => disturbances.push(disturbance),
                Event::Ran(record) => {
                    collapses += usize::from(record.stop == Some(Stop::Collapsed))
                }
                Event::Ended(score) => break score,
            }
        };
        assert!((1..=2).contains(&disturbances.len()), "episode {index}: {disturbances:?}");
        for disturbance in disturbances {
            kinds[match disturbance {
                Disturbance::KnockFromHand(_) => 0,
                Disturbance::ShutDrawer(_) => 1,
                Disturbance::MoveBack(_) => 2,
            }] += 1;
        }
        successes += usize::from(score.succeeded());
        fewest += score.fewest_skills;
    }
    assert!(kinds.iter().all(|&count| count > 0), "{kinds:?}");
    assert!(collapses >= 5 && successes >= 36, "{collapses} collapses, {successes} successes");
    assert!(fewest > 40 * 7, "undisturbed, the fewest would be 6 an episode: {fewest}");
}
