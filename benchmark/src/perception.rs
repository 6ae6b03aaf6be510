//! A representation as planners meet it: values, and for a baseline the latent that they are read from.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Action, Rng};
use valuespace_nn::Mlp;
use valuespace_planners::Trajectory;
use valuespace_tabletop::{Agent, ValueKind};
use valuespace_vfs::{
    Estimator, Goal, GroundedSkills, Inquiry, Scale, SkillSet, Skills, StopRule, Values,
};

use crate::probe::{self, LOGITS};
use crate::representations::{Form, Representation};
use crate::rollouts::{Lessons, Rollout, drawer_skills};
use crate::scaler::Scaler;

/// What a method makes of one observation.
pub(crate) struct Percept {
    pub values: Vec<f32>,
    /// Standardised, and empty for a representation that is not a latent.
    pub latent: Vec<f32>,
}

impl Percept {
    /// As planners take it.
    pub fn state(self) -> Vec<f32> {
        [self.values, self.latent].concat()
    }
}

/// Turns observations into states.
pub(crate) struct Perception {
    pub agent: Agent,
    representation: Box<dyn Representation>,
    /// For a latent: how it is standardised, and the network that reads it.
    probe: Option<(Scaler, Arc<Mlp>)>,
}

impl Perception {
    pub fn scale(&self) -> Scale {
        match self.representation.form() {
            Form::Values(scale) => scale,
            Form::Code | Form::Own => Scale::OUTCOME,
        }
    }

    pub fn perceive(&self, grounded: &GroundedSkills, observation: &[f32]) -> Result<Percept> {
        let mut encoded = self.encode(observation, grounded.objects().len())?;
        let Some((scaler, probe)) = &self.probe else {
            return Ok(Percept { values: encoded, latent: Vec::new() });
        };
        scaler.apply(&mut encoded);
        Ok(Percept {
            values: probe::values(grounded, &probe.predict(&encoded)?, LOGITS),
            latent: encoded,
        })
    }

    pub fn probe(&self) -> Option<&Arc<Mlp>> {
        self.probe.as_ref().map(|(_, probe)| probe)
    }

    /// Of one slot, or 0 without a latent.
    pub fn latent_width(&self) -> usize {
        self.probe().map_or(0, |probe| probe.inputs())
    }

    /// Also returns the lessons' rollouts as planners learn from them.
    pub fn fit(
        mut representation: Box<dyn Representation>,
        lessons: Lessons,
        rng: &mut Rng,
    ) -> Result<(Self, Vec<Trajectory>)> {
        representation.fit(lessons, rng)?;
        let mut perception = Self { agent: lessons.agent.clone(), representation, probe: None };
        let states = match perception.representation.form() {
            Form::Values(scale) => lessons.map(|observation, blocks| {
                Ok(scale.snap(&perception.encode(observation, blocks)?))
            })?,
            Form::Code => perception.fit_probe(lessons, rng)?,
            Form::Own => lessons
                .rollouts
                .iter()
                .map(|it| perception.own_states(it))
                .collect::<Result<_>>()?,
        };
        let trajectory = |(rollout, states): (&Rollout, _)| Trajectory {
            objects: rollout.blocks,
            states,
            skills: rollout.skills.clone(),
        };
        Ok((perception, lessons.rollouts.iter().zip(states).map(trajectory).collect()))
    }

    fn encode(&self, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        self.representation.encode(&self.agent, observation, blocks)
    }

    /// Returns the snapped values and the latent of each moment of each rollout.
    fn fit_probe(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<Vec<Vec<Vec<f32>>>> {
        let mut latents = lessons.map(|observation, blocks| self.encode(observation, blocks))?;
        let width = latents[0][0].len() / (1 + lessons.rollouts[0].blocks);
        let fits = |(rollout, latents): (&Rollout, &Vec<Vec<f32>>)| {
            latents.iter().all(|latent| latent.len() == width * (1 + rollout.blocks))
        };
        ensure!(
            width > 0 && lessons.rollouts.iter().zip(&latents).all(fits),
            "the latent of `{}` needs equal slots: one for the scene, and one for each block",
            self.representation.name()
        );
        let scaler = Scaler::fit(width, latents.iter().flatten().map(Vec::as_slice));
        latents.iter_mut().flatten().for_each(|latent| scaler.apply(latent));
        let probe = probe::fit(lessons, &latents, width, rng)?;
        let grounded = lessons.grounded()?;
        for (rollout, latents) in lessons.rollouts.iter().zip(&mut latents) {
            for latent in latents {
                let values =
                    probe::values(&grounded[rollout.blocks], &probe.predict(latent)?, LOGITS);
                *latent = [&self.scale().snap(&values)[..], latent].concat();
            }
        }
        self.probe = Some((scaler, probe.into()));
        Ok(latents)
    }

    /// The agent's snapped values on the state, at each moment of a rollout.
    fn own_states(&self, rollout: &Rollout) -> Result<Vec<Vec<f32>>> {
        let mut skills = drawer_skills(&self.agent, ValueKind::Outcome, rollout.blocks)?;
        rollout.observations.iter().map(|it| Ok(self.scale().snap(&skills.values(it)?))).collect()
    }
}

/// The same skills for every method, each stopped by its own value. Only the state differs.
pub(crate) struct Perceived {
    skills: Box<dyn SkillSet>,
    perception: Arc<Perception>,
    /// One decision asks several times about the same observation.
    last: Option<(Vec<f32>, Percept)>,
}

impl Perceived {
    pub fn new(skills: Box<dyn SkillSet>, perception: Arc<Perception>) -> Self {
        Self { skills, perception, last: None }
    }

    fn percept(&mut self, observation: &[f32]) -> Result<&Percept> {
        let bits = |entry: &f32| entry.to_bits();
        let last = match self.last.take() {
            Some(last) if last.0.iter().map(bits).eq(observation.iter().map(bits)) => last,
            _ => (observation.to_vec(), self.perception.perceive(self.grounded(), observation)?),
        };
        Ok(&self.last.insert(last).1)
    }
}

impl Skills for Perceived {
    fn grounded(&self) -> &GroundedSkills {
        self.skills.grounded()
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
}

impl Values for Perceived {
    fn scale(&self) -> Scale {
        self.perception.scale()
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        self.skills.value(skill, observation)
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.perception.representation.form() == Form::Own {
            return self.skills.values(observation);
        }
        Ok(self.percept(observation)?.values.clone())
    }
}

impl Estimator for Perceived {
    fn inquire(&mut self, goal: &Goal, observation: &[f32]) -> Result<Option<Inquiry>> {
        self.skills.inquire(goal, observation)
    }

    fn latent(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.perception.probe.is_none() {
            return Ok(Vec::new());
        }
        Ok(self.percept(observation)?.latent.clone())
    }
}
