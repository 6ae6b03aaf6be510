//! One episode of an agent on the tabletop, a control step at a time, and its score.
//!
//! The agent's side gets observations alone. Simulator truth is used here for the budget, the
//! disturbances and the score.

use anyhow::{Result, ensure};
use valuespace_env::robot::{Command, STILL};
use valuespace_env::{
    CONTROL_PERIOD, Colour, Disturbance, Disturber, Ending, Fact, Observe, Scenario, Scene,
    Situation, Tabletop, Touch, shortest_plan,
};
use valuespace_gym::{Action, Env, derive_seed, stream};
use valuespace_planners::{Executive, Order, Plan, Planner, Problem, RunRecord, Script, Verdict};
use valuespace_vfs::{Axes, Goal, Scale, SkillSet};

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
    /// The goal facts that are false in the simulator.
    pub unmet: Vec<Fact>,
    pub skills: usize,
    /// The shortest plan, plus the skills that disturbances cost.
    pub fewest_skills: usize,
}

impl Score {
    pub fn succeeded(&self) -> bool {
        self.unmet.is_empty()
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
        let repertoire = self.repertoire(settings.values, env.scenario().block_names())?;
        let planner = self.planner(settings.planner, &repertoire)?;
        let goal = repertoire.goal(&env.problem().goal)?;
        Ok((self.skills_for(repertoire, env)?, planner, goal))
    }
}

pub struct Episode {
    env: Tabletop,
    executive: Executive,
    observation: Vec<f32>,
    disturber: Option<Disturber>,
    runs: usize,
    steps_in_run: usize,
    /// The situation in which the present run began.
    run_start: Situation,
    /// While a disturbance is being paid for: the runs at which the episode could have ended.
    undisturbed_end: Option<usize>,
    lost_skills: usize,
    /// A person's touch on the next step, and the runs before they last did anything.
    touch: Option<Touch>,
    runs_before_poke: usize,
    /// Control steps for which the agent keeps watch after that, since things may still fall.
    watchful_steps: usize,
    /// The verdict, once there is one, and the still steps left before scoring.
    ending: Option<(Option<Verdict>, usize)>,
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
        let env = Tabletop::new(
            scenario.clone(),
            Ending::Never,
            derive_seed(settings.seed, "episode", index),
        )?;
        let (skills, planner, goal) = equip(&env)?;
        Ok(Self {
            executive: Executive::new(
                skills,
                planner,
                goal,
                stream(settings.seed, "planner", index),
            )?,
            observation: env.observation(),
            disturber: settings
                .disturb
                .then(|| Disturber::new(env.problem(), stream(settings.seed, "disturber", index))),
            runs: 0,
            steps_in_run: 0,
            run_start: Situation::of(env.scene()),
            undisturbed_end: None,
            lost_skills: 0,
            touch: None,
            runs_before_poke: 0,
            watchful_steps: 0,
            ending: None,
            env,
        })
    }

    pub fn env(&self) -> &Tabletop {
        &self.env
    }

    pub fn scene(&self) -> &Scene {
        self.env.scene()
    }

    pub fn axes(&self) -> &Axes {
        self.executive.skills().axes()
    }

    pub fn goal(&self) -> &Goal {
        self.executive.goal()
    }

    pub fn scale(&self) -> Scale {
        self.executive.skills().scale()
    }

    /// The plan whose first skill is running.
    pub fn plan(&self) -> Option<&Plan> {
        self.executive.plan()
    }

    /// Whether the agent has made its last choice, so that only the scoring is left.
    pub fn has_stopped(&self) -> bool {
        self.ending.is_some()
    }

    /// `Z` now.
    pub fn values(&mut self) -> Result<Vec<f32>> {
        self.executive.values(&self.observation)
    }

    /// What is left to do, as the values show it.
    pub fn problem(&mut self) -> Result<Problem> {
        ensure!(
            self.env.scenario().observe == Observe::State,
            "a problem must say where every block is, which pixels may hide"
        );
        Problem::new(
            self.axes().names(),
            &self.values()?,
            self.scale(),
            self.goal().axes().collect(),
        )
    }

    /// Interferes. The agent gets a new budget, and goes back to work if it had finished.
    pub fn poke(&mut self, poke: Poke) -> Result<()> {
        match poke {
            Poke::Touch(touch) => self.touch = Some(touch),
            Poke::RunSkill(skill) => self.executive.impose(skill, &self.observation)?,
            Poke::DropDistractor => self.env.drop_distractor()?,
            Poke::RecolourTable(colour) => self.env.recolour_table(colour),
        }
        self.reopen();
        Ok(())
    }

    /// Takes one control step without the agent. Any motion ends the running skill.
    pub fn drive(&mut self, command: Command) -> Result<Event> {
        if command != STILL {
            self.executive.interrupt();
            self.reopen();
        }
        self.step(&Action::Continuous(command.to_vec()))
    }

    fn reopen(&mut self) {
        self.executive.forget();
        (self.ending, self.runs_before_poke) = (None, self.runs);
        self.watchful_steps = SCORING_STEPS;
    }

    /// Takes at most one control step. Once the episode has ended, it repeats the score.
    pub fn advance(&mut self) -> Result<Event> {
        match &mut self.ending {
            Some((verdict, 0)) => {
                let fewest_skills = self.env.problem().fewest_skills + self.lost_skills;
                Ok(Event::Ended(Score {
                    verdict: verdict.clone(),
                    unmet: self.env.unmet().collect(),
                    skills: self.runs,
                    fewest_skills,
                }))
            }
            Some((_, still_steps)) => {
                *still_steps -= 1;
                self.drive(STILL)
            }
            None => match self.executive.next(&self.observation)? {
                Order::Act(action) => self.step(&action),
                Order::Report(record) => {
                    self.count_run();
                    Ok(Event::Ran(record))
                }
                Order::Halt(_) if self.watchful_steps > 0 => self.drive(STILL),
                Order::Halt(verdict) => {
                    self.end(Some(verdict));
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

    fn step(&mut self, action: &Action) -> Result<Event> {
        let disturbance = self
            .disturber
            .as_mut()
            .and_then(|disturber| disturber.update(&mut self.env, self.runs, self.steps_in_run));
        if disturbance.is_some() && self.undisturbed_end.is_none() {
            self.undisturbed_end = self.earliest_end();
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

    /// The fewest runs in all with which the goal could be reached from the start of this run.
    fn earliest_end(&self) -> Option<usize> {
        Some(self.runs + shortest_plan(self.run_start, &self.env.problem().goal)?.len())
    }

    fn count_run(&mut self) {
        (self.runs, self.steps_in_run, self.run_start) =
            (self.runs + 1, 0, Situation::of(self.env.scene()));
        let is_calm = self.disturber.as_ref().is_none_or(|disturber| !disturber.is_busy());
        if let Some(undisturbed) = self.undisturbed_end.take_if(|_| is_calm) {
            self.lost_skills += self.earliest_end().unwrap_or(0).saturating_sub(undisturbed);
        }
        let budget = self.env.problem().budget() + self.lost_skills;
        if self.runs - self.runs_before_poke >= budget {
            self.end(None);
        }
    }

    fn end(&mut self, verdict: Option<Verdict>) {
        self.ending = Some((verdict, SCORING_STEPS));
        self.disturber = None;
    }
}
