//! Learns what plans over each kind of `Z`: a model, a policy and rules.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_agent::{Strategy, StrategyLearner};
use valuespace_gym::Rng;
use valuespace_symbolic::Theory;

use super::Step;
use crate::exploration::{Explored, experience};
use crate::networks::ValueKind;
use crate::repertoire::Library;
use crate::starts::SceneSource;
use crate::theory;
use crate::vocabulary::{Table, Vocabulary};

/// The skill runs in one episode of exploration.
pub const TRAJECTORY_LENGTH: usize = 14;
/// The rest are the standard table, where an agent with added skills names the drawer too.
const FURNISHED_SHARE: f64 = 0.9;

/// One [`Strategy`] while it learns.
#[derive(Serialize, Deserialize)]
pub(super) struct StrategyTrainer {
    explored: Vec<Explored>,
    learner: StrategyLearner,
    theory: Option<Arc<Theory>>,
}

impl StrategyTrainer {
    pub fn new(vocabulary: &Vocabulary, rng: &mut Rng) -> Self {
        Self {
            explored: Vec::new(),
            learner: StrategyLearner::new(&vocabulary.schemas(), 0, rng),
            theory: None,
        }
    }

    pub fn strategy(&self) -> Strategy {
        Strategy { theory: self.theory.clone(), ..self.learner.strategy() }
    }

    pub fn explore(&mut self, explorer: &Explorer, step: Step) -> Result<()> {
        self.explored.extend(explorer.explore(step)?);
        Ok(())
    }

    /// Returns the mean losses of the model and of the policy.
    pub fn fit(&mut self, vocabulary: &Vocabulary, step: Step, rng: &mut Rng) -> Result<[f32; 2]> {
        self.learner.fit(
            &experience(vocabulary, &self.explored)?,
            step.amount,
            step.rate(),
            step.threads,
            rng,
        )
    }

    pub fn learn_rules(
        &mut self,
        Explorer { library, source, space }: &Explorer,
        step: Step,
    ) -> Result<()> {
        // Furniture brings more skills, and more ways for each to go.
        let count = step.amount * if space.0 == Table::Furnished { 3 } else { 1 };
        let explored = step.map(0..count, |rng| {
            Explored::new(library, *space, source.draw(rng)?, theory::RUNS_PER_TRAJECTORY, rng)
        })?;
        self.theory = Some(theory::learn(&explored, library, *space, &mut step.rng(count))?.into());
        Ok(())
    }
}

/// The skills and the scenes that one strategy learns from.
pub(super) struct Explorer<'a> {
    library: &'a Library,
    source: SceneSource,
    space: (Table, ValueKind),
}

impl<'a> Explorer<'a> {
    pub fn new(library: &'a Library, source: &SceneSource, space: (Table, ValueKind)) -> Self {
        let source =
            source.furnishing(if space.0 == Table::Furnished { FURNISHED_SHARE } else { 0.0 });
        Self { library, source, space }
    }

    pub fn explore(&self, step: Step) -> Result<Vec<Explored>> {
        step.map(0..step.amount, |rng| {
            // A user's objects may not fit among every layout of furniture.
            let start = self.source.draw_scenario(rng)?.draw(rng).map(|problem| problem.scene);
            let start = start.or_else(|_| self.source.draw(rng))?;
            Explored::new(self.library, self.space, start, TRAJECTORY_LENGTH, rng)
        })
    }
}
