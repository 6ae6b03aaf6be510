//! The networks of one skill, and the two kinds of value that they give.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_env::SETTLE_STEPS;
use valuespace_env::robot::Command;
use valuespace_nn::Mlp;
use valuespace_skills::{Actor, outcome_value};
use valuespace_vfs::{Scale, StopRule};

use crate::view::View;

pub(crate) const VALUE_HIDDEN: [usize; 2] = [128, 128];
/// Failures are rare, and without this a value network learns each by heart.
pub(crate) const VALUE_WEIGHT_DECAY: f32 = 0.2;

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

    /// For a skill that goes on acting for `follow_through` steps once its outcome holds.
    pub(crate) fn stop_rule(self, max_steps: usize, follow_through: usize) -> StopRule {
        let (finished, patience) = match self {
            // Well above "done", so that a finished skill still reads done after it settles.
            Self::Outcome => (0.95, follow_through + 1),
            // A critic is nearly 1 a step or two early, so it must stay there.
            Self::Critic => (0.95, follow_through + 3),
        };
        StopRule { finished, patience, collapsed: 0.02, max_steps, settle_steps: SETTLE_STEPS }
    }
}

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

    pub fn command(&self, view: &View) -> Result<Command> {
        Ok(view.command(self.actor.act(&view.inputs)?.continuous()?))
    }
}
