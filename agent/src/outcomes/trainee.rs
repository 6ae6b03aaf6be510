//! One skill's outcome value while it learns.
//!
//! A run stops at the first state that reads "done", so any error at the outcome's edge becomes a
//! false claim. Half of the training is therefore on states just outside the edge, against states
//! well inside it, and the value is then set to read "done" only clear of the edge.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::Rng;
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_skills::{Sample, done_margin, new_outcome_net, update_outcome_values};
use valuespace_vfs::Scale;

use crate::footprint::COPIES_OF_WEIGHTS;
use crate::normaliser::Normaliser;

const HIDDEN: [usize; 2] = [128, 128];
const BATCH: usize = 256;
const RATE: f32 = 8e-3;
/// In each half of the training. The first makes the network ignore the entries that do not
/// matter, and the second lets it grow steep at the edge.
const WEIGHT_DECAYS: [f32; 2] = [1.0, 0.1];
/// The share of a batch that is from edges, and the share of that which is from outside them.
const EDGE_SHARE: f64 = 0.5;
const OUTSIDE_SHARE: f64 = 0.8;
/// "Done" is set this many logits above the highest state that would have stopped a run early. It
/// gives way if more than `MISSED_SHARE` of the runs would then never read "done", but only until
/// `EARLY_SHARE` would stop early.
const MARGIN: f32 = 1.0;
const MISSED_SHARE: f32 = 0.1;
const EARLY_SHARE: f32 = 0.01;

/// It knows observations by their index.
pub(super) struct Trainee {
    pub skill: usize,
    learner: Learner,
    samples: Vec<(usize, Sample)>,
    /// A state just outside the outcome, and one inside it.
    edges: Vec<[usize; 2]>,
    /// For each run that was not stopped at the edge: its states before the outcome held, and those
    /// in which it did.
    overruns: Vec<[Vec<usize>; 2]>,
    /// The first of `overruns` that it has not learned from, once there are such.
    first_held_out: usize,
    is_blurred: bool,
}

impl Trainee {
    /// The memory that it needs, in observations.
    pub const FOOTPRINT: usize = HIDDEN[0] * COPIES_OF_WEIGHTS;

    pub fn new(skill: usize, width: usize, rng: &mut Rng) -> Self {
        let learner = Learner::new(new_outcome_net(width, &HIDDEN, rng));
        let (samples, edges, overruns) = Default::default();
        Self { skill, learner, samples, edges, overruns, first_held_out: 0, is_blurred: false }
    }

    /// Whether its network has ever confused the two sides of an edge.
    pub fn is_blurred(&self) -> bool {
        self.is_blurred
    }

    pub fn add_sample(&mut self, observation: usize, sample: Sample) {
        self.samples.push((observation, sample));
    }

    pub fn add_edge(&mut self, edge: [usize; 2]) {
        self.edges.push(edge);
    }

    pub fn add_overrun(&mut self, run: [Vec<usize>; 2]) {
        self.overruns.push(run);
    }

    /// It will not be fitted to the runs from here on.
    pub fn hold_out(&mut self) {
        self.first_held_out = self.overruns.len();
    }

    /// `progress` is through the whole training, from 0 to 1.
    pub fn fit(
        &mut self,
        observations: &[Vec<f32>],
        normaliser: &Normaliser,
        updates: usize,
        progress: f32,
        rng: &mut Rng,
    ) -> Result<()> {
        let width = self.learner.net.inputs();
        self.learner.weight_decay = WEIGHT_DECAYS[usize::from(progress >= 0.5)];
        for _ in 0..updates {
            let (mut rows, mut batch) = (Vec::with_capacity(BATCH * width), Vec::new());
            for _ in 0..BATCH {
                let (index, sample) = self.draw(rng);
                rows.extend_from_slice(&observations[index]);
                normaliser.apply(&mut rows[batch.len() * width..]);
                batch.push(sample);
            }
            update_outcome_values(&mut self.learner, rows, &batch, decayed(RATE, progress))?;
        }
        Ok(())
    }

    fn draw(&self, rng: &mut Rng) -> (usize, Sample) {
        match self.edges.choose(rng).filter(|_| rng.random_bool(EDGE_SHARE)) {
            // An edge is chosen by what came next, so it says nothing of a run's chance.
            Some(&[outside, _]) if rng.random_bool(OUTSIDE_SHARE) => (outside, Sample::Untried),
            Some(&[_, inside]) => (inside, Sample::Holds),
            None => self.samples[rng.random_range(0..self.samples.len())],
        }
    }

    /// Its network as it stands, for plain observations.
    pub fn value(&mut self, observations: &[Vec<f32>], normaliser: &Normaliser) -> Result<Mlp> {
        let net = normaliser.folded_into(self.learner.net.clone());
        let margin = |index: usize| {
            anyhow::Ok(done_margin(&net.predict(&observations[index])?, Scale::OUTCOME.done))
        };
        for &[outside, inside] in &self.edges {
            self.is_blurred = self.is_blurred || margin(outside)? > 0.0 || margin(inside)? < 0.0;
        }
        // For each run, the highest margin on one side of the edge, in ascending order.
        let peaks = |runs: &[[Vec<usize>; 2]], side: usize| {
            let peak = |run: &[Vec<usize>; 2]| {
                run[side].iter().try_fold(f32::MIN, |peak, &it| anyhow::Ok(peak.max(margin(it)?)))
            };
            let peaks = runs.iter().filter(|run| !run[side].is_empty()).map(peak);
            let mut peaks = peaks.collect::<Result<Vec<_>>>()?;
            peaks.sort_by(f32::total_cmp);
            anyhow::Ok(peaks)
        };
        let (early, inside) = (peaks(&self.overruns, 0)?, peaks(&self.overruns, 1)?);
        let held_out = peaks(&self.overruns[self.first_held_out..], 0)?;
        let (Some(worst), Some(most)) = (early.last(), quantile(&inside, MISSED_SHARE)) else {
            return Ok(net);
        };
        let least = [early.as_slice(), &held_out].map(|it| quantile(it, 1.0 - EARLY_SHARE));
        let shift = least.into_iter().flatten().fold((worst + MARGIN).max(0.0).min(most), f32::max);
        Ok(net.with_output_shifted(0, -shift))
    }
}

fn quantile(ascending: &[f32], share: f32) -> Option<f32> {
    ascending.get((share * ascending.len() as f32) as usize).copied()
}
