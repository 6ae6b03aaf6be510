//! The arrangements of furniture that agents train among.

use std::sync::LazyLock;

use rand::RngExt;
use rand::seq::IndexedRandom;
use valuespace_env::placement::{Spread, arrange};
use valuespace_env::{Fixture, Kind, Scenario, Task, Vec3};
use valuespace_gym::{Rng, stream};

/// Fitting drawers onto the table takes many tries, so layouts are drawn once and shared.
pub(crate) static LAYOUTS: LazyLock<Vec<Vec<Fixture>>> = LazyLock::new(|| {
    let rng = &mut stream(0, "layouts", 0);
    std::iter::repeat_with(|| layout(rng)).flatten().take(600).collect()
});

/// For each kind, how often there are none, one, two and three.
const COUNTS: [[u8; 4]; 4] = [[1, 6, 8, 5], [3, 6, 1, 0], [3, 6, 1, 0], [3, 4, 3, 0]];

fn layout(rng: &mut Rng) -> Option<Vec<Fixture>> {
    let mut fixtures = Vec::new();
    for (kind, weights) in Kind::ALL.into_iter().zip(COUNTS) {
        let &count = [0, 1, 2, 3].choose_weighted(rng, |&count| weights[count]).ok()?;
        fixtures
            .extend((0..count).map(|index| Fixture::new(&format!("{}{index}", kind.name()), kind)));
    }
    let buttons =
        Vec::from_iter((0..fixtures.len()).filter(|&it| fixtures[it].piece.kind == Kind::Button));
    for Fixture { piece, .. } in &mut fixtures {
        let mut side = |least: f32, most: f32| least + (most - least) * rng.random::<f32>().powi(2);
        match piece.kind {
            Kind::Drawer => {
                piece.locked_by = buttons.choose(rng).copied().filter(|_| rng.random_bool(0.6))
            }
            Kind::Bin => {
                piece.size =
                    Vec3::new(side(0.09, 0.3), side(0.09, 0.3), rng.random_range(0.02..0.08))
            }
            Kind::Region => piece.size = Vec3::new(side(0.05, 0.35), side(0.05, 0.35), 0.0),
            Kind::Button => {}
        }
    }
    let scenario =
        Scenario { furniture: Some(fixtures), ..Scenario::of_task(Task::Random, None).ok()? };
    let scene = arrange(&scenario, &[], Spread::ROOMY, rng).ok()?;
    let pinned = scenario.furniture?.into_iter().zip(&*scene.furniture);
    Some(
        pinned
            .map(|(it, piece)| Fixture {
                position: Some(piece.position),
                yaw: Some(piece.yaw()),
                ..it
            })
            .collect(),
    )
}
