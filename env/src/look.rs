//! Draws the [`Look`] of a scene.
//!
//! The looks of training and those of tests share no table colour, motif or light.

use std::f32::consts::PI;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rapier3d::glamx::Vec3;
use valuespace_gym::Rng;

use crate::appearance::Colour;
pub use crate::appearance::{Look, Motif, Pattern};
use crate::geometry::heading;
use crate::scene::Scene;
use crate::shift::Shift;

/// Sage, terracotta, lavender, slate, cream and teal.
const TEST_TABLES: [Colour; 6] = [
    [0.55, 0.66, 0.5],
    [0.68, 0.38, 0.3],
    [0.66, 0.62, 0.8],
    [0.3, 0.34, 0.4],
    [0.92, 0.88, 0.72],
    [0.2, 0.5, 0.52],
];
/// How far the tables of training stay from each of those, in RGB.
const TABLE_MARGIN: f32 = 0.15;
/// Dim, bright, warm and cold. In training, no channel is below 0.7 or above 1.15.
const TEST_LIGHTS: [Colour; 4] =
    [[0.6, 0.6, 0.6], [1.25, 1.25, 1.25], [1.2, 0.95, 0.65], [0.65, 0.9, 1.2]];
/// The sun's height over the horizon, in degrees.
const TRAINING_SUN: [f32; 2] = [45.0, 90.0];
const TEST_SUN: [f32; 2] = [30.0, 42.0];
/// Metres along each axis, for the fixed camera's eye and for the point that it aims at.
const JITTER: f32 = 0.03;

impl Motif {
    const TRAINING: [Self; 3] = [Self::Stripes, Self::Checks, Self::Blotches];
    const TEST: [Self; 3] = [Self::Rings, Self::Bricks, Self::Dots];
}

impl Pattern {
    fn draw(motifs: [Motif; 3], colour: Colour, period: [f32; 2], rng: &mut Rng) -> Self {
        let frequency = heading(rng.random_range(-PI..PI)) / rng.random_range(period[0]..period[1]);
        Self { motif: motifs[rng.random_range(0..3)], colour, frequency }
    }
}

/// Gives `scene` a look for training. Each aspect is sometimes left as it is.
pub fn vary_for_training(scene: &mut Scene, rng: &mut Rng) {
    let colour = |rng: &mut Rng, near: Option<Colour>| loop {
        let colour = match near {
            Some(base) => (Vec3::from(base) * rng.random_range(0.4..1.4) + scatter(0.08, rng))
                .clamp(Vec3::ZERO, Vec3::ONE),
            None => 0.5 + scatter(0.45, rng),
        };
        if TEST_TABLES.iter().all(|&held| colour.distance(held.into()) > TABLE_MARGIN) {
            return colour.into();
        }
    };
    if rng.random_bool(0.85) {
        scene.table_colour = colour(rng, None);
    }
    if rng.random_bool(0.75) {
        let near = rng.random_bool(0.7).then_some(scene.table_colour);
        scene.look.pattern =
            Some(Pattern::draw(Motif::TRAINING, colour(rng, near), [0.02, 0.16], rng));
    }
    if rng.random_bool(0.85) {
        scene.look.sun = sun(TRAINING_SUN, rng);
        scene.look.light = (rng.random_range(0.8..1.05) + scatter(0.1, rng)).into();
    }
    if rng.random_bool(0.85) {
        scene.look.jitter = [(); 2].map(|()| scatter(JITTER, rng));
    }
}

/// Gives `scene` the held-out look of each shift that has one.
pub fn vary_for_test(scene: &mut Scene, shifts: &[Shift], rng: &mut Rng) {
    if shifts.contains(&Shift::Table) {
        let [base, second] = TEST_TABLES.sample_array(rng).expect("there are enough");
        scene.table_colour = base;
        scene.look.pattern = Some(Pattern::draw(Motif::TEST, second, [0.04, 0.1], rng));
    }
    if shifts.contains(&Shift::Light) {
        scene.look.sun = sun(TEST_SUN, rng);
        scene.look.light = *TEST_LIGHTS.choose(rng).expect("there are some");
    }
    if shifts.contains(&Shift::Camera) {
        scene.look.jitter = [(); 2].map(|()| scatter(JITTER, rng));
    }
}

/// Up to `limit` along each axis.
pub fn scatter(limit: f32, rng: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.random_range(-limit..limit)))
}

fn sun([low, high]: [f32; 2], rng: &mut Rng) -> Vec3 {
    let slope = heading(rng.random_range(low..high).to_radians());
    (heading(rng.random_range(-PI..PI)) * slope.x).extend(slope.y)
}
