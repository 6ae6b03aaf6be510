//! Seeds, resets, snapshots and the golden trajectory.

use std::process::Command;

use rand::RngExt;
use valuespace_env::observation::{Sight, observe};
use valuespace_env::robot::STILL;
use valuespace_env::{ENV_VERSION, Ending, Predicate, Scenario, Tabletop, Task};
use valuespace_gym::{Action, Env, Start, Status, check_contract, stream};

fn tabletop(task: Task, distractors: usize) -> Tabletop {
    let scenario = Scenario::of_task(task, None).unwrap().with_distractors(distractors).unwrap();
    Tabletop::new(scenario, Ending::Never, 0).unwrap()
}

/// A checksum of every observation while the hand ploughs through the objects.
fn plough(env: &mut Tabletop, steps: usize) -> u32 {
    let (mut rng, mut checksum) = (stream(0, "plough", 0), crc32fast::Hasher::new());
    for _ in 0..steps {
        let mut action = [(); 5].map(|()| rng.random_range(-1f32..1.0).signum());
        action[2] = rng.random_range(-1.0..0.6);
        let observation = env.step(&Action::Continuous(action.to_vec())).unwrap().observation;
        observation.iter().for_each(|entry| checksum.update(&entry.to_le_bytes()));
    }
    checksum.finalize()
}

#[test]
fn the_tabletop_keeps_the_contract() {
    let scenario = Scenario::of_task(Task::Swap, None).unwrap().with_distractors(4).unwrap();
    check_contract(&mut Tabletop::new(scenario, Ending::AtGoal { time_limit: 60 }, 0).unwrap())
        .unwrap();
}

#[test]
fn nothing_outlives_a_reset() {
    let (mut used, mut new) = (tabletop(Task::Swap, 16), tabletop(Task::Swap, 16));
    plough(&mut used, 500);
    let checksums = [&mut used, &mut new].map(|env| {
        env.reset(Start::seeded(7)).unwrap();
        plough(env, 200)
    });
    assert_eq!(checksums[0], checksums[1]);
}

/// If this fails, the env has changed under every trained agent: raise `ENV_VERSION`, retrain the
/// embedded agent and record the new checksums. Recorded values also show that a seed governs
/// later unseeded resets in every process.
#[test]
#[cfg(target_arch = "x86_64")]
fn the_golden_trajectory_belongs_to_this_env_version() {
    let mut env = tabletop(Task::Random, 8);
    let checksums = [Start::seeded(u64::MAX), Start::UNSEEDED].map(|start| {
        env.reset(start).unwrap();
        plough(&mut env, 300)
    });
    assert_eq!((ENV_VERSION, checksums), (1, [2154785945, 717170813]));
}

#[test]
fn a_snapshot_taken_mid_grasp_continues_bit_for_bit_in_another_process() {
    const SNAPSHOT: &str = "VALUESPACE_TEST_SNAPSHOT";
    let mut scenario = Scenario::of_task(Task::Stow, None).unwrap().with_distractors(6).unwrap();
    scenario.start = vec![Predicate::Holding.of(&[1])];
    let mut env = Tabletop::new(scenario, Ending::Never, 3).unwrap();
    if let Some(path) = std::env::var_os(SNAPSHOT) {
        env.restore(&std::fs::read(path).unwrap()).unwrap();
        return println!("continued to {}", plough(&mut env, 200));
    }
    for _ in 0..3 {
        env.step(&Action::Continuous(vec![1.0, -0.5, 0.0, 1.0, -1.0])).unwrap();
    }
    assert!(Predicate::Holding.of(&[1]).holds(env.scene()));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, env.snapshot().unwrap().unwrap()).unwrap();
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["mid_grasp", "--nocapture"])
        .env(SNAPSHOT, file.path())
        .output()
        .unwrap();
    let expected = format!("continued to {}\n", plough(&mut env, 200));
    assert!(String::from_utf8_lossy(&child.stdout).contains(&expected), "{child:?}");
}

#[test]
fn a_snapshot_of_another_scene_or_a_damaged_one_is_refused_without_effect() {
    let (mut env, other) = (tabletop(Task::Stow, 0), tabletop(Task::Stow, 2));
    let (before, own) = (env.observation(), env.snapshot().unwrap().unwrap());
    assert!(
        env.restore(&other.snapshot().unwrap().unwrap())
            .unwrap_err()
            .to_string()
            .contains("4 objects")
    );
    assert!(env.restore(&own[..own.len() / 2]).unwrap_err().to_string().contains("damaged"));
    assert_eq!(env.observation(), before);
}

#[test]
fn no_task_holds_at_reset_and_doing_nothing_scores_nothing() {
    for task in Task::ALL {
        for blocks in task.block_counts() {
            let mut env = Tabletop::new(
                Scenario::of_task(task, Some(blocks)).unwrap(),
                Ending::AtGoal { time_limit: 10 },
                0,
            )
            .unwrap();
            for seed in 0..30 {
                env.reset(Start::seeded(seed)).unwrap();
                assert!(env.unmet().next().is_some(), "{task:?} with seed {seed}");
                let steps: Vec<_> = (0..10)
                    .map(|_| env.step(&Action::Continuous(STILL.to_vec())).unwrap())
                    .collect();
                assert!(
                    steps.iter().all(|step| step.reward == 0.0)
                        && steps[9].status == Status::Truncated
                );
            }
        }
    }
}

#[test]
fn reaching_the_goal_terminates_with_a_reward() {
    let mut scenario =
        Scenario::of_task(Task::Stow, None).unwrap().with_goal("on_counter(red)").unwrap();
    scenario.start = vec![Predicate::Holding.of(&[1])];
    let mut env = Tabletop::new(scenario, Ending::AtGoal { time_limit: 30 }, 0).unwrap();
    let steps =
        std::iter::from_fn(|| env.step(&Action::Continuous(vec![0.0, 0.0, -0.5, 0.0, 0.1])).ok());
    let last = steps.last().unwrap();
    assert_eq!((last.reward, last.status), (1.0, Status::Terminated));
}

#[test]
fn an_observation_reads_back_as_the_scene_without_its_hidden_properties() {
    let env = tabletop(Task::Random, 16);
    let mut scene = env.scene().clone();
    let sight = Sight::read(&observe(&scene)).unwrap();
    scene.objects.iter_mut().for_each(|object| object.mass = sight.objects[0].mass);
    assert_eq!(
        (sight.hand, sight.drawer, sight.objects),
        (scene.hand, scene.furniture[0].drawer, scene.objects)
    );
    assert!(Sight::read(&[0.0; 20]).is_err());
}
