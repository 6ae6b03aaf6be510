//! An episode as plain data to draw: one [`Moment`] for each control step.

use std::sync::Arc;

use anyhow::Result;
use valuespace_env::robot::{Command, STILL};
use valuespace_env::{Condition, Scene};
use valuespace_planners::{Plan, RunRecord, Verdict};
use valuespace_tabletop::{Episode, Event, Poke, Score};

/// Control steps for which news stays on show.
const NEWS_STEPS: usize = 25;

/// The values and the plan are drawn alike whatever the scene is.
#[derive(Clone, Debug)]
pub struct Moment<S = Scene> {
    /// The number of moments before it.
    pub index: usize,
    pub scene: S,
    pub values: Vec<f32>,
    /// The plan whose first skill led here.
    pub plan: Option<Arc<Plan>>,
    pub last_run: Option<Arc<RunRecord>>,
    /// A recent disturbance, or why a poke was refused.
    pub news: Option<Arc<str>>,
    /// The score in words, once the episode has ended.
    pub ending: Option<Arc<str>>,
}

impl<S> Moment<S> {
    pub(crate) fn new(index: usize, scene: S, values: Vec<f32>) -> Self {
        Self { index, scene, values, plan: None, last_run: None, news: None, ending: None }
    }

    pub fn skill(&self) -> Option<usize> {
        self.plan.as_ref().map(|plan| plan.skills[0])
    }

    pub fn is_same_run(&self, other: &Self) -> bool {
        self.plan.as_ref().map(Arc::as_ptr) == other.plan.as_ref().map(Arc::as_ptr)
    }
}

/// Who moves the robot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pilot {
    #[default]
    Planner,
    /// The running skill, after which the robot stays still.
    Skill,
    Person(Command),
}

/// All that decides one control step. The same inputs replay the same episode.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub pilot: Pilot,
    pub pokes: Vec<Poke>,
}

pub struct Recorder {
    episode: Episode,
    now: Moment,
    news_age: usize,
    was_poked: bool,
}

impl Recorder {
    pub fn new(mut episode: Episode) -> Result<Self> {
        let now = Moment::new(0, episode.scene().clone(), episode.values()?);
        Ok(Self { episode, now, news_age: 0, was_poked: false })
    }

    pub fn episode(&self) -> &Episode {
        &self.episode
    }

    pub fn now(&self) -> &Moment {
        &self.now
    }

    /// Takes one control step. No time passes in the moment that first has an ending.
    pub fn step(&mut self, input: &Input) -> Result<&Moment> {
        self.now.index += 1;
        self.news_age += 1;
        self.now.news.take_if(|_| self.news_age > NEWS_STEPS);
        self.was_poked |= *input != Input::default();
        for &poke in &input.pokes {
            self.now.plan.take_if(|_| matches!(poke, Poke::RunSkill(_)));
            if let Err(refusal) = self.episode.poke(poke) {
                self.announce(format!("Sorry: {refusal}."));
            }
        }
        self.now.ending = None;
        loop {
            match self.advance(input.pilot)? {
                Event::Ran(record) => {
                    (self.now.plan, self.now.last_run) = (None, Some(record.into()));
                    continue;
                }
                Event::Disturbed(disturbance) => {
                    let what = disturbance.describe(&self.episode.env().scenario().cast());
                    self.announce(format!("Someone interferes: {what}."));
                }
                Event::Ended(score) => {
                    self.now.ending = Some(ending(&score, &self.episode, self.was_poked).into());
                }
                Event::Stepped => {}
            }
            break;
        }
        let (plan, kept) = (self.episode.plan(), self.now.plan.take());
        self.now.plan = plan.map(|plan| kept.unwrap_or_else(|| plan.clone().into()));
        (self.now.scene, self.now.values) = (self.episode.scene().clone(), self.episode.values()?);
        Ok(&self.now)
    }

    fn advance(&mut self, pilot: Pilot) -> Result<Event> {
        match pilot {
            Pilot::Skill if self.episode.plan().is_none() => self.episode.drive(STILL),
            Pilot::Planner | Pilot::Skill => self.episode.advance(),
            Pilot::Person(command) => self.episode.drive(command),
        }
    }

    fn announce(&mut self, news: String) {
        (self.now.news, self.news_age) = (Some(news.into()), 0);
    }
}

pub fn fact_list(facts: &[Condition], episode: &Episode) -> String {
    let cast = episode.env().scenario().cast();
    let named = facts.iter().map(|fact| fact.named(&cast));
    named.collect::<Vec<_>>().join(", ")
}

/// The score, and what the agent itself made of the episode. Once a person has had a hand in it,
/// or with an added skill in the goal, the fewest skills are no longer known.
pub fn ending(score: &Score, episode: &Episode, was_poked: bool) -> String {
    let claim = match &score.verdict {
        Some(Verdict::NoPlan(reason)) => format!("The agent stopped: {reason}"),
        other => capitalised(&Verdict::words(other.as_ref())),
    };
    let truth = if score.succeeded() {
        "Success".into()
    } else {
        format!("Failure (still false: {})", fact_list(&score.unmet, episode))
    };
    let fewest = if was_poked || episode.env().problem().own_facts().next().is_some() {
        String::new()
    } else {
        format!("; the fewest possible is {}", score.fewest_skills)
    };
    let plural = if score.skills == 1 { "" } else { "s" };
    let caveat = caveat(&score.unchecked).map_or(String::new(), |it| format!(" {it}"));
    format!("{claim}. {truth} after {} skill{plural}{fewest}.{caveat}", score.skills)
}

/// What to say of a score in which values stood in for these outcomes.
pub fn caveat(unchecked: &[String]) -> Option<String> {
    let names = unchecked.join(", ");
    (!unchecked.is_empty())
        .then(|| format!("Unchecked: only the learned value vouches for {names}."))
}

fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
