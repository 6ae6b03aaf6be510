//! `cargo bench`: physics, the vector env, the camera, a network update, values and decisions.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use rand::RngExt;
use valuespace::agent::{Agent, Episode, Event, PlannerKind, Settings, ValueKind};
use valuespace::env::{Camera, Ending, Predicate, Scenario, Tabletop, Task};
use valuespace::gym::{Action, Env, Start, VectorEnv, stream};
use valuespace::nn::{Conv, Design, Head, Learner, Mlp, loss, update_together};
use valuespace::planners::{Memory, Query};
use valuespace::symbolic::Problem;
use valuespace::vfs::{Skills, Values};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EPISODE_STEPS: u64 = 60;

fn tabletop(scenario: &Scenario) -> Tabletop {
    Tabletop::new(scenario.clone(), Ending::Never, 0).unwrap()
}

fn scenario(task: Task, blocks: usize, distractors: usize) -> Scenario {
    Scenario::of_task(task, Some(blocks)).unwrap().with_distractors(distractors).unwrap()
}

/// Control steps per second through `Env`, with resets and observations included.
fn physics(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("physics");
    group.throughput(Throughput::Elements(EPISODE_STEPS));
    for (blocks, distractors) in [(3, 0), (8, 0), (10, 16)] {
        for is_shaking in [false, true] {
            let mut scenario = scenario(Task::Stow, blocks, distractors);
            scenario.start.extend(is_shaking.then_some(Predicate::Holding.of(&[0])));
            let (mut env, mut rng) = (tabletop(&scenario), stream(0, "bench", 0));
            let name = format!(
                "{}/{} objects",
                if is_shaking { "shaking" } else { "random" },
                blocks + distractors
            );
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    env.reset(Start::UNSEEDED).unwrap();
                    for step in 0..EPISODE_STEPS {
                        let side = if step % 4 < 2 { 1.0 } else { -1.0 };
                        let action = if is_shaking {
                            Action::Continuous(vec![side, -side, 0.2, side, -1.0])
                        } else {
                            env.action_space().sample(&mut rng)
                        };
                        env.step(&action).unwrap();
                    }
                });
            });
        }
    }
}

fn vector_env(criterion: &mut Criterion) {
    const ENVS: usize = 64;
    let mut group = criterion.benchmark_group("vector env");
    group.throughput(Throughput::Elements(ENVS as u64 * EPISODE_STEPS)).sample_size(20);
    for threads in [1, 2] {
        let envs =
            (0..ENVS).map(|_| Box::new(tabletop(&scenario(Task::Stow, 3, 0))) as Box<dyn Env>);
        let (mut envs, mut rng) =
            (VectorEnv::new(envs.collect(), threads).unwrap(), stream(0, "bench", 0));
        group.bench_function(format!("{threads} threads"), |bencher| {
            bencher.iter(|| {
                envs.reset(&[(); ENVS].map(|()| Some(Start::seeded(rng.random())))).unwrap();
                for _ in 0..EPISODE_STEPS {
                    envs.step((0..ENVS).map(|_| envs.action_space().sample(&mut rng)).collect())
                        .unwrap();
                }
            });
        });
    }
}

/// Frames of a real episode, with colour, depth and ids.
fn camera(criterion: &mut Criterion) {
    let (agent, mut group) = (Agent::embedded().unwrap(), criterion.benchmark_group("camera"));
    group.throughput(Throughput::Elements(1));
    for (side, blocks, distractors) in [(64, 2, 0), (64, 10, 16), (128, 2, 0), (512, 2, 0)] {
        let scenario = scenario(Task::Stow, blocks, distractors);
        let mut episode = Episode::new(&agent, &scenario, Settings::default(), 0).unwrap();
        let mut scenes = Vec::new();
        while !matches!(episode.advance().unwrap(), Event::Ended(_)) {
            scenes.push(episode.scene().clone());
        }
        let mut scenes = scenes.iter().cycle();
        group.bench_function(format!("{side} px, {} objects", blocks + distractors), |bencher| {
            bencher.iter(|| Camera::default().render(scenes.next().unwrap(), side, side).unwrap());
        });
    }
}

