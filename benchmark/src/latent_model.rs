//! A one-step model of a code, with its weights shared across slots.
//!
//! One network takes a slot and the slot that a skill is about, and predicts the first one's change
//! and what the reader will make of it. It trains on its own predictions, to last over long plans.

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::loss::{binary_cross_entropy, sigmoid, squared_error};
use valuespace_nn::{Learner, Mlp};
use valuespace_planners::{Breadth, Model, Prediction, Walk};
use valuespace_vfs::{Axes, Goal, Reading, Scale};

use crate::fitting;
use crate::reader::{self, LOGITS};
use crate::tours::{FAMILIES, Lessons};

/// The kind of skill, whether the slot is the skill's own, and whether it is the scene's.
const FLAGS: usize = FAMILIES + 2;
const HIDDEN: [usize; 2] = [192, 192];
/// Rollouts that advance one skill on each update.
const STREAMS: usize = 48;
/// The chance that a rollout goes on from its own prediction, rather than afresh from real data.
const PERSISTENCE: f64 = 0.75;
const READING_WEIGHT: f64 = 3.0;

/// Its states are values and then a code. It predicts from the code alone.
pub(crate) struct LatentModel {
    pub net: Arc<Mlp>,
    pub axes: Axes,
}

impl Model for LatentModel {
    fn skill_count(&self) -> usize {
        self.axes.len()
    }

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction> {
        let (mut code, mut rows) = (state[self.axes.len()..].to_vec(), Vec::new());
        write_rows(&self.axes, &code, skill, &mut rows);
        let (outputs, stride) = (self.net.predict(&rows)?, self.net.outputs());
        apply_change(&mut code, &outputs, stride);
        let (expected, axis) = (reader::values(&self.axes, &outputs, stride), &self.axes[skill]);
        Ok(Prediction {
            state: [Scale::OUTCOME.snap(&expected), code].concat(),
            chance: sigmoid(outputs[axis.slot() * stride + 2 * axis.family]),
            expected,
        })
    }

    fn canonical(&self, state: &[f32]) -> Vec<f32> {
        let (values, code) = state.split_at(self.axes.len());
        [&Scale::OUTCOME.snap(values), code].concat()
    }

    /// States that read alike are merged, which spares a baseline circles as it spares `Z`.
    fn identity<'a>(&self, state: &'a [f32]) -> &'a [f32] {
        &state[..self.axes.len()]
    }

    fn affords(&self, state: &[f32], skill: usize) -> bool {
        Scale::OUTCOME.read(state[skill]) == Reading::Can
    }

    fn observed_chance(&self, state: &[f32], skill: usize) -> Option<f32> {
        Scale::OUTCOME.chance(state[skill])
    }

    fn choices(&self, _goal: &Goal, _breadth: Breadth) -> Vec<Vec<usize>> {
        self.axes.by_family(0..self.axes.len())
    }
}

/// One row for each slot.
fn write_rows(axes: &Axes, code: &[f32], skill: usize, rows: &mut Vec<f32>) {
    let (width, axis) = (code.len() / (1 + axes.objects().len()), &axes[skill]);
    for (index, slot) in code.chunks(width).enumerate() {
        rows.extend_from_slice(slot);
        rows.extend_from_slice(&code[axis.slot() * width..][..width]);
        rows.extend((0..FAMILIES).map(|family| f32::from(family == axis.family)));
        rows.extend([index == axis.slot(), index == 0].map(f32::from));
    }
}

/// Each slot's outputs are its logits, then its change.
fn apply_change(code: &mut [f32], outputs: &[f32], stride: usize) {
    let changes = outputs.chunks(stride).flat_map(|slot| &slot[LOGITS..]);
    code.iter_mut().zip(changes).for_each(|(entry, change)| *entry += change);
}

/// A rollout in training.
struct Stream {
    walk: usize,
    run: usize,
    /// What is believed to come before that run.
    code: Vec<f32>,
}

pub(crate) struct LatentLearner {
    pub learner: Learner,
    reader: Arc<Mlp>,
    streams: Vec<Stream>,
}

impl LatentLearner {
    pub fn new(reader: Arc<Mlp>, rng: &mut Rng) -> Self {
        let width = reader.inputs();
        let learner = fitting::learner(2 * width + FLAGS, &HIDDEN, LOGITS + width, rng);
        Self { learner, reader, streams: Vec::new() }
    }

    /// `walks` are the lessons' tours, encoded.
    pub fn fit(
        &mut self,
        lessons: Lessons,
        walks: &[Walk],
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<()> {
        let all_axes = lessons.axes()?;
        let axes = |walk: usize| &all_axes[walks[walk].objects];
        let real = |walk: usize, step: usize| &walks[walk].states[step][axes(walk).len()..];
        for _ in 0..updates {
            self.streams.retain(|&Stream { walk, run, .. }| {
                run < walks[walk].skills.len() && rng.random_bool(PERSISTENCE)
            });
            self.streams.resize_with(STREAMS, || {
                let (walk, run) = lessons.sample(rng);
                Stream { walk, run, code: real(walk, run).to_vec() }
            });
            let (mut rows, mut next, mut changes) = (Vec::new(), Vec::new(), Vec::new());
            for &Stream { walk, run, ref code } in &self.streams {
                write_rows(axes(walk), code, walks[walk].skills[run], &mut rows);
                next.extend_from_slice(real(walk, run + 1));
                changes.extend(real(walk, run + 1).iter().zip(code).map(|(to, from)| to - from));
            }
            let readings: Vec<f32> = self.reader.predict(&next)?.into_iter().map(sigmoid).collect();
            let (weights, mut outputs) = (vec![1.0; readings.len()], Vec::new());
            self.learner.update(rows, rate, |out| {
                outputs = out.flatten_all()?.to_vec1()?;
                let reading_loss =
                    binary_cross_entropy(&out.narrow(1, 0, LOGITS)?, readings, weights)?;
                squared_error(&out.narrow(1, LOGITS, out.dim(1)? - LOGITS)?, changes)?
                    + reading_loss * READING_WEIGHT
            })?;
            let (stride, mut rest) = (self.learner.net.outputs(), &outputs[..]);
            for Stream { walk, run, code } in &mut self.streams {
                apply_change(code, rest, stride);
                *run += 1;
                rest = &rest[(1 + walks[*walk].objects) * stride..];
            }
        }
        Ok(())
    }
}
