//! The settings that the baselines' networks share.

use valuespace_gym::Rng;
use valuespace_nn::{Learner, Mlp, decayed};

pub(crate) const HIDDEN: [usize; 2] = [128, 128];
pub(crate) const BATCH: usize = 128;
pub(crate) const RATE: f32 = 2e-3;
pub(crate) const WEIGHT_DECAY: f32 = 0.2;
/// For networks that learn from labels. With less, they lean on inputs that do not matter.
pub(crate) const LABEL_WEIGHT_DECAY: f32 = 1.0;

pub(crate) fn learner(inputs: usize, hidden: &[usize], outputs: usize, rng: &mut Rng) -> Learner {
    Learner::new(Mlp::new(inputs, hidden, outputs, rng)).with_weight_decay(WEIGHT_DECAY)
}

/// The learning rate of each update in turn.
pub(crate) fn rates(updates: usize) -> impl Iterator<Item = f32> {
    (0..updates).map(move |update| decayed(RATE, update as f32 / updates as f32))
}
