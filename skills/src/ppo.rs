//! Proximal policy optimisation (Schulman et al., 2017) with generalised advantage estimation.
//!
//! Departures: action noise follows a schedule rather than being learned, and episodes start
//! where the [`Curriculum`] says.

use anyhow::{Result, ensure};
use candle_core::Tensor;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use valuespace_gym::{ActionSpace, Rng, Status, VectorEnv, parallel_pair};
use valuespace_nn::{Learner, Mlp, decayed, loss, matrix};

use crate::actor::{Actor, Exploration};
use crate::curriculum::{Curriculum, Lesson};
use crate::rollout::{Estimates, Rollout};
use crate::values::gather;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PpoConfig {
    /// The env steps over which the learning rate and the noise decay.
    pub total_steps: usize,
    pub hidden: Vec<usize>,
    /// Steps of each env between updates.
    pub rollout_steps: usize,
    pub epochs: usize,
    pub batch: usize,
    pub learning_rate: f32,
    pub gamma: f32,
    pub lambda: f32,
    pub clip: f32,
    /// The standard deviation of continuous actions, at the start and at the end.
    pub noise: [f32; 2],
    /// The weight of the penalty that keeps the policy exploring.
    pub exploration: f32,
}

impl Default for PpoConfig {
    fn default() -> Self {
        Self {
            total_steps: 500_000,
            hidden: vec![64, 64],
            rollout_steps: 32,
            epochs: 6,
            batch: 256,
            learning_rate: 1e-3,
            gamma: 0.97,
            lambda: 0.9,
            clip: 0.2,
            noise: [0.45, 0.15],
            exploration: 0.02,
        }
    }
}

/// What one call of [`Ppo::train`] saw of the full start distribution, with exploration noise on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    pub episodes: usize,
    pub successes: usize,
}

/// Everything that training carries from one call to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ppo {
    config: PpoConfig,
    space: ActionSpace,
    actor: Learner,
    critic: Learner,
    curriculum: Curriculum,
    steps: usize,
}

/// The episodes in progress.
struct Session {
    observations: Vec<Vec<f32>>,
    /// `None` until the env is reset.
    lessons: Vec<Option<Lesson>>,
    report: Report,
}

impl Ppo {
    pub fn new(config: PpoConfig, inputs: usize, space: ActionSpace, rng: &mut Rng) -> Self {
        let (ActionSpace::Continuous(outputs) | ActionSpace::Discrete(outputs)) = space;
        let nets = [outputs, 1].map(|outputs| Mlp::new(inputs, &config.hidden, outputs, rng));
        Self::of_networks(config, nets, space)
    }

    /// With an actor and a critic of any shape.
    pub fn of_networks(config: PpoConfig, networks: [Mlp; 2], space: ActionSpace) -> Self {
        let [actor, critic] = networks.map(Learner::new);
        Self { config, space, actor, critic, curriculum: Curriculum::default(), steps: 0 }
    }

    pub fn actor(&self) -> Actor {
        Actor { net: self.actor.net.clone(), space: self.space }
    }

    /// Maps an observation to its discounted return.
    pub fn critic(&self) -> &Mlp {
        &self.critic.net
    }

    pub fn curriculum(&self) -> &Curriculum {
        &self.curriculum
    }

    pub fn config(&self) -> &PpoConfig {
        &self.config
    }

    /// The env steps taken so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Starts new episodes in `envs` and learns until `steps` env steps have been taken in all.
    pub fn train(&mut self, envs: &mut VectorEnv, steps: usize, rng: &mut Rng) -> Result<Report> {
        self.actor.net.ensure_shape(envs.observation_space().size(), self.actor.net.outputs())?;
        ensure!(
            envs.action_space() == self.space,
            "expected actions in {:?}, got {:?}",
            self.space,
            envs.action_space()
        );
        let mut session = Session {
            observations: vec![Vec::new(); envs.size()],
            lessons: vec![None; envs.size()],
            report: Report::default(),
        };
        while self.steps < steps {
            let progress = (self.steps as f32 / self.config.total_steps as f32).min(1.0);
            let [first, last] = self.config.noise;
            let exploration =
                Exploration { space: self.space, noise: first + (last - first) * progress };
            let rollout = self.collect(envs, &mut session, exploration, rng)?;
            self.learn(
                &rollout,
                envs.threads(),
                exploration,
                decayed(self.config.learning_rate, progress),
                rng,
            )?;
            self.steps += rollout.log_probabilities.len();
        }
        Ok(session.report)
    }

    fn collect(
        &mut self,
        envs: &mut VectorEnv,
        session: &mut Session,
        exploration: Exploration,
        rng: &mut Rng,
    ) -> Result<Rollout> {
        let mut rollout = Rollout::new(envs.size());
        for _ in 0..self.config.rollout_steps {
            self.begin_episodes(envs, session, rng)?;
            let observations = session.observations.concat();
            let mut actions = Vec::new();
            for outputs in self.actor.net.predict(&observations)?.chunks(self.actor.net.outputs()) {
                let draw = exploration.draw(outputs, rng)?;
                rollout.actions.extend(draw.encoded);
                rollout.log_probabilities.push(draw.log_probability);
                actions.push(draw.action);
            }
            rollout.observations.extend(observations);
            for (env, step) in envs.step(actions)?.into_iter().enumerate() {
                rollout.record(&step);
                if let Some(lesson) =
                    session.lessons[env].take_if(|_| step.status != Status::Running)
                {
                    let succeeded = step.reward > 0.0;
                    self.curriculum.record(lesson, succeeded, rng);
                    session.report.episodes += usize::from(lesson.is_full_start());
                    session.report.successes += usize::from(lesson.is_full_start() && succeeded);
                }
                session.observations[env] = step.observation;
            }
        }
        rollout.observations.extend(session.observations.concat());
        Ok(rollout)
    }

