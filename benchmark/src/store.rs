//! A benchmark's folder: `bench.json` says what is to be run, and `parts/` has what has been.

mod bounds;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use valuespace_env::{ENV_VERSION, Observe, Task};
use valuespace_gym::files::{create_folder, read_limited, write_under_lock};

use crate::conditions::{Condition, Series};
use crate::config::{Config, Shard};
use crate::diagnostics::{Diagnostics, Maps};
use crate::method::Chooser;
use crate::representations::{Maker, Role};
use crate::trial::Trial;

const FORMAT_VERSION: u32 = 1;
/// Raised whenever a method, a planner or a budget changes, so that unlike parts never mix.
const PROTOCOL_VERSION: u32 = 2;
const PLAN: &str = "bench.json";
const LOCK: &str = "bench.lock";
const MAX_PLAN_BYTES: u64 = 1 << 20;
/// Several times a part at the most episodes that are allowed.
const MAX_PART_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entrant {
    pub name: String,
    pub label: String,
    pub role: Role,
}

/// Everything that is to be run. It is stored, so that a report needs nothing but the folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub env_version: u32,
    pub protocol_version: u32,
    pub config: Config,
    pub entrants: Vec<Entrant>,
    pub conditions: Vec<Condition>,
}

impl Plan {
    pub fn new(config: Config, representations: &[Maker]) -> Result<Self> {
        let entrant = |make: &Maker| {
            let it = make();
            Entrant { name: it.name().into(), label: it.label().into(), role: it.role() }
        };
        let entrants = representations.iter().map(entrant).collect();
        let plan = Self {
            env_version: ENV_VERSION,
            protocol_version: PROTOCOL_VERSION,
            conditions: Condition::all(config.observe),
            config,
            entrants,
        };
        plan.check()?;
        Ok(plan)
    }

    fn check(&self) -> Result<()> {
        self.config.check()?;
        self.check_bounds()?;
        let has = |series| self.conditions.iter().any(|it| it.series == series);
        let shown = [Series::Distractors(0), Series::AllShifts];
        ensure!(shown.into_iter().all(has), "a condition that the report shows is missing");
        ensure!(
            self.entrants.first().is_some_and(|first| first.role != Role::Floor),
            "the first representation must be one to measure the others against"
        );
        for (index, Entrant { name, .. }) in self.entrants.iter().enumerate() {
            let is_plain = name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
            ensure!(
                is_plain
                    && name.starts_with(char::is_alphanumeric)
                    && self.entrants[..index].iter().all(|it| it.name != *name),
                "a representation needs a name of its own in lower-case letters, digits and hyphens, not {name:?}"
            );
        }
        Ok(())
    }

    /// Episodes on pixels are ten times dearer, so they get one planner.
    pub fn planners(&self) -> &'static [Chooser] {
        &Chooser::PLANNERS
            [..if self.config.observe == Observe::Pixels { 1 } else { Chooser::PLANNERS.len() }]
    }

    pub fn choosers(&self, entrant: usize) -> &'static [Chooser] {
        if self.entrants[entrant].role == Role::Floor {
            &[Chooser::Random]
        } else {
            self.planners()
        }
    }

    /// The units of work: each training seed with each entrant's index.
    pub fn units(&self) -> Vec<(u64, usize)> {
        let seeds = self.config.training_seeds();
        seeds
            .flat_map(|seed| (0..self.entrants.len()).map(move |entrant| (seed, entrant)))
            .collect()
    }

    /// The cells of one unit, in the order in which they are run and stored.
    pub fn cells(&self, entrant: usize) -> impl Iterator<Item = (Chooser, &Condition, Task)> {
        self.choosers(entrant).iter().flat_map(|&chooser| {
            self.conditions
                .iter()
                .flat_map(move |it| it.tasks.iter().map(move |&task| (chooser, it, task)))
        })
    }

    /// How `other` differs, if it does.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let names = |plan: &Self| {
            plan.entrants.iter().map(|it| it.name.clone()).collect::<Vec<_>>().join(", ")
        };
        let (ours, theirs) = if self.config != other.config {
            (format!("`{}`", self.config.flags()), format!("`{}`", other.config.flags()))
        } else if self.entrants != other.entrants {
            (names(self), format!("the representations {}", names(other)))
        } else {
            ("this one".into(), "another version of the benchmark".into())
        };
        (self != other).then(|| format!("{theirs}, not {ours}"))
    }
}

/// The results of one representation with one training seed, so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub shard: Shard,
    /// The checksum of the skills' weights.
    pub agent: u32,
    pub diagnostics: Diagnostics,
    pub maps: Option<Maps>,
    /// In the order of [`Plan::cells`].
    pub cells: Vec<Vec<Trial>>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    content: T,
}

