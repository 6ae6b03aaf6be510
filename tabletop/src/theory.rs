//! The tabletop's rules and its sketch for filling the drawer, learned from values alone.

use anyhow::Result;
use rand::RngExt;
use valuespace_env::{Cast, Ending, Fixture, Kind, Scenario, Tabletop, Task};
use valuespace_gym::Rng;
use valuespace_symbolic::{Log, Problem, Theory};
use valuespace_vfs::{Skills, Values};

use crate::exploration::{Explored, experience};
use crate::networks::ValueKind;
use crate::repertoire::Library;
use crate::starts::TRAINING_BLOCKS;
use crate::vocabulary::Table;

/// Trajectories for rules are short, since only their starts show rare states such as a drawer left ajar.
pub(crate) const RUNS_PER_TRAJECTORY: usize = 5;
pub(crate) const TRAJECTORIES: usize = 1000;
const SKETCH_WIDTH: usize = 1;

/// Two things of every type, so that every schema applies to some.
pub(crate) fn full_cast() -> Result<Cast> {
    let pieces = (0..2)
        .flat_map(|it| Kind::ALL.map(|kind| Fixture::new(&format!("{}{it}", kind.name()), kind)));
    Ok(Scenario { furniture: Some(pieces.collect()), ..Scenario::of_task(Task::Stow, None)? }
        .cast())
}

pub(crate) fn learn(
    explored: &[Explored],
    library: &Library,
    (table, kind): (Table, ValueKind),
    rng: &mut Rng,
) -> Result<Theory> {
    let vocabulary = library.vocabulary(table, kind);
    // So that the rules know of a skill even if no trajectory had a thing to apply it to.
    let mut logs =
        vec![Log { names: vocabulary.ground(&full_cast()?)?.0.names(), trajectories: Vec::new() }];
    logs.extend(Log::of(&experience(&vocabulary, explored)?));
    let mut theory = Theory::learn(&logs)?;
    vocabulary
        .outcome_names()
        .try_for_each(|(skill, outcome)| theory.name_outcome(skill, outcome))?;
    if table == Table::Furnished {
        return Ok(theory);
    }

    // In `stow` some blocks are to stay outside, so the sketch has to mind the goal.
    let mut problems = Vec::new();
    for (task, blocks) in (1..=TRAINING_BLOCKS).flat_map(|it| [(Task::Tidy, it), (Task::Stow, it)])
    {
        let env =
            Tabletop::new(Scenario::of_task(task, Some(blocks))?, Ending::Never, rng.random())?;
        let mut skills = library.repertoire(table, kind, env.scenario().cast())?;
        let values = skills.values(&env.observation())?;
        let goal = skills.goal(&env.problem().goal)?.skills()?;
        problems.push(Problem::new(skills.grounded().names(), &values, skills.scale(), goal)?);
    }
    // Weak skills may have no sketch. The planner then orders the goal's parts itself.
    theory.learn_sketch(&problems, SKETCH_WIDTH).ok();
    Ok(theory)
}
