//! What an agent on pixels is shown.

use valuespace_env::{Observe, pixels};

use super::{Area, Dashboard, Mark, Sheet, theme};

const LABEL_HEIGHT: f32 = 16.0;
const GAP: f32 = 4.0;

impl Dashboard<'_> {
    /// Both camera images, in the bottom left corner of `area`.
    pub fn views(&self, sheet: &mut Sheet, mut area: Area) {
        if self.legend.observe != Observe::Pixels {
            return;
        }
        // Rendering repeats exactly, so moments need not keep their images.
        for (picture, label) in
            pixels::photograph(&self.now().scene).into_iter().zip(["Fixed camera", "Wrist camera"])
        {
            let side = picture.width as f32;
            let card = area.cut_left(side + 2.0 * GAP).cut_bottom(side + LABEL_HEIGHT + 2.0 * GAP);
            sheet.fill(card, theme::BACKDROP);
            let mut image = card.inset(GAP);
            sheet.text(image.cut_top(LABEL_HEIGHT), 11.0, theme::TEXT, label);
            sheet.marks.push(Mark::Image {
                area: image,
                side: picture.width,
                pixels: picture.colour,
            });
        }
    }
}
