//! Real skill runs, seen only as values: all that the model and the policy learn from.

use anyhow::{Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;
use valuespace_vfs::{GroundedSkills, Reading, Schema, SkillSet};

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
    pub(crate) latent_width: usize,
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
        let mut trajectories = Vec::from_iter(trajectories);
        trajectories.sort_by_key(|trajectory| trajectory.objects);
        let group = |peers: &[&'a Trajectory]| {
            let objects = (0..peers[0].objects).map(|object| object.to_string()).collect();
            Ok((GroundedSkills::new(schemas.to_vec(), objects)?, peers.to_vec()))
        };
        let groups = trajectories.chunk_by(|a, b| a.objects == b.objects).map(group);
        Self::of_groups(groups.collect::<Result<_>>()?, latent_width)
    }

    /// For typed objects: the trajectories among each set of skills.
    pub fn of_groups(
        mut groups: Vec<(GroundedSkills, Vec<&'a Trajectory>)>,
        latent_width: usize,
    ) -> Result<Self> {
        groups.iter_mut().for_each(|(_, peers)| peers.retain(|it| !it.skills.is_empty()));
        groups.retain(|(_, peers)| !peers.is_empty());
        ensure!(
            !groups.is_empty(),
            "there are no skill runs to learn from: no skill's value ever read \"can\""
        );
        let mut runs = Vec::new();
        for (group, (grounded, peers)) in groups.iter().enumerate() {
            let (count, objects) = (grounded.len(), grounded.objects().len());
            for (index, Trajectory { states, skills, .. }) in peers.iter().enumerate() {
                let fits = states.len() == skills.len() + 1
                    && states.iter().all(|it| it.len() == count + latent_width * (1 + objects))
                    && skills.iter().all(|&skill| skill < count);
                ensure!(fits, "a trajectory does not fit the {count} skills of {objects} objects");
                runs.extend((0..skills.len()).map(|step| [group, index, step]));
            }
        }
        Ok(Self { groups, runs, favourite: None, latent_width })
    }

    /// Makes a policy spend half of its learning on the goal that this schema, which takes no
    /// objects, is done.
    pub fn favouring(self, favourite: Option<usize>) -> Self {
        Self { favourite, ..self }
    }

    /// The trajectories, in one group for each set of objects.
    pub fn groups(&self) -> &[(GroundedSkills, Vec<&'a Trajectory>)] {
        &self.groups
    }

    pub(crate) fn schemas(&self) -> &[Schema] {
        self.groups[0].0.schemas()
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
