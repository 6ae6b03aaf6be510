//! Teaches the networks of perception, for skills that are already trained.

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_env::placement::{on_free_spot, random_distractor};
use valuespace_env::{Object, Scene};
use valuespace_gym::{Rng, parallel_map};
use valuespace_nn::{Device, Gradients, Learner};

use super::Step;
use super::curves::{self, Curves};
use crate::Agent;
use crate::attempt::Stopping;
use crate::rollouts::Rollouts;
use crate::starts::SceneSource;
use valuespace_perception::{Net, Vision, lessons};

/// A batch is made and learned from in parts, which threads share out.
const PARTS: usize = 4;
const SCENES_PER_PART: usize = 3;
/// The chains of skills that are filmed for each step of training.
const CHAINS: usize = 24;
const MAX_DISTRACTORS: usize = 12;

#[derive(Serialize, Deserialize)]
pub(super) struct PerceptionTraining {
    source: SceneSource,
    /// In the order of [`Net::ALL`].
    learners: Vec<Learner>,
    pub pictures: usize,
}

impl PerceptionTraining {
    pub fn new(source: SceneSource, rng: &mut Rng) -> Self {
        let learners = Net::ALL.map(|net| Learner::new(net.untrained(rng)).with_weight_decay(0.02));
        Self { source: source.furnishing(0.0), learners: learners.into(), pictures: 0 }
    }

    pub fn vision(&self) -> Vision {
        Vision(self.learners.iter().map(|learner| learner.net.clone()).collect())
    }

    /// Films the skills at work, and makes updates on new pictures of those scenes.
    pub fn learn(
        &mut self,
        agent: &Agent,
        step: Step,
        device: &Device,
        curves: &mut Curves,
    ) -> Result<()> {
        let scenes = step.map(0..CHAINS.min(step.amount), |rng| self.film(agent, rng))?.concat();
        let mut losses = [0.0; Net::ALL.len()];
        for update in 0..step.amount {
            let first = CHAINS + update * PARTS;
            let parts =
                step.map(first..first + PARTS, |rng| lessons(&scenes, SCENES_PER_PART, rng))?;
            let mut jobs: Vec<_> =
                parts.into_iter().flat_map(|part| Net::ALL.into_iter().zip(part)).collect();
            jobs.sort_by_key(|&(net, _)| net as usize);
            let gradients = parallel_map(step.threads, jobs, |(net, lesson)| {
                Gradients::new(&self.learners[net as usize].net, device, |it| net.loss(it, lesson))
            })?;
            let jobs = self.learners.iter_mut().zip(gradients.chunks(PARTS));
            let latest = parallel_map(step.threads, jobs, |(learner, parts)| {
                learner.step(parts, step.rate())
            })?;
            losses.iter_mut().zip(latest).for_each(|(sum, loss)| *sum += loss);
        }
        self.pictures += step.amount * PARTS * SCENES_PER_PART;
        for (net, loss) in Net::ALL.into_iter().zip(losses) {
            curves.extend(curves::VISION_LOSS, net.name(), step.amount, loss / step.amount as f32);
        }
        Ok(())
    }

    /// Every moment of one chain of random skills, among more blocks and some distractors.
    fn film(&self, agent: &Agent, rng: &mut Rng) -> Result<Vec<Scene>> {
        let mut start = self.source.draw(rng)?;
        for _ in start.objects.len()..rng.random_range(0..=MAX_DISTRACTORS) {
            let other = random_distractor(rng).object;
            let other = if rng.random_bool(0.25) { Object::block(other.colour) } else { other };
            let placed = on_free_spot(other, &start, rng);
            start.objects.extend(placed);
        }
        // Episodes begin with the hand high and the eye not yet sure, so the start counts many times.
        let mut scenes = vec![start.clone(); 20];
        let rollouts = Rollouts { skills: &agent.library.built_in, stopping: Stopping::AsInUse };
        rollouts.watched_chain(start, 0.0, rng, |scene| scenes.push(scene.clone()))?;
        Ok(scenes)
    }
}
