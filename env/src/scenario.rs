//! What is on the table, how it starts and what is asked: built-in tasks and users' own.

use std::f32::consts::PI;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rapier3d::glamx::Vec2;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Rng, stream};

use crate::consistency::reconcile;
use crate::fact_text::Cast;
use crate::facts::{Fact, Predicate};
use crate::geometry::{
    BLOCK_SIZE, CROWD_REASON, DRAWER_CAPACITY, MAX_BLOCKS, MAX_DISTRACTORS, TALLEST_TOWER,
    TOWER_REASON,
};
use crate::look;
use crate::pixels::{self, Observe};
use crate::placement::{Spread, arrange};
use crate::scene::{Colour, Object, Scene, Shape};
use crate::shift::{self, Shift};
use crate::situation::Situation;
use crate::solver::shortest_plan;

/// The blocks of the built-in tasks, in order.
pub const PALETTE: [(&str, Colour); MAX_BLOCKS] = [
    ("blue", [0.15, 0.35, 0.9]),
    ("red", [0.88, 0.15, 0.15]),
    ("green", [0.15, 0.68, 0.25]),
    ("yellow", [0.96, 0.84, 0.12]),
    ("purple", [0.55, 0.25, 0.78]),
    ("orange", [0.98, 0.52, 0.1]),
    ("cyan", [0.15, 0.82, 0.86]),
    ("pink", [0.98, 0.55, 0.75]),
    ("white", [0.95, 0.95, 0.95]),
    ("black", [0.1, 0.1, 0.1]),
];
pub const TABLE_COLOUR: Colour = [0.76, 0.64, 0.48];
/// The blocks of a `rearrange` pair start at least this far apart.
const PAIR_DISTANCE: f32 = 0.15;
/// Draws of a task's facts and layout before the last is taken as it is.
const DRAWS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    Stow,
    Retrieve,
    Swap,
    Tidy,
    Tower,
    Rearrange,
    /// A random solvable start and goal.
    Random,
}

impl Task {
    pub const ALL: [Self; 7] = [
        Self::Stow,
        Self::Retrieve,
        Self::Swap,
        Self::Tidy,
        Self::Tower,
        Self::Rearrange,
        Self::Random,
    ];

    pub fn name(self) -> &'static str {
        ["stow", "retrieve", "swap", "tidy", "tower", "rearrange", "random"][self as usize]
    }

    /// The fewest, the default and the most blocks.
    pub fn block_counts(self) -> [usize; 3] {
        match self {
            Self::Stow | Self::Retrieve => [1, 2, MAX_BLOCKS],
            Self::Swap => [2, 2, MAX_BLOCKS],
            Self::Tidy => [1, 4, DRAWER_CAPACITY],
            Self::Tower => [2, 3, TALLEST_TOWER],
            Self::Rearrange | Self::Random => [2, 4, MAX_BLOCKS],
        }
    }

    /// The start and the goal of one episode.
    fn draw(self, blocks: usize, rng: &mut Rng) -> (Vec<Fact>, Vec<Fact>) {
        let (blue, red) = (0, 1);
        let closed = Predicate::DrawerClosed.of(&[]);
        let inside = |block| Predicate::InDrawer.of(&[block]);
        let outside = |block| Predicate::OnCounter.of(&[block]);
        let mut order: Vec<usize> = (0..blocks).collect();
        order.shuffle(rng);
        match self {
            Self::Stow => (vec![], vec![inside(blue), closed]),
            Self::Retrieve => (vec![inside(blue)], vec![outside(blue), closed]),
            Self::Swap => (vec![inside(red)], vec![outside(red), inside(blue), closed]),
            Self::Tidy => (vec![], (0..blocks).map(inside).chain([closed]).collect()),
            Self::Tower => (
                vec![inside(rng.random_range(0..blocks))],
                order
                    .windows(2)
                    .map(|pair| Predicate::On.of(pair))
                    .chain([outside(order[blocks - 1])])
                    .collect(),
            ),
            Self::Rearrange => {
                (vec![], order.chunks_exact(2).map(|pair| Predicate::Near.of(pair)).collect())
            }
            Self::Random => (random_facts(blocks, rng), random_facts(blocks, rng)),
        }
    }
}

