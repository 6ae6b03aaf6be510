//! One run of a skill, a control step at a time.

use anyhow::Result;
use serde::Serialize;
use valuespace_gym::Action;

use crate::{SkillSet, StopRule};

/// A value must stay low for this many steps to have collapsed; a bounce is shorter.
const COLLAPSE_STEPS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Finished,
    Collapsed,
    TimedOut,
}

/// What a run does on its next control step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Act,
    Settle,
    Over,
}

#[derive(Clone, Debug)]
pub struct SkillRun {
    pub skill: usize,
    rule: StopRule,
    steps: usize,
    high_streak: usize,
    low_streak: usize,
    stop: Option<Stop>,
    settled: usize,
}

impl SkillRun {
    pub fn new(skill: usize, rule: StopRule) -> Self {
        Self { skill, rule, steps: 0, high_streak: 0, low_streak: 0, stop: None, settled: 0 }
    }

    /// Why it stopped acting, once it has.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// Control steps so far, settling included.
    pub fn steps(&self) -> usize {
        self.steps + self.settled
    }

    /// Decides the next step from the skill's present value.
    pub fn advance(&mut self, value: f32) -> Phase {
        self.high_streak = if value >= self.rule.finished { self.high_streak + 1 } else { 0 };
        self.low_streak = if value < self.rule.collapsed { self.low_streak + 1 } else { 0 };
        self.stop = (self.stop)
            .or((self.high_streak >= self.rule.patience).then_some(Stop::Finished))
            .or((self.low_streak >= COLLAPSE_STEPS).then_some(Stop::Collapsed));
        self.advance_unless(false)
    }

    /// Decides the next step of a run that something other than its value ends.
    pub fn advance_unless(&mut self, has_finished: bool) -> Phase {
        self.stop = (self.stop)
            .or(has_finished.then_some(Stop::Finished))
            .or((self.steps >= self.rule.max_steps).then_some(Stop::TimedOut));
        if self.stop.is_none() {
            self.steps += 1;
            Phase::Act
        } else if self.settled < self.rule.settle_steps {
            self.settled += 1;
            Phase::Settle
        } else {
            Phase::Over
        }
    }

    /// The next action, or `None` when the run is over.
    pub fn next_action(
        &mut self,
        skills: &mut dyn SkillSet,
        observation: &[f32],
    ) -> Result<Option<Action>> {
        self.next_action_unless(None, skills, observation)
    }

    /// The same, where the caller may know better than the skill and its value whether it is over.
    pub fn next_action_unless(
        &mut self,
        has_finished: Option<bool>,
        skills: &mut dyn SkillSet,
        observation: &[f32],
    ) -> Result<Option<Action>> {
        if self.steps() == 0 {
            skills.begin(self.skill, observation)?;
        }
        let phase = match has_finished.or(skills.has_finished(self.skill, observation)?) {
            Some(has_finished) => self.advance_unless(has_finished),
            None => self.advance(skills.value(self.skill, observation)?),
        };
        Ok(match phase {
            Phase::Act => Some(skills.act(self.skill, observation)?),
            Phase::Settle => Some(skills.rest()),
            Phase::Over => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How the run stops, and its length, when the last of `values` repeats for ever.
    fn run(values: &[f32]) -> (Option<Stop>, usize) {
        let mut run = SkillRun::new(
            0,
            StopRule { finished: 0.9, patience: 2, collapsed: 0.1, max_steps: 20, settle_steps: 2 },
        );
        while run.advance(values[run.steps().min(values.len() - 1)]) != Phase::Over {}
        (run.stop(), run.steps())
    }

    #[test]
    fn a_run_stops_on_a_lasting_value_and_always_settles() {
        assert_eq!(run(&[0.5, 1.0, 0.5, 1.0]), (Some(Stop::Finished), 4 + 2));
        assert_eq!(run(&[0.5, 0.0]), (Some(Stop::Collapsed), 4 + 2));
        assert_eq!(run(&[0.5, 0.0, 0.0, 0.0, 0.5]), (Some(Stop::TimedOut), 20 + 2));
    }
}
