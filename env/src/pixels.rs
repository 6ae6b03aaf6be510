//! What an agent is shown instead of poses: two camera images, the robot's own readings and a clock.

use anyhow::{Result, bail, ensure};
use rapier3d::glamx::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use valuespace_gym::{Bounds, Rng};

use crate::camera::{Camera, Picture};
use crate::geometry::heading;
use crate::observation::{self, HAND_SIZE, read_hand};
use crate::robot::Hand;
use crate::scene::{Object, Scene};
use crate::shift::any_colour;

/// The fixed view's side in pixels, then the wrist view's.
pub const SIDES: [usize; 2] = [128, 96];
/// The control steps since the reset, then the robot's readings. The images follow, row by row.
pub const READINGS: usize = 1 + HAND_SIZE;
pub const SIZE: usize = READINGS + 3 * (SIDES[0] * SIDES[0] + SIDES[1] * SIDES[1]);
/// In RGB: between any two blocks, and between a block and a distractor.
const BLOCK_CONTRAST: f32 = 0.2;
pub const DISTRACTOR_CONTRAST: f32 = 0.35;
const COLOUR_DRAWS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observe {
    #[default]
    State,
    Pixels,
}

impl Observe {
    pub const ALL: [Self; 2] = [Self::State, Self::Pixels];

    pub fn name(self) -> &'static str {
        ["state", "pixels"][self as usize]
    }
}

/// The fixed camera where it should be, and the one on the wrist, which looks past the fingertips.
pub fn cameras(hand: &Hand) -> [Camera; 2] {
    let camera =
        |eye, target, field_of_view| Camera { eye, target, field_of_view, ..Camera::default() };
    let mount = (-0.05 * heading(hand.yaw).perp()).extend(0.085);
    [
        camera(vec3(0.15, -1.0, 1.25), vec3(0.0, -0.05, 0.0), 0.64),
        camera(hand.position + mount, hand.position - 0.06 * Vec3::Z, 1.7),
    ]
}

/// The cameras as they really stand in `scene`.
pub fn true_cameras(scene: &Scene) -> [Camera; 2] {
    let ([fixed, wrist], [eye, target]) = (cameras(&scene.hand), scene.look.jitter);
    [Camera { eye: fixed.eye + eye, target: fixed.target + target, ..fixed }, wrist]
}

pub fn photograph(scene: &Scene) -> [Picture; 2] {
    let cameras = true_cameras(scene);
    [0, 1].map(|view| {
        cameras[view].render(scene, SIDES[view], SIDES[view]).expect("both cameras are valid")
    })
}

/// `pictures` are the scene's.
pub fn observe(scene: &Scene, pictures: &[Picture; 2], steps: usize) -> Vec<f32> {
    let mut entries = Vec::with_capacity(SIZE);
    entries.push(steps as f32);
    entries.extend(&observation::observe(scene)[..HAND_SIZE]);
    for picture in pictures {
        entries.extend(picture.colour.as_flattened().iter().map(|&byte| f32::from(byte) / 255.0));
    }
    entries
}

pub fn space() -> Bounds {
    let readings = observation::space(0, 0).0.into_iter().take(HAND_SIZE);
    let pixels = std::iter::repeat_n([0.0, 1.0], SIZE - READINGS);
    Bounds([[0.0, f32::MAX]].into_iter().chain(readings).chain(pixels).collect())
}

/// A pixel observation with its parts named.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub steps: f32,
    pub hand: Hand,
    /// `[rows, columns, 3]`, from 0 to 1.
    pub images: [&'a [f32]; 2],
}

impl<'a> Frame<'a> {
    pub fn read(observation: &'a [f32]) -> Result<Self> {
        let size = observation.len();
        ensure!(size == SIZE, "a pixel observation has {SIZE} entries, not {size}");
        let (readings, images) = observation.split_at(READINGS);
        ensure!(readings.iter().all(|entry| entry.is_finite()), "the observation is not finite");
        let (fixed, wrist) = images.split_at(3 * SIDES[0].pow(2));
        Ok(Self { steps: readings[0], hand: read_hand(&readings[1..]), images: [fixed, wrist] })
    }
}

fn contrast(a: &Object, b: &Object) -> f32 {
    Vec3::from(a.colour).distance(b.colour.into())
}

/// Whether each block can be told from the others by its colour.
pub(crate) fn blocks_differ(scene: &Scene) -> bool {
    let blocks = scene.blocks();
    (1..blocks.len())
        .all(|last| blocks[..last].iter().all(|it| contrast(it, &blocks[last]) >= BLOCK_CONTRAST))
}

/// Gives `distractor` another colour, if it has nearly that of one of `blocks`.
pub fn set_apart(distractor: &mut Object, blocks: &[Object], rng: &mut Rng) -> Result<()> {
    for _ in 0..COLOUR_DRAWS {
        if blocks.iter().all(|block| contrast(block, distractor) >= DISTRACTOR_CONTRAST) {
            return Ok(());
        }
        distractor.colour = any_colour(rng);
    }
    bail!("the blocks' colours leave none for a distractor: use fewer blocks with pixels")
}
