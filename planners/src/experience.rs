//! Real skill runs, seen only as values: all that the model and the policy learn from.

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Action, Env, Rng, Start, Status};
use valuespace_vfs::{
    Estimator, GroundedSkills, Reading, Schema, SkillEnv, SkillSet, Skills, Values,
};

/// One episode of random skills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    pub objects: usize,
    /// Values and then any latent, before the first skill and after each. To be learned from, the
    /// values must be [snapped](Self::snapped).
    pub states: Vec<Vec<f32>>,
    pub skills: Vec<usize>,
}

impl Trajectory {
    pub fn snapped(mut self, skills: &dyn SkillSet) -> Self {
        for state in &mut self.states {
            let values = &mut state[..skills.grounded().len()];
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
) -> Result<Trajectory> {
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
) -> Result<Trajectory> {
    let (grounded, scale) = (env.skills().grounded().clone(), env.skills().scale());
    let mut trajectory = Trajectory {
        objects: grounded.objects().len(),
        states: vec![[values, env.latent()?].concat()],
        skills: Vec::new(),
    };
    // Each trajectory has its own weights, so that some go far in one direction.
    let weights: Vec<f32> =
        grounded.schemas().iter().map(|_| rng.random_range(0.2f32..1.0).powi(2)).collect();
    while trajectory.skills.len() < runs {
        let values = &scale.snap(&trajectory.states[trajectory.skills.len()][..grounded.len()]);
        let mut afforded: Vec<usize> = afforded(values).collect();
        if wild > 0.0 && (afforded.is_empty() || rng.random_bool(wild)) {
            let can_run = |&skill: &usize| env.skills().stop_rule(skill).max_steps > 0;
            afforded = (0..grounded.len())
                .filter(|&skill| values[skill] < Reading::Done.value())
                .filter(can_run)
                .collect();
        }
        let weight = |&skill: &usize| {
            weights[grounded[skill].schema]
                / afforded
                    .iter()
                    .filter(|&&other| grounded[other].schema == grounded[skill].schema)
                    .count() as f32
        };
        let Ok(&skill) = afforded.choose_weighted(rng, weight) else { break };
        let step = env.step(&Action::Discrete(skill))?;
        trajectory.skills.push(skill);
        trajectory.states.push([step.observation, env.latent()?].concat());
        if step.status != Status::Running {
            break;
        }
    }
    Ok(trajectory)
}

/// The skills that read "can" in a snapped state.
pub(crate) fn afforded(state: &[f32]) -> impl Iterator<Item = usize> {
    (0..state.len()).filter(|&skill| state[skill] == Reading::Can.value())
}

/// Trajectories, ready to be sampled.
pub struct Experience<'a> {
    /// The trajectories with at least one run, grouped with the axes for their number of objects.
    groups: Vec<(GroundedSkills, Vec<&'a Trajectory>)>,
    /// The group, the trajectory in it and the step of every run.
    runs: Vec<[usize; 3]>,
    pub(crate) favourite: Option<usize>,
}

/// One run, with its surroundings.
pub(crate) struct Transition<'a> {
    pub grounded: &'a GroundedSkills,
    pub before: &'a [f32],
    pub skill: usize,
    /// The next state and all later ones.
    pub after: &'a [Vec<f32>],
    /// Every trajectory with as many objects.
    pub peers: &'a [&'a Trajectory],
}

impl<'a> Experience<'a> {
    /// `latent_width` is the width of a slot of the states' latents, or 0 if they have none.
    pub fn new(
        schemas: &[Schema],
        latent_width: usize,
        trajectories: &'a [Trajectory],
    ) -> Result<Self> {
        let mut trajectories: Vec<&Trajectory> =
            trajectories.iter().filter(|trajectory| !trajectory.skills.is_empty()).collect();
        ensure!(
            !trajectories.is_empty(),
            "there are no skill runs to learn from: no skill's value ever read \"can\""
        );
        trajectories.sort_by_key(|trajectory| trajectory.objects);
        let (mut groups, mut runs) = (Vec::new(), Vec::new());
        for peers in trajectories.chunk_by(|a, b| a.objects == b.objects) {
            let objects = (0..peers[0].objects).map(|object| object.to_string()).collect();
            let grounded = GroundedSkills::new(schemas.to_vec(), objects)?;
            for (index, trajectory) in peers.iter().enumerate() {
                let length = grounded.len() + latent_width * (1 + trajectory.objects);
                let fits = trajectory.states.len() == trajectory.skills.len() + 1
                    && trajectory.states.iter().all(|state| state.len() == length)
                    && trajectory.skills.iter().all(|&skill| skill < grounded.len());
                ensure!(
                    fits,
                    "a trajectory does not fit the {} skills of {} objects",
                    grounded.len(),
                    trajectory.objects
                );
                runs.extend((0..trajectory.skills.len()).map(|step| [groups.len(), index, step]));
            }
            groups.push((grounded, peers.to_vec()));
        }
        Ok(Self { groups, runs, favourite: None })
    }

    /// Makes a policy spend half of its learning on the goal that this one skill is done.
    pub fn favouring(self, favourite: Option<usize>) -> Self {
        Self { favourite, ..self }
    }

    /// The trajectories, in one group for each set of objects.
    pub fn groups(&self) -> &[(GroundedSkills, Vec<&'a Trajectory>)] {
        &self.groups
    }

    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    pub(crate) fn sample(&self, rng: &mut Rng) -> Transition<'_> {
        let [group, trajectory, step] = self.runs[rng.random_range(0..self.runs.len())];
        let (grounded, peers) = &self.groups[group];
        let trajectory = peers[trajectory];
        Transition {
            grounded,
            before: &trajectory.states[step],
            skill: trajectory.skills[step],
            after: &trajectory.states[step + 1..],
            peers,
        }
    }
}
