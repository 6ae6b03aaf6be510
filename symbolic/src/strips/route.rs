//! A* over a task's steps, guided by the additive heuristic (Bonet and Geffner, 2001).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use valuespace_vfs::Formula;

use super::{Cost, Task};
use crate::Map;
use crate::universe::State;

/// The states that one search may expand, and the bytes of all that it keeps, before it gives up.
const MAX_EXPANDED: usize = 3000;
const MAX_BYTES: usize = 128 << 20;
const ONE_RUN: Cost = 100;

/// A state to plan from, with what is known there beyond the rules.
pub struct Outset {
    pub state: State,
    /// The steps that may come first, the cheapest first, with their costs.
    pub openings: Vec<(usize, Cost)>,
    /// Skills that cost more later on, or are ruled out.
    pub surcharges: Map<usize, Option<Cost>>,
}

impl Outset {
    /// By the rules alone.
    pub fn plain(task: &Task, state: State) -> Self {
        let mut openings: Vec<_> =
            task.applicable(&state).map(|step| (step, task.steps[step].cost)).collect();
        openings.sort_by_key(|&(_, cost)| cost);
        Self { state, openings, surcharges: Map::default() }
    }

    /// Without the steps that have become much dearer, for a search that ignores costs.
    pub fn without_gambles(&self, task: &Task) -> Self {
        let is_sound = |&(step, opening): &(usize, Cost)| opening < task.steps[step].cost + ONE_RUN;
        Self {
            state: self.state.clone(),
            openings: self.openings.iter().copied().filter(is_sound).collect(),
            surcharges: self.surcharges.keys().map(|&skill| (skill, None)).collect(),
        }
    }

    /// The steps from a later state, or from this one if `None`, with their costs.
    pub fn steps(&self, task: &Task, later: Option<&State>) -> Vec<(usize, Cost)> {
        let Some(state) = later else { return self.openings.clone() };
        let priced = |index: usize| {
            let step = &task.steps[index];
            Some((index, step.cost + self.surcharges.get(&step.skill).copied().unwrap_or(Some(0))?))
        };
        task.applicable(state).filter_map(priced).collect()
    }
}

/// What each atom costs if nothing is ever deleted, without the steps that would delete `kept`.
pub fn relaxed_costs(task: &Task, state: &State, kept: Option<usize>) -> Vec<Option<Cost>> {
    let mut costs = vec![None; task.atom_count];
    let mut waiting: Vec<_> = task.steps.iter().map(|step| (step.needs.len(), step.cost)).collect();
    let mut frontier = BinaryHeap::from_iter(state.ones().map(|atom| Reverse((0, atom))));
    let take = |step: usize, cost: Cost, frontier: &mut BinaryHeap<_>, costs: &[Option<Cost>]| {
        let step = &task.steps[step];
        if kept.is_none_or(|kept| !step.deletes.contains(&kept) || step.adds.contains(&kept)) {
            let new = step.adds.iter().filter(|&&atom| costs[atom].is_none());
            frontier.extend(new.map(|&atom| Reverse((cost, atom))));
        }
    };
    for (step, &(_, cost)) in waiting.iter().enumerate().filter(|(_, (needs, _))| *needs == 0) {
        take(step, cost, &mut frontier, &costs);
    }
    while let Some(Reverse((cost, atom))) = frontier.pop() {
        if costs[atom].is_some() {
            continue;
        }
        costs[atom] = Some(cost);
        for &step in &task.needing()[atom] {
            let (needs, sum) = &mut waiting[step];
            (*needs, *sum) = (*needs - 1, sum.saturating_add(cost));
            if *needs == 0 {
                take(step, *sum, &mut frontier, &costs);
            }
        }
    }
    costs
}

/// The [relaxed cost](relaxed_costs) of a literal, for [`Formula::cost`].
pub fn relaxed_price(task: &Task, state: &State) -> impl Fn(&usize, bool) -> usize + use<> {
    let costs = relaxed_costs(task, state, None);
    move |&atom, _| costs[atom].map_or(usize::MAX, |cost| cost as usize)
}

struct Node {
    state: State,
    spent: Cost,
    /// The node and the step before it.
    trail: Option<(usize, usize)>,
    is_estimated: bool,
}

pub struct Route {
    pub steps: Vec<usize>,
    pub cost: Cost,
    pub end: State,
}

/// A way to a state in which `wanted` holds. It has no `not`.
pub fn cheapest_route(task: &Task, outset: &Outset, wanted: &Formula<usize>) -> Option<Route> {
    let holds = |state: &State| wanted.holds(|&atom| state[atom]);
    let mut nodes =
        vec![Node { state: outset.state.clone(), spent: 0, trail: None, is_estimated: true }];
    let (mut best, mut expanded): (Map<State, Cost>, _) = (Map::default(), 0);
    let max_nodes = MAX_BYTES / (size_of::<Node>() + task.atom_count / 4);
    // By the estimated total, then by the estimate of what is left, then by the node.
    let mut frontier = BinaryHeap::from([Reverse((0, 0, 0))]);
    while let Some(Reverse((_, left, index))) =
        frontier.pop().filter(|_| expanded < MAX_EXPANDED && nodes.len() < max_nodes)
    {
        let Node { ref state, spent, trail, is_estimated } = nodes[index];
        if holds(state) {
            let trail = std::iter::successors(trail, |&(node, _)| nodes[node].trail);
            let mut steps: Vec<_> = trail.map(|(_, step)| step).collect();
            steps.reverse();
            return Some(Route { steps, cost: spent, end: state.clone() });
        }
        // Estimates are dear, so a state goes by its parent's until its turn comes.
        if !is_estimated {
            let left = Cost::try_from(wanted.cost(&relaxed_price(task, state))).ok();
            frontier.extend(left.map(|left| Reverse((spent.saturating_add(left), left, index))));
            nodes[index].is_estimated = true;
            continue;
        }
        expanded += 1;
        for (step, cost) in outset.steps(task, trail.map(|_| state)) {
            let (state, spent) = (task.steps[step].applied(&nodes[index].state), spent + cost);
            if best.get(&state).is_none_or(|&best| spent < best) {
                best.insert(state.clone(), spent);
                let left = if holds(&state) { 0 } else { left.saturating_sub(cost).max(ONE_RUN) };
                frontier.push(Reverse((spent.saturating_add(left), left, nodes.len())));
                nodes.push(Node { state, spent, trail: Some((index, step)), is_estimated: false });
            }
        }
    }
    None
}
