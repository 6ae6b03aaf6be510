//! Skills over typed objects from Rust: `cargo run --release --example own_objects`.
//!
//! Each lamp must be plugged in before it lights. What is learned among three serves twenty.

use anyhow::{Result, ensure};
use valuespace::compose::{
    Budget, Domain, Object, PlannerKind, Scope, SkillSchema, State, ValueSpace,
};
use valuespace::gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};
use valuespace::vfs::GroundedSkill;

const EPISODES: u64 = 20;

/// For each lamp, whether it is plugged in and whether it is lit. An action sets one of those.
struct Lamps(Vec<f32>);

impl Env for Lamps {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.0.len(), 0.0, 1.0)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Discrete(self.0.len())
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        for (index, lamp) in self.0.chunks_mut(2).enumerate() {
            lamp.copy_from_slice(&[(start.seed.unwrap_or(0) >> index & 1) as f32, 0.0]);
        }
        Ok(self.0.clone())
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let entry = action.discrete(self.0.len())?;
        self.0[entry] = if entry % 2 == 0 { 1.0 } else { self.0[entry - 1] };
        Ok(Step { observation: self.0.clone(), reward: 0.0, status: Status::Running })
    }
}

#[derive(Clone)]
struct LampSkills;

fn entry(skill: &GroundedSkill) -> usize {
    2 * skill.arguments[0] + skill.schema
}

impl Domain for LampSkills {
    fn schemas(&self) -> Vec<SkillSchema> {
        ["plug", "light"].map(|name| SkillSchema::checked(name, &["lamp"], 2)).into()
    }

    fn objects(&mut self, observation: &[f32]) -> Result<Vec<Object>> {
        let lamp = |(index, features): (usize, &[f32])| Object {
            name: format!("lamp{index}"),
            kind: "lamp".into(),
            features: features.into(),
            position: Vec::new(),
        };
        Ok(observation.chunks(2).enumerate().map(lamp).collect())
    }

    fn act(&mut self, skill: &GroundedSkill, _: &[f32]) -> Result<Action> {
        Ok(Action::Discrete(entry(skill)))
    }

    fn holds(&mut self, skill: &GroundedSkill, observation: &[f32]) -> Result<bool> {
        Ok(observation[entry(skill)] == 1.0)
    }
}

fn main() -> Result<()> {
    let lamps = |count: usize| Lamps(vec![0.0; 2 * count]);
    let (mut space, budget) =
        (ValueSpace::of(LampSkills)?, Budget { runs: 600, ..Budget::default() });
    let (mut first, mut second) = (lamps(3), lamps(3));
    space.train_in(
        vec![&mut first, &mut second],
        Scope::All(State::Values),
        budget,
        &mut |_, _| Ok(()),
    )?;
    println!("{}\n", space.report()?);
    for planner in PlannerKind::ALL {
        let play = |seed| space.run(&mut lamps(20), &["light(all)".into()], planner, seed, 50);
        let rollouts = (0..EPISODES).map(play).collect::<Result<Vec<_>>>()?;
        let successes = rollouts.iter().filter(|rollout| rollout.success).count() as u64;
        println!("{}: {successes} of {EPISODES} episodes lit all 20 lamps", planner.name());
        ensure!(successes == EPISODES, "`{}` failed", planner.name());
    }
    Ok(())
}

#[test]
fn every_planner_lights_twenty_lamps_after_learning_with_three() {
    main().unwrap();
}
