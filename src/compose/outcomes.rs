//! Learns outcome values from success checks, along chains of random skills.
//!
//! An env need not have snapshots, so hand-off states come from running skills. Each round prefers
//! the skills that the last round's values afford, and so gets further.

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::{Env, Rng, Start, Status, stream};
use valuespace_nn::{Learner, decayed};
use valuespace_skills::{Sample, Samples, fit_outcome_values, new_outcome_net};
use valuespace_vfs::{Reading, Scale, SkillSet};

use super::flagged::{Flagged, unflagged};
use super::learning::{Budget, RATE, Watch, stages};
use super::scaling::{factors, scale};
use super::skill_set::OwnSkills;

const ROUNDS: usize = 4;
const HIDDEN: [usize; 2] = [128, 128];
const WEIGHT_DECAY: f32 = 0.2;
const CHAIN_LENGTH: usize = 12;
/// The share of runs that is drawn from all skills, since values must also learn what fails.
const WILD_SHARE: f64 = 0.5;
/// About this many states are kept from the middle of a run, so that long ones do not dominate.
const KEPT_STATES: f64 = 6.0;

struct Pupil {
    skill: usize,
    learner: Learner,
    samples: Samples,
}

/// An observation, and whether each pupil's outcome held in it.
type Moment = (Vec<f32>, Vec<bool>);

pub(super) fn learn(
    mut skills: OwnSkills,
    env: &mut dyn Env,
    budget: Budget,
    watch: Watch,
) -> Result<OwnSkills> {
    let (rng, inputs) = (&mut stream(budget.seed, "values", 0), env.observation_space().size());
    let pupil = |skill| {
        let learner =
            Learner::new(new_outcome_net(inputs, &HIDDEN, rng)).with_weight_decay(WEIGHT_DECAY);
        Pupil { skill, learner, samples: Samples::default() }
    };
    let mut pupils: Vec<_> =
        (0..skills.list.len()).filter(|&it| skills.list[it].value.is_none()).map(pupil).collect();
    let factors = factors(&env.observation_space());
    skills.nets.fill(None);
    let (env, mut runs) = (&mut Flagged::new(env), 0);
    ensure!(!pupils.is_empty(), "there is no value to learn: every skill brings its own");
    for round in 0..ROUNDS {
        let progress = |within: f32| (round as f32 + within) / ROUNDS as f32;
        while runs * ROUNDS < (round + 1) * budget.runs {
            watch("learning values", progress(0.0))?;
            runs += chain(&mut skills, env, &mut pupils, &factors, rng)?;
        }
        for (within, updates) in stages(budget.updates.div_ceil(ROUNDS)) {
            let progress = progress(within);
            watch("learning values", progress)?;
            for Pupil { skill, learner, samples } in &mut pupils {
                fit_outcome_values(learner, samples, updates, decayed(RATE, progress), rng)?;
                skills.nets[*skill] = Some(learner.net.clone().after_scaling(&factors).into());
            }
        }
    }
    Ok(skills)
}

/// One episode of random skills, each stopped by its success check. Returns how many ran.
fn chain(
    skills: &mut OwnSkills,
    env: &mut Flagged,
    pupils: &mut [Pupil],
    factors: &[f32],
    rng: &mut Rng,
) -> Result<usize> {
    let mut observation = env.reset(Start::seeded(rng.random()))?;
    for run in 0..CHAIN_LENGTH {
        let Some(skill) = choose(skills, &observation, rng)? else { return Ok(run.max(1)) };
        let (mut moments, mut status, mut settled) = (Vec::<Moment>::new(), Status::Running, 0);
        let succeeded = loop {
            let outcomes = pupils.iter().map(|pupil| skills.holds(pupil.skill, &observation));
            moments.push((unflagged(&observation).to_vec(), outcomes.collect::<Result<_>>()?));
            let holds = skills.holds(skill, &observation)?;
            let has_stopped = holds || settled > 0 || moments.len() > skills.list[skill].max_steps;
            if status != Status::Running || (has_stopped && settled == skills.settle_steps()) {
                // A run that the env's time limit cut short tells nothing.
                break (has_stopped || status == Status::Terminated).then_some(holds);
            }
            settled += usize::from(has_stopped);
            let action =
                if has_stopped { skills.rest() } else { skills.act(skill, &observation)? };
            let step = env.step(&action)?;
            (observation, status) = (step.observation, step.status);
        };
        moments.iter_mut().for_each(|(observation, _)| scale(observation, factors));
        record(&moments, skill, succeeded, pupils, rng);
        if status != Status::Running {
            return Ok(run + 1);
        }
    }
    Ok(CHAIN_LENGTH)
}

fn choose(skills: &mut OwnSkills, observation: &[f32], rng: &mut Rng) -> Result<Option<usize>> {
    let (mut undone, mut afforded) = (Vec::new(), Vec::new());
    let is_wild = skills.lacks_values() || rng.random_bool(WILD_SHARE);
    for skill in 0..skills.list.len() {
        if !skills.holds(skill, observation)? {
            undone.push(skill);
            if !is_wild && Scale::OUTCOME.read(skills.value(skill, observation)?) == Reading::Can {
                afforded.push(skill);
            }
        }
    }
    Ok(afforded.choose(rng).or_else(|| undone.choose(rng)).copied())
}

fn record(
    moments: &[Moment],
    ran: usize,
    succeeded: Option<bool>,
    pupils: &mut [Pupil],
    rng: &mut Rng,
) {
    let (last, share) = (moments.len() - 1, (KEPT_STATES / moments.len() as f64).min(1.0));
    for (step, (observation, outcomes)) in moments.iter().enumerate() {
        if step == 0 || step == last || rng.random_bool(share) {
            for (pupil, &holds) in pupils.iter_mut().zip(outcomes) {
                let sample = match succeeded.filter(|_| pupil.skill == ran && step < last) {
                    _ if holds => Sample::Holds,
                    Some(true) => Sample::Succeeded(u16::try_from(last - step).unwrap_or(u16::MAX)),
                    Some(false) => Sample::Failed,
                    None => Sample::Untried,
                };
                pupil.samples.push(observation, sample);
            }
        }
    }
}
