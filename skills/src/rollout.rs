//! One round of experience, and generalised advantage estimation on it (Schulman et al., 2016).

use anyhow::Result;
use valuespace_gym::{Status, Step};
use valuespace_nn::Mlp;

/// Flat `[steps, envs, ..]` arrays.
#[derive(Default)]
pub(crate) struct Rollout {
    envs: usize,
    /// One step longer than the rest: it ends with where each env stands afterwards.
    pub observations: Vec<f32>,
    pub actions: Vec<f32>,
    pub log_probabilities: Vec<f32>,
    outcomes: Vec<(f32, Status)>,
    /// The true last observation of each episode that ran out of time.
    cut_short: Vec<f32>,
}

/// Both `[steps, envs]`.
pub(crate) struct Estimates {
    pub advantages: Vec<f32>,
    pub returns: Vec<f32>,
}

impl Rollout {
    pub fn new(envs: usize) -> Self {
        Self { envs, ..Self::default() }
    }

    pub fn record(&mut self, step: &Step) {
        self.outcomes.push((step.reward, step.status));
        if step.status == Status::Truncated {
            self.cut_short.extend(&step.observation);
        }
    }

    pub fn estimates(&self, critic: &Mlp, gamma: f32, lambda: f32) -> Result<Estimates> {
        let (values, last_values) =
            (critic.predict(&self.observations)?, critic.predict(&self.cut_short)?);
        let advantages = self.advantages(&values, last_values, gamma, lambda);
        let returns = advantages.iter().zip(values).map(|(advantage, value)| advantage + value);
        Ok(Estimates { returns: returns.collect(), advantages })
    }

    fn advantages(
        &self,
        values: &[f32],
        mut last_values: Vec<f32>,
        gamma: f32,
        lambda: f32,
    ) -> Vec<f32> {
        let mut advantages = vec![0.0; values.len()];
        for (now, &(reward, status)) in self.outcomes.iter().enumerate().rev() {
            let future = match status {
                Status::Running => values[now + self.envs] + lambda * advantages[now + self.envs],
                Status::Truncated => last_values.pop().expect("its observation was kept"),
                Status::Terminated => 0.0,
            };
            advantages[now] = reward + gamma * future - values[now];
        }
        advantages.truncate(self.outcomes.len());
        advantages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advantages_stop_at_an_end_and_see_past_a_time_limit() {
        use Status::{Running, Terminated, Truncated};
        let outcomes = vec![(0.0, Running), (1.0, Terminated), (0.0, Truncated), (0.0, Running)];
        let rollout = Rollout { outcomes, ..Rollout::new(1) };
        let advantages = rollout.advantages(&[0.0, 0.5, 1.0, 2.0, 8.0], vec![4.0], 0.5, 0.5);
        assert_eq!(advantages, [0.375, 0.5, 1.0, 2.0]);
    }
}
