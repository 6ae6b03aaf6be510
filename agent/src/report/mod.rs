//! How well each part was learned, measured on the episodes that no network learned from.

mod wording;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_planners::{Accuracy, Model};
use valuespace_skills::calibration_error;
use valuespace_vfs::{Reading, Scale, Skills};

use crate::data::{Dataset, Exploration};
use crate::domain::Domain;
use crate::skill_set::DomainSkills;
use crate::strategy::Strategy;
use crate::values::ValueNets;

/// Each pair is a count, and the number that it is out of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillReport {
    pub name: String,
    pub is_predicate: bool,
    /// The runs that succeeded, of all that were made while learning.
    pub successes: [usize; 2],
    /// The states in which its outcome held, of all between runs.
    pub held: [usize; 2],
    /// On test episodes: the runs that succeeded, of those that began at "can".
    pub successes_at_can: [usize; 2],
    /// On test episodes: the gap between the chance that its value gave a run and the success rate.
    pub calibration_error: Option<f32>,
    /// On test episodes: the states in which its check failed, of those that read "done".
    pub false_done: [usize; 2],
    /// On test episodes: the states that did not read "done", of those in which its check held.
    pub missed_done: [usize; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub episodes: usize,
    pub test_episodes: usize,
    pub env_steps: usize,
    pub skills: Vec<SkillReport>,
    /// On test episodes: the changes of reading after each run that began at "can".
    pub model: Option<Accuracy>,
}

fn tally([count, all]: &mut [usize; 2], is_counted: bool) {
    (*count, *all) = (*count + usize::from(is_counted), *all + 1);
}

impl Report {
    pub(crate) fn measure(
        domain: &dyn Domain,
        nets: &ValueNets,
        strategy: &Strategy,
        data: &Dataset,
    ) -> Result<Self> {
        let skills = data.request.schemas.iter().map(|schema| SkillReport {
            name: schema.signature(),
            is_predicate: schema.is_predicate(),
            ..SkillReport::default()
        });
        let mut report = Self { skills: skills.collect(), ..Self::default() };
        let mut forecasts = vec![Vec::new(); report.skills.len()];
        for (round, episode) in data.episodes() {
            let skills = episode.skills(domain, nets)?;
            report.count(episode, &skills);
            if episode.is_test {
                report.test_values(episode, &skills, &mut forecasts)?;
                if strategy.model.is_some() && round.is_for_plans {
                    let states = episode.states(&skills, round.is_checked())?;
                    report.test_model(
                        episode,
                        &states,
                        strategy.model(skills.grounded(), Scale::OUTCOME)?,
                    )?;
                }
            }
        }
        for (skill, pairs) in report.skills.iter_mut().zip(forecasts) {
            skill.calibration_error = (!pairs.is_empty()).then(|| calibration_error(&pairs));
        }
        Ok(report)
    }

    fn count(&mut self, episode: &Exploration, skills: &DomainSkills) {
        self.episodes += 1;
        self.test_episodes += usize::from(episode.is_test);
        for run in &episode.runs {
            self.env_steps += run.steps;
            let successes = &mut self.skills[skills.grounded()[run.skill].schema].successes;
            run.succeeded.into_iter().for_each(|it| tally(successes, it));
        }
        for boundary in &episode.boundaries {
            for (skill, (check, &value)) in
                skills.grounded().iter().zip(boundary.checks.iter().zip(&boundary.values))
            {
                tally(
                    &mut self.skills[skill.schema].held,
                    check.unwrap_or(value >= Scale::OUTCOME.done),
                );
            }
        }
    }

    /// `forecasts` gets, for each schema, the value before each run and the value that it proved.
    fn test_values(
        &mut self,
        episode: &Exploration,
        skills: &DomainSkills,
        forecasts: &mut [Vec<(f32, f32)>],
    ) -> Result<()> {
        for (index, boundary) in episode.boundaries.iter().enumerate() {
            let values = episode.values(boundary, skills)?;
            for (skill, (check, &value)) in
                skills.grounded().iter().zip(boundary.checks.iter().zip(&values))
            {
                let (report, is_done) =
                    (&mut self.skills[skill.schema], value >= Scale::OUTCOME.done);
                check
                    .iter()
                    .filter(|_| is_done)
                    .for_each(|holds| tally(&mut report.false_done, !holds));
                check
                    .iter()
                    .filter(|&&holds| holds)
                    .for_each(|_| tally(&mut report.missed_done, !is_done));
            }
            let Some(run) = episode.runs.get(index) else { break };
            let (schema, value) = (skills.grounded()[run.skill].schema, values[run.skill]);
            if let Some(succeeded) = run.succeeded {
                let proved = f32::from(succeeded) * Reading::Can.value();
                forecasts[schema].push((value.min(Reading::Can.value()), proved));
                if Scale::OUTCOME.read(value) == Reading::Can {
                    tally(&mut self.skills[schema].successes_at_can, succeeded);
                }
            }
        }
        Ok(())
    }

    fn test_model(
        &mut self,
        episode: &Exploration,
        states: &[Vec<f32>],
        mut model: impl Model,
    ) -> Result<()> {
        let accuracy = self.model.get_or_insert_default();
        for (run, states) in episode.runs.iter().zip(states.windows(2)) {
            if run.is_whole && model.affords(&states[0], run.skill) {
                let predicted = model.predict(&states[0], run.skill)?.state;
                for axis in 0..predicted.len() {
                    accuracy.add([&states[0], &predicted, &states[1]].map(|it| it[axis]));
                }
            }
        }
        Ok(())
    }
}
