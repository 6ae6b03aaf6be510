//! Makes a whole agent: skills, then their values, then the model, the policy and the rules.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_agent::{Strategy, StrategyLearner, explore};
use valuespace_env::robot::STILL;
use valuespace_env::{Ending, Tabletop};
use valuespace_gym::{
    ActionSpace, Env, Rng, Start, VectorEnv, parallel_map, parallel_pair, stream,
};
use valuespace_nn::Learner;
use valuespace_planners::{Experience, Trajectory};
use valuespace_skills::{Ppo, Samples, fit_critic, fit_outcome_values, new_outcome_net};
use valuespace_symbolic::Theory;

use super::curves::{self, Curves};
use super::schedule::Stage;
use super::{Recipe, Step, probes};
use crate::catalogue::{SKILLS, SkillDef, schemas};
use crate::practice::Practice;
use crate::repertoire::{Repertoire, SkillNetworks};
use crate::rollouts::{Rollouts, Stopping};
use crate::starts::{SceneSource, Starts};
use crate::{Agent, Provenance, ValueKind, theory};

const ENVS_PER_SKILL: usize = 64;
const VALUE_HIDDEN: [usize; 2] = [128, 128];
/// Failures are rare, and without this a value network learns each by heart.
const VALUE_WEIGHT_DECAY: f32 = 0.2;
/// The skill runs in one episode of exploration.
pub const TRAJECTORY_LENGTH: usize = 14;
/// The share of chain runs that also leave a state from their middle, as an interruption would.
const INTERRUPTED_SHARE: f64 = 0.2;

/// One skill while it learns.
#[derive(Serialize, Deserialize)]
struct SkillTrainer {
    ppo: Ppo,
    outcome: Learner,
    /// The RL critic, once RL is over and it goes on learning from `samples`.
    critic: Option<Learner>,
    samples: Samples,
}

/// What plans over one kind of value, while it learns.
#[derive(Serialize, Deserialize)]
struct StrategyTrainer {
    trajectories: Vec<Trajectory>,
    learner: StrategyLearner,
    theory: Option<Arc<Theory>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SkillTraining {
    starts: Starts,
    trainers: Vec<SkillTrainer>,
    strategies: [StrategyTrainer; 2],
}

impl SkillTraining {
    pub fn new(recipe: &Recipe, source: SceneSource, rng: &mut Rng) -> Result<Self> {
        let starts = Starts::new(source);
        // Scenes in which some skill is never possible are refused now, not minutes in.
        for skill in &SKILLS {
            starts.draw(skill.outcome, &mut stream(recipe.seed, "trial start", 0))?;
        }
        let trainer = |skill: &SkillDef| {
            let config = skill.ppo_config((skill.training_steps as f32 * recipe.effort) as usize);
            SkillTrainer {
                ppo: Ppo::new(
                    config,
                    skill.input_size(),
                    ActionSpace::Continuous(STILL.len()),
                    rng,
                ),
                outcome: Learner::new(new_outcome_net(skill.input_size(), &VALUE_HIDDEN, rng))
                    .with_weight_decay(VALUE_WEIGHT_DECAY),
                critic: None,
                samples: Samples::default(),
            }
        };
        let trainers = SKILLS.iter().map(trainer).collect();
        let strategies = ValueKind::ALL.map(|_| StrategyTrainer {
            trajectories: Vec::new(),
            learner: StrategyLearner::new(&schemas(), 0, rng),
            theory: None,
        });
        Ok(Self { starts, trainers, strategies })
    }

    pub fn advance(&mut self, stage: Stage, step: Step, curves: &mut Curves) -> Result<()> {
        match stage {
            Stage::Practise => self.practise(step, curves),
            Stage::Probe(stopping) => self.probe(step, stopping),
            Stage::FitValues => self.fit_values(step, curves),
            Stage::Explore(kind) => self.explore(step, kind),
            Stage::FitStrategists => self.fit_strategies(step, curves),
            Stage::LearnRules => self.learn_rules(step),
            Stage::See => unreachable!("perception has a run of its own"),
        }
    }

    /// For a checkpoint of version 1, whose policies have fewer inputs.
    pub fn upgrade_policies(&mut self) {
        self.strategies.iter_mut().for_each(|it| it.learner.upgrade(&schemas()));
    }

    /// Of reinforcement learning.
    pub fn steps(&self) -> usize {
        self.trainers.iter().map(|trainer| trainer.ppo.steps()).sum()
    }

    pub fn agent(&self, provenance: Provenance) -> Agent {
        let strategy =
            |it: &StrategyTrainer| Strategy { theory: it.theory.clone(), ..it.learner.strategy() };
        let strategies = self.strategies.iter().map(strategy).collect();
        Agent { skills: self.skills(), strategies, vision: None, provenance }
    }

    fn skills(&self) -> Arc<[SkillNetworks]> {
        let skill = |trainer: &SkillTrainer| SkillNetworks {
            actor: trainer.ppo.actor(),
            outcome: trainer.outcome.net.clone(),
            critic: trainer
                .critic
                .as_ref()
                .map_or(trainer.ppo.critic(), |critic| &critic.net)
                .clone(),
        };
        self.trainers.iter().map(skill).collect()
    }

