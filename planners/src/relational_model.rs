//! A one-step model of `Z`, learned from skill runs alone, with its weights shared across objects.
//!
//! One small network predicts the next reading of one axis. It is told the schemas of that axis
//! and of the skill being run, which arguments they share, and what `Z` says of those arguments.
//! Predicting readings rather than numbers keeps long rollouts from blurring.

use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rand::RngExt;
use valuespace_gym::Rng;
use valuespace_nn::loss::{argmax, cross_entropy, softmax};
use valuespace_nn::{Learner, Mlp};
use valuespace_vfs::{Goal, GroundedSkill, GroundedSkills, Reading, Scale, Schema};

use crate::relations::{
    Summary, Surroundings, has_many_schemas, is_crowded, is_unnamed_pair, one_hot, widened,
};
use crate::{Breadth, Experience, Model, Prediction};

const HIDDEN: [usize; 2] = [96, 64];
const BATCH_RUNS: usize = 64;
const AXES_PER_RUN: usize = 4;
/// A skill with at least this chance is predicted to work, even if it more often fails. Planners pay
/// for the risk, and can run it again.
const WORTH_TRYING: f32 = 0.2;
const MANY_CHOICES: usize = 64;
/// Above this many remembered rows the cache starts afresh, which bounds its memory.
const MAX_CACHED_ROWS: usize = 200_000;

pub struct RelationalModel {
    net: Arc<Mlp>,
    grounded: GroundedSkills,
    scale: Scale,
    /// The chances of each reading for every input row met so far. Objects in the same situation
    /// give the same row, so with many objects the network sees few of them.
    known: Vec<[f32; 3]>,
    /// Where each row is in `known`, by the numbers of its parts.
    slots: HashMap<[u32; 6], usize>,
    parts: Parts,
}

impl RelationalModel {
    pub fn new(net: Arc<Mlp>, grounded: GroundedSkills, scale: Scale) -> Result<Self> {
        let (schemas, width) = (grounded.schemas(), row_width(grounded.schemas()));
        let net = widened(net, width, &added_inputs(schemas));
        net.ensure_shape(width, Reading::ALL.len())
            .context("the model was made for other skills")?;
        let (known, slots, parts) = Default::default();
        Ok(Self { net, grounded, scale, known, slots, parts })
    }

    pub fn untrained_net(schemas: &[Schema], rng: &mut Rng) -> Mlp {
        Mlp::new(row_width(schemas), &HIDDEN, Reading::ALL.len(), rng)
    }

    /// `net`, which was made for the first `known` of `schemas`, with inputs for them all.
    pub fn extended_net(net: Arc<Mlp>, schemas: &[Schema], known: usize) -> Mlp {
        let old = &schemas[..known];
        let net = Arc::unwrap_or_clone(widened(net, row_width(old), &added_inputs(old)));
        net.with_groups_widened(&row_groups(old), &row_groups(schemas))
    }

