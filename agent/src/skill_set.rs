//! Users' skills as a [`SkillSet`], with one more axis for the env's own reward.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::{Action, Env};
use valuespace_nn::Mlp;
use valuespace_skills::outcome_value;
use valuespace_vfs::{Estimator, GroundedSkills, Reading, Scale, Schema, Skills, StopRule, Values};

use super::flagged::unflagged;

/// The goal "the env ends the episode with a positive reward".
pub const REWARD: &str = "reward";
const MAX_SKILLS: usize = 200;
const SETTLE_STEPS: usize = 2;

/// A function of one observation.
pub type Callback<T> = Arc<dyn Fn(&[f32]) -> Result<T> + Send + Sync>;

/// A skill needs a value, a success check or both.
#[derive(Clone)]
pub struct Skill {
    pub name: String,
    pub policy: Callback<Action>,
    /// From 0 to 1: "cannot" below 0.2, "done" from 0.75, and "can" between.
    pub value: Option<Callback<f32>>,
    /// Whether its outcome holds. It is used to learn a value and to score episodes.
    pub success: Option<Callback<bool>>,
    pub max_steps: usize,
}

/// Its observations are those of a [`Flagged`](super::flagged::Flagged) env.
#[derive(Clone)]
pub(super) struct OwnSkills {
    pub list: Arc<[Skill]>,
    /// For each skill, its learned value if it has one.
    pub nets: Vec<Option<Arc<Mlp>>>,
    /// Whether planners get the raw observation as a latent, in place of the values.
    pub shows_observation: bool,
    /// Whether `values` applies [`conceal`](Self::conceal).
    hides_values: bool,
    rest: Option<Action>,
    grounded: GroundedSkills,
}

impl OwnSkills {
    pub fn new(list: Vec<Skill>, rest: Option<Action>) -> Result<Self> {
        ensure!(
            (1..=MAX_SKILLS).contains(&list.len()),
            "give 1 to {MAX_SKILLS} skills, not {}",
            list.len()
        );
        for (index, Skill { name, value, success, max_steps, .. }) in list.iter().enumerate() {
            ensure!(
                name != REWARD && list[..index].iter().all(|other| other.name != *name),
                "the name {name:?} is taken: each skill needs its own, and not {REWARD:?}"
            );
            ensure!(
                value.is_some() || success.is_some(),
                "`{name}` needs a value or a success check"
            );
            ensure!(*max_steps > 0, "`{name}` needs at least one step");
        }
        let names = list.iter().map(|skill| skill.name.as_str()).chain([REWARD]);
        let grounded =
            GroundedSkills::new(names.map(|name| Schema::new(name, 0)).collect(), Vec::new())?;
        let nets = vec![None; list.len()];
        Ok(Self {
            list: list.into(),
            nets,
            shows_observation: false,
            hides_values: false,
            rest,
            grounded,
        })
    }

    pub fn reward_axis(&self) -> usize {
        self.list.len()
    }

    pub fn lacks_values(&self) -> bool {
        self.list.iter().zip(&self.nets).any(|(skill, net)| skill.value.is_none() && net.is_none())
    }

    pub fn latent_width(&self, env: &dyn Env) -> usize {
        if self.shows_observation { env.observation_space().size() } else { 0 }
    }

    pub fn settle_steps(&self) -> usize {
        if self.rest.is_some() { SETTLE_STEPS } else { 0 }
    }

    /// Where planners are shown the observation, every skill reads "can" to them until the end.
    pub fn conceal(&self, values: &mut [f32]) {
        if self.shows_observation && values[..self.list.len()].iter().any(|&value| value > 0.0) {
            values[..self.list.len()].fill(Reading::Can.value());
        }
    }

    pub fn as_planners_see_them(&self) -> Self {
        Self { hides_values: true, ..self.clone() }
    }

    /// By the success check, or else by the value.
    pub fn holds(&mut self, skill: usize, observation: &[f32]) -> Result<bool> {
        match self.list.get(skill).and_then(|skill| skill.success.as_ref()) {
            Some(success) => success(unflagged(observation)),
            None => Ok(self.value(skill, observation)? >= Scale::OUTCOME.done),
        }
    }
}

impl Skills for OwnSkills {
    fn grounded(&self) -> &GroundedSkills {
        &self.grounded
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        StopRule {
            finished: Scale::OUTCOME.done,
            patience: 1,
            collapsed: 0.02,
            max_steps: self.list.get(skill).map_or(0, |skill| skill.max_steps),
            settle_steps: self.settle_steps(),
        }
    }

    fn rest(&self) -> Action {
        self.rest.clone().unwrap_or(Action::Continuous(Vec::new()))
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        (self.list[skill].policy)(unflagged(observation))
    }
}

impl Values for OwnSkills {
    fn scale(&self) -> Scale {
        Scale::OUTCOME
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        let (observation, &[is_over, is_rewarded]) =
            observation.split_last_chunk().context("no flags")?;
        let Some(Skill { name, value, .. }) = self.list.get(skill) else { return Ok(is_rewarded) };
        let value = match (value, &self.nets[skill]) {
            (Some(value), _) => value(observation)?,
            (None, net) => {
                let net = net
                    .as_ref()
                    .with_context(|| format!("`{name}` has no value yet: call learn first"))?;
                let (expected, actual) = (net.inputs(), observation.len());
                ensure!(
                    expected == actual,
                    "values were learned on observations of {expected} numbers, not {actual}"
                );
                ensure!(
                    observation.iter().all(|it| it.is_finite()),
                    "the observation is not finite"
                );
                outcome_value(&net.predict(observation)?)
            }
        };
        ensure!((0.0..=1.0).contains(&value), "the value of `{name}` is {value}, outside [0, 1]");
        // Nothing can be run once the episode has ended.
        Ok(if is_over > 0.0 && value < Scale::OUTCOME.done { 0.0 } else { value })
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        let values = (0..self.grounded.len()).map(|skill| self.value(skill, observation));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if self.hides_values {
            self.conceal(&mut values);
        }
        Ok(values)
    }
}

impl Estimator for OwnSkills {
    fn latent(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        Ok(if self.shows_observation { unflagged(observation).to_vec() } else { Vec::new() })
    }
}

/// Without a rest action, waiting takes no step.
pub(super) fn is_idle(action: &Action) -> bool {
    matches!(action, Action::Continuous(entries) if entries.is_empty())
}
