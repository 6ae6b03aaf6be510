//! A representation with the model, the policy and the rules that were learned on it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_agent::{Agent, Equipment, Repertoire, ValueKind};
use valuespace_env::Tabletop;
use valuespace_gym::{Action, Rng};
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_planners::{
    Experience, Model, Plan, Planner, Policy, PolicyLearner, Query, RelationalModel, Shooter,
    Symbolic, Theory, Walk,
};
use valuespace_vfs::{Axes, Goal, Inquiry, Scale, SkillSet, StopRule};

use crate::latent_model::{LatentLearner, LatentModel};
use crate::reader::{self, LOGITS};
use crate::representations::{Form, Representation};
use crate::scaler::Scaler;
use crate::tours::{Lessons, Tour, drawer_skills};

/// The learning rate falls in this many stages.
const STAGES: usize = 128;
const RATE: f32 = 2e-3;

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

/// Turns observations into states.
pub(crate) struct Perception {
    agent: Agent,
    representation: Box<dyn Representation>,
    /// For a code: how it is standardised, and the network that reads it.
    reader: Option<(Scaler, Arc<Mlp>)>,
}

impl Perception {
    pub fn scale(&self) -> Scale {
        match self.representation.form() {
            Form::Values(scale) => scale,
            Form::Code | Form::Own => Scale::OUTCOME,
        }
    }

    /// The values, and the code if there is one.
    pub fn perceive(&self, axes: &Axes, observation: &[f32]) -> Result<[Vec<f32>; 2]> {
        let mut encoded =
            self.representation.encode(&self.agent, observation, axes.objects().len())?;
        let Some((scaler, reader)) = &self.reader else { return Ok([encoded, Vec::new()]) };
        scaler.apply(&mut encoded);
        Ok([reader::values(axes, &reader.predict(&encoded)?, LOGITS), encoded])
    }

    fn code_width(&self) -> usize {
        self.reader.as_ref().map_or(0, |(_, reader)| reader.inputs())
    }

    fn fit(
        mut representation: Box<dyn Representation>,
        lessons: Lessons,
        rng: &mut Rng,
    ) -> Result<Self> {
        representation.fit(lessons, rng)?;
        let mut reader = None;
        if representation.form() == Form::Code {
            let mut codes = lessons.map(|observation, blocks| {
                representation.encode(lessons.agent, observation, blocks)
            })?;
            let width = codes[0][0].len() / (1 + lessons.tours[0].blocks);
            let fits = |(tour, codes): (&Tour, &Vec<Vec<f32>>)| {
                codes.iter().all(|code| code.len() == width * (1 + tour.blocks))
            };
            ensure!(
                width > 0 && lessons.tours.iter().zip(&codes).all(fits),
                "the code of `{}` needs equal slots: one for the scene, and one for each block",
                representation.name()
            );
            let scaler = Scaler::fit(width, codes.iter().flatten().map(Vec::as_slice));
            codes.iter_mut().flatten().for_each(|code| scaler.apply(code));
            reader = Some((scaler, reader::fit(lessons, &codes, width, rng)?.into()));
        }
        Ok(Self { agent: lessons.agent.clone(), representation, reader })
    }

    fn walks(&self, lessons: Lessons) -> Result<Vec<Walk>> {
        let axes = lessons.axes()?;
        let of_state = |tour: &Tour| {
            let mut skills = drawer_skills(&self.agent, ValueKind::Outcome, tour.blocks)?;
            tour.observations.iter().map(|it| Ok(self.scale().snap(&skills.values(it)?))).collect()
        };
        let states = match self.representation.form() {
            Form::Own => lessons.tours.iter().map(of_state).collect::<Result<_>>()?,
            _ => lessons.map(|observation, blocks| {
                let [values, code] = self.perceive(&axes[blocks], observation)?;
                Ok([self.scale().snap(&values), code].concat())
            })?,
        };
        let walks = lessons.tours.iter().zip(states);
        Ok(walks
            .map(|(tour, states)| Walk {
                objects: tour.blocks,
                states,
                skills: tour.skills.clone(),
            })
            .collect())
    }
}

