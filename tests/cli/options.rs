//! No option is accepted and ignored.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::{output, repository};

/// The flags that `--help` lists and `words` lacks.
fn flags_not_in(command: &str, words: &str) -> Vec<String> {
    let help = output(repository(), &format!("{command} --help"));
    let flags = help.lines().filter_map(|line| line.split_whitespace().next());
    let is_missing =
        |flag: &&str| flag.starts_with("--") && !words.split(' ').any(|it| it == *flag);
    flags.filter(is_missing).map(String::from).collect()
}

/// Each of `variants` must give another `result`. Every flag of `base`'s command must be among
/// them, in `base`, or tested `elsewhere`.
fn assert_all_differ(
    base: &str,
    variants: &[&str],
    elsewhere: &str,
    result: fn(&Path, String) -> Vec<u8>,
) {
    let words = format!("{base} {} {elsewhere}", variants.join(" "));
    assert_eq!(flags_not_in(base.split(' ').next().unwrap(), &words), [""; 0]);
    let mut results = BTreeSet::new();
    for variant in variants {
        let folder = tempfile::tempdir().unwrap();
        let scenario = "blocks = ['red', { name = 'tin', mass = 0.3 }]\ngoal = ['holding(tin)']";
        fs::write(folder.path().join("mine.toml"), scenario).unwrap();
        fs::write(folder.path().join("mine.txt"), "(open_drawer)").unwrap();
        let printed = output(folder.path(), &format!("{base} {variant}"));
        assert!(results.insert(result(folder.path(), printed)), "{base} {variant} changes nothing");
    }
}

#[test]
fn every_option_of_run_changes_the_trace() {
    let variants = [
        "",
        "--task swap",
        "--scenario mine.toml",
        "--goal drawer_open",
        "--blocks 3",
        "--distractors 1",
        "--shift hand-start",
        "--seed 1",
        "--disturb",
        "--planner policy",
        "--planner symbolic",
        "--plan mine.txt",
        "--values critic",
        "--observe pixels",
        "--observe pixels --shift table",
        "--observe pixels --shift light",
        "--observe pixels --shift camera",
        "--episodes 2",
        "--task tidy --episodes 3",
        "--task tidy --episodes 3 --planner search",
    ];
    let elsewhere = "--agent --threads --json --video";
    assert_all_differ("run --trace out", &variants, elsewhere, |folder, _| {
        fs::read(folder.join("out")).unwrap()
    });
}

#[test]
fn every_option_of_rules_changes_its_table_or_its_problem() {
    let variants = [
        "",
        "--task swap",
        "--scenario mine.toml",
        "--goal drawer_open",
        "--blocks 3",
        "--distractors 16",
        "--shift physics",
        "--seed 1",
        "--values critic",
    ];
    let elsewhere = "--observe --agent --threads";
    assert_all_differ("rules --check 12 --out out", &variants, elsewhere, |folder, printed| {
        [printed.into(), fs::read(folder.join("out/problem.pddl")).unwrap()].concat()
    });
}

#[test]
fn every_option_of_skills_changes_its_table() {
    let variants = ["--chains 10", "--chains 11", "--chains 10 --seed 1", "--chains 10 --json"];
    assert_all_differ("skills", &variants, "--agent --threads", |_, printed| printed.into());
}

#[test]
fn every_option_of_train_changes_the_weights() {
    let variants = [
        "--effort 0.001",
        "--effort 0.003",
        "--effort 0.001 --seed 1",
        "--effort 0.001 --scenario mine.toml",
    ];
    let elsewhere = "--observe --policy --agent --device --threads --resume";
    assert_all_differ("train --out out", &variants, elsewhere, |folder, _| {
        fs::read(folder.join("out/weights.safetensors")).unwrap()
    });
}

#[test]
fn every_option_of_bench_changes_the_episodes() {
    let variants = [
        "--shard 1/9 --effort 0.001 --episodes 1",
        "--shard 9/9 --effort 0.001 --episodes 1",
        "--shard 1/9 --effort 0.05 --episodes 1",
        "--shard 9/9 --effort 0.001 --episodes 2",
        "--shard 9/9 --effort 0.001 --episodes 1 --seed 1",
        "--shard 9/9 --effort 0.001 --episodes 1 --seeds 2",
    ];
    assert_all_differ("bench --quick --out out", &variants, "--observe --threads", |folder, _| {
        fs::read(folder.join("out/results.csv")).unwrap()
    });
}

#[test]
fn threads_change_no_table() {
    for words in ["skills --chains 10", "rules --check 9"] {
        let [one, two, seven] =
            [1, 2, 7].map(|threads| output(repository(), &format!("{words} --threads {threads}")));
        assert!(one == two && two == seven, "{words}");
    }
}