/// A place for every block, and a position for the drawer.
pub fn random_facts(blocks: usize, rng: &mut Rng) -> Vec<Fact> {
    let mut order: Vec<usize> = (0..blocks).collect();
    order.shuffle(rng);
    let mut facts = vec![
        [Predicate::DrawerOpen, Predicate::DrawerClosed].choose(rng).expect("two choices").of(&[]),
    ];
    let (mut towers, mut stowed): (Vec<(usize, usize)>, _) = (Vec::new(), 0);
    for block in order {
        let (draw, tower) = (rng.random::<f32>(), rng.random_range(0..towers.len().max(1)));
        facts.push(match towers.get_mut(tower) {
            _ if draw < 0.3 && stowed < DRAWER_CAPACITY => {
                stowed += 1;
                Predicate::InDrawer.of(&[block])
            }
            Some((top, height)) if draw < 0.65 && *height < TALLEST_TOWER => {
                *height += 1;
                Predicate::On.of(&[block, std::mem::replace(top, block)])
            }
            _ => {
                towers.push((block, 1));
                Predicate::OnCounter.of(&[block])
            }
        });
    }
    facts
}

/// An object that a scenario describes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub object: Object,
    /// Where it starts, seen from above; random if `None`.
    pub position: Option<Vec2>,
    /// If `None`, it is random, or 0 for an object with a position.
    pub yaw: Option<f32>,
}

impl Item {
    pub fn block(name: &str, colour: Colour) -> Self {
        Self { name: name.into(), object: Object::block(colour), position: None, yaw: None }
    }

    pub(crate) fn draw_yaw(&self, rng: &mut Rng) -> f32 {
        self.yaw.or(self.position.map(|_| 0.0)).unwrap_or_else(|| rng.random_range(-PI..PI))
    }
}

/// A family of episodes with the same blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub blocks: Vec<Item>,
    /// Distractors with a given look or pose.
    pub props: Vec<Item>,
    /// The number of further, random distractors.
    pub distractors: usize,
    pub shifts: Vec<Shift>,
    pub table_colour: Colour,
    pub observe: Observe,
    /// Draws the start, and the goal too unless `goal` has one.
    pub task: Option<Task>,
    pub start: Vec<Fact>,
    pub goal: Vec<Fact>,
}

