//! The agent's loop: read the values, plan, run one skill while watching its value, and repeat.
//!
//! It is handed observations and hands back actions, so it can be advanced one control step at a
//! time in any env and can learn nothing else from it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use valuespace_gym::{Action, Rng};
use valuespace_vfs::{
    Estimator, Goal, Inquiry, Reading, SkillRun, SkillSet, Skills, Stop, Values, checked_values,
};

use crate::memory::MAX_STRIKES;
use crate::{Memory, Plan, Planner, Query};

/// With no plan it rests this many control steps and looks again, since the scene may be moving.
const WAIT_STEPS: usize = 8;
const MAX_WAITS: usize = 3;
/// When it is stuck, it counts skills with at least this value as worth a try.
const LONG_SHOT: f32 = 0.02;

/// What the controller wants next.
#[derive(Clone, Debug)]
pub enum Order {
    /// Take this action for one control step.
    Act(Action),
    /// A skill run has ended. Ask again without stepping.
    Report(RunRecord),
    Halt(Verdict),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The values say that the goal holds.
    Done,
    /// Why no plan was found.
    NoPlan(String),
}

impl Verdict {
    /// Why an episode ended. Without a verdict, the agent had used up its budget.
    pub fn words(verdict: Option<&Self>) -> &str {
        match verdict {
            Some(Self::Done) => "the values say that the goal holds",
            Some(Self::NoPlan(reason)) => reason,
            None => "the budget of skill runs is used up",
        }
    }
}

#[derive(Clone, Debug)]
pub struct RunRecord {
    /// Its first skill is the one that ran.
    pub plan: Plan,
    pub before: Vec<f32>,
    pub after: Vec<f32>,
    pub stop: Option<Stop>,
    pub steps: usize,
    /// The time to compute the values and choose the skill.
    pub decision_time: Duration,
}

impl RunRecord {
    pub fn skill(&self) -> usize {
        self.plan.skills[0]
    }
}

pub struct Controller {
    skills: Box<dyn SkillSet>,
    planner: Box<dyn Planner>,
    goal: Goal,
    rng: Rng,
    memory: Memory,
    running: Option<(SkillRun, RunRecord)>,
    /// The readings that the running skill was chosen from.
    chosen_from: Vec<f32>,
    /// Control steps of rest since the last plan.
    waited: usize,
}

impl Controller {
    pub fn new(
        mut skills: Box<dyn SkillSet>,
        planner: Box<dyn Planner>,
        goal: Goal,
        rng: Rng,
    ) -> Result<Self> {
        let count = skills.grounded().len();
        ensure!(
            goal.axes().all(|axis| axis < count),
            "the goal names an axis beyond the {count} skills"
        );
        skills.reset();
        Ok(Self {
            skills,
            planner,
            goal,
            rng,
            memory: Memory::default(),
            running: None,
            chosen_from: Vec::new(),
            waited: 0,
        })
    }

    pub fn skills(&self) -> &dyn SkillSet {
        self.skills.as_ref()
    }

    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// The plan whose first skill is running.
    pub fn plan(&self) -> Option<&Plan> {
        self.running.as_ref().map(|(_, record)| &record.plan)
    }

