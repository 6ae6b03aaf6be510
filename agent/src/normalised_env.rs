//! Envs as PPO sees them: normalised by what random actions show, and then by what it meets itself.

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use rand::RngExt;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};

use super::normaliser::Normaliser;

const RANDOM_EPISODES: usize = 32;
const RANDOM_STEPS: usize = 128;
/// Of the observations of random actions, one in this many is kept.
const RANDOM_STRIDE: usize = 4;
/// About this many are kept between two updates, and as many again that were clipped.
const KEPT: usize = 1024;
pub(super) const MOST_KEPT: usize = RANDOM_EPISODES * RANDOM_STEPS / RANDOM_STRIDE + 2 * KEPT;
/// In spreads. It keeps training stable until an update takes in a range that is new.
const CLIP: f32 = 40.0;

/// What one env shares with the [`Normalising`] that made it.
struct Shared {
    normaliser: Arc<Normaliser>,
    seen: Vec<Vec<f32>>,
}

pub(super) struct Normalising {
    pub normaliser: Normaliser,
    bounds: Bounds,
    at_random: Vec<Vec<f32>>,
    shared: Vec<Arc<Mutex<Shared>>>,
}

impl Normalising {
    /// Takes random actions in the first of `envs`, and wraps them all. They are to take about
    /// `steps` steps together between updates.
    pub fn new(envs: &mut Vec<Box<dyn Env>>, steps: usize, rng: &mut Rng) -> Result<Self> {
        let (bounds, at_random) =
            (envs[0].observation_space(), act_at_random(envs[0].as_mut(), rng)?);
        let normaliser = Normaliser::fit(&at_random, &bounds);
        let (first, room) = (Arc::new(normaliser.clone()), (2 * KEPT).div_ceil(envs.len()));
        let mut all = Vec::new();
        let wrap = |env| {
            let shared =
                Arc::new(Mutex::new(Shared { normaliser: first.clone(), seen: Vec::new() }));
            all.push(shared.clone());
            Box::new(Normalised { env, shared, room, stride: steps.div_ceil(KEPT), count: 0 }) as _
        };
        *envs = envs.drain(..).map(wrap).collect();
        Ok(Self { normaliser, bounds, at_random, shared: all })
    }

    /// Rescales the entries that have shown another range since the last update.
    pub fn update(&mut self) {
        let seen =
            Vec::from_iter(self.shared.iter().flat_map(|it| std::mem::take(&mut lock(it).seen)));
        let rows = Vec::from_iter(self.at_random.iter().chain(&seen));
        self.normaliser.update(&Normaliser::fit(&rows, &self.bounds));
        let normaliser = Arc::new(self.normaliser.clone());
        self.shared.iter().for_each(|it| lock(it).normaliser = normaliser.clone());
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().expect("nothing panics while it is held")
}

fn act_at_random(env: &mut dyn Env, rng: &mut Rng) -> Result<Vec<Vec<f32>>> {
    let mut seen = Vec::new();
    for _ in 0..RANDOM_EPISODES {
        let grade = if env.has_graded_starts() { rng.random() } else { 1.0 };
        seen.push(env.reset(Start { seed: Some(rng.random()), grade })?);
        for count in 1..RANDOM_STEPS {
            let Step { observation, status, .. } = env.step(&env.action_space().sample(rng))?;
            if status != Status::Running || count.is_multiple_of(RANDOM_STRIDE) {
                seen.push(observation);
            }
            if status != Status::Running {
                break;
            }
        }
    }
    Ok(seen)
}

struct Normalised {
    env: Box<dyn Env>,
    shared: Arc<Mutex<Shared>>,
    /// It keeps every `stride`-th observation, and at most `room`.
    room: usize,
    stride: usize,
    count: usize,
}

impl Normalised {
    fn normalised(&mut self, plain: Vec<f32>) -> Vec<f32> {
        let (mut shared, mut entries) = (lock(&self.shared), plain.clone());
        shared.normaliser.apply(&mut entries);
        self.count += 1;
        let is_due =
            self.count.is_multiple_of(self.stride) || entries.iter().any(|it| it.abs() > CLIP);
        if is_due && shared.seen.len() < self.room {
            shared.seen.push(plain);
        }
        entries.iter_mut().for_each(|entry| *entry = entry.clamp(-CLIP, CLIP));
        entries
    }
}

impl Env for Normalised {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.env.observation_space().size(), -CLIP, CLIP)
    }

    fn action_space(&self) -> ActionSpace {
        self.env.action_space()
    }

    fn has_graded_starts(&self) -> bool {
        self.env.has_graded_starts()
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        let observation = self.env.reset(start)?;
        Ok(self.normalised(observation))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let step = self.env.step(action)?;
        Ok(Step { observation: self.normalised(step.observation), ..step })
    }
}
