//! Adds a user's skill to an agent. Its other skills stay as they are, and only what plans over
//! them all learns again.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_agent::{Strategy, StrategyLearner};
use valuespace_env::{MAX_OUTCOMES, Outcome, Type};
use valuespace_gym::{parallel_map, stream};
use valuespace_nn::decayed;

use super::{EFFORTS, FIT_RATE};
use crate::agent::{Agent, SPACES};
use crate::attempt::Stopping;
use crate::catalogue::SKILLS;
use crate::exploration::{Explored, experience};
use crate::own::{Learning, OwnSkill, SkillRecipe, Starter, Watch};
use crate::rollouts::Rollouts;
use crate::starts::SceneSource;
use crate::theory;

/// The index among [`SPACES`] of the one that added skills are part of.
const SPACE: usize = 2;
const TRAJECTORIES: usize = 1400;
const RUNS_PER_TRAJECTORY: usize = 8;
/// For a model and a policy that go on from the agent's own.
const UPDATES: usize = 2000;
const ROUNDS: usize = 10;

impl Agent {
    /// [Learns](Self::learn_skill) a skill and [adds](Self::with_skill) it.
    pub fn add_skill(
        &self,
        outcome: &Outcome,
        recipe: &SkillRecipe,
        threads: usize,
        watch: Watch,
    ) -> Result<Self> {
        self.with_skill(self.learn_skill(outcome, recipe, threads, watch)?, recipe, threads, watch)
    }

    /// A policy and a value for `outcome`, learned among the states that this agent's skills leave.
    pub fn learn_skill(
        &self,
        outcome: &Outcome,
        recipe: &SkillRecipe,
        threads: usize,
        watch: Watch,
    ) -> Result<OwnSkill> {
        self.check_newcomer(outcome, recipe)?;
        self.learning(outcome, recipe, threads).run(watch)
    }

    /// The weights file of a starter, as it is embedded in the program.
    pub fn learn_starter(&self, starter: Starter, threads: usize, watch: Watch) -> Result<Vec<u8>> {
        let (outcomes, recipe) = (starter.outcomes()?, &SkillRecipe::default());
        Learning::starter(
            &Vec::from_iter(outcomes.iter().map(|it| self.learning(it, recipe, threads))),
            watch,
        )
    }

    fn learning<'a>(
        &'a self,
        outcome: &'a Outcome,
        recipe: &'a SkillRecipe,
        threads: usize,
    ) -> Learning<'a> {
        let needs_furniture =
            outcome.types().iter().any(|it| ![Type::Block, Type::Drawer].contains(it));
        let source = self.source_for(recipe, if needs_furniture { 1.0 } else { 0.35 });
        let rollouts = Rollouts { skills: &self.library.built_in, stopping: Stopping::AsInUse };
        Learning { outcome, recipe, rollouts, source, threads }
    }

    /// This agent with one more skill, and with a model, a policy and rules that know of it.
    pub fn with_skill(
        &self,
        skill: OwnSkill,
        recipe: &SkillRecipe,
        threads: usize,
        watch: Watch,
    ) -> Result<Self> {
        self.check_newcomer(skill.outcome(), recipe)?;
        let (mut agent, space @ (table, kind)) = (self.clone(), SPACES[SPACE]);
        agent.library.own.push(skill.into());
        let (library, source) = (&agent.library, self.source_for(recipe, 0.8));
        let scaled = |amount: usize| (amount as f32 * recipe.effort).ceil() as usize;

        watch("trying it among the other skills", 0.0)?;
        let explored =
            parallel_map(threads, 0..scaled(TRAJECTORIES).min(4 * TRAJECTORIES) as u64, |index| {
                let rng = &mut stream(recipe.seed, "joining", index);
                Explored::new(library, space, source.draw(rng)?, RUNS_PER_TRAJECTORY, rng)
            })?;
        let (vocabulary, before) = (library.vocabulary(table, kind), &self.strategies[SPACE]);
        let (schemas, experience) = (vocabulary.schemas(), experience(&vocabulary, &explored)?);
        let rng = &mut stream(recipe.seed, "joined strategy", 0);
        let mut learner = StrategyLearner::extending(before, &schemas, schemas.len() - 1, rng);
        let updates =
            scaled(if before.model.is_some() { UPDATES } else { 4 * UPDATES }).div_ceil(ROUNDS);
        let theory = std::thread::scope(|scope| {
            // The policy takes longest, and rules need a thread for only part of that time.
            let rules = scope.spawn(|| {
                theory::learn(&explored, library, space, &mut stream(recipe.seed, "rules", 0))
            });
            for progress in (0..ROUNDS).map(|round| round as f32 / ROUNDS as f32) {
                watch("refitting the planners", progress)?;
                learner.fit(
                    &experience,
                    updates,
                    decayed(FIT_RATE / 2.0, progress),
                    threads,
                    rng,
                )?;
            }
            rules.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        agent.strategies[SPACE] = Strategy { theory: Some(Arc::new(theory)), ..learner.strategy() };
        Ok(agent)
    }

    fn source_for(&self, recipe: &SkillRecipe, furnished: f64) -> SceneSource {
        let source = self.scene_source(recipe.scenario.clone());
        if self.knows_furniture() { source.furnishing(furnished) } else { source }
    }

    fn check_newcomer(&self, outcome: &Outcome, recipe: &SkillRecipe) -> Result<()> {
        let (name, own) = (outcome.name(), self.outcomes());
        let mut taken = SKILLS.iter().map(|skill| skill.name).chain(own.iter().map(Outcome::name));
        ensure!(
            taken.all(|it| it != name),
            "the agent already has a skill called `{name}`: choose another name"
        );
        ensure!(own.len() < MAX_OUTCOMES, "an agent takes at most {MAX_OUTCOMES} added skills");
        let (least, most, effort) = (EFFORTS.start(), EFFORTS.end(), recipe.effort);
        ensure!(
            EFFORTS.contains(&effort),
            "the effort must be from {least} to {most}, not {effort}"
        );
        Ok(())
    }
}
