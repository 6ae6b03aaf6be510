//! One scored episode of a method.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_env::{Fact, Judge, Scenario};
use valuespace_planners::Verdict;
use valuespace_tabletop::{Episode, Event, Settings};
use valuespace_vfs::Skills;

use crate::blame::{Decision, Fault, Inquest, Run};
use crate::method::{Chooser, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    DeclaredDone,
    GaveUp,
    OutOfBudget,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub skills: usize,
    pub fewest_skills: usize,
    pub ending: Ending,
    /// `None` for a success.
    pub fault: Option<Fault>,
}

/// Plays the same scene as episode `index` of `valuespace run --seed`, with the same budget.
pub(crate) fn play(
    method: &Method,
    chooser: Chooser,
    scenario: &Scenario,
    seed: u64,
    index: u64,
) -> Result<Trial> {
    let (blocks, settings) = (scenario.blocks.len(), Settings { seed, ..Settings::default() });
    let mut episode =
        Episode::equipped(scenario, settings, index, |env| method.equip(chooser, env))?;
    let (skills, goal) = (method.skills(blocks)?, episode.env().problem().goal.clone());
    let outcomes: Vec<Fact> =
        (0..skills.grounded().len()).map(|skill| skills.outcome(skill)).collect();
    let mut inquest = Inquest { outcomes: &outcomes, goal: &goal, runs: Vec::new() };
    let scale = episode.scale();
    let read = |values: &[f32]| values.iter().map(|&value| scale.read(value)).collect();
    // The scene and the values as they were when the agent last had a choice to make.
    let (mut scene, mut values) = (episode.scene().clone(), episode.values()?);
    loop {
        if episode.plan().is_none() && !episode.has_stopped() {
            (scene, values) = (episode.scene().clone(), episode.values()?);
        }
        match episode.advance()? {
            Event::Ran(record) => {
                let succeeded =
                    Judge::new(outcomes[record.skill()], &scene).succeeded(episode.scene());
                let from = Decision::new(&scene, read(&record.before));
                inquest.runs.push(Run { from, skill: record.skill(), succeeded });
                (scene, values) = (episode.scene().clone(), record.after);
            }
            Event::Ended(score) => {
                let last = Decision::new(&scene, read(&values));
                return Ok(Trial {
                    skills: score.skills,
                    fewest_skills: score.fewest_skills,
                    ending: match score.verdict {
                        Some(Verdict::Done) => Ending::DeclaredDone,
                        Some(Verdict::NoPlan(_)) => Ending::GaveUp,
                        None => Ending::OutOfBudget,
                    },
                    fault: (!score.succeeded())
                        .then(|| inquest.fault(&last, score.verdict.as_ref())),
                });
            }
            Event::Stepped | Event::Disturbed(_) => {}
        }
    }
}
