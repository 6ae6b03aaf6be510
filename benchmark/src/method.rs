//! A representation with the model, the policy and the rules that were learned on it.

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_env::Tabletop;
use valuespace_gym::Rng;
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_planners::{
    Experience, Model, Plan, Planner, Policy, PolicyLearner, Query, RelationalModel, Shooter,
};
use valuespace_symbolic::{Log, Symbolic, Theory};
use valuespace_tabletop::{Equipment, Repertoire, ValueKind};
use valuespace_vfs::{Goal, GroundedSkills, Skills};

use crate::fitting::RATE;
use crate::latent_model::{LatentLearner, LatentModel};
use crate::perception::{Perceived, Perception};
use crate::representations::Representation;
use crate::rollouts::{Lessons, drawer_skills};

/// The learning rate falls in this many stages.
const STAGES: usize = 128;

/// What chooses the skills in a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chooser {
    Mpc,
    Policy,
    Symbolic,
    /// Any skill, each as likely.
    Random,
}

impl Chooser {
    pub const PLANNERS: [Self; 3] = [Self::Mpc, Self::Policy, Self::Symbolic];
    /// Those that improve with updates, and so have a learning curve.
    pub const NEURAL: [Self; 2] = [Self::Mpc, Self::Policy];

    pub fn name(self) -> &'static str {
        ["mpc", "policy", "symbolic", "random"][self as usize]
    }
}

pub(crate) struct Method {
    pub perception: Arc<Perception>,
    model: Arc<Mlp>,
    policy: Arc<Mlp>,
    /// Over the values, which for a latent are those of its probe.
    theory: Arc<Theory>,
}

impl Method {
    /// Shows `watch` the method each time that its updates so far have doubled.
    pub fn train(
        representation: Box<dyn Representation>,
        lessons: Lessons,
        rng: &mut Rng,
        mut watch: impl FnMut(&Self, usize) -> Result<()>,
    ) -> Result<Self> {
        let (perception, trajectories) = Perception::fit(representation, lessons, rng)?;
        let width = perception.latent_width();
        let schemas = lessons.grounded()?[1].schemas().to_vec();
        let experience = Experience::new(&schemas, width, &trajectories)?;
        // A latent gets the latent model, and values get the relational one.
        let mut relational = Learner::new(RelationalModel::untrained_net(&schemas, rng));
        let mut latent = perception.probe().map(|probe| LatentLearner::new(probe.clone(), rng));
        let mut policy = PolicyLearner::new(&schemas, width, rng);
        let mut method = Self {
            perception: perception.into(),
            model: relational.net.clone().into(),
            policy: policy.net().clone().into(),
            theory: Theory::learn(&Log::of(&experience))?.into(),
        };
        let updates = lessons.updates.div_ceil(STAGES);
        for stage in 0..STAGES {
            let rate = decayed(RATE, stage as f32 / STAGES as f32);
            match &mut latent {
                Some(latent) => latent.fit(lessons, &trajectories, updates, rate, rng)?,
                None => RelationalModel::fit(&mut relational, &experience, updates, rate, rng)
                    .map(drop)?,
            }
            policy.fit(&experience, updates, rate, rng)?;
            if (stage + 1).is_power_of_two() {
                method.model =
                    latent.as_ref().map_or(&relational, |it| &it.learner).net.clone().into();
                method.policy = policy.net().clone().into();
                watch(&method, (stage + 1) * updates)?;
            }
        }
        Ok(method)
    }

    pub fn skills(&self, blocks: usize) -> Result<Repertoire> {
        drawer_skills(&self.perception.agent, ValueKind::Outcome, blocks)
    }

    pub fn model(&self, grounded: &GroundedSkills) -> Result<Box<dyn Model>> {
        let (net, grounded) = (self.model.clone(), grounded.clone());
        Ok(match self.perception.probe() {
            Some(_) => Box::new(LatentModel { net, grounded }),
            None => Box::new(RelationalModel::new(net, grounded, self.perception.scale())?),
        })
    }

    pub fn equip(&self, chooser: Chooser, env: &Tabletop) -> Result<Equipment> {
        let (skills, scale) = (self.skills(env.scene().block_count)?, self.perception.scale());
        let (grounded, width) = (skills.grounded(), self.perception.latent_width());
        let planner: Box<dyn Planner> = match chooser {
            Chooser::Mpc => Box::new(Shooter::new(self.model(grounded)?)),
            Chooser::Policy => {
                Box::new(Policy::new(self.policy.clone(), grounded.clone(), scale, width)?)
            }
            Chooser::Symbolic => {
                Box::new(Symbolic::new(self.theory.clone(), &grounded.names(), scale)?)
            }
            Chooser::Random => Box::new(AnySkill(grounded.len())),
        };
        let goal = Goal::of_skills(&skills.goal(&env.problem().goal)?.skills()?, scale.done);
        let skills = self.perception.agent.skills_for(skills, env)?;
        Ok((Box::new(Perceived::new(skills, self.perception.clone())), planner, goal))
    }
}

struct AnySkill(usize);

impl Planner for AnySkill {
    fn plan(&mut self, _query: Query, rng: &mut Rng) -> Result<Option<Plan>> {
        Ok(Some(Plan::of(vec![rng.random_range(0..self.0)])))
    }
}
