//! A failed allocation ends the process, so learning from large observations is sized beforehand.

use anyhow::{Result, ensure};

use crate::error::Error;

const MAX_BYTES: f64 = 4e9;
/// A network that is learning is held about this many times over, with its moments and gradients.
pub(super) const COPIES_OF_WEIGHTS: usize = 8;

/// Refuses work that would hold `rows` observations' worth of numbers, each `width` long.
pub(super) fn ensure_fits(width: usize, rows: usize, remedy: &str) -> Result<()> {
    let bytes = size_of::<f32>() as f64 * width as f64 * rows as f64;
    let words = || {
        format!(
            "learning from observations of {width} numbers would take {:.1} GB of memory, and the \
             limit is {:.0} GB: make them smaller, or {remedy}",
            bytes / 1e9,
            MAX_BYTES / 1e9
        )
    };
    ensure!(bytes <= MAX_BYTES, Error::TooLarge(words()));
    Ok(())
}
