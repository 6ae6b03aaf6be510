//! One schema's outcome value while it learns.
//!
//! A run stops at the first state that reads "done", so any error at the outcome's edge becomes a
//! false claim. Half of the training is therefore on states just outside the edge, against states
//! well inside it, and the value is then set to read "done" only clear of the edge.

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::Rng;
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_skills::{Sample, done_margin};
use valuespace_vfs::Scale;

use crate::data::{Exploration, ValueSamples};
use crate::domain::SkillSchema;
use crate::normaliser::Normaliser;
use crate::values::Inputs;

const BATCH: usize = 256;
const RATE: f32 = 8e-3;
/// In the first half of the training, in the second, and in the second where an edge is blurred.
/// The first makes the network ignore the entries that do not matter, and the last lets it grow
/// steep at the edge.
const WEIGHT_DECAYS: [f32; 3] = [1.0, 0.3, 0.1];
/// Skills run too seldom to show every input's part, so a dense network must find an input useful
/// enough to pay this. Otherwise it explains a few failures by whatever else differed in them.
/// It is waived until the outcome's edge is known, which may take inputs that are of no use alone.
const INPUT_COST: f32 = 2.0;
const TESTED_EDGES: usize = 100;
/// Away from edges, each of its own runs gets this share of a batch, up to half in all. So it takes
/// evidence of the same strength to keep an input, however few runs there are.
const SHARE_PER_RUN: f64 = 5e-4;
/// The share of a batch that is from edges, and the share of that which is from outside them.
const EDGE_SHARE: f64 = 0.5;
const OUTSIDE_SHARE: f64 = 0.8;
/// "Done" is set this many logits above the highest state that would have stopped a run early. It
/// gives way if more than `MISSED_SHARE` of the runs would then never read "done", but only until
/// `EARLY_SHARE` would stop early.
const MARGIN: f32 = 1.0;
const MISSED_SHARE: f32 = 0.1;
const EARLY_SHARE: f32 = 0.01;

/// A grounded skill in one scene.
#[derive(Clone, Copy)]
struct Example {
    episode: u32,
    scene: u32,
    arguments: [u32; 2],
}

/// Where examples are looked up, and how they become inputs.
#[derive(Clone, Copy)]
pub(super) struct Library<'a> {
    pub episodes: &'a [Arc<Exploration>],
    pub inputs: &'a Inputs,
    /// For flat observations. It goes into the network that is published.
    pub normaliser: Option<&'a Normaliser>,
}

pub(super) struct Trainee {
    pub index: usize,
    schema: SkillSchema,
    rng: Rng,
    learner: Option<Learner>,
    /// Where its runs began, which is what planners ask about; anywhere in them; and anywhere.
    samples: [Vec<(Example, Sample)>; 3],
    /// A state just outside the outcome, and one inside it.
    edges: Vec<[Example; 2]>,
    /// For each run that was not stopped at the edge: its states before the outcome held, and those
    /// in which it did.
    overruns: Vec<[Vec<Example>; 2]>,
    /// The first of `overruns` that it has not learned from, once there are such.
    first_held_out: usize,
    is_blurred: bool,
}

impl Trainee {
    pub fn new(index: usize, schema: SkillSchema, rng: Rng) -> Self {
        let (learner, samples, edges, overruns, first_held_out, is_blurred) = Default::default();
        Self { index, schema, rng, learner, samples, edges, overruns, first_held_out, is_blurred }
    }

    /// Whether its network has ever confused the two sides of an edge at which its runs stop.
    pub fn is_blurred(&self) -> bool {
        self.is_blurred
    }

    /// The runs from here on only say where "done" begins.
    pub fn hold_out(&mut self) {
        self.first_held_out = self.overruns.len();
    }

    pub fn add(
        &mut self,
        episode: usize,
        arguments: &[usize],
        seen: &ValueSamples,
        is_held_out: bool,
    ) {
        let arguments = [0, 1].map(|place| arguments.get(place).map_or(0, |&it| it as u32));
        let example =
            |scene: usize| Example { episode: episode as u32, scene: scene as u32, arguments };
        let examples = |scenes: &Vec<usize>| scenes.iter().map(|&it| example(it)).collect();
        self.overruns.extend(seen.overrun.iter().map(|sides| sides.each_ref().map(examples)));
        if is_held_out {
            return;
        }
        self.edges.extend(seen.edge.map(|sides| sides.map(example)));
        for (place, &(scene, sample)) in seen.samples.iter().enumerate() {
            let is_own = matches!(sample, Sample::Succeeded(_) | Sample::Failed);
            let pools = self.samples.iter_mut().zip([is_own && place == 0, is_own, true]);
            pools.filter(|it| it.1).for_each(|(pool, _)| pool.push((example(scene), sample)));
        }
    }

    fn write(&self, library: Library, example: Example, rows: &mut Vec<f32>) -> Result<()> {
        let (episode, start) = (&library.episodes[example.episode as usize], rows.len());
        let scene = (&*episode.roster, &episode.scenes[example.scene as usize][..]);
        let arguments = &example.arguments.map(|it| it as usize)[..self.schema.types.len()];
        library.inputs.write(scene, &self.schema, [arguments].into_iter(), rows)?;
        library.normaliser.iter().for_each(|it| it.apply(&mut rows[start..]));
        Ok(())
    }

