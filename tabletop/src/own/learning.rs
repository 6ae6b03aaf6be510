//! Learns a skill from nothing but its outcome.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_env::robot::STILL;
use valuespace_env::{Outcome, Scenario, Scene};
use valuespace_gym::{ActionSpace, Env, Rng, VectorEnv, parallel_map, stream};
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_skills::{Ppo, PpoConfig, Samples, fit_outcome_values};

use super::call::Motion;
use super::edits::Editor;
use super::examples::{self, Example};
use super::inputs::{MEMBER, SHARED, SLOTS, network};
use super::practice::{Course, OwnPractice};
use super::skill::{Design, OwnSkill, SkillReport};
use super::starter::Starter;
use super::survey::survey;
use super::target::{self, Label};
use super::values;
use crate::catalogue::ppo_config;
use crate::networks::{SkillNetworks, VALUE_HIDDEN, VALUE_WEIGHT_DECAY};
use crate::rollouts::Rollouts;
use crate::starts::SceneSource;

/// Chains of the built-in skills, each with its fresh scenes: to look at first, to train in, and to
/// test in.
const SURVEY_CHAINS: usize = 40;
const TRAINING_CHAINS: usize = 600;
const TEST_CHAINS: usize = 100;
const TEST_RUNS: usize = 400;
const LEAST_EXAMPLES: usize = 50;
const LABELS: usize = 6000;
const ENVS: usize = 64;
const ROUNDS: usize = 20;
const STARTER_STEPS: usize = 4_000_000;
const VALUE_JOBS: usize = 2500;
const VALUE_UPDATES: usize = 4000;
/// A grade of start counts as learned at this success.
const LEARNED: f32 = 0.2;

/// What decides the result of adding a skill, besides its outcome and the agent.
#[derive(Clone, Debug, PartialEq)]
pub struct SkillRecipe {
    pub seed: u64,
    /// Scales every budget.
    pub effort: f32,
    /// Its blocks, objects and furniture replace the default ones.
    pub scenario: Option<Scenario>,
    /// Begin from random weights rather than from a [`Starter`], and train for longer.
    pub from_scratch: bool,
}

impl Default for SkillRecipe {
    fn default() -> Self {
        Self { seed: 0, effort: 1.0, scenario: None, from_scratch: false }
    }
}

/// Told the phase, and the share of it that is done. Its error stops the work.
pub type Watch<'a> = &'a mut dyn FnMut(&str, f32) -> Result<()>;

pub(crate) struct Learning<'a> {
    pub outcome: &'a Outcome,
    pub recipe: &'a SkillRecipe,
    pub rollouts: Rollouts<'a>,
    pub source: SceneSource,
    pub threads: usize,
}

