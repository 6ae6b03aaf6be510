//! The plan and the parts of a benchmark, through to the report.

use std::fs;
use std::sync::OnceLock;

use proptest::sample::select;
use valuespace::benchmark::representations::BUILT_IN;
use valuespace::benchmark::{Config, Shard, Sweep, report};

use crate::json::{mutated, mutations};
use crate::{fuzz, read_or_refused};

const FILES: [&str; 2] = ["bench.json", "parts/seed-0-values.json"];
static SAMPLES: OnceLock<[Vec<u8>; 2]> = OnceLock::new();

#[test]
fn plans_and_parts() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config { episodes: 1, effort: 0.001, ..Config::QUICK };
    let representations = &BUILT_IN[..1];
    let sweep = Sweep { config, representations, shard: Shard::WHOLE, threads: 1, watch: &|_| {} };
    sweep.run(folder.path()).unwrap();
    SAMPLES.get_or_init(|| FILES.map(|name| fs::read(folder.path().join(name)).unwrap()));

    fuzz(200, (select(&FILES), mutations()), |(chosen, mutations)| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("parts")).unwrap();
        for (name, sample) in FILES.into_iter().zip(SAMPLES.get().unwrap()) {
            let bytes = mutated(sample, if name == chosen { &mutations } else { &[] });
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        match report(&[folder.path().into()], folder.path()) {
            // A plan for other seeds or names is sound, and lacks its parts.
            Err(error) if error.to_string().contains("is not complete") => false,
            other => read_or_refused(other, ".json").is_some(),
        }
    });
}
