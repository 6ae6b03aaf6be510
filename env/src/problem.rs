//! Draws the episodes of a scenario.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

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

/// One episode's start and goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub scene: Scene,
    #[serde(with = "crate::condition::stored")]
    pub goal: Vec<Condition>,
    /// The length of the shortest plan.
    pub fewest_skills: usize,
}

impl Problem {
    /// The skill runs that an episode may use.
    pub fn budget(&self) -> usize {
        2 * self.fewest_skills + 2
    }
}

impl Scenario {
    /// Draws one episode. A goal with no plan is refused.
    pub fn draw(&self, rng: &mut Rng) -> Result<Problem> {
        self.check()?;
        // A drawn start may not fit or may leave nothing to do, so it gets further draws.
        let draws = if self.task.is_some() { DRAWS } else { 1 };
        let mut drawn = self.draw_once(rng);
        for _ in 1..draws {
            if drawn.as_ref().is_ok_and(|(scene, goal)| !self.is_too_easy(scene, goal)) {
                break;
            }
            drawn = self.draw_once(rng);
        }
        let (mut scene, goal) = drawn?;
        self.dress(&mut scene, rng)?;
        let plan = shortest_plan(Situation::of(&scene), &goal)
            .context("no sequence of skills reaches this goal from this start")?;
        Ok(Problem { scene, goal, fewest_skills: plan.len() })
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

    fn draw_once(&self, rng: &mut Rng) -> Result<(Scene, Vec<Condition>)> {
        let (mut start, goal) =
            self.task.map(|task| task.draw(self.blocks.len(), rng)).unwrap_or_default();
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

    fn is_too_easy(&self, scene: &Scene, goal: &[Condition]) -> bool {
        let starts_close = |fact: Fact| {
            fact.predicate == Predicate::Near
                && scene.objects[fact.arguments[0]].distance_to(&scene.objects[fact.arguments[1]])
                    < PAIR_DISTANCE
        };
        goal.iter().all(|condition| condition.holds(scene))
            || (self.goal.is_empty() && goal.iter().filter_map(Condition::fact).any(starts_close))
    }
}
