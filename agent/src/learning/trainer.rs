//! One call to learn: it collects round by round, fits values in between, and tells of both.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use valuespace_gym::derive_seed;

use crate::data::{Dataset, Exploration, Job, Round, Source};
use crate::domain::Domain;
use crate::footprint::ensure_fits;
use crate::tensorboard::EventWriter;
use crate::value_learning::ValueLearner;
use crate::values::ValueNets;

/// Fitting pauses after this many updates, to lower its rate and report its progress.
const STAGE_UPDATES: usize = 25;
/// One episode in this many is a test.
const TEST_INTERVAL: usize = 10;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// Told the phase and how much of it is done. An error stops the learning: the space stays as it
/// was, and keeps the new runs for when the same is asked again.
pub type Watch<'a> = &'a mut dyn FnMut(&str, f32) -> Result<()>;

pub(super) struct Trainer<'a> {
    pub updates: usize,
    pub seed: u64,
    pub watch: Watch<'a>,
    /// The file, and when it was last written.
    checkpoint: Option<(&'a Path, Option<Instant>)>,
    events: Option<EventWriter>,
}

/// For each stage: the share that is done before it, and its updates.
pub(super) fn stages(updates: usize) -> impl Iterator<Item = (f32, usize)> {
    let stage =
        move |done: usize| (done as f32 / updates as f32, STAGE_UPDATES.min(updates - done));
    (0..updates).step_by(STAGE_UPDATES).map(stage)
}

/// What an episode takes of the budget.
fn cost(episode: &Exploration) -> usize {
    episode.runs.len().max(1)
}

impl<'a> Trainer<'a> {
    pub fn new(
        updates: usize,
        seed: u64,
        watch: Watch<'a>,
        checkpoint: Option<&'a Path>,
        tensorboard: Option<&Path>,
    ) -> Result<Self> {
        let events = tensorboard.map(EventWriter::create).transpose()?;
        Ok(Self { updates, seed, watch, checkpoint: checkpoint.map(|it| (it, None)), events })
    }

    pub fn log(&mut self, tag: &str, step: usize, value: f32) -> Result<()> {
        self.events.iter_mut().try_for_each(|events| {
            events.scalar(tag, step as u64, value);
            events.flush()
        })
    }

    pub fn finish(self, data: &Dataset) -> Result<()> {
        self.checkpoint.iter().try_for_each(|(path, _)| data.save(path))
    }

    /// Plays the episodes that `data` lacks, and gives `nets` with the values that it teaches.
    pub fn explore(
        &mut self,
        data: &mut Dataset,
        domain: &dyn Domain,
        nets: ValueNets,
        source: &mut dyn Source,
    ) -> Result<ValueNets> {
        let mut learner = ValueLearner::new(nets, data, domain.image(), self.seed);
        for index in 0..data.rounds.len() {
            let (round, blurred) = (data.rounds[index].0.clone(), learner.blurred());
            if index >= data.inherited && !(round.is_held_out && blurred.is_empty()) {
                let seed = derive_seed(data.request.seed, "round", index as u64);
                let job = Job { round: round.clone(), seed, nets: learner.nets.clone(), blurred };
                self.collect(data, index, &job, |first| source.episodes(&job, domain, first))?;
            }
            if learner.uses(&round) && !data.rounds[index].1.is_empty() {
                learner.add(&round, &data.rounds[index].1)?;
                if !round.is_held_out {
                    self.fit_values(&mut learner, data, index)?;
                }
                learner.publish()?;
            }
        }
        Ok(learner.nets)
    }

    /// Tells the watcher how far it is through the rounds, before some share of this one.
    fn tell(&mut self, data: &Dataset, round: usize, share: f32) -> Result<()> {
        let runs =
            |(round, _): &(Round, _)| if round.is_held_out { 0.0 } else { round.runs as f32 };
        let all = Vec::from_iter(data.rounds.iter().map(runs));
        let done = all[..round].iter().sum::<f32>() + share.min(1.0) * all[round];
        let phase = if data.learning.is_empty() { "exploring" } else { "learning values" };
        (self.watch)(phase, done / all.iter().sum::<f32>())
    }

    fn collect(
        &mut self,
        data: &mut Dataset,
        round: usize,
        job: &Job,
        mut play: impl FnMut(usize) -> Result<Vec<Exploration>>,
    ) -> Result<()> {
        let mut spent: usize = data.rounds[round].1.iter().map(|it| cost(it)).sum();
        let mut size: usize = data.episodes().map(|it| it.1.size()).sum();
        while spent < job.round.runs {
            // The first save shows at once whether the file can be written.
            if let Some((path, saved)) = &mut self.checkpoint
                && saved.is_none_or(|it| it.elapsed() > CHECKPOINT_INTERVAL)
            {
                data.save(path)?;
                *saved = Some(Instant::now());
            }
            self.tell(data, round, spent as f32 / job.round.runs as f32)?;
            for mut episode in play(data.rounds[round].1.len())? {
                if spent < job.round.runs {
                    (spent, size) = (spent + cost(&episode), size + episode.size());
                    let width = episode.scenes[0].len().max(1);
                    ensure_fits(width, size / width, "learn from fewer runs")?;
                    let count: usize = data.rounds.iter().map(|it| it.1.len()).sum();
                    episode.is_test = (count + 1).is_multiple_of(TEST_INTERVAL);
                    data.rounds[round].1.push(episode.into());
                }
            }
        }
        let runs = |rounds| data.rounds[rounds..=round].iter().flat_map(|it: &(_, Vec<_>)| &it.1);
        let all = runs(0).map(|it: &std::sync::Arc<Exploration>| it.runs.len()).sum();
        let outcomes =
            Vec::from_iter(runs(round).flat_map(|it| &it.runs).flat_map(|it| it.succeeded));
        let successes = outcomes.iter().filter(|&&it| it).count();
        self.log("runs/success", all, successes as f32 / outcomes.len().max(1) as f32)
    }

    /// Each value spends its updates evenly over the rounds that teach it.
    fn fit_values(
        &mut self,
        learner: &mut ValueLearner,
        data: &Dataset,
        round: usize,
    ) -> Result<()> {
        let count = |schema: usize, rounds: &[(Round, _)]| {
            rounds.iter().filter(|it| !it.0.is_held_out && it.0.learning.contains(&schema)).count()
        };
        let fewest = data.learning.iter().map(|&it| count(it, &data.rounds)).min().unwrap_or(1);
        let updates = self.updates.div_ceil(fewest.max(1));
        for (within, stage) in stages(updates) {
            self.tell(data, round, 1.0)?;
            let rounds_done = |schema| count(schema, &data.rounds[..round]) as f32 + within;
            let progress = |schema| {
                let is_taught = data.rounds[round].0.learning.contains(&schema);
                is_taught.then(|| rounds_done(schema) / count(schema, &data.rounds) as f32)
            };
            for (schema, loss) in learner.fit(stage, progress)? {
                let tag = format!("value_loss/{}", data.request.schemas[schema].name);
                let step = (rounds_done(schema) * updates as f32).round() as usize + stage;
                loss.into_iter().try_for_each(|loss| self.log(&tag, step, loss))?;
            }
        }
        Ok(())
    }
}
