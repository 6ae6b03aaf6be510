use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;
use valuespace_agent::{Agent, Episode, Event, PlannerKind, Score, ValueKind, write_atomically};
use valuespace_env::{Observe, Scenario};
use valuespace_gym::parallel_map;

use super::narration;
use super::options::{Threads, check_picture_path, progress_bar, read_text};
use super::setup::Setup;
use super::trace::{self, TraceFile};
use crate::recording::ending;
use crate::video;

/// Episodes run in batches of this many per thread, so that traces do not pile up in memory.
const BATCH: usize = 128;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    setup: Setup,
    /// Instead of planning, follow a plan for the PDDL that `rules --out` writes
    #[arg(long, value_name = "FILE", conflicts_with = "planner")]
    plan: Option<PathBuf>,
    /// One episode is shown skill by skill; more are summed up
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    episodes: u64,
    #[command(flatten)]
    threads: Threads,
    /// Print the summary alone, as JSON
    #[arg(long)]
    json: bool,
    /// Write every skill run to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Record the first episode beside its values, as a GIF
    #[arg(long, value_name = "FILE")]
    video: Option<PathBuf>,
}

/// What is kept of one episode.
struct Played {
    score: Score,
    decision_ms: Vec<f64>,
    text: String,
    trace: String,
}

#[derive(Serialize)]
struct Summary {
    format_version: u32,
    episodes: usize,
    successes: usize,
    /// These two are over the successful episodes, and `None` without any.
    mean_skills: Option<f64>,
    mean_optimal_skills: Option<f64>,
    /// The median.
    decision_ms: Option<f64>,
    /// `None` for a given plan.
    planner: Option<PlannerKind>,
    values: ValueKind,
    seed: u64,
}

impl Run {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let (scenario, agent, threads) =
            (self.setup.scene.scenario()?, self.setup.agent.load()?, self.threads.count());
        // A goal with no plan is refused before an earlier trace is overwritten.
        let settings = self.setup.settings();
        let script =
            self.plan.as_deref().map(|path| self.read_plan(path, &agent, &scenario)).transpose()?;
        let begin = |index| match &script {
            Some(skills) => Episode::scripted(&agent, &scenario, settings, index, skills),
            None => Episode::new(&agent, &scenario, settings, index),
        };
        let first = begin(0)?;
        if let Some(path) = &self.video {
            check_picture_path(path, "gif").context("--video")?;
            write_atomically(path, &video::record(first, threads)?)?;
        }
        let mut trace = self.trace.as_deref().map(TraceFile::create).transpose()?;
        let bar = progress_bar("episodes", self.episodes);
        let (mut scores, mut decision_ms) = (Vec::new(), Vec::new());
        for first in (0..self.episodes).step_by(BATCH * threads) {
            let batch = (first..self.episodes).take(BATCH * threads);
            for played in parallel_map(threads, batch, |index| {
                self.play(begin(index)?, index).inspect(|_| bar.inc(1))
            })? {
                if !self.json && !played.text.is_empty() {
                    bar.suspend(|| out.write_all(played.text.as_bytes()))?;
                }
                trace.iter_mut().try_for_each(|trace| trace.write(&played.trace))?;
                scores.push(played.score);
                decision_ms.extend(played.decision_ms);
            }
        }
        bar.finish_and_clear();
        trace.map(TraceFile::finish).transpose()?;
        let summary = self.summary(&scores, decision_ms);
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&summary)?)?;
        } else if self.episodes > 1 {
            summary.print(out)?;
        }
        Ok(())
    }

    fn read_plan(&self, path: &Path, agent: &Agent, scenario: &Scenario) -> Result<Vec<usize>> {
        let scenario = &Scenario { observe: Observe::State, ..scenario.clone() };
        let problem = Episode::new(agent, scenario, self.setup.settings(), 0)?.problem()?;
        let pddl = agent.strategy(self.setup.values).theory()?.pddl(&problem)?;
        pddl.read_plan(&read_text(path)?).with_context(|| path.display().to_string())
    }

    fn play(&self, mut episode: Episode, index: u64) -> Result<Played> {
        let mut narrator = (self.episodes == 1).then(|| narration::Narrator::new(&episode));
        let (mut decision_ms, mut trace) = (Vec::new(), String::new());
        loop {
            let event = episode.advance()?;
            narrator.iter_mut().for_each(|narrator| narrator.tell(&event, &episode));
            match event {
                Event::Ran(record) => {
                    if self.trace.is_some() {
                        trace += &trace::line(index, decision_ms.len(), &record, &episode)?;
                    }
                    decision_ms.push(record.decision_time.as_secs_f64() * 1e3);
                }
                Event::Ended(score) => {
                    let text = match narrator {
                        Some(narrator) => narrator.text,
                        None if score.succeeded() => String::new(),
                        None => {
                            format!("episode {index}: {}\n", ending(&score, &episode, false))
                        }
                    };
                    return Ok(Played { score, decision_ms, text, trace });
                }
                Event::Stepped | Event::Disturbed(_) => {}
            }
        }
    }

    fn summary(&self, scores: &[Score], mut decision_ms: Vec<f64>) -> Summary {
        let successes: Vec<&Score> = scores.iter().filter(|score| score.succeeded()).collect();
        let mean = |count: fn(&&Score) -> usize| {
            (!successes.is_empty())
                .then(|| successes.iter().map(count).sum::<usize>() as f64 / successes.len() as f64)
        };
        decision_ms.sort_by(f64::total_cmp);
        Summary {
            format_version: 1,
            episodes: scores.len(),
            successes: successes.len(),
            mean_skills: mean(|score| score.skills),
            mean_optimal_skills: mean(|score| score.fewest_skills),
            decision_ms: decision_ms.get(decision_ms.len() / 2).copied(),
            planner: self.plan.is_none().then_some(self.setup.planner),
            values: self.setup.values,
            seed: self.setup.seed,
        }
    }
}

impl Summary {
    fn print(&self, out: &mut dyn Write) -> Result<()> {
        let Self { episodes, successes, .. } = *self;
        let [low, high] =
            wilson_interval(successes as f64, episodes as f64).map(|share| 100.0 * share);
        writeln!(
            out,
            "succeeded  {successes} of {episodes} episodes ({:.1}%; 95% interval {low:.1} to {high:.1})",
            100.0 * successes as f64 / episodes as f64
        )?;
        if let (Some(used), Some(fewest)) = (self.mean_skills, self.mean_optimal_skills) {
            writeln!(out, "skills     {used:.2} per success; the fewest possible is {fewest:.2}")?;
        }
        if let Some(median) = self.decision_ms {
            writeln!(out, "decision   {median:.2} ms (median)")?;
        }
        Ok(())
    }
}

/// Wilson's 95% interval for a share, which stays sensible next to 0 and 1.
fn wilson_interval(successes: f64, trials: f64) -> [f64; 2] {
    const Z: f64 = 1.96;
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    [-spread, spread]
        .map(|side| ((successes + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_a_textbook_case() {
        let [low, high] = wilson_interval(8.0, 10.0);
        assert!((low - 0.490).abs() < 1e-3 && (high - 0.943).abs() < 1e-3, "{low} {high}");
    }
}
