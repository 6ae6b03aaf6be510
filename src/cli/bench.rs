use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use valuespace_benchmark::representations::{BUILT_IN, IMAGES};
use valuespace_benchmark::{Config, Progress, Shard, Sweep};
use valuespace_env::Observe;

use super::note;
use super::options::{Threads, one_of, progress_bar};

#[derive(Args)]
pub struct Bench {
    /// A new or empty folder, or one to continue with the same flags
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Every method and figure in minutes: the embedded skills, one seed and smaller budgets
    #[arg(long)]
    quick: bool,
    /// With pixels, the image track: one seed of the embedded agent, under held-out looks
    #[arg(long, default_value = "state", ignore_case = true, value_parser = one_of(Observe::ALL, Observe::name))]
    observe: Observe,
    /// The first training seed, which also decides the test scenes
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The number of training seeds [default: 3; 1 if quick or with pixels]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// Episodes for each seed, method, condition and task [default: 100; 30 if quick]
    #[arg(long, value_name = "N")]
    episodes: Option<u64>,
    /// Multiplies every method's data and updates [default: 1; 0.3 if quick]
    #[arg(long, value_name = "X")]
    effort: Option<f32>,
    /// Run only part I of N, counted from 1; `report` merges the parts
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    threads: Threads,
}

impl Bench {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let base = Config::of(self.observe, self.quick);
        let config = Config {
            seed: self.seed,
            seeds: self.seeds.unwrap_or(base.seeds),
            episodes: self.episodes.unwrap_or(base.episodes),
            effort: self.effort.unwrap_or(base.effort),
            ..base
        };
        let bar = progress_bar("cells", 0);
        let watch = |progress| match progress {
            Progress::Planned(cells) => bar.set_length(cells as u64),
            Progress::CellDone => bar.inc(1),
            Progress::Note(text) => bar.suspend(|| note(text)),
        };
        let (shard, threads) = (self.shard, self.threads.count());
        let representations: &[_] =
            if self.observe == Observe::Pixels { &IMAGES } else { &BUILT_IN };
        let report =
            Sweep { config, representations, shard, threads, watch: &watch }.run(&self.out);
        bar.finish_and_clear();
        match report? {
            Some(report) => print(&report, out),
            None => Ok(writeln!(
                out,
                "Shard {shard} is done. Merge all with: valuespace report DIR..."
            )?),
        }
    }
}

#[derive(Args)]
pub struct Report {
    /// The folders that `bench` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where to write results.csv, report.html and figures/ [default: the first DIR]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Report {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let folder = self.out.as_ref().unwrap_or(&self.folders[0]);
        print(&valuespace_benchmark::report(&self.folders, folder)?, out)
    }
}

fn print(report: &valuespace_benchmark::Report, out: &mut dyn Write) -> Result<()> {
    write!(out, "{}", report.summary)?;
    note(format_args!("the report is {}", report.page.display()));
    Ok(())
}
