use std::path::PathBuf;

use anyhow::{Context, Result};
use numpy::{AllowTypeChange, PyArrayLike1, PyReadonlyArray3};
use pyo3::prelude::*;
use valuespace::video;

use crate::convert::Fallible;

const CLOSED: &str = "the video is closed";

/// A GIF of any env's frames beside live value bars.
#[pyclass]
pub struct Video(Option<video::Video>);

#[pymethods]
impl Video {
    #[new]
    #[pyo3(signature = (path, names, shown, fps, goal=None))]
    fn new(
        path: PathBuf,
        names: Vec<String>,
        shown: Vec<usize>,
        fps: f64,
        goal: Option<&str>,
    ) -> Fallible<Self> {
        let video = video::Video::create(&path, &names, &shown, fps)?;
        Ok(Self(Some(goal.into_iter().try_fold(video, video::Video::with_goal)?)))
    }

    #[pyo3(signature = (frame, values, running, planned=Vec::new()))]
    fn add(
        &mut self,
        frame: &Bound<PyAny>,
        values: PyArrayLike1<f32, AllowTypeChange>,
        running: Option<usize>,
        planned: Vec<usize>,
    ) -> Fallible<()> {
        let video = self.0.as_mut().context(CLOSED)?;
        let ((channels, width), values) = (channels(frame)?, values.as_array().to_vec());
        let plan = running.map(|running| [vec![running], planned].concat()).unwrap_or_default();
        Ok(frame.py().detach(|| video.add(channels.as_chunks().0, width, &values, &plan))?)
    }

    #[pyo3(signature = (ending=None))]
    fn finish(&mut self, py: Python, ending: Option<&str>) -> Fallible<()> {
        let video = self.0.take().context(CLOSED)?;
        Ok(py.detach(|| video.finish(ending))?)
    }

    /// Discards an unfinished video now, since a traceback may keep it alive for long.
    fn close(&mut self) {
        self.0 = None;
    }
}

/// A frame's bytes row by row, whatever its strides are, and its width.
fn channels(frame: &Bound<PyAny>) -> Result<(Vec<u8>, usize)> {
    let refusal = || {
        let got = match (frame.getattr("dtype"), frame.getattr("shape")) {
            (Ok(dtype), Ok(shape)) => format!("{dtype} {shape}"),
            _ => frame.get_type().to_string(),
        };
        format!("a frame must be a uint8 array of shape (height, width, 3), not {got}")
    };
    let array = frame.extract::<PyReadonlyArray3<u8>>().ok();
    let array = array.filter(|it| it.as_array().dim().2 == 3).with_context(refusal)?;
    let array = array.as_array();
    Ok((array.iter().copied().collect(), array.dim().1))
}
