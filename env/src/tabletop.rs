//! The tabletop as an [`Env`].

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step, envelope};

use crate::ENV_VERSION;
use crate::appearance::Colour;
use crate::cast::Cast;
use crate::condition::Condition;
use crate::geometry::MAX_BLOCKS;
use crate::judge::Judge;
use crate::migration;
use crate::observation::{observe, space};
use crate::pixels::{self, Observe};
use crate::placement::falling_distractor;
use crate::problem::Problem;
use crate::robot::STILL;
use crate::scenario::Scenario;
use crate::scene::Scene;
use crate::world::{Touch, World};

/// A snapshot holds the solver's own state, so its format changes with the env. Version 1 had
/// no goals with `or` or `not`, and version 2 no furniture.
const SNAPSHOT: envelope::Format =
    envelope::Format { name: "tabletop snapshot", version: ENV_VERSION + 2 };

/// When a [`Tabletop`] episode ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// With reward 1 once the goal holds, or without it after `time_limit` control steps.
    AtGoal { time_limit: usize },
    /// Like `AtGoal` for a goal of one fact, but a run with side effects ends unrewarded.
    AsSkill { time_limit: usize },
    /// Never, so that nothing tells an agent whether it has succeeded.
    Never,
}

impl Ending {
    fn judge(self, problem: &Problem) -> Option<Judge> {
        let outcome = problem.goal.first().filter(|_| matches!(self, Self::AsSkill { .. }));
        outcome.and_then(Condition::fact).map(|outcome| Judge::new(outcome, &problem.scene))
    }
}

/// The robot at motor level in episodes of one scenario.
#[derive(Serialize, Deserialize)]
pub struct Tabletop {
    scenario: Scenario,
    ending: Ending,
    rng: Rng,
    problem: Problem,
    world: World,
    judge: Option<Judge>,
    steps: usize,
    status: Status,
}

