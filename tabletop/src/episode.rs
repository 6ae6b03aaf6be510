//! One episode of an agent on the tabletop, a control step at a time, and its score.
//!
//! The agent's side gets observations alone. Simulator truth is used here for the budget, the
//! disturbances and the score.

use anyhow::{Context, Result, ensure};
use valuespace_env::robot::{Command, STILL};
use valuespace_env::{
    CONTROL_PERIOD, Colour, Condition, Disturbance, Disturber, Ending, Observe, Scenario, Scene,
    Tabletop, Touch,
};
use valuespace_gym::{Action, Env, derive_seed, stream};
use valuespace_planners::{Controller, Order, Plan, Planner, RunRecord, Script, Verdict};
use valuespace_symbolic::Problem;
use valuespace_vfs::{Goal, GroundedSkills, Scale, SkillSet};

use crate::ledger::Ledger;
use crate::{Agent, PlannerKind, ValueKind};

/// The robot is still for one second before an episode is scored.
const SCORING_STEPS: usize = (1.0 / CONTROL_PERIOD).round() as usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub planner: PlannerKind,
    pub values: ValueKind,
    pub disturb: bool,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { planner: PlannerKind::Mpc, values: ValueKind::Outcome, disturb: false, seed: 0 }
    }
}

/// What one call of [`Episode::advance`] did.
#[derive(Clone, Debug)]
pub enum Event {
    /// One control step passed.
    Stepped,
    /// One control step passed, and someone began to interfere.
    Disturbed(Disturbance),
    /// A skill run ended. No time passed.
    Ran(RunRecord),
    Ended(Score),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// How the agent ended the episode, or `None` if it used up its budget of skill runs.
    pub verdict: Option<Verdict>,
    /// The conditions of the goal that are false in the simulator.
    pub unmet: Vec<Condition>,
    /// The goal's outcomes whose functions were not at hand, so that their values stood in for them.
    pub unchecked: Vec<String>,
    pub skills: usize,
    /// The shortest plan, plus the skills that disturbances cost.
    pub fewest_skills: usize,
}

impl Score {
    pub fn succeeded(&self) -> bool {
        self.unmet.is_empty()
    }

    /// The agent declared the goal reached, and it is not.
    pub fn is_false_claim(&self) -> bool {
        self.verdict == Some(Verdict::Done) && !self.succeeded()
    }
}

/// Something that a person does to an episode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Poke {
    /// Acts on the next control step only.
    Touch(Touch),
    RunSkill(usize),
    DropDistractor,
    RecolourTable(Colour),
}

/// All that an episode needs of an agent.
pub type Equipment = (Box<dyn SkillSet>, Box<dyn Planner>, Goal);

impl Agent {
    fn equipment(&self, env: &Tabletop, settings: Settings) -> Result<Equipment> {
        let repertoire = self.repertoire_for(settings.values, env.scenario())?;
        let planner = self.planner(settings.planner, &repertoire)?;
        let goal = repertoire.goal(&env.problem().goal)?;
        Ok((self.skills_for(repertoire, env)?, planner, goal))
    }
}

pub struct Episode {
    env: Tabletop,
    controller: Controller,
    observation: Vec<f32>,
    disturber: Option<Disturber>,
    ledger: Ledger,
    steps_in_run: usize,
    /// A person's touch on the next step.
    touch: Option<Touch>,
    /// Control steps for which the agent keeps watch after a poke, since things may still fall.
    watchful_steps: usize,
    stopped: Option<Stopped>,
}

/// The agent has made its last choice.
struct Stopped {
    verdict: Option<Verdict>,
    /// Control steps left before scoring.
    still_steps: usize,
}

impl Episode {
    /// Episode `index` of a seed is the same scene whatever the other settings are.
    pub fn new(agent: &Agent, scenario: &Scenario, settings: Settings, index: u64) -> Result<Self> {
        Self::equipped(scenario, settings, index, |env| agent.equipment(env, settings))
    }

