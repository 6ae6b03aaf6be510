//! Baselines that choose skills from the camera images, through one convolutional encoder each.
//!
//! Each sees both views with the light's colour taken out, as the agent does, and trains on the same
//! range of looks. Its slots are the image's code, the robot's readings and which block is meant.

use anyhow::{Context, Result};
use candle_core::Tensor;
use rand::RngExt;
use valuespace_agent::{Agent, balanced_images};
use valuespace_env::look::vary_for_training;
use valuespace_env::pixels::{Frame, SIDES};
use valuespace_env::{Look, Scene, TABLE_COLOUR};
use valuespace_gym::Rng;
use valuespace_nn::loss::binary_cross_entropy;
use valuespace_nn::{Conv, Design, Head, Learner, Mlp, matrix, update_together};

use super::{Representation, contrastive, variational};
use crate::reader::{self, HIDDEN, LOGITS, Labels};
use crate::tours::{IMAGE_BLOCKS, Lessons, picture};

const SIDE: usize = 64;
/// Both views' colours, and the row and the column, without which pooling would lose all places.
const CHANNELS: usize = 8;
const READINGS: usize = 6;
const CODE: usize = 48;
const SLOTS: usize = 1 + IMAGE_BLOCKS;
const BATCH: usize = 32;
/// An update costs about thirty of the other networks', so an encoder gets this share of theirs.
const UPDATE_SHARE: f32 = 0.4;
/// The side of the two views that the autoencoder draws.
const DRAWN_SIDE: usize = 16;

const fn halving(outputs: usize) -> Conv {
    Conv { kernel: 4, stride: 2, outputs }
}

/// The autoencoder uses the second half of the outputs for its spreads.
const ENCODER: Design = Design {
    side: SIDE,
    channels: CHANNELS,
    convs: &[halving(32), halving(32), halving(96)],
    extras: READINGS,
    head: Head::Pooled(&[128, 2 * CODE]),
};

#[derive(Default)]
struct Batch {
    images: Vec<f32>,
    readings: Vec<f32>,
}

impl Batch {
    fn add(&mut self, observation: &[f32]) -> Result<()> {
        let frame = Frame::read(observation)?;
        let views = balanced_images(&frame);
        for (row, column) in (0..SIDE).flat_map(|row| (0..SIDE).map(move |column| (row, column))) {
            for (image, side) in views.iter().zip(SIDES) {
                let corner = row * side / SIDE * side + column * side / SIDE;
                let sum = |channel: usize| {
                    [0, 1, side, side + 1]
                        .map(|it| image[3 * (corner + it) + channel])
                        .iter()
                        .sum::<f32>()
                };
                self.images.extend([0, 1, 2].map(|channel| sum(channel) / 4.0));
            }
            self.images.extend([row, column].map(|place| 4.0 * place as f32 / SIDE as f32 - 2.0));
        }
        let hand = frame.hand;
        self.readings.extend((4.0 * hand.position).to_array());
        self.readings.extend([
            25.0 * hand.opening - 1.0,
            hand.finger_force[0] / 10.0,
            hand.finger_force[1] / 10.0,
        ]);
        Ok(())
    }

    /// Adds `scene` under a new random look.
    fn add_disguised(&mut self, scene: &Scene, rng: &mut Rng) -> Result<()> {
        let mut scene = plain(scene);
        vary_for_training(&mut scene, rng);
        self.add(&picture(&scene))
    }

    fn encode(self, encoder: &valuespace_nn::Trainable) -> candle_core::Result<Tensor> {
        ENCODER.forward(encoder, self.images, self.readings)
    }
}

fn plain(scene: &Scene) -> Scene {
    Scene { table_colour: TABLE_COLOUR, look: Look::PLAIN, ..scene.clone() }
}

/// Trains an encoder, at these learning rates in turn.
type Fit = fn(&mut Learner, Lessons, &[f32], &mut Rng) -> Result<()>;

pub(super) struct Pictured {
    names: [&'static str; 2],
    fit: Fit,
    encoder: Option<Mlp>,
}

impl Pictured {
    pub fn new(name: &'static str, label: &'static str, fit: Fit) -> Self {
        Self { names: [name, label], fit, encoder: None }
    }
}

impl Representation for Pictured {
    fn name(&self) -> &'static str {
        self.names[0]
    }

    fn label(&self) -> &'static str {
        self.names[1]
    }

    fn fit(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<()> {
        let mut encoder = Learner::new(ENCODER.untrained(rng)).with_weight_decay(0.02);
        let rates: Vec<f32> =
            reader::rates((UPDATE_SHARE * lessons.updates as f32) as usize).collect();
        (self.fit)(&mut encoder, lessons, &rates, rng)?;
        self.encoder = Some(encoder.net);
        Ok(())
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let (encoder, mut batch) =
            (self.encoder.as_ref().context("the encoder is not trained")?, Batch::default());
        batch.add(observation)?;
        let code = ENCODER.predict(encoder, &batch.images, &batch.readings)?;
        let slot = |slot: usize| {
            let which = Vec::from_iter((0..SLOTS).map(|other| f32::from(other == slot)));
            [&code[..CODE], &batch.readings, &which].concat()
        };
        Ok((0..=blocks).flat_map(slot).collect())
    }
}