/// A batch of 256 at the sizes of an actor, a value network and the one-step model.
fn network_update(criterion: &mut Criterion) {
    let (mut rng, mut group) = (stream(0, "bench", 0), criterion.benchmark_group("update"));
    for [inputs, first, second, outputs] in [[60, 128, 128, 5], [95, 128, 128, 2], [78, 96, 64, 3]]
    {
        let mut learner = Learner::new(Mlp::new(inputs, &[first, second], outputs, &mut rng));
        let [rows, targets] = [inputs, outputs].map(|width| {
            (0..256 * width).map(|_| rng.random_range(-1f32..1.0)).collect::<Vec<_>>()
        });
        group.bench_function(format!("{inputs}-{first}-{second}-{outputs}"), |bencher| {
            bencher.iter(|| {
                learner
                    .update(rows.clone(), 1e-5, |out| loss::squared_error(out, targets.clone()))
                    .unwrap()
            });
        });
    }
}

/// One step of Adam through three convolutions, on 64 images.
fn convolution(criterion: &mut Criterion) {
    const fn halving(outputs: usize) -> Conv {
        Conv { kernel: 4, stride: 2, outputs }
    }
    const CONVS: [[Conv; 3]; 2] =
        [[halving(32), halving(64), halving(64)], [halving(32), halving(48), halving(64)]];
    let (mut rng, mut group) = (stream(0, "bench", 0), criterion.benchmark_group("convolution"));
    for (side, convs) in [64, 24].into_iter().zip(&CONVS) {
        let design = Design { side, channels: 3, convs, extras: 0, head: Head::Flat(&[16]) };
        let mut learner = Learner::new(design.untrained(&mut rng));
        let [images, targets] = [3 * side * side, 16]
            .map(|width| (0..64 * width).map(|_| rng.random_range(-1f32..1.0)).collect::<Vec<_>>());
        group.throughput(Throughput::Elements(64)).bench_function(
            format!("{side} px"),
            |bencher| {
                bencher.iter(|| {
                    let loss = |[net]: [&_; 1]| {
                        loss::squared_error(
                            &design.forward(net, images.clone(), Vec::new())?,
                            targets.clone(),
                        )
                    };
                    update_together([&mut learner], 1e-5, loss).unwrap()
                });
            },
        );
    }
}

/// The first decision of an episode is the slowest, since nothing has been predicted yet.
fn decisions(criterion: &mut Criterion) {
    let agent = Agent::embedded().unwrap();
    for (name, scenario) in [
        ("swap, 2 blocks", scenario(Task::Swap, 2, 0)),
        ("rearrange, 10 blocks", scenario(Task::Rearrange, 10, 0)),
    ] {
        let env = tabletop(&scenario);
        let mut skills = agent.repertoire(ValueKind::Outcome, scenario.block_names()).unwrap();
        let (observation, goal) = (env.observation(), skills.goal(&env.problem().goal).unwrap());
        let mut group = criterion.benchmark_group(name);
        group.sample_size(20).bench_function("values", |bencher| {
            bencher.iter(|| skills.values(&observation).unwrap())
        });
        let query = Query {
            state: &skills.values(&observation).unwrap(),
            goal: &goal,
            memory: &Memory::default(),
        };
        for kind in PlannerKind::ALL {
            let fresh = || agent.planner(kind, &skills).unwrap();
            group.bench_function(kind.name(), |bencher| {
                bencher.iter_batched(
                    fresh,
                    |mut planner| planner.plan(query, &mut stream(0, "bench", 0)).unwrap(),
                    BatchSize::SmallInput,
                );
            });
        }
    }
}

/// The whole plan for more blocks than fit on the table, from the problem's names onwards.
fn sketch(criterion: &mut Criterion) {
    let agent = Agent::embedded().unwrap();
    let blocks: Vec<String> = (0..50).map(|block| format!("b{block}")).collect();
    let names = agent.repertoire(ValueKind::Outcome, blocks.clone()).unwrap().grounded().names();
    let [done, goal] = ["place_on_counter", "place_in_drawer"].map(|skill| {
        let each = blocks.iter().map(|block| format!("{skill}({block})"));
        each.chain(["close_drawer".into()]).collect::<Vec<_>>()
    });
    let problem = Problem::named(names, &done, &[], &goal).unwrap();
    let theory = agent.strategy(ValueKind::Outcome).theory().unwrap();
    criterion.bench_function("sketch/tidy, 50 blocks", |bencher| {
        bencher.iter(|| theory.solve_by_sketch(&problem).unwrap().unwrap());
    });
}

criterion_group!(
    benches,
    sketch,
    physics,
    vector_env,
    camera,
    network_update,
    convolution,
    decisions
);
criterion_main!(benches);
