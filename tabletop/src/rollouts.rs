//! Runs the built-in skills, alone and in random chains: to find hand-off states, to gather what
//! values are learned from, and to measure both.

use anyhow::{Context, Result};
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_agent::Collector;
use valuespace_env::observation::Percept;
use valuespace_env::robot::STILL;
use valuespace_env::{Cast, Fact, Judge, Place, Scene, Situation, Touch, World};
use valuespace_gym::{Rng, Status};
use valuespace_vfs::{Reading, Scale, StopRule};

use crate::attempt::{Attempt, Stopping};
use crate::catalogue::{SKILLS, SkillDef, schema_of};
use crate::networks::{SkillNetworks, ValueKind};
use crate::starts::possible_outcomes;
use crate::view::View;
use crate::vocabulary::{Table, Vocabulary};

/// The skill runs in one random chain.
const CHAIN_LENGTH: usize = 8;

pub(crate) struct BuiltInAttempt<'a> {
    skill: &'static SkillDef,
    networks: &'a SkillNetworks,
    outcome: Fact,
    judge: Judge,
}

impl Attempt for BuiltInAttempt<'_> {
    fn networks(&self) -> &SkillNetworks {
        self.networks
    }

    fn stop_rule(&self) -> StopRule {
        ValueKind::Outcome.stop_rule(self.skill.max_steps, self.skill.follow_through)
    }

    fn view(&self, percept: &Percept) -> Result<View> {
        Ok(self.skill.view(percept, self.outcome))
    }

    fn watch(&mut self, scene: &Scene) {
        self.judge.watch(scene);
    }

    fn holds(&self, scene: &Scene) -> Result<bool> {
        Ok(self.outcome.holds(scene))
    }

    fn has_side_effects(&self, scene: &Scene) -> bool {
        self.judge.has_side_effects(scene)
    }

    fn succeeded(&self, scene: &Scene) -> Result<bool> {
        Ok(self.judge.succeeded(scene))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Rollouts<'a> {
    /// For the first rows of [`SKILLS`].
    pub skills: &'a [SkillNetworks],
    pub stopping: Stopping,
}

impl<'a> Rollouts<'a> {
    /// The skill with this outcome, about to run from `scene`.
    pub fn attempt(self, outcome: Fact, scene: &Scene) -> Result<BuiltInAttempt<'a>> {
        let schema = schema_of(outcome.predicate).filter(|&schema| schema < self.skills.len());
        let schema = schema.context("no built-in skill of this agent has that outcome")?;
        let (skill, networks) = (&SKILLS[schema], &self.skills[schema]);
        Ok(BuiltInAttempt { skill, networks, outcome, judge: Judge::new(outcome, scene) })
    }

    /// Runs random possible skills from `start`, and returns the state after each, whether it
    /// succeeded or not. With chance `interrupt`, a state from the middle of the run is kept too.
    pub fn chain(self, start: Scene, interrupt: f64, rng: &mut Rng) -> Result<Vec<Scene>> {
        self.watched_chain(start, interrupt, rng, |_| {})
    }

    /// Like [`chain`](Self::chain), and it shows `watch` every control step.
    pub fn watched_chain(
        self,
        start: Scene,
        interrupt: f64,
        rng: &mut Rng,
        mut watch: impl FnMut(&Scene),
    ) -> Result<Vec<Scene>> {
        let vocabulary = Vocabulary::new(Table::Furnished, self.skills.len(), &[]);
        let (grounded, outcomes) = vocabulary.ground(&Cast::numbered(&start))?;
        let weights = vec![1.0; grounded.schemas().len()];
        // True facts choose the skills, since the values may not be learned yet.
        let readings = |scene: &Scene| {
            let skills = SKILLS[..self.skills.len()].iter();
            let possible =
                Vec::from_iter(skills.flat_map(|it| possible_outcomes(it.outcome, scene)));
            let reading = |outcome| Reading::Can.value() * f32::from(possible.contains(outcome));
            Vec::from_iter(outcomes.iter().map(reading))
        };
        let (first, mut world, mut states) = (readings(&start), World::new(start), Vec::new());
        let collector = Collector { grounded, scale: Scale::OUTCOME, weights, epsilon: 0.0 };
        collector.collect(first, CHAIN_LENGTH, rng, |skill, rng| {
            let (is_sampled, mut moments) = (rng.random_bool(interrupt), Vec::new());
            self.attempt(outcomes[skill], world.scene())?.run(
                &mut world,
                self.stopping,
                |_, scene, _| {
                    watch(scene);
                    moments.extend(is_sampled.then(|| scene.clone()));
                    Ok(())
                },
            )?;
            if let Some(moment) = moments.choose(rng) {
                states.push(if rng.random() { moment.clone() } else { jolted(moment)? });
            }
            states.push(world.scene().clone());
            let is_lost = Situation::of(world.scene()).places().contains(&Place::Lost);
            Ok((
                readings(world.scene()),
                if is_lost { Status::Terminated } else { Status::Running },
            ))
        })?;
        Ok(states)
    }
}

/// `scene` once the robot has stopped and anything in its fingers has been dropped.
fn jolted(scene: &Scene) -> Result<Scene> {
    let mut world = World::new(scene.clone());
    for touch in [Some(Touch::PryFingers), None] {
        world.touch = touch;
        (0..4).try_for_each(|_| world.step(STILL))?;
    }
    Ok(world.scene().clone())
}
