//! What an agent's weights mean and how they were made.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_env::{ENV_VERSION, MAX_OUTCOMES, observation};

use crate::catalogue::{SKILLS, STANDARD_SKILLS};
use crate::own::Design;

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const WEIGHTS: &str = "weights.safetensors";
pub(crate) const RULES: &str = "rules.json";

/// Raised when the files change, or what the networks' inputs mean. The models and policies of
/// earlier versions have fewer inputs, and they have only the standard table's skills.
const FORMAT_VERSION: u32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// Running it again gives the same weights on the same kind of processor.
    pub command: String,
    /// Of any scenario that the command names, since its file may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario_crc32: Option<u32>,
    pub seed: u64,
    /// Control steps of reinforcement learning, over all skills; scenes pictured, for perception;
    /// or skill runs, for policies.
    pub steps: usize,
    /// How its perception was trained afterwards, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vision: Option<Box<Provenance>>,
    /// How its policies were relearned afterwards, if they were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Box<Provenance>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format_version: u32,
    env_version: u32,
    /// Their order is the order of the axes of `Z`.
    pub skills: Vec<String>,
    /// Those that users have added, which come after.
    #[serde(default)]
    pub own_skills: Vec<Design>,
    observation_layout: Vec<String>,
    weights_crc32: u32,
    rules_crc32: u32,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl Manifest {
    pub fn new(
        weights: &[u8],
        rules: &[u8],
        (built_in, own_skills): (usize, Vec<Design>),
        provenance: Provenance,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            env_version: ENV_VERSION,
            skills: skill_names()[..built_in].into(),
            own_skills,
            observation_layout: observation::layout(),
            weights_crc32: crc32fast::hash(weights),
            rules_crc32: crc32fast::hash(rules),
            provenance,
        }
    }

    /// Reads a manifest, and refuses one that this program's env and skills do not match.
    pub fn read(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let damaged = || format!("{MANIFEST} is damaged");
        // Another version may have other fields, so the version is read alone first.
        let Versioned { format_version } = serde_json::from_slice(json).with_context(damaged)?;
        ensure!(
            (1..=FORMAT_VERSION).contains(&format_version),
            "it has format version {format_version}, but this program reads versions 1 to {FORMAT_VERSION}"
        );
        let manifest: Self = serde_json::from_slice(json).with_context(damaged)?;
        let Self { env_version, skills, observation_layout, .. } = &manifest;
        ensure!(
            *env_version == ENV_VERSION,
            "it was trained in env version {env_version}, but this program has env version {ENV_VERSION}"
        );
        ensure!(
            *skills == skill_names() || skills[..] == skill_names()[..STANDARD_SKILLS],
            "it has the skills {:.500}, but this program needs {}",
            skills.join(", "),
            skill_names().join(", ")
        );
        ensure!(
            *observation_layout == observation::layout(),
            "its observation layout is {:.1000}, but this program's is {}",
            observation_layout.join(", "),
            observation::layout().join(", ")
        );
        ensure!(
            manifest.own_skills.len() <= MAX_OUTCOMES,
            "it has over {MAX_OUTCOMES} added skills"
        );
        Ok(manifest)
    }

    pub fn check(&self, weights: &[u8], rules: &[u8]) -> Result<()> {
        for (file, bytes, checksum) in
            [(WEIGHTS, weights, self.weights_crc32), (RULES, rules, self.rules_crc32)]
        {
            ensure!(
                crc32fast::hash(bytes) == checksum,
                "{file} is damaged or belongs to another agent: its checksum differs from the one in {MANIFEST}"
            );
        }
        Ok(())
    }
}

fn skill_names() -> Vec<String> {
    SKILLS.iter().map(|skill| skill.name.into()).collect()
}
