//! Memory stays flat. This test has a process to itself, since it counts every allocation.

#[path = "../../tests/counting/mod.rs"]
mod counting;
mod support;

#[test]
fn memory_is_flat_from_one_episode_to_the_next() {
    let mut desk = support::Desk::new("");
    let mut live_at_episode = |index: usize| {
        while !desk.viewer.status().contains(&format!("episode {index},")) {
            desk.frame(0.5, Vec::new());
        }
        // The finished episode's thread frees its simulation a moment later.
        std::thread::sleep(std::time::Duration::from_millis(300));
        counting::live_bytes()
    };
    let (early, late) = (live_at_episode(4), live_at_episode(24));
    assert!(late < early + 300_000, "grew from {early} to {late} bytes");
}
