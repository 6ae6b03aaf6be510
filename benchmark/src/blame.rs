//! Says, with simulator truth, what a failed episode is most owed to.

use serde::{Deserialize, Serialize};
use valuespace_env::{Condition, Fact, Scene, Situation, shortest_plan};
use valuespace_planners::Verdict;
use valuespace_vfs::Reading;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fault {
    /// A possible skill did not work, or its outcome did not last.
    Skill,
    /// The state misread what was done or possible.
    Value,
    /// The state read true, and the choice was still a poor one.
    Planner,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::Skill, Self::Value, Self::Planner];
}

/// The truth and the agent's readings when it made a choice.
pub(crate) struct Decision {
    pub situation: Situation,
    pub readings: Vec<Reading>,
}

impl Decision {
    pub fn new(scene: &Scene, readings: Vec<Reading>) -> Self {
        Self { situation: Situation::of(scene), readings }
    }
}

pub(crate) struct Run {
    pub from: Decision,
    pub skill: usize,
    pub succeeded: bool,
}

pub(crate) struct Inquest<'a> {
    /// The outcome of each skill.
    pub outcomes: &'a [Fact],
    pub goal: &'a [Condition],
    pub runs: Vec<Run>,
}

impl Inquest<'_> {
    /// `last` is the state in which the agent stopped. Unless one act settles it, each wasted run
    /// is a vote, and a tie goes to what went wrong first.
    pub fn fault(&self, last: &Decision, verdict: Option<&Verdict>) -> Fault {
        match (self.distance(last), verdict) {
            (Some(0), _) | (None, _) => return Fault::Skill,
            (_, Some(Verdict::Done)) => return Fault::Value,
            _ => {}
        }
        let afters = self.runs.iter().skip(1).map(|run| &run.from).chain([last]);
        let mut votes: Vec<Fault> = self
            .runs
            .iter()
            .zip(afters)
            .filter_map(|(run, after)| self.waste(run, after))
            .collect();
        votes.extend(verdict.map(|_| self.poor_choice(last)));
        let count = |fault: &Fault| votes.iter().filter(|&vote| vote == fault).count();
        votes.iter().copied().rev().max_by_key(count).unwrap_or(Fault::Planner)
    }

    fn waste(&self, run: &Run, after: &Decision) -> Option<Fault> {
        let is_closer =
            self.distance(after).is_some() && self.distance(after) < self.distance(&run.from);
        let is_possible = run.from.situation.allows(self.outcomes[run.skill]);
        match (is_possible, run.succeeded) {
            _ if is_closer => None,
            (true, false) => Some(Fault::Skill),
            (false, _) if run.from.readings[run.skill] == Reading::Can => Some(Fault::Value),
            _ => Some(self.poor_choice(&run.from)),
        }
    }

    /// The state is to blame if it misreads the goal, or denies the next skill of a shortest plan.
    fn poor_choice(&self, decision: &Decision) -> Fault {
        let reading = |fact: Fact| {
            self.outcomes.iter().position(|&it| it == fact).map(|skill| decision.readings[skill])
        };
        let is_misread =
            |(fact, _)| (reading(fact) == Some(Reading::Done)) != decision.situation.holds(fact);
        let next =
            shortest_plan(decision.situation, self.goal).and_then(|plan| plan.first().copied());
        if self.goal.iter().flat_map(Condition::literals).any(is_misread)
            || next.is_some_and(|it| reading(it) != Some(Reading::Can))
        {
            Fault::Value
        } else {
            Fault::Planner
        }
    }

    fn distance(&self, decision: &Decision) -> Option<usize> {
        shortest_plan(decision.situation, self.goal).map(|plan| plan.len())
    }
}

#[cfg(test)]
mod tests {
    use valuespace_env::geometry::DRAWER_TRAVEL;
    use valuespace_env::placement::put_in_hand;
    use valuespace_env::{Predicate, Scenario, Task, Vec3};
    use valuespace_gym::stream;

    use super::*;
    use Reading::{Can, Cannot, Done};

    /// The goal is an open drawer. The skills open it, close it and pick the block.
    #[test]
    fn each_kind_of_failure_is_told_apart() {
        let shut = Scenario::of_task(Task::Stow, Some(1))
            .unwrap()
            .draw(&mut stream(0, "blame", 0))
            .unwrap()
            .scene;
        let (mut open, mut holding) = (shut.clone(), shut.clone());
        open.set_drawer(0, DRAWER_TRAVEL);
        put_in_hand(&mut holding, 0, Vec3::ZERO);
        let outcomes = [Predicate::DrawerOpen, Predicate::DrawerClosed, Predicate::Holding]
            .map(|it| it.of(&[0]));
        let at = |scene: &Scene, readings: [Reading; 3]| Decision::new(scene, readings.into());
        let run = |from, skill, succeeded| Run { from, skill, succeeded };
        let fault = |runs, last, verdict: Option<Verdict>| {
            Inquest { outcomes: &outcomes, goal: &[outcomes[0].into()], runs }
                .fault(&last, verdict.as_ref())
        };
        let (true_shut, gave_up) =
            (|| at(&shut, [Can, Done, Can]), || Some(Verdict::NoPlan(Default::default())));

        let slips = (0..3).map(|_| run(true_shut(), 0, false)).collect();
        assert_eq!(fault(slips, true_shut(), gave_up()), Fault::Skill);
        assert_eq!(fault(vec![], at(&open, [Done, Can, Can]), Some(Verdict::Done)), Fault::Skill);
        assert_eq!(fault(vec![], at(&shut, [Done, Can, Can]), Some(Verdict::Done)), Fault::Value);
        assert_eq!(fault(vec![], at(&shut, [Cannot, Done, Can]), gave_up()), Fault::Value);
        let full_hand = || at(&holding, [Can, Done, Done]);
        assert_eq!(fault(vec![run(full_hand(), 0, false)], full_hand(), None), Fault::Value);
        assert_eq!(fault(vec![], true_shut(), gave_up()), Fault::Planner);
        assert_eq!(fault(vec![run(true_shut(), 2, true)], full_hand(), None), Fault::Planner);
    }
}
