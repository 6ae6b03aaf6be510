//! Makes a whole agent: skills, then their values, then the model, the policy and the rules.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_env::migration;
use valuespace_env::robot::STILL;
use valuespace_gym::{ActionSpace, Env, Rng, VectorEnv, parallel_map, parallel_pair, stream};
use valuespace_nn::Learner;
use valuespace_skills::{Ppo, Samples, fit_critic, fit_outcome_values, new_outcome_net};

use super::curves::{self, Curves};
use super::schedule::Stage;
use super::strategies::{Explorer, StrategyTrainer};
use super::{Recipe, Step, probes};
use crate::agent::{Agent, SPACES, space_name};
use crate::attempt::Stopping;
use crate::catalogue::{SKILLS, SkillDef};
use crate::manifest::Provenance;
use crate::networks::{SkillNetworks, VALUE_HIDDEN, VALUE_WEIGHT_DECAY, ValueKind};
use crate::practice::Practice;
use crate::repertoire::Library;
use crate::rollouts::Rollouts;
use crate::starts::{SceneSource, Starts};
use crate::vocabulary::{Table, Vocabulary};

const ENVS_PER_SKILL: usize = 64;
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

#[derive(Serialize, Deserialize)]
pub(super) struct SkillTraining {
    starts: Starts,
    trainers: Vec<SkillTrainer>,
    /// These two are in the order of [`SPACES`]. A run that an earlier version began has only the
    /// standard table, and its skills.
    standard: [StrategyTrainer; 2],
    #[serde(deserialize_with = "migration::added")]
    furnished: Vec<StrategyTrainer>,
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
        let [standard, furnished] = Table::ALL.map(|table| {
            ValueKind::ALL
                .map(|_| StrategyTrainer::new(&Vocabulary::new(table, SKILLS.len(), &[]), rng))
        });
        Ok(Self { starts, trainers, standard, furnished: furnished.into() })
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

    /// Of reinforcement learning.
    pub fn steps(&self) -> usize {
        self.trainers.iter().map(|trainer| trainer.ppo.steps()).sum()
    }

    pub fn agent(&self, provenance: Provenance) -> Agent {
        let mut trained =
            self.standard.iter().chain(&self.furnished).map(StrategyTrainer::strategy);
        let strategies = SPACES.map(|_| trained.next().unwrap_or_default());
        Agent { library: self.library(), strategies, vision: None, provenance }
    }

    fn library(&self) -> Library {
        Library { built_in: self.skills(), own: Vec::new() }
    }

    fn strategies(&mut self) -> impl Iterator<Item = ((Table, ValueKind), &mut StrategyTrainer)> {
        SPACES.into_iter().zip(self.standard.iter_mut().chain(&mut self.furnished))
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
        let (library, source) = (self.library(), self.starts.source.clone());
        let mut strategies = self.strategies().filter(|(space, _)| space.1 == kind);
        strategies
            .try_for_each(|(space, it)| it.explore(&Explorer::new(&library, &source, space), step))
    }

    fn fit_strategies(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let (library, threads) = (self.library(), step.threads.div_ceil(SPACES.len()));
        let mut jobs = Vec::from_iter(self.strategies().enumerate());
        jobs.sort_by_key(|(_, ((table, _), _))| *table == Table::Standard);
        let mut losses = parallel_map(step.threads, jobs, |(index, ((table, kind), trainer))| {
            let losses = trainer.fit(
                &library.vocabulary(table, kind),
                Step { threads, ..step },
                &mut step.rng(index),
            );
            losses.map(|losses| (index, losses))
        })?;
        losses.sort_by_key(|&(index, _)| index);
        for (space, (_, [model, policy])) in SPACES.into_iter().zip(losses) {
            curves.extend(curves::MODEL_LOSS, &space_name(space), step.amount, model);
            curves.extend(curves::POLICY_LOSS, &space_name(space), step.amount, policy);
        }
        Ok(())
    }

    fn learn_rules(&mut self, step: Step) -> Result<()> {
        let (library, source) = (self.library(), self.starts.source.clone());
        let step_each = Step { threads: step.threads.div_ceil(SPACES.len()), ..step };
        let learned = parallel_map(step.threads, self.strategies(), |(space, trainer)| {
            trainer.learn_rules(&Explorer::new(&library, &source, space), step_each)
        });
        learned.map(drop)
    }
}
