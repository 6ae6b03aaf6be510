//! Relearns an agent's model-free policies, and keeps all else.

use anyhow::Result;
use valuespace_gym::{parallel_map, stream};
use valuespace_planners::{Experience, PolicyLearner};

use super::schedule::{Stage, schedule};
use super::skills::trajectories;
use super::{Recipe, Step};
use crate::catalogue::schemas;
use crate::starts::SceneSource;
use crate::{Agent, Provenance, ValueKind};

impl Agent {
    /// It follows the steps of a whole run that the policies need, which take a few minutes.
    pub fn with_new_policies(mut self, recipe: &Recipe, threads: usize) -> Result<Self> {
        recipe.check()?;
        let source = SceneSource::new(recipe.scenario.clone().map(|(_, scenario)| scenario));
        let rng = &mut stream(recipe.seed, "weights", 0);
        let mut learners =
            ValueKind::ALL.map(|_| (Vec::new(), PolicyLearner::new(&schemas(), 0, rng)));
        for (index, work) in schedule(recipe).into_iter().enumerate() {
            let step = Step::new(recipe, index, work, threads);
            match work.stage {
                Stage::Explore(kind) => {
                    learners[kind as usize].0.extend(trajectories(
                        &self.skills,
                        &source,
                        kind,
                        step,
                    )?);
                }
                Stage::FitStrategists => {
                    parallel_map(
                        threads,
                        learners.iter_mut().enumerate(),
                        |(job, (trajectories, learner))| {
                            let experience = Experience::new(&schemas(), 0, trajectories)?;
                            learner.fit(&experience, step.amount, step.rate(), &mut step.rng(job))
                        },
                    )?;
                }
                _ => {}
            }
        }
        let runs = learners
            .iter()
            .flat_map(|(trajectories, _)| trajectories)
            .map(|trajectory| trajectory.skills.len())
            .sum();
        for (strategy, (_, learner)) in self.strategies.iter_mut().zip(learners) {
            strategy.policy = Some(learner.net().clone().into());
        }
        let command = recipe.command() + " --policy";
        self.provenance.policy =
            Some(Provenance { command, steps: runs, ..recipe.provenance() }.into());
        Ok(self)
    }
}
