//! Learns outcome values from success checks, along chains of random skills.
//!
//! An env need not have snapshots, so hand-off states come from running skills. Each round prefers
//! the skills that the last round's values afford, and so gets further.

mod trainee;

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::{Env, Rng, Start, Status, stream};
use valuespace_skills::Sample;
use valuespace_vfs::{Reading, Scale, Skills, Values};

use self::trainee::Trainee;
use super::flagged::{Flagged, unflagged};
use super::footprint::ensure_fits;
use super::learning::{Budget, Watch, stages};
use super::normaliser::Normaliser;
use super::skill_set::OwnSkills;

const PHASE: &str = "learning values";
const ROUNDS: usize = 4;
const CHAIN_LENGTH: usize = 12;
/// The share of chains that has about one run for each skill. A network learns by heart whatever is
/// fixed within an episode, unless it sees many.
const SHORT_SHARE: f64 = 0.8;
/// The share of runs that is drawn from all skills, since values must also learn what fails.
const EPSILON: f64 = 0.5;
/// The most steps that a run goes on for once its outcome holds, if that outcome's edge is blurred.
const OVERRUN_STEPS: usize = 16;
/// About this many states are kept from the middle of a run, so that long ones do not dominate.
/// Large observations get fewer, for about `ROOMY_NUMBERS` in all.
const MIDDLE_STATES: usize = 6;
const ROOMY_NUMBERS: usize = 250_000_000;
/// The states that every run keeps: its first, its last, and about two at an edge.
const OTHER_STATES: usize = 4;
const REMEDY: &str = "learn from fewer runs";

/// What has been seen, and the values that are learned from it.
struct Trainer {
    observations: Vec<Vec<f32>>,
    trainees: Vec<Trainee>,
    middle_states: usize,
}

/// One run of a skill.
struct Run {
    skill: usize,
    /// Each observation, and whether each trainee's outcome held in it.
    moments: Vec<(Vec<f32>, Vec<bool>)>,
    /// `None` if the env's time limit cut it short.
    succeeded: Option<bool>,
    is_overrun: bool,
    status: Status,
}

pub(super) fn learn(
    mut skills: OwnSkills,
    env: &mut dyn Env,
    budget: Budget,
    watch: Watch,
) -> Result<OwnSkills> {
    let (rng, bounds) = (&mut stream(budget.seed, "values", 0), env.observation_space());
    let mut trainer = Trainer::new(&skills, bounds.size(), budget.runs, rng)?;
    skills.nets.fill(None);
    let (env, mut normaliser) = (&mut Flagged::new(env), None);
    let runs = budget.runs.div_ceil(ROUNDS);
    for round in 0..ROUNDS {
        let progress = |within: f32| (round as f32 + within) / ROUNDS as f32;
        trainer.collect(runs, &mut skills, env, rng, &mut || watch(PHASE, progress(0.0)))?;
        let Trainer { observations, trainees, .. } = &mut trainer;
        ensure!(!observations.is_empty(), "no skill can run, since all are done at every start");
        let newer = Normaliser::fit(observations, &bounds);
        let normaliser = normaliser.get_or_insert_with(|| newer.clone());
        normaliser.update(&newer);
        for (within, updates) in stages(budget.updates.div_ceil(ROUNDS)) {
            watch(PHASE, progress(within))?;
            for trainee in &mut *trainees {
                trainee.fit(observations, normaliser, updates, progress(within), rng)?;
            }
        }
        trainer.publish(&mut skills, normaliser)?;
    }
    // A network is surer of the runs that it learned from, so new ones say where "done" begins.
    if let Some(normaliser) =
        normaliser.filter(|_| trainer.trainees.iter().any(Trainee::is_blurred))
    {
        trainer.trainees.iter_mut().for_each(Trainee::hold_out);
        trainer.collect(runs, &mut skills, env, rng, &mut || watch(PHASE, 1.0))?;
        trainer.publish(&mut skills, &normaliser)?;
    }
    Ok(skills)
}

impl Trainer {
    fn new(skills: &OwnSkills, width: usize, runs: usize, rng: &mut Rng) -> Result<Self> {
        let lacking = (0..skills.list.len()).filter(|&it| skills.list[it].value.is_none());
        let lacking: Vec<usize> = lacking.collect();
        ensure!(!lacking.is_empty(), "there is no value to learn: every skill brings its own");
        let roomy = ROOMY_NUMBERS / width.max(1) / runs;
        let middle_states = roomy.saturating_sub(OTHER_STATES).min(MIDDLE_STATES);
        let all_runs = runs + runs / ROUNDS;
        let rows = all_runs * (middle_states + OTHER_STATES) + lacking.len() * Trainee::FOOTPRINT;
        ensure_fits(width, rows, REMEDY)?;
        let trainees = lacking.into_iter().map(|skill| Trainee::new(skill, width, rng)).collect();
        Ok(Self { observations: Vec::new(), trainees, middle_states })
    }

    /// Adds chains of at least `runs` runs in all.
    fn collect(
        &mut self,
        runs: usize,
        skills: &mut OwnSkills,
        env: &mut Flagged,
        rng: &mut Rng,
        watch: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut spent = 0;
        while spent < runs {
            watch()?;
            spent += self.chain(skills, env, rng)?;
            ensure_fits(
                self.observations.first().map_or(0, Vec::len),
                self.observations.len(),
                REMEDY,
            )?;
        }
        Ok(())
    }

