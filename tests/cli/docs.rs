//! The commands in the docs exist, and rebuild the tables that they are said to.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::{output, repository};

pub fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// Checks that `printed` rebuilds a table of `page`: its head, and the first `labels` cells of each
/// of its rows. The figures are left out, since they come from longer runs.
pub fn assert_rebuilds(page: &str, printed: &str, labels: usize) {
    let head = printed.lines().find(|line| line.starts_with('|')).unwrap();
    let rows = |text: &str| -> Vec<String> {
        let table = text.lines().skip_while(|&line| line != head);
        let table = table.take_while(|line| line.starts_with('|'));
        table.map(|row| row.split('|').skip(1).take(labels).collect()).collect()
    };
    let (published, rebuilt) = (rows(page), rows(printed));
    assert!(published.len() > 2, "the page has no table under {head}");
    assert_eq!(published.iter().find(|row| !rebuilt.contains(row)), None);
}

/// Runs a script with the binary under test, on one episode a row.
fn briefly(script: &str) -> String {
    let root = tempfile::tempdir().unwrap();
    let brief = format!(
        "#!/usr/bin/env bash\n[ $1 = skills ] && set -- \"$@\" --chains 10\nexec '{}' \"${{@/#[25]00/1}}\"",
        env!("CARGO_BIN_EXE_valuespace")
    );
    for (name, text) in [
        (script, page(script)),
        ("target/release/valuespace", brief),
        ("cargo", "#!/bin/sh".into()),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", root.path().display(), std::env::var("PATH").unwrap());
    let ran =
        Command::new("bash").arg(root.path().join(script)).env("PATH", path).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

#[test]
fn one_script_prints_the_tables_of_the_results() {
    let (page, printed) = (page("docs/results.md"), briefly("scripts/results.sh"));
    assert_rebuilds(&page, &printed, 1);
    assert!(printed.lines().take(2).all(|head| page.contains(head)), "{printed}");
}

#[test]
fn one_script_prints_the_table_of_tasks_from_pixels() {
    assert_rebuilds(&page("docs/pixels.md"), &briefly("scripts/pixel_results.sh"), 1);
}

#[test]
fn every_command_in_the_docs_parses_and_every_script_exists() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let text: String = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
    let text = text + &page("README.md");
    let blocks = text.split("```sh\n").skip(1).map(|it| it.split("```").next().unwrap());
    let commands = blocks.flat_map(str::lines).filter_map(|it| it.strip_prefix("valuespace "));
    let commands: Vec<_> = commands.map(|line| line.split(" #").next().unwrap()).collect();
    assert!(commands.len() > 10);
    for words in commands {
        // Clap checks all that comes before `--help`.
        output(repository(), &format!("{} --help", words.replace("$SLURM_ARRAY_TASK_ID", "1")));
    }
    for word in text.split(|it: char| it.is_whitespace() || "`()".contains(it)) {
        let is_file = ["scripts/", "examples/", "scenarios/"].iter().any(|it| word.starts_with(it));
        assert!(!is_file || repository().join(word).exists(), "{word}");
    }
}