    pub fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        checked_values(self.skills.as_mut(), observation)
    }

    /// Forgets what has failed, for when someone else has changed the scene.
    pub fn forget(&mut self) {
        (self.memory, self.waited) = Default::default();
    }

    /// Drops the running skill, with no report.
    pub fn interrupt(&mut self) {
        self.running = None;
    }

    /// Runs `skill` now, whatever the planner would choose.
    pub fn impose(&mut self, skill: usize, observation: &[f32]) -> Result<()> {
        let count = self.skills.grounded().len();
        ensure!(skill < count, "there is no skill {skill} among the {count}");
        let before = self.values(observation)?;
        self.chosen_from = self.skills.scale().snap(&before);
        self.begin(Plan::of(vec![skill]), before, Duration::ZERO);
        Ok(())
    }

    fn begin(&mut self, plan: Plan, before: Vec<f32>, decision_time: Duration) {
        let run = SkillRun::new(plan.skills[0], self.skills.stop_rule(plan.skills[0]));
        let record =
            RunRecord { plan, before, after: Vec::new(), stop: None, steps: 0, decision_time };
        (self.running, self.waited) = (Some((run, record)), 0);
    }

    pub fn next(&mut self, observation: &[f32]) -> Result<Order> {
        let Some((mut run, record)) = self.running.take() else {
            return self.decide(observation);
        };
        if let Some(action) = run.next_action(self.skills.as_mut(), observation)? {
            self.running = Some((run, record));
            return Ok(Order::Act(action));
        }
        let after = self.values(observation)?;
        let record = RunRecord { after, stop: run.stop(), steps: run.steps(), ..record };
        self.remember(&record);
        Ok(Order::Report(record))
    }

    /// Begins the next run, ends the episode, or rests for a step.
    fn decide(&mut self, observation: &[f32]) -> Result<Order> {
        let started = Instant::now();
        let goal = match self.skills.inquire(&self.goal, observation)? {
            Some(Inquiry::Act(action)) => return Ok(Order::Act(action)),
            Some(Inquiry::GiveUp(reason)) => return Ok(Order::Halt(Verdict::NoPlan(reason))),
            Some(Inquiry::Reach(first)) => first,
            None => self.goal.clone(),
        };
        if self.waited.is_multiple_of(WAIT_STEPS) {
            let before = self.values(observation)?;
            if self.goal.holds(&before) {
                return Ok(Order::Halt(Verdict::Done));
            }
            if !self.dead_ends(&before).is_empty() {
                return Ok(Order::Halt(Verdict::NoPlan(self.explain(&goal, &before))));
            }
            let is_last_look = self.waited >= MAX_WAITS * WAIT_STEPS;
            let is_stuck =
                is_last_look || self.memory.is_circling(&self.skills.scale().snap(&before));
            let mut state = if is_stuck { with_long_shots(&before) } else { before.clone() };
            let readings = self.skills.scale().snap(&state);
            state.extend(self.skills.latent(observation)?);
            let query = Query { state: &state, goal: &goal, memory: &self.memory };
            if let Some(plan) = self.planner.plan(query, &mut self.rng)? {
                self.begin(plan, before, started.elapsed());
                self.chosen_from = readings;
                return self.next(observation);
            }
            if is_last_look {
                return Ok(Order::Halt(Verdict::NoPlan(self.explain(&goal, &before))));
            }
        }
        self.waited += 1;
        Ok(Order::Act(self.skills.rest()))
    }

    fn remember(&mut self, record: &RunRecord) {
        let scale = self.skills.scale();
        let succeeded = scale.read(record.after[record.skill()]) == Reading::Done;
        self.memory.record(&self.chosen_from, record.skill(), succeeded);
        // Without this, a skill that is blocked for good would be prepared for again and again.
        if let Some(&next) = record.plan.skills.get(1)
            && succeeded
            && scale.read(record.after[next]) == Reading::Cannot
        {
            self.memory.record_absence(next);
        }
        let done = self.done(&record.after);
        if done != self.done(&record.before) {
            self.memory.record_arrival(done);
        }
    }

    fn done(&self, values: &[f32]) -> Vec<usize> {
        let scale = self.skills.scale();
        (0..values.len()).filter(|&axis| scale.read(values[axis]) == Reading::Done).collect()
    }

    /// Skills that failed and now read "cannot", while the agent goes round in circles. Such a
    /// failure leaves a state that the model has hardly seen, where it imagines ways out for ever.
    fn dead_ends(&self, values: &[f32]) -> Vec<usize> {
        let afforded = |skill: usize| self.skills.scale().read(values[skill]) != Reading::Cannot;
        self.memory.dead_ends(&self.done(values), afforded)
    }

    fn explain(&self, goal: &Goal, values: &[f32]) -> String {
        let (grounded, scale) = (self.skills.grounded(), self.skills.scale());
        let list = |skills: Vec<usize>| {
            skills.into_iter().map(|skill| grounded.name(skill)).collect::<Vec<_>>().join(", ")
        };
        let failing = list(self.memory.failing().collect());
        let blocked = (0..grounded.len()).filter(|&skill| {
            grounded[skill].arguments.is_empty()
                && self.skills.stop_rule(skill).max_steps > 0
                && scale.read(values[skill]) == Reading::Cannot
        });
        let blocked = list(blocked.collect());
        let dead_ends = list(self.dead_ends(values));
        let cause = if !dead_ends.is_empty() {
            format!("{dead_ends} failed, and the other skills only lead in circles")
        } else if let Some(obstacle) = self.planner.obstacle(grounded) {
            obstacle
        } else if !failing.is_empty() {
            format!("{failing} did not work {MAX_STRIKES} times running")
        } else if !blocked.is_empty() {
            format!("the values say that {blocked} cannot be done")
        } else {
            "no skill that the values afford leads there".into()
        };
        format!("no plan reaches {}: {cause}", list(goal.unmet(values).collect()))
    }
}

/// `values`, with every long shot raised so that it reads "can".
fn with_long_shots(values: &[f32]) -> Vec<f32> {
    let raised =
        |&value: &f32| if value >= LONG_SHOT { value.max(Reading::Can.value()) } else { value };
    values.iter().map(raised).collect()
}
