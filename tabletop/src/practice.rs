//! One skill's RL problem as an [`Env`]: its own inputs and frame, and a reward of 0 or 1.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use valuespace_env::facts::is_gripped;
use valuespace_env::observation::Percept;
use valuespace_env::robot::STILL;
use valuespace_env::{
    ENV_VERSION, Fact, Judge, Predicate, SETTLE_STEPS, Scene, Vec2, World, migration,
};
use valuespace_gym::envelope::Format;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};

use crate::catalogue::SkillDef;
use crate::mishaps::{is_abandoned, is_hand_clear, is_upset};
use crate::starts::{SceneSource, Starts};
use crate::view::{INPUT_LIMIT, View};

/// Version 1 had no furniture.
const SNAPSHOT: Format = Format { name: "practice snapshot", version: ENV_VERSION + 1 };
/// Tries at a head start in which nothing overlaps, before settling for a full start.
const HEAD_START_TRIES: usize = 8;

/// It has graded starts, and can be saved.
pub struct Practice {
    skill: &'static SkillDef,
    starts: Arc<Starts>,
    rng: Rng,
    trial: Option<Trial>,
    /// The frame of the last observation, which the next action is in.
    forward: Vec2,
    /// The time limit, which is at first the skill's own.
    pub max_steps: usize,
}

#[derive(Serialize, Deserialize)]
struct Trial {
    world: World,
    percept: Percept,
    outcome: Fact,
    judge: Judge,
    start: Scene,
    steps: usize,
    status: Status,
}

impl Practice {
    /// In fresh scenes, with none that other skills have left, and on the standard table if it can be.
    pub fn new(skill: &'static SkillDef) -> Self {
        let furnished = f64::from(!Predicate::STANDARD.contains(&skill.outcome));
        Self::among(skill, Starts::new(SceneSource::new(None).furnishing(furnished)).into())
    }

    pub(crate) fn among(skill: &'static SkillDef, starts: Arc<Starts>) -> Self {
        let (rng, max_steps) = (Rng::seed_from_u64(0), skill.max_steps);
        Self { skill, starts, rng, trial: None, forward: Vec2::X, max_steps }
    }

    /// `None` until the first reset.
    pub fn scene(&self) -> Option<&Scene> {
        self.trial.as_ref().map(|trial| trial.world.scene())
    }

    fn show(&mut self, view: View) -> Vec<f32> {
        self.forward = view.forward;
        view.inputs
    }

    fn draw_world(&mut self, grade: f32) -> Result<(World, Fact)> {
        for _ in (0..HEAD_START_TRIES).take_while(|_| grade < 1.0) {
            let (mut scene, outcome) = self.starts.draw(self.skill.outcome, &mut self.rng)?;
            (self.skill.head_start)(&mut scene, outcome, grade, &mut self.rng);
            let mut world = World::new(scene);
            if world.is_untangled() {
                return Ok((world, outcome));
            }
        }
        let (scene, outcome) = self.starts.draw(self.skill.outcome, &mut self.rng)?;
        Ok((World::new(scene), outcome))
    }
}

impl Trial {
    fn view(&self, skill: &'static SkillDef) -> View {
        skill.view(&self.percept, self.outcome)
    }

    /// The outcome holds, and an empty hand is clear.
    fn is_finished(&self) -> bool {
        let scene = self.world.scene();
        self.outcome.holds(scene)
            && (self.outcome.predicate == Predicate::Holding
                || is_hand_clear(scene, self.outcome.blocks()))
    }

    fn is_lost(&self) -> bool {
        let (scene, subject) = (self.world.scene(), self.outcome.blocks().first().copied());
        let moved = [subject, self.outcome.piece().filter(|_| subject.is_none())];
        let is_mishandled = |block: usize| {
            let block = &scene.objects[block];
            match self.outcome.predicate {
                Predicate::Holding => false,
                // Pushing is the job, so dragging the block in a grasp earns nothing.
                Predicate::Near => {
                    is_gripped(block) && scene.hand.grip_target < scene.hand.opening - 0.002
                }
                _ => is_abandoned(block) && !self.outcome.holds(scene),
            }
        };
        self.judge.is_ruined(scene)
            || is_upset(&self.start, scene, moved, self.outcome.predicate == Predicate::Near)
            || subject.is_some_and(is_mishandled)
    }
}

impl Env for Practice {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.skill.input_size(), -INPUT_LIMIT, INPUT_LIMIT)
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
        let (world, outcome) = self.draw_world(start.grade)?;
        let (percept, judge) = (Percept::of(world.scene())?, Judge::new(outcome, world.scene()));
        let trial = self.trial.insert(Trial {
            start: world.scene().clone(),
            world,
            percept,
            outcome,
            judge,
            steps: 0,
            status: Status::Running,
        });
        let view = trial.view(self.skill);
        Ok(self.show(view))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let trial = self.trial.as_mut().context("call reset before step")?;
        trial.status.ensure_running()?;
        let command = View::facing(self.forward).command(action.continuous()?);
        trial.world.step(command)?;
        trial.judge.watch(trial.world.scene());
        trial.steps += 1;
        let mut succeeded = false;
        if trial.is_finished() {
            for _ in 0..SETTLE_STEPS {
                trial.world.step(STILL)?;
            }
            let scene = trial.world.scene();
            succeeded = trial.judge.succeeded(scene)
                && (self.skill.is_neat)(scene, trial.outcome.arguments);
            trial.status = Status::Terminated;
        } else if trial.is_lost() {
            trial.status = Status::Terminated;
        } else if trial.steps >= self.max_steps {
            trial.status = Status::Truncated;
        }
        trial.percept = Percept::of(trial.world.scene())?;
        let (status, view) = (trial.status, trial.view(self.skill));
        Ok(Step { observation: self.show(view), reward: f32::from(succeeded), status })
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        self.trial.as_ref().map(|trial| SNAPSHOT.seal(&(&self.rng, trial))).transpose()
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<Vec<f32>> {
        let format = SNAPSHOT.as_in(snapshot);
        let (rng, trial): (Rng, Trial) =
            migration::reading(format.version < 2, || format.open(snapshot))?;
        ensure!(
            trial.outcome.predicate == self.skill.outcome,
            "the snapshot is not of `{}`",
            self.skill.name
        );
        self.rng = rng;
        let view = self.trial.insert(trial).view(self.skill);
        Ok(self.show(view))
    }
}

#[cfg(test)]
mod tests {
    use valuespace_gym::check_contract;

    use super::*;
    use crate::SKILLS;

    #[test]
    fn every_skills_env_keeps_the_contract_and_rewards_no_idling() {
        for skill in &SKILLS {
            let mut env = Practice::new(skill);
            check_contract(&mut env).unwrap();
            for seed in 0..20 {
                env.reset(Start::seeded(seed)).unwrap();
                while let Ok(step) = env.step(&Action::Continuous(STILL.to_vec())) {
                    assert_eq!(step.reward, 0.0, "{} with seed {seed}", skill.name);
                }
            }
        }
    }
}