impl Tabletop {
    /// An env that has already been reset with `seed`.
    pub fn new(scenario: Scenario, ending: Ending, seed: u64) -> Result<Self> {
        let mut rng = Rng::seed_from_u64(seed);
        let problem = scenario.draw(&mut rng)?;
        let world = World::new(problem.scene.clone());
        let judge = ending.judge(&problem);
        Ok(Self { scenario, ending, rng, problem, world, judge, steps: 0, status: Status::Running })
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The start and the goal of the running episode.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    pub fn scene(&self) -> &Scene {
        self.world.scene()
    }

    /// All that an agent on pixels is told of the blocks.
    pub fn block_colours(&self) -> Vec<Colour> {
        self.scene().blocks().iter().map(|block| block.colour).collect()
    }

    /// Starts the episode again from any scene, with the same goal, and gives its observation.
    pub fn begin_at(&mut self, scene: Scene) -> Vec<f32> {
        (self.world, self.problem.scene) = (World::new(scene.clone()), scene);
        self.judge = self.ending.judge(&self.problem);
        (self.steps, self.status) = (0, Status::Running);
        self.observation()
    }

    /// Lets someone interfere on every step from now on, or stops them.
    pub fn touch(&mut self, touch: Option<Touch>) {
        self.world.touch = touch;
    }

    /// Drops in one more random distractor, which makes observations of the state longer.
    pub fn drop_distractor(&mut self) -> Result<()> {
        let scenario = self.scenario.clone().with_distractors(self.scenario.distractors + 1)?;
        let mut distractor = falling_distractor(self.world.scene(), &mut self.rng)?;
        if scenario.observe == Observe::Pixels {
            pixels::set_apart(&mut distractor, self.world.scene().blocks(), &mut self.rng)?;
        }
        self.world.add(distractor);
        self.scenario = scenario;
        Ok(())
    }

    pub fn recolour_table(&mut self, colour: Colour) {
        self.world.recolour_table(colour);
    }

    pub fn observation(&self) -> Vec<f32> {
        match self.scenario.observe {
            Observe::State => observe(self.scene()),
            Observe::Pixels => {
                pixels::observe(self.scene(), &pixels::photograph(self.scene()), self.steps)
            }
        }
    }

    /// The conditions of the goal that do not hold now, if its facts are all built in.
    pub fn unmet(&self) -> impl Iterator<Item = &Condition> {
        self.problem.goal.iter().filter(|condition| !condition.holds(self.scene()))
    }

    /// Refuses a snapshot whose checksum is right and whose parts do not belong together.
    fn check(mut self) -> Result<()> {
        self.scenario.check()?;
        let fits = |scene: &Scene| {
            let (count, furniture) = (scene.block_count, &scene.furniture);
            let mut facts = self.problem.goal.iter().flat_map(Condition::literals);
            count <= scene.objects.len().min(MAX_BLOCKS)
                && furniture.len() == self.scenario.cast().furniture.len()
                && furniture.has_sound_locks()
                && facts.all(|(fact, _)| {
                    Cast { outcomes: self.scenario.outcomes.clone(), ..Cast::numbered(scene) }
                        .has(fact)
                })
        };
        ensure!(
            fits(&self.problem.scene) && fits(self.scene()),
            "its scene lacks blocks or furniture"
        );
        // Rapier cannot check a state, and panics on a bad handle. So this copy takes a step.
        self.status = Status::Running;
        let step = AssertUnwindSafe(|| self.step(&Action::Continuous(STILL.to_vec())));
        catch_unwind(step).ok().context("its simulation cannot run")?.map(drop)
    }
}

impl Env for Tabletop {
    fn observation_space(&self) -> Bounds {
        match self.scenario.observe {
            Observe::State => space(
                self.scenario.object_count(),
                self.scenario.furniture.as_ref().map_or(0, Vec::len),
            ),
            Observe::Pixels => pixels::space(),
        }
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Continuous(STILL.len())
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        if let Some(seed) = start.seed {
            self.rng = Rng::seed_from_u64(seed);
        }
        self.problem = self.scenario.draw(&mut self.rng)?;
        Ok(self.begin_at(self.problem.scene.clone()))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        self.status.ensure_running()?;
        self.world.step(action.continuous()?)?;
        self.steps += 1;
        let scene = self.world.scene();
        self.judge.iter_mut().for_each(|judge| judge.watch(scene));
        let is_done = self.ending != Ending::Never && self.unmet().next().is_none();
        let is_ruined = self.judge.as_ref().is_some_and(|judge| judge.is_ruined(scene));
        self.status = match self.ending {
            _ if is_done || is_ruined => Status::Terminated,
            Ending::AtGoal { time_limit } | Ending::AsSkill { time_limit }
                if self.steps >= time_limit =>
            {
                Status::Truncated
            }
            _ => Status::Running,
        };
        Ok(Step {
            observation: self.observation(),
            reward: f32::from(
                is_done && self.judge.as_ref().is_none_or(|judge| judge.succeeded(scene)),
            ),
            status: self.status,
        })
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        SNAPSHOT.seal(self).map(Some)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<Vec<f32>> {
        let format = SNAPSHOT.as_in(snapshot);
        let open = || migration::reading(format.version < 3, || format.open::<Self>(snapshot));
        open()?.check().context("the snapshot is damaged")?;
        let saved = open()?;
        let (theirs, ours) = (saved.scenario.object_count(), self.scenario.object_count());
        ensure!(theirs == ours, "the snapshot has {theirs} objects, but this env has {ours}");
        ensure!(
            saved.scenario.observe == self.scenario.observe,
            "the snapshot observes {}, but this env does not",
            saved.scenario.observe.name()
        );
        ensure!(
            saved.observation_space() == self.observation_space(),
            "the snapshot has other furniture than this env"
        );
        *self = saved;
        Ok(self.observation())
    }
}
