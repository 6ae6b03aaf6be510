//! Reading files of bounded size, and replacing files whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub fn read_limited(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let (mut bytes, unreadable) = (Vec::new(), || format!("cannot read {}", path.display()));
    let too_large = || format!("{} is over the limit of {} MB", path.display(), max_bytes >> 20);
    let file = File::open(path).with_context(unreadable)?;
    ensure!(file.metadata().with_context(unreadable)?.len() <= max_bytes, too_large());
    // A pipe tells no size.
    file.take(max_bytes + 1).read_to_end(&mut bytes).with_context(unreadable)?;
    ensure!(bytes.len() as u64 <= max_bytes, too_large());
    Ok(bytes)
}

pub(crate) fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("draft")
}

/// A kill or a full disk leaves the old file as it was. The draft's name is fixed, so the next
/// write clears away what a kill left.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = draft_of(path);
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}
