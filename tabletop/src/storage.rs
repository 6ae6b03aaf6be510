//! The folder that an agent is stored in.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use valuespace_agent::{PlannerKind, Strategy};
use valuespace_env::robot::STILL;
use valuespace_gym::ActionSpace;
use valuespace_gym::files::{read_limited, write_under_lock};
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};
use valuespace_perception::{Net, Vision};
use valuespace_skills::Actor;
use valuespace_symbolic::Theory;
use valuespace_vfs::Skills;

use crate::agent::{Agent, SPACES, space_name};
use crate::catalogue::SKILLS;
use crate::manifest::{MANIFEST, Manifest, RULES, WEIGHTS};
use crate::networks::SkillNetworks;
use crate::own::{Design, OwnSkill, SLOTS};
use crate::repertoire::Library;
use crate::theory::full_cast;

/// Each limit is over thirty times the size of the real file.
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_RULE_BYTES: u64 = 16 << 20;
const MAX_WEIGHT_BYTES: u64 = 256 << 20;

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
        let built_in = SKILLS.iter().map(|skill| skill.name).zip(&*self.library.built_in);
        let own = self.own_skills().map(|skill| (skill.outcome().name(), &skill.networks));
        for (name, SkillNetworks { actor, outcome, critic }) in built_in.chain(own) {
            let roles = [("actor", &actor.net), ("outcome", outcome), ("critic", critic)];
            networks.extend(roles.map(|(role, net)| (format!("{name}.{role}"), net.clone())));
        }
        for skill in self.own_skills() {
            networks.insert(format!("{}.target", skill.outcome().name()), skill.target.clone());
        }
        for (space, Strategy { model, policy, .. }) in SPACES.into_iter().zip(&self.strategies) {
            for (role, net) in [("model", model), ("policy", policy)] {
                let name = format!("{role}.{}", space_name(space));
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
        let rules = serde_json::to_vec(&self.strategies.each_ref().map(|it| &it.theory))?;
        let skills =
            (self.library.built_in.len(), self.own_skills().map(|it| it.design.clone()).collect());
        let manifest = Manifest::new(&weights, &rules, skills, self.provenance.clone());
        Ok([(serde_json::to_string_pretty(&manifest)? + "\n").into(), weights, rules])
    }

    fn decode(manifest: &[u8], weights: &[u8], rules: &[u8]) -> Result<Self> {
        let manifest = Manifest::read(manifest)?;
        manifest.check(weights, rules)?;
        let mut stock =
            Stock(load_networks(weights).with_context(|| format!("{WEIGHTS} is damaged"))?);
        let built_in = SKILLS[..manifest.skills.len()].iter();
        let built_in = built_in
            .map(|it| stock.skill(it.name, it.input_size(), None))
            .collect::<Result<_>>()?;
        let own =
            manifest.own_skills.into_iter().map(|design| stock.own_skill(design).map(Arc::new));
        let library = Library { built_in, own: own.collect::<Result<_>>()? };

        let theories: Vec<Option<Arc<Theory>>> =
            serde_json::from_slice(rules).with_context(|| format!("{RULES} is damaged"))?;
        let mut agent = Self {
            library,
            strategies: Default::default(),
            vision: None,
            provenance: manifest.provenance,
        };
        let spaces = Vec::from_iter((0..SPACES.len()).filter(|&index| {
            index < 2 || agent.knows_furniture() || (index == 2 && !agent.library.own.is_empty())
        }));
        for index in spaces {
            let name = space_name(SPACES[index]);
            let [model, policy] =
                ["model", "policy"].map(|role| stock.take(&format!("{role}.{name}"), try_out));
            let theory =
                theories.get(index).with_context(|| format!("{RULES} is damaged"))?.clone();
            agent.strategies[index] =
                Strategy { model: Some(model?.into()), policy: Some(policy?.into()), theory };
            agent.check_planners(index)?;
        }
        if agent.provenance.vision.is_some() {
            let take = |net: Net| {
                stock.take(&format!("vision.{}", net.name()), |it| {
                    net.design().check(&it).map(|()| it)
                })
            };
            agent.vision =
                Some(Vision(Net::ALL.into_iter().map(take).collect::<Result<_>>()?).into());
        }
        Ok(agent)
    }

    /// Refuses at once, and by its file, what a planner would refuse in the middle of a run.
    fn check_planners(&self, space: usize) -> Result<()> {
        let repertoire = self.library.repertoire(SPACES[space].0, SPACES[space].1, full_cast()?)?;
        for kind in [PlannerKind::Mpc, PlannerKind::Policy] {
            self.planner(kind, &repertoire).with_context(|| format!("{WEIGHTS} does not fit"))?;
        }
        let mut theory = self.strategies[space].theory.iter();
        theory
            .try_for_each(|theory| theory.check(&repertoire.grounded().names()))
            .with_context(|| format!("{RULES} does not fit"))
    }
}

/// The networks of a weights file that have not been taken yet.
struct Stock(Networks);

impl Stock {
    fn take(&mut self, name: &str, check: impl FnOnce(Mlp) -> Result<Mlp>) -> Result<Mlp> {
        let net =
            self.0.remove(name).with_context(|| format!("{WEIGHTS} lacks the network `{name}`"))?;
        check(net).with_context(|| format!("`{name}` in {WEIGHTS} does not fit"))
    }

    fn shaped(
        &mut self,
        name: String,
        [inputs, outputs]: [usize; 2],
        slots: Option<usize>,
    ) -> Result<Mlp> {
        self.take(&name, |net| {
            let net = if let Some(slots) = slots { net.with_slots(slots)? } else { net };
            net.ensure_shape(inputs, outputs).and_then(|()| try_out(net))
        })
    }

    fn skill(&mut self, name: &str, inputs: usize, slots: Option<usize>) -> Result<SkillNetworks> {
        let mut net =
            |role: &str, outputs| self.shaped(format!("{name}.{role}"), [inputs, outputs], slots);
        let actor =
            Actor { net: net("actor", STILL.len())?, space: ActionSpace::Continuous(STILL.len()) };
        Ok(SkillNetworks { actor, outcome: net("outcome", 2)?, critic: net("critic", 1)? })
    }

    fn own_skill(&mut self, design: Design) -> Result<OwnSkill> {
        design.check().with_context(|| format!("{MANIFEST} is damaged"))?;
        let name = design.outcome.name();
        ensure!(SKILLS.iter().all(|skill| skill.name != name), "{MANIFEST} has `{name}` twice");
        let target = self.shaped(format!("{name}.target"), design.target_shape(), None)?;
        let networks = self.skill(name, design.input_size(&target)?, Some(SLOTS))?;
        Ok(OwnSkill { design, target, networks })
    }
}

/// Fails for a network whose layers do not fit together.
fn try_out(net: Mlp) -> Result<Mlp> {
    net.predict(&vec![0.0; net.inputs()]).map(|_| net)
}
