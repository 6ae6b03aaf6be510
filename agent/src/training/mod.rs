//! Makes a whole agent: skills, then their values, then the model, the policy and the rules.
//!
//! Training is a fixed list of short steps. Each draws its randomness from the seed and its own
//! number, and leaves all that it learned in [`Training`]. So the result depends neither on the
//! thread count nor on where the run was stopped and resumed.

mod curves;
mod folder;
mod probes;
mod schedule;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_env::robot::STILL;
use valuespace_env::{Ending, Scenario, Tabletop};
use valuespace_gym::{ActionSpace, Env, Rng, VectorEnv, derive_seed, parallel_map, stream};
use valuespace_nn::{Learner, decayed};
use valuespace_planners::{Experience, Strategy, StrategyLearner, Theory, Walk, explore};
use valuespace_skills::{Ppo, PpoConfig, Samples, fit_critic, fit_outcome_values, new_outcome_net};
use valuespace_vfs::SkillEnv;

use self::curves::Curves;
pub use self::folder::RunFolder;
use self::schedule::{Stage, Work, schedule};
use crate::catalogue::{SKILLS, SkillDef, families};
use crate::practice::Practice;
use crate::rehearsal::{Rehearsal, Stopping};
use crate::repertoire::{Repertoire, Skill};
use crate::starts::{SceneSource, Starts};
use crate::{Agent, Provenance, ValueKind, theory};

const ENVS_PER_SKILL: usize = 64;
const HIDDEN: [usize; 2] = [128, 128];
/// For everything that is fitted to recorded runs.
const FIT_RATE: f32 = 2e-3;
/// Failures are rare, and without this a value network learns each by heart.
const VALUE_WEIGHT_DECAY: f32 = 0.2;
/// The skill runs in one episode of exploration.
pub const WALK_LENGTH: usize = 14;
/// The share of chain runs that also leave a state from their middle, as an interruption would.
const INTERRUPTED_SHARE: f64 = 0.2;
const EFFORTS: std::ops::RangeInclusive<f32> = 0.001..=20.0;

/// Everything that decides the result of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub seed: u64,
    /// Scales every budget; 1 makes the embedded agent.
    pub effort: f32,
    /// The scenes to train in, and the name of the file that they came from.
    pub scenario: Option<(String, Scenario)>,
}

impl Recipe {
    pub fn command(&self) -> String {
        let mut command = format!("valuespace train --out DIR --seed {}", self.seed);
        if self.effort != 1.0 {
            command += &format!(" --effort {}", self.effort);
        }
        if let Some((file, _)) = &self.scenario {
            command += &format!(" --scenario {file:?}");
        }
        command
    }

    fn scenario_checksum(&self) -> Option<u32> {
        let json =
            |(_, scenario): &(_, Scenario)| serde_json::to_vec(scenario).expect("it is plain data");
        self.scenario.as_ref().map(|scenario| crc32fast::hash(&json(scenario)))
    }

    /// Whether following it gives this agent.
    pub fn makes(&self, agent: &Agent) -> bool {
        let Provenance { command, scenario_crc32, .. } = &agent.provenance;
        (command, *scenario_crc32) == (&self.command(), self.scenario_checksum())
    }
}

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

/// A training run between two steps.
#[derive(Serialize, Deserialize)]
pub struct Training {
    recipe: Recipe,
    steps_done: usize,
    starts: Starts,
    pupils: Vec<Pupil>,
    strategists: [Strategist; 2],
    curves: Curves,
}