    /// Makes `updates` updates and returns their mean cross-entropy.
    pub fn fit(
        learner: &mut Learner,
        experience: &Experience,
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<f32> {
        let mut total = 0.0;
        learner.pad_inputs(row_width(experience.schemas()));
        for _ in 0..updates {
            let (mut rows, mut targets) = (Vec::new(), Vec::new());
            for _ in 0..BATCH_RUNS {
                let run = experience.sample(rng);
                let (summary, after) = (summarise(run.grounded, run.before), &run.after[0]);
                for index in 0..AXES_PER_RUN {
                    let is_own = index == 0 && is_crowded(run.grounded);
                    let axis = if is_own { run.skill } else { random_axis(run.grounded, rng) };
                    write_row(run.grounded, run.before, &summary, run.skill, axis, &mut rows);
                    targets.extend(
                        Reading::ALL.map(|reading| f32::from(reading.value() == after[axis])),
                    );
                }
            }
            total += learner.update(rows, rate, |logits| cross_entropy(logits, targets))?;
        }
        Ok(total / updates as f32)
    }

    /// For each axis, the chance of each reading after `skill`.
    fn chances(&mut self, state: &[f32], skill: usize) -> Result<Vec<[f32; 3]>> {
        if self.known.len() > MAX_CACHED_ROWS {
            (self.known, self.slots, self.parts) = Default::default();
        }
        let Self { grounded, slots, parts, .. } = self;
        let (both, run) = (summarise(grounded, state), &grounded[skill]);
        let (summary, surroundings) = &both;
        // A row is made of parts that many axes share, so it is looked up by those, unwritten.
        let context = parts.number(|row| {
            row.extend_from_slice(&summary.overall);
            row.extend(one_hot(run.schema, grounded.schemas().len()));
            summary.arguments(&run.arguments, row);
        });
        let describe = |object| {
            parts.number(|row| {
                summary.object(Some(&object), row);
                surroundings.write(Some(&object), row);
                (0..2)
                    .for_each(|it| write_link(summary, Some(&object), run.arguments.get(it), row));
            })
        };
        let objects: Vec<u32> = (0..grounded.objects().len()).map(describe).collect();
        let mut new_rows = Vec::new();
        let slot = |(index, axis): (usize, &GroundedSkill)| {
            let [a, b] = [0, 1].map(|it| axis.arguments.get(it));
            let pair = b.map_or(0, |_| parts.number(|row| summary.pair(a, b, row)));
            let [a, b] = [a, b].map(|object| object.map_or(0, |&it| objects[it]));
            let next = slots.len();
            let key = [context, axis.schema as u32, state[index].to_bits(), a, b, pair];
            *slots.entry(key).or_insert_with(|| {
                write_row(grounded, state, &both, skill, index, &mut new_rows);
                next
            })
        };
        let slots: Vec<usize> = grounded.iter().enumerate().map(slot).collect();
        if !new_rows.is_empty() {
            for logits in self.net.predict(&new_rows)?.as_chunks_mut().0 {
                softmax(logits);
                self.known.push(*logits);
            }
        }
        Ok(slots.into_iter().map(|slot| self.known[slot]).collect())
    }
}

/// Numbers the different parts of rows.
#[derive(Default)]
struct Parts {
    numbers: HashMap<Box<[u8]>, u32>,
    row: Vec<f32>,
    key: Vec<u8>,
}

impl Parts {
    fn number(&mut self, write: impl FnOnce(&mut Vec<f32>)) -> u32 {
        self.row.clear();
        write(&mut self.row);
        self.key.clear();
        self.key.extend(self.row.iter().map(|&it| u8::from(it > 0.25) + u8::from(it > 0.75)));
        self.numbers.get(&self.key[..]).copied().unwrap_or_else(|| {
            let number = self.numbers.len() as u32;
            self.numbers.insert(self.key[..].into(), number);
            number
        })
    }
}

impl Model for RelationalModel {
    fn skill_count(&self) -> usize {
        self.grounded.len()
    }

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction> {
        let chances = self.chances(&self.canonical(state), skill)?;
        let mean = |chances: &[f32; 3]| {
            chances.iter().zip(Reading::ALL).map(|(chance, reading)| chance * reading.value()).sum()
        };
        let likeliest = chances.iter().map(|chances| Reading::ALL[argmax(chances)].value());
        let (mut state, chance) =
            (Vec::from_iter(likeliest), chances[skill][Reading::Done as usize]);
        if chance >= WORTH_TRYING {
            state[skill] = Reading::Done.value();
        }
        Ok(Prediction { state, expected: chances.iter().map(mean).collect(), chance })
    }

    fn canonical(&self, state: &[f32]) -> Vec<f32> {
        self.scale.snap(state)
    }

    fn affords(&self, state: &[f32], skill: usize) -> bool {
        self.scale.read(state[skill]) == Reading::Can
    }

    fn observed_chance(&self, state: &[f32], skill: usize) -> Option<f32> {
        self.scale.chance(state[skill])
    }

