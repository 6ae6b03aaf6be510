use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use indicatif::{HumanDuration, MultiProgress, ProgressBar};
use valuespace_env::Observe;
use valuespace_nn::Device;
use valuespace_tabletop::{Agent, Machine, Recipe, RunFolder, Training};

use super::note;
use super::options::{Threads, one_of, progress_bar, read_named_scenario};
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
    /// With pixels, teach an agent that already has skills to see [default: state]
    #[arg(long, ignore_case = true, value_parser = one_of(Observe::ALL, Observe::name))]
    observe: Option<Observe>,
    /// Keep an agent's skills and values, and relearn only its model-free policy
    #[arg(long, conflicts_with_all = ["observe", "device", "resume"])]
    policy: bool,
    /// The agent to teach, with --observe pixels or --policy [default: the embedded agent]
    #[arg(long, value_name = "DIR")]
    agent: Option<PathBuf>,
    /// Where perception trains; cuda needs a build with --features cuda
    #[arg(long, default_value = "cpu", ignore_case = true)]
    device: DeviceName,
    #[command(flatten)]
    threads: Threads,
    /// Continue the run in DIR, with the settings that it began with
    #[arg(long)]
    resume: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DeviceName {
    Cpu,
    Cuda,
}

/// Training was stopped by a signal, with its checkpoint saved.
#[derive(Debug)]
pub struct Interrupted {
    resume: String,
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "stopped and saved; continue with: {}", self.resume)
    }
}

impl std::error::Error for Interrupted {}

impl Train {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        if self.resume && RunFolder::is_finished(&self.out) {
            note("the run had already finished");
        } else if self.policy {
            self.relearn_policy()?;
        } else {
            let stop = StopRequests::listen()?;
            let device = match self.device {
                DeviceName::Cpu => Device::CPU,
                DeviceName::Cuda => Device::cuda()?,
            };
            let (folder, training) = self.open()?;
            self.train(
                folder,
                training,
                &Machine { threads: self.threads.count(), device },
                &stop,
            )?;
        }
        let sees = RunFolder::finished_agent(&self.out)?.provenance.vision.is_some();
        let flag = if sees { " --observe pixels" } else { "" };
        let flag = if self.policy { " --planner policy" } else { flag };
        Ok(writeln!(out, "Trained. Try: valuespace run --agent {}{flag}", quoted(&self.out))?)
    }

    fn relearn_policy(&self) -> Result<()> {
        let agent = self.agent.as_deref().map_or_else(Agent::embedded, Agent::load)?;
        let recipe = Recipe {
            seed: self.seed.unwrap_or(0),
            effort: self.effort.unwrap_or(1.0),
            scenario: self.scenario.as_deref().map(read_named_scenario).transpose()?,
            pixels_for: None,
        };
        RunFolder::fill(&self.out, || {
            note("relearning the policy, which takes a few minutes at effort 1");
            agent.with_new_policies(&recipe, self.threads.count())
        })
    }

    fn resume_command(&self) -> String {
        let device = if self.device == DeviceName::Cuda { " --device cuda" } else { "" };
        format!("valuespace train --out {} --resume{device}", quoted(&self.out))
    }

    fn open(&self) -> Result<(RunFolder, Training)> {
        let scenario = self.scenario.as_deref().map(read_named_scenario).transpose()?;
        let with_flags = |base: &Recipe| {
            let sees = self.observe.map_or(base.pixels_for.is_some(), |it| it == Observe::Pixels);
            ensure!(
                sees || (self.agent.is_none() && self.device == DeviceName::Cpu),
                "--agent and --device cuda are for --observe pixels (and --agent for --policy): skills train from nothing, on the CPU"
            );
            let pupil = || match (&self.agent, &base.pixels_for) {
                (Some(folder), _) => Agent::load(folder),
                (None, Some(agent)) => Ok(agent.clone()),
                (None, None) => Agent::embedded(),
            };
            Ok(Recipe {
                seed: self.seed.unwrap_or(base.seed),
                effort: self.effort.unwrap_or(base.effort),
                scenario: scenario.clone().or(base.scenario.clone()),
                pixels_for: sees.then(pupil).transpose()?,
            })
        };
        if !self.resume {
            let training = Training::new(with_flags(&Recipe {
                seed: 0,
                effort: 1.0,
                scenario: None,
                pixels_for: None,
            })?)?;
            return Ok((RunFolder::create(&self.out, &training)?, training));
        }
        let (folder, training) = RunFolder::resume(&self.out)?;
        let begun = training.recipe();
        ensure!(
            with_flags(begun)? == *begun,
            "the run began with other settings (`{}`): leave out all flags but --out, --threads and --device to resume it",
            begun.command()
        );
        Ok((folder, training))
    }

    fn train(
        &self,
        folder: RunFolder,
        training: Training,
        machine: &Machine,
        stop: &StopRequests,
    ) -> Result<()> {
        let started = Instant::now();
        let (phases, _) = training.progress();
        let display = MultiProgress::new();
        let bars: Vec<ProgressBar> = phases
            .chunk_by(|a, b| a == b)
            .map(|steps| display.add(progress_bar(steps[0], steps.len() as u64)))
            .collect();
        show_progress(&bars, &training);
        let trained = folder.train(training, machine, &mut |training, is_checkpoint| {
            show_progress(&bars, training);
            let (is_stopping, done) = (stop.is_requested(), training.progress().1);
            if display.is_hidden() && (is_checkpoint || is_stopping) {
                let (steps, phase) = (phases.len(), phases[done - 1]);
                note(format_args!("step {done} of {steps} ({phase}): {}", training.status()));
            }
            if is_stopping {
                bars.iter().for_each(ProgressBar::abandon);
                return Err(Interrupted { resume: self.resume_command() }.into());
            }
            Ok(())
        });
        if trained.as_ref().is_err_and(|error| error.root_cause().is::<std::io::Error>()) {
            note(format_args!(
                "the last checkpoint is kept; continue with: {}",
                self.resume_command()
            ));
        }
        trained?;
        bars.iter().for_each(ProgressBar::finish);
        note(format_args!(
            "finished in {}; the learning curves are in curves.svg, curves.csv and tensorboard/",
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
