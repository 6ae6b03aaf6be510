//! Reads the names of skills as predicates over objects, and `Z` as the set of atoms that hold.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use valuespace_vfs::{Reading, Schema};

use super::Map;

const MAX_OBJECTS: usize = 10_000;
/// A state has a bit for each pair of objects and each skill that takes two.
const MAX_ATOMS: usize = 1 << 22;

/// The atoms that hold.
pub(super) type State = FixedBitSet;
/// Entries beyond the arity are 0.
pub(super) type Objects = [usize; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Predicate {
    pub name: String,
    #[serde(rename = "family")]
    pub schema: usize,
}

/// A predicate with one argument left blank, as in `on(_, X)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Pattern {
    pub predicate: usize,
    pub blank: usize,
}

impl Pattern {
    /// `anchor` is the other argument, or 0 if there is none.
    pub fn filled<T>(self, blank: T, anchor: T) -> [T; 2] {
        if self.blank == 0 { [blank, anchor] } else { [anchor, blank] }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    #[serde(rename = "families")]
    pub schemas: Vec<Schema>,
    /// "Done" for each schema in order, then "can" for those where it does not follow from the rest.
    pub predicates: Vec<Predicate>,
}

impl Vocabulary {
    pub fn of<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let mut vocabulary = Self::default();
        for (name, objects) in names.map(|name| split(name)) {
            if vocabulary.schema(name, objects.len()).is_none() {
                let schema = vocabulary.schemas.len();
                vocabulary.schemas.push(Schema::new(name, objects.len()));
                vocabulary.predicates.push(Predicate { name: format!("{name}_done"), schema });
            }
        }
        vocabulary
    }

    pub fn add_can(&mut self, schema: usize) {
        let name = format!("can_{}", self.schemas[schema].name);
        self.predicates.push(Predicate { name, schema });
    }

    pub fn can(&self, schema: usize) -> Option<usize> {
        (self.schemas.len()..self.predicates.len())
            .find(|&predicate| self.predicates[predicate].schema == schema)
    }

    pub fn arity(&self, predicate: usize) -> usize {
        self.schemas[self.predicates[predicate].schema].arity
    }

    pub fn patterns(&self) -> impl Iterator<Item = Pattern> {
        (0..self.predicates.len()).flat_map(|predicate| {
            (0..self.arity(predicate)).map(move |blank| Pattern { predicate, blank })
        })
    }

    fn schema(&self, name: &str, arity: usize) -> Option<usize> {
        self.schemas.iter().position(|schema| schema.name == name && schema.arity == arity)
    }
}

/// `stack(a, b)` is `stack` with two objects. A name of any other form takes none.
fn split(name: &str) -> (&str, Vec<&str>) {
    let applied = || {
        let (head, inside) = name.trim().strip_suffix(')')?.split_once('(')?;
        let objects: Vec<_> = inside.split(',').map(str::trim).collect();
        let is_plain = objects.len() <= 2 && !objects.contains(&"");
        (is_plain && objects.get(1) != Some(&objects[0])).then_some((head.trim(), objects))
    };
    applied().unwrap_or((name, Vec::new()))
}