pub(crate) struct Method {
    pub perception: Arc<Perception>,
    model: Arc<Mlp>,
    policy: Arc<Mlp>,
    /// Over the values, which for a code are those of its reader.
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
        let perception = Arc::new(Perception::fit(representation, lessons, rng)?);
        let (walks, width) = (perception.walks(lessons)?, perception.code_width());
        let families = lessons.axes()?[1].families().to_vec();
        let experience = Experience::new(&families, width, &walks)?;
        let mut relational = Learner::new(RelationalModel::untrained_net(&families, rng));
        let mut latent =
            perception.reader.as_ref().map(|(_, reader)| LatentLearner::new(reader.clone(), rng));
        let mut policy = PolicyLearner::new(&families, width, rng);
        let mut method = Self {
            perception,
            model: relational.net.clone().into(),
            policy: policy.net().clone().into(),
            theory: Theory::learn(&experience.logs())?.into(),
        };
        let updates = lessons.updates.div_ceil(STAGES);
        for stage in 0..STAGES {
            let rate = decayed(RATE, stage as f32 / STAGES as f32);
            match &mut latent {
                Some(latent) => latent.fit(lessons, &walks, updates, rate, rng)?,
                None => RelationalModel::fit(&mut relational, &experience, updates, rate, rng)
                    .map(drop)?,
            }
            policy.fit(&experience, updates, rate / 2.0, rng)?;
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

    pub fn model(&self, axes: &Axes) -> Result<Box<dyn Model>> {
        let (net, axes) = (self.model.clone(), axes.clone());
        Ok(match self.perception.reader {
            Some(_) => Box::new(LatentModel { net, axes }),
            None => Box::new(RelationalModel::new(net, axes, self.perception.scale())?),
        })
    }

    pub fn equip(&self, chooser: Chooser, env: &Tabletop) -> Result<Equipment> {
        let (skills, scale) = (self.skills(env.scene().block_count)?, self.perception.scale());
        let (axes, width) = (skills.axes(), self.perception.code_width());
        let planner: Box<dyn Planner> = match chooser {
            Chooser::Mpc => Box::new(Shooter::new(self.model(axes)?)),
            Chooser::Policy => {
                Box::new(Policy::new(self.policy.clone(), axes.clone(), scale, width)?)
            }
            Chooser::Symbolic => {
                Box::new(Symbolic::new(self.theory.clone(), &axes.names(), scale)?)
            }
            Chooser::Random => Box::new(AnySkill(axes.len())),
        };
        let goal = Goal::done(skills.goal(&env.problem().goal)?.axes(), scale.done);
        let skills = self.perception.agent.skills_for(skills, env)?;
        Ok((Box::new(Perceived { skills, perception: self.perception.clone() }), planner, goal))
    }
}

/// The same skills for every method, each stopped by its own value. Only the state differs.
struct Perceived {
    skills: Box<dyn SkillSet>,
    perception: Arc<Perception>,
}

impl SkillSet for Perceived {
    fn axes(&self) -> &Axes {
        self.skills.axes()
    }

    fn scale(&self) -> Scale {
        self.perception.scale()
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        self.skills.stop_rule(skill)
    }

    fn rest(&self) -> Action {
        self.skills.rest()
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        self.skills.act(skill, observation)
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        self.skills.value(skill, observation)
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.perception.representation.form() == Form::Own {
            return self.skills.values(observation);
        }
        self.perception.perceive(self.axes(), observation).map(|[values, _]| values)
    }

    fn inquire(&mut self, goal: &Goal, observation: &[f32]) -> Result<Option<Inquiry>> {
        self.skills.inquire(goal, observation)
    }

    fn code(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.perception.reader.is_none() {
            return Ok(Vec::new());
        }
        self.perception.perceive(self.axes(), observation).map(|[_, code]| code)
    }
}

struct AnySkill(usize);

impl Planner for AnySkill {
    fn plan(&mut self, _query: Query, rng: &mut Rng) -> Result<Option<Plan>> {
        Ok(Some(Plan::of(vec![rng.random_range(0..self.0)])))
    }
}
