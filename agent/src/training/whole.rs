//! Makes a whole agent: skills, then their values, then the model, the policy and the rules.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_env::robot::STILL;
use valuespace_env::{Ending, Tabletop};
use valuespace_gym::{ActionSpace, Env, Rng, VectorEnv, parallel_map, parallel_pair, stream};
use valuespace_nn::Learner;
use valuespace_planners::{Experience, Strategy, StrategyLearner, Theory, Walk, explore};
use valuespace_skills::{Ppo, Samples, fit_critic, fit_outcome_values, new_outcome_net};
use valuespace_vfs::SkillEnv;

use super::curves::{self, Curves};
use super::schedule::Stage;
use super::{Recipe, Step, probes};
use crate::catalogue::{SKILLS, SkillDef, families};
use crate::practice::Practice;
use crate::rehearsal::{Rehearsal, Stopping};
use crate::repertoire::{Repertoire, Skill};
use crate::starts::{SceneSource, Starts};
use crate::{Agent, Provenance, ValueKind, theory};

const ENVS_PER_SKILL: usize = 64;
const VALUE_HIDDEN: [usize; 2] = [128, 128];
/// Failures are rare, and without this a value network learns each by heart.
const VALUE_WEIGHT_DECAY: f32 = 0.2;
/// The skill runs in one episode of exploration.
pub const WALK_LENGTH: usize = 14;
/// The share of chain runs that also leave a state from their middle, as an interruption would.
const INTERRUPTED_SHARE: f64 = 0.2;

/// One skill while it learns.
#[derive(Serialize, Deserialize)]
struct Pupil {
    ppo: Ppo,
    outcome: Learner,
    /// The RL critic, once RL is over and it goes on learning from `samples`.
    critic: Option<Learner>,
    samples: Samples,
}

