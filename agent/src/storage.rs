//! Saves what was learned as one file: a header, safetensors weights and, from version 2, a layout.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use valuespace_gym::envelope::Format;
use valuespace_gym::files::read_limited;
use valuespace_nn::{Mlp, Networks, load_networks, save_networks};
use valuespace_symbolic::Theory;

use crate::error::Error;
use crate::report::Report;
use crate::space::{Learned, ValueSpace};
use crate::strategy::Strategy;
use crate::values::{Inputs, ValueNets};

const FORMAT: Format = Format { name: "valuespace value space", version: 3 };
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

/// What follows that from version 3.
#[derive(Default, Serialize, Deserialize)]
struct Additions {
    inputs: Arc<Inputs>,
    report: Option<Report>,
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

/// `upgrade` makes today's header of one from before version 3.
pub(super) fn read<Old: DeserializeOwned, T: DeserializeOwned>(
    path: &Path,
    format: Format,
    upgrade: fn(Old) -> T,
) -> Result<(T, Networks, Option<String>)> {
    let bytes = read_limited(path, MAX_BYTES)?;
    let open = || {
        let format = format.as_in(&bytes);
        let (header, weights, layout): (T, Vec<u8>, _) = match format.version {
            1 => format.open(&bytes).map(|(header, weights)| (upgrade(header), weights, None))?,
            2 => format.open(&bytes).map(|(header, weights, it)| (upgrade(header), weights, it))?,
            _ => format.open(&bytes)?,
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
    /// Saves the learned values, model, policy, rules and report, but not the skills' own code.
    pub fn save(&self, path: &Path) -> Result<()> {
        let Learned { nets, strategy, shows_observation, is_unrewarded, report } =
            self.learned.clone();
        let values = (0..).zip(nets.nets).map(|(schema, net)| (format!("value{schema}"), net));
        let Strategy { model, policy, theory } = strategy;
        let networks = values.chain([("model".into(), model), ("policy".into(), policy)]);
        let networks: Networks =
            networks.filter_map(|(name, net)| Some((name, Mlp::clone(&*net?)))).collect();
        ensure!(
            !networks.is_empty() || theory.is_some(),
            Error::NotLearned("nothing has been learned, so there is nothing to save".into())
        );
        let header = Header { names: self.signatures(), shows_observation, is_unrewarded, theory };
        let additions = Additions { inputs: nets.inputs, report };
        write(path, FORMAT, (header, additions), &networks, &self.layout)
    }

    /// Takes what [`save`](Self::save) wrote for the same skills in the same order.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let ((header, Additions { inputs, report }), mut networks, layout) =
            read(path, FORMAT, |header: Header| (header, Additions::default()))?;
        let (Header { names, shows_observation, is_unrewarded, theory }, ours) =
            (header, self.signatures());
        let path = path.display();
        ensure!(
            names == ours,
            Error::Mismatch(format!("{path} was saved for the skills {names:?}, not {ours:?}"))
        );
        let mut take = |name: &str| networks.remove(name).map(Arc::new);
        let nets: Vec<_> = (0..names.len()).map(|schema| take(&format!("value{schema}"))).collect();
        let strategy = Strategy { model: take("model"), policy: take("policy"), theory };
        for (schema, net) in self.domain.schemas().iter().zip(&nets) {
            let name = &schema.name;
            ensure!(
                schema.has_value != net.is_some() || strategy.policy.is_none(),
                Error::Mismatch(format!(
                    "`{name}` must bring its own value exactly if it did when {path} was saved"
                ))
            );
        }
        let nets = ValueNets { inputs, nets };
        self.learned = Learned { nets, strategy, shows_observation, is_unrewarded, report };
        (self.data, self.unfinished, self.layout) = (None, None, layout);
        Ok(())
    }
}
