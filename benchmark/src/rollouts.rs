//! Runs of random skills with their 0/1 outcomes: the data that every method learns from.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::observation::{Sight, observe};
use valuespace_env::placement::{on_free_spot, random_distractor};
use valuespace_env::shift::any_colour;
use valuespace_env::{
    Colour, Furniture, Judge, Look, Observe, PALETTE, Place, Predicate, Scenario, Scene, Situation,
    TABLE_COLOUR, Task, World, look, pixels,
};
use valuespace_gym::{Rng, parallel_map, stream};
use valuespace_tabletop::{Agent, Repertoire, TRAINING_BLOCKS, ValueKind};
use valuespace_vfs::{GroundedSkills, SkillRun, Skills};

/// The skill runs in a rollout.
const RUNS: usize = 14;
/// The kinds of skill in [`drawer_skills`].
pub(crate) const SCHEMAS: usize = 5;
/// The image track always has the blue and the red block.
pub(crate) const IMAGE_BLOCKS: usize = 2;
/// The share of runs whose skill is drawn from all, possible or not.
const EPSILON: f64 = 0.3;

/// One episode of random skills. State observations and outcomes come before the first and
/// after each.
#[derive(Clone, Debug)]
pub struct Rollout {
    pub blocks: usize,
    pub observations: Vec<Vec<f32>>,
    /// For each skill, whether its outcome holds: its 0/1 reward.
    pub outcomes: Vec<Vec<bool>>,
    pub skills: Vec<usize>,
    pub successes: Vec<bool>,
    /// In the image track: the table's colour and the rest of the look.
    pub look: Option<(Colour, Look)>,
}

impl Rollout {
    pub(crate) fn is_pictured(&self) -> bool {
        self.look.is_some()
    }

    pub fn scene(&self, moment: usize) -> Result<Scene> {
        let (table_colour, look) = self.look.unwrap_or((TABLE_COLOUR, Look::PLAIN));
        Ok(Scene { table_colour, look, ..scene_of(&self.observations[moment], self.blocks)? })
    }

    /// What a representation is shown of a scene like this rollout's.
    pub fn show(&self, scene: &Scene) -> Vec<f32> {
        if self.is_pictured() { picture(scene) } else { observe(scene) }
    }

    /// What a representation is shown of one moment.
    pub fn shown(&self, moment: usize) -> Result<Vec<f32>> {
        Ok(self.show(&self.scene(moment)?))
    }
}

/// A pixel observation.
pub(crate) fn picture(scene: &Scene) -> Vec<f32> {
    pixels::observe(scene, &pixels::photograph(scene), 0)
}

/// What a representation may learn from.
#[derive(Clone, Copy)]
pub struct Lessons<'a> {
    pub agent: &'a Agent,
    pub rollouts: &'a [Rollout],
    /// The budget for each network.
    pub updates: usize,
}

impl Lessons<'_> {
    /// The indices of a rollout and of a run in it.
    pub fn sample(&self, rng: &mut Rng) -> (usize, usize) {
        let rollout = rng.random_range(0..self.rollouts.len());
        (rollout, rng.random_range(0..self.rollouts[rollout].skills.len()))
    }

    /// Applies `encode` to what is shown of each moment of each rollout, with its number of blocks.
    pub fn map<T>(&self, encode: impl Fn(&[f32], usize) -> Result<T>) -> Result<Vec<Vec<T>>> {
        let each = |rollout: &Rollout| {
            (0..rollout.observations.len())
                .map(|it| encode(&rollout.shown(it)?, rollout.blocks))
                .collect()
        };
        self.rollouts.iter().map(each).collect()
    }

    /// The skills that a rollout's indices refer to, by its number of blocks.
    pub fn grounded(&self) -> Result<Vec<GroundedSkills>> {
        let grounded =
            |blocks| Ok(drawer_skills(self.agent, ValueKind::Outcome, blocks)?.grounded().clone());
        (0..=TRAINING_BLOCKS).map(grounded).collect()
    }
}

/// The kinds of skill that the benchmark's tasks need, for this many blocks.
pub(crate) fn drawer_skills(agent: &Agent, values: ValueKind, blocks: usize) -> Result<Repertoire> {
    let names = PALETTE[..blocks].iter().map(|&(name, _)| name.into()).collect();
    agent.repertoire(values, names)?.without_pairs()
}

/// An observation holds all that facts are judged by, and all but the table's colour to draw.
pub(crate) fn scene_of(observation: &[f32], block_count: usize) -> Result<Scene> {
    let Sight { hand, drawer, objects } = Sight::read(observation)?;
    let furniture = Furniture::standard(drawer);
    Ok(Scene {
        hand,
        furniture,
        objects,
        block_count,
        table_colour: TABLE_COLOUR,
        look: Look::PLAIN,
    })
}