impl Learning<'_> {
    /// With the editor and the scenes that it was made from.
    fn course(&self) -> Result<(Course, Editor, Vec<Scene>)> {
        let editor = survey(
            self.outcome,
            &self.scenes("survey", SURVEY_CHAINS)?,
            &mut self.rng("edits", 0),
        )?;
        let scenes =
            self.scenes("training", self.scaled(TRAINING_CHAINS).min(4 * TRAINING_CHAINS))?;
        let examples = self.examples("training", &scenes, &editor)?;
        let labels = self.map("labels", LABELS, |rng| Label::draw(&examples, &editor, rng))?;
        let labels = Vec::from_iter(labels.into_iter().flatten());
        ensure!(
            examples.len().min(labels.len()) >= LEAST_EXAMPLES,
            "`{}` can be brought about from only {} of {} random scenes, which is too few to learn from",
            self.outcome.name(),
            examples.len().min(labels.len()),
            scenes.len()
        );
        let (readout, target) = target::learn(&labels, &editor, &mut self.rng("target", 0))?;
        let report = SkillReport { seed: self.recipe.seed, ..Default::default() };
        let design =
            Design { outcome: self.outcome.clone(), manner: editor.manner, readout, report };
        let course = Course { input_size: design.input_size(&target)?, design, target, examples };
        Ok((course, editor, scenes))
    }

    /// The file of a [`Starter`], trained on all of `learnings` at once.
    pub fn starter(learnings: &[Self], watch: Watch) -> Result<Vec<u8>> {
        let (first, input_size) = (&learnings[0], SHARED + SLOTS * MEMBER);
        let course = |it: &Self| Ok(Arc::new(Course { input_size, ..it.course()?.0 }));
        let courses = learnings.iter().map(course).collect::<Result<Vec<_>>>()?;
        let ppo = first.practise(&courses, None, first.scaled(STARTER_STEPS), watch)?;
        Starter::encode([ppo.actor().net, ppo.critic().clone()])
    }

    pub fn run(&self, watch: Watch) -> Result<OwnSkill> {
        watch("looking for scenes in which the outcome holds", 0.0)?;
        let (course, editor, scenes) = self.course()?;
        let (course, editor) = (Arc::new(course), &editor);
        let starter = Starter::of(editor.manner.motion);
        let steps = match (starter, self.recipe.from_scratch) {
            (None, _) => 800_000,
            (Some(_), false) => 1_200_000,
            (Some(_), true) => 2_500_000,
        };
        let starter = starter.filter(|_| !self.recipe.from_scratch);
        let ppo =
            self.practise(std::slice::from_ref(&course), starter, self.scaled(steps), watch)?;
        let outcome =
            network(course.input_size, &VALUE_HIDDEN, 2, &mut self.rng("value weights", 0))?;
        let networks = SkillNetworks { actor: ppo.actor(), outcome, critic: ppo.critic().clone() };
        let mut skill =
            OwnSkill { design: course.design.clone(), target: course.target.clone(), networks };
        watch("learning its value", 0.0)?;
        skill.networks.outcome = self.value(&skill, editor, &scenes, &course.examples)?;

        let tests = self.examples("test", &self.scenes("test", TEST_CHAINS)?, editor)?;
        let tests = tests.iter().step_by((tests.len() / TEST_RUNS).max(1)).take(TEST_RUNS);
        let results =
            parallel_map(self.threads, tests, |it| skill.succeeds(it.arguments, &it.scene))?;
        let successes = results.iter().filter(|&&succeeded| succeeded).count();
        skill.design.report = SkillReport {
            steps: ppo.steps(),
            runs: results.len(),
            successes,
            ..course.design.report
        };
        Ok(skill)
    }

    fn rng(&self, purpose: &str, index: usize) -> Rng {
        stream(self.recipe.seed, purpose, index as u64)
    }

    fn scaled(&self, amount: usize) -> usize {
        (amount as f32 * self.recipe.effort).ceil() as usize
    }

    fn map<R: Send>(
        &self,
        purpose: &str,
        jobs: usize,
        work: impl Fn(&mut Rng) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        parallel_map(self.threads, 0..jobs, |job| work(&mut self.rng(purpose, job)))
    }

    fn scenes(&self, purpose: &str, chains: usize) -> Result<Vec<Scene>> {
        let scenes =
            |rng: &mut Rng| examples::scenes(self.rollouts, &self.source, self.outcome, rng);
        Ok(self
            .map(&format!("{purpose} scenes"), chains.max(SURVEY_CHAINS), scenes)?
            .into_iter()
            .flatten()
            .collect())
    }

    fn examples(&self, purpose: &str, scenes: &[Scene], editor: &Editor) -> Result<Vec<Example>> {
        let find = |(index, scene)| Example::find_in(scene, editor, &mut self.rng(purpose, index));
        Ok(parallel_map(self.threads, scenes.iter().enumerate(), find)?
            .into_iter()
            .flatten()
            .collect())
    }

    fn practise(
        &self,
        courses: &[Arc<Course>],
        starter: Option<Starter>,
        total: usize,
        watch: Watch,
    ) -> Result<Ppo> {
        let (inputs, motion) = (courses[0].input_size, courses[0].design.manner.motion);
        let rng = &mut self.rng("practice", 0);
        let mut config = PpoConfig { lambda: 0.7, ..ppo_config(total) };
        let networks = match starter {
            Some(starter) => {
                // Gently, so that it keeps what it can do.
                (config.learning_rate, config.noise[0]) = (6e-4, 0.22);
                starter.networks(inputs)?
            }
            None => {
                // Physics costs far more than learning, so each step is learned from sooner and more often.
                (config.rollout_steps, config.epochs) = (32, 5);
                [
                    network(inputs, &config.hidden, STILL.len(), rng)?,
                    network(inputs, &config.hidden, 1, rng)?,
                ]
            }
        };
        let mut ppo = Ppo::of_networks(config, networks, ActionSpace::Continuous(STILL.len()));
        let envs = courses
            .iter()
            .cycle()
            .take(ENVS)
            .map(|it| Box::new(OwnPractice::new(it.clone())) as Box<dyn Env>);
        let mut envs = VectorEnv::new(envs.collect(), self.threads)?;
        for round in 1..=ROUNDS {
            watch("practising", (round - 1) as f32 / ROUNDS as f32)?;
            ppo.train(&mut envs, total * round / ROUNDS, rng)?;
            self.ensure_progress(&ppo, motion, round as f32 / ROUNDS as f32)?;
        }
        Ok(ppo)
    }

    /// By a quarter of the way it must have learned some grades of start, and by the end all.
    fn ensure_progress(&self, ppo: &Ppo, motion: Motion, progress: f32) -> Result<()> {
        let success = ppo.curriculum().success();
        let learned = success.iter().rposition(|&it| it >= LEARNED).map_or(0, |grade| grade + 1);
        if progress < 0.25 || learned as f32 >= (progress * success.len() as f32).floor() {
            return Ok(());
        }
        let cause = match learned.checked_sub(1) {
            None => "it fails even from starts that are a step or two from the outcome. That may ask for more \
                     precision than the hand has, or be undone when the hand lets go"
                .into(),
            Some(grade) => format!(
                "it succeeds from starts with {}, but not from further back. Allow more tolerance, or raise the effort",
                examples::describe(motion, grade as f32 / (success.len() - 1) as f32)
            ),
        };
        anyhow::bail!(
            "the training of `{}` has stalled after {} steps: {cause}",
            self.outcome.name(),
            ppo.steps()
        )
    }

    fn value(
        &self,
        skill: &OwnSkill,
        editor: &Editor,
        scenes: &[Scene],
        examples: &[Example],
    ) -> Result<Mlp> {
        let (mut samples, jobs) = (Samples::default(), self.scaled(VALUE_JOBS).min(4 * VALUE_JOBS));
        let parts =
            self.map("samples", jobs, |rng| values::gather(skill, editor, scenes, examples, rng))?;
        parts.into_iter().for_each(|part| samples.append(part));
        let mut learner =
            Learner::new(skill.networks.outcome.clone()).with_weight_decay(VALUE_WEIGHT_DECAY);
        let (rng, updates) =
            (&mut self.rng("value", 0), self.scaled(VALUE_UPDATES).div_ceil(ROUNDS));
        for round in 0..ROUNDS {
            fit_outcome_values(
                &mut learner,
                &samples,
                updates,
                decayed(2e-3, round as f32 / ROUNDS as f32),
                rng,
            )?;
        }
        Ok(learner.net)
    }
}
