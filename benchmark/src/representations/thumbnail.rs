//! What the image baselines are shown: both views, small, with the blocks' colours picked out.
//!
//! They are told those colours, as the agent is. Without that help, a block of five pixels on a table
//! of any colour is more than they learn to find.

use anyhow::Result;
use valuespace_env::pixels::{Frame, SIDES};
use valuespace_env::{PALETTE, Vec3};
use valuespace_perception::balanced_images;

use crate::rollouts::IMAGE_BLOCKS;

pub(super) const SIDE: usize = 32;
/// For each view: a cell's mean colour, then its best match with each block's colour.
pub(super) const VIEW_CHANNELS: usize = 3 + IMAGE_BLOCKS;
pub(super) const CHANNELS: usize = 2 * VIEW_CHANNELS;
pub(super) const READINGS: usize = 6;
/// The distance between two hues at which they no longer match at all.
const HUE_TOLERANCE: f32 = 0.35;
/// Thumbnails are kept as bytes, in this many steps to the unit.
const STEPS: f32 = 64.0;

pub(super) struct Thumbnail {
    /// `[SIDE, SIDE, CHANNELS]`
    cells: Vec<i8>,
    pub readings: [f32; READINGS],
}

impl Thumbnail {
    pub fn new(observation: &[f32]) -> Result<Self> {
        let frame = Frame::read(observation)?;
        // Shading changes a colour's brightness, and not this.
        let hue = |colour: Vec3| colour / colour.max_element().max(0.3);
        let hues: [Vec3; IMAGE_BLOCKS] = std::array::from_fn(|block| hue(PALETTE[block].1.into()));
        let mut cells = vec![[[0f32; VIEW_CHANNELS]; 2]; SIDE * SIDE];
        for (view, (image, side)) in balanced_images(&frame).iter().zip(SIDES).enumerate() {
            let (zoom, pixels) = (side / SIDE, image.as_chunks::<3>().0);
            for (row, line) in pixels.chunks(side).enumerate() {
                for (cell, part) in cells[row / zoom * SIDE..].iter_mut().zip(line.chunks(zoom)) {
                    let (means, matches) = cell[view].split_at_mut(3);
                    for &pixel in part {
                        means
                            .iter_mut()
                            .zip(pixel)
                            .for_each(|(mean, it)| *mean += it / (zoom * zoom) as f32);
                        let seen = hue((Vec3::from(pixel) + 1.0) / 2.0);
                        for (best, hue) in matches.iter_mut().zip(hues) {
                            *best = best.max(
                                2.0 - 2.0 * seen.distance_squared(hue) / HUE_TOLERANCE.powi(2),
                            );
                        }
                    }
                }
            }
        }
        let ([x, y, z], [left, right]) =
            ((4.0 * frame.hand.position).to_array(), frame.hand.finger_force);
        Ok(Self {
            cells: cells
                .as_flattened()
                .as_flattened()
                .iter()
                .map(|it| (it * STEPS) as i8)
                .collect(),
            readings: [x, y, z, 25.0 * frame.hand.opening - 1.0, left / 10.0, right / 10.0],
        })
    }

    pub fn image(&self) -> impl Iterator<Item = f32> {
        self.cells.iter().map(|&cell| f32::from(cell) / STEPS)
    }
}
