//! The RL problem of a user's skill as an [`Env`], with a reward of 0 or 1.

use std::sync::Arc;

use anyhow::{Context, Result};
use rand::{RngExt, SeedableRng};
use valuespace_env::observation::Percept;
use valuespace_env::robot::STILL;
use valuespace_env::{SETTLE_STEPS, Vec2, World};
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};
use valuespace_nn::Mlp;

use super::examples::Example;
use super::inputs::{MEMBER, SLOTS};
use super::referee::Referee;
use super::skill::{Design, MAX_STEPS};
use crate::view::{INPUT_LIMIT, View};

/// Tries at a head start in which nothing overlaps, before settling for a full start.
const HEAD_START_TRIES: usize = 12;

/// What every copy of the env shares.
pub(super) struct Course {
    pub design: Design,
    pub target: Mlp,
    pub examples: Vec<Example>,
    /// If it is less than the design's, the inputs just before the set are left out.
    pub input_size: usize,
}

pub(super) struct OwnPractice {
    course: Arc<Course>,
    rng: Rng,
    trial: Option<Trial>,
}

struct Trial {
    world: World,
    referee: Referee,
    /// The frame of the last observation, which the next action is in.
    forward: Vec2,
    steps: usize,
    status: Status,
}

impl OwnPractice {
    pub fn new(course: Arc<Course>) -> Self {
        Self { course, rng: Rng::seed_from_u64(0), trial: None }
    }

    fn draw_world(&mut self, grade: f32) -> (World, [usize; 2]) {
        let (Course { design, examples, .. }, rng) = (&*self.course, &mut self.rng);
        for _ in (0..HEAD_START_TRIES).take_while(|_| grade < 1.0) {
            let example = &examples[rng.random_range(0..examples.len())];
            let call = design.call(example.arguments);
            if !example.suits(call, grade) {
                continue;
            }
            let mut world = World::new(example.start(call, grade, rng));
            if world.is_untangled() {
                return (world, example.arguments);
            }
        }
        let Example { scene, arguments, .. } = &examples[rng.random_range(0..examples.len())];
        (World::new(scene.clone()), *arguments)
    }
}

impl Trial {
    fn observe(&mut self, Course { design, target, input_size, .. }: &Course) -> Result<Vec<f32>> {
        let mut view = design.view(
            target,
            &Percept::of(self.world.scene())?,
            self.referee.call().arguments,
        )?;
        self.forward = view.forward;
        view.inputs.drain(input_size - SLOTS * MEMBER..view.inputs.len() - SLOTS * MEMBER);
        Ok(view.inputs)
    }
}

impl Env for OwnPractice {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.course.input_size, -INPUT_LIMIT, INPUT_LIMIT)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Continuous(STILL.len())
    }

    fn has_graded_starts(&self) -> bool {
        true
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        if let Some(seed) = start.seed {
            self.rng = Rng::seed_from_u64(seed);
        }
        let (world, arguments) = self.draw_world(start.grade);
        let Design { outcome, manner, .. } = &self.course.design;
        let referee = Referee::new(outcome, *manner, arguments, world.scene());
        let trial = Trial { world, referee, forward: Vec2::X, steps: 0, status: Status::Running };
        self.trial.insert(trial).observe(&self.course)
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let trial = self.trial.as_mut().context("call reset before step")?;
        trial.status.ensure_running()?;
        trial.world.step(View::facing(trial.forward).command(action.continuous()?))?;
        trial.referee.watch(trial.world.scene());
        trial.steps += 1;
        let mut succeeded = false;
        if trial.referee.is_finished(trial.world.scene())? {
            (0..SETTLE_STEPS).try_for_each(|_| trial.world.step(STILL))?;
            (succeeded, trial.status) =
                (trial.referee.succeeded(trial.world.scene())?, Status::Terminated);
        } else if trial.referee.is_lost(trial.world.scene())? {
            trial.status = Status::Terminated;
        } else if trial.steps >= MAX_STEPS {
            trial.status = Status::Truncated;
        }
        Ok(Step {
            observation: trial.observe(&self.course)?,
            reward: succeeded.into(),
            status: trial.status,
        })
    }
}
