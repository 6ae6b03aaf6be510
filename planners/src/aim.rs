//! Goals with `or` and `not`, for a planner that only knows lists of skills to be done.
//!
//! The policy has learned no other goals, and its values cannot tell which alternatives rule each
//! other out, or what undoes a fact. So a search on the model finds a state in which the formula
//! holds, and the planner aims for that. It still chooses every skill itself.

use anyhow::{Result, ensure};
use valuespace_gym::Rng;
use valuespace_vfs::{Formula, Goal, GroundedSkills, Scale};

use crate::search::Search;
use crate::{Model, Plan, Planner, Query};

pub struct Aimed<P> {
    planner: P,
    search: Option<Search>,
    scale: Scale,
}

impl<P> Aimed<P> {
    /// Without a model it aims for the nearest alternative, and cannot undo a fact.
    pub fn new(planner: P, model: Option<Box<dyn Model>>, scale: Scale) -> Self {
        Self { planner, search: model.map(Search::new), scale }
    }

    /// The skills that are to be done, or `None` if the model sees no way.
    fn target(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Vec<usize>>> {
        let formula = query.goal.skills()?;
        let is_done = |state: &[f32], skill: usize| state[skill] >= self.scale.done;
        let Some(search) = &mut self.search else {
            let nearest = formula.nearest(|&skill| is_done(query.state, skill));
            ensure!(
                nearest.iter().all(|&(&skill, sign)| sign || !is_done(query.state, skill)),
                "for a goal with `not`, the policy needs a one-step model, and none was learned"
            );
            return Ok(Some(wanted(&formula, |&skill| is_done(query.state, skill))));
        };
        let Some(Plan { skills: path, .. }) = search.plan(query, rng)? else { return Ok(None) };
        let end = search.foresee(query.state, &path)?;
        let mut target = wanted(&formula, |&skill| is_done(&end, skill));
        // What the path leaves done stands for the facts that it undoes.
        target.extend(path.iter().filter(|&&skill| is_done(&end, skill)));
        target.sort_unstable();
        target.dedup();
        // Nothing stands for a fact that is undone by lifting a block and putting it back.
        let is_reached = target.iter().all(|&skill| is_done(query.state, skill));
        Ok(Some(if is_reached { vec![path[0]] } else { target }))
    }
}

/// The skills that the nearest alternative wants done.
fn wanted(formula: &Formula<usize>, is_done: impl Fn(&usize) -> bool) -> Vec<usize> {
    let nearest = formula.nearest(is_done).into_iter();
    nearest.filter_map(|(&skill, sign)| sign.then_some(skill)).collect()
}

impl<P: Planner> Planner for Aimed<P> {
    fn plan(&mut self, query: Query, rng: &mut Rng) -> Result<Option<Plan>> {
        if query.goal.formula().is_plain() {
            return self.planner.plan(query, rng);
        }
        let Some(target) = self.target(query, rng)? else { return Ok(None) };
        self.planner.plan(Query { goal: &Goal::done(target, self.scale.done), ..query }, rng)
    }

    fn obstacle(&self, grounded: &GroundedSkills) -> Option<String> {
        self.planner.obstacle(grounded)
    }
}
