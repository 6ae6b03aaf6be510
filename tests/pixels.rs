//! The embedded agent on camera images.

use valuespace::agent::{Agent, Episode, Event, PixelSkills, PlannerKind, Settings, ValueKind};
use valuespace::env::look::vary_for_test;
use valuespace::env::robot::Hand;
use valuespace::env::{
    Item, Object, Observe, Part, Scenario, Scene, Shift, Task, Vec2, Vec3, pixels,
};
use valuespace::gym::stream;
use valuespace::planners::Verdict;
use valuespace::vfs::{Reading, Scale, Skills, Values};

fn seen(task: Task) -> Scenario {
    Scenario { observe: Observe::Pixels, ..Scenario::of_task(task, None).unwrap() }
}

fn eye(agent: &Agent, scenario: &Scenario, scene: &Scene) -> PixelSkills {
    let repertoire = agent.repertoire(ValueKind::Outcome, scenario.block_names()).unwrap();
    agent.seeing(repertoire, &[0, 1].map(|block| scene.objects[block].colour)).unwrap()
}

fn is_in_view(scene: &Scene, block: usize) -> bool {
    pixels::photograph(scene).iter().any(|picture| picture.ids.contains(&Part::Object(block).id()))
}

fn reading(episode: &mut Episode, skill: &str) -> Reading {
    let axis = episode.grounded().names().iter().position(|name| name == skill).unwrap();
    Scale::OUTCOME.read(episode.values().unwrap()[axis])
}

#[test]
fn every_planner_swaps_blocks_under_held_out_looks() {
    let shifts = [Shift::OddDistractors, Shift::Table, Shift::Light, Shift::Camera];
    let scenario = seen(Task::Swap).with_distractors(8).unwrap().with_shifts(&shifts).unwrap();
    let agent = Agent::embedded().unwrap();
    for planner in PlannerKind::ALL {
        let settings = Settings { planner, ..Settings::default() };
        let succeeds = |&index: &u64| {
            Episode::new(&agent, &scenario, settings, index).unwrap().finish().unwrap().succeeded()
        };
        assert!((0..5).filter(succeeds).count() >= 4, "{planner:?}");
    }
}

#[test]
fn it_opens_the_drawer_to_look_and_remembers_what_it_shut_in() {
    let mut episode =
        Episode::new(&Agent::embedded().unwrap(), &seen(Task::Swap), Settings::default(), 0)
            .unwrap();
    assert!(!is_in_view(episode.scene(), 1));
    assert_eq!(reading(&mut episode, "place_in_drawer(red)"), Reading::Cannot);
    let score = episode.finish().unwrap();
    assert!(score.succeeded() && score.skills == score.fewest_skills, "{score:?}");
    assert!(!is_in_view(episode.scene(), 0));
    assert_eq!(reading(&mut episode, "place_in_drawer(blue)"), Reading::Done);
}

#[test]
fn a_block_hidden_on_the_counter_is_looked_for_and_never_counts_as_stowed() {
    let (agent, mut hidden) = (Agent::embedded().unwrap(), 0);
    let mut scenario = seen(Task::Stow);
    scenario.blocks[0].position = Some(Vec2::new(0.3, -0.12));
    let wall = Object { size: Vec3::new(0.1, 0.02, 0.12), mass: 1.0, ..Object::block([0.5; 3]) };
    scenario.props.push(Item {
        object: wall,
        position: Some(Vec2::new(0.295, -0.165)),
        ..Item::block("wall", [0.5; 3])
    });
    for index in 0..20 {
        let mut episode = Episode::new(&agent, &scenario, Settings::default(), index).unwrap();
        if is_in_view(episode.scene(), 0) {
            continue;
        }
        hidden += 1;
        // The drawer is shut, so the goal would hold at once if out of sight meant stowed.
        while reading(&mut episode, "place_on_counter(blue)") != Reading::Done {
            assert_ne!(reading(&mut episode, "place_in_drawer(blue)"), Reading::Done);
            assert!(
                !matches!(episode.advance().unwrap(), Event::Ended(_)),
                "it never found the block"
            );
        }
    }
    assert!(hidden >= 3, "{hidden}");
}

