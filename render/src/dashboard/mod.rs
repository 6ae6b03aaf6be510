//! The values and the plan as pictures, for both the viewer and videos.
//!
//! Each panel adds plain [`Mark`]s to a [`Sheet`], and knows nothing of what paints them.

mod bars;
mod history;
mod legend;
mod plan;
mod sheet;
mod views;

use valuespace_env::Scene;

pub(crate) use bars::NAME_CHARACTERS;
pub use legend::Legend;
pub use sheet::{Area, Mark, Rgba, Sheet, theme};

use crate::recording::Moment;

/// The width that the values' panel needs, in points, with ten blocks.
pub const PANEL_WIDTH: f32 = 548.0;
pub const MARGIN: f32 = 12.0;

/// An episode up to the moment on show.
#[derive(Clone, Copy)]
pub struct Dashboard<'a, S = Scene> {
    pub legend: &'a Legend,
    /// Never empty.
    pub moments: &'a [Moment<S>],
}

impl<S> Dashboard<'_, S> {
    pub fn now(&self) -> &Moment<S> {
        &self.moments[self.moments.len() - 1]
    }

    /// The bars, and under them the last `span` control steps.
    pub fn values(&self, sheet: &mut Sheet, area: Area, span: usize) {
        sheet.fill(area, theme::PANEL);
        let mut area = area.inset(MARGIN);
        let height = bars::height(self.legend).min(0.66 * area.height());
        bars::draw(self, sheet, area.cut_top(height));
        area.cut_top(MARGIN);
        history::draw(self, sheet, area, span);
    }
}
