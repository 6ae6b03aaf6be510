//! The tabletop's rules and its sketch for filling the drawer, learned from values alone.

use anyhow::Result;
use rand::RngExt;
use valuespace_agent::explore;
use valuespace_env::{Ending, Scenario, Scene, Tabletop, Task};
use valuespace_gym::Rng;
use valuespace_planners::{Experience, Trajectory};
use valuespace_symbolic::{Log, Problem, Theory};
use valuespace_vfs::{Skills, Values};

use crate::catalogue::{SKILLS, schemas};
use crate::{Repertoire, TRAINING_BLOCKS};

/// Trajectories for rules are short, since only their starts show rare states such as a drawer left ajar.
const RUNS_PER_TRAJECTORY: usize = 5;
pub(crate) const TRAJECTORIES: usize = 1000;
const SKETCH_WIDTH: usize = 1;

/// Makes the skills for blocks with these names.
type MakeSkills<'a> = &'a (dyn Fn(Vec<String>) -> Result<Repertoire> + Sync);

pub(crate) fn trajectory(
    scene: Scene,
    make_skills: MakeSkills,
    rng: &mut Rng,
) -> Result<Trajectory> {
    let names = (0..scene.block_count).map(|block| block.to_string()).collect();
    // Any scenario would do, since `scene` replaces its start and nothing reads its goal.
    let mut tabletop = Tabletop::new(Scenario::of_task(Task::Stow, None)?, Ending::Never, 0)?;
    let observation = tabletop.begin_at(scene);
    let skills = make_skills(names)?;
    Ok(explore(tabletop, observation, Box::new(skills.clone()), RUNS_PER_TRAJECTORY, rng)?
        .snapped(&skills))
}

pub(crate) fn learn(
    trajectories: &[Trajectory],
    make_skills: MakeSkills,
    rng: &mut Rng,
) -> Result<Theory> {
    let mut theory = Theory::learn(&Log::of(&Experience::new(&schemas(), 0, trajectories)?))?;
    SKILLS.iter().try_for_each(|skill| theory.name_outcome(skill.name, skill.outcome.name()))?;

    // In `stow` some blocks are to stay outside, so the sketch has to mind the goal.
    let mut problems = Vec::new();
    for (task, blocks) in (1..=TRAINING_BLOCKS).flat_map(|it| [(Task::Tidy, it), (Task::Stow, it)])
    {
        let env =
            Tabletop::new(Scenario::of_task(task, Some(blocks))?, Ending::Never, rng.random())?;
        let mut skills = make_skills(env.scenario().block_names())?;
        let values = skills.values(&env.observation())?;
        let goal = skills.goal(&env.problem().goal)?.skills()?;
        problems.push(Problem::new(skills.grounded().names(), &values, skills.scale(), goal)?);
    }
    // Weak skills may have no sketch. The planner then orders the goal's parts itself.
    theory.learn_sketch(&problems, SKETCH_WIDTH).ok();
    Ok(theory)
}