/// The crowds and poses that the values were trained in, so that every method has seen them. There
/// are no towers, since the benchmark has no skill that makes one.
pub(crate) fn training_scene(rng: &mut Rng) -> Result<Scene> {
    loop {
        let scene = valuespace_tabletop::training_scene(rng)?;
        if !Situation::of(&scene).places().iter().any(|place| matches!(place, Place::On(_))) {
            return Ok(scene);
        }
    }
}

/// A training scene for the image track, with distractors and a look as perception was trained on.
pub(crate) fn pictured_scene(rng: &mut Rng) -> Result<Scene> {
    let mut scene = training_scene(rng)?;
    while scene.block_count != IMAGE_BLOCKS {
        scene = training_scene(rng)?;
    }
    scene.objects.iter_mut().zip(PALETTE).for_each(|(block, (_, colour))| block.colour = colour);
    for _ in 0..rng.random_range(0..=8) {
        let mut distractor = random_distractor(rng).object;
        distractor.colour = any_colour(rng);
        pixels::set_apart(&mut distractor, scene.blocks(), rng)?;
        let placed = on_free_spot(distractor, &scene, rng);
        scene.objects.extend(placed);
    }
    look::vary_for_training(&mut scene, rng);
    Ok(scene)
}

/// A scene of `scenario` with some blocks stowed and the drawer open or shut.
pub(crate) fn scattered(scenario: Scenario, rng: &mut Rng) -> Result<Scene> {
    let stowed = (0..scenario.blocks.len().min(3)).map(|block| Predicate::InDrawer.of(&[block]));
    let start =
        stowed.chain([Predicate::DrawerOpen.of(&[])]).filter(|_| rng.random_bool(0.4)).collect();
    // With a task, a start that does not fit is drawn again.
    let goal = vec![Predicate::Holding.of(&[0]).into()];
    Ok(Scenario { start, goal, task: Some(Task::Stow), ..scenario }.draw(rng)?.scene)
}

/// `count` rollouts from the scenes that `start` draws.
pub(crate) fn gather(
    agent: &Agent,
    observe: Observe,
    seed: u64,
    count: usize,
    threads: usize,
    start: impl Fn(&mut Rng) -> Result<Scene> + Sync,
) -> Result<Vec<Rollout>> {
    parallel_map(threads, 0..count as u64, |index| {
        let rng = &mut stream(seed, "tour", index);
        let scene = start(rng)?;
        let look = (observe == Observe::Pixels).then_some((scene.table_colour, scene.look));
        Ok(Rollout { look, ..rollout(agent, scene, rng)? })
    })
}

/// True facts choose the skills, so that the data favours no representation.
fn rollout(agent: &Agent, scene: Scene, rng: &mut Rng) -> Result<Rollout> {
    let mut skills = drawer_skills(agent, ValueKind::Outcome, scene.block_count)?;
    let outcomes: Vec<_> =
        (0..skills.grounded().len()).map(|skill| skills.outcome(skill)).collect();
    // Each rollout has its own weights, so that some go far in one direction.
    let weights = Predicate::STANDARD.map(|_| rng.random_range(0.2f32..1.0).powi(2));
    let mut rollout = Rollout {
        blocks: scene.block_count,
        observations: Vec::new(),
        outcomes: Vec::new(),
        skills: Vec::new(),
        successes: Vec::new(),
        look: None,
    };
    let mut world = World::new(scene);
    loop {
        let situation = Situation::of(world.scene());
        rollout.observations.push(observe(world.scene()));
        rollout.outcomes.push(outcomes.iter().map(|&fact| situation.holds(fact)).collect());
        if rollout.skills.len() == RUNS {
            return Ok(rollout);
        }
        let is_wild = rng.random_bool(EPSILON);
        let is_allowed = |&skill: &usize| is_wild || situation.allows(outcomes[skill]);
        let choices: Vec<usize> = (0..outcomes.len()).filter(is_allowed).collect();
        let skill = *choices.choose_weighted(rng, |&it| weights[skills.grounded()[it].schema])?;
        let mut run = SkillRun::new(skill, skills.stop_rule(skill));
        let judge = Judge::new(outcomes[skill], world.scene());
        while let Some(action) = run.next_action(&mut skills, &observe(world.scene()))? {
            world.step(action.continuous()?)?;
        }
        rollout.skills.push(skill);
        rollout.successes.push(judge.succeeded(world.scene()));
    }
}
