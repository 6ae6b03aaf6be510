use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use valuespace::cli::Setup;
use valuespace::env::CONTROL_PERIOD;
use valuespace_viewer::{Viewer, window};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Far enough in for a screenshot to have some history.
const SCREENSHOT_SECONDS: f32 = 3.5;
const SIDES: std::ops::RangeInclusive<u32> = 320..=8192;

#[derive(Parser)]
#[command(name = "valuespace-viewer", version, about)]
struct Flags {
    #[command(flatten)]
    setup: Setup,
    /// The episode of the seed to begin with, as `valuespace run` numbers them
    #[arg(long, value_name = "I", default_value_t = 0)]
    episode: u64,
    /// Begin paused, this far into the episode [default: playing; 3.5 for a screenshot]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    at: Option<f32>,
    /// The window's size
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// Write one frame to this PNG file, and exit
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<f32> {
    text.parse().ok().filter(|&seconds| seconds >= 0.0).context("expected a number from 0")
}

fn size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| SIDES.contains(side));
    text.split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .with_context(|| format!("expected a size such as 1920x1080, with sides in {SIDES:?}"))
}

fn show(flags: Flags) -> Result<()> {
    if let Some(path) = &flags.screenshot {
        window::SCREENSHOT.check(path).context("--screenshot")?;
    }
    let mut viewer = Viewer::new(flags.setup, flags.episode)?;
    if let Some(seconds) = flags.at.or(flags.screenshot.as_ref().map(|_| SCREENSHOT_SECONDS)) {
        viewer.skip_to((seconds / CONTROL_PERIOD).round() as usize)?;
    }
    window::run(viewer, flags.size, flags.screenshot)
}

fn main() -> ExitCode {
    let Err(error) = show(Flags::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
