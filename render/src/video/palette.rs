//! The 255 colours that stand for all those of some pictures.

use std::cmp::Reverse;

use color_quant::NeuQuant;
use foldhash::HashMap;

/// The transparent index, which lets the last frame show through.
pub(super) const UNCHANGED: u8 = 255;
/// The commonest colours are kept exactly. The rest of the palette is spread over all others.
const EXACT: usize = 127;
/// The quantiser learns from about this many colours at most, which bounds its time on photographs.
const MOST_COLOURS: usize = 8192;

pub(super) struct Palette(Vec<[u8; 3]>);

impl Palette {
    pub fn new(samples: &[Vec<[u8; 3]>]) -> Self {
        let mut counts = HashMap::<[u8; 3], usize>::default();
        for run in samples.iter().flat_map(|sample| sample.chunk_by(|a, b| a == b)) {
            *counts.entry(run[0]).or_default() += run.len();
        }
        let mut colours: Vec<[u8; 3]> = counts.keys().copied().collect();
        colours.sort_by_key(|colour| (Reverse(counts[colour]), *colour));
        if colours.len() <= usize::from(UNCHANGED) {
            return Self(colours);
        }
        let some = colours.iter().step_by(colours.len().div_ceil(MOST_COLOURS));
        let all: Vec<u8> = some.flat_map(|&[r, g, b]| [r, g, b, u8::MAX]).collect();
        // The quantiser needs more samples than a picture has colours.
        let spread =
            NeuQuant::new(1, usize::from(UNCHANGED) - EXACT, &all.repeat(8)).color_map_rgb();
        colours.truncate(EXACT);
        colours.extend(spread.as_chunks::<3>().0);
        Self(colours)
    }

    pub fn colour(&self, index: u8) -> [u8; 3] {
        self.0[usize::from(index)]
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.0.concat();
        bytes.resize(3 * 256, 0);
        bytes
    }

    pub fn index(&self, pixels: &[[u8; 3]]) -> Vec<u8> {
        let (mut known, mut indices) = (HashMap::default(), Vec::with_capacity(pixels.len()));
        for run in pixels.chunk_by(|a, b| a == b) {
            let index = *known.entry(run[0]).or_insert_with(|| self.nearest(run[0]));
            indices.resize(indices.len() + run.len(), index);
        }
        indices
    }

    fn nearest(&self, colour: [u8; 3]) -> u8 {
        let distance = |entry: &[u8; 3]| -> u32 {
            entry.iter().zip(colour).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
        };
        // Packing the index under the distance makes this a plain minimum, which vectorises.
        let ranks = self.0.iter().zip(0..).map(|(entry, index)| distance(entry) << 8 | index);
        ranks.min().unwrap_or(0) as u8
    }
}
