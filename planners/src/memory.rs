//! Recovery: a tally of this episode's setbacks, which every planner takes as extra costs.
//!
//! `Z` is only nearly Markov, so a skill can read "can" and fail every time, or work and lead
//! nowhere. Each run counts against its skill in that state, and each disappointment counts against
//! it in every state.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use valuespace_vfs::Reading;

/// A skill is ruled out after this many disappointments in a row, or one more run from one state.
pub(crate) const MAX_SETBACKS: f32 = 3.0;
/// In skill runs, for the first repeat from a state. One is usual after a slip or a disturbance,
/// and more is going round in circles, so the cost grows steeply.
const REPEAT_COST: f32 = 0.4;
const STEEPNESS: f32 = 2.5;
/// What is left of the tally on coming to a new place that reads like an old one, and the most
/// places that may read alike.
const KEPT_SHARE: f32 = 0.5;
const MAX_LOOKALIKES: usize = 32;

/// A state in a form that can be hashed.
pub(crate) fn key(state: &[f32]) -> Vec<u32> {
    state.iter().map(|value| value.to_bits()).collect()
}

/// Since the skill last succeeded.
#[derive(Clone, Copy, Debug, Default)]
struct Disappointments {
    failed: f32,
    /// Times that it was needed and read "cannot".
    missed: f32,
    /// Times that other skills led in a circle while it had failed and read "cannot".
    circled: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// How often each skill was run from each canonical state.
    states: HashMap<Vec<u32>, BTreeMap<usize, f32>>,
    /// The landmarks at which each set of outcomes has held. What can be run flickers too much to
    /// tell a circle by.
    places: HashMap<Vec<bool>, HashSet<u64>>,
    skills: BTreeMap<usize, Disappointments>,
    /// For each skill that has been run: whether that was only before the present failures.
    is_untried: BTreeMap<usize, bool>,
    /// The skill that the present failures began with, and the one that ran last.
    first_failure: usize,
    last: usize,
}

impl Memory {
    pub fn record(&mut self, state: &[f32], skill: usize, succeeded: bool) {
        *self.states.entry(key(state)).or_default().entry(skill).or_default() += 1.0;
        if !succeeded && self.skills.values().all(|it| it.failed == 0.0) {
            self.is_untried.values_mut().for_each(|it| *it = true);
            self.first_failure = skill;
        }
        self.is_untried.insert(skill, false);
        let Disappointments { failed, circled, .. } = self.skills.entry(skill).or_default();
        (*failed, *circled) = if succeeded { (0.0, 0.0) } else { (*failed + 1.0, *circled) };
        self.last = skill;
    }

    /// Whether circles have not brought back a skill that failed, and no skill that worked before it
    /// is left to try. A failure may leave a state in which the model imagines ways out for ever.
    pub(crate) fn is_dead_end(&self, state: &[f32]) -> bool {
        let is_way_out = |(&skill, &is_untried): (&usize, &bool)| {
            is_untried && state[skill] == Reading::Can.value()
        };
        let is_lost = |(&skill, it): (&usize, &Disappointments)| {
            it.circled >= MAX_SETBACKS && state[skill] == Reading::Cannot.value()
        };
        self.skills.iter().any(is_lost) && !self.is_untried.iter().any(is_way_out)
    }

    /// The skill whose failure all later ones followed, unless it has worked since.
    pub(crate) fn first_failure(&self) -> Option<usize> {
        self.skills
            .get(&self.first_failure)
            .filter(|it| it.failed > 0.0)
            .map(|_| self.first_failure)
    }