pub(crate) struct Store {
    pub path: PathBuf,
    pub plan: Plan,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        ensure!(
            path.join(PLAN).exists(),
            "{} has no {PLAN}, so it is not a folder that `valuespace bench` made",
            path.display()
        );
        let plan: Plan = read(&path.join(PLAN), MAX_PLAN_BYTES)?;
        plan.check().with_context(|| format!("{} is damaged", path.join(PLAN).display()))?;
        Ok(Self { path: path.into(), plan })
    }

    /// Begins in a new or empty folder, or goes on in one with the same plan.
    pub fn create(path: &Path, plan: Plan) -> Result<Self> {
        create_folder(path)?;
        let names: Vec<_> = fs::read_dir(path)?.flatten().map(|entry| entry.file_name()).collect();
        ensure!(
            names.is_empty() || names.iter().any(|name| name == LOCK || name == PLAN),
            "{} is not empty: choose a new or empty folder",
            path.display()
        );
        let _lock = lock(&path.join(LOCK))?;
        if !path.join(PLAN).exists() {
            write(&path.join(PLAN), &plan)?;
        }
        let store = Self::open(path)?;
        let protocol_version = store.plan.protocol_version.min(plan.protocol_version);
        if let Some(difference) = (Plan { protocol_version, ..plan }).difference(&store.plan) {
            anyhow::bail!(
                "{} was begun with {difference}: repeat its flags to continue it, or choose another folder",
                path.display()
            );
        }
        ["parts", "agents"].iter().try_for_each(|name| create_folder(&path.join(name)))?;
        Ok(store)
    }

    /// Episodes of an earlier protocol cannot be mixed with new ones. If it has such, they move to
    /// a benchmark folder of their own, which is returned, and only the trained agents stay.
    pub fn upgrade(&mut self) -> Result<Option<PathBuf>> {
        let _lock = self.lock()?;
        // Another shard may have done it.
        *self = Self::open(&self.path)?;
        if self.plan.protocol_version == PROTOCOL_VERSION {
            return Ok(None);
        }
        let archive = self.path.join(format!("protocol-{}", self.plan.protocol_version));
        create_folder(&archive)?;
        write(&archive.join(PLAN), &self.plan)?;
        for name in ["parts", "results.csv"] {
            let (from, to) = (self.path.join(name), archive.join(name));
            if from.exists() && !to.exists() {
                fs::rename(&from, to).with_context(|| format!("cannot move {}", from.display()))?;
            }
        }
        create_folder(&self.path.join("parts"))?;
        self.plan.protocol_version = PROTOCOL_VERSION;
        write(&self.path.join(PLAN), &self.plan)?;
        Ok(Some(archive))
    }

    /// Shards may share a folder, so whatever they could both write is written under a lock.
    pub fn lock(&self) -> Result<File> {
        lock(&self.path.join(LOCK))
    }

    pub fn part_path(&self, (seed, entrant): (u64, usize)) -> PathBuf {
        self.path
            .join("parts")
            .join(format!("seed-{seed}-{}.json", self.plan.entrants[entrant].name))
    }

    pub fn part(&self, unit: (u64, usize)) -> Result<Option<Part>> {
        let path = self.part_path(unit);
        if !path.exists() {
            return Ok(None);
        }
        let part: Part = read(&path, MAX_PART_BYTES)
            .context("delete it, and `bench` will run that part again")?;
        let is_whole = |cell: &Vec<Trial>| cell.len() as u64 == self.plan.config.episodes;
        ensure!(
            part.cells.len() <= self.plan.cells(unit.1).count() && part.cells.iter().all(is_whole),
            "{} does not fit {PLAN}: delete it, and `bench` will run that part again",
            path.display()
        );
        ensure!(
            part.has_possible_figures(unit.1 == 0 && self.plan.config.observe == Observe::State),
            "{} has impossible figures: delete it, and `bench` will run that part again",
            path.display()
        );
        Ok(Some(part))
    }

    pub fn is_complete(&self, unit: (u64, usize), part: &Part) -> bool {
        part.cells.len() == self.plan.cells(unit.1).count()
    }

    pub fn save(&self, unit: (u64, usize), part: &Part) -> Result<()> {
        let _lock = self.lock()?;
        write(&self.part_path(unit), part)
    }
}

/// Waits for the lock, which the system releases if its holder dies.
pub(crate) fn lock(path: &Path) -> Result<File> {
    let file = File::create(path).and_then(|file| file.lock().map(|()| file));
    file.with_context(|| format!("cannot lock {}", path.display()))
}

fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    write_under_lock(
        path,
        &serde_json::to_vec(&Versioned { format_version: FORMAT_VERSION, content })?,
    )
}

fn read<T: DeserializeOwned>(path: &Path, max_bytes: u64) -> Result<T> {
    let (bytes, damaged) =
        (read_limited(path, max_bytes)?, || format!("{} is damaged", path.display()));
    let Versioned::<serde::de::IgnoredAny> { format_version, .. } =
        serde_json::from_slice(&bytes).with_context(damaged)?;
    ensure!(
        format_version == FORMAT_VERSION,
        "{} has format version {format_version}, but this program reads version {FORMAT_VERSION}",
        path.display()
    );
    Ok(serde_json::from_slice::<Versioned<T>>(&bytes).with_context(damaged)?.content)
}
