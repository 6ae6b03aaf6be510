//! A trained agent: its skills, what plans over them, and any perception.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use valuespace_agent::{PlannerKind, Strategy, explore};
use valuespace_env::{Cast, Colour, Ending, Observe, Outcome, Scenario, Tabletop};
use valuespace_gym::stream;
use valuespace_perception::Vision;
use valuespace_planners::{Planner, Trajectory};
use valuespace_vfs::{SkillSet, Skills, Values};

use crate::catalogue::SKILLS;
use crate::manifest::Provenance;
use crate::networks::ValueKind;
use crate::own::OwnSkill;
use crate::pixel_skills::PixelSkills;
use crate::repertoire::{Library, Repertoire};
use crate::starts::SceneSource;
use crate::vocabulary::Table;

/// The value spaces that an agent has a strategy for.
pub(crate) const SPACES: [(Table, ValueKind); 4] = [
    (Table::Standard, ValueKind::Outcome),
    (Table::Standard, ValueKind::Critic),
    (Table::Furnished, ValueKind::Outcome),
    (Table::Furnished, ValueKind::Critic),
];

pub(crate) fn space_name((table, kind): (Table, ValueKind)) -> String {
    [if table == Table::Furnished { "furnished_" } else { "" }, kind.name()].concat()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub(crate) library: Library,
    /// In the order of [`SPACES`]. An agent of an earlier version has empty ones for furniture.
    pub(crate) strategies: [Strategy; 4],
    pub(crate) vision: Option<Arc<Vision>>,
    pub provenance: Provenance,
}

impl Agent {
    /// Its built-in skills for these blocks on the standard table.
    pub fn repertoire(&self, values: ValueKind, blocks: Vec<String>) -> Result<Repertoire> {
        self.library.repertoire(Table::Standard, values, Cast::standard(blocks))
    }

    /// All its skills, for the things of `scenario`.
    pub fn repertoire_for(&self, values: ValueKind, scenario: &Scenario) -> Result<Repertoire> {
        ensure!(
            scenario.furniture.is_none() || self.knows_furniture(),
            "this agent knows only the standard drawer: `valuespace train` makes one for any furniture"
        );
        ensure!(
            self.outcomes().starts_with(&scenario.outcomes),
            "the scenario has the outcomes {:?}, but this agent's added skills are {:?}",
            scenario.outcomes,
            self.outcomes()
        );
        let has_own = !self.library.own.is_empty() && values == ValueKind::Outcome;
        let table = if has_own || scenario.furniture.is_some() {
            Table::Furnished
        } else {
            Table::Standard
        };
        self.library.repertoire(table, values, scenario.cast())
    }

    pub(crate) fn knows_furniture(&self) -> bool {
        self.library.built_in.len() == SKILLS.len()
    }

    /// Scenes like those that it trained in.
    pub(crate) fn scene_source(&self, scenario: Option<Scenario>) -> SceneSource {
        let source = SceneSource::new(scenario);
        if self.knows_furniture() { source } else { source.furnishing(0.0) }
    }

    /// The skills that were added to it.
    pub fn own_skills(&self) -> impl Iterator<Item = &OwnSkill> {
        self.library.own.iter().map(AsRef::as_ref)
    }

    /// Their outcomes, which a [`Scenario`] must have for its goal to name them.
    pub fn outcomes(&self) -> Vec<Outcome> {
        self.own_skills().map(|skill| skill.outcome().clone()).collect()
    }

    /// Gives an added skill its function again, which its folder cannot hold. Episodes are then
    /// scored by that.
    pub fn with_function(mut self, outcome: Outcome) -> Result<Self> {
        let known = self.outcomes();
        let index = known.iter().position(|it| *it == outcome);
        let index = index
            .with_context(|| format!("this agent has no skill {outcome:?}, only {known:?}"))?;
        Arc::make_mut(&mut self.library.own[index]).design.outcome = outcome;
        Ok(self)
    }

    /// `repertoire` on pixel observations, among blocks of these colours.
    pub fn seeing(&self, repertoire: Repertoire, colours: &[Colour]) -> Result<PixelSkills> {
        let vision = self.vision.clone().context(
            "this agent cannot see: `valuespace train --observe pixels --agent DIR --out NEW` teaches it",
        )?;
        PixelSkills::new(repertoire, vision, colours)
    }

    /// `repertoire` on what `env` observes in its present episode.
    pub fn skills_for(&self, repertoire: Repertoire, env: &Tabletop) -> Result<Box<dyn SkillSet>> {
        Ok(match env.scenario().observe {
            Observe::State => Box::new(repertoire),
            Observe::Pixels => Box::new(self.seeing(repertoire, &env.block_colours())?),
        })
    }

    /// A planner for one episode with `repertoire`.
    pub fn planner(&self, kind: PlannerKind, repertoire: &Repertoire) -> Result<Box<dyn Planner>> {
        self.strategy_for(repertoire).planner(kind, repertoire.grounded(), repertoire.scale(), 0)
    }

    /// For the built-in skills on the standard table.
    pub fn strategy(&self, values: ValueKind) -> &Strategy {
        &self.strategies[values as usize]
    }

    pub fn strategy_for(&self, repertoire: &Repertoire) -> &Strategy {
        &self.strategies[2 * repertoire.vocabulary.table as usize + repertoire.kind() as usize]
    }

    /// Trajectory `index` of a seed: up to `runs` random skills among those that read "can".
    pub fn explore(
        &self,
        repertoire: &Repertoire,
        scenario: &Scenario,
        runs: usize,
        seed: u64,
        index: u64,
    ) -> Result<Trajectory> {
        let rng = &mut stream(seed, "walk", index);
        let tabletop = Tabletop::new(scenario.clone(), Ending::Never, rng.random())?;
        let observation = tabletop.observation();
        let skills = self.skills_for(repertoire.clone(), &tabletop)?;
        explore(tabletop, observation, skills, runs, rng)
    }
}
