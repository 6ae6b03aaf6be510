//! One check for every implementation of [`Env`].

use anyhow::{Context, Result, ensure};

use crate::{Action, ActionSpace, Env, Start, Status, Step, stream};

const STEPS: usize = 200;

/// Checks that `env` repeats under a seed, stays in its space, refuses bad actions without
/// effect, refuses steps after the end, and continues exactly from its snapshots.
pub fn check_contract(env: &mut dyn Env) -> Result<()> {
    for seed in [0, u64::MAX] {
        env.reset(Start::seeded(seed))?;
        let first = wander(env)?;
        env.reset(Start::seeded(seed))?;
        for action in bad_actions(env.action_space()) {
            ensure!(env.step(&action).is_err(), "the env accepted {action:?}");
        }
        ensure!(
            wander(env)? == first,
            "seed {seed} does not repeat, or a refused action had an effect"
        );
    }
    let observation = env.reset(Start::seeded(1))?;
    if let Some(snapshot) = env.snapshot()? {
        let first = wander(env)?;
        ensure!(env.restore(&snapshot)? == observation, "restore gives another observation");
        ensure!(wander(env)? == first, "a restored env continues differently");
    }
    Ok(())
}

/// Takes the same random actions on every call, through as many episodes as that needs.
fn wander(env: &mut dyn Env) -> Result<Vec<Step>> {
    let (space, mut rng) = (env.observation_space(), stream(0, "contract", 0));
    let mut steps = Vec::new();
    for _ in 0..STEPS {
        let action = env.action_space().sample(&mut rng);
        let step = env.step(&action)?;
        space.check(&step.observation).context("after a step")?;
        ensure!(step.reward.is_finite(), "the reward is {}", step.reward);
        if step.status != Status::Running {
            ensure!(env.step(&action).is_err(), "the env stepped after its episode ended");
            space.check(&env.reset(Start::UNSEEDED)?).context("after a reset")?;
        }
        steps.push(step);
    }
    Ok(steps)
}

fn bad_actions(space: ActionSpace) -> Vec<Action> {
    match space {
        ActionSpace::Continuous(size) => vec![
            Action::Continuous(vec![f32::NAN; size]),
            Action::Continuous(vec![1.0; size + 1]),
            Action::Discrete(0),
        ],
        ActionSpace::Discrete(count) => {
            vec![Action::Discrete(count), Action::Continuous(vec![0.0])]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, Chain};

    struct IgnoresSeeds(Chain);

    impl Env for IgnoresSeeds {
        fn observation_space(&self) -> Bounds {
            self.0.observation_space()
        }
        fn action_space(&self) -> ActionSpace {
            self.0.action_space()
        }
        fn reset(&mut self, _: Start) -> Result<Vec<f32>> {
            self.0.reset(Start::UNSEEDED)
        }
        fn step(&mut self, action: &Action) -> Result<Step> {
            self.0.step(action)
        }
    }

    #[test]
    fn a_sound_env_passes_and_one_that_ignores_seeds_fails() {
        check_contract(&mut Chain::new(5, 8)).unwrap();
        let error = check_contract(&mut IgnoresSeeds(Chain::new(5, 8))).unwrap_err();
        assert!(error.to_string().contains("does not repeat"));
    }
}
