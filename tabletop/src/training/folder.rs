//! The folder of a training run: its checkpoint, its curves and, in the end, its agent.

use std::fs::{self, File};
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use valuespace_env::{ENV_VERSION, migration};
use valuespace_gym::envelope::Format;
use valuespace_gym::files::{create_folder, draft_of, read_limited, write_under_lock};

use super::{Machine, Recipe, Training};
use crate::agent::Agent;
use crate::manifest::MANIFEST;

const CHECKPOINT: &str = "checkpoint.bin";
const LOCK: &str = "train.lock";
/// The version is raised when the saved state, the schedule or a budget changes.
const FORMAT: Format = Format { name: "valuespace checkpoint", version: 4 };
const MAX_CHECKPOINT_BYTES: u64 = 16 << 30;
/// The most work that a crash or a power cut can cost.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// A run's folder, held by this process alone.
pub struct RunFolder {
    path: PathBuf,
    /// The system releases it if the process dies.
    _lock: File,
}

impl RunFolder {
    /// Starts a run in a new or empty folder. It never takes over another's files.
    pub fn create(path: &Path, training: &Training) -> Result<Self> {
        let folder = Self::claim(path)?;
        folder.save(training)?;
        Ok(folder)
    }

    /// Writes the agent that `make` gives into a new or empty folder, with no checkpoints.
    pub fn fill(path: &Path, make: impl FnOnce() -> Result<Agent>) -> Result<()> {
        let _folder = Self::claim(path)?;
        make().and_then(|agent| agent.save(path)).and(remove_leftovers(path))
    }

    fn claim(path: &Path) -> Result<Self> {
        create_folder(path)?;
        let ensure_unused = || {
            ensure!(
                !Self::is_finished(path),
                "{} already holds an agent: choose another folder",
                path.display()
            );
            ensure!(
                !Self::is_begun(path),
                "{} holds an unfinished run: add --resume to continue it, or choose another folder",
                path.display()
            );
            // A run killed before its first checkpoint leaves at most these.
            let leftovers = [path.join(LOCK), draft_of(&path.join(CHECKPOINT))];
            ensure!(
                fs::read_dir(path)?.flatten().all(|entry| leftovers.contains(&entry.path())),
                "{} is not empty: choose a new or empty folder",
                path.display()
            );
            Ok(())
        };
        // Before the lock, to leave no file in a stranger's folder; after it, in case of a race.
        ensure_unused()?;
        let folder = Self::lock(path)?;
        ensure_unused()?;
        Ok(folder)
    }

    /// Trains to the end in `path`, from wherever a run with the same recipe got to there.
    /// `watch` is told the steps done and in all. Its error stops the run, at a new checkpoint.
    pub fn complete(
        path: &Path,
        recipe: Recipe,
        machine: &Machine,
        watch: &mut dyn FnMut(usize, usize) -> Result<()>,
    ) -> Result<Agent> {
        let ensure_same = |begun: String, is_same: bool| {
            let how = match recipe.command() {
                wanted if wanted == begun => "before that scenario was changed".into(),
                wanted => format!("not `{wanted}`"),
            };
            ensure!(
                is_same,
                "{} was begun by `{begun}`, {how}: choose another folder",
                path.display()
            );
            Ok(())
        };
        if !Self::is_finished(path) {
            let (folder, training) = if Self::is_begun(path) {
                Self::resume(path)?
            } else {
                let training = Training::new(recipe.clone())?;
                (Self::create(path, &training)?, training)
            };
            ensure_same(training.recipe().command(), *training.recipe() == recipe)?;
            folder.train(training, machine, &mut |training, _| {
                let (steps, done) = training.progress();
                watch(done, steps.len())
            })?;
        }
        let agent = Self::finished_agent(path)?;
        ensure_same(agent.provenance.command.clone(), recipe.makes(&agent))?;
        Ok(agent)
    }