/// End to end, from the runs' 0/1 outcomes.
pub(super) fn fit_to_outcomes(
    encoder: &mut Learner,
    lessons: Lessons,
    rates: &[f32],
    rng: &mut Rng,
) -> Result<()> {
    let (mut head, axes) =
        (reader::learner(CODE, &HIDDEN[..1], SLOTS * LOGITS, rng), lessons.axes()?);
    for &rate in rates {
        let (mut batch, mut labels) = (Batch::default(), Labels::default());
        for _ in 0..BATCH {
            let (index, run) = lessons.sample(rng);
            let tour = &lessons.tours[index];
            batch.add_disguised(&tour.scene(run)?, rng)?;
            (0..SLOTS).for_each(|slot| labels.add_slot(&axes[tour.blocks], tour, run, slot));
        }
        update_together([&mut *encoder, &mut head], rate, |[encoder, head]| {
            let logits = head.forward(&batch.encode(encoder)?.narrow(1, 0, CODE)?)?;
            binary_cross_entropy(&logits, labels.targets, labels.weights)
        })?;
    }
    Ok(())
}

/// It draws the scene under the plain look, and vivid pixels count most. Otherwise its code would
/// go to the table's pattern, and hardly any to the blocks.
pub(super) fn fit_to_redraw(
    encoder: &mut Learner,
    lessons: Lessons,
    rates: &[f32],
    rng: &mut Rng,
) -> Result<()> {
    const WIDTH: usize = 6 * DRAWN_SIDE * DRAWN_SIDE;
    let mut decoder = reader::learner(CODE, &[192], WIDTH, rng);
    for &rate in rates {
        let (mut batch, mut targets) = (Batch::default(), Vec::new());
        for _ in 0..BATCH {
            let (index, run) = lessons.sample(rng);
            let scene = lessons.tours[index].scene(run)?;
            batch.add_disguised(&scene, rng)?;
            targets.extend(vivid_thumbnails(&plain(&scene))?);
        }
        let weights = targets
            .as_chunks()
            .0
            .iter()
            .flat_map(|colour| [1.0 + 20.0 * vividness(colour).powi(4); 3]);
        let (weights, noise) =
            (matrix(weights.collect(), WIDTH)?, variational::noise(BATCH * CODE, rng));
        update_together([&mut *encoder, &mut decoder], rate, |[encoder, decoder]| {
            let (sample, penalty) = variational::sample(&batch.encode(encoder)?, noise)?;
            ((decoder.forward(&sample)? - matrix(targets, WIDTH)?)?.sqr()? * weights)?.mean_all()?
                + penalty
        })?;
    }
    Ok(())
}

/// From 0 for grey to about 1 for a block's colour, in balanced channels.
fn vividness(colour: &[f32; 3]) -> f32 {
    (colour.iter().copied().fold(f32::MIN, f32::max)
        - colour.iter().copied().fold(f32::MAX, f32::min))
        / 1.5
}

/// Both views, shrunk by keeping each cell's most vivid pixel.
fn vivid_thumbnails(scene: &Scene) -> Result<Vec<f32>> {
    let mut thumbnails = Vec::new();
    for (image, side) in balanced_images(&Frame::read(&picture(scene))?).iter().zip(SIDES) {
        let mut cells = vec![(-1.0, [0.0; 3]); DRAWN_SIDE * DRAWN_SIDE];
        for (pixel, colour) in image.as_chunks().0.iter().enumerate() {
            let [row, column] = [pixel / side, pixel % side].map(|place| place * DRAWN_SIDE / side);
            let cell = &mut cells[row * DRAWN_SIDE + column];
            *cell = if vividness(colour) > cell.0 { (vividness(colour), *colour) } else { *cell };
        }
        thumbnails.extend(cells.into_iter().flat_map(|(_, colour)| colour));
    }
    Ok(thumbnails)
}

/// It predicts the code one run ahead. Every moment has a look of its own, so that is no clue.
pub(super) fn fit_to_foresee(
    encoder: &mut Learner,
    lessons: Lessons,
    rates: &[f32],
    rng: &mut Rng,
) -> Result<()> {
    const MOMENTS: usize = 8;
    let skills = lessons.axes()?[IMAGE_BLOCKS].len();
    let mut predictor = reader::learner(CODE + skills, &HIDDEN, CODE, rng);
    for &rate in rates {
        let (mut batch, mut actions) = (Batch::default(), Vec::new());
        for _ in 0..BATCH / MOMENTS {
            let tour = &lessons.tours[lessons.sample(rng).0];
            let first = rng.random_range(0..=tour.observations.len() - MOMENTS);
            (first..first + MOMENTS)
                .try_for_each(|moment| batch.add_disguised(&tour.scene(moment)?, rng))?;
            let runs = &tour.skills[first..first + MOMENTS - 1];
            actions.extend(
                runs.iter().flat_map(|&run| (0..skills).map(move |it| f32::from(it == run))),
            );
        }
        update_together([&mut *encoder, &mut predictor], rate, |[encoder, predictor]| {
            let codes = batch.encode(encoder)?.narrow(1, 0, CODE)?.reshape(((), MOMENTS, CODE))?;
            let [before, after] =
                [0, 1].map(|first| codes.narrow(1, first, MOMENTS - 1)?.reshape(((), CODE)));
            let guess =
                predictor.forward(&Tensor::cat(&[before?, matrix(actions, skills)?], 1)?)?;
            contrastive::loss(&guess, &after?)
        })?;
    }
    Ok(())
}
