//! Baselines that choose skills from the camera images, through one convolutional encoder each.
//!
//! They train on the same range of looks as the agent's perception. A slot is the image's latent, the
//! robot's readings and which block is meant.

use anyhow::{Context, Result};
use candle_core::Tensor;
use rand::RngExt;
use valuespace_env::look::vary_for_training;
use valuespace_env::{Look, Scene, TABLE_COLOUR};
use valuespace_gym::Rng;
use valuespace_nn::loss::{binary_cross_entropy, squared_error};
use valuespace_nn::{Conv, Design, Head, Learner, Mlp, Trainable, matrix, update_together};
use valuespace_tabletop::Agent;

use super::thumbnail::{CHANNELS, READINGS, SIDE, Thumbnail, VIEW_CHANNELS};
use super::{Representation, contrastive, variational};
use crate::fitting::{self, HIDDEN, WEIGHT_DECAY};
use crate::probe::{LOGITS, Labels};
use crate::rollouts::{IMAGE_BLOCKS, Lessons, Rollout, picture};

const LATENT: usize = 48;
const SLOTS: usize = 1 + IMAGE_BLOCKS;
const BATCH: usize = 32;

const fn halving(outputs: usize) -> Conv {
    Conv { kernel: 4, stride: 2, outputs }
}

/// The autoencoder uses the second half of the outputs for its spreads.
const ENCODER: Design = Design {
    side: SIDE,
    channels: CHANNELS,
    convs: &[halving(16), halving(32), halving(48)],
    extras: READINGS,
    head: Head::Flat(&[128, 2 * LATENT]),
};

fn encode(encoder: &Trainable, batch: &[&Thumbnail]) -> candle_core::Result<Tensor> {
    let mut images = Vec::with_capacity(batch.len() * SIDE * SIDE * CHANNELS);
    batch.iter().for_each(|thumbnail| images.extend(thumbnail.image()));
    ENCODER.forward(encoder, images, batch.iter().flat_map(|it| it.readings).collect())
}

/// Trains an encoder on a thumbnail of each moment of each rollout, each under a look of its own.
type Fit = fn(&mut Learner, Lessons, &[Vec<Thumbnail>], &mut Rng) -> Result<()>;

pub(super) struct Pictured {
    name: &'static str,
    label: &'static str,
    fit: Fit,
    encoder: Option<Mlp>,
}

impl Pictured {
    pub fn new(name: &'static str, label: &'static str, fit: Fit) -> Self {
        Self { name, label, fit, encoder: None }
    }
}

impl Representation for Pictured {
    fn name(&self) -> &'static str {
        self.name
    }

    fn label(&self) -> &'static str {
        self.label
    }

    fn fit(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<()> {
        let mut disguised = |rollout: &Rollout, moment| {
            let mut scene =
                Scene { table_colour: TABLE_COLOUR, look: Look::PLAIN, ..rollout.scene(moment)? };
            vary_for_training(&mut scene, rng);
            Thumbnail::new(&picture(&scene))
        };
        let of_rollout = |rollout: &Rollout| {
            (0..rollout.observations.len()).map(|it| disguised(rollout, it)).collect()
        };
        let data = lessons.rollouts.iter().map(of_rollout).collect::<Result<Vec<_>>>()?;
        let mut encoder = Learner::new(ENCODER.untrained(rng)).with_weight_decay(WEIGHT_DECAY);
        (self.fit)(&mut encoder, lessons, &data, rng)?;
        self.encoder = Some(encoder.net);
        Ok(())
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let encoder = self.encoder.as_ref().context("the encoder is not trained")?;
        let thumbnail = Thumbnail::new(observation)?;
        let latent =
            ENCODER.predict(encoder, &Vec::from_iter(thumbnail.image()), &thumbnail.readings)?;
        let slot = |slot: usize| {
            let which = Vec::from_iter((0..SLOTS).map(|other| f32::from(other == slot)));
            [&latent[..LATENT], &thumbnail.readings, &which].concat()
        };
        Ok((0..=blocks).flat_map(slot).collect())
    }
}

