//! Rules, plans and sketches on small worlds whose true rules are known.

mod blocks;
mod delivery;

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use valuespace_gym::Rng;
use valuespace_planners::Trajectory;
use valuespace_symbolic::{Log, Problem};

/// A world at the level of skills.
trait World: Clone {
    fn names(&self) -> Vec<String>;

    /// The skills that are done.
    fn done(&self) -> BTreeSet<String>;

    /// The skills that can be run, and are not done.
    fn possible(&self) -> Vec<String>;

    fn run(&mut self, skill: &str, rng: &mut Rng);

    fn values(&self) -> Vec<f32> {
        let (done, possible) = (self.done(), self.possible());
        let value =
            |name| f32::from(done.contains(name)) + 0.5 * f32::from(possible.contains(name));
        self.names().iter().map(value).collect()
    }

    fn trajectory(mut self, runs: usize, rng: &mut Rng) -> Log {
        let names = self.names();
        let mut trajectory =
            Trajectory { objects: 0, states: vec![self.values()], skills: Vec::new() };
        for _ in 0..runs {
            let skill = self.possible().choose(rng).unwrap().clone();
            self.run(&skill, rng);
            trajectory.skills.push(names.iter().position(|name| *name == skill).unwrap());
            trajectory.states.push(self.values());
        }
        Log { names, trajectories: vec![trajectory] }
    }

    fn problem(&self, goal: &[String]) -> Problem {
        Problem::named(self.names(), &Vec::from_iter(self.done()), &[], goal).unwrap()
    }

    /// Whether every skill of the plan is possible in turn, and the goal holds after them.
    fn solves_with(mut self, plan: &[usize], goal: &[String], rng: &mut Rng) -> bool {
        let names = self.names();
        plan.iter().all(|&skill| {
            let is_possible = self.possible().contains(&names[skill]);
            self.run(&names[skill], rng);
            is_possible
        }) && goal.iter().all(|part| self.done().contains(part))
    }
}

/// The numbers in a name such as `stack(b1, b2)`.
fn numbers(skill: &str) -> Vec<usize> {
    skill.split(|it: char| !it.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}
