//! Episodes of random skills: where all that is learned about skills comes from.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_gym::{Action, Env, Rng, Status};
use valuespace_planners::Trajectory;
use valuespace_vfs::{GroundedSkills, Reading, Scale, SkillEnv, SkillSet};

/// Draws skills among those that read "can": first a schema, so that one with many groundings does
/// not crowd out the rest.
pub struct Collector {
    pub grounded: GroundedSkills,
    pub scale: Scale,
    /// The sampling weight of each schema. One of 0 is never run.
    pub weights: Vec<f32>,
    /// The share of runs that is drawn from the skills that read "cannot" too.
    pub epsilon: f64,
}

impl Collector {
    /// For one episode. Its weights are random, so that some episodes go far in one direction.
    pub fn new(skills: &dyn SkillSet, epsilon: f64, rng: &mut Rng) -> Self {
        let grounded = skills.grounded().clone();
        let draw = |_| rng.random_range(0.2f32..1.0).powi(2);
        let mut weights: Vec<f32> = grounded.schemas().iter().map(draw).collect();
        for skill in (0..grounded.len()).filter(|&it| skills.stop_rule(it).max_steps == 0) {
            weights[grounded[skill].schema] = 0.0;
        }
        Self { grounded, scale: skills.scale(), weights, epsilon }
    }

    /// Up to `runs` runs from the state `first`. `run` makes one, and gives the state after it.
    pub fn collect(
        &self,
        first: Vec<f32>,
        runs: usize,
        rng: &mut Rng,
        mut run: impl FnMut(usize, &mut Rng) -> Result<(Vec<f32>, Status)>,
    ) -> Result<Trajectory> {
        let (mut states, mut skills, mut status) = (vec![first], Vec::new(), Status::Running);
        while skills.len() < runs
            && status == Status::Running
            && let Some(skill) = self.choose(&states[skills.len()], rng)
        {
            let state;
            (state, status) = run(skill, rng)?;
            skills.push(skill);
            states.push(state);
        }
        Ok(Trajectory { objects: self.grounded.objects().len(), states, skills })
    }

    fn choose(&self, values: &[f32], rng: &mut Rng) -> Option<usize> {
        let reading = |wanted: fn(Reading) -> bool| {
            let is_wanted = |&skill: &usize| wanted(self.scale.read(values[skill]));
            Vec::from_iter((0..self.grounded.len()).filter(is_wanted))
        };
        let mut options = reading(|it| it == Reading::Can);
        if self.epsilon > 0.0 && (options.is_empty() || rng.random_bool(self.epsilon)) {
            options = reading(|it| it != Reading::Done);
        }
        let (schema, mut counts) =
            (|skill: &usize| self.grounded[*skill].schema, vec![0.0; self.weights.len()]);
        options.iter().for_each(|skill| counts[schema(skill)] += 1.0);
        let weight = |skill: &usize| self.weights[schema(skill)] / counts[schema(skill)];
        options.choose_weighted(rng, weight).ok().copied()
    }
}

/// Up to `runs` random skills, chosen and stopped by their values, from where `env` is now.
pub fn explore(
    env: impl Env,
    observation: Vec<f32>,
    skills: Box<dyn SkillSet>,
    runs: usize,
    rng: &mut Rng,
) -> Result<Trajectory> {
    let collector = Collector::new(skills.as_ref(), 0.0, rng);
    let mut env = SkillEnv::new(env, skills);
    let first = env.resume(observation)?;
    collector.collect(first, runs, rng, |skill, _| {
        env.step(&Action::Discrete(skill)).map(|step| (step.observation, step.status))
    })
}
