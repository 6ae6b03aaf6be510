//! Planning in the now (Kaelbling and Lozano-Pérez, 2011): choose the next subgoal, plan in detail
//! for that alone, and keep to the plan for as long as what the rest of it needs still holds.
//!
//! The paper's hierarchy is written by hand. Here subgoals come from a learned sketch or, where
//! none applies, from an ordering of the goal's parts.

use std::sync::Arc;

use anyhow::Result;
use valuespace_gym::Rng;
use valuespace_vfs::{Formula, Reading, Scale};

use super::intent::{Intent, follow};
use super::strips::{Cost, Outcomes, Outset, Task, cost};
use super::universe::{State, Universe};
use super::{Map, Theory};
use valuespace_planners::{Plan, Planner, Query, Reason, doubt};

/// In skill runs: for running a skill that reads "can" where no rule expects it to, and for
/// counting on one that reads "cannot" where a rule expects it to work.
const SURPRISE_COST: f32 = 2.5;
/// After this many subgoals from one state, they may be going in circles, so it plans for the whole.
const MAX_CHOICES: usize = 3;

/// One way to model the episode, with the intent that is being followed in it.
struct Pursuit {
    /// Over skills.
    goal: Formula<usize>,
    task: Task,
    intent: Option<Intent>,
    /// Where it last planned from, and the index of the intent's next step there.
    outset: (State, usize),
    /// How often a subgoal was chosen in each state.
    choices: Map<State, usize>,
}

pub struct Symbolic {
    theory: Arc<Theory>,
    universe: Universe,
    scale: Scale,
    /// For each choice of [`Outcomes`].
    pursuits: [Option<Pursuit>; 3],
}

impl Symbolic {
    /// `names` are those of the axes of `Z`.
    pub fn new(theory: Arc<Theory>, names: &[String], scale: Scale) -> Result<Self> {
        let universe = Universe::new(&theory.rules.vocabulary, names)?;
        Ok(Self { theory, universe, scale, pursuits: Default::default() })
    }

    /// The values overrule the rules about what can be run now.
    fn outset(&self, task: &Task, query: Query, readings: &[f32]) -> Outset {
        let (state, penalty) = (task.state(readings), query.memory.penalties(readings));
        let mut surcharges: Map<usize, Option<Cost>> =
            query.memory.struck_out().map(|skill| (skill, None)).collect();
        // For each skill that reads "can": the fewest needs that a step of it lacks, and that step.
        let mut closest: Map<usize, (usize, usize)> = Map::default();
        for (index, step) in task.steps.iter().enumerate() {
            let lacking = step.needs.iter().filter(|&&atom| !state[atom]).count();
            if readings[step.skill] == Reading::Can.value() {
                let best = closest.entry(step.skill).or_insert((lacking, index));
                *best = (*best).min((lacking, index));
            } else if lacking == 0 && readings[step.skill] == Reading::Cannot.value() {
                surcharges.entry(step.skill).or_insert(Some(cost(SURPRISE_COST)));
            }
        }
        let surprising = closest.into_values().filter(|&(lacking, _)| lacking > 0);
        let expected = task.applicable(&state).map(|step| (step, 0.0));
        let mut openings: Vec<_> = (expected.chain(surprising.map(|it| (it.1, SURPRISE_COST))))
            .filter(|&(step, _)| readings[task.steps[step].skill] == Reading::Can.value())
            .filter_map(|(index, surprise)| {
                let step = &task.steps[index];
                let observed = self.scale.chance(query.state[step.skill]);
                let doubt = doubt(observed, task.operators[step.operator].chance);
                Some((index, step.cost + cost(surprise + penalty(step.skill)? + doubt)))
            })
            .collect();
        openings.sort_by_key(|&(step, cost)| (cost, step));
        Outset { state, openings, surcharges }
    }

    fn pursue(&mut self, outcomes: Outcomes, query: Query) -> Result<Option<Plan>> {
        let readings = self.scale.snap(&query.state[..self.universe.skills.len()]);
        let (rules, goal) = (&self.theory.rules, query.goal.skills()?);
        let is_current = |it: &Pursuit| it.goal == goal && it.task.fits(&it.task.state(&readings));
        let Pursuit { task, intent, mut choices, .. } =
            match self.pursuits[outcomes as usize].take() {
                Some(pursuit) if is_current(&pursuit) => pursuit,
                _ => Pursuit {
                    task: Task::new(rules, outcomes, self.universe.clone(), &readings, &goal)?,
                    goal: goal.clone(),
                    intent: None,
                    outset: Default::default(),
                    choices: Map::default(),
                },
            };
        let outset = self.outset(&task, query, &readings);
        // An intent, and the index of its next step.
        let resumed = intent.and_then(|it| it.resume(&task, &outset).map(|index| (it, index)));
        let course = resumed.or_else(|| {
            let count = choices.entry(outset.state.clone()).or_default();
            *count += 1;
            let whole = (*count > MAX_CHOICES).then(|| Intent::whole(&task, &outset)).flatten();
            Some((whole.or_else(|| self.theory.intent(&task, &outset))?, 0))
        });
        let plan = course.as_ref().map(|(intent, index)| {
            let first = &task.steps[intent.steps[*index]];
            let operator = &task.operators[first.operator];
            let rule = rules.summary(operator.rule, operator.outcome);
            Plan {
                skills: intent.steps[*index..].iter().map(|&it| task.steps[it].skill).collect(),
                predicted: Some(rules.predict(&self.universe, &readings, first.skill)),
                reason: Some(Reason { subgoal: intent.subgoal.clone(), rule }),
            }
        });
        let (intent, index) = course.unzip();
        let outset = (outset.state, index.unwrap_or(0));
        self.pursuits[outcomes as usize] = Some(Pursuit { goal, task, intent, outset, choices });
        Ok(plan)
    }
}

impl Planner for Symbolic {
    fn plan(&mut self, query: Query, _rng: &mut Rng) -> Result<Option<Plan>> {
        let mut plans = Outcomes::IN_TURN.into_iter().map(|outcomes| self.pursue(outcomes, query));
        plans.find_map(Result::transpose).transpose()
    }

    fn completed(&self) -> Option<Option<Vec<usize>>> {
        let mut pursuits = self.pursuits.iter().flatten();
        let (Pursuit { task, outset: (state, index), .. }, intent) =
            pursuits.find_map(|it| Some((it, it.intent.as_ref()?)))?;
        let first = &intent.steps[*index..];
        let next = |task: &Task, outset: &Outset| Some(self.theory.intent(task, outset)?.steps);
        let rest = follow(task, task.after(state, first), next);
        Some(
            rest.map(|rest| {
                first.iter().chain(&rest).map(|&step| task.steps[step].skill).collect()
            }),
        )
    }
}
