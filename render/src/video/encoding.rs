//! A GIF whose frames hold only the pixels that changed.

use anyhow::Result;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::palette::{Palette, UNCHANGED};
use super::{HEIGHT, WIDTH};

/// Hundredths of a second for which the last frame stays.
pub(super) const LAST_DELAY: u16 = 250;

pub(super) struct Gif(Encoder<Vec<u8>>);

impl Gif {
    /// Without a `palette`, each frame must bring its own.
    pub fn new(palette: Option<&Palette>) -> Result<Self> {
        let colours = palette.map(Palette::bytes).unwrap_or_default();
        let mut encoder = Encoder::new(Vec::new(), WIDTH as u16, HEIGHT as u16, &colours)?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self(encoder))
    }

    /// `changes` has each pixel's index, or [`UNCHANGED`]. `delay` is in hundredths of a second.
    pub fn add(&mut self, changes: Vec<u8>, palette: Option<&Palette>, delay: u16) -> Result<()> {
        Ok(self.0.write_frame(&Frame {
            width: WIDTH as u16,
            height: HEIGHT as u16,
            delay,
            dispose: DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            palette: palette.map(Palette::bytes),
            buffer: changes.into(),
            ..Frame::default()
        })?)
    }

    /// Hands over the bytes so far.
    pub fn drain(&mut self) -> Vec<u8> {
        std::mem::take(self.0.get_mut())
    }

    /// The bytes that have not been drained, and the GIF's end.
    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.into_inner()?)
    }
}
