//! Draws the episodes of a scenario.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::cast::Cast;
use crate::condition::Condition;
use crate::facts::{Fact, Predicate};
use crate::geometry::BLOCK_SIZE;
use crate::item::Item;
use crate::look;
use crate::pixels::{self, Observe};
use crate::placement::{Spread, arrange};
use crate::scenario::Scenario;
use crate::scene::{Scene, Shape};
use crate::shift::{self, Shift};
use crate::situation::Situation;
use crate::solver::shortest_plan;

/// The blocks of a `rearrange` pair start at least this far apart.
const PAIR_DISTANCE: f32 = 0.15;
/// Draws of a task's facts and layout before the last is taken as it is.
const DRAWS: usize = 200;
/// Runs for each of users' own facts, since the solver does not know what their skills need first.
const OWN_ALLOWANCE: usize = 4;

/// One episode's start and goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub scene: Scene,
    #[serde(with = "crate::condition::stored")]
    pub goal: Vec<Condition>,
    /// The length of the shortest plan. With users' own facts, a lower bound on it.
    pub fewest_skills: usize,
}

impl Problem {
    /// The skill runs that an episode may use.
    pub fn budget(&self) -> usize {
        2 * self.fewest_skills + 2 + OWN_ALLOWANCE * self.own_facts().count()
    }

    /// The goal's facts that users have added.
    pub fn own_facts(&self) -> impl Iterator<Item = Fact> {
        self.goal.iter().flat_map(Condition::literals).map(|it| it.0).filter(|fact| fact.is_own())
    }
}

impl Scenario {
    /// Draws one episode. A goal with no plan is refused.
    pub fn draw(&self, rng: &mut Rng) -> Result<Problem> {
        self.check()?;
        // A drawn start may not fit or may leave nothing to do, so it gets further draws.
        let draws = if self.task.is_some() { DRAWS } else { 1 };
        let cast = &self.cast();
        let mut drawn = self.draw_once(cast, rng);
        for _ in 1..draws {
            if let Ok((scene, goal)) = &drawn
                && !self.is_too_easy(cast, scene, goal)?
            {
                break;
            }
            drawn = self.draw_once(cast, rng);
        }
        let (mut scene, goal) = drawn?;
        self.dress(&mut scene, rng)?;
        let plan = shortest_plan(Situation::of(&scene), &goal)
            .context("no sequence of skills reaches this goal from this start")?;
        let truths =
            Condition::conjunction(&goal).try_map(|&it| Ok((it, cast.holds(it, &scene)?)))?;
        let own =
            truths.cost(&|&(fact, holds), sign| usize::from(fact.is_own() && holds == Some(!sign)));
        Ok(Problem { scene, goal, fewest_skills: plan.len() + own })
    }

    /// Changes only how the scene looks. It comes last, so that what is in it stays the same.
    fn dress(&self, scene: &mut Scene, rng: &mut Rng) -> Result<()> {
        look::vary_for_test(scene, &self.shifts, rng);
        if self.observe == Observe::Pixels {
            for Item { name, object, .. } in &self.blocks {
                let is_standard = object.shape != Shape::Ball
                    && (object.size - BLOCK_SIZE).abs().max_element() <= 0.15 * BLOCK_SIZE;
                ensure!(
                    is_standard,
                    "from pixels, blocks must be about 4 cm a side and not balls, unlike `{name}`: \
                     perception has learned no others"
                );
            }
            for _ in (0..DRAWS).filter(|_| self.shifts.contains(&Shift::OddBlocks)) {
                if !pixels::blocks_differ(scene) {
                    scene.objects[..scene.block_count]
                        .iter_mut()
                        .for_each(|it| it.colour = shift::any_colour(rng));
                }
            }
            ensure!(
                pixels::blocks_differ(scene),
                "from pixels, blocks are told apart by colour: give each a clearly different one"
            );
            let (blocks, distractors) = scene.objects.split_at_mut(scene.block_count);
            distractors
                .iter_mut()
                .try_for_each(|distractor| pixels::set_apart(distractor, blocks, rng))?;
        }
        Ok(())
    }

    fn draw_once(&self, cast: &Cast, rng: &mut Rng) -> Result<(Scene, Vec<Condition>)> {
        let drawn = self.task.map(|task| task.draw(self.blocks.len(), &cast.furniture, rng));
        let (mut start, goal) = drawn.unwrap_or_default();
        start.extend(&self.start);
        let mut scene = arrange(self, &start, Spread::ROOMY, rng)?;
        let goal = if self.goal.is_empty() {
            goal.into_iter().map(Condition::from).collect()
        } else {
            self.goal.clone()
        };
        shift::after_placement(&mut scene, &goal, &self.shifts, rng)?;
        Ok((scene, goal))
    }

    fn is_too_easy(&self, cast: &Cast, scene: &Scene, goal: &[Condition]) -> Result<bool> {
        let starts_close = |fact: Fact| {
            fact.predicate == Predicate::Near
                && scene.objects[fact.arguments[0]].distance_to(&scene.objects[fact.arguments[1]])
                    < PAIR_DISTANCE
        };
        let truths = Condition::conjunction(goal).try_map(|&fact| cast.holds(fact, scene))?;
        Ok(truths.cost(&|&holds, sign| usize::from(holds != Some(sign))) == 0
            || (self.goal.is_empty() && goal.iter().filter_map(Condition::fact).any(starts_close)))
    }
}
