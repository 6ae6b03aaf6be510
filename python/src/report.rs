use pyo3::prelude::*;
use pyo3::types::PyDict;
use valuespace::compose;

/// How well each part of a `ValueSpace` was learned.
#[pyclass(frozen, module = "valuespace")]
pub struct Report(pub compose::Report);

#[pymethods]
impl Report {
    /// A plain sentence for each thing that was not learned.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// The table's rows. Each pair is a count, and the number that it is out of.
    #[getter]
    fn skills<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let row = |skill: &compose::SkillReport| {
            let row = PyDict::new(py);
            row.set_item("name", &skill.name)?;
            row.set_item("calibration_error", skill.calibration_error)?;
            for (key, [count, all]) in [
                ("successes", skill.successes),
                ("successes_at_can", skill.successes_at_can),
                ("false_done", skill.false_done),
                ("missed_done", skill.missed_done),
            ] {
                row.set_item(key, (count, all))?;
            }
            Ok(row)
        };
        self.0.skills.iter().map(row).collect()
    }

    /// The share of the real changes of reading that the model predicted.
    #[getter]
    fn model_recall(&self) -> Option<f64> {
        self.0.model.map(|it| it.recall())
    }

    /// The share of the changes that it predicted which were real.
    #[getter]
    fn model_precision(&self) -> Option<f64> {
        self.0.model.map(|it| it.precision())
    }

    #[getter]
    fn env_steps(&self) -> usize {
        self.0.env_steps
    }

    fn _repr_html_(&self) -> String {
        self.0.to_html()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
