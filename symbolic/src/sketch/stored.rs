//! A sketch from a file.

use super::Sketch;
use super::features::{Concept, Feature};
use super::width::MAX_WIDTH;
use crate::universe::Vocabulary;

impl Sketch {
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let feature_fits = |feature: &Feature| match feature {
            Feature::Flag(predicate) => vocabulary.arity_of(*predicate) == Some(0),
            Feature::Any(concept) | Feature::Count(concept) => concept.fits(vocabulary),
            Feature::Distance(from, link, to) => {
                vocabulary.arity_of(*link) == Some(2)
                    && from.fits(vocabulary)
                    && to.fits(vocabulary)
            }
        };
        self.width <= MAX_WIDTH
            && self.goal.iter().all(|&predicate| predicate < vocabulary.predicates.len())
            && self.features.iter().all(feature_fits)
            && self.rules.iter().all(|rule| rule.0.len() == self.features.len())
    }
}

impl Concept {
    fn fits(&self, vocabulary: &Vocabulary) -> bool {
        match self {
            Self::Filling(_, pattern, anchor) => {
                vocabulary.has(*pattern) && anchor.iter().all(|it| it.fits(vocabulary))
            }
            Self::Not(concept) => concept.fits(vocabulary),
            Self::Both(both) => both.iter().all(|it| it.fits(vocabulary)),
        }
    }
}