    /// Trains to the end, and writes the agent. After each step, `watch` is told whether a
    /// checkpoint is due. Its error stops the run, at a new checkpoint.
    pub fn train(
        self,
        mut training: Training,
        machine: &Machine,
        watch: &mut dyn FnMut(&Training, bool) -> Result<()>,
    ) -> Result<()> {
        let mut saved = Instant::now();
        while training.advance(machine)? {
            let is_due = saved.elapsed() >= CHECKPOINT_INTERVAL;
            let watched = watch(&training, is_due);
            if is_due || watched.is_err() {
                self.save(&training)?;
                saved = Instant::now();
            }
            watched?;
        }
        self.finish(&training)
    }

    fn is_begun(path: &Path) -> bool {
        path.join(CHECKPOINT).exists()
    }

    pub fn is_finished(path: &Path) -> bool {
        path.join(MANIFEST).exists()
    }

    /// Loads it, and clears away what a kill in the run's last moment has left.
    pub fn finished_agent(path: &Path) -> Result<Agent> {
        let agent = Agent::load(path)?;
        remove_leftovers(path)?;
        Ok(agent)
    }

    /// Opens an unfinished run at its last checkpoint.
    pub fn resume(path: &Path) -> Result<(Self, Training)> {
        let checkpoint = path.join(CHECKPOINT);
        ensure!(
            checkpoint.exists(),
            "{} has no run to resume: leave out --resume to start one",
            path.display()
        );
        let folder = Self::lock(path)?;
        let open = || {
            let bytes = read_limited(&checkpoint, MAX_CHECKPOINT_BYTES)?;
            let format = FORMAT.as_in(&bytes);
            let (env_version, training): (u32, Training) =
                migration::reading(format.version < 4, || format.open(&bytes))?;
            ensure!(
                env_version == ENV_VERSION,
                "it was made in env version {env_version}, but this program has env version {ENV_VERSION}"
            );
            check(&training)?;
            Ok(training)
        };
        Ok((
            folder,
            open().with_context(|| {
                format!(
                    "cannot resume from {}; start again in another folder",
                    checkpoint.display()
                )
            })?,
        ))
    }

    fn lock(path: &Path) -> Result<Self> {
        let lock = File::create(path.join(LOCK))
            .with_context(|| format!("cannot write in {}", path.display()))?;
        lock.try_lock()
            .with_context(|| format!("another training run is using {}", path.display()))?;
        Ok(Self { path: path.into(), _lock: lock })
    }

    fn save(&self, training: &Training) -> Result<()> {
        write_under_lock(&self.path.join(CHECKPOINT), &FORMAT.seal(&(ENV_VERSION, training))?)?;
        self.write_curves(training)
    }

    fn write_curves(&self, training: &Training) -> Result<()> {
        training.curves.write_events(&self.path.join("tensorboard"))?;
        write_under_lock(&self.path.join("curves.csv"), training.curves.to_csv()?.as_bytes())?;
        write_under_lock(&self.path.join("curves.svg"), training.curves.to_svg()?.as_bytes())
    }

    /// Writes the agent, and only then removes the checkpoint.
    fn finish(self, training: &Training) -> Result<()> {
        self.write_curves(training)?;
        training.agent().save(&self.path)?;
        remove_leftovers(&self.path)
    }
}

fn remove_leftovers(folder: &Path) -> Result<()> {
    let checkpoint = folder.join(CHECKPOINT);
    for path in [draft_of(&checkpoint), checkpoint, folder.join(LOCK)] {
        // Another process may be doing the same.
        fs::remove_file(&path)
            .or_else(|error| if path.exists() { Err(error) } else { Ok(()) })
            .with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// Refuses a recipe that no run could begin with, and a state that its run could not be in.
fn check(training: &Training) -> Result<()> {
    let fresh = Training::new(training.recipe.clone())?;
    let (steps, done) = training.progress();
    ensure!(
        done <= steps.len() && discriminant(&training.subject) == discriminant(&fresh.subject),
        "its state does not fit its settings"
    );
    Ok(())
}
