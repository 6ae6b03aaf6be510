//! A representation as planners meet it: values, and for a baseline the code that they are read from.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_agent::{Agent, ValueKind};
use valuespace_gym::{Action, Rng};
use valuespace_nn::Mlp;
use valuespace_planners::Walk;
use valuespace_vfs::{Axes, Goal, Inquiry, Scale, SkillSet, StopRule};

use crate::reader::{self, LOGITS};
use crate::representations::{Form, Representation};
use crate::scaler::Scaler;
use crate::tours::{Lessons, Tour, drawer_skills};

/// What a method makes of one observation.
pub(crate) struct Percept {
    pub values: Vec<f32>,
    /// Standardised, and empty for a representation that is not a code.
    pub code: Vec<f32>,
}

impl Percept {
    /// As planners take it.
    pub fn state(self) -> Vec<f32> {
        [self.values, self.code].concat()
    }
}

/// Turns observations into states.
pub(crate) struct Perception {
    pub agent: Agent,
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

    pub fn perceive(&self, axes: &Axes, observation: &[f32]) -> Result<Percept> {
        let mut encoded = self.encode(observation, axes.objects().len())?;
        let Some((scaler, reader)) = &self.reader else {
            return Ok(Percept { values: encoded, code: Vec::new() });
        };
        scaler.apply(&mut encoded);
        Ok(Percept {
            values: reader::values(axes, &reader.predict(&encoded)?, LOGITS),
            code: encoded,
        })
    }

    pub fn reader(&self) -> Option<&Arc<Mlp>> {
        self.reader.as_ref().map(|(_, reader)| reader)
    }

    /// Of one slot, or 0 without a code.
    pub fn code_width(&self) -> usize {
        self.reader().map_or(0, |reader| reader.inputs())
    }

    /// Also returns the lessons' tours as planners learn from them.
    pub fn fit(
        mut representation: Box<dyn Representation>,
        lessons: Lessons,
        rng: &mut Rng,
    ) -> Result<(Self, Vec<Walk>)> {
        representation.fit(lessons, rng)?;
        let mut perception = Self { agent: lessons.agent.clone(), representation, reader: None };
        let states = match perception.representation.form() {
            Form::Values(scale) => lessons.map(|observation, blocks| {
                Ok(scale.snap(&perception.encode(observation, blocks)?))
            })?,
            Form::Code => perception.fit_reader(lessons, rng)?,
            Form::Own => {
                lessons.tours.iter().map(|it| perception.own_states(it)).collect::<Result<_>>()?
            }
        };
        let walk = |(tour, states): (&Tour, _)| Walk {
            objects: tour.blocks,
            states,
            skills: tour.skills.clone(),
        };
        Ok((perception, lessons.tours.iter().zip(states).map(walk).collect()))
    }

    fn encode(&self, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        self.representation.encode(&self.agent, observation, blocks)
    }

    /// Returns the snapped values and the code of each moment of each tour.
    fn fit_reader(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<Vec<Vec<Vec<f32>>>> {
        let mut codes = lessons.map(|observation, blocks| self.encode(observation, blocks))?;
        let width = codes[0][0].len() / (1 + lessons.tours[0].blocks);
        let fits = |(tour, codes): (&Tour, &Vec<Vec<f32>>)| {
            codes.iter().all(|code| code.len() == width * (1 + tour.blocks))
        };
        ensure!(
            width > 0 && lessons.tours.iter().zip(&codes).all(fits),
            "the code of `{}` needs equal slots: one for the scene, and one for each block",
            self.representation.name()
        );
        let scaler = Scaler::fit(width, codes.iter().flatten().map(Vec::as_slice));
        codes.iter_mut().flatten().for_each(|code| scaler.apply(code));
        let reader = reader::fit(lessons, &codes, width, rng)?;
        let axes = lessons.axes()?;
        for (tour, codes) in lessons.tours.iter().zip(&mut codes) {
            for code in codes {
                let values = reader::values(&axes[tour.blocks], &reader.predict(code)?, LOGITS);
                *code = [&self.scale().snap(&values)[..], code].concat();
            }
        }
        self.reader = Some((scaler, reader.into()));
        Ok(codes)
    }

    /// The agent's snapped values on the state, at each moment of a tour.
    fn own_states(&self, tour: &Tour) -> Result<Vec<Vec<f32>>> {
        let mut skills = drawer_skills(&self.agent, ValueKind::Outcome, tour.blocks)?;
        tour.observations.iter().map(|it| Ok(self.scale().snap(&skills.values(it)?))).collect()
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
            _ => (observation.to_vec(), self.perception.perceive(self.axes(), observation)?),
        };
        Ok(&self.last.insert(last).1)
    }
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
        Ok(self.percept(observation)?.values.clone())
    }

    fn inquire(&mut self, goal: &Goal, observation: &[f32]) -> Result<Option<Inquiry>> {
        self.skills.inquire(goal, observation)
    }

    fn code(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.perception.reader.is_none() {
            return Ok(Vec::new());
        }
        Ok(self.percept(observation)?.code.clone())
    }
}
