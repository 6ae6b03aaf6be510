//! Reads from a latent which outcomes hold and which skills are worth trying.
//!
//! This is how a baseline takes a goal and knows that it is done. It learns from the same 0/1
//! signals as the values did: whether an outcome holds, and whether a run succeeded.

use anyhow::Result;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::Mlp;
use valuespace_nn::loss::binary_cross_entropy;
use valuespace_skills::outcome_value;
use valuespace_vfs::GroundedSkills;

use crate::fitting::{self, BATCH, HIDDEN, LABEL_WEIGHT_DECAY};
use crate::rollouts::{Lessons, Rollout, SCHEMAS};

/// Two logits for each kind of skill: its outcome holds, and a run would succeed.
pub(crate) const LOGITS: usize = 2 * SCHEMAS;

/// One value for each skill, from `[slots, LOGITS]` at `stride` numbers a slot.
pub(crate) fn values(grounded: &GroundedSkills, logits: &[f32], stride: usize) -> Vec<f32> {
    grounded
        .iter()
        .map(|axis| outcome_value(&logits[axis.slot() * stride + 2 * axis.schema..]))
        .collect()
}

/// Targets for `[batch, LOGITS]`, with a weight of 0 where nothing is known.
#[derive(Default)]
pub(crate) struct Labels {
    pub targets: Vec<f32>,
    pub weights: Vec<f32>,
}

impl Labels {
    /// Adds a row for one slot before a run, most often the slot that the run was about, and
    /// says which.
    pub fn add(
        &mut self,
        grounded: &GroundedSkills,
        rollout: &Rollout,
        run: usize,
        rng: &mut Rng,
    ) -> usize {
        let skill = rollout.skills[run];
        let slot = if rng.random_bool(0.7) {
            grounded[skill].slot()
        } else {
            rng.random_range(0..=rollout.blocks)
        };
        self.add_slot(grounded, rollout, run, slot);
        slot
    }

    pub fn add_slot(
        &mut self,
        grounded: &GroundedSkills,
        rollout: &Rollout,
        run: usize,
        slot: usize,
    ) {
        let skill = rollout.skills[run];
        let (mut targets, mut weights) = ([0.0; LOGITS], [0.0; LOGITS]);
        for (index, axis) in grounded.iter().enumerate().filter(|(_, axis)| axis.slot() == slot) {
            let (at, holds) = (2 * axis.schema, rollout.outcomes[run][index]);
            (targets[at], weights[at]) = (holds.into(), 1.0);
            (targets[at + 1], weights[at + 1]) =
                (rollout.successes[run].into(), (index == skill && !holds).into());
        }
        self.targets.extend(targets);
        self.weights.extend(weights);
    }
}

/// Trains a network from one slot to its logits. `latents` has a latent for each observation.
pub(crate) fn fit(
    lessons: Lessons,
    latents: &[Vec<Vec<f32>>],
    width: usize,
    rng: &mut Rng,
) -> Result<Mlp> {
    let mut learner =
        fitting::learner(width, &HIDDEN, LOGITS, rng).with_weight_decay(LABEL_WEIGHT_DECAY);
    let grounded = lessons.grounded()?;
    for rate in fitting::rates(lessons.updates) {
        let (mut rows, mut labels) = (Vec::new(), Labels::default());
        for _ in 0..BATCH {
            let (index, run) = lessons.sample(rng);
            let rollout = &lessons.rollouts[index];
            let slot = labels.add(&grounded[rollout.blocks], rollout, run, rng);
            rows.extend_from_slice(&latents[index][run][slot * width..][..width]);
        }
        learner.update(rows, rate, |logits| {
            binary_cross_entropy(logits, labels.targets, labels.weights)
        })?;
    }
    Ok(learner.net)
}
