//! Runs skills under the eye of the simulator's judge: to find hand-off states, to gather what
//! values are learned from, and to measure both.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_agent::Collector;
use valuespace_env::observation::{Sight, observe};
use valuespace_env::robot::STILL;
use valuespace_env::{Fact, Judge, Place, Predicate, Scene, Situation, Touch, World};
use valuespace_gym::{Rng, Status};
use valuespace_skills::OUTCOME_DISCOUNT;
use valuespace_vfs::{GroundedSkills, Phase, Reading, Scale, SkillRun, StopRule};

use crate::catalogue::{SKILLS, outcome_of, schema_of, schemas};
use crate::repertoire::{SkillNetworks, ValueKind};
use crate::starts::possible_outcomes;

/// The skill runs in one random chain.
const CHAIN_LENGTH: usize = 8;

/// What ends a run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stopping {
    /// The true fact, while there are no values yet.
    Truth,
    /// The learned value, which is never allowed to give up: a low value must not prove itself.
    Persistent,
    /// The learned value, exactly as under a planner.
    AsInUse,
}

/// One state of a run, before its next control step.
pub(crate) struct Moment<'a> {
    pub scene: &'a Scene,
    pub inputs: &'a [f32],
    pub judge: &'a Judge,
}

#[derive(Clone, Copy)]
pub(crate) struct Rollouts<'a> {
    pub skills: &'a [SkillNetworks],
    pub stopping: Stopping,
}

/// What the skill with this outcome sees of `scene`.
pub(crate) fn inputs(scene: &Scene, outcome: Fact) -> Result<Vec<f32>> {
    let sight = Sight::read(&observe(scene))?;
    Ok(SKILLS[schema_of(outcome.predicate)].view(&sight, outcome.blocks()).inputs())
}

impl Rollouts<'_> {
    /// Runs the skill with this outcome, shows every state to `watch`, and says if it succeeded.
    pub fn attempt(
        self,
        world: &mut World,
        outcome: Fact,
        mut watch: impl FnMut(Moment),
    ) -> Result<bool> {
        let schema = schema_of(outcome.predicate);
        let (definition, skill) = (&SKILLS[schema], &self.skills[schema]);
        let rule = ValueKind::Outcome.stop_rule(definition);
        let mut run = SkillRun::new(
            schema,
            if self.stopping == Stopping::AsInUse {
                rule
            } else {
                StopRule { collapsed: 0.0, ..rule }
            },
        );
        let mut judge = Judge::new(outcome, world.scene());
        loop {
            let sight = Sight::read(&observe(world.scene()))?;
            let view = definition.view(&sight, outcome.blocks());
            let inputs = view.inputs();
            watch(Moment { scene: world.scene(), inputs: &inputs, judge: &judge });
            let value = match self.stopping {
                Stopping::Truth if outcome.holds(world.scene()) => 1.0,
                Stopping::Truth => OUTCOME_DISCOUNT,
                _ => skill.values(ValueKind::Outcome, &inputs)?[0],
            };
            world.step(match run.advance(value) {
                Phase::Act => skill.command(&view, &inputs)?,
                Phase::Settle => STILL,
                Phase::Over => return Ok(judge.succeeded(world.scene())),
            })?;
            judge.watch(world.scene());
        }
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
        let names = (0..start.block_count).map(|block| block.to_string()).collect();
        let (grounded, weights) = (GroundedSkills::new(schemas(), names)?, vec![1.0; SKILLS.len()]);
        let outcomes = Vec::from_iter(grounded.iter().map(outcome_of));
        // True facts choose the skills, since the values may not be learned yet.
        let readings = |scene: &Scene| {
            let possible = Predicate::ALL.map(|it| possible_outcomes(it, scene)).concat();
            let reading = |outcome| Reading::Can.value() * f32::from(possible.contains(outcome));
            Vec::from_iter(outcomes.iter().map(reading))
        };
        let (first, mut world, mut states) = (readings(&start), World::new(start), Vec::new());
        let collector = Collector { grounded, scale: Scale::OUTCOME, weights, epsilon: 0.0 };
        collector.collect(first, CHAIN_LENGTH, rng, |skill, rng| {
            let (is_sampled, mut moments) = (rng.random_bool(interrupt), Vec::new());
            self.attempt(&mut world, outcomes[skill], |moment| {
                watch(moment.scene);
                moments.extend(is_sampled.then(|| moment.scene.clone()))
            })?;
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