    /// Most axes are about pairs, so the narrow set has only the pairs that the goal names. If
    /// that leaves many, those about the goal's own objects are tried first.
    fn choices(&self, goal: &Goal, breadth: Breadth) -> Vec<Vec<usize>> {
        let grounded = &self.grounded;
        let is_chosen =
            |&skill: &usize| breadth == Breadth::All || !is_unnamed_pair(grounded, skill, goal);
        let mut skills = Vec::from_iter((0..grounded.len()).filter(is_chosen));
        if breadth == Breadth::Named {
            let (axes, is_many) = (Vec::from_iter(goal.axes()), skills.len() > MANY_CHOICES);
            let is_named = |object| axes.iter().any(|&it| grounded[it].arguments.contains(object));
            skills.retain(|skill| {
                let GroundedSkill { arguments, .. } = &grounded[*skill];
                let is_general = arguments.is_empty() && has_many_schemas(grounded.schemas());
                is_many && (axes.contains(skill) || !is_general && arguments.iter().all(is_named))
            });
        }
        grounded.by_schema(skills)
    }
}

/// Every schema is as likely, however many axes it has.
fn random_axis(grounded: &GroundedSkills, rng: &mut Rng) -> usize {
    loop {
        let schema = rng.random_range(0..grounded.schemas().len());
        let members = grounded.partition_point(|axis| axis.schema < schema)
            ..grounded.partition_point(|axis| axis.schema <= schema);
        if !members.is_empty() {
            return rng.random_range(members);
        }
    }
}

fn summarise(grounded: &GroundedSkills, state: &[f32]) -> (Summary, Surroundings) {
    let summary = Summary::new(grounded, state);
    let surroundings = Surroundings::new(grounded, state, &summary);
    (summary, surroundings)
}

/// The sizes of the parts of a row, in order.
fn row_groups(schemas: &[Schema]) -> Vec<usize> {
    let (count, arguments) = (schemas.len(), Summary::argument_groups(schemas));
    let (axis, link) = ([&[count], &arguments[..]].concat(), [&[1], &arguments[2..]].concat());
    let (same, around) = (has_many_schemas(schemas).into(), Surroundings::width(schemas));
    [vec![1, count], axis.repeat(2), link.repeat(4), vec![same, around, around]].concat()
}

fn row_width(schemas: &[Schema]) -> usize {
    row_groups(schemas).iter().sum()
}

fn added_inputs(schemas: &[Schema]) -> [usize; 2] {
    [has_many_schemas(schemas).into(), 2 * Surroundings::width(schemas)]
}

/// The inputs for predicting `axis` after `skill`. Each is 0, 0.5 or 1.
fn write_row(
    grounded: &GroundedSkills,
    state: &[f32],
    (summary, surroundings): &(Summary, Surroundings),
    skill: usize,
    axis: usize,
    row: &mut Vec<f32>,
) {
    let (run, predicted) = (&grounded[skill], &grounded[axis]);
    row.push(state[axis]);
    row.extend_from_slice(&summary.overall);
    for axis in [run, predicted] {
        row.extend(one_hot(axis.schema, grounded.schemas().len()));
        summary.arguments(&axis.arguments, row);
    }
    for (ours, theirs) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        write_link(summary, predicted.arguments.get(ours), run.arguments.get(theirs), row);
    }
    row.extend(
        has_many_schemas(grounded.schemas()).then_some(f32::from(run.schema == predicted.schema)),
    );
    (0..2).for_each(|it| surroundings.write(predicted.arguments.get(it), row));
}

/// Whether two arguments are the same object, and how they stand to each other.
fn write_link(summary: &Summary, ours: Option<&usize>, theirs: Option<&usize>, row: &mut Vec<f32>) {
    row.push(f32::from(ours.is_some() && ours == theirs));
    summary.pair(ours, theirs, row);
}

#[cfg(test)]
mod tests {
    use valuespace_gym::stream;

    use super::*;

    #[test]
    fn a_further_schema_changes_no_prediction_until_it_is_learned() {
        let rng = &mut stream(0, "rows", 0);
        let schemas = [1, 2, 0, 2, 1].map(|arity| Schema::new("skill", arity));
        let [old, new] = [3, 5].map(|count| {
            GroundedSkills::new(schemas[..count].into(), ["x", "y", "z"].map(String::from).into())
                .unwrap()
        });
        let state =
            Vec::from_iter(new.iter().map(|_| Reading::ALL[rng.random_range(0..3)].value()));
        // A tie of the new kind would show in the surroundings.
        let state = [&state[..old.len()], &vec![0.5; new.len() - old.len()]].concat();
        let net = Arc::new(RelationalModel::untrained_net(old.schemas(), rng));
        let extended = RelationalModel::extended_net(net.clone(), &schemas, 3).into();
        let [before, after] = [(net, old), (extended, new)].map(|(net, grounded)| {
            let state = &state[..grounded.len()];
            RelationalModel::new(net, grounded, Scale::OUTCOME).unwrap().chances(state, 4).unwrap()
        });
        let pairs = before.as_flattened().iter().zip(after.as_flattened());
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn remembered_rows_give_what_the_network_would() {
        let rng = &mut stream(0, "rows", 0);
        let schemas = vec![Schema::new("a", 0), Schema::new("b", 1), Schema::new("c", 2)];
        let net = Arc::new(RelationalModel::untrained_net(&schemas, rng));
        let grounded =
            GroundedSkills::new(schemas, ["x", "y", "z"].map(String::from).into()).unwrap();
        let mut model =
            RelationalModel::new(net.clone(), grounded.clone(), Scale::OUTCOME).unwrap();
        let mut state = vec![0.0; grounded.len()];
        // States that differ in one axis share most parts of their rows.
        for _ in 0..3000 {
            state[rng.random_range(0..grounded.len())] =
                Reading::ALL[rng.random_range(0..3)].value();
            let (skill, mut rows) = (rng.random_range(0..grounded.len()), Vec::new());
            let summary = summarise(&grounded, &state);
            (0..grounded.len())
                .for_each(|it| write_row(&grounded, &state, &summary, skill, it, &mut rows));
            let mut expected = net.predict(&rows).unwrap();
            expected.chunks_mut(3).for_each(softmax);
            let chances = model.chances(&state, skill).unwrap().into_flattened();
            assert!(chances.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
}
