//! Real skill runs, seen only as values: all that the model and the policy learn from.

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Action, Env, Rng, Start, Status};
use valuespace_vfs::{Axes, Family, Reading, SkillEnv, SkillSet};

use crate::Log;

const MAX_LOGGED_RUNS: usize = 20_000;

/// One episode of random skills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Walk {
    pub objects: usize,
    /// Values and then any code, before the first skill and after each. To be learned from, the
    /// values must be [snapped](Self::snapped).
    pub states: Vec<Vec<f32>>,
    pub skills: Vec<usize>,
}

impl Walk {
    pub fn snapped(mut self, skills: &dyn SkillSet) -> Self {
        for state in &mut self.states {
            let values = &mut state[..skills.axes().len()];
            values.copy_from_slice(&skills.scale().snap(values));
        }
        self
    }
}

/// Runs up to `runs` random skills among those whose values read "can". A `wild` share is drawn
/// from those that read "cannot" too.
pub fn explore<E: Env>(
    env: &mut SkillEnv<E>,
    runs: usize,
    wild: f64,
    rng: &mut Rng,
) -> Result<Walk> {
    let values = env.reset(Start::seeded(rng.random()))?;
    wander(env, values, runs, wild, rng)
}

/// Like [`explore`], from where the env is now. `values` are those there.
pub fn wander<E: Env>(
    env: &mut SkillEnv<E>,
    values: Vec<f32>,
    runs: usize,
    wild: f64,
    rng: &mut Rng,
) -> Result<Walk> {
    let (axes, scale) = (env.skills().axes().clone(), env.skills().scale());
    let mut walk = Walk {
        objects: axes.objects().len(),
        states: vec![[values, env.code()?].concat()],
        skills: Vec::new(),
    };
    // Each walk has its own tastes, so that some go far in one direction.
    let tastes: Vec<f32> =
        axes.families().iter().map(|_| rng.random_range(0.2f32..1.0).powi(2)).collect();
    while walk.skills.len() < runs {
        let values = &scale.snap(&walk.states[walk.skills.len()][..axes.len()]);
        let mut afforded: Vec<usize> = afforded(values).collect();
        if wild > 0.0 && (afforded.is_empty() || rng.random_bool(wild)) {
            let can_run = |&skill: &usize| env.skills().stop_rule(skill).max_steps > 0;
            afforded = (0..axes.len())
                .filter(|&skill| values[skill] < Reading::Done.value())
                .filter(can_run)
                .collect();
        }
        let weight = |&skill: &usize| {
            tastes[axes[skill].family]
                / afforded.iter().filter(|&&other| axes[other].family == axes[skill].family).count()
                    as f32
        };
        let Ok(&skill) = afforded.choose_weighted(rng, weight) else { break };
        let step = env.step(&Action::Discrete(skill))?;
        walk.skills.push(skill);
        walk.states.push([step.observation, env.code()?].concat());
        if step.status != Status::Running {
            break;
        }
    }
    Ok(walk)
}

/// The skills that read "can" in a snapped state.
pub(crate) fn afforded(state: &[f32]) -> impl Iterator<Item = usize> {
    (0..state.len()).filter(|&skill| state[skill] == Reading::Can.value())
}

/// Walks, ready to be sampled.
pub struct Experience<'a> {
    /// The walks with at least one run, grouped with the axes for their number of objects.
    groups: Vec<(Axes, Vec<&'a Walk>)>,
    /// The group, the walk in it and the step of every run.
    runs: Vec<[usize; 3]>,
    pub(crate) favourite: Option<usize>,
}

/// One run, with its surroundings.
pub(crate) struct Transition<'a> {
    pub axes: &'a Axes,
    pub before: &'a [f32],
    pub skill: usize,
    /// The next state and all later ones.
    pub after: &'a [Vec<f32>],
    /// Every walk with as many objects.
    pub peers: &'a [&'a Walk],
}

impl<'a> Experience<'a> {
    /// `code_width` is the width of a slot of the states' codes, or 0 if they have none.
    pub fn new(families: &[Family], code_width: usize, walks: &'a [Walk]) -> Result<Self> {
        let mut walks: Vec<&Walk> = walks.iter().filter(|walk| !walk.skills.is_empty()).collect();
        ensure!(
            !walks.is_empty(),
            "there are no skill runs to learn from: no skill's value ever read \"can\""
        );
        walks.sort_by_key(|walk| walk.objects);
        let (mut groups, mut runs) = (Vec::new(), Vec::new());
        for peers in walks.chunk_by(|a, b| a.objects == b.objects) {
            let objects = (0..peers[0].objects).map(|object| object.to_string()).collect();
            let axes = Axes::new(families.to_vec(), objects)?;
            for (index, walk) in peers.iter().enumerate() {
                let length = axes.len() + code_width * (1 + walk.objects);
                let fits = walk.states.len() == walk.skills.len() + 1
                    && walk.states.iter().all(|state| state.len() == length)
                    && walk.skills.iter().all(|&skill| skill < axes.len());
                ensure!(
                    fits,
                    "a walk does not fit the {} skills of {} objects",
                    axes.len(),
                    walk.objects
                );
                runs.extend((0..walk.skills.len()).map(|step| [groups.len(), index, step]));
            }
            groups.push((axes, peers.to_vec()));
        }
        Ok(Self { groups, runs, favourite: None })
    }

    /// Makes a policy spend half of its learning on the goal that this one skill is done.
    pub fn favouring(self, favourite: Option<usize>) -> Self {
        Self { favourite, ..self }
    }

    /// As much of it as rules need, with objects named by number.
    pub fn logs(&self) -> Vec<Log> {
        let stride = self.runs.len().div_ceil(MAX_LOGGED_RUNS);
        let log = |(axes, walks): &(Axes, Vec<&Walk>)| Log {
            names: axes.names(),
            walks: walks.iter().step_by(stride).map(|&walk| walk.clone()).collect(),
        };
        self.groups.iter().map(log).collect()
    }

    pub(crate) fn sample(&self, rng: &mut Rng) -> Transition<'_> {
        let [group, walk, step] = self.runs[rng.random_range(0..self.runs.len())];
        let (axes, peers) = &self.groups[group];
        let walk = peers[walk];
        Transition {
            axes,
            before: &walk.states[step],
            skill: walk.skills[step],
            after: &walk.states[step + 1..],
            peers,
        }
    }
}