    /// Like [`new`](Self::new), but the agent is shown an `example` observation instead of being
    /// told the goal's facts. The scenario's goal still sets the budget and the score.
    pub fn towards_example(
        agent: &Agent,
        scenario: &Scenario,
        settings: Settings,
        index: u64,
        example: &[f32],
    ) -> Result<Self> {
        ensure!(
            scenario.observe == Observe::State,
            "one picture may hide blocks, so it cannot be a goal"
        );
        Self::equipped(scenario, settings, index, |env| {
            let (mut skills, planner, _) = agent.equipment(env, settings)?;
            let goal = Goal::like(example, skills.as_mut())?;
            Ok((skills, planner, goal))
        })
    }

    /// Like [`new`](Self::new), but it runs these `skills` in turn instead of a planner.
    pub fn scripted(
        agent: &Agent,
        scenario: &Scenario,
        settings: Settings,
        index: u64,
        skills: &[usize],
    ) -> Result<Self> {
        Self::equipped(scenario, settings, index, |env| {
            let (repertoire, _, goal) = agent.equipment(env, settings)?;
            let script = Script::new(skills.to_vec(), repertoire.scale());
            Ok((repertoire, Box::new(script), goal))
        })
    }

    /// An episode for any skills and planner, which `equip` makes once the scene is drawn.
    /// It uses only the seed and the disturbances of `settings`.
    pub fn equipped(
        scenario: &Scenario,
        settings: Settings,
        index: u64,
        equip: impl FnOnce(&Tabletop) -> Result<Equipment>,
    ) -> Result<Self> {
        let Settings { seed, disturb, .. } = settings;
        let scene_seed = derive_seed(seed, "episode", index);
        let env = Tabletop::new(scenario.clone(), Ending::Never, scene_seed)?;
        let (skills, planner, goal) = equip(&env)?;
        let disturber = || Disturber::new(env.problem(), stream(seed, "disturber", index));
        Ok(Self {
            controller: Controller::new(skills, planner, goal, stream(seed, "planner", index))?,
            observation: env.observation(),
            disturber: disturb.then(disturber),
            ledger: Ledger::new(env.scene()),
            steps_in_run: 0,
            touch: None,
            watchful_steps: 0,
            stopped: None,
            env,
        })
    }

    pub fn env(&self) -> &Tabletop {
        &self.env
    }

    pub fn scene(&self) -> &Scene {
        self.env.scene()
    }

    pub fn grounded(&self) -> &GroundedSkills {
        self.controller.skills().grounded()
    }

    pub fn goal(&self) -> &Goal {
        self.controller.goal()
    }

    pub fn scale(&self) -> Scale {
        self.controller.skills().scale()
    }

    /// The plan whose first skill is running.
    pub fn plan(&self) -> Option<&Plan> {
        self.controller.plan()
    }

    /// Whether only the scoring is left.
    pub fn has_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    /// `Z` now.
    pub fn values(&mut self) -> Result<Vec<f32>> {
        self.controller.values(&self.observation)
    }

    /// What is left to do, as the values show it.
    pub fn problem(&mut self) -> Result<Problem> {
        ensure!(
            self.env.scenario().observe == Observe::State,
            "a problem must say where every block is, which pixels may hide"
        );
        Problem::new(self.grounded().names(), &self.values()?, self.scale(), self.goal().skills()?)
    }

    /// Interferes. The agent gets a new budget, and goes back to work if it had finished.
    pub fn poke(&mut self, poke: Poke) -> Result<()> {
        match poke {
            Poke::Touch(touch) => self.touch = Some(touch),
            Poke::RunSkill(skill) => self.controller.impose(skill, &self.observation)?,
            Poke::DropDistractor => self.env.drop_distractor()?,
            Poke::RecolourTable(colour) => self.env.recolour_table(colour),
        }
        self.reopen();
        Ok(())
    }

