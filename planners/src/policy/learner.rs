use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;
use valuespace_nn::loss::{argmax, binary_cross_entropy, sigmoid};
use valuespace_nn::{Learner, Mlp};
use valuespace_vfs::{GroundedSkills, Schema};

use super::GAMMA;
use super::goals::{holds, relabelled_goal};
use super::inputs::{extended, row_width, write_rows};
use crate::Experience;
use crate::experience::afforded;
use crate::relations::is_crowded;

const HIDDEN: [usize; 2] = [128, 128];
const TARGET_INTERVAL: usize = 100;
/// Advantage learning multiplies a skill's target by this power of its value's share of the best.
/// The best skill keeps its value, and the gap to the others grows fourfold. Without that, one
/// wasted run is within the network's error among more objects than it trained with.
const GAP_POWER: f32 = 0.75;
/// A smaller share counts as this, so that a skill which is underrated early can recover.
const LEAST_SHARE: f32 = 0.5;
/// Of more skills than this, an update weighs those about the goal, and about so many others.
const MANY_OPTIONS: usize = 24;
const DRAWN_OPTIONS: f64 = 8.0;

/// The policy's network while it learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyLearner {
    online: Learner,
    target: Mlp,
    updates: usize,
}

impl PolicyLearner {
    /// The runs in one update.
    pub const BATCH: usize = 128;

    pub fn new(schemas: &[Schema], latent_width: usize, rng: &mut Rng) -> Self {
        Self::of(Mlp::new(row_width(schemas, latent_width), &HIDDEN, 1, rng))
    }

    /// Goes on from `net`, which was made for the first `known` of `schemas`.
    pub fn extending(net: Arc<Mlp>, schemas: &[Schema], known: usize) -> Self {
        Self::of(extended(net, schemas, known))
    }

    fn of(net: Mlp) -> Self {
        Self { target: net.clone(), online: Learner::new(net), updates: 0 }
    }

    pub fn net(&self) -> &Mlp {
        &self.online.net
    }

    /// Makes `updates` updates and returns their mean loss.
    pub fn fit(
        &mut self,
        experience: &Experience,
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<f32> {
        let (mut total, width) = (0.0, row_width(experience.schemas(), experience.latent_width));
        // A checkpoint of an earlier version has fewer.
        self.online.pad_inputs(width);
        self.target.add_inputs(width.saturating_sub(self.target.inputs()));
        for _ in 0..updates {
            if self.updates.is_multiple_of(TARGET_INTERVAL) {
                self.target.clone_from(&self.online.net);
            }
            self.updates += 1;
            total += self.update(experience, rate, rng)?;
        }
        Ok(total / updates as f32)
    }

    fn update(&mut self, experience: &Experience, rate: f32, rng: &mut Rng) -> Result<f32> {
        let (mut rows, mut rewards) = (Vec::new(), Vec::new());
        let (mut before, mut after) = (Options::default(), Options::default());
        for _ in 0..Self::BATCH {
            let run = experience.sample(rng);
            let favourite = experience.favourite.filter(|_| rng.random());
            let favourite = favourite.and_then(|schema| run.grounded.find(schema, &[]));
            let goal = favourite.map_or_else(|| relabelled_goal(&run, rng), |skill| vec![skill]);
            let is_reached = holds(&goal, &run.after[0]);
            write_rows(run.grounded, run.before, &goal, &[run.skill], &mut rows);
            before.add(run.grounded, run.before, &goal, true, rng);
            after.add(run.grounded, &run.after[0], &goal, !is_reached, rng);
            rewards.push(f32::from(is_reached));
        }
        let (before, after) = (self.best_values(&before)?, self.best_values(&after)?);
        let taken = self.target.predict(&rows)?;
        let target = |run: usize| {
            let share = sigmoid(taken[run]) / before[run].max(f32::MIN_POSITIVE);
            (rewards[run] + GAMMA * after[run]) * share.clamp(LEAST_SHARE, 1.0).powf(GAP_POWER)
        };
        let targets: Vec<f32> = (0..Self::BATCH).map(target).collect();
        // Without the targets' own entropy, a perfect fit has a loss of 0.
        let chances = targets.iter().flat_map(|&target| [target, 1.0 - target]);
        let entropy = chances.map(|p| -p * p.max(1e-9).ln()).sum::<f32>() / Self::BATCH as f32;
        let loss = |logits: &_| binary_cross_entropy(logits, targets, vec![1.0; Self::BATCH]);
        Ok(self.online.update(rows, rate, loss)? - entropy)
    }

    /// The online network picks each state's skill, and the target network values it. With no skill
    /// to pick, the value is 0.
    fn best_values(&self, options: &Options) -> Result<Vec<f32>> {
        let (width, logits) = (self.target.inputs(), self.online.net.predict(&options.rows)?);
        let (mut rows, mut first) = (Vec::new(), 0);
        for &count in options.counts.iter().filter(|&&count| count > 0) {
            let best = first + argmax(&logits[first..][..count]);
            rows.extend_from_slice(&options.rows[best * width..][..width]);
            first += count;
        }
        let mut values = self.target.predict(&rows)?.into_iter().map(sigmoid);
        let value = |&count: &usize| if count > 0 { values.next().unwrap_or(0.0) } else { 0.0 };
        Ok(options.counts.iter().map(value).collect())
    }
}

/// The rows of the skills that each state of a batch affords.
#[derive(Default)]
struct Options {
    rows: Vec<f32>,
    counts: Vec<usize>,
}

impl Options {
    fn add(
        &mut self,
        grounded: &GroundedSkills,
        state: &[f32],
        goal: &[usize],
        goes_on: bool,
        rng: &mut Rng,
    ) {
        let mut skills = Vec::from_iter(afforded(&state[..grounded.len()]).filter(|_| goes_on));
        if is_crowded(grounded) && skills.len() > MANY_OPTIONS {
            let is_related = |skill: usize, wanted: &usize| {
                let theirs = &grounded[*wanted].arguments;
                skill == *wanted || grounded[skill].arguments.iter().any(|it| theirs.contains(it))
            };
            let share = DRAWN_OPTIONS / skills.len() as f64;
            skills.retain(|&it| {
                goal.iter().any(|wanted| is_related(it, wanted)) || rng.random_bool(share)
            });
        }
        write_rows(grounded, state, goal, &skills, &mut self.rows);
        self.counts.push(skills.len());
    }
}
