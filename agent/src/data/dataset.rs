//! All the episodes that a space has learned from, and the file that keeps them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use valuespace_gym::Bounds;
use valuespace_gym::envelope::Format;
use valuespace_gym::files::read_limited;

use super::episode::Exploration;
use super::schedule::Round;
use crate::domain::{Domain, SkillSchema};
use crate::values::ValueNets;

const FORMAT: Format = Format { name: "valuespace runs", version: 1 };
const MAX_BYTES: u64 = 8 << 30;

/// What skills are chosen from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Values,
    /// The raw observation, as a baseline. It has a policy for the env's reward, and no model.
    Observation,
}

impl State {
    pub const ALL: [Self; 2] = [Self::Values, Self::Observation];

    pub fn name(self) -> &'static str {
        ["values", "observation"][self as usize]
    }
}

/// What is to be learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// Any missing values, then the model, the policy and the rules.
    All(State),
    /// Every value that a skill does not bring. What was fitted to the old ones is discarded.
    Values,
    /// Everything again, from the runs that are kept. It makes no new ones.
    Refit,
    /// Everything again, from those runs and from new ones that favour the skills added since.
    Extension,
}

/// Learning goes on from a dataset that was begun for the same request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub schemas: Vec<SkillSchema>,
    pub scope: Scope,
    pub runs: usize,
    pub seed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Dataset {
    /// See [`ValueSpace::layout`](crate::ValueSpace::layout). It is first, to be read alone.
    pub layout: Option<String>,
    pub request: Request,
    pub bounds: Vec<[f32; 2]>,
    /// The schemas whose values are to be fitted.
    pub learning: Vec<usize>,
    /// Each round, and its episodes so far.
    pub rounds: Vec<(Round, Vec<Arc<Exploration>>)>,
    /// The rounds that were kept from earlier learning, and get no more episodes.
    pub inherited: usize,
}

/// The layout in a checkpoint, which must be known before learning can go on from it.
pub fn checkpoint_layout(path: &Path) -> Result<Option<String>> {
    read(path)
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = read_limited(path, MAX_BYTES)?;
    FORMAT.open(&bytes).with_context(|| format!("cannot load {}", path.display()))
}

impl Dataset {
    pub fn load(path: &Path) -> Result<Self> {
        read(path)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        FORMAT.kind().write(path, &FORMAT.seal(self)?)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds(self.bounds.clone())
    }

    pub fn episodes(&self) -> impl Iterator<Item = (&Round, &Exploration)> {
        self.rounds.iter().flat_map(|(round, all)| all.iter().map(move |it| (round, &**it)))
    }

    /// The schemas whose values can be fitted to it.
    pub fn learnable(&self) -> Vec<usize> {
        let has_samples = |schema: &usize| self.episodes().any(|it| it.0.learning.contains(schema));
        (0..self.request.schemas.len()).filter(has_samples).collect()
    }

    /// Its rounds, for a `domain` that has gained skills. An episode is left out if the new skills
    /// cannot be valued in it.
    pub fn extended(&self, domain: &dyn Domain) -> Result<Vec<(Round, Vec<Arc<Exploration>>)>> {
        let mut rounds = self.rounds.clone();
        for (_, episodes) in &mut rounds {
            let extended = episodes.iter().filter_map(|it| extended(it, domain).transpose());
            *episodes = extended.collect::<Result<_>>()?;
        }
        rounds.retain(|(_, episodes)| !episodes.is_empty());
        Ok(rounds)
    }
}

fn extended(episode: &Exploration, domain: &dyn Domain) -> Result<Option<Arc<Exploration>>> {
    let (mut skills, mut episode) =
        (episode.skills(domain, &ValueNets::default())?, episode.clone());
    skills.is_guessing = true;
    for boundary in &mut episode.boundaries {
        let (added, scene) =
            (boundary.values.len()..skills.count(), &mut episode.scenes[boundary.scene]);
        let mut observation = Vec::new();
        if scene.is_empty() || added.clone().any(|skill| skills.schema(skill).has_value) {
            let Some(recalled) = skills.domain.recall(&boundary.record)? else { return Ok(None) };
            (*scene, observation) = (skills.scene(&recalled)?, recalled);
        }
        boundary.values.extend(skills.read(added, scene, &observation)?);
        boundary.checks.resize(skills.count(), None);
    }
    Ok(Some(episode.into()))
}
