//! A trained agent, and the folder that it is stored in.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use valuespace_agent::{PlannerKind, Strategy};
use valuespace_env::robot::STILL;
use valuespace_env::{Colour, Observe, Tabletop};
use valuespace_gym::ActionSpace;
use valuespace_gym::files::{read_limited, write_under_lock};
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};
use valuespace_planners::{Planner, Policy};
use valuespace_skills::Actor;
use valuespace_symbolic::Theory;
use valuespace_vfs::{SkillSet, Skills, Values};

use crate::PixelSkills;
use crate::catalogue::{SKILLS, schemas};
use crate::manifest::{MANIFEST, Manifest, Provenance, RULES, WEIGHTS};
use crate::repertoire::{Repertoire, SkillNetworks, ValueKind};
use valuespace_perception::{Net, Vision};

/// Each limit is over fifty times the size of the real file.
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_RULE_BYTES: u64 = 16 << 20;
const MAX_WEIGHT_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub(crate) skills: Arc<[SkillNetworks]>,
    /// In the order of [`ValueKind::ALL`].
    pub(crate) strategies: Vec<Strategy>,
    pub(crate) vision: Option<Arc<Vision>>,
    pub provenance: Provenance,
}

/// As the files of its folder.
impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.files().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [manifest, weights, rules] = <[Vec<u8>; 3]>::deserialize(deserializer)?;
        Self::decode(&manifest, &weights, &rules).map_err(serde::de::Error::custom)
    }
}

