//! What is kept of one episode of random skills.

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Rng, Status};
use valuespace_skills::Sample;
use valuespace_vfs::{Reading, Scale};

use crate::domain::Domain;
use crate::roster::Roster;
use crate::skill_set::{DomainSkills, with_reward};
use crate::values::ValueNets;

/// In units of value, in which a chance of 1 is 0.5.
const DRIFT: f32 = 0.125;

/// Scenes are known by their index, and skills by their axis.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exploration {
    pub(crate) roster: Arc<Roster>,
    pub(crate) scenes: Vec<Vec<f32>>,
    /// The state before the first run, and after each.
    pub(crate) boundaries: Vec<Boundary>,
    pub(crate) runs: Vec<Attempt>,
    pub(crate) samples: Vec<ValueSamples>,
    /// Whether it is kept from every network, to measure them.
    pub(crate) is_test: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Boundary {
    pub scene: usize,
    /// For each skill, as they were read then.
    pub values: Vec<f32>,
    pub checks: Vec<Option<bool>>,
    /// Of the env's step that led here.
    pub status: Status,
    pub reward: f32,
    /// See [`Domain::record`](crate::Domain::record).
    pub record: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub skill: usize,
    /// `None` if the env's time limit cut it short.
    pub succeeded: Option<bool>,
    pub steps: usize,
    /// Whether it ended as it would have in use, so that planners may learn from it.
    pub is_whole: bool,
}

/// What one run shows of one skill's value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ValueSamples {
    pub skill: usize,
    /// In the order in which they were met.
    pub samples: Vec<(usize, Sample)>,
    /// A scene just outside the outcome, and one inside it.
    pub edge: Option<[usize; 2]>,
    /// If its own run went on past the edge: the scenes before the outcome held, and those in
    /// which it did.
    pub overrun: Option<[Vec<usize>; 2]>,
}

/// A run, step by step.
#[derive(Default)]
pub(super) struct Footage {
    pub watched: Vec<usize>,
    /// Each scene, and whether each watched outcome held in it.
    pub moments: Vec<(Vec<f32>, Vec<bool>)>,
    pub is_overrun: bool,
}

impl Boundary {
    /// `Z` by these `values`, snapped. With `is_checked`, checks say which learned skills are done:
    /// they stopped the runs, perhaps right at an edge.
    pub fn state(&self, values: &[f32], skills: &DomainSkills, is_checked: bool) -> Vec<f32> {
        let mut state = Scale::OUTCOME.snap(values);
        for (skill, value) in state.iter_mut().enumerate().filter(|_| is_checked) {
            let schema = skills.schema(skill);
            match self.checks[skill].filter(|_| !schema.has_value) {
                Some(true) => *value = Reading::Done.value(),
                Some(false) if schema.is_predicate() => *value = Reading::Cannot.value(),
                Some(false) => *value = value.min(Reading::Can.value()),
                None => {}
            }
        }
        with_reward(state, self.status, self.reward)
    }
}

impl Exploration {
    /// The numbers that it holds.
    pub(crate) fn size(&self) -> usize {
        let boundary = |it: &Boundary| it.values.len() + (it.checks.len() + it.record.len()) / 4;
        self.scenes.iter().map(Vec::len).chain(self.boundaries.iter().map(boundary)).sum()
    }

    /// Keeps about `middle` scenes from the middle of the last run, and those at each outcome's
    /// edge. The boundaries on either side of it must have been added.
    pub(super) fn keep(&mut self, mut footage: Footage, middle: usize, rng: &mut Rng) {
        let (Some(last), Some(run)) = (footage.moments.len().checked_sub(1), self.runs.last())
        else {
            return;
        };
        let share = (middle as f64 / (last + 1) as f64).min(1.0);
        let is_drawn = |&step: &usize| step == 0 || step == last || rng.random_bool(share);
        let drawn: Vec<usize> = (0..=last).filter(is_drawn).collect();
        let mut indices = vec![None; last + 1];
        for (step, boundary) in [last, 0].into_iter().zip(self.boundaries.iter().rev()) {
            indices[step] = Some(boundary.scene);
        }
        for (column, &skill) in footage.watched.iter().enumerate() {
            let holds = Vec::from_iter(footage.moments.iter().map(|(_, holds)| holds[column]));
            let mut keep = |step: usize| {
                *indices[step].get_or_insert_with(|| {
                    self.scenes.push(std::mem::take(&mut footage.moments[step].0));
                    self.scenes.len() - 1
                })
            };
            let is_own = skill == run.skill;
            let sample = |step: usize| match run.succeeded.filter(|_| is_own && step < last) {
                _ if holds[step] => Sample::Holds,
                Some(true) => Sample::Succeeded(u16::try_from(last - step).unwrap_or(u16::MAX)),
                Some(false) => Sample::Failed,
                None => Sample::Untried,
            };
            let samples = drawn.iter().map(|&step| (keep(step), sample(step))).collect();
            let edge = edge(&holds, rng);
            let overrun = (is_own && footage.is_overrun).then(|| {
                let reached = holds.iter().position(|&it| it).unwrap_or(holds.len());
                let steps = drawn.iter().chain(edge.iter().flatten()).copied();
                let (before, mut after): (Vec<_>, Vec<_>) = steps.partition(|&step| step < reached);
                after.retain(|&step| holds[step]);
                [before, after].map(|steps| steps.into_iter().map(&mut keep).collect())
            });
            self.samples.push(ValueSamples {
                skill,
                samples,
                edge: edge.map(|it| it.map(keep)),
                overrun,
            });
        }
    }

    pub(crate) fn skills(&self, domain: &dyn Domain, nets: &ValueNets) -> Result<DomainSkills> {
        DomainSkills::among(dyn_clone::clone_box(domain), nets.clone(), self.roster.clone())
    }

    /// [`Z`](Boundary::state) at each boundary, with the learned values as they are now.
    pub(crate) fn states(&self, skills: &DomainSkills, is_checked: bool) -> Result<Vec<Vec<f32>>> {
        let (mut states, mut last): (_, Vec<f32>) = (Vec::new(), Vec::new());
        for boundary in &self.boundaries {
            let mut values = self.values(boundary, skills)?;
            // A learned chance that only drifts across "can" is no effect of the run.
            for (skill, (value, &last)) in values.iter_mut().zip(&last).enumerate() {
                let is_chance = value.max(last) <= Reading::Can.value();
                if is_chance && (*value - last).abs() < DRIFT && !skills.schema(skill).has_value {
                    *value = last;
                }
            }
            states.push(boundary.state(&values, skills, is_checked));
            last = values;
        }
        Ok(states)
    }

    /// The skills' values at a boundary, with the learned ones as they are now.
    pub(crate) fn values(&self, boundary: &Boundary, skills: &DomainSkills) -> Result<Vec<f32>> {
        skills.with_learned(
            0..skills.count(),
            boundary.values.clone(),
            &self.scenes[boundary.scene],
        )
    }
}

/// For one of the steps at which an outcome changes: the step just outside it, and the one in the
/// middle of the stretch in which it holds.
fn edge(holds: &[bool], rng: &mut Rng) -> Option<[usize; 2]> {
    let changes = Vec::from_iter((1..holds.len()).filter(|&step| holds[step - 1] != holds[step]));
    let &step = changes.choose(rng)?;
    Some(if holds[step] {
        [step - 1, step + holds[step..].iter().take_while(|&&it| it).count() / 2]
    } else {
        [step, step - 1 - holds[..step].iter().rev().take_while(|&&it| it).count() / 2]
    })
}
