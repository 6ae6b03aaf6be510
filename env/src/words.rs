//! Matching the words people type against the ones that are valid.

use anyhow::{Result, anyhow};

/// The index of `word` among `valid`, whatever its case, or an error with the nearest valid word.
pub(crate) fn look_up(kind: &str, word: &str, valid: &[impl AsRef<str>]) -> Result<usize> {
    let word = word.trim().to_lowercase();
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    valid.iter().position(|&candidate| candidate == word).ok_or_else(|| {
        let shown: String = word.chars().take(40).collect();
        let likeness = |candidate: &&&str| (strsim::jaro_winkler(candidate, &shown) * 1e6) as u32;
        let nearest = valid.iter().max_by_key(likeness).unwrap_or(&"");
        anyhow!(
            "unknown {kind} {shown:?}: the nearest is `{nearest}` (valid here: {})",
            valid.join(", ")
        )
    })
}
