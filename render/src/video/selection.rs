//! Which skills get a bar when there is no room for all.

use std::cmp::Reverse;

use valuespace_vfs::Scale;

use crate::recording::Moment;

/// With more bars, their history would not fit under them.
const MOST_BARS: usize = 14;
/// A large goal leaves this many bars to other skills.
const SPARE_BARS: usize = 4;

/// The greater matters more. Only a run or a change of reading alters it, so bars seldom move.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Relevance {
    /// The last moment in which the skill ran, and in which its reading changed.
    ran: Option<usize>,
    changed: Option<usize>,
}

pub(super) struct Selection {
    is_in_goal: Vec<bool>,
    relevance: Vec<Relevance>,
}

impl Selection {
    pub fn new(skills: usize, goal_axes: &[usize]) -> Self {
        let mut is_in_goal = vec![false; skills];
        goal_axes.iter().for_each(|&axis| is_in_goal[axis] = true);
        Self { is_in_goal, relevance: vec![Relevance::default(); skills] }
    }

    pub fn update<S>(&mut self, before: Option<&Moment<S>>, now: &Moment<S>) {
        if let Some(skill) = now.skill() {
            self.relevance[skill].ran = Some(now.index);
        }
        let pairs = before.iter().flat_map(|before| before.values.iter().zip(&now.values));
        for (relevance, (&old, &new)) in self.relevance.iter_mut().zip(pairs) {
            if Scale::OUTCOME.read(old) != Scale::OUTCOME.read(new) {
                relevance.changed = Some(now.index);
            }
        }
    }

    /// The goal's skills and then the others, each in the order of `Z`.
    pub fn skills(&self) -> Vec<usize> {
        let mut ranked = Vec::from_iter(0..self.relevance.len());
        ranked.sort_by_key(|&skill| Reverse(self.relevance[skill]));
        let (goal, others): (Vec<_>, Vec<_>) = ranked.iter().partition(|&&it| self.is_in_goal[it]);
        let for_goal = MOST_BARS - others.len().min(SPARE_BARS);
        let mut chosen: Vec<usize> =
            goal.into_iter().take(for_goal).chain(others).take(MOST_BARS).collect();
        chosen.sort_by_key(|&skill| (!self.is_in_goal[skill], skill));
        chosen
    }
}

#[cfg(test)]
mod tests {
    use valuespace_planners::Plan;

    use super::*;

    /// The bars among 1,000 skills, once skill 700 has run and the reading of skill 800 has changed.
    fn chosen(goal_axes: &[usize]) -> Vec<usize> {
        let before = Moment::new(0, (), vec![0.5; 1000]);
        let mut now = Moment { index: 1, plan: Some(Plan::of(vec![700]).into()), ..before.clone() };
        (now.values[800], now.values[801]) = (1.0, 0.6);
        let mut selection = Selection::new(1000, goal_axes);
        selection.update(Some(&before), &now);
        selection.skills()
    }

    #[test]
    fn the_goal_comes_first_and_never_crowds_out_what_ran_or_changed() {
        assert_eq!(chosen(&[999, 900]), [900, 999, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 700, 800]);
        let large = Vec::from_iter(500..600);
        assert_eq!(chosen(&large)[8..], [508, 509, 0, 1, 700, 800]);
    }
}
