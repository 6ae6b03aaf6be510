use anyhow::Result;
use rand::RngExt;
use valuespace_env::{Ending, Scenario, Tabletop};
use valuespace_gym::stream;
use valuespace_planners::{Trajectory, wander};
use valuespace_vfs::SkillEnv;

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
        let mut env = SkillEnv::new(tabletop, skills);
        let values = env.resume(observation)?;
        wander(&mut env, values, runs, 0.0, rng)
    }
}
