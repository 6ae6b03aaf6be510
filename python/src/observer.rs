use std::sync::Mutex;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use valuespace::agent::PixelSkills;
use valuespace::env::pixels::Frame;
use valuespace::vfs::{Estimator, Values};

use crate::convert::Fallible;

/// An agent's values on pixel observations, with its memory of the episode.
#[pyclass(frozen)]
pub struct Observer(pub Mutex<PixelSkills>);

#[pymethods]
impl Observer {
    fn values(&self, py: Python, observation: PyReadonlyArray1<f32>) -> Fallible<Vec<f32>> {
        let observation = observation.as_array().to_vec();
        Ok(py.detach(|| {
            let mut skills = self.0.lock().expect("no call has panicked");
            if Frame::read(&observation)?.steps == 0.0 {
                skills.reset();
            }
            skills.values(&observation)
        })?)
    }
}
