use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use valuespace_env::Scenario;
use valuespace_gym::parallel_map;
use valuespace_planners::{Accuracy, Model, Trajectory};
use valuespace_symbolic::{Log, Theory};
use valuespace_tabletop::{Agent, Episode, Repertoire, Settings, TRAJECTORY_LENGTH, ValueKind};
use valuespace_vfs::{GroundedSkills, Reading, Skills, Values};

use super::export::export;
use super::note;
use super::options::{AgentChoice, Threads, one_of};
use super::setup::SceneChoice;

#[derive(Args)]
pub struct Rules {
    /// Also write domain.pddl, the task's problem.pddl, and our plan.txt for it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Instead of the rules, print how well they predict N episodes of random skills in the task's scenes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    check: Option<u64>,
    #[command(flatten)]
    scene: SceneChoice,
    /// The rules over outcome values, or over the RL critics
    #[arg(long, default_value = "outcome", ignore_case = true, value_parser = one_of(ValueKind::ALL, ValueKind::name))]
    values: ValueKind,
    #[command(flatten)]
    agent: AgentChoice,
    /// The problem is the first episode of `run` with this seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
}

impl Rules {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let agent = self.agent.load()?;
        let scenario = self.scene.scenario(&agent)?;
        let skills = agent.repertoire_for(self.values, &scenario)?;
        if let Some(folder) = &self.out {
            self.export(&agent, &skills, &scenario, folder)?;
        }
        match self.check {
            Some(episodes) => self.check(&agent, &skills, &scenario, episodes, out),
            None => Ok(write!(out, "{}", agent.strategy_for(&skills).theory()?)?),
        }
    }

    fn export(
        &self,
        agent: &Agent,
        skills: &Repertoire,
        scenario: &Scenario,
        folder: &Path,
    ) -> Result<()> {
        let settings = Settings { values: self.values, seed: self.seed, ..Settings::default() };
        let problem = Episode::new(agent, scenario, settings, 0)?.problem()?;
        let theory = agent.strategy_for(skills).theory()?;
        let (pddl, plan) = (theory.pddl(&problem)?, theory.pddl_plan(&problem)?);
        export(
            folder,
            [
                pddl.domain(),
                pddl.problem(),
                plan.unwrap_or_else(|| "; The rules see no plan.\n".into()),
            ],
        )?;
        note(format_args!("wrote domain.pddl, problem.pddl and plan.txt in {}", folder.display()));
        Ok(())
    }

    fn check(
        &self,
        agent: &Agent,
        skills: &Repertoire,
        scenario: &Scenario,
        episodes: u64,
        out: &mut dyn Write,
    ) -> Result<()> {
        let trajectories = parallel_map(self.threads.count(), 0..episodes, |index| {
            Ok(agent
                .explore(skills, scenario, TRAJECTORY_LENGTH, self.seed, index)?
                .snapped(skills))
        })?;
        let (strategy, names) = (agent.strategy_for(skills), skills.grounded().names());
        let mut model = strategy.model(skills.grounded(), skills.scale())?;
        // No rules of this kind can do much better than those that have seen the answers.
        let refitted =
            Theory::learn(&[Log { names: names.clone(), trajectories: trajectories.clone() }])?;
        let grounded = skills.grounded();
        let columns = [
            accuracies(grounded, &trajectories, strategy.theory()?.predictor(&names)?)?,
            accuracies(grounded, &trajectories, |z, skill| Ok(model.predict(z, skill)?.state))?,
            accuracies(grounded, &trajectories, refitted.predictor(&names)?)?,
        ];
        let runs: usize = trajectories.iter().map(|trajectory| trajectory.skills.len()).sum();
        writeln!(out, "The changes that were predicted in {runs} skill runs, and in brackets the")?;
        writeln!(
            out,
            "predictions that came true. Refitted rules were learned from these very runs.\n"
        )?;
        let mut line = |[name, changes, a, b, c]: [&str; 5]| {
            writeln!(out, "{name:18}{changes:>8}{a:>17}{b:>17}{c:>17}")
        };
        line(["readings of", "changes", "rules", "neural model", "refitted rules"])?;
        let schemas = grounded.schemas().iter().map(|schema| schema.name.as_str());
        for (row, name) in schemas.chain(["all skills", "all, \"done\" alone"]).enumerate() {
            let [a, b, c] = columns.each_ref().map(|column| {
                format!(
                    "{:.1}% ({:.1}%)",
                    100.0 * column[row].recall(),
                    100.0 * column[row].precision()
                )
            });
            line([name, &columns[0][row].happened.to_string(), &a, &b, &c])?;
        }
        Ok(())
    }
}

/// For the axes of each schema, then for all, then for whether they read "done".
fn accuracies(
    grounded: &GroundedSkills,
    trajectories: &[Trajectory],
    mut predict: impl FnMut(&[f32], usize) -> Result<Vec<f32>>,
) -> Result<Vec<Accuracy>> {
    let all = grounded.schemas().len();
    let mut rows = vec![Accuracy::default(); all + 2];
    for (states, &skill) in trajectories
        .iter()
        .flat_map(|trajectory| trajectory.states.windows(2).zip(&trajectory.skills))
    {
        for (axis, predicted) in predict(&states[0], skill)?.into_iter().enumerate() {
            let readings = [states[0][axis], predicted, states[1][axis]];
            rows[grounded[axis].schema].add(readings);
            rows[all].add(readings);
            rows[all + 1].add(readings.map(|value| value == Reading::Done.value()));
        }
    }
    Ok(rows)
}
