//! The native half of the Python package. It converts and delegates, and never sees a window.

mod agent;
mod bridge;
mod built_in;
mod controller;
mod convert;
mod curriculum;
mod domain;
mod gil;
mod observer;
mod outcome;
mod report;
mod rollout;
mod scenario;
mod space;
mod tabletop;
mod theory;
mod trained;
mod vector;
mod video;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use valuespace::gym::files::FileKind;

    #[pymodule_export]
    use crate::agent::Agent;
    #[pymodule_export]
    use crate::built_in::BuiltInSkills;
    #[pymodule_export]
    use crate::controller::Controller;
    use crate::convert::Fallible;
    #[pymodule_export]
    use crate::curriculum::{Curriculum, Lesson};
    #[pymodule_export]
    use crate::domain::play;
    #[pymodule_export]
    use crate::observer::Observer;
    #[pymodule_export]
    use crate::outcome::{Block, Hand, Piece, Scene};
    #[pymodule_export]
    use crate::report::Report;
    #[pymodule_export]
    use crate::rollout::{Playing, Rollout};
    #[pymodule_export]
    use crate::scenario::{Outcomes, Scenario};
    #[pymodule_export]
    use crate::space::ValueSpace;
    #[pymodule_export]
    use crate::tabletop::{Blueprint, Tabletop};
    #[pymodule_export]
    use crate::theory::{Problem, Theory};
    #[pymodule_export]
    use crate::trained::TrainedSkill;
    #[pymodule_export]
    use crate::vector::Vector;
    #[pymodule_export]
    use crate::video::Video;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const IMAGE_SIDES: [usize; 2] = valuespace::env::pixels::SIDES;
    #[pymodule_export]
    const READINGS: usize = valuespace::env::pixels::READINGS;

    /// The mark is the first name in the archive.
    const TRANSITIONS: FileKind = FileKind {
        name: "file of transitions",
        extension: None,
        opening: b"PK",
        mark: b"format_version.npy",
    };

    #[pyfunction]
    fn check_transitions_path(path: PathBuf) -> Fallible<()> {
        Ok(TRANSITIONS.check(&path)?)
    }

    #[pyfunction]
    fn write_transitions(path: PathBuf, archive: &[u8]) -> Fallible<()> {
        Ok(TRANSITIONS.write(&path, archive)?)
    }

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| valuespace::cli::main(arguments))
    }

    #[pyfunction]
    fn output(py: Python, arguments: Vec<OsString>) -> Fallible<String> {
        Ok(py.detach(|| valuespace::cli::output(arguments))?)
    }
}
