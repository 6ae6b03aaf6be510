//! The observation's own numbers, arranged so that one network serves any number of objects.

use anyhow::{Context, Result};
use valuespace_env::Vec3;
use valuespace_env::observation::{HEAD_SIZE, OBJECT_SIZE};
use valuespace_gym::Rng;
use valuespace_nn::Mlp;
use valuespace_tabletop::Agent;

use super::Representation;
use crate::rollouts::Lessons;
use crate::scaler::Scaler;

/// The robot and the drawer, whether the slot is a block's, and that block.
pub(super) const OWN_WIDTH: usize = HEAD_SIZE + 1 + OBJECT_SIZE;
/// Training fills no more places than this, so a network could learn nothing about further ones.
const NEIGHBOURS: usize = 3;
pub(super) const FLAT_WIDTH: usize = OWN_WIDTH + NEIGHBOURS * (1 + OBJECT_SIZE);

/// For each slot: its own numbers, and those of every other object, block or distractor.
pub(super) fn slots(
    observation: &[f32],
    blocks: usize,
) -> impl Iterator<Item = (Vec<f32>, Vec<&[f32]>)> {
    let (head, objects) = observation.split_at(HEAD_SIZE);
    [None].into_iter().chain((0..blocks).map(Some)).map(move |subject| {
        let mut others: Vec<&[f32]> = objects.chunks(OBJECT_SIZE).collect();
        let own = subject.map(|index| others.remove(index));
        // Both the head and an object begin with a position.
        let centre = Vec3::from_slice(own.unwrap_or(head));
        others.sort_by_key(|other| Vec3::from_slice(other).distance(centre).to_bits());
        ([head, &place(own)].concat(), others)
    })
}

/// Whether there is an object, and its numbers.
fn place(object: Option<&[f32]>) -> Vec<f32> {
    object.map_or(vec![0.0; 1 + OBJECT_SIZE], |object| [&[1.0], object].concat())
}

/// `[slots, FLAT_WIDTH]`: each slot's own numbers, then those of the objects nearest to it.
fn flat(observation: &[f32], blocks: usize) -> Vec<f32> {
    let mut rows = Vec::new();
    for (own, others) in slots(observation, blocks) {
        rows.extend(own);
        rows.extend((0..NEIGHBOURS).flat_map(|rank| place(others.get(rank).copied())));
    }
    rows
}

pub(super) struct Flat;

impl Representation for Flat {
    fn name(&self) -> &'static str {
        "raw-flat"
    }

    fn label(&self) -> &'static str {
        "Raw, flat"
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        Ok(flat(observation, blocks))
    }
}

/// Trains an encoder on the standardised flat rows of each rollout's observations. It returns the
/// network, and how many of its first outputs are the latent.
type Fit = fn(Lessons, &[Vec<Vec<f32>>], &mut Rng) -> Result<(Mlp, usize)>;

/// Flat rows, through an encoder that is trained without rewards.
pub(super) struct Encoded {
    name: &'static str,
    label: &'static str,
    fit: Fit,
    encoder: Option<(Scaler, Mlp, usize)>,
}

impl Encoded {
    pub fn new(name: &'static str, label: &'static str, fit: Fit) -> Self {
        Self { name, label, fit, encoder: None }
    }
}

impl Representation for Encoded {
    fn name(&self) -> &'static str {
        self.name
    }

    fn label(&self) -> &'static str {
        self.label
    }

    fn fit(&mut self, lessons: Lessons, rng: &mut Rng) -> Result<()> {
        let mut rows = lessons.map(|observation, blocks| Ok(flat(observation, blocks)))?;
        let scaler = Scaler::fit(FLAT_WIDTH, rows.iter().flatten().map(Vec::as_slice));
        rows.iter_mut().flatten().for_each(|rows| scaler.apply(rows));
        let (net, width) = (self.fit)(lessons, &rows, rng)?;
        self.encoder = Some((scaler, net, width));
        Ok(())
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let (scaler, net, width) = self.encoder.as_ref().context("the encoder is not trained")?;
        let mut rows = flat(observation, blocks);
        scaler.apply(&mut rows);
        Ok(net
            .predict(&rows)?
            .chunks(net.outputs())
            .flat_map(|row| &row[..*width])
            .copied()
            .collect())
    }
}