/// End to end, from the runs' 0/1 outcomes.
pub(super) fn fit_to_outcomes(
    encoder: &mut Learner,
    lessons: Lessons,
    data: &[Vec<Thumbnail>],
    rng: &mut Rng,
) -> Result<()> {
    let (mut head, grounded) =
        (fitting::learner(LATENT, &HIDDEN[..1], SLOTS * LOGITS, rng), lessons.grounded()?);
    for rate in fitting::rates(lessons.updates) {
        let (mut batch, mut labels) = (Vec::new(), Labels::default());
        for _ in 0..BATCH {
            let (index, run) = lessons.sample(rng);
            let rollout = &lessons.rollouts[index];
            batch.push(&data[index][run]);
            (0..SLOTS)
                .for_each(|slot| labels.add_slot(&grounded[rollout.blocks], rollout, run, slot));
        }
        update_together([&mut *encoder, &mut head], rate, |[encoder, head]| {
            let logits = head.forward(&encode(encoder, &batch)?.narrow(1, 0, LATENT)?)?;
            binary_cross_entropy(&logits, labels.targets, labels.weights)
        })?;
    }
    Ok(())
}

/// An autoencoder. What it redraws is mostly the blocks, or its latent would go to the table's pattern.
pub(super) fn fit_to_redraw(
    encoder: &mut Learner,
    lessons: Lessons,
    data: &[Vec<Thumbnail>],
    rng: &mut Rng,
) -> Result<()> {
    let mut decoder = fitting::learner(LATENT, &[192], redrawn(&data[0][0]).len(), rng);
    for rate in fitting::rates(lessons.updates) {
        let batch: Vec<_> = (0..BATCH)
            .map(|_| lessons.sample(rng))
            .map(|(rollout, run)| &data[rollout][run])
            .collect();
        let (targets, noise) =
            (batch.iter().flat_map(|it| redrawn(it)), variational::noise(BATCH * LATENT, rng));
        update_together([&mut *encoder, &mut decoder], rate, |[encoder, decoder]| {
            let (sample, penalty) = variational::sample(&encode(encoder, &batch)?, noise)?;
            squared_error(&decoder.forward(&sample)?, targets.collect())? + penalty
        })?;
    }
    Ok(())
}

/// On a coarser grid: the fixed view's mean colour, and the best matches in both views.
fn redrawn(thumbnail: &Thumbnail) -> Vec<f32> {
    const ZOOM: usize = 4;
    let mut cells = [[0f32; 3 + 2 * IMAGE_BLOCKS]; (SIDE / ZOOM).pow(2)];
    for (place, values) in Vec::from_iter(thumbnail.image()).chunks(CHANNELS).enumerate() {
        let cell = &mut cells[place / SIDE / ZOOM * (SIDE / ZOOM) + place % SIDE / ZOOM];
        let (means, matches) = cell.split_at_mut(3);
        means.iter_mut().zip(values).for_each(|(mean, it)| *mean += it / (ZOOM * ZOOM) as f32);
        let seen = values.chunks(VIEW_CHANNELS).flat_map(|view| &view[3..]);
        matches.iter_mut().zip(seen).for_each(|(best, &it)| *best = best.max(it));
    }
    cells.concat()
}

/// It predicts the latent one run ahead. Every moment has a look of its own, so that is no clue.
pub(super) fn fit_to_foresee(
    encoder: &mut Learner,
    lessons: Lessons,
    data: &[Vec<Thumbnail>],
    rng: &mut Rng,
) -> Result<()> {
    const MOMENTS: usize = 8;
    let skills = lessons.grounded()?[IMAGE_BLOCKS].len();
    let mut predictor = fitting::learner(LATENT + skills, &HIDDEN, LATENT, rng);
    for rate in fitting::rates(lessons.updates) {
        let (mut batch, mut actions) = (Vec::new(), Vec::new());
        for _ in 0..BATCH / MOMENTS {
            let (index, _) = lessons.sample(rng);
            let first = rng.random_range(0..=data[index].len() - MOMENTS);
            batch.extend(&data[index][first..first + MOMENTS]);
            let runs = &lessons.rollouts[index].skills[first..first + MOMENTS - 1];
            actions.extend(
                runs.iter().flat_map(|&run| (0..skills).map(move |it| f32::from(it == run))),
            );
        }
        update_together([&mut *encoder, &mut predictor], rate, |[encoder, predictor]| {
            let latents =
                encode(encoder, &batch)?.narrow(1, 0, LATENT)?.reshape(((), MOMENTS, LATENT))?;
            let [before, after] =
                [0, 1].map(|first| latents.narrow(1, first, MOMENTS - 1)?.reshape(((), LATENT)));
            let guess =
                predictor.forward(&Tensor::cat(&[before?, matrix(actions, skills)?], 1)?)?;
            contrastive::loss(&guess, &after?)
        })?;
    }
    Ok(())
}
