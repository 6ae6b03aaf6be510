//! What is learned over one kind of `Z`, and the planners that are made of it.

use std::sync::Arc;

use anyhow::{Context, Result};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Rng, parallel_pair};
use valuespace_nn::{Learner, Mlp};
use valuespace_vfs::{GroundedSkills, Scale, Schema};

use valuespace_planners::{
    Aimed, Experience, Planner, Policy, PolicyLearner, RelationalModel, Search, Shooter,
};
use valuespace_symbolic::{Symbolic, Theory};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlannerKind {
    /// Random shooting on the one-step model.
    Mpc,
    /// Best-first search on the one-step model.
    Search,
    /// The model-free policy.
    Policy,
    /// Subgoal by subgoal, on learned rules.
    Symbolic,
}

impl PlannerKind {
    pub const ALL: [Self; 4] = [Self::Mpc, Self::Search, Self::Policy, Self::Symbolic];

    pub fn name(self) -> &'static str {
        ["mpc", "search", "policy", "symbolic"][self as usize]
    }
}

/// Each planner needs only one part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strategy {
    pub model: Option<Arc<Mlp>>,
    pub policy: Option<Arc<Mlp>>,
    pub theory: Option<Arc<Theory>>,
}

impl Strategy {
    pub fn model(&self, grounded: &GroundedSkills, scale: Scale) -> Result<RelationalModel> {
        let net = self.model.clone().context("no one-step model has been learned")?;
        RelationalModel::new(net, grounded.clone(), scale)
    }

    pub fn theory(&self) -> Result<&Arc<Theory>> {
        self.theory.as_ref().context("no rules have been learned")
    }

    /// Whether it has the part that this kind of planner needs.
    pub fn serves(&self, kind: PlannerKind) -> bool {
        match kind {
            PlannerKind::Mpc | PlannerKind::Search => self.model.is_some(),
            PlannerKind::Policy => self.policy.is_some(),
            PlannerKind::Symbolic => self.theory.is_some(),
        }
    }

    /// A planner for one episode. `latent_width` is that of a slot of the states' latents, or 0.
    pub fn planner(
        &self,
        kind: PlannerKind,
        grounded: &GroundedSkills,
        scale: Scale,
        latent_width: usize,
    ) -> Result<Box<dyn Planner>> {
        Ok(match kind {
            PlannerKind::Mpc => Box::new(Shooter::new(Box::new(self.model(grounded, scale)?))),
            PlannerKind::Search => Box::new(Search::new(Box::new(self.model(grounded, scale)?))),
            PlannerKind::Policy => {
                let net = self.policy.clone().context("no policy has been learned")?;
                let policy = Policy::new(net, grounded.clone(), scale, latent_width)?;
                let model = self.model(grounded, scale).ok().map(|it| Box::new(it) as _);
                Box::new(Aimed::new(policy, model, scale))
            }
            PlannerKind::Symbolic => {
                Box::new(Symbolic::new(self.theory()?.clone(), &grounded.names(), scale)?)
            }
        })
    }
}

/// The networks of a [`Strategy`] while they learn. States with a latent get no model.
#[derive(Serialize, Deserialize)]
pub struct StrategyLearner {
    model: Option<Learner>,
    policy: PolicyLearner,
}

impl StrategyLearner {
    pub fn new(schemas: &[Schema], latent_width: usize, rng: &mut Rng) -> Self {
        let model = (latent_width == 0).then(|| RelationalModel::untrained_net(schemas, rng));
        Self {
            model: model.map(Learner::new),
            policy: PolicyLearner::new(schemas, latent_width, rng),
        }
    }

    /// Goes on from a `strategy` for the first `known` of `schemas`, or starts afresh if it is empty.
    pub fn extending(strategy: &Strategy, schemas: &[Schema], known: usize, rng: &mut Rng) -> Self {
        let Strategy { model: Some(model), policy: Some(policy), .. } = strategy.clone() else {
            return Self::new(schemas, 0, rng);
        };
        Self {
            model: Some(Learner::new(RelationalModel::extended_net(model, schemas, known))),
            policy: PolicyLearner::extending(policy, schemas, known),
        }
    }

    /// Returns the mean losses of the model and of the policy. With two threads, they learn at once.
    pub fn fit(
        &mut self,
        experience: &Experience,
        updates: usize,
        rate: f32,
        threads: usize,
        rng: &mut Rng,
    ) -> Result<[f32; 2]> {
        let model_rng = &mut Rng::from_rng(rng);
        let fit_model = |model| RelationalModel::fit(model, experience, updates, rate, model_rng);
        parallel_pair(
            threads,
            || self.model.as_mut().map_or(Ok(0.0), fit_model),
            || self.policy.fit(experience, updates, rate, rng),
        )
    }

    /// As it stands, without rules.
    pub fn strategy(&self) -> Strategy {
        let model = self.model.as_ref().map(|model| model.net.clone().into());
        Strategy { model, policy: Some(self.policy.net().clone().into()), theory: None }
    }
}
