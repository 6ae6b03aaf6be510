//! A one-step model of a latent, with its weights shared across slots.
//!
//! One network takes a slot and the slot that a skill is about, and predicts the first one's change
//! and what the probe will make of it. It trains on its own predictions, to last over long plans.

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::loss::{binary_cross_entropy, sigmoid, squared_error};
use valuespace_nn::{Learner, Mlp};
use valuespace_planners::{Breadth, Model, Prediction, Trajectory};
use valuespace_vfs::{Goal, GroundedSkills, Reading, Scale};

use crate::fitting;
use crate::probe::{self, LOGITS};
use crate::rollouts::{Lessons, SCHEMAS};

/// The kind of skill, whether the slot is the skill's own, and whether it is the scene's.
const FLAGS: usize = SCHEMAS + 2;
const HIDDEN: [usize; 2] = [192, 192];
/// Rollouts that advance one skill on each update.
const STREAMS: usize = 48;
/// The chance that a rollout goes on from its own prediction, rather than afresh from real data.
const PERSISTENCE: f64 = 0.75;
const READING_WEIGHT: f64 = 3.0;

/// Its states are values and then a latent. It predicts from the latent alone.
pub(crate) struct LatentModel {
    pub net: Arc<Mlp>,
    pub grounded: GroundedSkills,
}

impl Model for LatentModel {
    fn skill_count(&self) -> usize {
        self.grounded.len()
    }

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction> {
        let (mut latent, mut rows) = (state[self.grounded.len()..].to_vec(), Vec::new());
        write_rows(&self.grounded, &latent, skill, &mut rows);
        let (outputs, stride) = (self.net.predict(&rows)?, self.net.outputs());
        apply_change(&mut latent, &outputs, stride);
        let (expected, axis) =
            (probe::values(&self.grounded, &outputs, stride), &self.grounded[skill]);
        Ok(Prediction {
            state: [Scale::OUTCOME.snap(&expected), latent].concat(),
            chance: sigmoid(outputs[axis.slot() * stride + 2 * axis.schema]),
            expected,
        })
    }

    fn canonical(&self, state: &[f32]) -> Vec<f32> {
        let (values, latent) = state.split_at(self.grounded.len());
        [&Scale::OUTCOME.snap(values), latent].concat()
    }

    /// States that read alike are merged, which spares a baseline circles as it spares `Z`.
    fn identity<'a>(&self, state: &'a [f32]) -> &'a [f32] {
        &state[..self.grounded.len()]
    }

    fn affords(&self, state: &[f32], skill: usize) -> bool {
        Scale::OUTCOME.read(state[skill]) == Reading::Can
    }

    fn observed_chance(&self, state: &[f32], skill: usize) -> Option<f32> {
        Scale::OUTCOME.chance(state[skill])
    }

    fn choices(&self, _goal: &Goal, _breadth: Breadth) -> Vec<Vec<usize>> {
        self.grounded.by_schema(0..self.grounded.len())
    }
}

/// One row for each slot.
fn write_rows(grounded: &GroundedSkills, latent: &[f32], skill: usize, rows: &mut Vec<f32>) {
    let (width, axis) = (latent.len() / (1 + grounded.objects().len()), &grounded[skill]);
    for (index, slot) in latent.chunks(width).enumerate() {
        rows.extend_from_slice(slot);
        rows.extend_from_slice(&latent[axis.slot() * width..][..width]);
        rows.extend((0..SCHEMAS).map(|schema| f32::from(schema == axis.schema)));
        rows.extend([index == axis.slot(), index == 0].map(f32::from));
    }
}

/// Each slot's outputs are its logits, then its change.
fn apply_change(latent: &mut [f32], outputs: &[f32], stride: usize) {
    let changes = outputs.chunks(stride).flat_map(|slot| &slot[LOGITS..]);
    latent.iter_mut().zip(changes).for_each(|(entry, change)| *entry += change);
}

/// A rollout in training.
struct Stream {
    trajectory: usize,
    run: usize,
    /// What is believed to come before that run.
    latent: Vec<f32>,
}

pub(crate) struct LatentLearner {
    pub learner: Learner,
    probe: Arc<Mlp>,
    streams: Vec<Stream>,
}

impl LatentLearner {
    pub fn new(probe: Arc<Mlp>, rng: &mut Rng) -> Self {
        let width = probe.inputs();
        let learner = fitting::learner(2 * width + FLAGS, &HIDDEN, LOGITS + width, rng);
        Self { learner, probe, streams: Vec::new() }
    }

    /// `trajectories` are the lessons' rollouts, encoded.
    pub fn fit(
        &mut self,
        lessons: Lessons,
        trajectories: &[Trajectory],
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<()> {
        let all_axes = lessons.grounded()?;
        let grounded = |trajectory: usize| &all_axes[trajectories[trajectory].objects];
        let real = |trajectory: usize, step: usize| {
            &trajectories[trajectory].states[step][grounded(trajectory).len()..]
        };
        for _ in 0..updates {
            self.streams.retain(|&Stream { trajectory, run, .. }| {
                run < trajectories[trajectory].skills.len() && rng.random_bool(PERSISTENCE)
            });
            self.streams.resize_with(STREAMS, || {
                let (trajectory, run) = lessons.sample(rng);
                Stream { trajectory, run, latent: real(trajectory, run).to_vec() }
            });
            let (mut rows, mut next, mut changes) = (Vec::new(), Vec::new(), Vec::new());
            for &Stream { trajectory, run, ref latent } in &self.streams {
                write_rows(
                    grounded(trajectory),
                    latent,
                    trajectories[trajectory].skills[run],
                    &mut rows,
                );
                next.extend_from_slice(real(trajectory, run + 1));
                changes.extend(
                    real(trajectory, run + 1).iter().zip(latent).map(|(to, from)| to - from),
                );
            }
            let readings: Vec<f32> = self.probe.predict(&next)?.into_iter().map(sigmoid).collect();
            let (weights, mut outputs) = (vec![1.0; readings.len()], Vec::new());
            self.learner.update(rows, rate, |out| {
                outputs = out.flatten_all()?.to_vec1()?;
                let reading_loss =
                    binary_cross_entropy(&out.narrow(1, 0, LOGITS)?, readings, weights)?;
                squared_error(&out.narrow(1, LOGITS, out.dim(1)? - LOGITS)?, changes)?
                    + reading_loss * READING_WEIGHT
            })?;
            let (stride, mut rest) = (self.learner.net.outputs(), &outputs[..]);
            for Stream { trajectory, run, latent } in &mut self.streams {
                apply_change(latent, rest, stride);
                *run += 1;
                rest = &rest[(1 + trajectories[*trajectory].objects) * stride..];
            }
        }
        Ok(())
    }
}
