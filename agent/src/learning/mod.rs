//! Learns values, and what plans over them, from one set of random skill runs in the user's env.

mod plan;
mod strategy;
mod trainer;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Bounds, Env};

use self::trainer::Trainer;
pub use self::trainer::Watch;
use crate::data::{Dataset, Scope, Source, State};
use crate::report::Report;
use crate::space::{Learned, ValueSpace};

const MAX_BUDGET: usize = 10_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Skill runs in the env.
    pub runs: usize,
    /// Updates of each network.
    pub updates: usize,
    pub seed: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { runs: 2000, updates: 2000, seed: 0 }
    }
}

/// Where runs come from, and where progress goes.
pub struct Training<'a> {
    pub source: &'a mut dyn Source,
    /// Of the env's observations.
    pub bounds: Bounds,
    pub budget: Budget,
    pub watch: Watch<'a>,
    /// A file that keeps the runs, so that another process can go on from them.
    pub checkpoint: Option<&'a Path>,
    /// A folder for TensorBoard's scalars.
    pub tensorboard: Option<&'a Path>,
}

impl ValueSpace {
    /// [`Scope::Values`], in one env.
    pub fn learn_values(&mut self, env: &mut dyn Env, budget: Budget, watch: Watch) -> Result<()> {
        self.train_in(vec![env], Scope::Values, budget, watch)
    }

    /// [`Scope::All`], in one env.
    pub fn learn(
        &mut self,
        env: &mut dyn Env,
        state: State,
        budget: Budget,
        watch: Watch,
    ) -> Result<()> {
        self.train_in(vec![env], Scope::All(state), budget, watch)
    }

    /// Learns in copies of one env, each on its own thread. Their number changes no result.
    pub fn train_in(
        &mut self,
        mut envs: Vec<&mut dyn Env>,
        scope: Scope,
        budget: Budget,
        watch: Watch,
    ) -> Result<()> {
        ensure!(!envs.is_empty(), "learning needs an env");
        let (bounds, source) = (envs[0].observation_space(), &mut envs);
        self.train(
            scope,
            Training { source, bounds, budget, watch, checkpoint: None, tensorboard: None },
        )
    }

    pub fn train(&mut self, scope: Scope, training: Training) -> Result<()> {
        let Training { source, bounds, budget, watch, checkpoint, tensorboard } = training;
        let Budget { runs, updates, seed } = budget;
        ensure!(
            [runs, updates].iter().all(|amount| (1..=MAX_BUDGET).contains(amount)),
            "runs and updates must be from 1 to {MAX_BUDGET}, not {runs} and {updates}"
        );
        let mut data = plan::dataset(self, scope, (runs, seed), bounds, checkpoint)?;
        let mut trainer = Trainer::new(updates, seed, watch, checkpoint, tensorboard)?;
        let learned = self.fit(&mut data, source, &mut trainer);
        let data = Arc::new(data);
        self.unfinished = Some(data.clone());
        // The first error is the one to tell of.
        let (saved, learned) = (trainer.finish(&data), learned?);
        saved?;
        (self.learned, self.data, self.unfinished) = (learned, Some(data), None);
        Ok(())
    }

    fn fit(
        &self,
        data: &mut Dataset,
        source: &mut dyn Source,
        trainer: &mut Trainer,
    ) -> Result<Learned> {
        let nets = trainer.explore(data, &*self.domain, self.learned.nets.clone(), source)?;
        let shows_observation = match data.request.scope {
            Scope::All(state) => state == State::Observation,
            Scope::Values => false,
            Scope::Refit | Scope::Extension => self.learned.shows_observation,
        };
        let mut learned = Learned { nets, shows_observation, ..Learned::default() };
        if data.rounds.iter().any(|(round, _)| round.is_for_plans) {
            strategy::fit(&mut learned, &*self.domain, data, trainer)?;
        }
        learned.report =
            Some(Report::measure(&*self.domain, &learned.nets, &learned.strategy, data)?);
        Ok(learned)
    }
}
