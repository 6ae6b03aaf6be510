use std::io::Write;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use valuespace_tabletop::{Assessment, SkillReport, assess};

use super::options::{AgentChoice, Threads, progress_bar};

#[derive(Args)]
pub struct Skills {
    #[command(flatten)]
    agent: AgentChoice,
    /// Decides the scenes and the chains
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Random chains of 8 skills, whose states the skills are run from
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u64).range(10..=100_000))]
    chains: u64,
    #[command(flatten)]
    threads: Threads,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Table {
    format_version: u32,
    skills: Vec<Assessment>,
    /// As they were measured when they were added, since their functions are not at hand.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    own_skills: Vec<Added>,
}

#[derive(Serialize)]
struct Added {
    name: String,
    #[serde(flatten)]
    report: SkillReport,
}

impl Skills {
    pub fn execute(&self, out: &mut dyn Write) -> Result<()> {
        let (agent, bar) = (self.agent.load()?, progress_bar("chains", self.chains));
        let skills = assess(&agent, self.chains, self.seed, self.threads.count(), || bar.inc(1))?;
        bar.finish_and_clear();
        let added = agent
            .own_skills()
            .map(|it| Added { name: it.outcome().name().into(), report: it.report() });
        let own_skills = Vec::from_iter(added);
        if self.json {
            return Ok(writeln!(
                out,
                "{}",
                serde_json::to_string(&Table { format_version: 1, skills, own_skills })?
            )?);
        }
        writeln!(out, "                  where possible and not yet done    on all chain states")?;
        writeln!(
            out,
            "skill              runs  success  calibration error  states  calibration error"
        )?;
        for Assessment {
            name,
            success,
            calibration_error,
            runs,
            calibration_error_all_states,
            all_states,
        } in skills
        {
            writeln!(
                out,
                "{name:17} {runs:5} {:7.1}% {calibration_error:18.3} {all_states:7} {calibration_error_all_states:18.3}",
                100.0 * success
            )?;
        }
        for Added { name, report: SkillReport { runs, successes, .. } } in own_skills {
            let success = 100.0 * successes as f32 / runs.max(1) as f32;
            writeln!(out, "{name:17} {runs:5} {success:7.1}%  as measured when it was added")?;
        }
        Ok(())
    }
}
