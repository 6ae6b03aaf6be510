//! The start-state curriculum, for other RL libraries.

use pyo3::prelude::*;
use valuespace::gym::{Rng, stream};
use valuespace::skills;

/// Chooses the seed and the grade of each episode's start, as `train` does.
#[pyclass(module = "valuespace")]
pub struct Curriculum(skills::Curriculum, Rng);

#[pymethods]
impl Curriculum {
    #[new]
    #[pyo3(signature = (seed = 0))]
    fn new(seed: u64) -> Self {
        Self(skills::Curriculum::default(), stream(seed, "curriculum", 0))
    }

    fn draw(&mut self) -> Lesson {
        Lesson(self.0.draw(true, &mut self.1))
    }

    fn record(&mut self, lesson: &Lesson, succeeded: bool) {
        self.0.record(lesson.0, succeeded, &mut self.1);
    }
}

/// The start of one episode: `env.reset(seed=lesson.seed, options={"grade": lesson.grade})`.
#[pyclass(frozen, module = "valuespace")]
pub struct Lesson(skills::Lesson);

#[pymethods]
impl Lesson {
    #[getter]
    fn seed(&self) -> Option<u64> {
        self.0.start().seed
    }

    #[getter]
    fn grade(&self) -> f32 {
        self.0.start().grade
    }
}
