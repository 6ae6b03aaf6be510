//! A domain's skills among the objects of one episode, as a [`SkillSet`](valuespace_vfs::SkillSet).
//!
//! `Z` has one more axis than there are skills, for the env's own reward.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Action, Status};
use valuespace_vfs::{Estimator, GroundedSkills, Reading, Scale, Skills, StopRule, Values};

use crate::domain::{Domain, SkillSchema};
use crate::error::Error;
use crate::roster::Roster;
use crate::values::ValueNets;

const SETTLE_STEPS: usize = 2;
const SCALE: Scale = Scale::OUTCOME;

#[derive(Clone)]
pub(crate) struct DomainSkills {
    pub domain: Box<dyn Domain>,
    pub roster: Arc<Roster>,
    /// Whether a skill whose value is yet to be learned reads "can", rather than being an error.
    pub is_guessing: bool,
    /// Whether planners get the raw observation as a latent, and [concealed](conceal) values.
    pub shows_observation: bool,
    schemas: Arc<[SkillSchema]>,
    nets: ValueNets,
    grounded: Arc<GroundedSkills>,
}

impl DomainSkills {
    /// For the episode that `observation` is from.
    pub fn new(mut domain: Box<dyn Domain>, nets: ValueNets, observation: &[f32]) -> Result<Self> {
        let roster = Roster::of(&domain.objects(observation)?)?;
        Self::among(domain, nets, roster.into())
    }

    pub fn among(domain: Box<dyn Domain>, nets: ValueNets, roster: Arc<Roster>) -> Result<Self> {
        let schemas: Arc<[_]> = domain.schemas().into();
        if !nets.is_empty() {
            nets.inputs.check(&roster)?;
        }
        let grounded = roster.ground(&schemas)?.into();
        Ok(Self {
            domain,
            roster,
            is_guessing: false,
            shows_observation: false,
            schemas,
            nets,
            grounded,
        })
    }

    /// The number of skills, which is also the reward's axis.
    pub fn count(&self) -> usize {
        self.grounded.len() - 1
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.count()).map(|skill| self.grounded.name(skill)).collect()
    }

    pub fn schema(&self, skill: usize) -> &SkillSchema {
        &self.schemas[self.grounded[skill].schema]
    }

    pub fn scene(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        if self.roster.is_empty() {
            ensure!(observation.iter().all(|it| it.is_finite()), "the observation is not finite");
            return Ok(observation.to_vec());
        }
        self.roster.scene(&self.domain.objects(observation)?)
    }

    /// What its success check says, if it has one.
    pub fn check(&mut self, skill: usize, observation: &[f32]) -> Result<Option<bool>> {
        let has_check = self.schema(skill).has_check;
        has_check.then(|| self.domain.holds(&self.grounded[skill], observation)).transpose()
    }

    /// The values of some of the skills. `scene` is only read for those that are learned.
    pub fn read(
        &mut self,
        skills: Range<usize>,
        scene: &[f32],
        observation: &[f32],
    ) -> Result<Vec<f32>> {
        let mut values = vec![0.0; skills.len()];
        for (value, skill) in values.iter_mut().zip(skills.clone()) {
            if self.schema(skill).has_value {
                *value = self.domain.value(&self.grounded[skill], observation)?;
                ensure!(
                    (0.0..=1.0).contains(value),
                    "the value of `{}` is {value}, outside [0, 1]",
                    self.grounded.name(skill)
                );
            }
        }
        self.with_learned(skills, values, scene)
    }

    /// The values of some of the skills, given those of the ones that bring their own.
    pub fn with_learned(
        &self,
        skills: Range<usize>,
        mut values: Vec<f32>,
        scene: &[f32],
    ) -> Result<Vec<f32>> {
        let mut start = 0;
        for group in self.grounded[skills].chunk_by(|a, b| a.schema == b.schema) {
            let (schema, values) =
                (&self.schemas[group[0].schema], &mut values[start..][..group.len()]);
            start += group.len();
            if !schema.has_value {
                let guess = || self.is_guessing.then(|| vec![Reading::Can.value(); group.len()]);
                let missing = || {
                    Error::NotLearned(format!(
                        "`{}` has no value yet: call learn first",
                        schema.name
                    ))
                };
                let learned = self.nets.read((&self.roster, scene), schema, group)?;
                values.copy_from_slice(&learned.or_else(guess).ok_or_else(missing)?);
            }
            // A predicate must never be tried, even as a long shot.
            let untrue = values.iter_mut().filter(|it| schema.is_predicate() && **it < SCALE.done);
            untrue.for_each(|value| *value = 0.0);
        }
        Ok(values)
    }

    fn observe(&mut self, skills: Range<usize>, observation: &[f32]) -> Result<Vec<f32>> {
        let is_learned = skills.clone().any(|skill| !self.schema(skill).has_value);
        let scene = if is_learned { self.scene(observation)? } else { Vec::new() };
        self.read(skills, &scene, observation)
    }
}

