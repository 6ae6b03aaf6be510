//! Value spaces over users' envs: outcomes with sharp edges.

use std::sync::Arc;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use valuespace::agent::PlannerKind;
use valuespace::compose::{Budget, Ending, Skill, State, ValueSpace};
use valuespace::gym::{Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step};
use valuespace::planners::Verdict;

/// Where it is, where its target is, and four numbers that mean nothing.
#[derive(Clone, Copy, Default)]
struct Plane([f32; 8]);

impl Env for Plane {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(8, f32::NEG_INFINITY, f32::INFINITY)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Continuous(2)
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        let rng = &mut Rng::seed_from_u64(start.seed.unwrap_or(0));
        self.0 = [(); 8].map(|()| rng.random_range(-1.0..1.0));
        Ok(self.0.to_vec())
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        let [x, y] = action.continuous()?;
        (self.0[0], self.0[1]) =
            ((self.0[0] + x).clamp(-2.0, 2.0), (self.0[1] + y).clamp(-2.0, 2.0));
        Ok(Step { observation: self.0.to_vec(), reward: 0.0, status: Status::Running })
    }
}

type Check = fn(&[f32]) -> bool;
type Motion = fn(&[f32]) -> [f32; 2];

fn skill(name: &str, motion: Motion, check: Check) -> Skill {
    Skill {
        name: name.into(),
        policy: Arc::new(move |it| Ok(Action::Continuous(motion(it).to_vec()))),
        value: None,
        success: Some(Arc::new(move |it| Ok(check(it)))),
        max_steps: 400,
    }
}

/// The successes and the false claims in 200 episodes.
fn score(motion: Motion, check: Check) -> (usize, usize) {
    let away = skill("away", |_| [-0.1, 0.0], |it| it[0] < -1.2);
    let mut space = ValueSpace::new(vec![skill("go", motion, check), away], None).unwrap();
    let (env, brief) = (&mut Plane::default(), Budget { runs: 300, updates: 200, seed: 0 });
    space.learn_values(env, Budget::default(), &mut |_, _| Ok(())).unwrap();
    space.learn(env, State::Values, brief, &mut |_, _| Ok(())).unwrap();
    let play = |seed| space.run(env, &["go".into()], PlannerKind::Mpc, seed, 10).unwrap();
    let (won, lost): (Vec<_>, Vec<_>) = (0..200).map(play).partition(|it| it.success);
    (won.len(), lost.iter().filter(|it| it.ending == Ending::Halted(Verdict::Done)).count())
}

fn to_target(it: &[f32], speed: f32) -> [f32; 2] {
    let (x, y) = (it[2] - it[0], it[3] - it[1]);
    [x, y].map(|part| part * (speed / x.hypot(y)).min(1.0))
}

#[test]
fn an_outcome_with_a_sharp_edge_is_reached_before_it_is_claimed() {
    let cases: [(_, Motion, Check); 6] = [
        ("a threshold, crept over", |_| [0.01, 0.0], |it| it[0] > 0.5),
        ("a threshold, halted at", |it| [0.05 * f32::from(it[0] <= 0.5), 0.0], |it| it[0] > 0.5),
        (
            "a band, passed through",
            |it| [0.02 * (1.0 - 2.0 * f32::from(it[0] > 1.5)), 0.0],
            |it| (1.1..1.2).contains(&it[0]),
        ),
        ("a disc", |it| to_target(it, 0.02), |it| (it[0] - it[2]).hypot(it[1] - it[3]) < 0.1),
        (
            "a small disc",
            |it| to_target(it, 0.02),
            |it| (it[0] - it[2]).hypot(it[1] - it[3]) < 0.03,
        ),
        (
            "a limit, neared ever more slowly",
            |it| [0.1 * (it[2] - it[0]), 0.0],
            |it| (it[0] - it[2]).abs() < 0.05,
        ),
    ];
    let scores = cases.map(|(name, motion, check)| (name, score(motion, check)));
    println!("{scores:?}");
    let is_good = |&(_, (successes, false_claims)): &_| successes >= 192 && false_claims <= 2;
    assert!(scores.iter().all(is_good), "{scores:?}");
}
