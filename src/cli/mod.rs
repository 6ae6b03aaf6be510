//! The command line. Results go to standard output, and progress and errors to standard error.

mod bench;
mod export;
mod narration;
mod options;
mod rules;
mod run;
mod setup;
mod signals;
mod skills;
mod summary;
mod trace;
mod train;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{Parser, Subcommand};

pub use self::options::{read_named_scenario, read_scenario, read_scenario_with};
pub use self::setup::Setup;

#[derive(Parser)]
#[command(name = "valuespace", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Solve a task by chaining skills, and score the result
    Run(run::Run),
    /// Train a whole agent from nothing
    Train(train::Train),
    /// Measure each skill's success and the calibration of its value
    Skills(skills::Skills),
    /// Compare the value space with other states, in scenes unlike those of training
    Bench(bench::Bench),
    /// Merge a benchmark's shards, and write its report
    Report(bench::Report),
    /// Print the rules and the sketch that were learned from the values, or export them as PDDL
    Rules(rules::Rules),
}

impl Command {
    fn execute(&self, out: &mut dyn Write) -> anyhow::Result<()> {
        match self {
            Self::Run(run) => run.execute(out),
            Self::Train(train) => train.execute(out),
            Self::Skills(skills) => skills.execute(out),
            Self::Bench(bench) => bench.execute(out),
            Self::Report(report) => report.execute(out),
            Self::Rules(rules) => rules.execute(out),
        }
    }
}

/// Like [`main`], but it returns what the command would print, or its error.
pub fn output(
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> anyhow::Result<String> {
    let mut out = Vec::new();
    Cli::try_parse_from(arguments)?.command.execute(&mut out)?;
    Ok(String::from_utf8(out)?)
}

/// Runs a command line, whose first word is the program's name, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => {
            error.print().ok();
            return error.exit_code() as u8;
        }
    };
    let Err(error) = command.execute(&mut io::stdout()) else { return 0 };
    if error.is::<train::Interrupted>() {
        note(&error);
        return 130;
    }
    // A reader such as `head` has seen enough.
    if error
        .downcast_ref::<io::Error>()
        .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        note(format_args!("error: {error:#}"));
    }
    1
}

/// Tells the user something. Unlike `eprintln!`, it survives a closed terminal.
fn note(message: impl std::fmt::Display) {
    writeln!(io::stderr(), "{message}").ok();
}