/// `Z`, from the skills' values and from how the env's last step ended.
pub(crate) fn with_reward(mut values: Vec<f32>, status: Status, reward: f32) -> Vec<f32> {
    let is_over = status == Status::Terminated;
    // Nothing can be run once the episode has ended.
    values.iter_mut().filter(|it| is_over && **it < SCALE.done).for_each(|it| *it = 0.0);
    values.push(f32::from(is_over && reward > 0.0));
    values
}

/// Where planners are shown the observation, every skill reads "can" to them until the end.
pub(crate) fn conceal(values: &mut [f32], schemas: &[SkillSchema]) {
    if values[..schemas.len()].iter().any(|&value| value > 0.0) {
        for (value, schema) in values.iter_mut().zip(schemas) {
            *value = if schema.is_predicate() { 0.0 } else { Reading::Can.value() };
        }
    }
}

impl Skills for DomainSkills {
    fn grounded(&self) -> &GroundedSkills {
        &self.grounded
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        StopRule {
            finished: SCALE.done,
            patience: 1,
            collapsed: 0.02,
            max_steps: self.schemas.get(self.grounded[skill].schema).map_or(0, |it| it.max_steps),
            settle_steps: self.domain.rest().map_or(0, |_| SETTLE_STEPS),
        }
    }

    fn rest(&self) -> Action {
        self.domain.rest().unwrap_or(Action::NONE)
    }

    fn begin(&mut self, skill: usize, observation: &[f32]) -> Result<()> {
        self.domain.begin(&self.grounded[skill], observation)
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        self.domain.act(&self.grounded[skill], observation)
    }

    fn has_finished(&mut self, skill: usize, observation: &[f32]) -> Result<Option<bool>> {
        let asks = self.schema(skill).finishes_itself;
        asks.then(|| self.domain.has_finished(&self.grounded[skill], observation)).transpose()
    }
}

impl Values for DomainSkills {
    fn scale(&self) -> Scale {
        SCALE
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        let skills = skill..self.count().min(skill + 1);
        Ok(self.observe(skills, observation)?.pop().unwrap_or(0.0))
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        let mut values = self.observe(0..self.count(), observation)?;
        if self.shows_observation {
            conceal(&mut values, &self.schemas);
        }
        Ok(with_reward(values, Status::Running, 0.0))
    }
}

impl Estimator for DomainSkills {
    fn latent(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        Ok(if self.shows_observation { observation.to_vec() } else { Vec::new() })
    }

    /// A flat observation may be a partial view. Objects are taken to show the whole state.
    fn landmark(&mut self, observation: &[f32]) -> Result<u64> {
        if !self.roster.is_empty() {
            return Ok(0);
        }
        let mut hasher = DefaultHasher::new();
        observation.iter().for_each(|it| it.to_bits().hash(&mut hasher));
        if observation.is_empty() {
            self.domain.record(observation)?.hash(&mut hasher);
        }
        Ok(hasher.finish())
    }
}
