//! Replaces a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::{Builder, NamedTempFile, TempPath};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The next version of a file. Until it is committed, the old one stays as it was. A link to the
/// file stays a link, and the file keeps its mode.
pub struct Draft {
    path: PathBuf,
    writer: BufWriter<File>,
    /// Where it is, and where it is to go. A pipe or a device has no draft, and is written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl Draft {
    /// Its name is its own, so any number of writers may race. The last to commit wins.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path, |target| {
            let mut builder = Builder::new();
            builder.prefix("valuespace-").suffix(".draft");
            let folder = target.with_file_name("");
            builder.make_in(folder, |it| File::create_new(it)).map(NamedTempFile::into_parts)
        })
    }

    fn open(path: &Path, make: impl Fn(&Path) -> io::Result<(File, TempPath)>) -> Result<Self> {
        let open = || -> io::Result<_> {
            let old = fs::metadata(path).ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return Ok((File::create(path)?, None));
            }
            let target = resolved(path)?;
            let (file, draft) = make(&target)?;
            old.into_iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
            Ok((file, Some((draft, target))))
        };
        let (file, rename) = open().with_context(|| unwritable(path))?;
        Ok(Self { path: path.into(), writer: BufWriter::new(file), rename })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).with_context(|| unwritable(&self.path))
    }

    /// Writes `rest`, and puts the whole in place.
    pub fn commit(mut self, rest: &[u8]) -> Result<()> {
        self.write(rest)?;
        let commit = || -> io::Result<()> {
            let file = self.writer.into_inner()?;
            let Some((draft, target)) = self.rename else { return Ok(()) };
            file.sync_all()?;
            Ok(draft.persist(target)?)
        };
        commit().with_context(|| unwritable(&self.path))
    }
}

/// A kill or a full disk leaves the old file as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::create(path)?.commit(bytes)
}

/// Like [`write_atomically`], in a folder of ours that the caller has locked. The draft's name is
/// fixed, so the next write clears away what a kill left.
pub fn write_under_lock(path: &Path, bytes: &[u8]) -> Result<()> {
    let make = |target: &Path| {
        let draft = draft_of(target);
        Ok((File::create(&draft)?, TempPath::try_from_path(draft)?))
    };
    Draft::open(path, make)?.commit(bytes)
}

pub fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("draft")
}

pub(super) fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Where a write to `path` lands, through any links. The file need not exist, but its folder must.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.with_file_name("");
        let Ok(target) = fs::read_link(&path) else {
            let name = path.file_name().unwrap_or_default();
            return path.canonicalize().or_else(|_| Ok(folder.canonicalize()?.join(name)));
        };
        path = folder.join(target);
    }
    Err(io::Error::other("its links go round in a circle"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_and_a_mode_survive_and_an_abandoned_draft_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        symlink("file", &link).unwrap();
        write_atomically(&link, b"first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        for write in [write_atomically, write_under_lock] {
            write(&link, b"second").unwrap();
            assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        }
        Draft::create(&link).unwrap().write(b"third").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(file).unwrap(), b"second");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn of_two_writers_the_last_leaves_its_whole_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let [mut long, short] = [(); 2].map(|()| Draft::create(&path).unwrap());
        long.write(&[1; 100_000]).unwrap();
        short.commit(b"short").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"short");
        long.commit(&[1]).unwrap();
        assert!(fs::read(&path).unwrap() == [1; 100_001]);
    }
}
