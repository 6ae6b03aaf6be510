//! The trained skills, applied to the things of a scene.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_env::observation::Percept;
use valuespace_env::robot::STILL;
use valuespace_env::{Cast, Condition, Fact, Predicate};
use valuespace_gym::Action;
use valuespace_vfs::{Estimator, Formula, Goal, GroundedSkills, Scale, Skills, StopRule, Values};

use crate::catalogue::{SKILLS, schema_of};
use crate::networks::{SkillNetworks, ValueKind};
use crate::own::OwnSkill;
use crate::view::View;
use crate::vocabulary::{Table, Vocabulary};

/// All of an agent's skills.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Library {
    /// For the first rows of [`SKILLS`].
    pub built_in: Arc<[SkillNetworks]>,
    pub own: Vec<Arc<OwnSkill>>,
}

impl Library {
    /// Users' skills have outcome values only.
    pub fn vocabulary(&self, table: Table, kind: ValueKind) -> Vocabulary {
        let own = self.own.iter().filter(|_| kind == ValueKind::Outcome);
        Vocabulary::new(
            table,
            self.built_in.len(),
            &Vec::from_iter(own.map(|it| it.outcome().clone())),
        )
    }

    pub fn repertoire(&self, table: Table, kind: ValueKind, cast: Cast) -> Result<Repertoire> {
        let vocabulary = self.vocabulary(table, kind);
        let (grounded, outcomes) = vocabulary.ground(&cast)?;
        Ok(Repertoire { library: self.clone(), kind, vocabulary, cast, grounded, outcomes })
    }

    fn own(&self, predicate: Predicate) -> Option<&OwnSkill> {
        if let Predicate::Own(index) = predicate {
            Some(&self.own[usize::from(index)])
        } else {
            None
        }
    }

    /// The skill with this outcome, and what it sees. `None` for a fact that has no skill.
    fn view(&self, outcome: Fact, percept: &Percept) -> Result<Option<(&SkillNetworks, View)>> {
        if let Some(own) = self.own(outcome.predicate) {
            return Ok(Some((&own.networks, own.view(percept, outcome.arguments)?)));
        }
        Ok(schema_of(outcome.predicate)
            .map(|it| (&self.built_in[it], SKILLS[it].view(percept, outcome))))
    }
}

/// An agent's skills as a [`SkillSet`](valuespace_vfs::SkillSet) over named things. It sees
/// observations only.
#[derive(Clone)]
pub struct Repertoire {
    library: Library,
    kind: ValueKind,
    pub(crate) vocabulary: Vocabulary,
    cast: Cast,
    grounded: GroundedSkills,
    /// One for each axis.
    outcomes: Vec<Fact>,
}

impl Repertoire {
    pub fn kind(&self) -> ValueKind {
        self.kind
    }

    pub fn cast(&self) -> &Cast {
        &self.cast
    }

    /// Only the skills about the drawer or one block. They come first, so they keep their numbers.
    pub fn without_pairs(self) -> Result<Self> {
        let vocabulary = self.vocabulary.without_pairs();
        let (grounded, outcomes) = vocabulary.ground(&self.cast)?;
        Ok(Self { vocabulary, grounded, outcomes, ..self })
    }

    /// The fact that a skill brings about.
    pub fn outcome(&self, skill: usize) -> Fact {
        self.outcomes[skill]
    }

    /// The skill that brings about `outcome`.
    pub fn skill_for(&self, outcome: Fact) -> Result<usize> {
        let skill = self.outcomes.iter().position(|&it| it == outcome);
        skill.context(match outcome.is_own() {
            true => "the goal needs a skill that was added, and those have outcome values only",
            false => "the goal names a thing that is not in the scene",
        })
    }

    /// What each skill's networks are fed.
    pub fn features(&self, observation: &[f32]) -> Result<Vec<Vec<f32>>> {
        let percept = self.percept(observation)?;
        let inputs = |&outcome| {
            Ok(self.library.view(outcome, &percept)?.map_or(Vec::new(), |it| it.1.inputs))
        };
        self.outcomes.iter().map(inputs).collect()
    }

    /// The goal in which a fact holds if the skill with that outcome is done.
    pub fn goal(&self, conditions: &[Condition]) -> Result<Goal> {
        let skills = Condition::conjunction(conditions).substitute(&mut |&fact| {
            // To be unlocked is to have no button, or one that is pressed.
            let facts = match fact.predicate {
                Predicate::Unlocked => {
                    let button =
                        self.cast.furniture.get(fact.arguments[0]).and_then(|it| it.locked_by);
                    button.map(|button| Predicate::Pressed.about(&[button]))
                }
                _ => Some(fact),
            };
            facts.into_iter().map(|fact| self.skill_for(fact)).collect::<Result<Formula<_>>>()
        })?;
        Ok(Goal::of_skills(&skills, self.scale().done))
    }

    fn percept(&self, observation: &[f32]) -> Result<Percept> {
        let (percept, blocks) =
            (Percept::read(observation, &self.cast.furniture)?, self.cast.blocks.len());
        ensure!(
            percept.objects.len() >= blocks,
            "expected an observation of {blocks} blocks, got {} objects",
            percept.objects.len()
        );
        Ok(percept)
    }

    /// The values of `outcomes`, which share their predicate.
    fn values_of(&self, outcomes: &[Fact], percept: &Percept) -> Result<Vec<f32>> {
        let (mut rows, mut networks) = (Vec::new(), None);
        for &outcome in outcomes {
            if let Some((skill, view)) = self.library.view(outcome, percept)? {
                rows.extend(view.inputs);
                networks = Some(skill);
            }
        }
        let is_wired =
            |fact: &Fact| percept.furniture[fact.arguments[0]].locked_by == Some(fact.arguments[1]);
        match networks {
            Some(networks) => networks.values(self.kind, &rows),
            None => Ok(outcomes.iter().map(is_wired).map(f32::from).collect()),
        }
    }
}

impl Skills for Repertoire {
    fn grounded(&self) -> &GroundedSkills {
        &self.grounded
    }

    fn stop_rule(&self, skill: usize) -> StopRule {
        let predicate = self.outcomes[skill].predicate;
        match (self.library.own(predicate), schema_of(predicate).map(|schema| &SKILLS[schema])) {
            (Some(own), _) => own.stop_rule(),
            (_, Some(skill)) => self.kind.stop_rule(skill.max_steps, skill.follow_through),
            _ => self.kind.stop_rule(0, 0),
        }
    }

    fn rest(&self) -> Action {
        Action::Continuous(STILL.to_vec())
    }

    fn act(&mut self, skill: usize, observation: &[f32]) -> Result<Action> {
        let seen = self.library.view(self.outcomes[skill], &self.percept(observation)?)?;
        let command = seen.map_or(Ok(STILL), |(networks, view)| networks.command(&view))?;
        Ok(Action::Continuous(command.to_vec()))
    }
}

impl Values for Repertoire {
    fn scale(&self) -> Scale {
        self.kind.scale()
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        Ok(self.values_of(&self.outcomes[skill..=skill], &self.percept(observation)?)?[0])
    }

    fn values(&mut self, observation: &[f32]) -> Result<Vec<f32>> {
        let (percept, mut values) =
            (self.percept(observation)?, Vec::with_capacity(self.outcomes.len()));
        for outcomes in self.outcomes.chunk_by(|a, b| a.predicate == b.predicate) {
            values.extend(self.values_of(outcomes, &percept)?);
        }
        Ok(values)
    }
}

impl Estimator for Repertoire {}
