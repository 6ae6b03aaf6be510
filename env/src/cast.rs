//! The things that facts can name, and how facts about them are written.

use anyhow::Result;

use crate::condition::Condition;
use crate::facts::{Fact, Predicate, Type};
use crate::furniture::Furniture;
use crate::outcome::Outcome;
use crate::scene::Scene;

#[derive(Clone, Debug, PartialEq)]
pub struct Cast {
    pub blocks: Vec<String>,
    /// A name for each piece of `furniture`.
    pub pieces: Vec<String>,
    /// Their kinds, sizes and locks. A piece that is placed at random may stand elsewhere.
    pub furniture: Furniture,
    /// The facts that users have added.
    pub outcomes: Vec<Outcome>,
}

impl Cast {
    /// These blocks on the standard table.
    pub fn standard(blocks: Vec<String>) -> Self {
        let drawer = if blocks.iter().any(|it| it == "drawer") { "the_drawer" } else { "drawer" };
        let furniture = Furniture::standard(Default::default());
        Self { blocks, pieces: vec![drawer.into()], furniture, outcomes: Vec::new() }
    }

    /// The things of `scene`, with numbers for names.
    pub fn numbered(scene: &Scene) -> Self {
        let mut names = (0..).map(|index: usize| index.to_string());
        Self {
            blocks: names.by_ref().take(scene.block_count).collect(),
            pieces: names.take(scene.furniture.len()).collect(),
            furniture: scene.furniture.clone(),
            outcomes: Vec::new(),
        }
    }

    pub fn outcome(&self, predicate: Predicate) -> Option<&Outcome> {
        let Predicate::Own(index) = predicate else { return None };
        self.outcomes.get(usize::from(index))
    }

    pub fn types(&self, predicate: Predicate) -> &[Type] {
        self.outcome(predicate).map_or(predicate.types(), Outcome::types)
    }

    pub fn members(&self, of: Type) -> Vec<usize> {
        of.members(self.blocks.len(), &self.furniture)
    }

    pub fn name(&self, of: Type, index: usize) -> &str {
        if of == Type::Block { &self.blocks[index] } else { &self.pieces[index] }
    }

    /// Whether the fact is one of its own, about things that it has.
    pub(crate) fn has(&self, fact: Fact) -> bool {
        let types = self.types(fact.predicate);
        let fits = |(place, index): (usize, &usize)| {
            types.get(place).map_or(*index == 0, |&it| self.members(it).contains(index))
        };
        (!fact.is_own() || self.outcome(fact.predicate).is_some())
            && fact.arguments.iter().enumerate().all(fits)
    }

    /// Whether `fact` holds, or `None` for an outcome whose function is not at hand.
    pub fn holds(&self, fact: Fact, scene: &Scene) -> Result<Option<bool>> {
        let Some(outcome) = self.outcome(fact.predicate) else {
            return Ok(Some(fact.holds(scene)));
        };
        let holds = || outcome.holds(scene, fact.arguments, Default::default());
        outcome.has_function().then(holds).transpose()
    }
}

impl Fact {
    /// The form that goals are written in.
    pub fn named(self, cast: &Cast) -> String {
        let (predicate, types) = (self.predicate, cast.types(self.predicate));
        let (word, types) = match cast.outcome(predicate) {
            Some(outcome) => (outcome.name(), types),
            None if cast.furniture.is_standard() && Predicate::STANDARD.contains(&predicate) => {
                (predicate.name(), &types[..predicate.arity()])
            }
            None => (predicate.word(), types),
        };
        let names =
            Vec::from_iter(types.iter().zip(self.arguments).map(|(&of, it)| cast.name(of, it)));
        if names.is_empty() { word.into() } else { format!("{word}({})", names.join(", ")) }
    }
}

impl Condition {
    /// The form that [`Scenario::with_goal`](crate::Scenario::with_goal) reads.
    pub fn named(&self, cast: &Cast) -> String {
        self.formula().named(|fact| fact.named(cast))
    }
}
