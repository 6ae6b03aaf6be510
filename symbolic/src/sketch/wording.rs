//! Sketches as text for people.

use super::features::{Concept, Feature, View};
use super::{Rule, Sketch, Trait};
use crate::universe::{Vocabulary, applied};

impl Concept {
    /// What is true of a member, called `x` at depth 0, `y` at depth 1, and so on.
    fn describe(&self, vocabulary: &Vocabulary, depth: usize) -> String {
        let variable = |depth: usize| ["x", "y", "z"][depth % 3];
        match self {
            Self::Filling(view, pattern, anchor) => {
                let other = anchor.as_ref().map_or("_", |_| variable(depth + 1));
                let terms = pattern.filled(variable(depth), other);
                let (name, arity) = (
                    &vocabulary.predicates[pattern.predicate].name,
                    vocabulary.arity(pattern.predicate),
                );
                let view = match view {
                    View::Holding => "",
                    View::Wanted => "wanted ",
                    View::Missing => "missing ",
                    View::Unwanted => "unwanted ",
                };
                let anchor = anchor
                    .as_ref()
                    .map(|it| format!(" where {}", it.describe(vocabulary, depth + 1)));
                format!("{view}{}{}", applied(name, &terms[..arity]), anchor.unwrap_or_default())
            }
            Self::Not(concept) if concept.complexity() == 1 => {
                format!("not {}", concept.describe(vocabulary, depth))
            }
            Self::Not(concept) => format!("not ({})", concept.describe(vocabulary, depth)),
            Self::Both(both) => {
                both.each_ref().map(|it| it.describe(vocabulary, depth)).join(" and ")
            }
        }
    }
}

impl Feature {
    fn describe(&self, vocabulary: &Vocabulary) -> String {
        let name = |predicate: usize| &vocabulary.predicates[predicate].name;
        match self {
            Self::Flag(predicate) => name(*predicate).clone(),
            Self::Any(concept) => format!("any[{}]", concept.describe(vocabulary, 0)),
            Self::Count(concept) => format!("count[{}]", concept.describe(vocabulary, 0)),
            Self::Distance(from, link, to) => {
                let [from, to] = [from, to].map(|concept| concept.describe(vocabulary, 0));
                format!("distance[from {from} along {} to {to}]", name(*link))
            }
        }
    }
}

impl Sketch {
    /// A rule's conditions, the changes that it asks for, and those that it rules out.
    fn phrases(&self, rule: &Rule, name: impl Fn(usize) -> String) -> [Vec<String>; 3] {
        let [mut conditions, mut aims, mut limits] = [const { Vec::new() }; 3];
        for (index, (feature, rejected)) in self.features.iter().zip(&rule.0).enumerate() {
            let name = name(index);
            let say = |count: &str, boolean: &str| {
                if feature.is_boolean() { boolean } else { count }.replace('#', &name)
            };
            conditions.extend(rejected.has(Trait::WasZero).then(|| say("# > 0", "#")));
            conditions.extend(rejected.has(Trait::WasPositive).then(|| say("# = 0", "not #")));
            match [Trait::Falls, Trait::Stays, Trait::Rises].map(|one| !rejected.has(one)) {
                [true, false, false] => aims.push(say("reduce #", "make # false")),
                [false, false, true] => aims.push(say("raise #", "make # true")),
                [_, false, _] => aims.push(format!("change {name}")),
                [false, true, false] => limits.push(format!("leave {name} as it is")),
                [true, true, false] => limits.push(say("do not raise #", "do not make # true")),
                [false, true, true] => limits.push(say("do not reduce #", "do not make # false")),
                [true, true, true] => {}
            }
        }
        [conditions, aims, limits]
    }

    /// What one rule asks for.
    pub fn aim(&self, vocabulary: &Vocabulary, rule: usize) -> String {
        let [_, aims, _] =
            self.phrases(&self.rules[rule], |it| self.features[it].describe(vocabulary));
        aims.join(", ")
    }

    pub fn describe(&self, vocabulary: &Vocabulary) -> String {
        let goal: Vec<_> =
            self.goal.iter().map(|&it| vocabulary.predicates[it].name.as_str()).collect();
        let mut text =
            format!("A sketch of width {}, for goals of {}:\n", self.width, goal.join(" and "));
        let letter = |index: usize| format!("F{}", index + 1);
        for (index, feature) in self.features.iter().enumerate() {
            text += &format!("  {} = {}\n", letter(index), feature.describe(vocabulary));
        }
        for (index, rule) in self.rules.iter().enumerate() {
            let [conditions, aims, limits] = self.phrases(rule, letter);
            let premise = if conditions.is_empty() {
                "always".into()
            } else {
                format!("while {}", conditions.join(" and "))
            };
            text +=
                &format!("  {}. {premise}: {}\n", index + 1, [aims, limits].concat().join("; "));
        }
        text
    }
}
