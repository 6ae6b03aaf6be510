//! What explains a method's scores: how its state moves, how well it foresees, and its map.

mod drift;
mod maps;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_env::{Observe, Scenario, Task};
use valuespace_gym::{Rng, derive_seed};
use valuespace_tabletop::Agent;
use valuespace_vfs::{Reading, Skills};

pub(crate) use self::maps::Maps;
use crate::conditions::Condition;
use crate::config::Config;
use crate::method::Method;
use crate::rollouts::{IMAGE_BLOCKS, Rollout, gather, scattered, training_scene};

const HORIZON: usize = 8;
const BINS: usize = 10;
const ROLLOUTS: usize = 300;
pub(crate) const EXAM_NAMES: [&str; 2] = ["No shift", "All shifts together"];

/// Rollouts that nothing was trained on, in the order of [`EXAM_NAMES`].
pub(crate) struct Exam([Vec<Rollout>; 2]);

impl Exam {
    pub fn new(agent: &Agent, config: &Config, seed: u64, threads: usize) -> Result<Self> {
        let (count, observe) = (config.scaled(ROLLOUTS, 4), config.observe);
        let seed = |index| derive_seed(seed, "exam", index);
        if observe == Observe::Pixels {
            let plain = Scenario::of_task(Task::Stow, Some(IMAGE_BLOCKS))?;
            let rollouts = gather(agent, observe, seed(0), count, threads, |rng| {
                scattered(plain.clone(), rng)
            })?;
            return Ok(Self([rollouts, Vec::new()]));
        }
        let shifted = Condition::all_shifts().scenario(Task::Stow, observe)?;
        Ok(Self([
            gather(agent, observe, seed(0), count, threads, training_scene)?,
            gather(agent, observe, seed(1), count, threads, |rng| scattered(shifted.clone(), rng))?,
        ]))
    }
}

/// Success on unshifted episodes of a seed of their own, partway through training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CurvePoint {
    pub updates: usize,
    pub episodes: usize,
    /// With `mpc` and with `policy`.
    pub successes: [usize; 2],
}

/// The runs whose predicted chance of success fell in one tenth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bin {
    pub runs: usize,
    pub expected_successes: f32,
    pub successes: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnostics {
    pub learning: Vec<CurvePoint>,
    /// For each nuisance: how far it moves the state, over how far a successful run does.
    pub drift: Vec<(String, f32)>,
    /// For each exam. Empty where values are not chances.
    pub calibration: [Vec<Bin>; 2],
    /// For each exam: the share of outcomes that the model has wrong after 1, 2, … skills.
    pub model_error: [Vec<f32>; 2],
    /// In the image track: the mean change in a value when only the look changes.
    pub value_drift: Option<f32>,
}

impl Diagnostics {
    pub fn new(
        method: &Method,
        Exam(exams): &Exam,
        learning: Vec<CurvePoint>,
        rng: &mut Rng,
    ) -> Result<Self> {
        let [plain, shifted] = exams;
        let drift = drift::of_states(method, plain, rng)?;
        // Single pictures cannot show what a method would remember, which the other two need.
        if plain[0].is_pictured() {
            let value_drift = Some(drift::of_values(method, plain, rng)?);
            return Ok(Self { drift, value_drift, ..Self::default() });
        }
        Ok(Self {
            learning,
            drift,
            value_drift: None,
            calibration: [calibration(method, plain)?, calibration(method, shifted)?],
            model_error: [model_error(method, plain)?, model_error(method, shifted)?],
        })
    }
}

fn calibration(method: &Method, rollouts: &[Rollout]) -> Result<Vec<Bin>> {
    let mut bins = vec![Bin::default(); BINS];
    for rollout in rollouts {
        let skills = method.skills(rollout.blocks)?;
        for (run, &skill) in
            rollout.skills.iter().enumerate().filter(|&(run, &it)| !rollout.outcomes[run][it])
        {
            let values =
                method.perception.perceive(skills.grounded(), &rollout.observations[run])?.values;
            let Some(chance) = method.perception.scale().chance(values[skill]) else {
                return Ok(Vec::new());
            };
            let bin = &mut bins[((chance * BINS as f32) as usize).min(BINS - 1)];
            bin.runs += 1;
            bin.expected_successes += chance;
            bin.successes += usize::from(rollout.successes[run]);
        }
    }
    Ok(bins)
}

/// The model is given one real state and the skills that followed.
fn model_error(method: &Method, rollouts: &[Rollout]) -> Result<Vec<f32>> {
    let (mut errors, mut count) = (vec![0.0; HORIZON], 0.0);
    for rollout in rollouts {
        let skills = method.skills(rollout.blocks)?;
        let mut model = method.model(skills.grounded())?;
        for start in [0, rollout.skills.len() - HORIZON] {
            let perceived =
                method.perception.perceive(skills.grounded(), &rollout.observations[start])?;
            let mut state = model.canonical(&perceived.state());
            for (run, error) in (start..).zip(&mut errors) {
                state = model.predict(&state, rollout.skills[run])?.state;
                let truth = &rollout.outcomes[run + 1];
                let is_wrong =
                    |&(&holds, &value): &(&bool, &f32)| holds != (value == Reading::Done.value());
                *error +=
                    truth.iter().zip(&state).filter(is_wrong).count() as f32 / truth.len() as f32;
            }
            count += 1.0;
        }
    }
    Ok(errors.into_iter().map(|error| error / count).collect())
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}
