//! Saves what was learned as one file: a header, safetensors weights and, from version 2, a layout.

use std::path::Path;
use std::sync::Arc;

use crate::Strategy;
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use valuespace_gym::envelope::Format;
use valuespace_gym::files::read_limited;
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};
use valuespace_symbolic::Theory;

use super::ValueSpace;

const FORMAT: Format = Format { name: "valuespace value space", version: 2 };
const THEORY_FORMAT: Format = Format { name: "valuespace theory", version: 1 };
const MAX_BYTES: u64 = 1 << 30;

/// What a saved value space holds besides its networks.
#[derive(Serialize, Deserialize)]
struct Header {
    names: Vec<String>,
    shows_observation: bool,
    is_unrewarded: bool,
    theory: Option<Arc<Theory>>,
}

pub(super) fn write(
    path: &Path,
    format: Format,
    header: impl Serialize,
    networks: &Networks,
    layout: &Option<String>,
) -> Result<()> {
    format.kind().write(path, &format.seal(&(header, save_networks(networks)?, layout))?)
}

pub(super) fn read<T: DeserializeOwned>(
    path: &Path,
    format: Format,
) -> Result<(T, Networks, Option<String>)> {
    let bytes = read_limited(path, MAX_BYTES)?;
    let open = || {
        let (header, weights, layout): (T, Vec<u8>, _) = match format.as_in(&bytes) {
            first @ Format { version: 1, .. } => first.open(&bytes).map(|(a, b)| (a, b, None))?,
            format => format.open(&bytes)?,
        };
        anyhow::Ok((header, load_networks(&weights)?, layout))
    };
    open().with_context(|| format!("cannot load {}", path.display()))
}

pub fn save_theory(theory: &Theory, path: &Path) -> Result<()> {
    THEORY_FORMAT.kind().write(path, &THEORY_FORMAT.seal(theory)?)
}

pub fn load_theory(path: &Path) -> Result<Theory> {
    let bytes = read_limited(path, MAX_BYTES)?;
    THEORY_FORMAT.open(&bytes).with_context(|| format!("cannot load {}", path.display()))
}

impl ValueSpace {
    /// Saves the learned values, model, policy and rules, but not the skills' own code.
    pub fn save(&self, path: &Path) -> Result<()> {
        let values = self
            .skills
            .nets
            .iter()
            .enumerate()
            .map(|(skill, net)| (format!("value{skill}"), net.clone()));
        let Strategy { model, policy, theory } = self.strategy.clone();
        let strategy = [("model".into(), model), ("policy".into(), policy)];
        let networks =
            values.chain(strategy).filter_map(|(name, net)| Some((name, Mlp::clone(&*net?))));
        let networks: Networks = networks.collect();
        ensure!(
            !networks.is_empty() || theory.is_some(),
            "nothing has been learned, so there is nothing to save"
        );
        let header = Header {
            names: self.names(),
            shows_observation: self.skills.shows_observation,
            is_unrewarded: self.is_unrewarded,
            theory,
        };
        write(path, FORMAT, header, &networks, &self.layout)
    }

    /// Takes what [`save`](Self::save) wrote for the same skills in the same order.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let (Header { names, shows_observation, is_unrewarded, theory }, mut networks, layout) =
            read(path, FORMAT)?;
        ensure!(
            names == self.names(),
            "{} was saved for the skills {names:?}, not {:?}",
            path.display(),
            self.names()
        );
        let mut take = |name: &str| networks.remove(name).map(Arc::new);
        let nets: Vec<_> = (0..names.len()).map(|skill| take(&format!("value{skill}"))).collect();
        let strategy = Strategy { model: take("model"), policy: take("policy"), theory };
        for (skill, net) in self.skills.list.iter().zip(&nets).filter(|_| strategy.policy.is_some())
        {
            ensure!(
                skill.value.is_some() != net.is_some(),
                "`{}` must bring its own value exactly if it did when {} was saved",
                skill.name,
                path.display()
            );
        }
        (self.skills.nets, self.skills.shows_observation) = (nets, shows_observation);
        (self.strategy, self.is_unrewarded, self.layout) = (strategy, is_unrewarded, layout);
        Ok(())
    }
}
