//! Trains the starters that users' skills begin from, and writes them into a folder. One that is
//! already there is not trained again.
//!
//! Usage: cargo run --release --example starters -- DIR

use std::path::PathBuf;

use anyhow::{Context, Result};
use valuespace::agent::{Agent, Starter};
use valuespace::gym::parallel_map;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("name a folder")?);
    std::fs::create_dir_all(&folder)?;
    let (agent, path) =
        (Agent::embedded()?, |it: Starter| folder.join(format!("{}.safetensors", it.name())));
    let missing = Starter::ALL.into_iter().filter(|&starter| !path(starter).exists());
    let trained = parallel_map(Starter::ALL.len(), missing, |starter| {
        let weights = agent.learn_starter(starter, 1, &mut |_, share| {
            eprintln!("{}: {:.0}%", starter.name(), 100.0 * share);
            Ok(())
        })?;
        Ok(std::fs::write(path(starter), weights)?)
    });
    trained.map(drop)
}
