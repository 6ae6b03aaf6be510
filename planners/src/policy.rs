//! The model-free method: goal-conditioned Double DQN (van Hasselt et al., 2016) over `Z`, with a
//! sparse goal reward and hindsight relabelling (Andrychowicz et al., 2017).
//!
//! Departures: it learns offline from random real runs, and one network scores one skill at a
//! time from what `Z` and the goal say of that skill's arguments, so it serves any object count.
//! Given a [code](valuespace_vfs::SkillSet::code), it reads the skill's slot of that in place of `Z`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;
use valuespace_nn::loss::{argmax, binary_cross_entropy, sigmoid};
use valuespace_nn::{Learner, Mlp};
use valuespace_vfs::{Axes, Family, Reading, Scale};

use crate::experience::{Transition, afforded};
use crate::memory::key;
use crate::planner::MAX_DOUBT_COST;
use crate::relations::{Summary, one_hot};
use crate::{Experience, Plan, Planner, Query};

/// The discount per skill run.
const GAMMA: f32 = 0.85;
const HIDDEN: [usize; 2] = [128, 128];
const BATCH: usize = 128;
const TARGET_INTERVAL: usize = 100;
/// The share of goals taken from later in the same walk. The rest come from other walks.
const HINDSIGHT_SHARE: f64 = 0.5;
/// A best value below this, about 28 runs from the goal, means that it sees no way.
const HOPELESS: f32 = 0.01;

pub struct Policy {
    net: Arc<Mlp>,
    axes: Axes,
    scale: Scale,
}

impl Policy {
    pub fn new(net: Arc<Mlp>, axes: Axes, scale: Scale, code_width: usize) -> Result<Self> {
        net.ensure_shape(row_width(axes.families(), code_width), 1)
            .context("the policy was made for other skills")?;
        Ok(Self { net, axes, scale })
    }
}

impl Planner for Policy {
    fn plan(&mut self, query: Query, _rng: &mut Rng) -> Result<Option<Plan>> {
        ensure!(
            query.goal.is_all_done(),
            "the policy only takes goals of the form \"these skills are done\""
        );
        let (values, code) = query.state.split_at(self.axes.len());
        let mut state = self.scale.snap(values);
        let penalty = query.memory.penalties(&key(&state));
        let (options, mut rows): (Vec<usize>, _) = (afforded(&state).collect(), Vec::new());
        state.extend_from_slice(code);
        // Without a model it cannot find a way round a skill that keeps failing.
        if options.is_empty() || query.memory.failing().next().is_some() {
            return Ok(None);
        }
        write_rows(
            &self.axes,
            &state,
            &query.goal.axes().collect::<Vec<_>>(),
            options.iter().copied(),
            &mut rows,
        );
        let logits = self.net.predict(&rows)?;
        let value = |(&logit, &skill): (&f32, &usize)| {
            // The network sees only readings, so a "can" that is a gamble is marked down here.
            let chance = self.scale.chance(query.state[skill]).unwrap_or(1.0);
            let trust = chance.powi(2).max(GAMMA.powf(MAX_DOUBT_COST));
            penalty(skill).map_or(0.0, |penalty| sigmoid(logit) * GAMMA.powf(penalty) * trust)
        };
        let values: Vec<f32> = logits.iter().zip(&options).map(value).collect();
        let best = argmax(&values);
        Ok((values[best] >= HOPELESS).then(|| Plan::of(vec![options[best]])))
    }
}

/// The policy's network while it learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyLearner {
    online: Learner,
    target: Mlp,
    updates: usize,
}

impl PolicyLearner {
    pub fn new(families: &[Family], code_width: usize, rng: &mut Rng) -> Self {
        let net = Mlp::new(row_width(families, code_width), &HIDDEN, 1, rng);
        Self { target: net.clone(), online: Learner::new(net), updates: 0 }
    }

    pub fn net(&self) -> &Mlp {
        &self.online.net
    }

    /// Makes `updates` updates and returns their mean loss.
    pub fn fit(
        &mut self,
        experience: &Experience,
        updates: usize,
        rate: f32,
        rng: &mut Rng,
    ) -> Result<f32> {
        let mut total = 0.0;
        for _ in 0..updates {
            if self.updates.is_multiple_of(TARGET_INTERVAL) {
                self.target.clone_from(&self.online.net);
            }
            self.updates += 1;
            total += self.update(experience, rate, rng)?;
        }
        Ok(total / updates as f32)
    }

    fn update(&mut self, experience: &Experience, rate: f32, rng: &mut Rng) -> Result<f32> {
        let width = self.target.inputs();
        let (mut rows, mut next_rows, mut rewards, mut options) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for _ in 0..BATCH {
            let run = experience.sample(rng);
            let favourite = experience.favourite.filter(|_| rng.random());
            let goal = favourite.map_or_else(|| relabelled_goal(&run, rng), |skill| vec![skill]);
            let next = &run.after[0];
            let (reached, first) = (holds(&goal, next), next_rows.len() / width);
            write_rows(run.axes, run.before, &goal, [run.skill].into_iter(), &mut rows);
            let ahead = afforded(&next[..run.axes.len()]).filter(|_| !reached);
            write_rows(run.axes, next, &goal, ahead, &mut next_rows);
            rewards.push(f32::from(reached));
            options.push(first..next_rows.len() / width);
        }
        // The online network picks each next skill, and the target network values it.
        let next_logits = self.online.net.predict(&next_rows)?;
        let ongoing: Vec<usize> =
            (0..BATCH).filter(|&sample| !options[sample].is_empty()).collect();
        let best_row = |&sample: &usize| {
            &next_rows
                [(options[sample].start + argmax(&next_logits[options[sample].clone()])) * width..]
                [..width]
        };
        let best_rows = ongoing.iter().map(best_row).collect::<Vec<_>>().concat();
        let mut targets = rewards;
        for (&sample, logit) in ongoing.iter().zip(self.target.predict(&best_rows)?) {
            targets[sample] += GAMMA * sigmoid(logit);
        }
        // Without the targets' own entropy, a perfect fit has a loss of 0.
        let entropy = targets
            .iter()
            .flat_map(|&target| [target, 1.0 - target])
            .map(|p| -p * p.max(1e-9).ln())
            .sum::<f32>()
            / BATCH as f32;
        Ok(self
            .online
            .update(rows, rate, |logits| binary_cross_entropy(logits, targets, vec![1.0; BATCH]))?
            - entropy)
    }
}

