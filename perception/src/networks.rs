//! The four networks. Each gives some logits, then measurements, then how far each may be off.

use anyhow::Result;
use candle_core::Tensor;
use valuespace_env::pixels::SIDES;
use valuespace_gym::Rng;
use valuespace_nn::loss::{binary_cross_entropy, laplace, sigmoid};
use valuespace_nn::{Conv, Design, Head, Mlp, Trainable};

pub use crate::view::Inputs;
use crate::view::{CROP, DRAWER_EXTRAS, OBJECT_EXTRAS};

/// The pixels along one side of a cell of the finder's map.
pub const CELL: usize = 4;
/// No measurement claims to be finer than this, in its own units.
const LEAST_SPREAD: f32 = 0.01;

/// Where each output of [`Net::Object`] is.
pub mod object {
    // Among the logits.
    pub const IS_THERE: usize = 0;
    pub const IS_EMPTY: usize = 1;
    pub const IS_BLOCK: usize = 2;
    pub const LOGITS: usize = 3;

    // Among the measurements. Each runs up to the next.
    pub const PLACE: usize = 0;
    pub const TURN: usize = 3;
    pub const COLOUR: usize = 5;
    pub const WIDTH: usize = 8;
    pub const HEIGHT: usize = 9;
    pub const TILT: usize = 10;
    pub const MEASURES: usize = 11;
}

/// [`Net::Survey`] measures three shifts of two numbers, and then this.
pub const SURVEYED_TRAVEL: usize = 6;

const fn conv(kernel: usize, stride: usize, outputs: usize) -> Conv {
    Conv { kernel, stride, outputs }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Net {
    /// From a crop: whether an object is there, surely not, or a block; its place, turn,
    /// colour, size and tilt.
    Object,
    /// From the whole fixed view: how far the camera is off, and roughly how far the drawer is out.
    Survey,
    /// For each cell of a view: whether an object's centre is in it, and where.
    Finder,
    /// From a crop: the drawer's travel.
    Drawer,
}

impl Net {
    /// The dearest to train first.
    pub const ALL: [Self; 4] = [Self::Object, Self::Survey, Self::Finder, Self::Drawer];

    pub fn name(self) -> &'static str {
        ["object", "survey", "finder", "drawer"][self as usize]
    }

    /// The numbers of its logits and of its measurements.
    pub const fn outputs(self) -> [usize; 2] {
        match self {
            Self::Object => [object::LOGITS, object::MEASURES],
            Self::Survey => [0, SURVEYED_TRAVEL + 1],
            Self::Finder => [1, 2],
            Self::Drawer => [0, 1],
        }
    }

    const fn width(self) -> usize {
        self.outputs()[0] + 2 * self.outputs()[1]
    }

    /// The finder's side is the one that it trains on. It takes images of any.
    pub fn design(self) -> Design {
        let (side, convs, extras, head): (_, &[Conv], _, _) = match self {
            Self::Object => (
                CROP,
                const { &[conv(4, 2, 32), conv(4, 2, 48), conv(4, 2, 64)] },
                OBJECT_EXTRAS,
                Head::Flat(const { &[256, 192, Self::Object.width()] }),
            ),
            Self::Survey => (
                SIDES[0],
                const { &[conv(4, 4, 16), conv(4, 2, 16), conv(4, 2, 32), conv(4, 2, 32)] },
                0,
                Head::Flat(const { &[128, Self::Survey.width()] }),
            ),
            Self::Finder => (
                48,
                const {
                    &[
                        conv(4, 2, 16),
                        conv(4, 2, 16),
                        conv(3, 1, 32),
                        conv(1, 1, 32),
                        conv(1, 1, Self::Finder.width()),
                    ]
                },
                0,
                Head::Map,
            ),
            Self::Drawer => (
                CROP,
                const { &[conv(4, 2, 16), conv(4, 2, 32), conv(4, 2, 32)] },
                DRAWER_EXTRAS,
                Head::Flat(const { &[128, 64, Self::Drawer.width()] }),
            ),
        };
        Design { side, channels: 3, convs, extras, head }
    }

    pub fn untrained(self, rng: &mut Rng) -> Mlp {
        self.design().untrained(rng)
    }

    pub fn loss(self, net: &Trainable, lesson: Lesson) -> candle_core::Result<Tensor> {
        let Lesson { inputs: Inputs { images, extras }, flags, measures } = lesson;
        let (out, [logits, count]) = (self.design().forward(net, images, extras)?, self.outputs());
        let spreads = (out.narrow(1, logits + count, count)?.exp()? + f64::from(LEAST_SPREAD))?;
        let loss =
            laplace(&out.narrow(1, logits, count)?, &spreads, measures.targets, measures.weights)?;
        if logits == 0 {
            return Ok(loss);
        }
        loss + binary_cross_entropy(&out.narrow(1, 0, logits)?, flags.targets, flags.weights)?
    }
}

#[derive(Default)]
pub struct Labels {
    targets: Vec<f32>,
    weights: Vec<f32>,
}

impl Labels {
    /// Targets with a weight of 0 are not known.
    pub fn add(&mut self, targets: &[f32], weight: f32) {
        self.targets.extend(targets);
        self.weights.resize(self.targets.len(), weight);
    }
}

/// A batch with the labels of its logits and of its measurements.
#[derive(Default)]
pub struct Lesson {
    pub inputs: Inputs,
    pub flags: Labels,
    pub measures: Labels,
}

/// One row of a network's outputs.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    logits: &'a [f32],
    pub measures: &'a [f32],
    log_spreads: &'a [f32],
}

impl Answer<'_> {
    pub fn chance(self, logit: usize) -> f32 {
        sigmoid(self.logits[logit])
    }

    /// The standard deviation of a measurement.
    pub fn deviation(self, measure: usize) -> f32 {
        std::f32::consts::SQRT_2 * (self.log_spreads[measure].min(8.0).exp() + LEAST_SPREAD)
    }
}

pub struct Answers(Net, Vec<f32>);

impl Answers {
    pub fn iter(&self) -> impl Iterator<Item = Answer<'_>> {
        let [logits, count] = self.0.outputs();
        self.1.chunks(self.0.width()).map(move |row| {
            let (logits, rest) = row.split_at(logits);
            Answer { logits, measures: &rest[..count], log_spreads: &rest[count..] }
        })
    }
}

/// Trained networks, in the order of [`Net::ALL`].
#[derive(Clone, Debug, PartialEq)]
pub struct Vision(pub Vec<Mlp>);

impl Vision {
    pub fn ask(&self, net: Net, inputs: &Inputs) -> Result<Answers> {
        let mut design = net.design();
        if net == Net::Finder {
            design.side = (inputs.images.len() / 3).isqrt();
        }
        Ok(Answers(net, design.predict(&self.0[net as usize], &inputs.images, &inputs.extras)?))
    }
}
