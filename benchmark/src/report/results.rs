//! The parts of one benchmark, gathered from any number of folders.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use valuespace_env::Task;

use crate::blame::Fault;
use crate::conditions::Condition;
use crate::config::Shard;
use crate::config::scene_seed;
use crate::method::Chooser;
use crate::statistics::{Estimate, Tally, success};
use crate::store::{Part, Plan, Store};
use crate::trial::{Ending, Trial};

pub(crate) struct Results {
    pub plan: Plan,
    /// The complete parts, in the order of [`Plan::units`].
    parts: Vec<((u64, usize), Part)>,
    /// What is not complete, in words.
    pub missing: Vec<String>,
}

/// Which episodes to count.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub entrant: usize,
    /// The floor has no planner, and ignores this.
    pub planner: Chooser,
    pub condition: &'a Condition,
    /// All of the condition's, if `None`.
    pub task: Option<Task>,
}

#[derive(Serialize)]
struct Row<'a> {
    format_version: u32,
    seed: u64,
    representation: &'a str,
    planner: Chooser,
    condition: &'a str,
    task: &'a str,
    blocks: usize,
    distractors: usize,
    shifts: &'a str,
    scene_seed: u64,
    episode: usize,
    success: u8,
    skills: usize,
    fewest_skills: usize,
    ending: Ending,
    fault: Option<Fault>,
}

impl Results {
    /// Refuses folders that do not belong together, naming every one of them.
    pub fn merge(stores: &[Store]) -> Result<Self> {
        let first = stores.first().context("there is no folder to report on")?;
        let mismatch = |store: &Store| {
            let difference = first.plan.difference(&store.plan)?;
            let remedy = match store.plan.protocol_version == first.plan.protocol_version {
                true => "",
                false => ": run the older one's shard again, in a new folder",
            };
            Some(format!(
                "{} was run with {difference} like {}{remedy}",
                store.path.display(),
                first.path.display()
            ))
        };
        ensure_none(stores.iter().filter_map(mismatch).collect())?;
        let (plan, units) = (first.plan.clone(), first.plan.units());
        let (mut parts, mut lacking, mut clashes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut agents, mut split) = (BTreeMap::new(), Shard::WHOLE);
        for (index, &unit) in units.iter().enumerate() {
            let mut kept: Option<(Part, &Store)> = None;
            for store in stores {
                let Some(part) = store.part(unit)? else { continue };
                split = part.shard;
                let path = store.part_path(unit);
                let (agent, origin) = agents.entry(unit.0).or_insert((part.agent, path.clone()));
                let clash = |what, other: &Path| {
                    format!("{} has other {what} than {}", path.display(), other.display())
                };
                match &kept {
                    _ if *agent != part.agent => clashes.push(clash("skills", origin)),
                    _ if !store.is_complete(unit, &part) => {}
                    Some((twin, at)) if twin.cells != part.cells => {
                        clashes.push(clash("results", &at.part_path(unit)))
                    }
                    _ => kept = Some((part, store)),
                }
            }
            match kept {
                Some((part, _)) => parts.push((unit, part)),
                None => lacking.push(index),
            }
        }
        ensure_none(clashes)?;
        let shard = |unit: usize| split.sibling_with(unit, units.len());
        let describe = |run: &[usize]| {
            let names: Vec<_> =
                run.iter().map(|&it| plan.entrants[units[it].1].name.as_str()).collect();
            let shard =
                shard(run[0]).filter(|&it| it != Shard::WHOLE).map(|it| format!("shard {it}: "));
            format!("{}seed {} of {}", shard.unwrap_or_default(), units[run[0]].0, names.join(", "))
        };
        let missing = lacking
            .chunk_by(|&a, &b| (shard(a), units[a].0) == (shard(b), units[b].0))
            .map(describe)
            .collect();
        Ok(Self { plan, parts, missing })
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        for &((seed, entrant), ref part) in &self.parts {
            for ((planner, condition, task), trials) in self.plan.cells(entrant).zip(&part.cells) {
                let shifts =
                    condition.shifts.iter().map(|it| it.name()).collect::<Vec<_>>().join(",");
                for (episode, &Trial { skills, fewest_skills, ending, fault }) in
                    trials.iter().enumerate()
                {
                    table.serialize(Row {
                        format_version: 1,
                        seed,
                        representation: &self.plan.entrants[entrant].name,
                        planner,
                        condition: &condition.name,
                        task: task.name(),
                        blocks: condition.blocks,
                        distractors: condition.distractors,
                        shifts: &shifts,
                        scene_seed: scene_seed(seed),
                        episode,
                        success: fault.is_none().into(),
                        skills,
                        fewest_skills,
                        ending,
                        fault,
                    })?;
                }
            }
        }
        Ok(table.into_inner()?)
    }

    /// One for each training seed.
    pub(super) fn parts(&self, entrant: usize) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |(unit, _)| unit.1 == entrant).map(|(_, part)| part)
    }

    /// For each training seed, the selected episodes.
    pub(super) fn trials(&self, wanted: Selection) -> Vec<Vec<Trial>> {
        let is_wanted =
            |&((planner, condition, task), _): &((Chooser, &Condition, Task), &Vec<Trial>)| {
                [wanted.planner, Chooser::Random].contains(&planner)
                    && condition.name == wanted.condition.name
                    && wanted.task.is_none_or(|wanted| wanted == task)
            };
        let of_seed = |part: &Part| {
            let cells = self.plan.cells(wanted.entrant).zip(&part.cells).filter(is_wanted);
            cells.flat_map(|(_, trials)| trials).copied().collect()
        };
        self.parts(wanted.entrant).map(of_seed).collect()
    }

    pub(super) fn tallies(&self, wanted: Selection) -> Vec<Tally> {
        let tally = |trials: &Vec<Trial>| Tally {
            successes: trials.iter().filter(|trial| trial.fault.is_none()).count(),
            episodes: trials.len(),
        };
        self.trials(wanted).iter().map(tally).collect()
    }

    /// In per cent, over all of a condition's tasks.
    pub(super) fn success(
        &self,
        entrant: usize,
        planner: Chooser,
        condition: &Condition,
    ) -> Estimate {
        success(&self.tallies(Selection { entrant, planner, condition, task: None })).percent()
    }
}

fn ensure_none(mismatches: Vec<String>) -> Result<()> {
    ensure!(
        mismatches.is_empty(),
        "these shards do not belong together:\n  {}",
        mismatches.join("\n  ")
    );
    Ok(())
}
