//! Relearns an agent's model-free policies, and keeps all else.

use anyhow::Result;
use valuespace_gym::{parallel_map, stream};
use valuespace_planners::PolicyLearner;

use super::schedule::{Stage, schedule};
use super::strategies::Explorer;
use super::{Recipe, Step};
use crate::agent::{Agent, SPACES};
use crate::exploration::{Explored, experience};
use crate::manifest::Provenance;
use crate::starts::SceneSource;

impl Agent {
    /// It follows the steps of a whole run that the policies need, which take a few minutes.
    pub fn with_new_policies(mut self, recipe: &Recipe, threads: usize) -> Result<Self> {
        recipe.check()?;
        let source = SceneSource::new(recipe.scenario.clone().map(|(_, scenario)| scenario));
        let (library, rng) = (&self.library, &mut stream(recipe.seed, "weights", 0));
        let mut jobs = Vec::new();
        for (space, strategy) in SPACES.into_iter().zip(&mut self.strategies) {
            let vocabulary = library.vocabulary(space.0, space.1);
            let learner = PolicyLearner::new(&vocabulary.schemas(), 0, rng);
            jobs.extend(
                strategy.policy.as_mut().map(|policy| (space, policy, learner, Vec::new())),
            );
        }
        for (index, work) in schedule(recipe).into_iter().enumerate() {
            let step = Step::new(recipe, index, work, threads);
            match work.stage {
                Stage::Explore(kind) => {
                    for (space, .., explored) in jobs.iter_mut().filter(|job| job.0.1 == kind) {
                        explored.extend(Explorer::new(library, &source, *space).explore(step)?);
                    }
                }
                Stage::FitStrategists => {
                    parallel_map(
                        threads,
                        jobs.iter_mut().enumerate(),
                        |(job, (space, _, learner, explored))| {
                            let experience =
                                experience(&library.vocabulary(space.0, space.1), explored)?;
                            learner.fit(&experience, step.amount, step.rate(), &mut step.rng(job))
                        },
                    )?;
                }
                _ => {}
            }
        }
        let runs = jobs.iter().flat_map(|job| &job.3).map(Explored::runs).sum();
        jobs.into_iter().for_each(|(_, policy, learner, _)| *policy = learner.net().clone().into());
        let command = recipe.command() + " --policy";
        self.provenance.policy =
            Some(Provenance { command, steps: runs, ..recipe.provenance() }.into());
        Ok(self)
    }
}
