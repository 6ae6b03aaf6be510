//! Chooses the start states from which there is most to learn.
//!
//! Grades are drawn in proportion to `p(1 - p)` of their recent success `p`, so training begins
//! next to the reward and moves outwards. Starts that failed at the full grade are tried again.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use serde::{Deserialize, Serialize};
use valuespace_gym::{Rng, Start};

const GRADES: usize = 10;
/// The weight of the newest episode in a grade's success.
const MEMORY: f32 = 0.03;
/// Keeps every grade's success up to date.
const LEAST_WEIGHT: f32 = 0.004;
/// The chance that a failed start is queued again. Below 1, so that hopeless ones die out.
const RETRY_CHANCE: f32 = 0.7;
/// How often a queued start is replayed. Its successes and failures then stand side by side.
const REPLAYS: usize = 2;
const MAX_RETRY_SHARE: f32 = 0.4;
const MAX_QUEUED: usize = 256;

/// Draw a lesson for each episode, and record how it went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curriculum {
    success: [f32; GRADES],
    retries: Vec<Lesson>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    seed: u64,
    grade: usize,
    is_retry: bool,
}

impl Lesson {
    pub fn start(self) -> Start {
        Start { seed: Some(self.seed), grade: self.grade as f32 / (GRADES - 1) as f32 }
    }

    /// Whether it is a fair draw from the full start distribution.
    pub fn is_full_start(self) -> bool {
        self.grade == GRADES - 1 && !self.is_retry
    }
}

impl Curriculum {
    /// The recent success at each grade, from next to the reward up to the full starts.
    pub fn success(&self) -> &[f32] {
        &self.success
    }

    /// Unless the env's starts are `graded`, every lesson is at the full grade.
    pub fn draw(&mut self, graded: bool, rng: &mut Rng) -> Lesson {
        if !self.retries.is_empty() && rng.random::<f32>() < MAX_RETRY_SHARE {
            return self.retries.swap_remove(rng.random_range(0..self.retries.len()));
        }
        let mut weights = self.success.map(|p| p * (1.0 - p) + LEAST_WEIGHT);
        // Once the full starts are learnable, they are what counts.
        weights[GRADES - 1] += 3.0 * self.success[GRADES - 1].powi(2);
        let grade = if graded {
            rng.sample(WeightedIndex::new(weights).expect("weights are positive"))
        } else {
            GRADES - 1
        };
        Lesson { seed: rng.random(), grade, is_retry: false }
    }

    pub fn record(&mut self, lesson: Lesson, succeeded: bool, rng: &mut Rng) {
        let success = &mut self.success[lesson.grade];
        if !lesson.is_retry {
            *success += MEMORY * (f32::from(succeeded) - *success);
        }
        let is_rare_failure = !succeeded && lesson.grade == GRADES - 1 && *success > 0.7;
        if is_rare_failure && self.retries.len() < MAX_QUEUED && rng.random::<f32>() < RETRY_CHANCE
        {
            self.retries.extend(std::iter::repeat_n(
                Lesson { is_retry: true, ..lesson },
                if lesson.is_retry { 1 } else { REPLAYS },
            ));
        }
    }
}
