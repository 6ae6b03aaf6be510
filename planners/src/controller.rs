//! The agent's loop: read the values, plan, run one skill while watching its value, and repeat.
//!
//! It is handed observations and hands back actions, so it can be advanced one control step at a
//! time in any env and can learn nothing else from it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use valuespace_gym::{Action, Rng};
use valuespace_vfs::{Goal, Inquiry, Reading, SkillRun, SkillSet, Stop, checked_values};

use crate::{Impasse, Memory, Obstacle, Plan, Planner, Query, Verdict};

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
    has_regressed: bool,
    /// Why it last gave up, and the readings there. A diagnosis takes many plans.
    impasse: Option<(Vec<f32>, Impasse)>,
    verdict: Option<Verdict>,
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
            has_regressed: false,
            impasse: None,
            verdict: None,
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

    /// The control steps of that skill's run so far.
    pub fn steps_of_run(&self) -> usize {
        self.running.as_ref().map_or(0, |(run, _)| run.steps())
    }

    pub fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        checked_values(self.skills.as_mut(), observation)
    }

    /// Forgets what has failed, for when someone else has changed the scene.
    pub fn forget(&mut self) {
        (self.memory, self.waited, self.has_regressed, self.impasse, self.verdict) =
            Default::default();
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
        self.remember(&record, observation)?;
        Ok(Order::Report(record))
    }

    /// The next action, or `None` once it has stopped. [`verdict`](Self::verdict) then says why.
    pub fn act(&mut self, observation: &[f32]) -> Result<Option<Action>> {
        while self.verdict.is_none() {
            match self.next(observation)? {
                Order::Act(action) if action != Action::NONE => return Ok(Some(action)),
                Order::Act(_) | Order::Report(_) => {}
                Order::Halt(verdict) => self.verdict = Some(verdict),
            }
        }
        Ok(None)
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// Begins the next run, ends the episode, or rests for a step.
    fn decide(&mut self, observation: &[f32]) -> Result<Order> {
        let started = Instant::now();
        let goal = match self.skills.inquire(&self.goal, observation)? {
            Some(Inquiry::Act(action)) => return Ok(Order::Act(action)),
            Some(Inquiry::GiveUp(reason)) => {
                let impasse = Impasse { unmet: Vec::new(), obstacle: Obstacle::Reported(reason) };
                return Ok(Order::Halt(Verdict::NoPlan(impasse)));
            }
            Some(Inquiry::Reach(first)) => first,
            None => self.goal.clone(),
        };
        if self.waited.is_multiple_of(WAIT_STEPS) {
            let before = self.values(observation)?;
            if self.goal.holds(&before) {
                return Ok(Order::Halt(Verdict::Done));
            }
            let (is_last_look, seen) =
                (self.waited >= MAX_WAITS * WAIT_STEPS, self.skills.scale().snap(&before));
            let is_stuck =
                is_last_look || self.memory.runs(&seen).map(|it| it.1).sum::<f32>() >= 2.0;
            let mut state = if is_stuck { with_long_shots(&before) } else { before.clone() };
            let readings = self.skills.scale().snap(&state);
            state.extend(self.skills.latent(observation)?);
            let query = Query { state: &state, goal: &goal, memory: &self.memory };
            if !self.memory.is_dead_end(&seen)
                && let Some(plan) = self.planner.plan(query, &mut self.rng)?
            {
                self.begin(plan, before, started.elapsed());
                self.chosen_from = readings;
                return self.next(observation);
            }
            if is_last_look {
                let impasse = match self.impasse.take().filter(|(at, _)| *at == seen) {
                    Some((_, impasse)) => impasse,
                    None => {
                        let rng = &mut self.rng.clone();
                        Impasse::diagnose(&*self.skills, &mut *self.planner, query, &seen, rng)?
                    }
                };
                self.impasse = Some((seen, impasse.clone()));
                return Ok(Order::Halt(Verdict::NoPlan(impasse)));
            }
        }
        self.waited += 1;
        Ok(Order::Act(self.skills.rest()))
    }

    fn remember(&mut self, record: &RunRecord, observation: &[f32]) -> Result<()> {
        let after = self.skills.scale().snap(&record.after);
        // `Z` may hide from a baseline's planner what the skill's own value says.
        let succeeded = after[record.skill()] == Reading::Done.value()
            || record.stop == Some(Stop::Finished)
                && self.skills.value(record.skill(), observation)? >= self.skills.scale().done;
        self.memory.record(&self.chosen_from, record.skill(), succeeded);
        let needed = record.plan.skills.get(1).copied().filter(|_| succeeded);
        // Runs that undo a part of the goal and then redo it are a circle, wherever they lead.
        self.has_regressed |=
            self.goal.distance(&record.after) > self.goal.distance(&record.before);
        let landmark = if self.has_regressed { 0 } else { self.skills.landmark(observation)? };
        self.memory.arrive(&after, landmark, needed);
        // A planner over raw views has no values to tell rooms or hopeless skills by, so what failed
        // before a success says nothing of where it is now.
        let has_moved_on = succeeded && record.steps > 0 && landmark != 0;
        if has_moved_on && !self.skills.latent(observation)?.is_empty() {
            self.memory = Memory::default();
        }
        Ok(())
    }
}

/// `values`, with every long shot raised so that it reads "can".
fn with_long_shots(values: &[f32]) -> Vec<f32> {
    let raised =
        |&value: &f32| if value >= LONG_SHOT { value.max(Reading::Can.value()) } else { value };
    values.iter().map(raised).collect()
}
