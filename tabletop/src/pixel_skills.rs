use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_env::observation::Sight;
use valuespace_env::pixels::Frame;
use valuespace_env::{Colour, Predicate};
use valuespace_gym::Action;
use valuespace_vfs::{
    Estimator, Goal, GroundedSkills, Inquiry, Reading, Scale, Skills, StopRule, Values,
};

use valuespace_perception::{Tracker, Vision};

use crate::looking::{Move, Search};
use crate::repertoire::Repertoire;

/// An agent's skills on pixel observations. It must be shown every control step of an episode.
///
/// Every value about a block whose place it does not know is 0, so that is never taken as stowed.
#[derive(Clone)]
pub struct PixelSkills {
    skills: Repertoire,
    tracker: Tracker,
    /// The tracker's belief, as an observation of the state.
    believed: Vec<f32>,
    search: Search,
}

impl PixelSkills {
    pub(crate) fn new(skills: Repertoire, vision: Arc<Vision>, colours: &[Colour]) -> Result<Self> {
        let blocks = skills.cast().blocks.len();
        ensure!(
            skills.cast().furniture.is_standard(),
            "perception has learned only the standard drawer"
        );
        ensure!(colours.len() == blocks, "expected {blocks} block colours, got {}", colours.len());
        let tracker = Tracker::new(vision, colours.iter().map(|&colour| colour.into()).collect());
        Ok(Self { skills, tracker, believed: Vec::new(), search: Search::default() })
    }

    /// What it makes of the scene once it has seen `observation`.
    pub fn belief(&mut self, observation: &[f32]) -> Result<Sight> {
        self.see(observation)?;
        Sight::read(&self.believed)
    }

    fn see(&mut self, observation: &[f32]) -> Result<()> {
        if self.tracker.update(&Frame::read(observation)?)? {
            self.believed = self.tracker.belief().observation();
        }
        Ok(())
    }

    /// A block of this skill's whose place is not known.
    fn unknown_block(&self, skill: usize) -> Option<usize> {
        let blocks = self.skills.cast().blocks.len();
        self.grounded()[skill]
            .arguments
            .iter()
            .copied()
            .filter(|&it| it < blocks)
            .find(|&block| !self.tracker.knows(block))
    }
}

impl Skills for PixelSkills {
    fn grounded(&self) -> &GroundedSkills {
        self.skills.grounded()
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        self.skills.stop_rule(skill)
    }

    fn rest(&self) -> Action {
        self.skills.rest()
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        self.see(observation)?;
        match self.unknown_block(skill) {
            Some(_) => Ok(self.rest()),
            None => self.skills.act(skill, &self.believed),
        }
    }
}

impl Values for PixelSkills {
    fn scale(&self) -> Scale {
        self.skills.scale()
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        self.see(observation)?;
        Ok(self.skills.value(skill, &self.believed)?
            * f32::from(self.unknown_block(skill).is_none()))
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        self.see(observation)?;
        let values = self.skills.values(&self.believed)?.into_iter().enumerate();
        Ok(values
            .map(|(skill, value)| value * f32::from(self.unknown_block(skill).is_none()))
            .collect())
    }
}

impl Estimator for PixelSkills {
    fn inquire(&mut self, goal: &Goal, observation: &[f32]) -> Result<Option<Inquiry>> {
        self.see(observation)?;
        let Some(block) = goal.axes().find_map(|skill| self.unknown_block(skill)) else {
            self.search = Search::default();
            return Ok(None);
        };
        let (open, scale) = (self.skills.skill_for(Predicate::DrawerOpen.of(&[]))?, self.scale());
        let is_open = scale.read(self.value(open, observation)?) == Reading::Done;
        Ok(Some(match self.search.next(&self.tracker.hand, is_open) {
            Some(Move::Hand(command)) => Inquiry::Act(Action::Continuous(command.to_vec())),
            Some(Move::OpenDrawer) => Inquiry::Reach(Goal::done([open], scale.done)),
            None => Inquiry::GiveUp(format!(
                "{} is nowhere to be seen",
                self.grounded().objects()[block]
            )),
        }))
    }

    fn reset(&mut self) {
        self.tracker.reset();
        self.search = Search::default();
    }
}