    /// `progress` is through its whole training, from 0 to 1. Returns the mean loss, if it has
    /// anything to learn from.
    pub fn fit(&mut self, library: Library, updates: usize, progress: f32) -> Result<Option<f32>> {
        if self.samples[2].is_empty() {
            return Ok(None);
        }
        let (thrift, mut total) = (library.inputs.thrift(), 0.0);
        let is_selecting = thrift == 1 && self.knows_edges(library)?;
        for _ in 0..updates {
            let (mut rows, mut batch) = (Vec::new(), Vec::new());
            for _ in 0..BATCH / thrift {
                let (example, sample) = self.draw();
                self.write(library, example, &mut rows)?;
                batch.push(sample);
            }
            let (width, rng) = (rows.len() / batch.len(), &mut self.rng);
            let learner = (self.learner)
                .get_or_insert_with(|| Learner::new(library.inputs.untrained_net(width, rng)));
            let stage = if progress < 0.5 { 0 } else { 1 + usize::from(self.is_blurred) };
            learner.weight_decay = WEIGHT_DECAYS[stage];
            let rate = decayed(RATE / thrift as f32, progress);
            total += library.inputs.update(learner, rows, &batch, rate)?;
            if is_selecting {
                learner.net.shrink_inputs(INPUT_COST * rate);
            }
        }
        Ok(Some(total / updates as f32))
    }

    /// How far the logit of "holds" is above the least that reads "done".
    fn margin(&self, library: Library, net: &Mlp, example: Example) -> Result<f32> {
        let mut row = Vec::new();
        self.write(library, example, &mut row)?;
        Ok(done_margin(&library.inputs.predict(net, &row, 1)?, Scale::OUTCOME.done))
    }

    /// Whether it tells the two sides apart at nearly all of some edges.
    fn knows_edges(&mut self, library: Library) -> Result<bool> {
        let Some(Learner { net, .. }) = &self.learner else { return Ok(false) };
        let (edges, mut errors) = (self.edges.sample(&mut self.rng, TESTED_EDGES), 0);
        for &[outside, inside] in edges {
            let [outside, inside] = [outside, inside].map(|it| self.margin(library, net, it));
            errors += usize::from(outside? > 0.0 || inside? < 0.0);
        }
        Ok(errors * 10 <= self.edges.len().min(TESTED_EDGES))
    }

    fn draw(&mut self) -> (Example, Sample) {
        let rng = &mut self.rng;
        match self.edges.choose(rng).filter(|_| rng.random_bool(EDGE_SHARE)) {
            // An edge is chosen by what came next, so it says nothing of a run's chance.
            Some(&[outside, _]) if rng.random_bool(OUTSIDE_SHARE) => (outside, Sample::Untried),
            Some(&[_, inside]) => (inside, Sample::Holds),
            None => {
                let own = (self.samples[0].len() as f64 * SHARE_PER_RUN).min(0.5);
                let pools =
                    &self.samples[if rng.random_bool(own) { rng.random_range(0..2) } else { 2 }..];
                *pools.iter().find_map(|pool| pool.choose(rng)).expect("there are samples")
            }
        }
    }

    /// Its network as it stands, once it has one.
    pub fn publish(&mut self, library: Library) -> Result<Option<Mlp>> {
        let Some(Learner { net, .. }) = &self.learner else { return Ok(None) };
        let margin = |example| self.margin(library, net, example);
        let stops_by_value = !self.schema.is_predicate() && !self.schema.finishes_itself;
        let mut is_blurred = self.is_blurred;
        for &[outside, inside] in self.edges.iter().filter(|_| stops_by_value) {
            is_blurred = is_blurred || margin(outside)? > 0.0 || margin(inside)? < 0.0;
        }
        // For each run, the highest margin on one side of the edge, in ascending order.
        let peaks = |runs: &[[Vec<Example>; 2]], side: usize| {
            let peak = |run: &[Vec<Example>; 2]| {
                run[side].iter().try_fold(f32::MIN, |peak, &it| anyhow::Ok(peak.max(margin(it)?)))
            };
            let peaks = runs.iter().filter(|run| !run[side].is_empty()).map(peak);
            let mut peaks = peaks.collect::<Result<Vec<_>>>()?;
            peaks.sort_by(f32::total_cmp);
            anyhow::Ok(peaks)
        };
        let (early, inside) = (peaks(&self.overruns, 0)?, peaks(&self.overruns, 1)?);
        let held_out = peaks(&self.overruns[self.first_held_out..], 0)?;
        let least = [&early, &held_out].map(|it| quantile(it, 1.0 - EARLY_SHARE));
        let shift = early.last().zip(quantile(&inside, MISSED_SHARE)).map(|(worst, most)| {
            least.into_iter().flatten().fold((worst + MARGIN).max(0.0).min(most), f32::max)
        });
        let net = net.clone().with_output_shifted(0, -shift.unwrap_or(0.0));
        self.is_blurred = is_blurred;
        Ok(Some(library.normaliser.iter().fold(net, |net, it| it.folded_into(net))))
    }
}

fn quantile(ascending: &[f32], share: f32) -> Option<f32> {
    ascending.get((share * ascending.len() as f32) as usize).copied()
}
