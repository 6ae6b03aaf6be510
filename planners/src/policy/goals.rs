//! The goals that the policy learns about: lists of axes that are to read "done".

use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::Rng;
use valuespace_vfs::Reading;

use crate::experience::Transition;
use crate::relations::is_crowded;

/// The share of goals taken from later in the same trajectory. The rest come from other trajectories.
const HINDSIGHT_SHARE: f64 = 0.5;
/// The share of goals that ask for nearly all of a state, as a place for every object does.
const ARRANGEMENT_SHARE: f64 = 0.5;
/// Among many skills: the share of goals that have few parts, and their most parts.
const FEW_SHARE: f64 = 0.9;
const FEW: usize = 4;

pub(super) fn holds(goal: &[usize], state: &[f32]) -> bool {
    goal.iter().all(|&axis| state[axis] == Reading::Done.value())
}

/// A goal to learn about from this run: one that is not yet met, if a few draws find one.
pub(super) fn relabelled_goal(run: &Transition, rng: &mut Rng) -> Vec<usize> {
    let mut goals = std::iter::repeat_with(|| draw_goal(run, rng));
    goals
        .by_ref()
        .take(8)
        .find(|goal| !holds(goal, run.before))
        .or_else(|| goals.next())
        .unwrap_or_default()
}

/// Some of the outcomes that held together in a real state, chosen schema by schema. Random trajectories
/// seldom treat every object alike, so some goals ask for one skill's outcome on nearly all.
fn draw_goal(run: &Transition, rng: &mut Rng) -> Vec<usize> {
    if is_crowded(run.grounded) && rng.random_bool(FEW_SHARE) {
        return few_outcomes(run, rng);
    }
    let schemas = run.grounded.schemas();
    let states = if rng.random_bool(HINDSIGHT_SHARE) {
        run.after
    } else {
        &run.peers[rng.random_range(0..run.peers.len())].states
    };
    let state = &states[rng.random_range(0..states.len())];
    let is_arrangement = !run.grounded.objects().is_empty() && rng.random_bool(ARRANGEMENT_SHARE);
    let sweeping = Some(rng.random_range(0..schemas.len()))
        .filter(|&schema| schemas[schema].arity == 1 && !is_arrangement);
    let shares = if is_arrangement { [0.0, 1.0, 1.0, 1.0, 1.0] } else { [0.0, 0.0, 0.5, 1.0, 1.0] };
    let shares: Vec<f64> = schemas.iter().map(|_| shares[rng.random_range(0..5)]).collect();
    let is_wanted = |&axis: &usize| {
        let schema = run.grounded[axis].schema;
        match sweeping {
            Some(swept) if schema == swept => rng.random_bool(0.85),
            Some(_) if schemas[schema].arity > 0 => false,
            _ => holds(&[axis], state) && rng.random_bool(shares[schema]),
        }
    };
    (0..run.grounded.len()).filter(is_wanted).collect()
}

/// A few outcomes that are new in a real state. It is often one just ahead, since a run seldom has
/// a part in any other.
fn few_outcomes(run: &Transition, rng: &mut Rng) -> Vec<usize> {
    let states = if rng.random_bool(HINDSIGHT_SHARE) {
        &run.after[..run.after.len().min(FEW)]
    } else {
        &run.peers[rng.random_range(0..run.peers.len())].states
    };
    let (state, count) = (&states[rng.random_range(0..states.len())], rng.random_range(1..=FEW));
    let done = (0..run.grounded.len()).filter(|&axis| holds(&[axis], state));
    let (old, new): (Vec<_>, Vec<_>) = done.partition(|&axis| holds(&[axis], run.before));
    let kept = rng.random_range(0..FEW);
    new.sample(rng, count).chain(old.sample(rng, kept)).copied().collect()
}
