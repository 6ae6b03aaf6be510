//! Runs the benchmark, or one shard of it, from wherever its folder left off.
//!
//! Every figure depends on the seed alone. So a killed run retrains the planners that it was
//! testing, to the same weights, and goes on with the cells that it lacks.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use valuespace_env::{Observe, Scenario};
use valuespace_gym::files::write_under_lock;
use valuespace_gym::{derive_seed, parallel_map, stream};
use valuespace_tabletop::{Agent, Machine, Recipe, RunFolder};

use crate::conditions::SHORT_TASKS;
use crate::config::{Config, Shard, scene_seed};
use crate::diagnostics::{CurvePoint, Diagnostics, Exam, Maps};
use crate::method::{Chooser, Method};
use crate::report::{Report, Results, TABLE, check_outputs};
use crate::representations::{Maker, Role};
use crate::rollouts::{Lessons, Rollout, gather, pictured_scene, training_scene};
use crate::store::{Part, Plan, Store, lock};
use crate::trial::play;

/// Every method's data and updates, at an effort of 1.
const ROLLOUTS: usize = 2400;
const UPDATES: usize = 12_800;
/// For each point of a learning curve.
const CURVE_EPISODES: usize = 60;
/// Besides a method's training, the most work that a kill can cost.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub enum Progress {
    /// This many cells of the shard are left to run.
    Planned(usize),
    CellDone,
    Note(String),
}

pub struct Sweep<'a> {
    pub config: Config,
    pub representations: &'a [Maker],
    pub shard: Shard,
    pub threads: usize,
    pub watch: &'a (dyn Fn(Progress) + Sync),
}

/// What the methods of one training seed share.
struct Class {
    seed: u64,
    agent: Agent,
    rollouts: Vec<Rollout>,
    exam: Exam,
}

