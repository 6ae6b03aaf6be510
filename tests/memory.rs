//! Memory stays flat. This test has a process to itself, since it counts every allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use valuespace::env::{Ending, Scenario, Tabletop, Task};
use valuespace::gym::{Env, Start, stream};

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: both calls are passed to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn memory_is_flat_over_100_000_steps_and_5_000_resets() {
    let mut env =
        Tabletop::new(Scenario::of_task(Task::Swap, None).unwrap(), Ending::Never, 0).unwrap();
    let mut rng = stream(0, "memory", 0);
    let mut live_after = |resets: usize, steps: usize| {
        (0..resets).for_each(|_| drop(env.reset(Start::UNSEEDED).unwrap()));
        (0..steps).for_each(|_| drop(env.step(&env.action_space().sample(&mut rng)).unwrap()));
        LIVE_BYTES.load(Ordering::Relaxed)
    };
    let (early, late) = (live_after(10, 2_000), live_after(5_000, 100_000));
    assert!(late < early + 90_000, "grew from {early} to {late} bytes");
}