    /// Gives `skills` the values as they stand.
    fn publish(&mut self, skills: &mut OwnSkills, normaliser: &Normaliser) -> Result<()> {
        for trainee in &mut self.trainees {
            skills.nets[trainee.skill] =
                Some(trainee.value(&self.observations, normaliser)?.into());
        }
        Ok(())
    }

    /// One episode of random skills. Returns how many ran.
    fn chain(&mut self, skills: &mut OwnSkills, env: &mut Flagged, rng: &mut Rng) -> Result<usize> {
        let mut observation = env.reset(Start::seeded(rng.random()))?;
        let short = CHAIN_LENGTH.min(skills.list.len() + 1);
        let length = if rng.random_bool(SHORT_SHARE) { short } else { CHAIN_LENGTH };
        for count in 0..length {
            let Some(skill) = choose(skills, &observation, rng)? else { return Ok(count.max(1)) };
            let run = self.run(skill, skills, env, &mut observation)?;
            self.record(&run, rng);
            if run.status != Status::Running {
                return Ok(count + 1);
            }
        }
        Ok(length)
    }

    /// Runs `skill` until its success check stops it, and leaves `observation` at its end.
    fn run(
        &self,
        skill: usize,
        skills: &mut OwnSkills,
        env: &mut Flagged,
        observation: &mut Vec<f32>,
    ) -> Result<Run> {
        let is_overrun = self.trainees.iter().any(|it| it.skill == skill && it.is_blurred());
        let (mut moments, mut status, mut held, mut settled) = (Vec::new(), Status::Running, 0, 0);
        loop {
            let outcomes = self.trainees.iter().map(|it| skills.holds(it.skill, observation));
            moments.push((unflagged(observation).to_vec(), outcomes.collect::<Result<_>>()?));
            ensure_fits(observation.len(), moments.len(), "give skills fewer steps")?;
            let holds = skills.holds(skill, observation)?;
            held += usize::from(holds);
            let goes_on = held == 0 || (is_overrun && holds && held <= OVERRUN_STEPS);
            let has_stopped =
                !goes_on || settled > 0 || moments.len() > skills.list[skill].max_steps;
            if status != Status::Running || (has_stopped && settled == skills.settle_steps()) {
                // An overrun may pass through its outcome, where a run in use would stop.
                let has_passed = is_overrun && held > 0;
                let is_decided = has_stopped || has_passed || status == Status::Terminated;
                let succeeded = is_decided.then_some(holds || has_passed);
                return Ok(Run { skill, moments, succeeded, is_overrun, status });
            }
            settled += usize::from(has_stopped);
            let action =
                if has_stopped { skills.rest() } else { skills.act(skill, observation)? };
            let step = env.step(&action)?;
            (*observation, status) = (step.observation, step.status);
        }
    }

    /// Keeps some of a run's states for every trainee, and those at its outcome's edge for each.
    fn record(&mut self, run: &Run, rng: &mut Rng) {
        let Run { moments, .. } = run;
        let last = moments.len() - 1;
        let share = (self.middle_states as f64 / moments.len() as f64).min(1.0);
        let is_drawn = |&step: &usize| step == 0 || step == last || rng.random_bool(share);
        let drawn: Vec<usize> = (0..=last).filter(is_drawn).collect();
        let mut indices = vec![None; moments.len()];
        let mut keep = |step: usize| {
            *indices[step].get_or_insert_with(|| {
                self.observations.push(moments[step].0.clone());
                self.observations.len() - 1
            })
        };
        for (column, trainee) in self.trainees.iter_mut().enumerate() {
            let holds: Vec<bool> = moments.iter().map(|(_, outcomes)| outcomes[column]).collect();
            let is_own = trainee.skill == run.skill;
            for &step in &drawn {
                let sample = match run.succeeded.filter(|_| is_own && step < last) {
                    _ if holds[step] => Sample::Holds,
                    Some(true) => Sample::Succeeded(u16::try_from(last - step).unwrap_or(u16::MAX)),
                    Some(false) => Sample::Failed,
                    None => Sample::Untried,
                };
                trainee.add_sample(keep(step), sample);
            }
            let edge = edge(&holds, rng);
            edge.into_iter().for_each(|steps| trainee.add_edge(steps.map(&mut keep)));
            if is_own && run.is_overrun {
                let reached = holds.iter().position(|&it| it).unwrap_or(holds.len());
                let steps = drawn.iter().chain(edge.iter().flatten()).copied();
                let (before, after): (Vec<_>, Vec<_>) = steps.partition(|&step| step < reached);
                let after = after.into_iter().filter(|&step| holds[step]).collect();
                trainee
                    .add_overrun([before, after].map(|it| it.into_iter().map(&mut keep).collect()));
            }
        }
    }
}

/// For one of the steps at which an outcome changes: the step just outside it, and the one in the
/// middle of the stretch in which it holds.
fn edge(holds: &[bool], rng: &mut Rng) -> Option<[usize; 2]> {
    let changes = Vec::from_iter((1..holds.len()).filter(|&step| holds[step - 1] != holds[step]));
    let &step = changes.choose(rng)?;
    Some(if holds[step] {
        [step - 1, step + holds[step..].iter().take_while(|&&it| it).count() / 2]
    } else {
        [step, step - 1 - holds[..step].iter().rev().take_while(|&&it| it).count() / 2]
    })
}

fn choose(skills: &mut OwnSkills, observation: &[f32], rng: &mut Rng) -> Result<Option<usize>> {
    let (mut undone, mut afforded) = (Vec::new(), Vec::new());
    let is_wild = skills.lacks_values() || rng.random_bool(EPSILON);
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