    fn begin_episodes(
        &mut self,
        envs: &mut VectorEnv,
        session: &mut Session,
        rng: &mut Rng,
    ) -> Result<()> {
        let idle: Vec<usize> =
            (0..envs.size()).filter(|&env| session.lessons[env].is_none()).collect();
        let mut starts = vec![None; envs.size()];
        for &env in &idle {
            let lesson = self.curriculum.draw(envs.has_graded_starts(), rng);
            (session.lessons[env], starts[env]) = (Some(lesson), Some(lesson.start()));
        }
        for (env, observation) in idle.into_iter().zip(envs.reset(&starts)?) {
            session.observations[env] = observation;
        }
        Ok(())
    }

    /// The actor and the critic learn apart, so with a second thread they do it at once.
    fn learn(
        &mut self,
        rollout: &Rollout,
        threads: usize,
        exploration: Exploration,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<()> {
        let PpoConfig { gamma, lambda, clip, exploration: penalty_weight, .. } = self.config;
        let Estimates { advantages, returns } =
            rollout.estimates(&self.critic.net, gamma, lambda)?;
        let advantages = standardised(&advantages);
        let (inputs, outputs) = (self.actor.net.inputs(), self.actor.net.outputs());
        let actor_loss = |out: &Tensor, batch: &[usize]| {
            let tensor = |values, width| matrix(gather(values, width, batch), width);
            let (log_probabilities, penalty) =
                exploration.score(out, &tensor(&rollout.actions, outputs)?)?;
            let ratios = (log_probabilities - tensor(&rollout.log_probabilities, 1)?)?.exp()?;
            clipped_loss(&ratios, &tensor(&advantages, 1)?, clip)?
                + (penalty * f64::from(penalty_weight))?
        };
        let critic_loss =
            |out: &Tensor, batch: &[usize]| loss::squared_error(out, gather(&returns, 1, batch));

        let shuffled = |_| {
            let mut order: Vec<usize> = (0..returns.len()).collect();
            order.shuffle(rng);
            order
        };
        let epochs: Vec<_> = (0..self.config.epochs).map(shuffled).collect();
        let fit = |learner: &mut Learner, loss: Loss| {
            epochs.iter().flat_map(|order| order.chunks(self.config.batch)).try_for_each(|batch| {
                let observations = gather(&rollout.observations, inputs, batch);
                learner.update(observations, rate, |out| loss(out, batch)).map(drop)
            })
        };
        parallel_pair(
            threads,
            || fit(&mut self.actor, &actor_loss),
            || fit(&mut self.critic, &critic_loss),
        )?;
        Ok(())
    }
}

/// Of a network's outputs for some rows of a rollout.
type Loss<'a> = &'a dyn Fn(&Tensor, &[usize]) -> candle_core::Result<Tensor>;

fn standardised(values: &[f32]) -> Vec<f32> {
    let count = values.len() as f32;
    let mean = values.iter().sum::<f32>() / count;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt();
    values.iter().map(|value| (value - mean) / (deviation + 1e-4)).collect()
}

/// Minus the mean of `min(r·A, clip(r)·A)`.
fn clipped_loss(ratios: &Tensor, advantages: &Tensor, clip: f32) -> candle_core::Result<Tensor> {
    let clipped = (ratios.clamp(1.0 - clip, 1.0 + clip)? * advantages)?;
    (ratios * advantages)?.minimum(&clipped)?.mean_all()?.neg()
}

#[cfg(test)]
mod tests {
    use valuespace_gym::{Action, Chain, Env, stream};

    use super::*;

    #[test]
    fn the_clipped_loss_matches_a_hand_computed_case() {
        let column = |values: [f32; 3]| matrix(values.to_vec(), 1).unwrap();
        let loss = clipped_loss(&column([1.5, 0.5, 1.5]), &column([1.0, -1.0, -1.0]), 0.2).unwrap();
        assert!((loss.to_scalar::<f32>().unwrap() + (1.2 - 0.8 - 1.5) / 3.0).abs() < 1e-6);
    }

    fn trained_on_chain(threads: usize) -> Ppo {
        // Three steps reach the exit from only half of the cells.
        let envs = (0..16).map(|_| Box::new(Chain::new(6, 3)) as Box<dyn Env>);
        let mut envs = VectorEnv::new(envs.collect(), threads).unwrap();
        let mut rng = stream(0, "ppo", 0);
        let config =
            PpoConfig { total_steps: 40_000, gamma: 0.9, hidden: vec![32], ..Default::default() };
        let mut ppo = Ppo::new(config, 6, envs.action_space(), &mut rng);
        ppo.train(&mut envs, 40_000, &mut rng).unwrap();
        ppo
    }

    #[test]
    fn a_discrete_chain_is_solved_and_its_time_limit_is_not_learned_as_an_end() {
        let ppo = trained_on_chain(1);
        for cell in 0..6 {
            let observation = Chain::new(6, 3).observation_at(cell);
            assert_eq!(ppo.actor().act(&observation).unwrap(), Action::Discrete(1));
            let (value, exact) =
                (ppo.critic().predict(&observation).unwrap()[0], 0.9f32.powi(5 - cell as i32));
            assert!((value - exact).abs() < 0.02, "cell {cell}: {value} is not {exact}");
        }
        assert_eq!(trained_on_chain(3), ppo);
    }
}
