//! Puts the parts of a goal in order, so that none has to be undone for a later one.
//!
//! `b` comes before `a` if, once `a` holds, nothing that keeps it reaches `b` (Koehler and
//! Hoffmann, 2000). That depends on the state, so it is worked out afresh for each subgoal.

use super::strips::{Outset, Task, cheapest_route, relaxed_costs};

/// The cheapest part of the goal that no unmet part must come before, with steps to it, and the
/// atoms that hold after them: that part, and those already met for good.
pub(super) fn next_subgoal(
    task: &Task,
    outset: &Outset,
) -> Option<(usize, Vec<usize>, Vec<usize>)> {
    let (state, plain) = (&outset.state, Outset::plain(task, outset.state.clone()));
    let unmet: Vec<usize> = task.goal.iter().copied().filter(|&atom| !state[atom]).collect();
    let is_due = |&part: &usize| {
        // A part that the rules see no way to may still have one through an opening.
        cheapest_route(task, &plain, &[part]).is_none_or(|(.., after)| {
            let costs = relaxed_costs(task, &after, Some(part));
            unmet.iter().all(|&other| costs[other].is_some())
        })
    };
    let (kept, ready): (Vec<usize>, Vec<usize>) =
        task.goal.iter().copied().filter(is_due).partition(|&atom| state[atom]);
    let routes = ready.into_iter().filter_map(|part| {
        let wanted = [&kept[..], &[part]].concat();
        let (steps, cost, _) = cheapest_route(task, outset, &wanted)?;
        Some((cost, (part, steps, wanted)))
    });
    routes.min_by_key(|&(cost, _)| cost).map(|(_, route)| route)
}
