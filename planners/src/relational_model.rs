//! A one-step model of `Z`, learned from skill runs alone, with its weights shared across objects.
//!
//! One small network predicts the next reading of one axis. It is told the families of that axis
//! and of the skill being run, which arguments they share, and what `Z` says of those arguments.
//! Predicting readings rather than numbers keeps long rollouts from blurring.

use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::loss::{argmax, cross_entropy, softmax};
use valuespace_nn::{Learner, Mlp};
use valuespace_vfs::{Axes, Family, Goal, Reading, Scale};

use crate::relations::{Summary, one_hot};
use crate::{Breadth, Experience, Model, Prediction};

const HIDDEN: [usize; 2] = [96, 64];
const BATCH_RUNS: usize = 64;
const AXES_PER_RUN: usize = 4;
/// Above this many remembered rows the cache starts afresh, which bounds its memory.
const MAX_CACHED_ROWS: usize = 200_000;

pub struct RelationalModel {
    net: Arc<Mlp>,
    axes: Axes,
    scale: Scale,
    /// The chances of each reading for every input row met so far. Objects in the same situation
    /// give the same row, so with many objects the network sees few of them.
    known: Vec<[f32; 3]>,
    /// Where each row is in `known`.
    slots: HashMap<Box<[u8]>, usize>,
}

impl RelationalModel {
    pub fn new(net: Arc<Mlp>, axes: Axes, scale: Scale) -> Result<Self> {
        net.ensure_shape(row_width(axes.families()), Reading::ALL.len())
            .context("the model was made for other skills")?;
        Ok(Self { net, axes, scale, known: Vec::new(), slots: HashMap::default() })
    }

    pub fn untrained_net(families: &[Family], rng: &mut Rng) -> Mlp {
        Mlp::new(row_width(families), &HIDDEN, Reading::ALL.len(), rng)
    }

    /// Makes `updates` updates and returns their mean cross-entropy.
    pub fn fit(
        learner: &mut Learner,
        experience: &Experience,
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<f32> {
        let mut total = 0.0;
        for _ in 0..updates {
            let (mut rows, mut targets) = (Vec::new(), Vec::new());
            for _ in 0..BATCH_RUNS {
                let run = experience.sample(rng);
                let (summary, after) = (Summary::new(run.axes, run.before), &run.after[0]);
                for _ in 0..AXES_PER_RUN {
                    let axis = random_axis(run.axes, rng);
                    write_row(run.axes, run.before, &summary, run.skill, axis, &mut rows);
                    targets.extend(
                        Reading::ALL.map(|reading| f32::from(reading.value() == after[axis])),
                    );
                }
            }
            total += learner.update(rows, rate, |logits| cross_entropy(logits, targets))?;
        }
        Ok(total / updates as f32)
    }

    /// For each axis, the chance of each reading after `skill`.
    fn chances(&mut self, state: &[f32], skill: usize) -> Result<Vec<[f32; 3]>> {
        if self.known.len() > MAX_CACHED_ROWS {
            (self.known, self.slots) = Default::default();
        }
        let summary = Summary::new(&self.axes, state);
        let (mut row, mut key, mut new_rows) = (Vec::new(), Vec::new(), Vec::new());
        let slot = |axis| {
            row.clear();
            write_row(&self.axes, state, &summary, skill, axis, &mut row);
            key.clear();
            key.extend(row.iter().map(|&input| u8::from(input > 0.25) + u8::from(input > 0.75)));
            self.slots.get(&key[..]).copied().unwrap_or_else(|| {
                self.slots.insert(key[..].into(), self.slots.len());
                new_rows.extend_from_slice(&row);
                self.slots.len() - 1
            })
        };
        let slots: Vec<usize> = (0..state.len()).map(slot).collect();
        if !new_rows.is_empty() {
            for logits in self.net.predict(&new_rows)?.as_chunks_mut().0 {
                softmax(logits);
                self.known.push(*logits);
            }
        }
        Ok(slots.into_iter().map(|slot| self.known[slot]).collect())
    }
}

impl Model for RelationalModel {
    fn skill_count(&self) -> usize {
        self.axes.len()
    }

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction> {
        let chances = self.chances(&self.canonical(state), skill)?;
        let mean = |chances: &[f32; 3]| {
            chances.iter().zip(Reading::ALL).map(|(chance, reading)| chance * reading.value()).sum()
        };
        Ok(Prediction {
            state: chances.iter().map(|chances| Reading::ALL[argmax(chances)].value()).collect(),
            expected: chances.iter().map(mean).collect(),
            chance: chances[skill][Reading::Done as usize],
        })
    }

    fn canonical(&self, state: &[f32]) -> Vec<f32> {
        self.scale.snap(state)
    }

    fn affords(&self, state: &[f32], skill: usize) -> bool {
        self.scale.read(state[skill]) == Reading::Can
    }

    fn observed_chance(&self, state: &[f32], skill: usize) -> Option<f32> {
        self.scale.chance(state[skill])
    }

    /// Most axes are about pairs, so the narrow set has only the pairs that the goal names.
    fn choices(&self, goal: &Goal, breadth: Breadth) -> Vec<Vec<usize>> {
        let is_in_goal = |skill: usize| {
            let axis = &self.axes[skill];
            goal.axes().map(|wanted| &self.axes[wanted]).any(|wanted| {
                wanted.family == axis.family
                    && axis.arguments.iter().all(|object| wanted.arguments.contains(object))
            })
        };
        self.axes.by_family((0..self.axes.len()).filter(|&skill| {
            breadth == Breadth::All || self.axes[skill].arguments.len() < 2 || is_in_goal(skill)
        }))
    }
}

/// Every family is as likely, however many axes it has.
fn random_axis(axes: &Axes, rng: &mut Rng) -> usize {
    loop {
        let family = rng.random_range(0..axes.families().len());
        let members = axes.partition_point(|axis| axis.family < family)
            ..axes.partition_point(|axis| axis.family <= family);
        if !members.is_empty() {
            return rng.random_range(members);
        }
    }
}

fn row_width(families: &[Family]) -> usize {
    let (object, pair) = Summary::widths(families);
    3 * families.len() + 1 + 2 * (2 * object + pair) + 4 * (1 + pair)
}

/// The inputs for predicting `axis` after `skill`. Each is 0, 0.5 or 1.
fn write_row(
    axes: &Axes,
    state: &[f32],
    summary: &Summary,
    skill: usize,
    axis: usize,
    row: &mut Vec<f32>,
) {
    let (run, predicted) = (&axes[skill], &axes[axis]);
    row.push(state[axis]);
    row.extend_from_slice(&summary.overall);
    for axis in [run, predicted] {
        row.extend(one_hot(axis.family, axes.families().len()));
        summary.arguments(&axis.arguments, row);
    }
    for (ours, theirs) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let (ours, theirs) = (predicted.arguments.get(ours), run.arguments.get(theirs));
        row.push(f32::from(ours.is_some() && ours == theirs));
        summary.pair(ours, theirs, row);
    }
}
