//! Chooses the next subgoal, and the steps to it.

use std::collections::HashSet;

use crate::agenda::{Subgoal, next_subgoal};
use crate::rules::RuleSet;
use crate::sketch::Sketch;
use crate::strips::{Outset, Task, cheapest_route, cost};
use crate::universe::State;

/// A planned step that has grown dearer than this, in skill runs, is a reason to think again.
const TOLERANCE: f32 = 0.5;

/// A subgoal and the steps to it.
pub(super) struct Intent {
    pub subgoal: String,
    pub steps: Vec<usize>,
    /// What must hold at the end.
    wanted: Vec<usize>,
}

impl Intent {
    pub fn choose(
        rules: &RuleSet,
        sketches: &[Sketch],
        task: &Task,
        outset: &Outset,
    ) -> Option<Self> {
        let vocabulary = &rules.vocabulary;
        let sketched = sketches.iter().filter(|it| it.suits(task)).find_map(|sketch| {
            let (rule, steps) = sketch.next_subgoal(task, outset)?;
            // All that the steps bring about, and the parts of the goal that the rule saw as met.
            let end = task.after(&outset.state, &steps);
            let added = steps.iter().flat_map(|&step| &task.steps[step].adds);
            let wanted =
                added.copied().chain(task.goal_atoms()).filter(|&atom| end[atom]).collect();
            Some(Self { subgoal: sketch.aim(vocabulary, rule), steps, wanted })
        });
        let ordered = || {
            let Subgoal { part, steps, wanted } = next_subgoal(task, outset)?;
            Some(Self { subgoal: task.describe(vocabulary, part), steps, wanted })
        };
        sketched.or_else(ordered).or_else(|| Self::whole(task, outset))
    }

    pub fn whole(task: &Task, outset: &Outset) -> Option<Self> {
        let route = cheapest_route(task, outset, &task.goal).filter(|it| !it.steps.is_empty())?;
        let wanted = task.alternative(&route.end);
        Some(Self { subgoal: "the whole goal".into(), steps: route.steps, wanted })
    }

    /// The last step from which the rest would work. There is none if the subgoal is reached, or if
    /// that step has grown too dear.
    pub fn resume(&self, task: &Task, outset: &Outset) -> Option<usize> {
        let holds = |atoms: &[usize]| atoms.iter().all(|&atom| outset.state[atom]);
        if holds(&self.wanted) {
            return None;
        }
        let mut needed = self.wanted.clone();
        let index = (0..self.steps.len()).rev().find(|&index| {
            let step = &task.steps[self.steps[index]];
            needed.retain(|atom| !step.adds.contains(atom));
            needed.extend(&step.needs);
            holds(&needed)
        })?;
        let &(step, opening) = outset.openings.iter().find(|it| it.0 == self.steps[index])?;
        (opening <= task.steps[step].cost + cost(TOLERANCE)).then_some(index)
    }
}

pub(super) fn follow(
    task: &Task,
    mut state: State,
    next: impl Fn(&Task, &Outset) -> Option<Vec<usize>>,
) -> Option<Vec<usize>> {
    let (mut plan, mut seen) = (Vec::new(), HashSet::new());
    while !task.is_solved(&state) {
        // Sketches never go in circles, but an ordering that changes with the state may.
        let is_new = seen.insert(state.clone());
        let outset = Outset::plain(task, state);
        let steps = if is_new { next(task, &outset)? } else { Intent::whole(task, &outset)?.steps };
        state = task.after(&outset.state, &steps);
        plan.extend(steps);
    }
    Some(plan)
}
