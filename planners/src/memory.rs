//! What has been tried in this episode. `Z` is only nearly Markov, so a skill can read "can" and
//! still fail every time.

use std::collections::BTreeMap;

use foldhash::HashMap;

/// A skill that disappoints this often in a row is not tried again.
pub(crate) const MAX_STRIKES: usize = 3;
/// The extra cost, in skill runs, of a skill by how often it has run from the same state. One repeat
/// is usual after a slip or a disturbance. More is going round in circles, and a fifth is ruled out.
const REPEAT_COSTS: [f32; 4] = [0.0, 0.4, 2.4, 6.0];

/// A state in a form that can be hashed.
pub(crate) fn key(state: &[f32]) -> Vec<u32> {
    state.iter().map(|value| value.to_bits()).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The skills run from each canonical state.
    tries: HashMap<Vec<u32>, Vec<usize>>,
    /// Failures of each skill since it last succeeded.
    failures: BTreeMap<usize, usize>,
    /// Times that each skill read "cannot" when a plan counted on it, since it last ran.
    absences: BTreeMap<usize, usize>,
    /// Every skill run so far, in order.
    runs: Vec<usize>,
    /// After how many runs each set of "done" axes was reached, while some failure was not made good.
    arrivals: HashMap<Vec<usize>, Vec<usize>>,
}

impl Memory {
    pub fn record(&mut self, state: &[f32], skill: usize, succeeded: bool) {
        self.tries.entry(key(state)).or_default().push(skill);
        self.runs.push(skill);
        self.absences.remove(&skill);
        if self.failures.values().all(|&failures| failures == 0) {
            self.arrivals.clear();
        }
        let failures = self.failures.entry(skill).or_default();
        *failures = if succeeded { 0 } else { *failures + 1 };
    }

    pub(crate) fn record_absence(&mut self, skill: usize) {
        *self.absences.entry(skill).or_default() += 1;
    }

    pub(crate) fn record_arrival(&mut self, done: Vec<usize>) {
        self.arrivals.entry(done).or_default().push(self.runs.len());
    }

    /// The skills that failed and are not `afforded`, once others have led back to `done` too often.
    /// There are none while a skill that has worked is afforded and was no part of that circle.
    pub(crate) fn dead_ends(&self, done: &[usize], afforded: impl Fn(usize) -> bool) -> Vec<usize> {
        let arrivals = self.arrivals.get(done).filter(|arrivals| arrivals.len() >= MAX_STRIKES);
        let Some(arrivals) = arrivals else { return Vec::new() };
        let circle = &self.runs[arrivals[arrivals.len() - 2]..];
        let (failed, worked): (Vec<usize>, Vec<usize>) =
            self.failures.keys().partition(|skill| self.failures[skill] > 0);
        let is_way_out =
            |skill| afforded(skill) && !done.contains(&skill) && !circle.contains(&skill);
        if worked.into_iter().any(is_way_out) {
            return Vec::new();
        }
        failed.into_iter().filter(|&skill| !afforded(skill)).collect()
    }

    /// Whether skills have already been run twice from this state.
    pub(crate) fn is_circling(&self, state: &[f32]) -> bool {
        self.tries.get(&key(state)).is_some_and(|tried| tried.len() >= 2)
    }

    /// The skills that have failed too often to be tried again.
    pub(crate) fn failing(&self) -> impl Iterator<Item = usize> {
        self.failures
            .iter()
            .filter(|&(_, &failures)| failures >= MAX_STRIKES)
            .map(|(&skill, _)| skill)
    }

    /// The skills that are ruled out from every state.
    pub fn struck_out(&self) -> impl Iterator<Item = usize> {
        let absent = self.absences.iter().filter(|&(_, &absences)| absences >= MAX_STRIKES);
        self.failing().chain(absent.map(|(&skill, _)| skill))
    }

    /// For each skill, its extra cost from a canonical `state`, or `None` if it is ruled out.
    pub fn penalties(&self, state: &[f32]) -> impl Fn(usize) -> Option<f32> + use<'_> {
        self.penalties_by_key(&key(state))
    }

    pub(crate) fn penalties_by_key(
        &self,
        state: &[u32],
    ) -> impl Fn(usize) -> Option<f32> + use<'_> {
        let tried = self.tries.get(state).map_or(&[][..], Vec::as_slice);
        move |skill| {
            let tries = tried.iter().filter(|&&other| other == skill).count();
            let strikes =
                self.failures.get(&skill).max(self.absences.get(&skill)).copied().unwrap_or(0);
            REPEAT_COSTS.get(tries).copied().filter(|_| strikes < MAX_STRIKES)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_circle_is_a_dead_end_only_when_no_skill_that_worked_is_left_to_try() {
        let ([open, fetch, lift, lower], mut memory) = ([0, 1, 2, 3], Memory::default());
        memory.record(&[], open, true);
        memory.record(&[], fetch, false);
        memory.record_arrival(vec![lower]);
        for _ in 0..2 {
            assert!(memory.dead_ends(&[lower], |skill| skill >= lift).is_empty());
            for skill in [lift, lower] {
                memory.record(&[], skill, true);
                memory.record_arrival(vec![skill]);
            }
        }
        assert_eq!(memory.dead_ends(&[lower], |skill| skill >= lift), [fetch]);
        assert!(memory.dead_ends(&[lower], |skill| skill != fetch).is_empty());
    }
}
