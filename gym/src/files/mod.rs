//! Reading files of bounded size, and writing files without losing any.

mod draft;
mod output;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use self::draft::{Draft, draft_of, write_atomically, write_under_lock};
pub use self::output::{FileKind, ensure_distinct};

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

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Replaces the characters that XML cannot hold even when escaped, such as controls in a name.
pub fn legal_in_xml(text: &str) -> String {
    let is_illegal = |it: char| (it.is_control() && it != '\n') || "\u{fffe}\u{ffff}".contains(it);
    text.replace(is_illegal, "\u{fffd}")
}