impl Sweep<'_> {
    /// Writes `results.csv`. Once the folder has every shard, it also writes and returns the report.
    pub fn run(&self, folder: &Path) -> Result<Option<Report>> {
        let plan = Plan::new(self.config.clone(), self.representations)?;
        let mut store = Store::create(folder, plan)?;
        check_outputs(folder)?;
        let (mut pending, mut cells) = self.pending(&store)?;
        if cells > 0 {
            if let Some(archive) = store.upgrade()? {
                let archive = archive.display();
                self.note(format!(
                    "an earlier version's episodes are now in {archive}: running all again"
                ));
            }
            (pending, cells) = self.pending(&store)?;
        }
        (self.watch)(Progress::Planned(cells));
        // Enough seeds at a time to keep every thread busy, and no more, for memory's sake.
        let by_seed: Vec<_> = pending.chunk_by(|a, b| a.0 == b.0).collect();
        for batch in by_seed.chunks(self.threads.max(Config::FULL.seeds as usize)) {
            let classes = batch
                .iter()
                .map(|units| self.class(&store, units[0].0))
                .collect::<Result<Vec<_>>>()?;
            let mut jobs: Vec<_> = (classes.iter().zip(batch))
                .flat_map(|(class, units)| units.iter().map(move |unit| (class, unit.1)))
                .collect();
            // Baselines take longest.
            jobs.sort_by_key(|&(_, entrant)| store.plan.entrants[entrant].role != Role::Baseline);
            let threads = self.threads.div_ceil(jobs.len());
            parallel_map(self.threads, jobs, |(class, entrant)| {
                self.run_unit(&store, class, entrant, threads)
            })?;
        }
        let _lock = store.lock()?;
        let results = Results::merge(std::slice::from_ref(&store))?;
        if results.missing.is_empty() {
            return results.write_report(folder, write_under_lock).map(Some);
        }
        // `report` may have merged other shards into this folder. A kill may have come
        // between the last cell and the table.
        if cells > 0 || !folder.join(TABLE).exists() {
            write_under_lock(&folder.join(TABLE), &results.to_csv()?)?;
        }
        Ok(None)
    }

    /// The shard's unfinished units, and the number of cells that they lack.
    fn pending(&self, store: &Store) -> Result<(Vec<(u64, usize)>, usize)> {
        let units = store.plan.units();
        let (mut pending, mut cells) = (Vec::new(), 0);
        for &unit in &units[self.shard.of(units.len())] {
            let left = store.plan.cells(unit.1).count()
                - store.part(unit)?.map_or(0, |part| part.cells.len());
            pending.extend((left > 0).then_some(unit));
            cells += left;
        }
        Ok((pending, cells))
    }

    fn note(&self, note: String) {
        (self.watch)(Progress::Note(note));
    }

    fn class(&self, store: &Store, seed: u64) -> Result<Class> {
        let (agent, count) = (self.agent(store, seed)?, self.config.scaled(ROLLOUTS, 16));
        let observe = self.config.observe;
        let start = if observe == Observe::Pixels { pictured_scene } else { training_scene };
        let rollouts =
            gather(&agent, observe, derive_seed(seed, "lessons", 0), count, self.threads, start)?;
        Ok(Class {
            seed,
            rollouts,
            exam: Exam::new(&agent, &self.config, seed, self.threads)?,
            agent,
        })
    }

    /// The embedded agent where that is what the seed would train, or else the seed's own.
    fn agent(&self, store: &Store, seed: u64) -> Result<Agent> {
        let (embedded, path) = (Agent::embedded()?, store.path.join(format!("agents/seed-{seed}")));
        let recipe = self.config.skill_effort.map(|effort| Recipe {
            seed,
            effort,
            scenario: None,
            pixels_for: None,
        });
        let Some(recipe) = recipe.filter(|it| !it.makes(&embedded)) else {
            return Ok(embedded);
        };
        let _lock = lock(&path.with_extension("lock"))?;
        let mut noted = Instant::now();
        RunFolder::complete(&path, recipe, &Machine::cpu(self.threads), &mut |done, steps| {
            if noted.elapsed() >= SAVE_INTERVAL {
                self.note(format!("seed {seed}: training skills, step {done} of {steps}"));
                noted = Instant::now();
            }
            Ok(())
        })
    }

    /// Trains one entrant with one seed, and plays the cells that its part lacks.
    fn run_unit(&self, store: &Store, class: &Class, entrant: usize, threads: usize) -> Result<()> {
        let started = Instant::now();
        let unit = (class.seed, entrant);
        let name = &store.plan.entrants[entrant].name;
        let checksum = class.agent.checksum()?;
        let earlier = store.part(unit)?;
        let (method, diagnostics) = self.train(class, entrant, threads)?;
        let is_mapped = class.seed == self.config.seed
            && (entrant == 0 || self.config.observe == Observe::Pixels)
            && earlier.is_none();
        let maps = is_mapped
            .then(|| Maps::new(&class.agent, &method, &self.config, class.seed))
            .transpose()?;
        let fresh =
            Part { shard: self.shard, agent: checksum, diagnostics, maps, cells: Vec::new() };
        // On another kind of processor the same seed gives other weights, whose cells must not mix.
        let mut part = match earlier {
            Some(part) if (part.agent, &part.diagnostics) == (fresh.agent, &fresh.diagnostics) => {
                part
            }
            Some(part) => {
                self.note(format!("seed {}: {name} trained to other weights than before, so its cells are run again", class.seed));
                Part { maps: part.maps, ..fresh }
            }
            None => fresh,
        };
        let (trained, mut saved) = (started.elapsed().as_secs(), Instant::now());
        for (chooser, condition, task) in store.plan.cells(entrant).skip(part.cells.len()) {
            let (scenario, seed) =
                (condition.scenario(task, self.config.observe)?, scene_seed(class.seed));
            let episode = |index| play(&method, chooser, &scenario, seed, index);
            part.cells.push(parallel_map(threads, 0..self.config.episodes, episode)?);
            if part.cells.len() == 1 || saved.elapsed() >= SAVE_INTERVAL {
                store.save(unit, &part)?;
                saved = Instant::now();
            }
            (self.watch)(Progress::CellDone);
        }
        store.save(unit, &part)?;
        let tested = started.elapsed().as_secs() - trained;
        self.note(format!(
            "seed {}: {name} trained in {trained} s and tested in {tested} s",
            class.seed
        ));
        Ok(())
    }

    fn train(
        &self,
        class: &Class,
        entrant: usize,
        threads: usize,
    ) -> Result<(Method, Diagnostics)> {
        let representation = self.representations[entrant]();
        let rng = &mut stream(class.seed, representation.name(), 0);
        let lessons = Lessons {
            agent: &class.agent,
            rollouts: &class.rollouts,
            updates: self.config.scaled(UPDATES, 8),
        };
        if representation.role() == Role::Floor {
            let method =
                Method::train(representation, Lessons { updates: 0, ..lessons }, rng, |_, _| {
                    Ok(())
                })?;
            return Ok((method, Diagnostics::default()));
        }
        let mut learning = Vec::new();
        let method = Method::train(representation, lessons, rng, |method, updates| {
            // On pixels, a learning curve would take longer than the test.
            if self.config.observe == Observe::State {
                learning.push(self.curve_point(method, updates, class.seed, threads)?);
            }
            Ok(())
        })?;
        // The same stream for every method, so that all meet the same nuisances.
        let diagnostics = Diagnostics::new(
            &method,
            &class.exam,
            learning,
            &mut stream(class.seed, "nuisances", 0),
        )?;
        Ok((method, diagnostics))
    }

    fn curve_point(
        &self,
        method: &Method,
        updates: usize,
        seed: u64,
        threads: usize,
    ) -> Result<CurvePoint> {
        let episodes = self.config.scaled(CURVE_EPISODES, 1);
        let seed = derive_seed(seed, "learning curve", 0);
        let successes = |chooser| {
            let trials = parallel_map(threads, 0..episodes, |index| {
                let scenario = Scenario::of_task(SHORT_TASKS[index % SHORT_TASKS.len()], None)?;
                play(method, chooser, &scenario, seed, index as u64)
            })?;
            anyhow::Ok(trials.iter().filter(|trial| trial.fault.is_none()).count())
        };
        let [mpc, policy] = Chooser::NEURAL;
        Ok(CurvePoint { updates, episodes, successes: [successes(mpc)?, successes(policy)?] })
    }
}
