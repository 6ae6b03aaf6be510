//! `rules --out`: a folder of PDDL files, which people go on to edit and add to.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use valuespace_gym::files::{FileKind, create_folder, ensure_distinct, write_atomically};

/// Each file's name, and what a file of that name has if we wrote it.
const FILES: [(&str, &str); 3] = [
    ("domain.pddl", "(define (domain valuespace)"),
    ("problem.pddl", "(:domain valuespace)"),
    ("plan.txt", "\n"),
];
pub const NO_PLAN: &str = "; The rules see no plan.\n";
/// The checksums of the last export, which tell its files from edited ones.
const RECORD: &str = ".valuespace-export";
const RECORD_KIND: FileKind =
    FileKind { name: "export record", extension: None, signature: b"valuespace export 1\n" };

/// Writes the domain, the problem and the plan, or nothing if any would replace someone's work.
pub fn export(folder: &Path, texts: [String; 3]) -> Result<()> {
    create_folder(folder)?;
    let (paths, record) = (FILES.map(|(name, _)| folder.join(name)), folder.join(RECORD));
    ensure_distinct(
        &Vec::from_iter(FILES.iter().zip(&paths).map(|(it, path)| (it.0, &**path))),
        &[],
    )?;
    RECORD_KIND.check(&record)?;
    let recorded = fs::read_to_string(&record).ok();
    for ((name, signature), path) in FILES.iter().zip(&paths) {
        FileKind { name, extension: None, signature: signature.as_bytes() }.check(path)?;
        let old = if path.is_file() { fs::read(path)? } else { Vec::new() };
        let is_ours = match &recorded {
            Some(recorded) => recorded.contains(&entry(name, &old)),
            // Without a record, a plan is known only by its form and its company.
            None => *name != "plan.txt" || (paths[0].exists() && is_plain_plan(&old)),
        };
        ensure!(
            is_ours || old.is_empty(),
            "{} is not as we wrote it: remove it, or choose another folder",
            path.display()
        );
    }
    let entries: String =
        FILES.iter().zip(&texts).map(|(it, text)| entry(it.0, text.as_bytes())).collect();
    let write_record = |entries: &str| {
        write_atomically(&record, &[RECORD_KIND.signature, entries.as_bytes()].concat())
    };
    // A kill may leave files of both exports.
    recorded.iter().try_for_each(|old| write_record(&format!("{entries}{old}")))?;
    paths
        .iter()
        .zip(&texts)
        .try_for_each(|(path, text)| write_atomically(path, text.as_bytes()))?;
    write_record(&entries)
}

fn entry(name: &str, bytes: &[u8]) -> String {
    format!("{:08x} {name}\n", crc32fast::hash(bytes))
}

fn is_plain_plan(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.lines().all(|line| line.starts_with('(') || line == NO_PLAN.trim_end())
}
