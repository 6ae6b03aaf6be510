//! Fits outcome values to the episodes of one round after another.

mod trainee;

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Bounds, all_cores, parallel_map, stream};

use self::trainee::{Library, Trainee};
use crate::data::{Dataset, Exploration, Round};
use crate::domain::{Image, SkillSchema};
use crate::normaliser::Normaliser;
use crate::values::{Inputs, ValueNets};

pub(crate) struct ValueLearner {
    /// As they were last published, with any that are not learning.
    pub nets: ValueNets,
    schemas: Vec<SkillSchema>,
    trainees: Vec<Trainee>,
    episodes: Vec<Arc<Exploration>>,
    image: Option<Image>,
    bounds: Bounds,
    normaliser: Option<Normaliser>,
}

impl ValueLearner {
    /// The networks in `nets` are kept, except for the schemas that `data` is to teach.
    pub fn new(mut nets: ValueNets, data: &Dataset, image: Option<Image>, seed: u64) -> Self {
        let schemas = data.request.schemas.clone();
        nets.nets.resize(schemas.len(), None);
        let trainee = |&index: &usize| {
            nets.nets[index] = None;
            Trainee::new(index, schemas[index].clone(), stream(seed, "values", index as u64))
        };
        let trainees = data.learning.iter().map(trainee).collect();
        let (episodes, normaliser) = Default::default();
        Self { nets, schemas, trainees, episodes, image, bounds: data.bounds(), normaliser }
    }

    pub fn blurred(&self) -> Vec<usize> {
        self.trainees.iter().filter(|it| it.is_blurred()).map(|it| it.index).collect()
    }

    /// Whether any of its values learns from `round`.
    pub fn uses(&self, round: &Round) -> bool {
        self.trainees.iter().any(|it| round.learning.contains(&it.index))
    }

    pub fn add(&mut self, round: &Round, episodes: &[Arc<Exploration>]) -> Result<()> {
        self.trainees.iter_mut().filter(|_| round.is_held_out).for_each(Trainee::hold_out);
        for episode in episodes.iter().filter(|it| !it.is_test) {
            let grounded = episode.roster.ground(&self.schemas)?;
            for seen in &episode.samples {
                let skill = &grounded[seen.skill];
                if let Some(trainee) = self.trainees.iter_mut().find(|it| it.index == skill.schema)
                {
                    trainee.add(self.episodes.len(), &skill.arguments, seen, round.is_held_out);
                }
            }
            self.episodes.push(episode.clone());
        }
        ensure!(
            self.episodes.iter().any(|it| !it.runs.is_empty()),
            "no skill can run, since all are done at every start or have no objects of their types"
        );
        if round.is_held_out { Ok(()) } else { self.fit_inputs() }
    }

    fn fit_inputs(&mut self) -> Result<()> {
        let scenes = self.episodes.iter().flat_map(|episode| {
            episode.scenes.iter().map(|scene| (&*episode.roster, scene.as_slice()))
        });
        let scenes = Vec::from_iter(scenes);
        if self.nets.is_empty() {
            self.nets.inputs = Inputs::fit(&scenes, self.image, &self.bounds)?.into();
        }
        if *self.nets.inputs == Inputs::Flat {
            let newer =
                Normaliser::fit(&Vec::from_iter(scenes.iter().map(|it| it.1)), &self.bounds);
            self.normaliser.get_or_insert_with(|| newer.clone()).update(&newer);
        }
        Ok(())
    }

    /// Runs `work` on each trainee, side by side.
    fn each<T: Send>(
        &mut self,
        work: impl Fn(&mut Trainee, Library) -> Result<T> + Sync,
    ) -> Result<Vec<(usize, T)>> {
        let Self { episodes, nets, normaliser, .. } = self;
        let library = Library { episodes, inputs: &nets.inputs, normaliser: normaliser.as_ref() };
        parallel_map(all_cores(), &mut self.trainees, |it| Ok((it.index, work(it, library)?)))
    }

    /// `progress` gives how far a schema is through its training, or `None` if it is to pause.
    /// Returns each schema's mean loss.
    pub fn fit(
        &mut self,
        updates: usize,
        progress: impl Fn(usize) -> Option<f32> + Sync,
    ) -> Result<Vec<(usize, Option<f32>)>> {
        self.each(|trainee, library| match progress(trainee.index) {
            Some(progress) => trainee.fit(library, updates, progress),
            None => Ok(None),
        })
    }

    pub fn publish(&mut self) -> Result<()> {
        for (schema, net) in self.each(Trainee::publish)? {
            self.nets.nets[schema] = net.map(Arc::new);
        }
        Ok(())
    }
}
