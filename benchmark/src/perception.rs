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
        let mut encoded =
            self.representation.encode(&self.agent, observation, axes.objects().len())?;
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

    pub fn fit(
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

    /// The lessons' tours as planners learn from them.
    pub fn walks(&self, lessons: Lessons) -> Result<Vec<Walk>> {
        let axes = lessons.axes()?;
        let of_state = |tour: &Tour| {
            let mut skills = drawer_skills(&self.agent, ValueKind::Outcome, tour.blocks)?;
            tour.observations.iter().map(|it| Ok(self.scale().snap(&skills.values(it)?))).collect()
        };
        let states = match self.representation.form() {
            Form::Own => lessons.tours.iter().map(of_state).collect::<Result<_>>()?,
            _ => lessons.map(|observation, blocks| {
                let Percept { values, code } = self.perceive(&axes[blocks], observation)?;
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
