//! `cargo bench --bench pick`: the time that PPO takes on two threads until `pick` works 95% of the
//! time. It prints JSON with the seconds of each seed, and the settings for a peer to copy.

use std::time::Instant;

use anyhow::{Result, bail};
use valuespace::agent::{Practice, SKILLS, SkillDef};
use valuespace::gym::{Env, Start, Status, VectorEnv, stream};
use valuespace::skills::{Actor, Ppo, PpoConfig};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEEDS: u64 = 5;
const ENVS: usize = 64;
/// The steps over which the learning rate decays, and those between two tests.
const SCHEDULE: usize = 600_000;
const TEST_INTERVAL: usize = 20_480;
const TEST_EPISODES: u64 = 400;

fn success(actor: &Actor, skill: &'static SkillDef) -> Result<f32> {
    let (mut env, mut rewards) = (Practice::new(skill), 0.0);
    for seed in 0..TEST_EPISODES {
        let mut step = env.reset(Start::seeded(seed)).and_then(|it| env.step(&actor.act(&it)?))?;
        while step.status == Status::Running {
            step = env.step(&actor.act(&step.observation)?)?;
        }
        rewards += step.reward;
    }
    Ok(rewards / TEST_EPISODES as f32)
}

/// The seconds of training, without those of the tests.
fn seconds_to_learn(skill: &'static SkillDef, config: PpoConfig, seed: u64) -> Result<f64> {
    let envs = (0..ENVS).map(|_| Box::new(Practice::new(skill)) as Box<dyn Env>);
    let (mut envs, mut rng) = (VectorEnv::new(envs.collect(), 2)?, stream(seed, "pick", 0));
    let mut ppo = Ppo::new(config, envs.observation_space().size(), envs.action_space(), &mut rng);
    let mut seconds = 0.0;
    while ppo.steps() < 3 * SCHEDULE {
        let began = Instant::now();
        ppo.train(&mut envs, ppo.steps() + TEST_INTERVAL, &mut rng)?;
        seconds += began.elapsed().as_secs_f64();
        if success(&ppo.actor(), skill)? >= 0.95 {
            return Ok(seconds);
        }
    }
    bail!("with seed {seed}, `{}` did not reach 95%", skill.name)
}

fn main() -> Result<()> {
    let pick = SKILLS.iter().find(|skill| skill.name == "pick").expect("it is a skill");
    let config = pick.ppo_config(SCHEDULE);
    let seconds = (0..SEEDS).map(|seed| seconds_to_learn(pick, config.clone(), seed));
    let report = serde_json::json!({
        "seconds": seconds.collect::<Result<Vec<_>>>()?,
        "envs": ENVS,
        "test_interval": TEST_INTERVAL,
        "test_episodes": TEST_EPISODES,
        "ppo": config,
    });
    println!("{report}");
    Ok(())
}