#[test]
fn a_block_that_was_seen_stays_on_the_counter_while_the_robot_hides_it() {
    let (agent, scenario) = (Agent::embedded().unwrap(), seen(Task::Stow));
    let mut scene = scenario.draw(&mut stream(0, "scene", 0)).unwrap().scene;
    scene.hand.position = Vec3::new(-0.4, 0.2, 0.2);
    scene.objects[0].stand_on(Vec3::new(0.3, -0.12, 0.0), 0.0);
    let mut skills = eye(&agent, &scenario, &scene);
    let grounded = ["place_on_counter(blue)", "place_in_drawer(blue)"]
        .map(|name| skills.grounded().names().iter().position(|it| it == name).unwrap());
    for step in 0..40 {
        if step == 5 {
            let places = (-20..20).flat_map(|x| {
                (-54..0).map(move |y| Vec3::new(0.02 * x as f32, 0.01 * y as f32, 0.1))
            });
            let mut moved = places
                .map(|position| Scene { hand: Hand { position, ..scene.hand }, ..scene.clone() });
            scene = moved.find(|it| !is_in_view(it, 0)).expect("the gantry can hide the block");
        }
        let values =
            skills.values(&pixels::observe(&scene, &pixels::photograph(&scene), step)).unwrap();
        assert_eq!(
            grounded.map(|axis| Scale::OUTCOME.read(values[axis]) == Reading::Done),
            [true, false],
            "step {step}"
        );
    }
}

#[test]
fn a_block_that_is_nowhere_is_given_up_by_name() {
    let (agent, scenario) = (Agent::embedded().unwrap(), seen(Task::Stow));
    let mut episode = Episode::equipped(&scenario, Settings::default(), 0, |env| {
        let repertoire = agent.repertoire(ValueKind::Outcome, scenario.block_names())?;
        let (planner, goal) =
            (agent.planner(PlannerKind::Mpc, &repertoire)?, repertoire.goal(&env.problem().goal)?);
        let green = [0.15, 0.68, 0.25];
        Ok((Box::new(agent.seeing(repertoire, &[green, env.block_colours()[1]])?), planner, goal))
    })
    .unwrap();
    let verdict = episode.finish().unwrap().verdict;
    assert_eq!(Verdict::words(verdict.as_ref()), "blue is nowhere to be seen");
}

#[test]
fn values_hardly_change_with_the_look() {
    let (agent, scenario, mut changes) = (Agent::embedded().unwrap(), seen(Task::Swap), Vec::new());
    for index in 0..4 {
        let mut episode = Episode::new(&agent, &scenario, Settings::default(), index).unwrap();
        let mut other = eye(&agent, &scenario, episode.scene());
        for step in 0.. {
            let mut scene = episode.scene().clone();
            vary_for_test(&mut scene, &Shift::VISUAL, &mut stream(index, "look", 0));
            let theirs =
                other.values(&pixels::observe(&scene, &pixels::photograph(&scene), step)).unwrap();
            changes
                .extend(episode.values().unwrap().iter().zip(theirs).map(|(a, b)| (a - b).abs()));
            if let Event::Ended(_) = episode.advance().unwrap() {
                break;
            }
        }
    }
    let mean = changes.iter().sum::<f32>() / changes.len() as f32;
    assert!(0.0 < mean && mean < 0.03, "{mean}");
}

#[test]
fn a_hidden_block_that_the_drawer_runs_over_is_not_taken_to_be_in_it() {
    let (agent, scenario) = (Agent::embedded().unwrap(), seen(Task::Stow));
    let mut scene = scenario.draw(&mut stream(0, "scene", 0)).unwrap().scene;
    scene.hand.position = Vec3::new(-0.4, -0.5, 0.2);
    scene.objects[0].stand_on(Vec3::new(0.0, 0.12, 0.0), 0.0);
    let mut skills = eye(&agent, &scenario, &scene);
    let stowed =
        skills.grounded().names().iter().position(|it| it == "place_in_drawer(blue)").unwrap();
    for step in 0..40 {
        if step == 5 {
            // Out of sight at once, and where it was is hidden by the drawer's front soon after.
            scene.objects[0].position.x = 3.0;
        }
        scene.furniture[0].drawer.travel = if (5..20).contains(&step) {
            (0.05 * (step - 4) as f32).min(0.22)
        } else {
            (scene.furniture[0].drawer.travel - 0.04).max(0.0)
        };
        let value = skills
            .value(stowed, &pixels::observe(&scene, &pixels::photograph(&scene), step))
            .unwrap();
        assert_ne!(Scale::OUTCOME.read(value), Reading::Done, "step {step}");
    }
}
