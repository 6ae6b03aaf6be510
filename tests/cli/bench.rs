use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::{assert_refused, command, output};

const TINY: &str = "bench --quick --effort 0.001 --episodes 1";

/// One test, since each step needs the slow ones before it.
#[test]
fn shards_kills_and_threads_leave_the_results_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) =
        (folder.path(), |name: &str| fs::read_to_string(folder.path().join(name)).unwrap());
    let summary = output(folder, &format!("{TINY} --out whole --threads 2"));
    assert!(summary.contains("smaller than the full benchmark"));
    #[cfg(unix)]
    crate::docs::assert_rebuilds(&crate::docs::page("docs/benchmark.md"), &summary, 2);
    let table = read("whole/results.csv");
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let distinct = |columns: std::ops::Range<usize>| {
        rows.iter().map(|row| &row[columns.clone()]).collect::<BTreeSet<_>>().len()
    };
    assert_eq!((distinct(2..4), distinct(4..6), rows.len()), (25, 48, 25 * 48));
    for row in &rows {
        let [success, .., fault] = row[row.len() - 5..] else { panic!("{row:?}") };
        assert!(
            matches!((success, fault), ("1", "") | ("0", "skill" | "value" | "planner")),
            "{row:?}"
        );
    }
    let page = read("whole/report.html");
    assert_eq!(fs::read_dir(folder.join("whole/figures")).unwrap().count(), 8);
    assert_eq!(page.matches("<svg").count(), 8);
    assert!(
        !page.contains("src=")
            && page.matches("href=").count() == page.matches("href=\"data:").count()
    );

    let first = format!("{TINY} --out first --shard 1/2 --threads 1");
    let mut killed = command(folder, &first).stderr(Stdio::null()).spawn().unwrap();
    while !folder.join("first/parts/seed-0-raw-set.json").exists() {
        assert!(killed.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_refused(folder, "report first", "shard 1/2: seed 0 of values, critics, raw-set\n");
    assert_refused(folder, &format!("{first} --seed 1"), "repeat its flags");
    assert!(output(folder, &first).contains("Shard 1/2 is done"));
    assert_refused(folder, "report first", "shard 2/2: seed 0 of features, vae");
    output(folder, &format!("{TINY} --out second --shard 2/2 --threads 7"));
    assert_eq!(output(folder, "report second first first --out merged"), summary);
    assert_eq!(read("merged/results.csv"), table);

    output(folder, &format!("{TINY} --out other --seed 1 --shard 1/99"));
    assert_refused(folder, "report first other", "other was run with `--seed 1 --quick");
    let part = "second/parts/seed-0-vae.json";
    let original = read(part);
    let (before, after) = original.split_once("\"agent\":").unwrap();
    for (text, cause) in [
        (
            format!("{before}\"agent\":1,{}", after.split_once(',').unwrap().1),
            "has other skills than",
        ),
        (
            original
                .replacen("\"skills\":", "\"skills\":1", 1)
                .replace("\"skills\":10,", "\"skills\":99,"),
            "has other results than",
        ),
        (original.replacen("\"format_version\":1", "\"format_version\":9", 1), "format version 9"),
        (original[..original.len() / 2].into(), "seed-0-vae.json is damaged"),
    ] {
        fs::write(folder.join(part), text).unwrap();
        assert_refused(folder, "report whole second", cause);
    }
    assert_eq!(read("whole/results.csv"), table);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named_and_costs_no_finished_cell() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, shard) = (folder.path(), format!("{TINY} --shard 9/9"));
    output(folder, &format!("{shard} --out whole"));
    fs::create_dir_all(folder.join("full/parts")).unwrap();
    fs::copy(folder.join("whole/bench.json"), folder.join("full/bench.json")).unwrap();
    let part = "parts/seed-0-random.json";
    for name in [part, "results.csv"] {
        crate::fill_disk_at(&folder.join("full").join(name));
        assert_refused(folder, &format!("{shard} --out full"), &format!("{name}: No space left"));
    }
    let read = |out: &str| fs::read(folder.join(out).join(part)).unwrap();
    assert!(read("full") == read("whole"));
    output(folder, &format!("{shard} --out full"));
    assert!(folder.join("full/results.csv").exists());
}

#[test]
fn bad_flags_and_strangers_folders_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("results.csv"), "mine").unwrap();
    for (words, cause) in [
        ("bench --out .", "is not empty"),
        ("bench --out new --shard 0/3", "I from 1 to N"),
        ("bench --out new --episodes 0", "1 to 10000 episodes"),
        ("bench --out new --seeds 1000", "1 to 100 seeds"),
        ("bench --out new --effort nan", "an effort from"),
        ("report .", "has no bench.json"),
        ("run --shift moving --distractors 2", "at least 4 random distractors"),
    ] {
        assert_refused(folder.path(), words, cause);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_image_track_maps_every_state_and_measures_its_drift() {
    let folder = tempfile::tempdir().unwrap();
    let summary = output(folder.path(), &format!("{TINY} --observe pixels --out images"));
    assert!(
        summary.contains("| Lighting | Camera jitter |")
            && summary.contains("only the look changes")
    );
    let table = fs::read_to_string(folder.path().join("images/results.csv")).unwrap();
    assert_eq!(table.lines().count(), 1 + 4 * 6 * 3);
    let maps = fs::read_to_string(folder.path().join("images/figures/maps.svg")).unwrap();
    assert_eq!(maps.matches("by functional state").count(), 4);
    assert_refused(folder.path(), &format!("{TINY} --out images"), "--observe pixels");
}
