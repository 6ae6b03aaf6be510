//! How a scene looks, apart from what is in it: the table's pattern, the light and the camera's aim.

use rapier3d::glamx::{Vec2, Vec3, vec2, vec3};
use serde::{Deserialize, Serialize};

/// Red, green and blue, each from 0 to 1.
pub type Colour = [f32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Motif {
    Stripes,
    Checks,
    Blotches,
    Rings,
    Bricks,
    Dots,
}

/// A second colour on the table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub motif: Motif,
    pub colour: Colour,
    /// Turns and scales metres into repeats of the motif, as a complex factor.
    pub frequency: Vec2,
}

impl Pattern {
    /// How much of its colour lies at `point`, from 0 to 1.
    pub(crate) fn share(&self, point: Vec2) -> f32 {
        // Away from zero, so that casts round down.
        let at = self.frequency.rotate(point) + 1024.0;
        let cell = at.as_uvec2();
        let within = at - cell.as_vec2();
        match self.motif {
            Motif::Stripes => (within.x < 0.4).into(),
            Motif::Checks => ((within.x < 0.5) != (within.y < 0.5)).into(),
            Motif::Blotches => {
                let corner = |x: u32, y: u32| {
                    let mixed = (cell.x + x).wrapping_mul(0x9e37_79b1)
                        ^ (cell.y + y).wrapping_mul(0x85eb_ca6b);
                    (mixed.wrapping_mul(0xc2b2_ae35) >> 24) as f32 / 255.0
                };
                let [left, right] =
                    [0, 1].map(|x| corner(x, 0) + (corner(x, 1) - corner(x, 0)) * within.y);
                (6.0 * (left + (right - left) * within.x - 0.5)).clamp(0.0, 1.0)
            }
            Motif::Rings => {
                let radius = ((at - 1024.0) * vec2(0.3, 1.0)).length();
                radius - (radius as u32) as f32
            }
            Motif::Bricks => {
                (within.y < 0.15 || ((cell.x + cell.y).is_multiple_of(2) && within.x < 0.15)).into()
            }
            Motif::Dots => ((within - 0.5).length() < 0.2).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub pattern: Option<Pattern>,
    /// The direction towards the light.
    pub sun: Vec3,
    /// What the light multiplies each channel by.
    pub light: Colour,
    /// How far the fixed camera's eye and its target are from where they should be.
    pub jitter: [Vec3; 2],
}

impl Look {
    pub const PLAIN: Self = Self {
        pattern: None,
        sun: vec3(-0.35, -0.45, 1.0),
        light: [1.0; 3],
        jitter: [Vec3::ZERO; 2],
    };
}
