//! The viewer's own work in one frame: everything up to the triangles that bevy is handed.

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{Criterion, criterion_group, criterion_main};
use valuespace::env::solids;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn frame(criterion: &mut Criterion) {
    for flags in ["--task swap", "--task rearrange --blocks 10 --distractors 16"] {
        let mut desk = support::Desk::new(flags);
        desk.size *= 1.5;
        desk.viewer.skip_to(usize::MAX).unwrap();
        criterion.bench_function(&format!("frame/{flags}"), |bencher| {
            bencher.iter(|| {
                // Round and round the episode's second half, where the history is longest.
                let player = &mut desk.viewer.player;
                if player.is_at_rest() {
                    player.seek(player.last() / 2);
                    player.set_playing(true);
                }
                let output = desk.frame(1.0 / 60.0, Vec::new());
                let triangles = desk.context.tessellate(output.shapes, output.pixels_per_point);
                (triangles, solids(&desk.viewer.player.scene()))
            });
        });
    }
}

criterion_group!(benches, frame);
criterion_main!(benches);
