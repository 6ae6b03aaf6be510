//! Puts the parts of a goal in order, so that none has to be undone for a later one.
//!
//! `b` comes before `a` if, once `a` holds, nothing that keeps it reaches `b` (Koehler and
//! Hoffmann, 2000). That depends on the state, so it is worked out afresh for each subgoal.

use valuespace_vfs::Formula;

use super::strips::{Outset, Task, cheapest_route, relaxed_costs, relaxed_price};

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
    let parts = alternative(task, outset);
    let unmet: Vec<usize> = parts.iter().copied().filter(|&atom| !state[atom]).collect();
    let is_due = |&part: &usize| {
        // A part that the rules see no way to may still have one through an opening.
        cheapest_route(task, &plain, &Formula::atom(part)).is_none_or(|route| {
            let costs = relaxed_costs(task, &route.end, Some(part));
            unmet.iter().all(|&other| costs[other].is_some())
        })
    };
    let (kept, ready): (Vec<usize>, Vec<usize>) =
        parts.into_iter().filter(is_due).partition(|&atom| state[atom]);
    let subgoals = ready.into_iter().filter_map(|part| {
        let wanted = [&kept[..], &[part]].concat();
        let route = cheapest_route(task, outset, &wanted.iter().copied().collect())?;
        Some((route.cost, Subgoal { part, steps: route.steps, wanted }))
    });
    subgoals.min_by_key(|&(cost, _)| cost).map(|(_, subgoal)| subgoal)
}

/// The atoms to aim for. Only a whole route shows which alternatives can hold together, so relaxed
/// costs choose among them only if that is too long to find.
fn alternative(task: &Task, outset: &Outset) -> Vec<usize> {
    if task.goal.is_plain() {
        return task.goal_atoms().collect();
    }
    if let Some(route) = cheapest_route(task, outset, &task.goal) {
        return task.alternative(&route.end);
    }
    let cheapest = task.goal.cheapest(&relaxed_price(task, &outset.state));
    cheapest.into_iter().map(|(&atom, _)| atom).collect()
}
