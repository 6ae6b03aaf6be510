//! How a scene becomes the inputs of a value's network, and which network suits them.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::{Bounds, Rng};
use valuespace_nn::{Conv, Design, Head, Learner, Mlp, update_together};
use valuespace_skills::{Sample, new_outcome_net, outcome_loss, update_outcome_values};

use super::objects::ObjectInputs;
use crate::domain::{Image, SkillSchema};
use crate::error::Error;
use crate::normaliser::Normaliser;
use crate::roster::Roster;

pub(crate) const HIDDEN: [usize; 2] = [128, 128];
const CONVS: [Conv; 3] = [halving(16), halving(32), halving(32)];
/// A convolutional network's share of the learning rate and of the batch.
const CONV_SHARE: usize = 4;

const fn halving(outputs: usize) -> Conv {
    Conv { kernel: 4, stride: 2, outputs }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Inputs {
    /// The observation as it is.
    #[default]
    Flat,
    /// A picture, and after it any further numbers.
    Image(Image, Normaliser),
    Objects(ObjectInputs),
}

impl Inputs {
    /// `scenes` must not be empty.
    pub fn fit(
        scenes: &[(&Roster, &[f32])],
        image: Option<Image>,
        bounds: &Bounds,
    ) -> Result<Self> {
        if scenes.iter().any(|(roster, _)| !roster.is_empty()) {
            return Ok(Self::Objects(ObjectInputs::fit(scenes)?));
        }
        ensure!(bounds.size() > 0, "values cannot be learned without an observation or objects");
        let Some(image @ Image { side, channels }) = image else { return Ok(Self::Flat) };
        let pixels = side * side * channels;
        ensure!(
            side.is_multiple_of(8) && (1..=bounds.size()).contains(&pixels),
            "a picture's side must be a multiple of 8, and the observation must hold all of {image:?}"
        );
        let normaliser = Normaliser::fit(&Vec::from_iter(scenes.iter().map(|it| it.1)), bounds);
        Ok(Self::Image(image, normaliser.with_one_scale_for(pixels)))
    }

    /// Refuses the objects of an episode that it cannot read.
    pub fn check(&self, roster: &Roster) -> Result<()> {
        match self {
            Self::Objects(inputs) => inputs.check(roster),
            _ if roster.is_empty() => Ok(()),
            _ => Err(Error::Mismatch("the values were learned without objects".into()).into()),
        }
    }

    /// Adds a row for each of some groundings of `schema`.
    pub fn write<'a>(
        &self,
        (roster, scene): (&Roster, &[f32]),
        schema: &SkillSchema,
        groundings: impl Iterator<Item = &'a [usize]>,
        rows: &mut Vec<f32>,
    ) -> Result<()> {
        if let Self::Objects(inputs) = self {
            return inputs.write((roster, scene), schema, groundings, rows);
        }
        let start = rows.len();
        rows.extend_from_slice(scene);
        if let Self::Image(_, normaliser) = self {
            ensure_width(normaliser.width(), scene.len())?;
            normaliser.apply(&mut rows[start..]);
        }
        Ok(())
    }

    fn design(&self) -> Option<Design> {
        let Self::Image(Image { side, channels }, ref normaliser) = *self else { return None };
        let extras = normaliser.width().checked_sub(side * side * channels)?;
        Some(Design { side, channels, convs: &CONVS, extras, head: Head::Flat(&[64, 2]) })
    }

    /// How many times smaller than usual a batch and the learning rate are to be.
    pub fn thrift(&self) -> usize {
        self.design().map_or(1, |_| CONV_SHARE)
    }

    pub fn untrained_net(&self, width: usize, rng: &mut Rng) -> Mlp {
        match self.design() {
            Some(design) => design.untrained(rng),
            None => new_outcome_net(width, &HIDDEN, rng),
        }
    }

    /// The two logits for each of `count` rows.
    pub fn predict(&self, net: &Mlp, rows: &[f32], count: usize) -> Result<Vec<f32>> {
        let Some(design) = self.design() else {
            ensure_width(net.inputs(), rows.len() / count)?;
            net.ensure_shape(net.inputs(), 2)?;
            return net.predict(rows);
        };
        let [images, extras] = split(design, rows);
        design.predict(net, &images, &extras)
    }

    /// One update. Returns the loss.
    pub fn update(
        &self,
        learner: &mut Learner,
        rows: Vec<f32>,
        batch: &[Sample],
        rate: f32,
    ) -> Result<f32> {
        let Some(design) = self.design() else {
            return update_outcome_values(learner, rows, batch, rate);
        };
        let [images, extras] = split(design, &rows);
        update_together([learner], rate, |[net]| {
            outcome_loss(&design.forward(net, images, extras)?, batch)
        })
    }
}

fn ensure_width(expected: usize, actual: usize) -> Result<()> {
    let words =
        || format!("values were learned on observations of {expected} numbers, not {actual}");
    ensure!(expected == actual, Error::Mismatch(words()));
    Ok(())
}

/// The rows' pictures, and their further numbers.
fn split(design: Design, rows: &[f32]) -> [Vec<f32>; 2] {
    let pixels = design.side.pow(2) * design.channels;
    let rows = rows.chunks(pixels + design.extras).map(|row| row.split_at(pixels));
    let (images, extras): (Vec<_>, Vec<_>) = rows.unzip();
    [images.concat(), extras.concat()]
}
