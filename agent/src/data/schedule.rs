//! How a budget of skill runs is spent.
//!
//! An env need not have snapshots, so hand-off states come from running skills. Each round prefers
//! the skills that the last round's values afford, and so gets further. Short episodes show many
//! starts, without which a network learns by heart whatever is fixed within an episode. Long ones
//! reach the states that planners must know of.

use serde::{Deserialize, Serialize};

/// The most runs in a short episode, and in a long one.
pub(super) const SHORT: usize = 12;
const LONG: usize = 60;

/// A share of the budget, its epsilon, its longest episode, and the chance that one is cut down to
/// about one run for each skill.
type Part = (f64, f64, usize, f64);

const VALUES_AND_PLANS: [Part; 4] = [
    (0.2, 1.0, SHORT, 0.8),
    (0.2, 0.5, SHORT, 0.8),
    (0.2, 0.3, SHORT, 0.8),
    (0.4, 0.15, LONG, 0.0),
];
const VALUES: [Part; 4] = [
    (0.25, 1.0, SHORT, 0.8),
    (0.25, 0.5, SHORT, 0.8),
    (0.25, 0.5, SHORT, 0.8),
    (0.25, 0.5, SHORT, 0.8),
];
const PLANS: [Part; 2] = [(0.25, 0.15, SHORT, 1.0), (0.75, 0.15, LONG, 0.0)];
const HELD_OUT: Part = (0.25, 0.5, SHORT, 0.8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Round {
    pub runs: usize,
    /// The share of runs that is drawn from all skills, since values must also learn what fails.
    pub epsilon: f64,
    pub longest: usize,
    pub short_chance: f64,
    /// The schemas whose values learn from it. If there are any, checks stop its runs.
    pub learning: Vec<usize>,
    /// Schemas that are run more often than the rest.
    pub focus: Vec<usize>,
    /// Whether the model, the policy and the rules learn from it.
    pub is_for_plans: bool,
    /// A network is surer of the runs that it learned from, so new ones say where "done" begins.
    /// Such a round is only played if some outcome's edge is blurred.
    pub is_held_out: bool,
}

impl Round {
    pub fn schedule(
        runs: usize,
        learning: &[usize],
        focus: &[usize],
        is_for_plans: bool,
    ) -> Vec<Self> {
        let round = |(share, epsilon, longest, short_chance): Part, is_held_out| Self {
            runs: (share * runs as f64).ceil() as usize,
            epsilon,
            longest,
            short_chance,
            learning: learning.to_vec(),
            focus: focus.to_vec(),
            is_for_plans,
            is_held_out,
        };
        let parts: &[Part] = match (learning.is_empty(), is_for_plans) {
            (true, _) => &PLANS,
            (false, true) => &VALUES_AND_PLANS,
            (false, false) => &VALUES,
        };
        let held_out = (!learning.is_empty()).then(|| round(HELD_OUT, true));
        parts.iter().map(|&part| round(part, false)).chain(held_out).collect()
    }

    pub fn is_checked(&self) -> bool {
        !self.learning.is_empty()
    }
}
