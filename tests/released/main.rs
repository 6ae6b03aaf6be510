//! Files that a release wrote open whole. The folders beside this file are never rewritten.

use std::fs;
use std::path::{Path, PathBuf};

use valuespace::agent::{
    Agent, Episode, PlannerKind, Practice, SKILLS, Settings, SkillTabletop, ValueKind,
};
use valuespace::cli::{output, read_scenario};
use valuespace::env::{Ending, Observe, Scenario, Shape, Tabletop, Task};
use valuespace::gym::{Action, Env};
use valuespace::nn::{load_networks, save_networks};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0").join(name)
}

/// A scratch copy of some stored files.
fn copy(folder: &str, names: &[&str]) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for name in names {
        fs::create_dir_all(copy.path().join(name).parent().unwrap()).unwrap();
        fs::copy(stored(folder).join(name), copy.path().join(name)).unwrap();
    }
    copy
}

fn command(words: &str, path: &Path) -> String {
    let words = ["valuespace"].into_iter().chain(words.split(' '));
    output(words.chain([path.to_str().unwrap()])).unwrap()
}

fn successes(agent: &Agent, scenario: &Scenario, settings: Settings, episodes: u64) -> usize {
    let play = |index| Episode::new(agent, scenario, settings, index)?.finish();
    (0..episodes).filter(|&index| play(index).unwrap().succeeded()).count()
}

#[test]
fn an_agent_keeps_its_skills_planners_and_sight() {
    let agent = Agent::load(&stored("agent")).unwrap();
    assert_eq!(agent.provenance.steps, 8_560_640);
    let [swap, tower] = [Task::Swap, Task::Tower].map(|it| Scenario::of_task(it, None).unwrap());
    for planner in PlannerKind::ALL {
        let settings = Settings { planner, ..Settings::default() };
        assert!(successes(&agent, &tower, settings, 20) >= 19, "{planner:?}");
        let settings = Settings { values: ValueKind::Critic, ..settings };
        assert!(successes(&agent, &swap, settings, 20) >= 19, "{planner:?}");
    }
    let transfer = Scenario::of_task(Task::Transfer, None).unwrap();
    let refusal = Episode::new(&agent, &transfer, Settings::default(), 0).err().unwrap();
    assert!(refusal.to_string().contains("knows only the standard drawer"));
    let seen = Scenario { observe: Observe::Pixels, ..swap };
    assert!(successes(&agent, &seen, Settings::default(), 5) >= 4);
}

#[test]
fn an_unfinished_run_ends_with_its_settings_weights_and_curves() {
    let run = copy("run", &["checkpoint.bin"]);
    command("train --resume --out", run.path());
    let provenance = Agent::load(run.path()).unwrap().provenance;
    assert_eq!(provenance.command, "valuespace train --out DIR --seed 5 --effort 0.001");
    let read = |name| fs::read(run.path().join(name)).unwrap();
    assert!(read("curves.csv") == fs::read(stored("run/curves.csv")).unwrap());
    let mut networks = load_networks(&read("weights.safetensors")).unwrap();
    // Policies have gained inputs since. `Agent::load` has checked that these fit.
    networks.retain(|name, _| !name.starts_with("policy."));
    assert_eq!(crc32fast::hash(&save_networks(&networks).unwrap()), 182_203_636);
}

#[test]
fn a_benchmark_gives_the_same_results() {
    let out = tempfile::tempdir().unwrap();
    command(&format!("report --out {}", out.path().display()), &stored("bench"));
    let table = fs::read(out.path().join("results.csv")).unwrap();
    assert!(table == fs::read(stored("bench/results.csv")).unwrap());
    assert!(out.path().join("figures/maps.svg").exists());
}

#[test]
fn a_benchmark_goes_on_and_keeps_its_episodes_apart_from_those_of_new_planners() {
    let names =
        ["values", "critics", "raw-flat", "raw-set", "features", "vae", "cpc", "facts", "random"];
    let parts = names.map(|name| format!("parts/seed-0-{name}.json"));
    let files = Vec::from_iter(parts.iter().map(String::as_str).chain(["bench.json"]));
    let (folder, flags) = (copy("bench", &files), "bench --quick --effort 0.001 --episodes 1");
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    command(&format!("{flags} --out"), folder.path());
    assert!(read("results.csv") == fs::read(stored("bench/results.csv")).unwrap());

    fs::remove_file(folder.path().join(&parts[8])).unwrap();
    command(&format!("{flags} --shard 9/9 --out"), folder.path());
    assert!(!folder.path().join(&parts[0]).exists() && !read(&parts[8]).is_empty());
    for name in [&parts[0], "bench.json"] {
        assert!(
            read(&format!("protocol-1/{name}")) == fs::read(stored("bench").join(name)).unwrap()
        );
    }
}

#[test]
fn each_kind_of_snapshot_goes_on() {
    let (agent, stow) =
        (Agent::load(&stored("agent")).unwrap(), Scenario::of_task(Task::Stow, None).unwrap());
    let motion = Action::Continuous(vec![-0.5; 5]);
    let skills = SkillTabletop::new(&agent, ValueKind::Outcome, stow.clone(), None, 0).unwrap();
    let envs: [(_, Box<dyn Env>, _); 3] = [
        ("tabletop", Box::new(Tabletop::new(stow, Ending::Never, 0).unwrap()), motion.clone()),
        ("practice", Box::new(Practice::new(&SKILLS[2])), motion),
        ("skills", Box::new(skills), Action::Discrete(2)),
    ];
    for (name, mut env, action) in envs {
        let read = |extension| fs::read(stored(&format!("snapshots/{name}.{extension}"))).unwrap();
        let expected: [Vec<f32>; 2] = serde_json::from_slice(&read("json")).unwrap();
        let seen =
            [env.restore(&read("snapshot")).unwrap(), env.step(&action).unwrap().observation];
        let (seen, expected) = (seen.concat(), expected.concat());
        // Networks round differently on another kind of processor.
        let is_close = seen.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.02);
        assert!(is_close && seen.len() == expected.len(), "{name}: {seen:?}");
    }
}

#[test]
fn a_scenario_keeps_its_objects_and_facts() {
    let scenario = read_scenario(&stored("scenario.toml")).unwrap();
    assert_eq!(scenario.object_names(), ["eraser", "weight", "mug", "marble"]);
    let (weight, mug) = (&scenario.blocks[1], &scenario.props[0].object);
    assert_eq!((weight.object.mass, weight.yaw), (0.25, Some(30f32.to_radians())));
    assert_eq!(weight.position.unwrap().to_array(), [0.25, -0.3]);
    assert_eq!((mug.shape, mug.size.to_array()), (Shape::Cylinder, [0.07, 0.07, 0.08]));
    let cast = scenario.cast();
    let goal: Vec<_> = scenario.goal.iter().map(|fact| fact.named(&cast)).collect();
    assert_eq!(goal, ["in_drawer(eraser)", "in_drawer(weight)", "drawer_closed"]);
}