impl Training {
    pub fn new(recipe: Recipe) -> Result<Self> {
        ensure!(
            EFFORTS.contains(&recipe.effort),
            "the effort must be from {} to {}, not {}",
            EFFORTS.start(),
            EFFORTS.end(),
            recipe.effort
        );
        let mut rng = stream(recipe.seed, "weights", 0);
        let starts =
            Starts::new(SceneSource::new(recipe.scenario.clone().map(|(_, scenario)| scenario)));
        // Scenes in which some skill is never possible are refused now, not minutes in.
        for skill in &SKILLS {
            starts.draw(skill.outcome, &mut stream(recipe.seed, "trial start", 0))?;
        }
        let pupil = |skill: &SkillDef| {
            let config = PpoConfig {
                total_steps: (skill.training_steps as f32 * recipe.effort) as usize,
                hidden: HIDDEN.to_vec(),
                ..Default::default()
            };
            Pupil {
                ppo: Ppo::new(
                    config,
                    skill.input_size(),
                    ActionSpace::Continuous(STILL.len()),
                    &mut rng,
                ),
                outcome: Learner::new(new_outcome_net(skill.input_size(), &HIDDEN, &mut rng))
                    .with_weight_decay(VALUE_WEIGHT_DECAY),
                critic: None,
                samples: Samples::default(),
            }
        };
        let pupils = SKILLS.iter().map(pupil).collect();
        let strategists = ValueKind::ALL.map(|_| Strategist {
            walks: Vec::new(),
            learner: StrategyLearner::new(&families(), 0, &mut rng),
            theory: None,
        });
        Ok(Self { recipe, steps_done: 0, starts, pupils, strategists, curves: Curves::default() })
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The phase of each step, by name, and how many steps are done.
    pub fn progress(&self) -> (Vec<&'static str>, usize) {
        (
            schedule(self.recipe.effort).iter().map(|work| work.stage.phase()).collect(),
            self.steps_done,
        )
    }

    /// The latest figure of each learning curve of the present phase.
    pub fn status(&self) -> String {
        self.curves.latest()
    }

    /// Does the next step, which takes a few seconds. Returns false once there is none.
    pub fn advance(&mut self, threads: usize) -> Result<bool> {
        let Some(&Work { stage, amount, progress }) =
            schedule(self.recipe.effort).get(self.steps_done)
        else {
            return Ok(false);
        };
        let step = Step {
            seed: derive_seed(self.recipe.seed, "training step", self.steps_done as u64),
            threads,
            amount,
            progress,
        };
        match stage {
            Stage::Practise => self.practise(step)?,
            Stage::Probe(stopping) => self.probe(step, stopping)?,
            Stage::FitValues => self.fit_values(step)?,
            Stage::Explore(kind) => self.explore(step, kind)?,
            Stage::FitStrategists => self.fit_strategists(step)?,
            Stage::LearnRules => self.learn_rules(step)?,
        }
        self.steps_done += 1;
        Ok(true)
    }

    /// The agent as it stands.
    pub fn agent(&self) -> Agent {
        let strategy = |strategist: &Strategist| Strategy {
            theory: strategist.theory.clone(),
            ..strategist.learner.strategy()
        };
        let provenance = Provenance {
            command: self.recipe.command(),
            scenario_crc32: self.recipe.scenario_checksum(),
            seed: self.recipe.seed,
            steps: self.pupils.iter().map(|pupil| pupil.ppo.steps()).sum(),
        };
        Agent {
            skills: self.skills(),
            strategies: self.strategists.iter().map(strategy).collect(),
            provenance,
        }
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
    fn practise(&mut self, step: Step) -> Result<()> {
        let starts = Arc::new(self.starts.clone());
        let mut jobs: Vec<_> = self.pupils.iter_mut().enumerate().collect();
        jobs.sort_by_key(|&(index, _)| Reverse(SKILLS[index].training_steps));
        let all_steps: usize = SKILLS.iter().map(|skill| skill.training_steps).sum();
        let reports = parallel_map(step.threads, jobs, |(index, Pupil { ppo, .. })| {
            let envs = (0..ENVS_PER_SKILL)
                .map(|_| Box::new(Practice::new(&SKILLS[index], starts.clone())) as Box<dyn Env>);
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
            self.curves.add(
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

    fn fit_values(&mut self, step: Step) -> Result<()> {
        let losses =
            parallel_map(step.threads, self.pupils.iter_mut().enumerate(), |(index, pupil)| {
                let critic =
                    pupil.critic.get_or_insert_with(|| Learner::new(pupil.ppo.critic().clone()));
                let rng = &mut step.rng(index);
                fit_critic(
                    critic,
                    &pupil.samples,
                    pupil.ppo.config().gamma,
                    step.amount,
                    step.rate(),
                    rng,
                )?;
                fit_outcome_values(
                    &mut pupil.outcome,
                    &pupil.samples,
                    step.amount,
                    step.rate(),
                    rng,
                )
            })?;
        for (skill, loss) in SKILLS.iter().zip(losses) {
            self.curves.extend(curves::VALUE_LOSS, skill.name, step.amount, loss);
        }
        Ok(())
    }

    /// Random skills, chosen and stopped by one kind of value, with no help from the simulator.
    fn explore(&mut self, step: Step, kind: ValueKind) -> Result<()> {
        // The values are final now, and their samples are most of a checkpoint.
        self.pupils.iter_mut().for_each(|pupil| pupil.samples = Samples::default());
        let skills = self.skills();
        let walks = step.map(0..step.amount, |rng| {
            let scenario = self.starts.source.draw_scenario(rng)?;
            let repertoire = Repertoire::new(skills.clone(), kind, scenario.block_names())?;
            let mut env = SkillEnv::new(
                Tabletop::new(scenario, Ending::Never, rng.random())?,
                Box::new(repertoire),
            );
            Ok(explore(&mut env, WALK_LENGTH, 0.0, rng)?.snapped(env.skills()))
        })?;
        self.strategists[kind as usize].walks.extend(walks);
        Ok(())
    }

    fn fit_strategists(&mut self, step: Step) -> Result<()> {
        let losses = parallel_map(
            step.threads,
            self.strategists.iter_mut().enumerate(),
            |(index, Strategist { walks, learner, .. })| {
                let experience = Experience::new(&families(), 0, walks)?;
                learner.fit(&experience, step.amount, step.rate(), &mut step.rng(index))
            },
        )?;
        for (kind, [model, policy]) in ValueKind::ALL.iter().zip(losses) {
            self.curves.extend(curves::MODEL_LOSS, kind.name(), step.amount, model);
            self.curves.extend(curves::POLICY_LOSS, kind.name(), step.amount, policy);
        }
        Ok(())
    }

    fn learn_rules(&mut self, step: Step) -> Result<()> {
        let skills = self.skills();
        for (kind, strategist) in ValueKind::ALL.into_iter().zip(&mut self.strategists) {
            let skills = |blocks| Repertoire::new(skills.clone(), kind, blocks);
            let walks = step.map(0..step.amount, |rng| {
                theory::walk(self.starts.source.draw(rng)?, &skills, rng)
            })?;
            strategist.theory =
                Some(theory::learn(&walks, &skills, &mut step.rng(step.amount))?.into());
        }
        Ok(())
    }
}

/// What one step works with.
#[derive(Clone, Copy)]
struct Step {
    seed: u64,
    threads: usize,
    amount: usize,
    progress: f32,
}

impl Step {
    fn rng(self, job: usize) -> Rng {
        stream(self.seed, "job", job as u64)
    }

    fn rate(self) -> f32 {
        decayed(FIT_RATE, self.progress)
    }

    /// Runs jobs that differ only in their random stream.
    fn map<R: Send>(
        self,
        jobs: std::ops::Range<usize>,
        work: impl Fn(&mut Rng) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        parallel_map(self.threads, jobs, |job| work(&mut self.rng(job)))
    }
}
