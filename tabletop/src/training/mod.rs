//! Makes a whole agent, or teaches one to see.
//!
//! Training is a fixed list of short steps. Each draws its randomness from the seed and its own
//! number, and leaves all that it learned in [`Training`]. So the result depends neither on the
//! thread count nor on where the run was stopped and resumed.

mod curves;
mod folder;
mod joining;
mod perception;
mod policies;
mod probes;
mod schedule;
mod skills;
mod strategies;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_env::Scenario;
use valuespace_gym::{Rng, derive_seed, parallel_map, stream};
use valuespace_nn::{Device, decayed};

use self::curves::Curves;
pub use self::folder::RunFolder;
use self::perception::PerceptionTraining;
use self::schedule::{Work, schedule};
use self::skills::SkillTraining;
pub use self::strategies::TRAJECTORY_LENGTH;
use crate::starts::SceneSource;
use crate::{Agent, Provenance};

/// For everything that is fitted to recorded runs.
const FIT_RATE: f32 = 2e-3;
const EFFORTS: std::ops::RangeInclusive<f32> = 0.001..=20.0;

/// Everything that decides the result of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub seed: u64,
    /// Scales every budget; 1 makes the embedded agent.
    pub effort: f32,
    /// The scenes to train in, and the name of the file that they came from.
    pub scenario: Option<(String, Scenario)>,
    /// With an agent, only its perception is trained.
    pub pixels_for: Option<Agent>,
}

/// What training runs on. Results do not depend on the threads.
#[derive(Clone, Debug)]
pub struct Machine {
    pub threads: usize,
    /// Only perception trains on a GPU. The other networks are too small to gain.
    pub device: Device,
}

impl Machine {
    pub fn cpu(threads: usize) -> Self {
        Self { threads, device: Device::CPU }
    }
}

impl Recipe {
    fn check(&self) -> Result<()> {
        let (least, most, effort) = (EFFORTS.start(), EFFORTS.end(), self.effort);
        ensure!(
            EFFORTS.contains(&effort),
            "the effort must be from {least} to {most}, not {effort}: with less a stage has no data, and with more its data outgrows memory"
        );
        Ok(())
    }

    pub fn command(&self) -> String {
        let mut command = format!("valuespace train --out DIR --seed {}", self.seed);
        if self.pixels_for.is_some() {
            command += " --observe pixels";
        }
        if self.effort != 1.0 {
            command += &format!(" --effort {}", self.effort);
        }
        if let Some((file, _)) = &self.scenario {
            command += &format!(" --scenario {file:?}");
        }
        command
    }

    fn provenance(&self) -> Provenance {
        // Fields that are not in use are left out, as they were before they existed.
        let json = |(_, scenario): &(_, Scenario)| {
            let json = serde_json::to_string(scenario).expect("it is plain data");
            json.replace(r#","furniture":null,"outcomes":[]"#, "")
        };
        let scenario_crc32 = self.scenario.as_ref().map(|it| crc32fast::hash(json(it).as_bytes()));
        Provenance {
            command: self.command(),
            scenario_crc32,
            seed: self.seed,
            steps: 0,
            vision: None,
            policy: None,
        }
    }

    /// Whether following it gives this agent, or for a whole one, all that was not trained afterwards.
    pub fn makes(&self, agent: &Agent) -> bool {
        let made = match &self.pixels_for {
            None => Some(&agent.provenance),
            Some(base) => {
                agent.provenance.vision.as_deref().filter(|_| base.library == agent.library)
            }
        };
        made.is_some_and(|made| {
            Provenance { steps: 0, vision: None, policy: None, ..made.clone() } == self.provenance()
        })
    }
}

#[derive(Serialize, Deserialize)]
enum Subject {
    SkillTraining(Box<SkillTraining>),
    PerceptionTraining(Box<Agent>, Box<PerceptionTraining>),
}

/// A training run between two steps.
#[derive(Serialize, Deserialize)]
pub struct Training {
    recipe: Recipe,
    steps_done: usize,
    subject: Subject,
    curves: Curves,
}

impl Training {
    pub fn new(recipe: Recipe) -> Result<Self> {
        recipe.check()?;
        let mut rng = stream(recipe.seed, "weights", 0);
        let source = SceneSource::new(recipe.scenario.clone().map(|(_, scenario)| scenario));
        let subject = match recipe.pixels_for.clone() {
            None => Subject::SkillTraining(SkillTraining::new(&recipe, source, &mut rng)?.into()),
            Some(agent) => Subject::PerceptionTraining(
                agent.into(),
                PerceptionTraining::new(source, &mut rng).into(),
            ),
        };
        Ok(Self { recipe, steps_done: 0, subject, curves: Curves::default() })
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The phase of each step, by name, and how many steps are done.
    pub fn progress(&self) -> (Vec<&'static str>, usize) {
        (schedule(&self.recipe).iter().map(|work| work.stage.phase()).collect(), self.steps_done)
    }

    /// The latest figure of each learning curve of the present phase.
    pub fn status(&self) -> String {
        self.curves.latest()
    }

    /// Does the next step, which takes a few seconds. Returns false once there is none.
    pub fn advance(&mut self, Machine { threads, device }: &Machine) -> Result<bool> {
        let Some(&work) = schedule(&self.recipe).get(self.steps_done) else { return Ok(false) };
        let step = Step::new(&self.recipe, self.steps_done, work, *threads);
        match &mut self.subject {
            Subject::SkillTraining(whole) => whole.advance(work.stage, step, &mut self.curves)?,
            Subject::PerceptionTraining(agent, seeing) => {
                seeing.learn(agent, step, device, &mut self.curves)?
            }
        }
        self.steps_done += 1;
        Ok(true)
    }

    /// The agent as it stands.
    pub fn agent(&self) -> Agent {
        let provenance = |steps| Provenance { steps, ..self.recipe.provenance() };
        match &self.subject {
            Subject::SkillTraining(whole) => whole.agent(provenance(whole.steps())),
            Subject::PerceptionTraining(agent, seeing) => {
                let vision = Some(provenance(seeing.pictures).into());
                let provenance = Provenance { vision, ..agent.provenance.clone() };
                Agent { vision: Some(seeing.vision().into()), provenance, ..Agent::clone(agent) }
            }
        }
    }
}

/// What one step works with.
#[derive(Clone, Copy)]
struct Step {
    seed: u64,
    threads: usize,
    amount: usize,
    progress: f32,
}

impl Step {
    fn new(
        recipe: &Recipe,
        index: usize,
        Work { amount, progress, .. }: Work,
        threads: usize,
    ) -> Self {
        let seed = derive_seed(recipe.seed, "training step", index as u64);
        Self { seed, threads, amount, progress }
    }

    fn rng(self, job: usize) -> Rng {
        stream(self.seed, "job", job as u64)
    }

    fn rate(self) -> f32 {
        decayed(FIT_RATE, self.progress)
    }

    /// Runs jobs that differ only in their random stream.
    fn map<R: Send>(
        self,
        jobs: std::ops::Range<usize>,
        work: impl Fn(&mut Rng) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        parallel_map(self.threads, jobs, |job| work(&mut self.rng(job)))
    }
}
