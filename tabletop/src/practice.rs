//! One skill's RL problem as an [`Env`]: its own inputs and frame, and a reward of 0 or 1.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use valuespace_env::facts::{PRESS_FORCE, REST_SPEED, is_gripped};
use valuespace_env::geometry::CABINET;
use valuespace_env::observation::{Sight, observe};
use valuespace_env::robot::STILL;
use valuespace_env::{ENV_VERSION, Fact, Judge, Predicate, SETTLE_STEPS, Scene, World};
use valuespace_gym::envelope::Format;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};

use crate::catalogue::SkillDef;
use crate::features::{FeatureFrame, INPUT_LIMIT};
use crate::starts::{SceneSource, Starts};

const SNAPSHOT: Format = Format { name: "practice snapshot", version: ENV_VERSION };
/// Tries at a head start in which nothing overlaps, before settling for a full start.
const HEAD_START_TRIES: usize = 8;
/// Metres from the hand down to what it has left: about 1 cm under the fingertips.
const HAND_CLEARANCE: f32 = 0.022;
/// Metres by which other things may move before an episode is lost: the drawer, a block up or
/// down, and a block sideways under a push. The last teaches steering rather than ploughing.
const NUDGED: f32 = 0.005;
const TOPPLED: f32 = 0.015;
const SHOVED: f32 = 0.04;

/// It has graded starts, and can be saved.
pub struct Practice {
    skill: &'static SkillDef,
    starts: Arc<Starts>,
    rng: Rng,
    trial: Option<Trial>,
    /// The time limit, which is at first the skill's own.
    pub max_steps: usize,
}

#[derive(Serialize, Deserialize)]
struct Trial {
    world: World,
    sight: Sight,
    outcome: Fact,
    judge: Judge,
    start: Scene,
    steps: usize,
    status: Status,
}

impl Practice {
    /// As at the start of training: in fresh scenes, with none that other skills have left.
    pub fn new(skill: &'static SkillDef) -> Self {
        Self::among(skill, Starts::new(SceneSource::new(None)).into())
    }

    pub(crate) fn among(skill: &'static SkillDef, starts: Arc<Starts>) -> Self {
        Self { skill, starts, rng: Rng::seed_from_u64(0), trial: None, max_steps: skill.max_steps }
    }

    /// `None` until the first reset.
    pub fn scene(&self) -> Option<&Scene> {
        self.trial.as_ref().map(|trial| trial.world.scene())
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
    fn view(&self, skill: &'static SkillDef) -> FeatureFrame<'_> {
        skill.view(&self.sight, self.outcome.blocks())
    }

    /// The outcome holds, and an empty hand is up where the next skill can move it freely.
    fn is_finished(&self) -> bool {
        let scene = self.world.scene();
        let obstacle = self
            .outcome
            .blocks()
            .iter()
            .map(|&block| scene.objects[block].top())
            .fold(CABINET[0].max.z, f32::max);
        self.outcome.holds(scene)
            && (self.outcome.predicate == Predicate::Holding
                || scene.hand.position.z > obstacle + HAND_CLEARANCE)
    }

    /// Whether to end the episode unrewarded now, rather than spend steps on a lost cause.
    fn is_lost(&self) -> bool {
        let (scene, subject) = (self.world.scene(), self.outcome.blocks().first().copied());
        let is_pushing = self.outcome.predicate == Predicate::Near;
        let is_upset = |index: usize| {
            let (now, before) = (&scene.objects[index], &self.start.objects[index]);
            let has_toppled = (now.position.z - before.position.z).abs() > TOPPLED;
            before.velocity.length() < REST_SPEED
                && (has_toppled || (is_pushing && now.distance_to(before) > SHOVED))
        };
        if self.judge.is_ruined(scene)
            || (0..scene.block_count).any(|index| Some(index) != subject && is_upset(index))
        {
            return true;
        }
        let Some(block) = subject.map(|index| &scene.objects[index]) else { return false };
        (scene.drawer.travel - self.start.drawer.travel).abs() > NUDGED
            || match self.outcome.predicate {
                Predicate::Holding => false,
                // Pushing is the job, so dragging the block in a grasp earns nothing.
                Predicate::Near => {
                    is_gripped(block) && scene.hand.grip_target < scene.hand.opening - 0.002
                }
                _ => {
                    let is_let_go = block.finger_force.iter().all(|&force| force < PRESS_FORCE);
                    is_let_go
                        && block.velocity.length() + block.spin.length() < REST_SPEED / 10.0
                        && !self.outcome.holds(scene)
                }
            }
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
        let (sight, judge) =
            (Sight::read(&observe(world.scene()))?, Judge::new(outcome, world.scene()));
        let trial = self.trial.insert(Trial {
            start: world.scene().clone(),
            world,
            sight,
            outcome,
            judge,
            steps: 0,
            status: Status::Running,
        });
        Ok(trial.view(self.skill).inputs())
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let trial = self.trial.as_mut().context("call reset before step")?;
        trial.status.ensure_running()?;
        let command = trial.view(self.skill).command(action.continuous()?);
        trial.world.step(command)?;
        trial.judge.watch(trial.world.scene());
        trial.steps += 1;
        let mut succeeded = false;
        if trial.is_finished() {
            for _ in 0..SETTLE_STEPS {
                trial.world.step(STILL)?;
            }
            let scene = trial.world.scene();
            succeeded =
                trial.judge.succeeded(scene) && (self.skill.is_neat)(scene, trial.outcome.blocks());
            trial.status = Status::Terminated;
        } else if trial.is_lost() {
            trial.status = Status::Terminated;
        } else if trial.steps >= self.max_steps {
            trial.status = Status::Truncated;
        }
        trial.sight = Sight::read(&observe(trial.world.scene()))?;
        Ok(Step {
            observation: trial.view(self.skill).inputs(),
            reward: f32::from(succeeded),
            status: trial.status,
        })
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        self.trial.as_ref().map(|trial| SNAPSHOT.seal(&(&self.rng, trial))).transpose()
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<Vec<f32>> {
        let (rng, trial): (Rng, Trial) = SNAPSHOT.open(snapshot)?;
        ensure!(
            trial.outcome.predicate == self.skill.outcome,
            "the snapshot is not of `{}`",
            self.skill.name
        );
        self.rng = rng;
        Ok(self.trial.insert(trial).view(self.skill).inputs())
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
