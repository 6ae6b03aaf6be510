//! A skill that a user has added, once it is trained.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_env::observation::Percept;
use valuespace_env::{Outcome, Scene, World};
use valuespace_nn::Mlp;
use valuespace_vfs::StopRule;

use super::call::{Anchor, Call, Manner, Motion};
use super::inputs;
use super::referee::Referee;
use super::target::{self, Readout};
use crate::attempt::{Attempt, Stopping};
use crate::networks::{SkillNetworks, ValueKind};
use crate::view::{View, blank_percept};

pub(super) const MAX_STEPS: usize = 100;

/// How an added skill was trained, and how well it then worked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillReport {
    pub seed: u64,
    /// Control steps of reinforcement learning.
    pub steps: usize,
    /// Single runs, stopped by its learned value, from starts that it did not train on.
    pub runs: usize,
    pub successes: usize,
}

/// All of it but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    pub outcome: Outcome,
    pub manner: Manner,
    pub readout: Readout,
    pub report: SkillReport,
}

impl Design {
    /// For one from a file.
    pub fn check(&self) -> Result<()> {
        self.outcome.check_signature()?;
        let is_sound = self.manner.mover < 2 && self.manner.suits(self.outcome.types());
        ensure!(is_sound, "`{}` moves an argument that it does not have", self.outcome.name());
        Ok(())
    }

    pub(super) fn call(&self, arguments: [usize; 2]) -> Call<'_> {
        Call { types: self.outcome.types(), manner: self.manner, arguments }
    }

    pub(super) fn view(
        &self,
        target: &Mlp,
        percept: &Percept,
        arguments: [usize; 2],
    ) -> Result<View> {
        let call = self.call(arguments);
        Ok(inputs::view(call, &self.readout.target(target, call, percept.into())?, percept))
    }

    /// The inputs and outputs of its target's network.
    pub fn target_shape(&self) -> [usize; 2] {
        [
            target::inputs(Anchor::Table, self.call([0, 1]), (&blank_percept()).into()).len(),
            target::OUTPUTS,
        ]
    }

    /// The inputs of its other networks.
    pub fn input_size(&self, target: &Mlp) -> Result<usize> {
        Ok(self.view(target, &blank_percept(), [0, 1])?.inputs.len())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OwnSkill {
    pub(crate) design: Design,
    pub(crate) target: Mlp,
    pub(crate) networks: SkillNetworks,
}

impl OwnSkill {
    pub fn outcome(&self) -> &Outcome {
        &self.design.outcome
    }

    pub fn motion(&self) -> Motion {
        self.design.manner.motion
    }

    pub fn report(&self) -> SkillReport {
        self.design.report
    }

    /// Whether one run from `scene`, stopped by its value, succeeds.
    pub fn succeeds(&self, arguments: [usize; 2], scene: &Scene) -> Result<bool> {
        self.attempt(arguments, scene).run(
            &mut World::new(scene.clone()),
            Stopping::AsInUse,
            |_, _, _| Ok(()),
        )
    }

    pub(crate) fn view(&self, percept: &Percept, arguments: [usize; 2]) -> Result<View> {
        self.design.view(&self.target, percept, arguments)
    }

    pub(crate) fn stop_rule(&self) -> StopRule {
        ValueKind::Outcome.stop_rule(MAX_STEPS, if self.motion().keeps_hand() { 0 } else { 3 })
    }

    pub(super) fn attempt(&self, arguments: [usize; 2], start: &Scene) -> impl Attempt + use<'_> {
        OwnAttempt {
            skill: self,
            referee: Referee::new(self.outcome(), self.design.manner, arguments, start),
        }
    }
}

struct OwnAttempt<'a> {
    skill: &'a OwnSkill,
    referee: Referee,
}

impl Attempt for OwnAttempt<'_> {
    fn networks(&self) -> &SkillNetworks {
        &self.skill.networks
    }

    fn stop_rule(&self) -> StopRule {
        self.skill.stop_rule()
    }

    fn view(&self, percept: &Percept) -> Result<View> {
        self.skill.view(percept, self.referee.call().arguments)
    }

    fn watch(&mut self, scene: &Scene) {
        self.referee.watch(scene);
    }

    fn holds(&self, scene: &Scene) -> Result<bool> {
        self.referee.holds(scene)
    }

    fn has_side_effects(&self, scene: &Scene) -> bool {
        self.referee.has_side_effects(scene)
    }

    fn succeeded(&self, scene: &Scene) -> Result<bool> {
        self.referee.succeeded(scene)
    }
}