impl Agent {
    /// The trained agent that is built into the program.
    pub fn embedded() -> Result<Self> {
        Self::decode(
            include_bytes!("../embedded/manifest.json"),
            include_bytes!("../embedded/weights.safetensors"),
            include_bytes!("../embedded/rules.json"),
        )
        .context("cannot load the embedded agent")
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let load = || {
            Self::decode(
                &read_limited(&folder.join(MANIFEST), MAX_MANIFEST_BYTES)?,
                &read_limited(&folder.join(WEIGHTS), MAX_WEIGHT_BYTES)?,
                &read_limited(&folder.join(RULES), MAX_RULE_BYTES)?,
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
        for (definition, SkillNetworks { actor, outcome, critic }) in
            SKILLS.iter().zip(self.skills.iter())
        {
            networks.extend(
                [("actor", &actor.net), ("outcome", outcome), ("critic", critic)]
                    .map(|(role, net)| (format!("{}.{role}", definition.name), net.clone())),
            );
        }
        for (kind, Strategy { model, policy, .. }) in ValueKind::ALL.iter().zip(&self.strategies) {
            for (role, net) in [("model", model), ("policy", policy)] {
                let name = format!("{role}.{}", kind.name());
                networks.extend(net.as_deref().map(|net| (name, net.clone())));
            }
        }
        let vision = Net::ALL.iter().zip(self.vision.iter().flat_map(|vision| &vision.0));
        networks.extend(
            vision.map(|(net, weights)| (format!("vision.{}", net.name()), weights.clone())),
        );
        save_networks(&networks)
    }

    /// Writes the manifest last, so a folder that has one is whole.
    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        let [manifest, weights, rules] = self.files()?;
        write_under_lock(&folder.join(RULES), &rules)?;
        write_under_lock(&folder.join(WEIGHTS), &weights)?;
        write_under_lock(&folder.join(MANIFEST), &manifest)
    }

    fn files(&self) -> Result<[Vec<u8>; 3]> {
        let weights = self.weights()?;
        let rules =
            serde_json::to_vec(&Vec::from_iter(self.strategies.iter().map(|it| &it.theory)))?;
        let manifest = serde_json::to_string_pretty(&Manifest::new(
            &weights,
            &rules,
            self.provenance.clone(),
        ))? + "\n";
        Ok([manifest.into(), weights, rules])
    }

    fn decode(manifest: &[u8], weights: &[u8], rules: &[u8]) -> Result<Self> {
        let manifest = Manifest::read(manifest)?;
        manifest.check(weights, rules)?;
        let mut networks =
            load_networks(weights).with_context(|| format!("{WEIGHTS} is damaged"))?;
        let mut take = |name: String, check: &dyn Fn(&Mlp) -> Result<()>| {
            let net = networks.remove(&name);
            let net = net.with_context(|| format!("{WEIGHTS} lacks the network `{name}`"))?;
            check(&net).with_context(|| format!("`{name}` in {WEIGHTS} does not fit"))?;
            anyhow::Ok(net)
        };
        let mut skills = Vec::new();
        for definition in &SKILLS {
            let mut net = |role: &str, outputs| {
                take(format!("{}.{role}", definition.name), &|net| {
                    net.ensure_shape(definition.input_size(), outputs).and_then(|()| try_out(net))
                })
            };
            let actor = Actor {
                net: net("actor", STILL.len())?,
                space: ActionSpace::Continuous(STILL.len()),
            };
            skills.push(SkillNetworks {
                actor,
                outcome: net("outcome", 2)?,
                critic: net("critic", 1)?,
            });
        }
        let theories: [Option<Arc<Theory>>; 2] =
            serde_json::from_slice(rules).with_context(|| format!("{RULES} is damaged"))?;
        let mut strategies = Vec::new();
        for (kind, theory) in ValueKind::ALL.map(ValueKind::name).into_iter().zip(theories) {
            let model = Some(take(format!("model.{kind}"), &try_out)?.into());
            let mut policy = take(format!("policy.{kind}"), &try_out)?;
            if manifest.format_version == 1 {
                Policy::upgrade(&mut policy, &schemas());
            }
            strategies.push(Strategy { model, policy: Some(policy.into()), theory });
        }
        let mut vision = Vec::new();
        for net in Net::ALL.into_iter().filter(|_| manifest.provenance.vision.is_some()) {
            vision.push(take(format!("vision.{}", net.name()), &|it| net.design().check(it))?);
        }
        let vision = (!vision.is_empty()).then(|| Vision(vision).into());
        let agent =
            Self { skills: skills.into(), strategies, vision, provenance: manifest.provenance };
        ValueKind::ALL.into_iter().try_for_each(|values| agent.check_planners(values))?;
        Ok(agent)
    }

    /// Refuses at once, and by its file, what a planner would refuse in the middle of a run.
    fn check_planners(&self, values: ValueKind) -> Result<()> {
        let repertoire = self.repertoire(values, vec!["a".into(), "b".into()])?;
        for kind in [PlannerKind::Mpc, PlannerKind::Policy] {
            self.planner(kind, &repertoire).with_context(|| format!("{WEIGHTS} does not fit"))?;
        }
        let mut theory = self.strategy(values).theory.iter();
        theory
            .try_for_each(|theory| theory.check(&repertoire.grounded().names()))
            .with_context(|| format!("{RULES} does not fit"))
    }

    /// Its skills for a scene with these blocks.
    pub fn repertoire(&self, values: ValueKind, blocks: Vec<String>) -> Result<Repertoire> {
        Repertoire::new(self.skills.clone(), values, blocks)
    }

    /// `repertoire` on pixel observations, among blocks of these colours.
    pub fn seeing(&self, repertoire: Repertoire, colours: &[Colour]) -> Result<PixelSkills> {
        let vision = self.vision.clone().context(
            "this agent cannot see: `valuespace train --observe pixels --agent DIR --out NEW` teaches it",
        )?;
        PixelSkills::new(repertoire, vision, colours)
    }

    /// `repertoire` on what `env` observes in its present episode.
    pub fn skills_for(&self, repertoire: Repertoire, env: &Tabletop) -> Result<Box<dyn SkillSet>> {
        Ok(match env.scenario().observe {
            Observe::State => Box::new(repertoire),
            Observe::Pixels => Box::new(self.seeing(repertoire, &env.block_colours())?),
        })
    }

    /// A planner for one episode with `repertoire`.
    pub fn planner(&self, kind: PlannerKind, repertoire: &Repertoire) -> Result<Box<dyn Planner>> {
        self.strategy(repertoire.kind()).planner(kind, repertoire.grounded(), repertoire.scale(), 0)
    }

    pub fn strategy(&self, values: ValueKind) -> &Strategy {
        &self.strategies[values as usize]
    }
}

/// Fails for a dense network whose layers do not fit together.
fn try_out(net: &Mlp) -> Result<()> {
    net.predict(&vec![0.0; net.inputs()]).map(drop)
}
