//! The states that skills train from: fresh scenes, and those that other skills leave behind.

use std::f32::consts::PI;

use anyhow::{Result, bail};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::{Deserialize, Serialize};
use valuespace_env::geometry::{DRAWER_TRAVEL, REACH, Slab, WORK_AREA};
use valuespace_env::placement::{Spread, arrange, put_in_hand, random_point};
use valuespace_env::robot::{Hand, MAX_OPENING};
use valuespace_env::{
    Fact, Object, Place, Predicate, Scenario, Scene, Situation, Task, Vec3, random_facts,
};
use valuespace_gym::Rng;

/// The default agent never trains among more blocks than this, nor among distractors.
pub const TRAINING_BLOCKS: usize = 4;
const POOL_SIZE: usize = 12_000;
/// The share of training starts that come from the pool.
const HAND_OFF_SHARE: f64 = 0.65;

/// Makes scenes with every kind of start: blocks stowed, stacked, held, crowded or far apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SceneSource {
    /// A user's scenario, whose objects and starts replace the default ones.
    scenario: Option<Scenario>,
}

impl SceneSource {
    pub fn new(scenario: Option<Scenario>) -> Self {
        Self { scenario }
    }

    /// Some of the blocks, with any distractors. Chains of skills from its starts reach every fact.
    pub(crate) fn draw_scenario(&self, rng: &mut Rng) -> Result<Scenario> {
        let mut scenario = self
            .scenario
            .clone()
            .map_or_else(|| Scenario::of_task(Task::Random, Some(TRAINING_BLOCKS)), Ok)?;
        scenario.blocks.shuffle(rng);
        // Mostly all of them, since crowds are where skills fail.
        let count = rng.random_range(1..=2 * scenario.blocks.len());
        scenario.blocks.truncate(count);
        scenario.blocks.iter_mut().for_each(|block| block.position = None);
        Ok(Scenario { task: Some(Task::Random), start: Vec::new(), goal: Vec::new(), ..scenario })
    }

    pub(crate) fn draw(&self, rng: &mut Rng) -> Result<Scene> {
        if let Some(scenario) = self.scenario.as_ref().filter(|_| rng.random_bool(0.3)) {
            return Ok(scenario.draw(rng)?.scene);
        }
        let scenario = self.draw_scenario(rng)?;
        let facts = varied_facts(scenario.blocks.len(), rng);
        // Four blocks crowded together teach what a table of twenty-six needs.
        let half = Vec3::new(rng.random_range(0.07..0.3), rng.random_range(0.04..0.16), 0.0);
        let centre =
            random_point(Slab { min: WORK_AREA.min + half, max: WORK_AREA.max - half }, 0.0, rng)
                .extend(0.0);
        let crowded = Spread {
            area: Slab { min: centre - half, max: centre + half },
            gap: rng.random_range(0.0..0.025),
        };
        let is_crowded = scenario.object_count() <= TRAINING_BLOCKS && rng.random_bool(0.5);
        let mut scene =
            arrange(&scenario, &facts, if is_crowded { crowded } else { Spread::ROOMY }, rng)
                .or_else(|_| arrange(&scenario, &facts, Spread::ROOMY, rng))
                // Large blocks may not fit where the facts put them.
                .or_else(|_| scenario.draw(rng).map(|problem| problem.scene))?;
        vary_hand_and_drawer(&mut scene, rng);
        Ok(scene)
    }
}

/// A scene like those that the default agent's skills and values train from.
pub fn training_scene(rng: &mut Rng) -> Result<Scene> {
    SceneSource::new(None).draw(rng)
}

fn varied_facts(blocks: usize, rng: &mut Rng) -> Vec<Fact> {
    let mut facts = random_facts(blocks, rng);
    match rng.random_range(0..6) {
        0 | 2 => facts.truncate(1),
        1 => {
            let stowed =
                (0..blocks.min(TRAINING_BLOCKS)).map(|block| Predicate::InDrawer.of(&[block]));
            facts = stowed.chain([Predicate::DrawerOpen.of(&[])]).collect();
        }
        _ => {}
    }
    let is_support = |block: usize| facts.iter().any(|fact| fact.blocks().get(1) == Some(&block));
    let held = rng.random_range(0..blocks);
    if rng.random_bool(0.4) && !is_support(held) {
        facts.retain(|fact| fact.blocks().first() != Some(&held));
        facts.push(Predicate::Holding.of(&[held]));
    }
    facts
}

fn vary_hand_and_drawer(scene: &mut Scene, rng: &mut Rng) {
    let held = Situation::of(scene).places().iter().position(|&place| place == Place::Hand);
    let standing = scene.objects.iter().enumerate().filter(|&(index, _)| Some(index) != held);
    let floor = standing.map(|(_, object)| Object::top(object)).fold(0.08, f32::max) + 0.035;
    let height = floor + (REACH.max.z - floor).max(0.0) * rng.random::<f32>().powi(2);
    scene.hand = Hand::at_rest(
        random_point(REACH, 0.08, rng).extend(height),
        rng.random_range(-PI..PI),
        rng.random_range(0.0..MAX_OPENING),
    );
    if let Some(held) = held {
        put_in_hand(
            scene,
            held,
            Vec3::new(0.0, rng.random_range(-0.008..0.008), rng.random_range(-0.01..0.004)),
        );
    }
    if rng.random_bool(0.1) {
        scene.set_drawer(rng.random_range(0.0..DRAWER_TRAVEL));
    }
}

/// Every fact of `predicate` about the blocks of `scene`.
pub(crate) fn facts_about(predicate: Predicate, scene: &Scene) -> Vec<Fact> {
    let range = |argument| 0..if argument < predicate.arity() { scene.block_count } else { 1 };
    let pairs = range(0).flat_map(|a| range(1).map(move |b| [a, b]));
    pairs.filter(|[a, b]| predicate.arity() < 2 || a != b).map(|pair| predicate.of(&pair)).collect()
}

/// The facts of `predicate` whose skill is possible and not yet done.
pub(crate) fn possible_outcomes(predicate: Predicate, scene: &Scene) -> Vec<Fact> {
    let situation = Situation::of(scene);
    facts_about(predicate, scene).into_iter().filter(|&fact| situation.allows(fact)).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Starts {
    pub source: SceneSource,
    /// The latest states that chains of skills have reached.
    pool: Vec<Scene>,
}

impl Starts {
    pub fn new(source: SceneSource) -> Self {
        Self { source, pool: Vec::new() }
    }

    pub fn add(&mut self, scenes: impl IntoIterator<Item = Scene>) {
        self.pool.extend(scenes);
        self.pool.drain(..self.pool.len().saturating_sub(POOL_SIZE));
    }

    /// A scene and an outcome of `predicate` that is possible in it.
    pub fn draw(&self, predicate: Predicate, rng: &mut Rng) -> Result<(Scene, Fact)> {
        let from_pool = rng.random_bool(HAND_OFF_SHARE);
        for attempt in 0..2000 {
            let scene = match self.pool.choose(rng).filter(|_| from_pool && attempt < 100) {
                Some(scene) => scene.clone(),
                None => self.source.draw(rng)?,
            };
            if let Some(&outcome) = possible_outcomes(predicate, &scene).choose(rng) {
                return Ok((scene, outcome));
            }
        }
        bail!(
            "`{}` is never possible in these scenes: training needs at least two blocks",
            predicate.name()
        )
    }
}
