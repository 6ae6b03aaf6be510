//! One run of a skill under the eye of the simulator's truth, and what its value can learn from it.

use anyhow::Result;
use rand::RngExt;
use valuespace_env::observation::Percept;
use valuespace_env::robot::STILL;
use valuespace_env::{Scene, World};
use valuespace_gym::Rng;
use valuespace_skills::{OUTCOME_DISCOUNT, Sample, Samples};
use valuespace_vfs::{Phase, SkillRun, StopRule};

use crate::networks::{SkillNetworks, ValueKind};
use crate::view::View;

/// The share of a run's states that are kept, except near its start and where its outcome changes.
const KEPT_SHARE: f64 = 0.08;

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

/// A skill with its arguments, and the judge of one run of it.
pub(crate) trait Attempt: Sized {
    fn networks(&self) -> &SkillNetworks;

    fn stop_rule(&self) -> StopRule;

    fn view(&self, percept: &Percept) -> Result<View>;

    /// Called after every control step.
    fn watch(&mut self, scene: &Scene);

    /// Whether the outcome holds, however it came to.
    fn holds(&self, scene: &Scene) -> Result<bool>;

    fn has_side_effects(&self, scene: &Scene) -> bool;

    fn succeeded(&self, scene: &Scene) -> Result<bool>;

    /// Makes the run, shows `show` each state before its step, and says if it succeeded.
    fn run(
        mut self,
        world: &mut World,
        stopping: Stopping,
        mut show: impl FnMut(&Self, &Scene, &[f32]) -> Result<()>,
    ) -> Result<bool> {
        let rule = self.stop_rule();
        let collapsed = if stopping == Stopping::AsInUse { rule.collapsed } else { 0.0 };
        let mut run = SkillRun::new(0, StopRule { collapsed, ..rule });
        loop {
            let view = self.view(&Percept::of(world.scene())?)?;
            show(&self, world.scene(), &view.inputs)?;
            let value = match stopping {
                Stopping::Truth if self.holds(world.scene())? => 1.0,
                Stopping::Truth => OUTCOME_DISCOUNT,
                _ => self.networks().values(ValueKind::Outcome, &view.inputs)?[0],
            };
            world.step(match run.advance(value) {
                Phase::Act => self.networks().command(&view)?,
                Phase::Settle => STILL,
                Phase::Over => return self.succeeded(world.scene()),
            })?;
            self.watch(world.scene());
        }
    }

    /// Makes the run from `scene`, and adds to `samples`. Its later states count as starts too, as
    /// long as a new run from there would be judged alike and would have had about as much time.
    fn probe(
        self,
        scene: &Scene,
        stopping: Stopping,
        samples: &mut Samples,
        rng: &mut Rng,
    ) -> Result<()> {
        let (mut moments, horizon) = (Vec::new(), self.stop_rule().max_steps / 2);
        let succeeded =
            self.run(&mut World::new(scene.clone()), stopping, |it, scene, inputs| {
                let is_spoiled = moments.len() > horizon || it.has_side_effects(scene);
                moments.push((inputs.to_vec(), it.holds(scene)?, is_spoiled));
                Ok(())
            })?;
        for (step, (inputs, holds, is_spoiled)) in moments.iter().enumerate() {
            let steps_left = moments[step..].iter().position(|(_, holds, _)| *holds);
            let sample = match steps_left {
                Some(0) => Sample::Holds,
                _ if *is_spoiled => Sample::Untried,
                Some(steps) if succeeded => Sample::Succeeded(steps as u16),
                _ => Sample::Failed,
            };
            if step == 0 || rng.random_bool(KEPT_SHARE) {
                samples.push(inputs, sample);
            } else if moments[step - 1..].iter().take(3).any(|(_, other, _)| other != holds) {
                // Kept for where it lies, so it may not speak for the chance of success.
                samples.push(inputs, if *holds { Sample::Holds } else { Sample::Untried });
            }
        }
        Ok(())
    }
}
