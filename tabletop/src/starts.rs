//! The states that skills train from: fresh scenes, and those that other skills leave behind.

use std::f32::consts::PI;

use anyhow::{Result, bail};
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use serde::{Deserialize, Serialize};
use valuespace_env::geometry::{DRAWER_TRAVEL, REACH, Slab, WORK_AREA};
use valuespace_env::placement::{Spread, arrange, put_in_hand, random_point};
use valuespace_env::robot::{Hand, MAX_OPENING};
use valuespace_env::{
    Fact, Fixture, Furniture, Kind, Object, Place, Predicate, Scenario, Scene, Situation, Task,
    Vec3, migration, random_facts,
};
use valuespace_gym::Rng;

use crate::layouts::LAYOUTS;
use crate::obstacles::is_way_clear;

/// The default agent never trains among more blocks than this, nor among distractors.
pub const TRAINING_BLOCKS: usize = 4;
const POOL_SIZE: usize = 12_000;
/// The share of training starts that come from the pool.
const HAND_OFF_SHARE: f64 = 0.65;

/// The share of scenes with other furniture than the standard drawer.
const FURNISHED_SHARE: f64 = 0.5;

/// Makes scenes with every kind of start: blocks stowed, stacked, held, crowded or far apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SceneSource {
    /// A user's scenario, whose objects and starts replace the default ones.
    scenario: Option<Scenario>,
    /// The share of its scenes that have other furniture than the standard drawer.
    #[serde(deserialize_with = "migration::added")]
    furnished: f64,
}

impl SceneSource {
    pub fn new(scenario: Option<Scenario>) -> Self {
        Self { scenario, furnished: FURNISHED_SHARE }
    }

    /// With this share of furnished scenes.
    pub fn furnishing(&self, furnished: f64) -> Self {
        let own_furniture = self.scenario.as_ref().and_then(|it| it.furniture.as_ref());
        let mut scenario = self.scenario.clone();
        if let Some(scenario) =
            scenario.as_mut().filter(|_| own_furniture.is_some() && furnished == 0.0)
        {
            // Its start and its objects' positions suit only its own furniture.
            *scenario = Self::unpinned(scenario.clone(), None);
        }
        Self { scenario, furnished }
    }

    fn unpinned(mut scenario: Scenario, furniture: Option<Vec<Fixture>>) -> Scenario {
        let is_elsewhere = furniture != scenario.furniture;
        let props = scenario.props.iter_mut().filter(|_| is_elsewhere);
        scenario.blocks.iter_mut().chain(props).for_each(|item| item.position = None);
        Scenario {
            task: Some(Task::Random),
            start: Vec::new(),
            goal: Vec::new(),
            furniture,
            ..scenario
        }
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
        let furniture = (self.furnished > 0.0 && rng.random_bool(self.furnished)).then(|| {
            let own = scenario.furniture.clone().filter(|_| rng.random());
            own.unwrap_or_else(|| LAYOUTS[rng.random_range(0..LAYOUTS.len())].clone())
        });
        Ok(Self::unpinned(scenario, furniture))
    }

    pub(crate) fn draw(&self, rng: &mut Rng) -> Result<Scene> {
        if let Some(scenario) = self.scenario.as_ref().filter(|_| rng.random_bool(0.3)) {
            return Ok(scenario.draw(rng)?.scene);
        }
        let scenario = self.draw_scenario(rng)?;
        let facts = varied_facts(scenario.blocks.len(), &scenario.cast().furniture, rng);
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

/// A scene of the standard table, like those that the default agent's skills and values train from.
pub fn training_scene(rng: &mut Rng) -> Result<Scene> {
    SceneSource::new(None).furnishing(0.0).draw(rng)
}

fn varied_facts(blocks: usize, furniture: &Furniture, rng: &mut Rng) -> Vec<Fact> {
    let (mut facts, drawers) =
        (random_facts(blocks, furniture, rng), furniture.of_kind(Kind::Drawer).count());
    match rng.random_range(0..6) {
        0 | 2 => facts.truncate(drawers),
        1 => {
            facts.truncate(drawers);
            let containers = (0..furniture.len()).filter(|&it| furniture[it].kind != Kind::Button);
            if let Some(full) =
                if furniture.is_standard() { Some(0) } else { containers.choose(rng) }
            {
                let (piece, open) = (&furniture[full], Predicate::DrawerOpen.about(&[full]));
                facts
                    .iter_mut()
                    .filter(|it| it.arguments == open.arguments)
                    .for_each(|it| *it = open);
                let count = blocks.min(TRAINING_BLOCKS).min(piece.slots().len());
                facts.extend((0..count).map(|block| Fact::inside(block, full, piece.kind)));
            }
        }
        _ => {}
    }
    let pressed = furniture.of_kind(Kind::Button).filter(|_| rng.random_bool(0.15));
    facts.extend(pressed.map(|button| Predicate::Pressed.about(&[button])));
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
        let unlocked =
            scene.furniture.of_kind(Kind::Drawer).filter(|&it| !scene.furniture.is_locked(it));
        for drawer in Vec::from_iter(unlocked) {
            scene.set_drawer(drawer, rng.random_range(0.0..DRAWER_TRAVEL));
        }
    }
}

/// Every fact of `predicate` about the things of `scene`.
pub(crate) fn facts_about(predicate: Predicate, scene: &Scene) -> Vec<Fact> {
    predicate.facts(predicate.types(), scene.block_count, &scene.furniture)
}

/// The facts of `predicate` whose skill is possible and not yet done. A push needs a straight way
/// past the furniture.
pub fn possible_outcomes(predicate: Predicate, scene: &Scene) -> Vec<Fact> {
    let mut facts = facts_about(predicate, scene);
    if !facts.is_empty() {
        let situation = Situation::of(scene);
        facts.retain(|&fact| situation.allows(fact));
    }
    if predicate == Predicate::Near && !scene.furniture.is_standard() {
        facts.retain(|fact| {
            let [block, partner] = fact.arguments.map(|index| &scene.objects[index]);
            is_way_clear(&scene.furniture, block, partner.position)
        });
    }
    facts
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
