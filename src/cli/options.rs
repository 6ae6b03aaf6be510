//! Flags that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use valuespace_env::{Outcome, Scenario};
use valuespace_gym::files::read_limited;
use valuespace_tabletop::Agent;

const MAX_TEXT_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct Threads {
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(valuespace_gym::all_cores, usize::from)
    }
}

#[derive(Args, Clone, Debug, PartialEq)]
pub struct AgentChoice {
    /// A folder made by `train` [default: the embedded agent]
    #[arg(long, value_name = "DIR")]
    agent: Option<PathBuf>,
}

impl AgentChoice {
    pub fn load(&self) -> Result<Agent> {
        self.agent.as_deref().map_or_else(Agent::embedded, Agent::load)
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read_limited(path, MAX_TEXT_BYTES)?)
        .with_context(|| format!("{} is not UTF-8 text: save it as UTF-8", path.display()))
}

pub fn read_scenario(path: &Path) -> Result<Scenario> {
    read_scenario_with(path, &[])
}

/// Its goal may name these `outcomes` too.
pub fn read_scenario_with(path: &Path, outcomes: &[Outcome]) -> Result<Scenario> {
    Scenario::parse_with(&read_text(path)?, &path.display().to_string(), outcomes)
}

/// A scenario with its file's name, as a training recipe records it.
pub fn read_named_scenario(path: &Path) -> Result<(String, Scenario)> {
    Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), read_scenario(path)?))
}

/// Parses a flag into the one of `all` with that name.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).map(move |word| {
        all.into_iter()
            .find(|&choice| name(choice).eq_ignore_ascii_case(&word))
            .expect("clap has checked the word")
    })
}

/// A bar on standard error, which stays hidden unless that is a terminal.
pub fn progress_bar(label: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>8} {bar:30} {pos:>3}/{len:<3} {msg}")
        .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_prefix(label)
}
