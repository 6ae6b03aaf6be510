//! No command loses a file, or leaves one half written.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::{assert_refused, command, output, repository};

/// Every file below `folder`, with its contents.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => [(path.clone(), fs::read(path).unwrap_or_default())].into(),
    };
    paths.flat_map(read).collect()
}

fn assert_refused_without_writing(folder: &Path, words: &str, cause: &str) {
    let before = contents(folder);
    assert_refused(folder, words, cause);
    assert!(contents(folder) == before, "{words} wrote something");
}

#[test]
fn run_replaces_only_its_own_earlier_outputs() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("my.toml"), "blocks = 'red'\ngoal = 'drawer_open'").unwrap();
    fs::write(folder.join("empty.plan"), "").unwrap();
    fs::write(folder.join("cat.gif"), "GIF89a, but not ours").unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("my.toml", folder.join("link")).unwrap();
        let words = "run --scenario my.toml --trace link";
        assert_refused_without_writing(folder, words, "are the same file");
    }
    for (flags, cause) in [
        ("--scenario my.toml --trace ./my.toml", "--trace and --scenario are the same file"),
        ("--plan empty.plan --trace empty.plan", "--trace and --plan are the same file"),
        ("--trace new.gif --video new.gif", "--video and --trace are the same file"),
        ("--trace my.toml --video new.gif", "my.toml exists, and is not a trace"),
        ("--trace new.jsonl --video cat.gif", "cat.gif exists, and is not a video"),
        ("--trace nowhere/new.jsonl --video new.gif", "there is no folder"),
        ("--trace .", "is a folder"),
        ("--trace new/", "is a folder"),
    ] {
        assert_refused_without_writing(folder, &format!("run {flags}"), cause);
    }
    for _ in 0..2 {
        output(folder, "run --scenario my.toml --trace new.jsonl --video new.gif");
    }
}

#[test]
fn a_trace_is_whole_though_the_reader_of_the_text_has_left() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = repository().join("scenarios/blocked-drawer.toml");
    // Every episode fails, and so prints a line.
    let words = format!("run --scenario '{}' --episodes 3 --trace", scenario.display());
    output(folder.path(), &format!("{words} whole"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut cut = command(folder.path(), &format!("{words} cut"));
    assert!(cut.stdout(writer).stderr(Stdio::null()).status().unwrap().success());
    let [whole, cut] = ["whole", "cut"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert!(!whole.is_empty() && whole == cut);
}

#[test]
fn an_export_replaces_an_earlier_one_unless_that_was_edited() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("plan.txt"), "(my own plan)\n").unwrap();
    assert_refused_without_writing(
        folder,
        "rules --out .",
        "plan.txt is not as our last export left it",
    );
    output(folder, "rules --out pddl");
    output(folder, "rules --out pddl --task tower");
    for name in ["domain.pddl", "problem.pddl", "plan.txt"] {
        let path = folder.join("pddl").join(name);
        let ours = fs::read_to_string(&path).unwrap();
        fs::write(&path, ours.clone() + "; a note of mine\n").unwrap();
        assert_refused_without_writing(folder, "rules --out pddl", name);
        fs::write(&path, ours).unwrap();
    }
    // Without its record, only the same files are safe to write.
    fs::remove_file(folder.join("pddl/.valuespace-export")).unwrap();
    assert_refused_without_writing(folder, "rules --out pddl", "domain.pddl");
    output(folder, "rules --out pddl --task tower");
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let stored = repository().join("tests/released/0.1.0/bench");
    let words = format!("report '{}' --out .", stored.display());
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("figures")).unwrap();
    for name in ["results.csv", "report.html", "figures/shifts.svg"] {
        fs::write(folder.join(name), "mine").unwrap();
        assert_refused_without_writing(folder, &words, &format!("{name} exists"));
        fs::remove_file(folder.join(name)).unwrap();
    }
    assert_eq!(output(folder, &words), output(folder, &words));
}
