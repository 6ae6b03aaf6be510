//! Memory stays flat. This test has a process to itself, since it counts every allocation.

mod counting;

use valuespace::env::{Ending, Scenario, Tabletop, Task};
use valuespace::gym::{Env, Start, stream};

#[test]
fn memory_is_flat_over_100_000_steps_and_5_000_resets() {
    let mut env =
        Tabletop::new(Scenario::of_task(Task::Swap, None).unwrap(), Ending::Never, 0).unwrap();
    let mut rng = stream(0, "memory", 0);
    let mut live_after = |resets: usize, steps: usize| {
        (0..resets).for_each(|_| drop(env.reset(Start::UNSEEDED).unwrap()));
        (0..steps).for_each(|_| drop(env.step(&env.action_space().sample(&mut rng)).unwrap()));
        counting::live_bytes()
    };
    let (early, late) = (live_after(10, 2_000), live_after(5_000, 100_000));
    assert!(late < early + 90_000, "grew from {early} to {late} bytes");
}
