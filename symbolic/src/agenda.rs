//! Puts the parts of a goal in order, so that none has to be undone for a later one.
//!
//! `b` comes before `a` if, once `a` holds, nothing that keeps it reaches `b` (Koehler and
//! Hoffmann, 2000). That depends on the state, so it is worked out afresh for each subgoal.

use super::strips::{Outset, Task, cheapest_route, relaxed_costs};

pub(super) struct Subgoal {
    /// The atom of the goal that it adds.
    pub part: usize,
    pub steps: Vec<usize>,
    /// What holds after them: that part, and those already met for good.
    pub wanted: Vec<usize>,
}

/// The cheapest part of the goal that no unmet part must come before.
pub(super) fn next_subgoal(task: &Task, outset: &Outset) -> Option<Subgoal> {
    let (state, plain) = (&outset.state, Outset::plain(task, outset.state.clone()));
    let unmet: Vec<usize> = task.goal.iter().copied().filter(|&atom| !state[atom]).collect();
    let is_due = |&part: &usize| {
        // A part that the rules see no way to may still have one through an opening.
        cheapest_route(task, &plain, &[part]).is_none_or(|route| {
            let costs = relaxed_costs(task, &route.end, Some(part));
            unmet.iter().all(|&other| costs[other].is_some())
        })
    };
    let (kept, ready): (Vec<usize>, Vec<usize>) =
        task.goal.iter().copied().filter(is_due).partition(|&atom| state[atom]);
    let subgoals = ready.into_iter().filter_map(|part| {
        let wanted = [&kept[..], &[part]].concat();
        let route = cheapest_route(task, outset, &wanted)?;
        Some((route.cost, Subgoal { part, steps: route.steps, wanted }))
    });
    subgoals.min_by_key(|&(cost, _)| cost).map(|(_, subgoal)| subgoal)
}