/// What plans over one kind of value, while it learns.
#[derive(Serialize, Deserialize)]
struct Strategist {
    walks: Vec<Walk>,
    learner: StrategyLearner,
    theory: Option<Arc<Theory>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Whole {
    starts: Starts,
    pupils: Vec<Pupil>,
    strategists: [Strategist; 2],
}

impl Whole {
    pub fn new(recipe: &Recipe, source: SceneSource, rng: &mut Rng) -> Result<Self> {
        let starts = Starts::new(source);
        // Scenes in which some skill is never possible are refused now, not minutes in.
        for skill in &SKILLS {
            starts.draw(skill.outcome, &mut stream(recipe.seed, "trial start", 0))?;
        }
        let pupil = |skill: &SkillDef| {
            let config = skill.ppo_config((skill.training_steps as f32 * recipe.effort) as usize);
            Pupil {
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
        let pupils = SKILLS.iter().map(pupil).collect();
        let strategists = ValueKind::ALL.map(|_| Strategist {
            walks: Vec::new(),
            learner: StrategyLearner::new(&families(), 0, rng),
            theory: None,
        });
        Ok(Self { starts, pupils, strategists })
    }

    pub fn advance(&mut self, stage: Stage, step: Step, curves: &mut Curves) -> Result<()> {
        match stage {
            Stage::Practise => self.practise(step, curves),
            Stage::Probe(stopping) => self.probe(step, stopping),
            Stage::FitValues => self.fit_values(step, curves),
            Stage::Explore(kind) => self.explore(step, kind),
            Stage::FitStrategists => self.fit_strategists(step, curves),
            Stage::LearnRules => self.learn_rules(step),
            Stage::See => unreachable!("perception has a run of its own"),
        }
    }

    /// For a checkpoint of version 1, whose policies have fewer inputs.
    pub fn upgrade_policies(&mut self) {
        self.strategists.iter_mut().for_each(|it| it.learner.upgrade(&families()));
    }

    /// Of reinforcement learning.
    pub fn steps(&self) -> usize {
        self.pupils.iter().map(|pupil| pupil.ppo.steps()).sum()
    }

    pub fn agent(&self, provenance: Provenance) -> Agent {
        let strategy =
            |it: &Strategist| Strategy { theory: it.theory.clone(), ..it.learner.strategy() };
        let strategies = self.strategists.iter().map(strategy).collect();
        Agent { skills: self.skills(), strategies, vision: None, provenance }
    }

    fn skills(&self) -> Arc<[Skill]> {
        let skill = |pupil: &Pupil| Skill {
            actor: pupil.ppo.actor(),
            outcome: pupil.outcome.net.clone(),
            critic: pupil.critic.as_ref().map_or(pupil.ppo.critic(), |critic| &critic.net).clone(),
        };
        self.pupils.iter().map(skill).collect()
    }

    /// Some RL for every skill, then random chains to renew the pool of hand-off states.
    fn practise(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let starts = Arc::new(self.starts.clone());
        let mut jobs: Vec<_> = self.pupils.iter_mut().enumerate().collect();
        jobs.sort_by_key(|&(index, _)| Reverse(SKILLS[index].training_steps));
        let all_steps: usize = SKILLS.iter().map(|skill| skill.training_steps).sum();
        let reports = parallel_map(step.threads, jobs, |(index, Pupil { ppo, .. })| {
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
        let rehearsal = Rehearsal { skills: &self.skills(), stopping: Stopping::Truth };
        let chains = step.map(SKILLS.len()..SKILLS.len() + step.amount, |rng| {
            rehearsal.chain(starts.source.draw(rng)?, INTERRUPTED_SHARE, rng)
        })?;
        self.starts.add(chains.into_iter().flatten());
        Ok(())
    }

    fn probe(&mut self, step: Step, stopping: Stopping) -> Result<()> {
        let rehearsal = Rehearsal { skills: &self.skills(), stopping };
        for samples in step.map(0..step.amount, |rng| {
            probes::along_chain(rehearsal, self.starts.source.draw(rng)?, rng)
        })? {
            self.pupils
                .iter_mut()
                .zip(samples)
                .for_each(|(pupil, samples)| pupil.samples.append(samples));
        }
        Ok(())
    }

    fn fit_values(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let threads_each = step.threads.div_ceil(SKILLS.len());
        let fit = |(index, Pupil { ppo, outcome, critic, samples }): (usize, &mut Pupil)| {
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
        let losses = parallel_map(step.threads, self.pupils.iter_mut().enumerate(), fit)?;
        for (skill, loss) in SKILLS.iter().zip(losses) {
            curves.extend(curves::VALUE_LOSS, skill.name, step.amount, loss);
        }
        Ok(())
    }

    fn explore(&mut self, step: Step, kind: ValueKind) -> Result<()> {
        // The values are final now, and their samples are most of a checkpoint.
        self.pupils.iter_mut().for_each(|pupil| pupil.samples = Samples::default());
        let walks = walks(&self.skills(), &self.starts.source, kind, step)?;
        self.strategists[kind as usize].walks.extend(walks);
        Ok(())
    }

    fn fit_strategists(&mut self, step: Step, curves: &mut Curves) -> Result<()> {
        let losses = parallel_map(
            step.threads,
            self.strategists.iter_mut().enumerate(),
            |(index, Strategist { walks, learner, .. })| {
                let experience = Experience::new(&families(), 0, walks)?;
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
        let jobs = ValueKind::ALL.into_iter().zip(&mut self.strategists);
        let step_each = Step { threads: step.threads.div_ceil(ValueKind::ALL.len()), ..step };
        parallel_map(step.threads, jobs, |(kind, strategist)| {
            let skills = |blocks| Repertoire::new(skills.clone(), kind, blocks);
            let walks = step_each
                .map(0..step.amount, |rng| theory::walk(source.draw(rng)?, &skills, rng))?;
            let theory = theory::learn(&walks, &skills, &mut step.rng(step.amount))?;
            strategist.theory = Some(theory.into());
            Ok(())
        })
        .map(drop)
    }
}

/// Random skills, chosen and stopped by one kind of value, with no help from the simulator.
pub(super) fn walks(
    skills: &Arc<[Skill]>,
    source: &SceneSource,
    kind: ValueKind,
    step: Step,
) -> Result<Vec<Walk>> {
    step.map(0..step.amount, |rng| {
        let scenario = source.draw_scenario(rng)?;
        let repertoire = Repertoire::new(skills.clone(), kind, scenario.block_names())?;
        let tabletop = Tabletop::new(scenario, Ending::Never, rng.random())?;
        let mut env = SkillEnv::new(tabletop, Box::new(repertoire));
        Ok(explore(&mut env, WALK_LENGTH, 0.0, rng)?.snapped(env.skills()))
    })
}
