//! What is on the table, how it starts and what is asked: built-in tasks and users' own.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::stream;

use crate::appearance::Colour;
use crate::cast::Cast;
use crate::condition::Condition;
use crate::consistency::reconcile_goal;
use crate::fact_text::FactReader;
use crate::facts::{Fact, Predicate};
use crate::fixture::{Fixture, unplaced};
use crate::geometry::{CROWD_REASON, MAX_BLOCKS, MAX_DISTRACTORS, MAX_FURNITURE, TOWER_REASON};
use crate::item::{Item, PALETTE};
use crate::migration;
use crate::outcome::Outcome;
use crate::pixels::Observe;
use crate::shift::{self, Shift};
use crate::task::Task;

pub const TABLE_COLOUR: Colour = [0.76, 0.64, 0.48];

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
    #[serde(with = "crate::condition::stored")]
    pub goal: Vec<Condition>,
    /// `None` for the standard table's one drawer.
    #[serde(deserialize_with = "migration::added")]
    pub furniture: Option<Vec<Fixture>>,
    /// Further facts that a goal may name.
    #[serde(deserialize_with = "migration::added")]
    pub outcomes: Vec<Outcome>,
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
            furniture: task.furniture(),
            outcomes: Vec::new(),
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
        let open = Predicate::DrawerOpen.about(&[outcome.piece().unwrap_or(0)]);
        let held = Predicate::Holding.of(&outcome.arguments);
        let start = match outcome.predicate {
            Predicate::DrawerOpen => vec![Predicate::Unlocked.about(&outcome.arguments)],
            Predicate::DrawerClosed => vec![open],
            Predicate::InDrawer => vec![open, held],
            Predicate::OnCounter | Predicate::On | Predicate::InBin | Predicate::InRegion => {
                vec![held]
            }
            _ => vec![],
        };
        // `stow` adds no start of its own, and has a start that is too easy drawn again.
        Self { task: Some(Task::Stow), start, goal: vec![outcome.into()], ..self }
    }

    /// Replaces the goal with a formula of facts, such as `in_drawer(all), not on(any, red)`.
    pub fn with_goal(mut self, text: &str) -> Result<Self> {
        let (cast, most_blocks) =
            (&self.cast(), self.task.map_or(0, |task| task.block_counts()[2]));
        let reader = FactReader { cast, props: &self.props, most_blocks };
        self.goal = reconcile_goal(&reader.formula(text)?, cast)?;
        ensure!(!self.goal.is_empty(), "the goal is empty: name facts such as `drawer_open`");
        Ok(self)
    }

    /// The goal of every episode, unless each draws its own.
    pub fn fixed_goal(&self) -> Result<Vec<Condition>> {
        let Some(task) = self.task.filter(|_| self.goal.is_empty()) else {
            return Ok(self.goal.clone());
        };
        ensure!(
            !matches!(task, Task::Tower | Task::Rearrange | Task::Random),
            "`{}` draws a goal for each episode: give the goal itself",
            task.name()
        );
        let (_, facts) =
            task.draw(self.blocks.len(), &self.cast().furniture, &mut stream(0, "unused", 0));
        Ok(facts.into_iter().map(Condition::from).collect())
    }

    pub fn cast(&self) -> Cast {
        let mut cast =
            Cast { outcomes: self.outcomes.clone(), ..Cast::standard(self.block_names()) };
        if let Some(fixtures) = &self.furniture {
            cast.pieces = fixtures.iter().map(|fixture| fixture.name.clone()).collect();
            cast.furniture = unplaced(fixtures);
        }
        cast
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
        let cast = self.cast();
        ensure!(
            cast.furniture.len() <= MAX_FURNITURE && cast.furniture.has_sound_locks(),
            "the table takes {MAX_FURNITURE} pieces of furniture, and only buttons lock drawers"
        );
        let goal = self.goal.iter().flat_map(Condition::literals).map(|(fact, _)| fact);
        ensure!(
            self.start.iter().copied().chain(goal).all(|fact| cast.has(fact)),
            "a fact names a block or a piece of furniture that the scenario lacks"
        );
        ensure!(
            self.furniture.is_none() || self.observe == Observe::State,
            "from pixels, there can only be the standard drawer: perception has learned no other furniture"
        );
        ensure!(self.task != Some(Task::Swap) || self.blocks.len() > 1, "`swap` needs two blocks");
        Ok(())
    }
}
