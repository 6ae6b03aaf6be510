//! Reads from a code which outcomes hold and which skills are worth trying.
//!
//! This is how a baseline takes a goal and knows that it is done. It learns from the same 0/1
//! signals as the values did: whether an outcome holds, and whether a run succeeded.

use anyhow::Result;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::Mlp;
use valuespace_nn::loss::binary_cross_entropy;
use valuespace_skills::outcome_value;
use valuespace_vfs::Axes;

use crate::fitting::{self, BATCH, HIDDEN, LABEL_WEIGHT_DECAY};
use crate::tours::{FAMILIES, Lessons, Tour};

/// Two logits for each kind of skill: its outcome holds, and a run would succeed.
pub(crate) const LOGITS: usize = 2 * FAMILIES;

/// One value for each skill, from `[slots, LOGITS]` at `stride` numbers a slot.
pub(crate) fn values(axes: &Axes, logits: &[f32], stride: usize) -> Vec<f32> {
    axes.iter()
        .map(|axis| outcome_value(&logits[axis.slot() * stride + 2 * axis.family..]))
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
    pub fn add(&mut self, axes: &Axes, tour: &Tour, run: usize, rng: &mut Rng) -> usize {
        let skill = tour.skills[run];
        let slot = if rng.random_bool(0.7) {
            axes[skill].slot()
        } else {
            rng.random_range(0..=tour.blocks)
        };
        self.add_slot(axes, tour, run, slot);
        slot
    }

    pub fn add_slot(&mut self, axes: &Axes, tour: &Tour, run: usize, slot: usize) {
        let skill = tour.skills[run];
        let (mut targets, mut weights) = ([0.0; LOGITS], [0.0; LOGITS]);
        for (index, axis) in axes.iter().enumerate().filter(|(_, axis)| axis.slot() == slot) {
            let (at, holds) = (2 * axis.family, tour.outcomes[run][index]);
            (targets[at], weights[at]) = (holds.into(), 1.0);
            (targets[at + 1], weights[at + 1]) =
                (tour.successes[run].into(), (index == skill && !holds).into());
        }
        self.targets.extend(targets);
        self.weights.extend(weights);
    }
}

/// Trains a network from one slot to its logits. `codes` has a code for each observation.
pub(crate) fn fit(
    lessons: Lessons,
    codes: &[Vec<Vec<f32>>],
    width: usize,
    rng: &mut Rng,
) -> Result<Mlp> {
    let mut learner =
        fitting::learner(width, &HIDDEN, LOGITS, rng).with_weight_decay(LABEL_WEIGHT_DECAY);
    let axes = lessons.axes()?;
    for rate in fitting::rates(lessons.updates) {
        let (mut rows, mut labels) = (Vec::new(), Labels::default());
        for _ in 0..BATCH {
            let (index, run) = lessons.sample(rng);
            let tour = &lessons.tours[index];
            let slot = labels.add(&axes[tour.blocks], tour, run, rng);
            rows.extend_from_slice(&codes[index][run][slot * width..][..width]);
        }
        learner.update(rows, rate, |logits| {
            binary_cross_entropy(logits, labels.targets, labels.weights)
        })?;
    }
    Ok(learner.net)
}