    /// Takes one control step without the agent. Any motion ends the running skill.
    pub fn drive(&mut self, command: Command) -> Result<Event> {
        if command != STILL {
            self.controller.interrupt();
            self.reopen();
        }
        self.step(&Action::Continuous(command.to_vec()))
    }

    fn reopen(&mut self) {
        self.controller.forget();
        self.ledger.renew();
        self.stopped = None;
        self.watchful_steps = SCORING_STEPS;
    }

    /// Takes at most one control step. Once the episode has ended, it repeats the score.
    pub fn advance(&mut self) -> Result<Event> {
        match &mut self.stopped {
            Some(Stopped { verdict, still_steps: 0 }) => {
                let verdict = verdict.clone();
                self.score(verdict).map(Event::Ended)
            }
            Some(Stopped { still_steps, .. }) => {
                *still_steps -= 1;
                self.drive(STILL)
            }
            None => match self.controller.next(&self.observation)? {
                Order::Act(action) => self.step(&action),
                Order::Report(record) => {
                    self.count_run();
                    Ok(Event::Ran(record))
                }
                Order::Halt(_) if self.watchful_steps > 0 => self.drive(STILL),
                Order::Halt(verdict) => {
                    self.stop(Some(verdict));
                    self.advance()
                }
            },
        }
    }

    /// Plays to the end.
    pub fn finish(&mut self) -> Result<Score> {
        loop {
            if let Event::Ended(score) = self.advance()? {
                return Ok(score);
            }
        }
    }

    fn score(&mut self, verdict: Option<Verdict>) -> Result<Score> {
        let (cast, mut unmet, mut unchecked) = (self.env.scenario().cast(), Vec::new(), Vec::new());
        for condition in self.env.problem().goal.clone() {
            let truths = condition.formula().try_map(|&fact| {
                if let Some(holds) = cast.holds(fact, self.scene())? {
                    return Ok(holds);
                }
                unchecked.extend(cast.outcome(fact.predicate).map(|it| it.name().to_owned()));
                let name = fact.named(&cast);
                let axis = self.grounded().names().iter().position(|it| *it == name);
                let axis = axis.with_context(|| format!("no skill has the outcome `{name}`"))?;
                Ok(self.values()?[axis] >= self.scale().done)
            })?;
            unmet.extend((!truths.holds(|&truth| truth)).then_some(condition));
        }
        unchecked.sort();
        unchecked.dedup();
        let (skills, fewest_skills) =
            (self.ledger.runs, self.ledger.fewest_skills(self.env.problem()));
        Ok(Score { verdict, unmet, unchecked, skills, fewest_skills })
    }

    fn step(&mut self, action: &Action) -> Result<Event> {
        let disturbance = self.disturber.as_mut().and_then(|disturber| {
            disturber.update(&mut self.env, self.ledger.runs, self.steps_in_run)
        });
        if disturbance.is_some() {
            self.ledger.note_disturbance(self.env.problem());
        }
        if let Some(touch) = self.touch.take() {
            self.env.touch(Some(touch));
        }
        self.observation = self.env.step(action)?.observation;
        self.env.touch(None);
        self.steps_in_run += 1;
        self.watchful_steps = self.watchful_steps.saturating_sub(1);
        Ok(disturbance.map_or(Event::Stepped, Event::Disturbed))
    }

    fn count_run(&mut self) {
        let is_calm = self.disturber.as_ref().is_none_or(|disturber| !disturber.is_busy());
        self.ledger.count_run(self.env.problem(), self.env.scene(), is_calm);
        self.steps_in_run = 0;
        if self.ledger.is_spent(self.env.problem()) {
            self.stop(None);
        }
    }

    fn stop(&mut self, verdict: Option<Verdict>) {
        self.stopped = Some(Stopped { verdict, still_steps: SCORING_STEPS });
        self.disturber = None;
    }
}
