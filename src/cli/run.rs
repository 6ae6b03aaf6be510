use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use valuespace_env::{Observe, Scenario};
use valuespace_gym::files::{Draft, ensure_distinct};
use valuespace_gym::parallel_map;
use valuespace_tabletop::{Agent, Episode, Event, Score};

use super::narration::Narrator;
use super::options::{Threads, progress_bar, read_text};
use super::setup::Setup;
use super::summary::Summary;
use super::trace;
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

impl Run {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let agent = self.setup.agent.load()?;
        let scenario = self.setup.scene.scenario(&agent)?;
        let threads = self.threads.count();
        let settings = self.setup.settings();
        let script =
            self.plan.as_deref().map(|path| self.read_plan(path, &agent, &scenario)).transpose()?;
        let begin = |index| match &script {
            Some(skills) => Episode::scripted(&agent, &scenario, settings, index, skills),
            None => Episode::new(&agent, &scenario, settings, index),
        };
        let first = begin(0)?;
        let [mut trace, film] = self.open_outputs()?;
        if let Some(film) = film {
            film.commit(&video::record(first, threads)?)?;
        }
        // A reader such as `head` may leave before the trace is whole.
        let out: &mut dyn Write = if trace.is_some() { &mut Unheeded(out) } else { out };
        let bar = progress_bar("episodes", self.episodes);
        let (mut scores, mut decision_ms) = (Vec::new(), Vec::new());
        let play = |index| self.play(begin(index)?, index).inspect(|_| bar.inc(1));
        for start in (0..self.episodes).step_by(BATCH * threads) {
            let batch = (start..self.episodes).take(BATCH * threads);
            for played in parallel_map(threads, batch, play)? {
                if !self.json && !played.text.is_empty() {
                    bar.suspend(|| out.write_all(played.text.as_bytes()))?;
                }
                trace.iter_mut().try_for_each(|trace| trace.write(played.trace.as_bytes()))?;
                scores.push(played.score);
                decision_ms.extend(played.decision_ms);
            }
        }
        bar.finish_and_clear();
        trace.map(|trace| trace.commit(&[])).transpose()?;
        let summary = Summary::new(&scores, decision_ms, settings, script.is_some());
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&summary)?)?;
        } else if self.episodes > 1 {
            summary.print(out)?;
        }
        Ok(())
    }

    /// The trace and the video, once both paths are known to be safe.
    fn open_outputs(&self) -> Result<[Option<Draft>; 2]> {
        fn given<'a>(paths: &[(&'a str, Option<&'a Path>)]) -> Vec<(&'a str, &'a Path)> {
            paths.iter().filter_map(|&(role, path)| Some((role, path?))).collect()
        }
        let (trace, film) = (self.trace.as_deref(), self.video.as_deref());
        let others = [
            ("--scenario", self.setup.scene.scenario.as_deref()),
            ("--plan", self.plan.as_deref()),
            ("standard output", Some(Path::new("/dev/stdout"))),
        ];
        ensure_distinct(&given(&[("--trace", trace), ("--video", film)]), &given(&others))?;
        trace.iter().try_for_each(|path| trace::FILE.check(path))?;
        film.iter().try_for_each(|path| video::FILE.check(path))?;
        Ok([trace.map(Draft::create).transpose()?, film.map(Draft::create).transpose()?])
    }

    fn read_plan(&self, path: &Path, agent: &Agent, scenario: &Scenario) -> Result<Vec<usize>> {
        let scenario = &Scenario { observe: Observe::State, ..scenario.clone() };
        let problem = Episode::new(agent, scenario, self.setup.settings(), 0)?.problem()?;
        let skills = agent.repertoire_for(self.setup.values, scenario)?;
        let pddl = agent.strategy_for(&skills).theory()?.pddl(&problem)?;
        pddl.read_plan(&read_text(path)?).with_context(|| path.display().to_string())
    }

    fn play(&self, mut episode: Episode, index: u64) -> Result<Played> {
        let mut narrator = (self.episodes == 1).then(|| Narrator::new(&episode));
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
}

/// Goes on taking text after its reader has left.
struct Unheeded<'a>(&'a mut dyn Write);

impl Write for Unheeded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
