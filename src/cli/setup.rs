//! The flags that choose a scene, a planner and an agent, for `run` and the viewer.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use valuespace_env::{Observe, Scenario, Shift, Task};
use valuespace_tabletop::{Agent, PlannerKind, Settings, ValueKind};

use super::options::{AgentChoice, one_of, read_scenario_with};

#[derive(Args, Clone, Debug, PartialEq)]
pub struct SceneChoice {
    /// A built-in task
    #[arg(long, value_name = "NAME", default_value = "stow", ignore_case = true, value_parser = one_of(Task::ALL, Task::name))]
    pub task: Task,
    /// A TOML file with blocks, furniture, a start and a goal, instead of a task
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "blocks"])]
    pub scenario: Option<PathBuf>,
    /// Another goal, such as "on(red, blue), drawer_open" or "in_drawer(any), not holding(any)"
    #[arg(long, value_name = "FORMULA")]
    pub goal: Option<String>,
    /// The number of blocks, up to 10 [default: depends on the task]
    #[arg(long, value_name = "N")]
    pub blocks: Option<usize>,
    /// The number of random other objects, up to 16 [default: 0, or the scenario's]
    #[arg(long, value_name = "N")]
    pub distractors: Option<usize>,
    /// Make scenes unlike those of training, as `bench` does
    #[arg(long, value_name = "NAMES", value_delimiter = ',', ignore_case = true, value_parser = one_of(Shift::ALL, Shift::name))]
    pub shift: Vec<Shift>,
    /// What the agent is shown: poses, or camera images
    #[arg(long, default_value = "state", ignore_case = true, value_parser = one_of(Observe::ALL, Observe::name))]
    pub observe: Observe,
}

#[derive(Args, Clone, Debug, PartialEq)]
pub struct Setup {
    #[command(flatten)]
    pub scene: SceneChoice,
    /// Have someone interfere once or twice an episode
    #[arg(long)]
    pub disturb: bool,
    /// What chooses the next skill
    #[arg(long, default_value = "mpc", ignore_case = true, value_parser = one_of(PlannerKind::ALL, PlannerKind::name))]
    pub planner: PlannerKind,
    /// Outcome values, or the RL critics themselves
    #[arg(long, default_value = "outcome", ignore_case = true, value_parser = one_of(ValueKind::ALL, ValueKind::name))]
    pub values: ValueKind,
    #[command(flatten)]
    pub agent: AgentChoice,
    /// Decides the scenes, the disturbances and the planner's draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

impl SceneChoice {
    /// Its goal may name the skills that were added to `agent`.
    pub fn scenario(&self, agent: &Agent) -> Result<Scenario> {
        let outcomes = agent.outcomes();
        let mut scenario = match &self.scenario {
            Some(path) => read_scenario_with(path, &outcomes)?,
            None => Scenario {
                outcomes,
                ..Scenario::of_task(self.task, self.blocks).context("--blocks")?
            },
        };
        scenario = scenario.with_shifts(&self.shift).context("--shift")?;
        if let Some(distractors) = self.distractors {
            scenario = scenario.with_distractors(distractors).context("--distractors")?;
        }
        if let Some(goal) = &self.goal {
            scenario = scenario.with_goal(goal).context("--goal")?;
        }
        Ok(Scenario { observe: self.observe, ..scenario })
    }
}

impl Setup {
    pub fn settings(&self) -> Settings {
        Settings {
            planner: self.planner,
            values: self.values,
            disturb: self.disturb,
            seed: self.seed,
        }
    }
}
