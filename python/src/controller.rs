use std::sync::Mutex;

use numpy::{AllowTypeChange, PyArrayLike1};
use pyo3::prelude::*;
use valuespace::compose::Ending;
use valuespace::planners;

use crate::bridge::to_python;
use crate::convert::Fallible;

/// The controller of one episode, for the built-in agent or a user's skills.
#[pyclass]
pub struct Controller {
    inner: Mutex<planners::Controller>,
    #[pyo3(get)]
    names: Vec<String>,
}

impl Controller {
    pub fn new(inner: planners::Controller, names: Vec<String>) -> Self {
        Self { inner: inner.into(), names }
    }

    fn inner(&mut self) -> &mut planners::Controller {
        self.inner.get_mut().expect("no call has panicked")
    }
}

#[pymethods]
impl Controller {
    fn act(
        &mut self,
        py: Python,
        observation: PyArrayLike1<f32, AllowTypeChange>,
    ) -> Fallible<Option<Py<PyAny>>> {
        let action = self.inner().act(&observation.as_array().to_vec())?;
        Ok(action.map(|action| to_python(py, &action)))
    }

    fn values(&mut self, observation: PyArrayLike1<f32, AllowTypeChange>) -> Fallible<Vec<f32>> {
        let mut values = self.inner().values(&observation.as_array().to_vec())?;
        values.truncate(self.names.len());
        Ok(values)
    }

    /// The running skill, and those planned after it.
    fn plan(&mut self) -> Vec<usize> {
        self.inner().plan().map(|plan| plan.skills.clone()).unwrap_or_default()
    }

    /// Once it has stopped: the name of its ending, and that in words.
    fn ending(&mut self) -> Option<(&'static str, String)> {
        let ending = Ending::Halted(self.inner().verdict()?.clone());
        Some((ending.name(), ending.to_string()))
    }
}
