//! A trained agent, and the folder that it is stored in.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use valuespace_env::robot::STILL;
use valuespace_gym::ActionSpace;
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};
use valuespace_planners::{Planner, Policy, RelationalModel, Search, Shooter};
use valuespace_skills::Actor;
use valuespace_vfs::SkillSet;

use crate::catalogue::SKILLS;
use crate::files::{read_limited, write_atomically};
use crate::manifest::{Manifest, Provenance};
use crate::repertoire::{Repertoire, Skill, ValueKind};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const WEIGHTS: &str = "weights.safetensors";
/// Each limit is over fifty times the size of the real file.
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_WEIGHT_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlannerKind {
    /// Random shooting on the one-step model.
    Mpc,
    /// Best-first search on the one-step model.
    Search,
    /// The model-free policy.
    Policy,
}

impl PlannerKind {
    pub const ALL: [Self; 3] = [Self::Mpc, Self::Search, Self::Policy];

    pub fn name(self) -> &'static str {
        ["mpc", "search", "policy"][self as usize]
    }
}

/// The networks that work on one kind of `Z`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Foresight {
    pub model: Arc<Mlp>,
    pub policy: Arc<Mlp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub(crate) skills: Arc<[Skill]>,
    /// In the order of [`ValueKind::ALL`].
    pub(crate) foresight: Vec<Foresight>,
    pub provenance: Provenance,
}

/// As the two files of its folder.
impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.files().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [manifest, weights] = <[Vec<u8>; 2]>::deserialize(deserializer)?;
        Self::decode(&manifest, &weights).map_err(serde::de::Error::custom)
    }
}

impl Agent {
    /// The trained agent that is built into the program.
    pub fn embedded() -> Result<Self> {
        Self::decode(
            include_bytes!("../embedded/manifest.json"),
            include_bytes!("../embedded/weights.safetensors"),
        )
        .context("cannot load the embedded agent")
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let load = || {
            Self::decode(
                &read_limited(&folder.join(MANIFEST), MAX_MANIFEST_BYTES)?,
                &read_limited(&folder.join(WEIGHTS), MAX_WEIGHT_BYTES)?,
            )
        };
        load().with_context(|| {
            format!("cannot load the agent in {}; `valuespace train` makes one", folder.display())
        })
    }

    /// The CRC-32 of its weights file.
    pub fn checksum(&self) -> Result<u32> {
        Ok(crc32fast::hash(&self.weights()?))
    }

    fn weights(&self) -> Result<Vec<u8>> {
        let mut networks = Networks::new();
        for (definition, Skill { actor, outcome, critic }) in SKILLS.iter().zip(self.skills.iter())
        {
            networks.extend(
                [("actor", &actor.net), ("outcome", outcome), ("critic", critic)]
                    .map(|(role, net)| (format!("{}.{role}", definition.name), net.clone())),
            );
        }
        for (kind, Foresight { model, policy }) in ValueKind::ALL.iter().zip(&self.foresight) {
            networks.extend(
                [("model", model), ("policy", policy)]
                    .map(|(role, net)| (format!("{role}.{}", kind.name()), Mlp::clone(net))),
            );
        }
        save_networks(&networks)
    }

    /// Writes the manifest last, so a folder that has one is whole.
    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        let [manifest, weights] = self.files()?;
        write_atomically(&folder.join(WEIGHTS), &weights)?;
        write_atomically(&folder.join(MANIFEST), &manifest)
    }

    fn files(&self) -> Result<[Vec<u8>; 2]> {
        let weights = self.weights()?;
        let manifest =
            serde_json::to_string_pretty(&Manifest::new(&weights, self.provenance.clone()))? + "\n";
        Ok([manifest.into(), weights])
    }

    fn decode(manifest: &[u8], weights: &[u8]) -> Result<Self> {
        let manifest = Manifest::read(manifest)?;
        ensure!(
            manifest.describes(weights),
            "{WEIGHTS} is damaged or belongs to another agent: its checksum differs from the one in {MANIFEST}"
        );
        let mut networks =
            load_networks(weights).with_context(|| format!("{WEIGHTS} is damaged"))?;
        let mut take = |name: String| {
            networks.remove(&name).with_context(|| format!("{WEIGHTS} lacks the network `{name}`"))
        };
        let mut skills = Vec::new();
        for definition in &SKILLS {
            let mut net = |role: &str, outputs| {
                let net = take(format!("{}.{role}", definition.name))?;
                net.ensure_shape(definition.input_size(), outputs).with_context(|| {
                    format!("the {role} network of `{}` does not fit", definition.name)
                })?;
                anyhow::Ok(net)
            };
            let actor = Actor {
                net: net("actor", STILL.len())?,
                space: ActionSpace::Continuous(STILL.len()),
            };
            skills.push(Skill { actor, outcome: net("outcome", 2)?, critic: net("critic", 1)? });
        }
        let mut foresight = Vec::new();
        for kind in ValueKind::ALL.map(ValueKind::name) {
            foresight.push(Foresight {
                model: take(format!("model.{kind}"))?.into(),
                policy: take(format!("policy.{kind}"))?.into(),
            });
        }
        Ok(Self { skills: skills.into(), foresight, provenance: manifest.provenance })
    }

    /// Its skills for a scene with these blocks.
    pub fn repertoire(&self, values: ValueKind, blocks: Vec<String>) -> Result<Repertoire> {
        Repertoire::new(self.skills.clone(), values, blocks)
    }

    /// A planner for one episode with `repertoire`.
    pub fn planner(&self, kind: PlannerKind, repertoire: &Repertoire) -> Result<Box<dyn Planner>> {
        let Foresight { model, policy } = &self.foresight[repertoire.kind() as usize];
        let (axes, scale) = (repertoire.axes().clone(), repertoire.scale());
        Ok(match kind {
            PlannerKind::Mpc => {
                Box::new(Shooter::new(Box::new(RelationalModel::new(model.clone(), axes, scale)?)))
            }
            PlannerKind::Search => {
                Box::new(Search::new(Box::new(RelationalModel::new(model.clone(), axes, scale)?)))
            }
            PlannerKind::Policy => Box::new(Policy::new(policy.clone(), axes, scale, 0)?),
        })
    }
}
