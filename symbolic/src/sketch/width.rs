//! IW(k) (Lipovetzky and Geffner, 2012): breadth-first search that goes on only from states in
//! which some k atoms hold together for the first time.

use std::collections::HashSet;

use crate::strips::{Outset, Task};
use crate::universe::State;

pub const MAX_WIDTH: usize = 2;

/// Shows `accept` each state with its depth. Returns the first thing it gives, and the steps there.
pub fn search<T>(
    task: &Task,
    outset: &Outset,
    width: usize,
    mut accept: impl FnMut(&State, usize) -> Option<T>,
) -> Option<(T, Vec<usize>)> {
    // Negations and invented predicates would widen the search, so they count only where a step
    // adds nothing else.
    let plain = |atom: &usize| *atom < task.universe.atom_count();
    let (mut atoms, mut pairs) = (outset.state.clone(), HashSet::new());
    let mut is_novel = |state: &State, added: &[usize]| {
        let mut is_novel = false;
        let adds_plain = added.iter().any(plain);
        for &atom in added.iter().filter(|atom| width > 0 && (plain(atom) || !adds_plain)) {
            is_novel |= !atoms.put(atom);
            for other in state.ones().take_while(|other| width > 1 && plain(other)) {
                let held = outset.state[atom] && outset.state[other];
                is_novel |= !held && pairs.insert([atom.min(other), atom.max(other)]);
            }
        }
        is_novel
    };
    let mut queue = std::collections::VecDeque::from([(outset.state.clone(), Vec::new())]);
    while let Some((state, path)) = queue.pop_front() {
        for (step, _) in outset.steps(task, path.first().map(|_| &state)) {
            let next = task.steps[step].applied(&state);
            let longer = || [&path[..], &[step]].concat();
            if let Some(found) = accept(&next, path.len() + 1) {
                return Some((found, longer()));
            }
            if is_novel(&next, &task.steps[step].adds) {
                queue.push_back((next, longer()));
            }
        }
    }
    None
}
