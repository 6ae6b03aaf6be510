use anyhow::{Context, Result, ensure};
use valuespace_env::{Condition, Ending, Observe, Scenario, Tabletop};
use valuespace_gym::envelope::Format;
use valuespace_gym::{Action, ActionSpace, Bounds, Env, Start, Status, Step};
use valuespace_vfs::SkillEnv;

use crate::{Agent, ValueKind};

const SNAPSHOT: Format = Format { name: "skill-level snapshot", version: 1 };

/// A task at the level of skills: it observes `Z`, and an action runs one skill. The reward is 1
/// when the goal holds after a run.
pub struct SkillTabletop {
    env: SkillEnv<Tabletop>,
    /// If `None`, an episode has the budget of `run`.
    max_runs: Option<usize>,
    runs: usize,
    status: Status,
}

impl SkillTabletop {
    pub fn new(
        agent: &Agent,
        values: ValueKind,
        scenario: Scenario,
        max_runs: Option<usize>,
        seed: u64,
    ) -> Result<Self> {
        // A snapshot would lose what the agent remembers.
        ensure!(
            scenario.observe == Observe::State,
            "the skill-level env observes values, not pixels"
        );
        ensure!(
            scenario.goal.iter().flat_map(Condition::literals).all(|(fact, _)| !fact.is_own()),
            "the skill-level env rewards only built-in facts"
        );
        let skills = Box::new(agent.repertoire_for(values, &scenario)?);
        let env = SkillEnv::new(Tabletop::new(scenario, Ending::Never, seed)?, skills);
        Ok(Self { env, max_runs, runs: 0, status: Status::Terminated })
    }

    pub fn tabletop(&self) -> &Tabletop {
        &self.env.env
    }
}

impl Env for SkillTabletop {
    fn observation_space(&self) -> Bounds {
        self.env.observation_space()
    }

    fn action_space(&self) -> ActionSpace {
        self.env.action_space()
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        self.env.reset(start).inspect(|_| (self.runs, self.status) = (0, Status::Running))
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        self.status.ensure_running()?;
        let observation = self.env.step(action)?.observation;
        self.runs += 1;
        let is_done = self.tabletop().unmet().next().is_none();
        if is_done {
            self.status = Status::Terminated;
        } else if self.runs >= self.max_runs.unwrap_or(self.tabletop().problem().budget()) {
            self.status = Status::Truncated;
        }
        Ok(Step { observation, reward: is_done.into(), status: self.status })
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>> {
        SNAPSHOT.seal(&(self.runs, self.status, self.tabletop().snapshot()?)).map(Some)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<Vec<f32>> {
        let (runs, status, tabletop): (_, _, Option<Vec<u8>>) = SNAPSHOT.open(snapshot)?;
        let observation =
            self.env.env.restore(&tabletop.context("the snapshot has no tabletop")?)?;
        (self.runs, self.status) = (runs, status);
        self.env.resume(observation)
    }
}
