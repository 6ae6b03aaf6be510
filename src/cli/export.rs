//! `rules --out`: a folder of PDDL files, which people go on to edit and add to.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use valuespace_gym::files::{FileKind, create_folder, ensure_distinct, write_atomically};

const FILES: [&str; 3] = ["domain.pddl", "problem.pddl", "plan.txt"];
/// The checksums of the last export, which tell its files from edited ones.
const RECORD: &str = ".valuespace-export";
const RECORD_KIND: FileKind = FileKind {
    name: "export record",
    extension: None,
    opening: b"valuespace export 1\n",
    mark: b"",
};

/// Writes the domain, the problem and the plan, or nothing if any would replace someone's work.
pub fn export(folder: &Path, texts: [String; 3]) -> Result<()> {
    create_folder(folder)?;
    let (paths, record) = (FILES.map(|name| folder.join(name)), folder.join(RECORD));
    ensure_distinct(&Vec::from_iter(FILES.into_iter().zip(paths.iter().map(|it| &**it))), &[])?;
    RECORD_KIND.check(&record)?;
    let entries: String =
        FILES.iter().zip(&texts).map(|(name, it)| entry(name, it.as_bytes())).collect();
    // While the files are replaced, the record lists the old and the new.
    let known = entries.clone() + &fs::read_to_string(&record).unwrap_or_default();
    for (name, path) in FILES.into_iter().zip(&paths) {
        FileKind { name, extension: None, opening: b"", mark: b"" }.check(path)?;
        let old = if path.is_file() { fs::read(path)? } else { Vec::new() };
        ensure!(
            old.is_empty() || known.contains(&entry(name, &old)),
            "{} is not as our last export left it: remove it, or choose another folder",
            path.display()
        );
    }
    let write_record = |entries: &str| {
        write_atomically(&record, &[RECORD_KIND.opening, entries.as_bytes()].concat())
    };
    write_record(&known)?;
    paths.iter().zip(&texts).try_for_each(|(path, it)| write_atomically(path, it.as_bytes()))?;
    write_record(&entries)
}

fn entry(name: &str, bytes: &[u8]) -> String {
    format!("{:08x} {name}\n", crc32fast::hash(bytes))
}
