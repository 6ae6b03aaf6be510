//! The states that are compared. To add one, implement [`Representation`].

mod contrastive;
mod features;
mod images;
mod raw;
mod set;
mod thumbnail;
mod values;
mod variational;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;
use valuespace_tabletop::{Agent, ValueKind};
use valuespace_vfs::Scale;

use crate::rollouts::Lessons;

/// What [`Representation::encode`] returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// One number from 0 to 1 for each skill, which says itself what is done and what is possible.
    Values(Scale),
    /// Any numbers, in equal slots: one for the scene, then one for each block. The benchmark
    /// standardises them, and learns to read from them what is done and what is possible.
    Code,
    /// The agent's own values, which on pixels remember an episode. Planners learn from its values
    /// on the state, as they do in `train`.
    Own,
}

/// How the report counts a representation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    ValueSpace,
    Baseline,
    Ceiling,
    /// Its skills are chosen at random, and its state only says when to stop.
    Floor,
}

/// A state for the planners, made from one observation.
pub trait Representation: Send + Sync {
    /// Lower-case letters, digits and hyphens, for files and `results.csv`.
    fn name(&self) -> &'static str;

    /// For figures and tables.
    fn label(&self) -> &'static str {
        self.name()
    }

    fn role(&self) -> Role {
        Role::Baseline
    }

    fn form(&self) -> Form {
        Form::Code
    }

    /// Called once, before any encoding.
    fn fit(&mut self, _lessons: Lessons, _rng: &mut Rng) -> Result<()> {
        Ok(())
    }

    /// The first `blocks` objects of a state observation are the task's. In a pixel observation,
    /// the blocks have the first colours of the palette. The same input must give the same output.
    fn encode(&self, agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>>;
}

/// Makes an untrained representation.
pub type Maker = fn() -> Box<dyn Representation>;

/// In the order of the report. The first is the one that the others are measured against.
pub const BUILT_IN: [Maker; 9] = [
    || Box::new(values::Values(ValueKind::Outcome)),
    || Box::new(values::Values(ValueKind::Critic)),
    || Box::new(raw::Flat),
    || Box::new(set::Set::default()),
    || Box::new(features::Features),
    || Box::new(raw::Encoded::new("vae", "Variational autoencoder", variational::fit)),
    || Box::new(raw::Encoded::new("cpc", "Contrastive encoder", contrastive::fit)),
    || Box::new(values::Facts(Role::Ceiling)),
    || Box::new(values::Facts(Role::Floor)),
];

/// The same for the image track.
pub const IMAGES: [Maker; 4] = [
    || Box::new(values::Seen),
    || Box::new(images::Pictured::new("raw-image", "Raw image", images::fit_to_outcomes)),
    || Box::new(images::Pictured::new("vae", "Variational autoencoder", images::fit_to_redraw)),
    || Box::new(images::Pictured::new("cpc", "Contrastive encoder", images::fit_to_foresee)),
];
