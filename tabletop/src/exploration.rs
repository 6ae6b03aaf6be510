use anyhow::Result;
use rand::RngExt;
use valuespace_agent::explore;
use valuespace_env::{Ending, Scenario, Tabletop};
use valuespace_gym::stream;
use valuespace_planners::Trajectory;

use crate::{Agent, Repertoire};

impl Agent {
    /// Trajectory `index` of a seed: up to `runs` random skills among those that read "can".
    pub fn explore(
        &self,
        repertoire: &Repertoire,
        scenario: &Scenario,
        runs: usize,
        seed: u64,
        index: u64,
    ) -> Result<Trajectory> {
        let rng = &mut stream(seed, "walk", index);
        let tabletop = Tabletop::new(scenario.clone(), Ending::Never, rng.random())?;
        let observation = tabletop.observation();
        let skills = self.skills_for(repertoire.clone(), &tabletop)?;
        explore(tabletop, observation, skills, runs, rng)
    }
}
