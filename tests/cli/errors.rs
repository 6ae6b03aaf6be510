use std::fs;

use crate::{assert_refused, output, repository};

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("typo.toml"), "blocks = ['red']\ngoals = ['drawer_open']")
        .unwrap();
    fs::write(folder.path().join("huge.toml"), vec![b' '; 2 << 20]).unwrap();
    fs::write(folder.path().join("one.toml"), "blocks = ['red']\ngoal = ['drawer_open']").unwrap();
    let mug = "blocks = ['red']\nobjects = [{ name = 'mug' }]\ngoal = 'drawer_open, holding(red)'";
    fs::write(folder.path().join("mug.toml"), mug).unwrap();
    for (words, cause) in [
        (
            "run --goal in_drawer(green)",
            "unknown block \"green\": this scene has blue, red; a task needs 3",
        ),
        ("run --goal pick(red)", "unknown fact \"pick\": write `holding`"),
        ("run --goal 'on(red, table)'", "write `on_counter(red)`"),
        ("run --goal 'on(red, drawer)'", "write `in(red, drawer)`"),
        ("run --goal open", "write `drawer_open`"),
        ("run --task transfer --observe pixels", "only be the standard drawer"),
        ("run --goal holding(banana)", "unknown block \"banana\" (valid here"),
        ("run --goal fly(red)", "unknown fact \"fly\" (valid here"),
        ("run --scenario mug.toml --goal holding(mug)", "`mug` is one of the scenario's `objects`"),
        ("run --goal inside(blue)", "unknown fact \"inside\""),
        ("run --goal 'drawer_open, drawer_closed'", "contradicts"),
        ("run --blocks 11", "1 to 10 blocks"),
        ("run --task tidy --blocks 7", "1 to 6 blocks, not 7, because the drawer holds no more"),
        ("run --distractors 17", "at most 16"),
        ("run --distractors 18446744073709551615", "at most 16"),
        ("run --task stwo", "stow"),
        ("run --episodes 0", "--episodes"),
        ("run --threads 0", "--threads"),
        ("run --agent nowhere", "manifest.json"),
        ("run --trace nowhere/trace.jsonl", "cannot write the trace"),
        ("run --video nowhere/out.gif", "there is no folder"),
        ("run --video out.mp4", "should end in .gif"),
        (
            "run --scenario typo.toml",
            "typo.toml, line 2: unknown key \"goals\": the nearest is `goal`",
        ),
        ("run --scenario huge.toml", "over the limit"),
        ("run --scenario one.toml --blocks 3", "cannot be used with"),
        ("train --out .", "is not empty"),
        ("train --out new --resume", "no run to resume"),
        ("train --out new --agent .", "are for --observe pixels"),
        ("rules --out new --observe pixels", "pixels may hide"),
        ("train --out . --policy", "is not empty"),
        ("train --out new --effort 0", "the effort must be"),
        ("train --out new --scenario one.toml", "at least two blocks"),
    ] {
        assert_refused(folder.path(), words, cause);
    }
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        4,
        "a refused command leaves nothing behind"
    );
}

#[test]
fn a_refused_run_leaves_an_earlier_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.jsonl");
    fs::write(&trace, "earlier").unwrap();
    assert_refused(
        folder.path(),
        "run --blocks 4 --goal 'near(all, all)' --trace trace.jsonl",
        "no sequence of skills",
    );
    assert_eq!(fs::read_to_string(trace).unwrap(), "earlier");
}

#[test]
fn a_damaged_or_mismatched_agent_is_refused_by_name() {
    let (folder, embedded) = (tempfile::tempdir().unwrap(), repository().join("tabletop/embedded"));
    let manifest = fs::read_to_string(embedded.join("manifest.json")).unwrap();
    let weights = fs::read(embedded.join("weights.safetensors")).unwrap();
    let write = |manifest: &str, weights: &[u8]| {
        fs::write(folder.path().join("manifest.json"), manifest).unwrap();
        fs::write(folder.path().join("weights.safetensors"), weights).unwrap();
    };
    fs::copy(embedded.join("rules.json"), folder.path().join("rules.json")).unwrap();
    write(&manifest.replace('\n', "\r\n"), &weights);
    assert_eq!(output(folder.path(), "run --agent ."), output(folder.path(), "run"));
    for (from, to, cause) in [
        ("\"format_version\": 3", "\"format_version\": 9", "format version 9"),
        ("\"env_version\": 1", "\"env_version\": 9", "env version 9"),
        ("\"pick\"", "\"grab\"", "grab"),
        ("hand_yaw", "wrist", "observation layout"),
        ("}", "", "manifest.json is damaged"),
    ] {
        write(&manifest.replace(from, to), &weights);
        assert_refused(folder.path(), "run --agent .", cause);
    }
    let mut flipped = weights.clone();
    flipped[weights.len() / 2] ^= 1;
    for damaged in [&flipped, &weights[..1000]] {
        write(&manifest, damaged);
        assert_refused(folder.path(), "skills --agent .", "weights.safetensors is damaged");
    }
    write(&manifest, &weights);
    fs::write(folder.path().join("rules.json"), "[null,null]").unwrap();
    assert_refused(folder.path(), "rules --agent .", "rules.json is damaged");
}
