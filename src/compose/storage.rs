//! Saves what was learned as one file: a few facts about it, and safetensors weights.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use valuespace_agent::{read_limited, write_atomically};
use valuespace_gym::envelope::Format;
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};

use super::{Strategy, ValueSpace};

const FORMAT: Format = Format { name: "valuespace value space", version: 1 };
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn write(
    path: &Path,
    format: Format,
    facts: impl Serialize,
    networks: &Networks,
) -> Result<()> {
    write_atomically(path, &format.seal(&(facts, save_networks(networks)?))?)
}

pub(super) fn read<T: DeserializeOwned>(path: &Path, format: Format) -> Result<(T, Networks)> {
    let bytes = read_limited(path, MAX_BYTES)?;
    let open = || {
        let (facts, weights): (T, Vec<u8>) = format.open(&bytes)?;
        anyhow::Ok((facts, load_networks(&weights)?))
    };
    open().with_context(|| format!("cannot load {}", path.display()))
}

impl ValueSpace {
    /// Saves the learned values, the model and the policy. The skills' own code is not saved.
    pub fn save(&self, path: &Path) -> Result<()> {
        let values = self
            .skills
            .nets
            .iter()
            .enumerate()
            .map(|(skill, net)| (format!("value{skill}"), net.clone()));
        let strategy = self.strategy.iter().flat_map(|it| {
            [("model".into(), it.model.clone()), ("policy".into(), Some(it.policy.clone()))]
        });
        let networks =
            values.chain(strategy).filter_map(|(name, net)| Some((name, Mlp::clone(&*net?))));
        let networks: Networks = networks.collect();
        ensure!(!networks.is_empty(), "nothing has been learned, so there is nothing to save");
        let is_rewarded = self.strategy.as_ref().is_some_and(|it| it.is_rewarded);
        write(path, FORMAT, (self.names(), self.skills.shows_observation, is_rewarded), &networks)
    }

    /// Takes what [`save`](Self::save) wrote for the same skills in the same order.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let ((names, shows_observation, is_rewarded), mut networks): ((Vec<String>, _, _), _) =
            read(path, FORMAT)?;
        ensure!(
            names == self.names(),
            "{} was saved for the skills {names:?}, not {:?}",
            path.display(),
            self.names()
        );
        let mut take = |name: &str| networks.remove(name).map(Arc::new);
        let nets: Vec<_> = (0..names.len()).map(|skill| take(&format!("value{skill}"))).collect();
        let strategy =
            take("policy").map(|policy| Strategy { model: take("model"), policy, is_rewarded });
        for (skill, net) in self.skills.list.iter().zip(&nets).filter(|_| strategy.is_some()) {
            ensure!(
                skill.value.is_some() != net.is_some(),
                "`{}` must bring its own value exactly if it did when {} was saved",
                skill.name,
                path.display()
            );
        }
        (self.skills.nets, self.skills.shows_observation, self.strategy) =
            (nets, shows_observation, strategy);
        Ok(())
    }
}