/// `head(a, b)`, or `head` alone.
pub(super) fn applied(head: &str, objects: &[impl std::borrow::Borrow<str>]) -> String {
    if objects.is_empty() { head.into() } else { format!("{head}({})", objects.join(", ")) }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SkillAtom {
    pub schema: usize,
    pub objects: Objects,
}

/// The objects and the skills of one scene, with a number for each atom.
#[derive(Clone, Debug)]
pub(super) struct Universe {
    pub objects: Vec<String>,
    /// In the order of `Z`.
    pub skills: Vec<SkillAtom>,
    /// The first atom of each predicate, and then the number of atoms.
    offsets: Vec<usize>,
    arities: Vec<usize>,
    /// For each schema, its "can" predicate if it has one.
    cans: Vec<Option<usize>>,
}

impl Universe {
    pub fn new(vocabulary: &Vocabulary, names: &[String]) -> Result<Self> {
        let (mut numbers, mut objects, mut skills) = (Map::default(), Vec::new(), Vec::new());
        for name in names {
            let (head, arguments) = split(name);
            let schema = vocabulary.schema(head, arguments.len()).with_context(|| {
                let known: Vec<_> = (vocabulary.schemas.iter())
                    .map(|schema| applied(&schema.name, &["X", "Y"][..schema.arity]))
                    .collect();
                format!("the rules know no skill like {name:?}, only {}", known.join(", "))
            })?;
            let mut skill = SkillAtom { schema, objects: [0; 2] };
            for (place, object) in skill.objects.iter_mut().zip(arguments) {
                *place = *numbers.entry(object).or_insert_with(|| {
                    objects.push(object.to_string());
                    objects.len() - 1
                });
            }
            skills.push(skill);
        }
        let count = objects.len();
        ensure!(
            count <= MAX_OBJECTS,
            "the skills name {count} objects; the limit is {MAX_OBJECTS}"
        );
        let arities =
            Vec::from_iter((0..vocabulary.predicates.len()).map(|it| vocabulary.arity(it)));
        let mut offsets = vec![0];
        for (predicate, &arity) in arities.iter().enumerate() {
            offsets.push(offsets[predicate] + count.pow(arity as u32));
        }
        let cans = (0..vocabulary.schemas.len()).map(|schema| vocabulary.can(schema)).collect();
        let universe = Self { objects, skills, offsets, arities, cans };
        let atoms = universe.atom_count();
        ensure!(atoms <= MAX_ATOMS, "the skills make {atoms} atoms; the limit is {MAX_ATOMS}");
        let mut seen = State::with_capacity(atoms);
        for (skill, name) in names.iter().enumerate() {
            ensure!(!seen.put(universe.done(skill)), "the skill {name:?} is named twice");
        }
        Ok(universe)
    }

    /// Of a predicate, or of the schema with the same number.
    pub fn arity(&self, predicate: usize) -> usize {
        self.arities[predicate]
    }

    pub fn atom_count(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    pub fn atoms(&self, predicate: usize) -> Range<usize> {
        self.offsets[predicate]..self.offsets[predicate + 1]
    }

    pub fn atom(&self, predicate: usize, [a, b]: Objects) -> usize {
        self.offsets[predicate] + a + b * self.objects.len()
    }

    /// The inverse of [`atom`](Self::atom).
    pub fn meaning(&self, atom: usize) -> (usize, Objects) {
        let predicate = self.offsets.partition_point(|&offset| offset <= atom) - 1;
        let (index, count) = (atom - self.offsets[predicate], self.objects.len().max(1));
        (predicate, [index % count, index / count])
    }

    /// The atom "this skill is done".
    pub fn done(&self, skill: usize) -> usize {
        self.atom(self.skills[skill].schema, self.skills[skill].objects)
    }

    /// The atom "this skill reads can", if that is one.
    pub fn can(&self, skill: usize) -> Option<usize> {
        let SkillAtom { schema, objects } = self.skills[skill];
        self.cans[schema].map(|predicate| self.atom(predicate, objects))
    }

    /// `readings` are snapped values.
    pub fn state(&self, readings: &[f32]) -> State {
        let holding = (0..self.skills.len()).filter_map(|skill| match readings[skill] {
            value if value == Reading::Done.value() => Some(self.done(skill)),
            value if value == Reading::Can.value() => self.can(skill),
            _ => None,
        });
        let mut state = State::with_capacity(self.atom_count());
        state.extend(holding);
        state
    }

    /// The objects of which `predicate` holds.
    pub fn holding(&self, state: &State, predicate: usize) -> impl Iterator<Item = Objects> {
        let (Range { start, end }, count) = (self.atoms(predicate), self.objects.len().max(1));
        let held = state.ones().skip_while(move |&it| it < start).take_while(move |&it| it < end);
        held.map(move |atom| [(atom - start) % count, (atom - start) / count])
    }

    /// The objects that make `pattern` hold.
    pub fn fillers(
        &self,
        state: &State,
        pattern: Pattern,
        anchor: usize,
    ) -> impl Iterator<Item = usize> {
        (0..self.objects.len()).filter(move |&object| {
            state[self.atom(pattern.predicate, pattern.filled(object, anchor))]
        })
    }

    pub fn names(&self, objects: &[usize]) -> Vec<&str> {
        objects.iter().map(|&object| self.objects[object].as_str()).collect()
    }

    pub fn describe(&self, vocabulary: &Vocabulary, atom: usize) -> String {
        let (predicate, objects) = self.meaning(atom);
        let objects = self.names(&objects[..vocabulary.arity(predicate)]);
        applied(&vocabulary.predicates[predicate].name, &objects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_predicates_and_atoms_keep_their_meaning() {
        let names = ["wait", "pick(a)", " stack( a,b ) ", "stack(b, a)", "mix(a, b, c)", "eat()"]
            .map(String::from);
        let vocabulary = Vocabulary::of(names.iter());
        let universe = Universe::new(&vocabulary, &names).unwrap();
        let described: Vec<_> =
            (0..6).map(|skill| universe.describe(&vocabulary, universe.done(skill))).collect();
        assert_eq!(
            described[..4],
            ["wait_done", "pick_done(a)", "stack_done(a, b)", "stack_done(b, a)"]
        );
        assert_eq!(universe.objects, ["a", "b"]);
        for (names, cause) in [(["pick(a)", "pick( a)"], "twice"), (["wait", "pick"], "no skill")] {
            let error = Universe::new(&vocabulary, &names.map(String::from)).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