fn holds(goal: &[usize], state: &[f32]) -> bool {
    goal.iter().all(|&axis| state[axis] == Reading::Done.value())
}

/// A goal to learn about from this run: one that is not yet met, if a few draws find one.
fn relabelled_goal(run: &Transition, rng: &mut Rng) -> Vec<usize> {
    let mut goals = std::iter::repeat_with(|| draw_goal(run, rng));
    goals
        .by_ref()
        .take(8)
        .find(|goal| !holds(goal, run.before))
        .or_else(|| goals.next())
        .unwrap_or_default()
}

/// Some of the outcomes that held together in a real state, chosen family by family. Random walks
/// seldom treat every object alike, so some goals ask for one skill's outcome on nearly all.
fn draw_goal(run: &Transition, rng: &mut Rng) -> Vec<usize> {
    let families = run.axes.families();
    let states = if rng.random_bool(HINDSIGHT_SHARE) {
        run.after
    } else {
        &run.peers[rng.random_range(0..run.peers.len())].states
    };
    let state = &states[rng.random_range(0..states.len())];
    let sweeping =
        Some(rng.random_range(0..families.len())).filter(|&family| families[family].arity == 1);
    let shares: Vec<f64> =
        families.iter().map(|_| [0.0, 0.0, 0.5, 1.0, 1.0][rng.random_range(0..5)]).collect();
    let is_wanted = |&axis: &usize| {
        let family = run.axes[axis].family;
        match sweeping {
            Some(swept) if family == swept => rng.random_bool(0.85),
            Some(_) if families[family].arity > 0 => false,
            _ => holds(&[axis], state) && rng.random_bool(shares[family]),
        }
    };
    (0..run.axes.len()).filter(is_wanted).collect()
}

fn row_width(families: &[Family], code_width: usize) -> usize {
    let (object, pair) = Summary::widths(families);
    let summaries = if code_width == 0 { 3 } else { 2 };
    2 * (families.len() + object) + summaries * (families.len() + 2 * object + pair) + code_width
}

/// One row of inputs for each of `skills`.
fn write_rows(
    axes: &Axes,
    state: &[f32],
    goal: &[usize],
    skills: impl Iterator<Item = usize>,
    rows: &mut Vec<f32>,
) {
    let (families, (state, code)) = (axes.families().len(), state.split_at(axes.len()));
    let code_width = code.len() / (1 + axes.objects().len());
    let (mut wanted, mut unmet, mut unmet_counts) =
        (vec![0.0; state.len()], vec![0.0; state.len()], vec![0.0; families]);
    for &axis in goal {
        (wanted[axis], unmet[axis]) = (1.0, f32::from(!holds(&[axis], state)));
        unmet_counts[axes[axis].family] += unmet[axis];
    }
    // Counts level off, so that more objects than were trained with look like "many".
    unmet_counts.iter_mut().for_each(|count| *count = count.min(4.0) / 2.0);
    let described = [state, &wanted, &unmet].into_iter().skip(usize::from(code_width > 0));
    let summaries: Vec<_> = described.map(|entries| Summary::new(axes, entries)).collect();
    let ties: Vec<[usize; 2]> =
        goal.iter().filter_map(|&axis| axes[axis].arguments[..].try_into().ok()).collect();
    for skill in skills {
        rows.extend(one_hot(axes[skill].family, families));
        rows.extend_from_slice(&unmet_counts);
        for summary in &summaries {
            rows.extend_from_slice(&summary.overall);
            summary.arguments(&axes[skill].arguments, rows);
        }
        // Without these it cannot tell the bottom of a chain of goals from its middle.
        let (partners, direct) = partners(axes[skill].arguments.first(), &ties);
        summaries[0].highest(&partners[..direct], rows);
        summaries[summaries.len() - 1].highest(&partners, rows);
        rows.extend_from_slice(&code[axes[skill].slot() * code_width..][..code_width]);
    }
}

/// The objects that `ties` lead to from `object`, nearest first, and how many are one tie away.
fn partners(object: Option<&usize>, ties: &[[usize; 2]]) -> (Vec<usize>, usize) {
    let after = |from: usize| ties.iter().filter(move |tie| tie[0] == from).map(|tie| tie[1]);
    let mut found: Vec<usize> = object.into_iter().flat_map(|&it| after(it)).collect();
    let (direct, mut visited) = (found.len(), 0);
    while let Some(&from) = found.get(visited) {
        for next in after(from) {
            if !found.contains(&next) {
                found.push(next);
            }
        }
        visited += 1;
    }
    (found, direct)
}
