//! What is checked of a user's path before anything is written to it.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::draft::{resolved, unwritable};
use super::write_atomically;

/// Every kind of file shows what it is within this many bytes.
const HEAD_BYTES: u64 = 4096;

/// A kind of file that we write. It may replace an earlier one, or an empty file, and no other.
#[derive(Clone, Copy)]
pub struct FileKind<'a> {
    pub name: &'a str,
    /// The ending that its path must have, if any.
    pub extension: Option<&'a str>,
    /// What each such file begins with, and what it has soon after.
    pub opening: &'a [u8],
    pub mark: &'a [u8],
}

impl FileKind<'_> {
    pub fn check(self, path: &Path) -> Result<()> {
        let (Self { name, extension, opening, mark }, shown) = (self, path.display());
        if let Some(extension) = extension {
            ensure!(
                path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)),
                "{shown} should end in .{extension}, the only format that is written"
            );
        }
        let folder =
            std::path::absolute(path).with_context(|| unwritable(path))?.with_file_name("");
        fs::read_dir(&folder).with_context(|| {
            format!("cannot write the {name} {shown}: there is no folder {}", folder.display())
        })?;
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!is_folder, "{shown} is a folder: name a file for the {name}");
        let Some(old) = fs::metadata(path).ok().filter(|old| old.is_file()) else { return Ok(()) };
        ensure!(!old.permissions().readonly(), "{shown} is read-only");
        let mut head = Vec::new();
        File::open(path)
            .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head))
            .with_context(|| format!("cannot read {shown} to see what it is"))?;
        let has_mark = |rest: &[u8]| (0..=rest.len()).any(|at| rest[at..].starts_with(mark));
        ensure!(
            head.is_empty() || head.strip_prefix(opening).is_some_and(has_mark),
            "{shown} exists, and is not a {name} that we wrote: remove it, or choose another path"
        );
        Ok(())
    }

    pub fn write(self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.check(path)?;
        write_atomically(path, bytes)
    }
}

/// Refuses an output that is the same file as another, or as an input. Each path comes with a name
/// for its role.
pub fn ensure_distinct(outputs: &[(&str, &Path)], inputs: &[(&str, &Path)]) -> Result<()> {
    // Pipes and devices hold nothing that could be lost.
    let place = |path: &Path| resolved(path).ok().filter(|_| path.is_file() || !path.exists());
    for (index, &(role, path)) in outputs.iter().enumerate() {
        for &(other_role, other) in outputs[..index].iter().chain(inputs) {
            ensure!(
                place(path).is_none_or(|ours| place(other) != Some(ours)),
                "{role} and {other_role} are the same file, {}: choose another path for {role}",
                path.display()
            );
        }
    }
    Ok(())
}