/// One episode's start and goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub scene: Scene,
    pub goal: Vec<Fact>,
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
    /// A built-in task, with its default number of blocks unless `blocks` is given.
    pub fn of_task(task: Task, blocks: Option<usize>) -> Result<Self> {
        let [fewest, default, most] = task.block_counts();
        let blocks = blocks.unwrap_or(default);
        ensure!(
            (fewest..=most).contains(&blocks),
            "`{}` takes {fewest} to {most} blocks, not {blocks}, because {}",
            task.name(),
            match task {
                _ if blocks < fewest => "with fewer there is nothing to do",
                Task::Tidy => "the drawer holds no more",
                Task::Tower => TOWER_REASON,
                _ => CROWD_REASON,
            }
        );
        Ok(Self {
            blocks: PALETTE[..blocks]
                .iter()
                .map(|&(name, colour)| Item::block(name, colour))
                .collect(),
            props: Vec::new(),
            distractors: 0,
            shifts: Vec::new(),
            table_colour: TABLE_COLOUR,
            observe: Observe::State,
            task: Some(task),
            start: Vec::new(),
            goal: Vec::new(),
        })
    }

    pub fn with_distractors(mut self, distractors: usize) -> Result<Self> {
        self.distractors = distractors;
        self.check_counts()?;
        Ok(self)
    }

    /// Adds the distractors that the shifts need, if there are too few.
    pub fn with_shifts(mut self, shifts: &[Shift]) -> Result<Self> {
        self.shifts = Shift::ALL.into_iter().filter(|shift| shifts.contains(shift)).collect();
        let distractors = self.distractors.max(shift::distractors_needed(&self.shifts));
        self.with_distractors(distractors)
    }

    /// Makes `outcome` the goal, from a start in which one run of its skill can bring it about.
    pub fn for_one_skill(self, outcome: Fact) -> Self {
        let (open, held) =
            (Predicate::DrawerOpen.of(&[]), Predicate::Holding.of(&outcome.arguments));
        let start = match outcome.predicate {
            Predicate::DrawerOpen | Predicate::Holding | Predicate::Near => vec![],
            Predicate::DrawerClosed => vec![open],
            Predicate::InDrawer => vec![open, held],
            Predicate::OnCounter | Predicate::On => vec![held],
        };
        // `stow` adds no start of its own, and has a start that is too easy drawn again.
        Self { task: Some(Task::Stow), start, goal: vec![outcome], ..self }
    }

    /// Replaces the goal with comma-separated facts.
    pub fn with_goal(mut self, text: &str) -> Result<Self> {
        let names = self.block_names();
        let most_blocks = self.task.map_or(0, |task| task.block_counts()[2]);
        let cast = Cast { blocks: &names, props: &self.props, most_blocks };
        self.goal = reconcile(&cast.facts(text)?, &names)?;
        ensure!(!self.goal.is_empty(), "the goal is empty: name facts such as `drawer_open`");
        Ok(self)
    }

    /// The goal of every episode, unless each draws its own.
    pub fn fixed_goal(&self) -> Result<Vec<Fact>> {
        let Some(task) = self.task.filter(|_| self.goal.is_empty()) else {
            return Ok(self.goal.clone());
        };
        ensure!(
            !matches!(task, Task::Tower | Task::Rearrange | Task::Random),
            "`{}` draws a goal for each episode: give the goal itself",
            task.name()
        );
        Ok(task.draw(self.blocks.len(), &mut stream(0, "unused", 0)).1)
    }

    pub fn block_names(&self) -> Vec<String> {
        self.blocks.iter().map(|block| block.name.clone()).collect()
    }

    /// One name for each object of a scene. Those without their own are numbered.
    pub fn object_names(&self) -> Vec<String> {
        let given = |index: usize| {
            self.blocks.iter().chain(&self.props).nth(index).map(|item| item.name.clone())
        };
        let name = |index| {
            given(index)
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("distractor {}", index - self.blocks.len()))
        };
        (0..self.object_count()).map(name).collect()
    }

    pub fn object_count(&self) -> usize {
        self.blocks.len() + self.props.len() + self.distractors
    }

    fn check_counts(&self) -> Result<()> {
        let (blocks, distractors) =
            (self.blocks.len(), self.distractors.saturating_add(self.props.len()));
        ensure!(
            (1..=MAX_BLOCKS).contains(&blocks),
            "the table takes 1 to {MAX_BLOCKS} blocks, not {blocks}"
        );
        ensure!(
            distractors <= MAX_DISTRACTORS,
            "the table takes at most {MAX_DISTRACTORS} distractors, not {distractors}, because {CROWD_REASON}"
        );
        let needed = shift::distractors_needed(&self.shifts);
        ensure!(
            self.distractors >= needed,
            "these shifts need at least {needed} random distractors to act on, not {}",
            self.distractors
        );
        Ok(())
    }

    /// Its fields are public, and snapshots and checkpoints hold them.
    pub(crate) fn check(&self) -> Result<()> {
        self.check_counts()?;
        ensure!(
            self.start.iter().chain(&self.goal).all(|fact| fact.is_among(self.blocks.len())),
            "a fact names a block that the scenario lacks"
        );
        ensure!(self.task != Some(Task::Swap) || self.blocks.len() > 1, "`swap` needs two blocks");
        Ok(())
    }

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

    fn draw_once(&self, rng: &mut Rng) -> Result<(Scene, Vec<Fact>)> {
        let (mut start, goal) =
            self.task.map(|task| task.draw(self.blocks.len(), rng)).unwrap_or_default();
        start.extend(&self.start);
        let mut scene = arrange(self, &start, Spread::ROOMY, rng)?;
        let goal = if self.goal.is_empty() { goal } else { self.goal.clone() };
        shift::after_placement(&mut scene, &goal, &self.shifts, rng)?;
        Ok((scene, goal))
    }

    fn is_too_easy(&self, scene: &Scene, goal: &[Fact]) -> bool {
        let starts_close = |fact: &Fact| {
            fact.predicate == Predicate::Near
                && scene.objects[fact.arguments[0]].distance_to(&scene.objects[fact.arguments[1]])
                    < PAIR_DISTANCE
        };
        goal.iter().all(|fact| fact.holds(scene))
            || (self.goal.is_empty() && goal.iter().any(starts_close))
    }
}