    /// Some RL for every skill, then random chains to renew the pool of hand-off states.
    fn practise(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let starts = Arc::new(self.starts.clone());
        let mut jobs: Vec<_> = self.trainers.iter_mut().enumerate().collect();
        jobs.sort_by_key(|&(index, _)| Reverse(SKILLS[index].training_steps));
        let all_steps: usize = SKILLS.iter().map(|skill| skill.training_steps).sum();
        let reports = parallel_map(step.threads, jobs, |(index, SkillTrainer { ppo, .. })| {
            let envs = (0..ENVS_PER_SKILL)
                .map(|_| Box::new(Practice::among(&SKILLS[index], starts.clone())) as Box<dyn Env>);
            // With more threads than skills, the long skills step their envs on several.
            let mut envs = VectorEnv::new(
                envs.collect(),
                step.threads * SKILLS[index].training_steps / all_steps,
            )?;
            let report = ppo.train(
                &mut envs,
                (ppo.config().total_steps as f32 * step.progress) as usize,
                &mut step.rng(index),
            )?;
            Ok((index, ppo.steps(), report))
        })?;
        for (index, steps, report) in reports.into_iter().filter(|(.., report)| report.episodes > 0)
        {
            curves.add(
                curves::SKILL_REWARD,
                SKILLS[index].name,
                steps,
                report.successes as f32 / report.episodes as f32,
            );
        }
        let rollouts = Rollouts { skills: &self.skills(), stopping: Stopping::Truth };
        let chains = step.map(SKILLS.len()..SKILLS.len() + step.amount, |rng| {
            rollouts.chain(starts.source.draw(rng)?, INTERRUPTED_SHARE, rng)
        })?;
        self.starts.add(chains.into_iter().flatten());
        Ok(())
    }

    fn probe(&mut self, step: Step, stopping: Stopping) -> Result<()> {
        let rollouts = Rollouts { skills: &self.skills(), stopping };
        for samples in step.map(0..step.amount, |rng| {
            probes::along_chain(rollouts, self.starts.source.draw(rng)?, rng)
        })? {
            self.trainers
                .iter_mut()
                .zip(samples)
                .for_each(|(trainer, samples)| trainer.samples.append(samples));
        }
        Ok(())
    }

    fn fit_values(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let threads_each = step.threads.div_ceil(SKILLS.len());
        let fit = |(index, SkillTrainer { ppo, outcome, critic, samples }): (
            usize,
            &mut SkillTrainer,
        )| {
            let critic = critic.get_or_insert_with(|| Learner::new(ppo.critic().clone()));
            let (gamma, updates, rate) = (ppo.config().gamma, step.amount, step.rate());
            let [first, second] = &mut [0, 1].map(|job| step.rng(2 * index + job));
            let [_, loss] = parallel_pair(
                threads_each,
                || fit_critic(critic, samples, gamma, updates, rate, first),
                || fit_outcome_values(outcome, samples, updates, rate, second),
            )?;
            Ok(loss)
        };
        let losses = parallel_map(step.threads, self.trainers.iter_mut().enumerate(), fit)?;
        for (skill, loss) in SKILLS.iter().zip(losses) {
            curves.extend(curves::VALUE_LOSS, skill.name, step.amount, loss);
        }
        Ok(())
    }

    fn explore(&mut self, step: Step, kind: ValueKind) -> Result<()> {
        // The values are final now, and their samples are most of a checkpoint.
        self.trainers.iter_mut().for_each(|trainer| trainer.samples = Samples::default());
        let trajectories = trajectories(&self.skills(), &self.starts.source, kind, step)?;
        self.strategies[kind as usize].trajectories.extend(trajectories);
        Ok(())
    }

    fn fit_strategies(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let losses = parallel_map(
            step.threads,
            self.strategies.iter_mut().enumerate(),
            |(index, StrategyTrainer { trajectories, learner, .. })| {
                let experience = Experience::new(&schemas(), 0, trajectories)?;
                let (threads, rng) =
                    (step.threads.div_ceil(ValueKind::ALL.len()), &mut step.rng(index));
                learner.fit(&experience, step.amount, step.rate(), threads, rng)
            },
        )?;
        for (kind, [model, policy]) in ValueKind::ALL.iter().zip(losses) {
            curves.extend(curves::MODEL_LOSS, kind.name(), step.amount, model);
            curves.extend(curves::POLICY_LOSS, kind.name(), step.amount, policy);
        }
        Ok(())
    }

    fn learn_rules(&mut self, step: Step) -> Result<()> {
        let (skills, source) = (self.skills(), &self.starts.source);
        let jobs = ValueKind::ALL.into_iter().zip(&mut self.strategies);
        let step_each = Step { threads: step.threads.div_ceil(ValueKind::ALL.len()), ..step };
        parallel_map(step.threads, jobs, |(kind, strategy)| {
            let skills = |blocks| Repertoire::new(skills.clone(), kind, blocks);
            let trajectories = step_each
                .map(0..step.amount, |rng| theory::trajectory(source.draw(rng)?, &skills, rng))?;
            let theory = theory::learn(&trajectories, &skills, &mut step.rng(step.amount))?;
            strategy.theory = Some(theory.into());
            Ok(())
        })
        .map(drop)
    }
}

/// Random skills, chosen and stopped by one kind of value, with no help from the simulator.
pub(super) fn trajectories(
    skills: &Arc<[SkillNetworks]>,
    source: &SceneSource,
    kind: ValueKind,
    step: Step,
) -> Result<Vec<Trajectory>> {
    step.map(0..step.amount, |rng| {
        let scenario = source.draw_scenario(rng)?;
        let repertoire = Repertoire::new(skills.clone(), kind, scenario.block_names())?;
        let mut tabletop = Tabletop::new(scenario, Ending::Never, rng.random())?;
        let observation = tabletop.reset(Start::seeded(rng.random()))?;
        let skills = Box::new(repertoire.clone());
        Ok(explore(tabletop, observation, skills, TRAJECTORY_LENGTH, rng)?.snapped(&repertoire))
    })
}
