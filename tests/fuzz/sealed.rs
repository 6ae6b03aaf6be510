//! Snapshots and checkpoints, sealed again after each mutation.

use std::fs;
use std::ops::Range;
use std::sync::LazyLock;

use proptest::sample::select;
use valuespace::agent::{Recipe, RunFolder, Training};
use valuespace::env::{Ending, Predicate, Scenario, Tabletop, Task};
use valuespace::gym::{Action, Env, Start};

use crate::edits::{Edit, edited, of_bytes};
use crate::{fuzz, read_or_refused, write_sparse};

fn resealed(sample: &[u8], within: Range<usize>, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = sample[..sample.len() - 4].to_vec();
    let within = within.start..within.end.min(bytes.len());
    bytes.splice(within.clone(), edited(&sample[within], edits));
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn mid_grasp() -> Tabletop {
    let scenario = Scenario::of_task(Task::Stow, None).unwrap();
    let scenario = scenario.for_one_skill(Predicate::On.of(&[0, 1]));
    let mut env = Tabletop::new(scenario, Ending::AsSkill { time_limit: 50 }, 0).unwrap();
    env.step(&Action::Continuous(vec![1.0, 0.0, 0.0, 0.0, -1.0])).unwrap();
    env
}

#[test]
fn snapshots() {
    // Our own state is at both ends. Between is rapier's, where a forged tree can have a cycle.
    fuzz(2000, (select(&[true, false]), of_bytes()), |(is_head, edits)| {
        let mut env = mid_grasp();
        let snapshot = env.snapshot().unwrap().unwrap();
        let within = if is_head { 0..700 } else { snapshot.len() - 400..snapshot.len() };
        let restored = env.restore(&resealed(&snapshot, within, &edits));
        if read_or_refused(restored, "snapshot").is_none() {
            assert!(env.snapshot().unwrap().unwrap() == snapshot, "a refusal had an effect");
            return false;
        }
        for _ in 0..2 {
            env.step(&Action::Continuous(vec![0.0; 5])).ok();
            env.reset(Start::UNSEEDED).ok();
        }
        true
    });
}

static CHECKPOINT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scenario = Some(("two.toml".into(), Scenario::of_task(Task::Swap, None).unwrap()));
    let recipe = Recipe { seed: 0, effort: 0.001, scenario, pixels_for: None };
    let folder = tempfile::tempdir().unwrap();
    RunFolder::create(folder.path(), &Training::new(recipe).unwrap()).unwrap();
    fs::read(folder.path().join("checkpoint.bin")).unwrap()
});

#[test]
fn checkpoints() {
    // Nearly all of it is weights, and what says most comes first.
    fuzz(60, (select(&[60, 1000, usize::MAX]), of_bytes()), |(reach, edits)| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("checkpoint.bin"), resealed(&CHECKPOINT, 0..reach, &edits))
            .unwrap();
        let resumed = read_or_refused(RunFolder::resume(folder.path()), "checkpoint.bin");
        let Some((_, training)) = resumed else { return false };
        let (steps, done) = training.progress();
        assert!(done <= steps.len(), "{}", training.status());
        training.agent().checksum().ok();
        true
    });
}

#[test]
fn an_oversized_checkpoint_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    write_sparse(&folder.path().join("checkpoint.bin"), 17 << 30);
    let resumed = RunFolder::resume(folder.path());
    assert!(read_or_refused(resumed, "checkpoint.bin is over the limit").is_none());
    assert!(crate::counting::largest_allocation() < crate::MAX_ALLOCATION);
}

#[test]
fn a_theory_nested_a_million_deep_is_refused() {
    // No rules, and a sketch with one feature: `any[not not not …`.
    let data = [&[0, 0, 0, 0, 0, 1, 0, 0, 1][..], &[1; 1_000_000]].concat();
    let sample = [&b"valuespace theory\x01\0\0\0"[..], &data, &[0; 4]].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, resealed(&sample, 0..0, &[])).unwrap();
    let theory = valuespace::compose::load_theory(file.path());
    assert!(read_or_refused(theory, "theory is damaged").is_none());
}
