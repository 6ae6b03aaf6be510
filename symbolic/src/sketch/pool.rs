//! Generates the features to choose from, the simplest first, and none that equals a simpler one.

use std::collections::HashSet;

use super::features::{Concept, Feature, Scene, View};
use crate::universe::{State, Vocabulary};

const MAX_CONCEPT_COMPLEXITY: usize = 3;
const MAX_DISTANCE_COMPLEXITY: usize = 4;
const MAX_FEATURES: usize = 300;

/// `samples` are the states in which features are compared.
pub fn generate(vocabulary: &Vocabulary, samples: &[(&Scene, &State)]) -> Vec<Feature> {
    let concepts = concepts(vocabulary, samples);
    let with_arity =
        |arity| (0..vocabulary.predicates.len()).filter(move |&it| vocabulary.arity(it) == arity);
    let mut features: Vec<_> = with_arity(0).map(Feature::Flag).collect();
    for concept in &concepts {
        features.extend([Feature::Any, Feature::Count].map(|feature| feature(concept.clone())));
    }
    let is_one_object = |concept: &&Concept| {
        samples.iter().all(|(scene, state)| scene.members(concept, state).count_ones(..) == 1)
    };
    for (from, link) in concepts
        .iter()
        .filter(is_one_object)
        .flat_map(|it| with_arity(2).map(move |link| (it, link)))
    {
        let distances = concepts.iter().map(|to| Feature::Distance(from.clone(), link, to.clone()));
        features.extend(distances.filter(|it| it.complexity() <= MAX_DISTANCE_COMPLEXITY));
    }
    features.sort_by_key(Feature::complexity);
    let mut seen = HashSet::new();
    let is_informative = |feature: &Feature| {
        let measure =
            |(scene, state): &(&Scene, &State)| scene.measure(std::slice::from_ref(feature), state);
        let values: Vec<u32> = samples.iter().flat_map(measure).collect();
        values.iter().any(|&value| value != values[0]) && seen.insert(values)
    };
    features.into_iter().filter(is_informative).take(MAX_FEATURES).collect()
}

fn concepts(vocabulary: &Vocabulary, samples: &[(&Scene, &State)]) -> Vec<Concept> {
    // Where they agree, the view that mentions the goal is the likelier to carry over.
    let views = [View::Missing, View::Holding, View::Unwanted, View::Wanted];
    let fillings = || vocabulary.patterns().flat_map(|pattern| views.map(|view| (view, pattern)));
    let (mut concepts, mut seen): (Vec<Concept>, _) = (Vec::new(), HashSet::new());
    for complexity in 1..=MAX_CONCEPT_COMPLEXITY {
        let mut new = Vec::from_iter(fillings().map(|(view, it)| Concept::Filling(view, it, None)));
        for (index, part) in concepts.iter().enumerate() {
            new.push(Concept::Not(part.clone().into()));
            new.extend(
                concepts[..index].iter().map(|it| Concept::Both([it.clone(), part.clone()].into())),
            );
            let of_pairs =
                fillings().filter(|(_, pattern)| vocabulary.arity(pattern.predicate) == 2);
            new.extend(
                of_pairs.map(|(view, it)| Concept::Filling(view, it, Some(part.clone().into()))),
            );
        }
        let is_informative = |concept: &Concept| {
            let members: Vec<_> =
                samples.iter().map(|(scene, it)| scene.members(concept, it)).collect();
            members.iter().any(|set| !set.is_clear()) && seen.insert(members)
        };
        let new = new.into_iter().filter(|concept| concept.complexity() == complexity);
        concepts.extend(new.filter(is_informative).take(MAX_FEATURES));
    }
    concepts
}
