//! The skill runs that rules are learned from.

use anyhow::{Result, ensure};
use valuespace_planners::{Experience, Trajectory};
use valuespace_vfs::{GroundedSkills, Reading};

const MAX_LOGGED_RUNS: usize = 20_000;

/// [Snapped](Trajectory::snapped) trajectories among one set of objects.
#[derive(Clone, Debug)]
pub struct Log {
    /// Of the axes of `Z`, such as `stack(a, b)`. One that is never run is a fact to reason with.
    pub names: Vec<String>,
    pub trajectories: Vec<Trajectory>,
}

impl Log {
    /// As much of `experience` as rules need.
    pub fn of(experience: &Experience) -> Vec<Self> {
        let stride = experience.runs().div_ceil(MAX_LOGGED_RUNS);
        let log = |(grounded, all): &(GroundedSkills, Vec<&Trajectory>)| Self {
            names: grounded.names(),
            trajectories: all.iter().step_by(stride).map(|&it| it.clone()).collect(),
        };
        experience.groups().iter().map(log).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let count = self.names.len();
        for Trajectory { states, skills, .. } in &self.trajectories {
            ensure!(
                states.len() == skills.len() + 1,
                "{} skill runs need {} states, not {}",
                skills.len(),
                skills.len() + 1,
                states.len()
            );
            ensure!(
                states.iter().all(|state| state.len() >= count)
                    && skills.iter().all(|&it| it < count),
                "a trajectory does not fit its {count} skills"
            );
            let is_reading = |value: &f32| Reading::ALL.map(Reading::value).contains(value);
            ensure!(
                states.iter().flat_map(|state| &state[..count]).all(is_reading),
                "a trajectory has values other than 0, 0.5 and 1: snap it first"
            );
        }
        Ok(())
    }
}
