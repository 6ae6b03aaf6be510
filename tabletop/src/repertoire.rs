//! The trained skills, applied to the blocks of a scene.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_env::observation::Sight;
use valuespace_env::robot::{Command, STILL};
use valuespace_env::{Condition, Fact, SETTLE_STEPS};
use valuespace_gym::Action;
use valuespace_nn::Mlp;
use valuespace_skills::{Actor, outcome_value};
use valuespace_vfs::{Estimator, Goal, GroundedSkills, Scale, Skills, StopRule, Values};

use crate::catalogue::{SKILLS, SkillDef, schema_of, schemas};
use crate::features::FeatureFrame;

/// Which of a skill's two value functions makes up `Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    /// Discounted once per run: 0 is "cannot", 0.5 "can" and 1 "done".
    Outcome,
    /// The RL critic, discounted per control step.
    Critic,
}

impl ValueKind {
    pub const ALL: [Self; 2] = [Self::Outcome, Self::Critic];

    pub fn name(self) -> &'static str {
        ["outcome", "critic"][self as usize]
    }

    pub fn scale(self) -> Scale {
        match self {
            Self::Outcome => Scale::OUTCOME,
            // A run of 60 steps is still worth 0.3, and the shortest, of 4 steps, 0.92.
            Self::Critic => Scale { can: 0.14, done: 0.94 },
        }
    }

    pub(crate) fn stop_rule(self, skill: &SkillDef) -> StopRule {
        let (finished, patience) = match self {
            // Well above "done", so that a finished skill still reads done after it settles.
            Self::Outcome => (0.95, skill.follow_through + 1),
            // A critic is nearly 1 a step or two early, so it must stay there.
            Self::Critic => (0.95, skill.follow_through + 3),
        };
        StopRule {
            finished,
            patience,
            collapsed: 0.02,
            max_steps: skill.max_steps,
            settle_steps: SETTLE_STEPS,
        }
    }
}

/// The networks of one row of [`SKILLS`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SkillNetworks {
    pub actor: Actor,
    pub outcome: Mlp,
    pub critic: Mlp,
}

impl SkillNetworks {
    /// One value per row of inputs.
    pub fn values(&self, kind: ValueKind, inputs: &[f32]) -> Result<Vec<f32>> {
        Ok(match kind {
            ValueKind::Outcome => {
                self.outcome.predict(inputs)?.chunks(2).map(outcome_value).collect()
            }
            ValueKind::Critic => {
                self.critic.predict(inputs)?.iter().map(|value| value.clamp(0.0, 1.0)).collect()
            }
        })
    }

    pub fn command(&self, view: &FeatureFrame, inputs: &[f32]) -> Result<Command> {
        Ok(view.command(self.actor.act(inputs)?.continuous()?))
    }
}

/// An agent's skills as a [`SkillSet`] over named blocks. It sees observations only.
#[derive(Clone)]
pub struct Repertoire {
    skills: Arc<[SkillNetworks]>,
    kind: ValueKind,
    grounded: GroundedSkills,
}

impl Repertoire {
    pub(crate) fn new(
        skills: Arc<[SkillNetworks]>,
        kind: ValueKind,
        blocks: Vec<String>,
    ) -> Result<Self> {
        Ok(Self { skills, kind, grounded: GroundedSkills::new(schemas(), blocks)? })
    }

    pub fn kind(&self) -> ValueKind {
        self.kind
    }

    /// Only the skills about the drawer or one block. They come first, so they keep their numbers.
    pub fn without_pairs(self) -> Result<Self> {
        let schemas = schemas().into_iter().take_while(|schema| schema.arity < 2).collect();
        Ok(Self {
            grounded: GroundedSkills::new(schemas, self.grounded.objects().to_vec())?,
            ..self
        })
    }

    /// The fact that a skill brings about.
    pub fn outcome(&self, skill: usize) -> Fact {
        crate::catalogue::outcome_of(&self.grounded[skill])
    }

    /// What each skill's networks are fed.
    pub fn features(&self, observation: &[f32]) -> Result<Vec<Vec<f32>>> {
        let sight = self.sight(observation)?;
        Ok((0..self.grounded.len()).map(|skill| self.view(skill, &sight).1.inputs()).collect())
    }

    /// The goal in which a fact holds if the skill with that outcome is done.
    pub fn goal(&self, conditions: &[Condition]) -> Result<Goal> {
        let skills = Condition::conjunction(conditions).try_map(|fact| {
            self.grounded
                .find(schema_of(fact.predicate), fact.blocks())
                .context("the goal names a block that is not in the scene")
        })?;
        Ok(Goal::of_skills(&skills, self.scale().done))
    }

    fn sight(&self, observation: &[f32]) -> Result<Sight> {
        let (sight, blocks) = (Sight::read(observation)?, self.grounded.objects().len());
        ensure!(
            sight.objects.len() >= blocks,
            "expected an observation of {blocks} blocks, got {} objects",
            sight.objects.len()
        );
        Ok(sight)
    }

    fn view<'a>(&'a self, skill: usize, sight: &'a Sight) -> (&'a SkillNetworks, FeatureFrame<'a>) {
        let axis = &self.grounded[skill];
        (&self.skills[axis.schema], SKILLS[axis.schema].view(sight, &axis.arguments))
    }
}

impl Skills for Repertoire {
    fn grounded(&self) -> &GroundedSkills {
        &self.grounded
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        self.kind.stop_rule(&SKILLS[self.grounded[skill].schema])
    }

    fn rest(&self) -> Action {
        Action::Continuous(STILL.to_vec())
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        let sight = self.sight(observation)?;
        let (skill, view) = self.view(skill, &sight);
        Ok(Action::Continuous(skill.command(&view, &view.inputs())?.to_vec()))
    }
}

impl Values for Repertoire {
    fn scale(&self) -> Scale {
        self.kind.scale()
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        let sight = self.sight(observation)?;
        let (skill, view) = self.view(skill, &sight);
        Ok(skill.values(self.kind, &view.inputs())?[0])
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        let sight = self.sight(observation)?;
        let mut values = Vec::with_capacity(self.grounded.len());
        for grounded in self.grounded.chunk_by(|a, b| a.schema == b.schema) {
            let rows: Vec<_> = (values.len()..values.len() + grounded.len())
                .map(|skill| self.view(skill, &sight).1.inputs())
                .collect();
            values.extend(self.skills[grounded[0].schema].values(self.kind, &rows.concat())?);
        }
        Ok(values)
    }
}

impl Estimator for Repertoire {}
