//! Every parser meets seeded mutations of a valid sample, also behind its checksum. It must read
//! them or refuse them by name, with no panic, hang or large allocation.
//!
//! `PROPTEST_CASES=25600 cargo test --test fuzz` runs a hundred times the cases.

mod agents;
mod benchmarks;
#[path = "../counting/mod.rs"]
mod counting;
mod edits;
mod json;
mod sealed;
mod texts;

use std::fmt::Debug;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};

const PATIENCE: Duration = Duration::from_secs(60);
const MAX_ALLOCATION: usize = 128 << 20;

/// `check` says whether its case was accepted. Some must be and some not, or the mutations
/// would never get past the first check.
fn fuzz<T: Debug + Send + 'static>(
    cases: u32,
    strategy: impl Strategy<Value = T>,
    check: fn(T) -> bool,
) {
    let default = Config::default();
    let config = Config {
        cases: (cases * default.cases).div_ceil(256),
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..default
    };
    let counts = [const { std::cell::Cell::new(0) }; 2];
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        let (sender, receiver) = channel();
        std::thread::spawn(move || sender.send(check(case)));
        let count = &counts[match receiver.recv_timeout(PATIENCE) {
            Ok(is_accepted) => usize::from(is_accepted),
            Err(RecvTimeoutError::Timeout) => return Err(TestCaseError::fail("it hangs")),
            Err(RecvTimeoutError::Disconnected) => return Err(TestCaseError::fail("it panics")),
        }];
        count.set(count.get() + 1);
        proptest::prop_assert!(counting::largest_allocation() < MAX_ALLOCATION);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    let [refused, accepted] = counts.map(|count| count.get());
    println!("{accepted} accepted, {refused} refused");
    assert!(refused > 0 && accepted > 0);
}

/// What was read, unless it was refused in a message that has `name` and is short enough to read.
fn read_or_refused<T>(result: anyhow::Result<T>, name: &str) -> Option<T> {
    let check = |error| {
        let message = format!("{error:#}");
        assert!(message.contains(name) && message.len() < 5000, "{message:.5000}");
    };
    result.map_err(check).ok()
}

/// A file of zeros that takes no room on the disk.
fn write_sparse(path: &std::path::Path, bytes: u64) {
    std::fs::File::create(path).unwrap().set_len(bytes).unwrap();
}
