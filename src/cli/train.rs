use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::{HumanDuration, MultiProgress, ProgressBar};
use valuespace_agent::{Agent, Recipe, RunFolder, Training};

use super::note;
use super::options::{Threads, progress_bar, read_named_scenario};
use super::signals::StopRequests;

#[derive(Args)]
pub struct Train {
    /// A new or empty folder for the agent and its learning curves
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Train among this scenario's objects [default: up to 4 blocks and no distractors]
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Decides the whole run [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Multiplies every budget, and so the time [default: 1]
    #[arg(long, value_name = "X")]
    effort: Option<f32>,
    #[command(flatten)]
    threads: Threads,
    /// Continue the run in DIR, with the settings that it began with
    #[arg(long)]
    resume: bool,
}

/// Training was stopped by a signal, with its checkpoint saved.
#[derive(Debug)]
pub struct Interrupted(PathBuf);

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "stopped and saved; continue with: valuespace train --out {} --resume",
            quoted(&self.0)
        )
    }
}

impl std::error::Error for Interrupted {}

impl Train {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        if self.resume && RunFolder::is_finished(&self.out) {
            Agent::load(&self.out)?;
            note("the run had already finished");
        } else {
            let stop = StopRequests::listen()?;
            let (folder, training) = self.open()?;
            self.train(folder, training, &stop)?;
        }
        Ok(writeln!(out, "Trained. Try: valuespace run --agent {}", quoted(&self.out))?)
    }

    fn open(&self) -> Result<(RunFolder, Training)> {
        let scenario = self.scenario.as_deref().map(read_named_scenario).transpose()?;
        let with_flags = |base: &Recipe| Recipe {
            seed: self.seed.unwrap_or(base.seed),
            effort: self.effort.unwrap_or(base.effort),
            scenario: scenario.clone().or(base.scenario.clone()),
        };
        if !self.resume {
            let training =
                Training::new(with_flags(&Recipe { seed: 0, effort: 1.0, scenario: None }))?;
            return Ok((RunFolder::create(&self.out, &training)?, training));
        }
        let (folder, training) = RunFolder::resume(&self.out)?;
        let begun = training.recipe();
        ensure!(
            with_flags(begun) == *begun,
            "the run began with other settings (`{}`): leave out --seed, --effort and --scenario to resume it",
            begun.command()
        );
        Ok((folder, training))
    }

    fn train(&self, folder: RunFolder, training: Training, stop: &StopRequests) -> Result<()> {
        let started = Instant::now();
        let (phases, _) = training.progress();
        let display = MultiProgress::new();
        let bars: Vec<ProgressBar> = phases
            .chunk_by(|a, b| a == b)
            .map(|steps| display.add(progress_bar(steps[0], steps.len() as u64)))
            .collect();
        show_progress(&bars, &training);
        folder.train(training, self.threads.count(), &mut |training, is_checkpoint| {
            show_progress(&bars, training);
            let (is_stopping, done) = (stop.is_requested(), training.progress().1);
            if display.is_hidden() && (is_checkpoint || is_stopping) {
                let (steps, phase) = (phases.len(), phases[done - 1]);
                note(format_args!("step {done} of {steps} ({phase}): {}", training.status()));
            }
            if is_stopping {
                bars.iter().for_each(ProgressBar::abandon);
                return Err(Interrupted(self.out.clone()).into());
            }
            Ok(())
        })?;
        bars.iter().for_each(ProgressBar::finish);
        note(format_args!(
            "finished in {}; the learning curves are in curves.svg and curves.csv",
            HumanDuration(started.elapsed())
        ));
        Ok(())
    }
}

fn show_progress(bars: &[ProgressBar], training: &Training) {
    let mut done = training.progress().1 as u64;
    for bar in bars {
        let length = bar.length().unwrap_or(0);
        bar.set_position(done.min(length));
        bar.set_message(if (1..=length).contains(&done) {
            training.status()
        } else {
            bar.message()
        });
        done = done.saturating_sub(length);
    }
}

fn quoted(path: &std::path::Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