    /// Takes in the `state` that a run has led to. `needed` is the skill that was planned next.
    pub(crate) fn arrive(&mut self, state: &[f32], landmark: u64, needed: Option<usize>) {
        let done = state.iter().map(|&it| it == Reading::Done.value()).collect();
        let landmarks = self.places.entry(done).or_default();
        let is_return = !landmarks.is_empty();
        let is_new_place = landmarks.len() < MAX_LOOKALIKES && landmarks.insert(landmark);
        if is_return && is_new_place && landmark != 0 {
            let runs = self.states.values_mut().flat_map(BTreeMap::values_mut);
            self.skills.values_mut().for_each(|it| it.circled = 0.0);
            let missed = self.skills.values_mut().map(|it| &mut it.missed);
            runs.chain(missed).for_each(|count| *count *= KEPT_SHARE);
        }
        needed.into_iter().for_each(|skill| _ = self.skills.entry(skill).or_default());
        for (&skill, Disappointments { failed, missed, circled }) in &mut self.skills {
            let is_absent = state[skill] == Reading::Cannot.value();
            *missed = if is_absent { *missed + f32::from(needed == Some(skill)) } else { 0.0 };
            *circled += f32::from(is_absent && is_return && *failed > 0.0 && skill != self.last);
        }
    }

    /// The skills that have been run from this state, and how often.
    pub(crate) fn runs(&self, state: &[f32]) -> impl Iterator<Item = (usize, f32)> + use<'_> {
        let visits = self.states.get(&key(state));
        visits.into_iter().flatten().map(|(&skill, &runs)| (skill, runs))
    }

    /// The skills that have failed too often to be tried again.
    pub(crate) fn failing(&self) -> impl Iterator<Item = usize> {
        self.struck_out().filter(|skill| self.skills[skill].failed >= MAX_SETBACKS)
    }

    /// The skills that are ruled out from every state.
    pub fn struck_out(&self) -> impl Iterator<Item = usize> {
        self.skills.keys().copied().filter(|&skill| self.is_struck_out(skill))
    }

    fn is_struck_out(&self, skill: usize) -> bool {
        self.skills.get(&skill).is_some_and(|it| it.failed.max(it.missed) >= MAX_SETBACKS)
    }

    /// For each skill, its extra cost from a canonical `state`, or `None` if it is ruled out.
    pub fn penalties(&self, state: &[f32]) -> impl Fn(usize) -> Option<f32> + use<'_> {
        self.penalties_by_key(&key(state))
    }

    pub(crate) fn penalties_by_key(
        &self,
        state: &[u32],
    ) -> impl Fn(usize) -> Option<f32> + use<'_> {
        let visits = self.states.get(state);
        move |skill| {
            let runs = visits.and_then(|it| it.get(&skill).copied());
            let is_open = runs.is_none_or(|it| it <= MAX_SETBACKS) && !self.is_struck_out(skill);
            is_open.then(|| runs.map_or(0.0, |runs| REPEAT_COST * runs.powf(STEEPNESS)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The laps between two states before the first skill is ruled out, up to 100.
    fn laps(landmark: fn(u64) -> u64) -> u64 {
        let (states, mut memory) = ([[0.5, 1.0], [1.0, 0.5]], Memory::default());
        let is_stopped = |&lap: &u64| {
            for skill in 0..2 {
                memory.record(&states[skill], skill, true);
                memory.arrive(&states[1 - skill], landmark(lap), None);
            }
            memory.penalties(&states[0])(0).is_none()
        };
        (1..100).find(is_stopped).unwrap_or(100)
    }

    #[test]
    fn a_circle_is_cut_short_unless_it_leads_through_new_places() {
        assert_eq!(laps(|_| 0), 4);
        assert_eq!(laps(|_| 7), 4);
        assert!((30..40).contains(&laps(|lap| lap)));
    }

    #[test]
    fn a_skill_that_is_missed_is_ruled_out_until_it_reads_can() {
        let mut memory = Memory::default();
        (0..3).for_each(|_| memory.arrive(&[0.0], 0, Some(0)));
        assert_eq!(Vec::from_iter(memory.struck_out()), [0]);
        memory.arrive(&[0.5], 0, None);
        assert_eq!(memory.struck_out().count(), 0);
    }
}
