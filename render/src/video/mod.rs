//! An episode as an animated GIF: the scene beside the value bars and their history.

mod canvas;
mod encoding;
mod palette;
mod selection;
mod stream;
mod tabletop;

use valuespace_gym::files::FileKind;

pub use self::stream::Video;
pub use self::tabletop::record;
use crate::dashboard::{Area, MARGIN, PANEL_WIDTH, Sheet, theme};

/// Its opening is a GIF's header with our width and height.
pub const FILE: FileKind = FileKind {
    name: "video",
    extension: Some("gif"),
    opening: b"GIF89a\x88\x04\x80\x02",
    mark: b"",
};
const WIDTH: usize = 1160;
const HEIGHT: usize = 640;
const PLAN_HEIGHT: f32 = 80.0;
/// The history shows at most this many control steps.
const LONGEST_SPAN: usize = 300;

/// A sheet with the plan's backing, and the areas for the scene, the values and the plan.
fn layout() -> (Sheet, [Area; 3]) {
    let (mut sheet, mut scene) = (Sheet::default(), Area::sized(WIDTH as f32, HEIGHT as f32));
    let (values, plan) = (scene.cut_right(PANEL_WIDTH), scene.cut_bottom(PLAN_HEIGHT));
    sheet.fill(plan, theme::PANEL);
    (sheet, [scene, values, plan.inset(MARGIN)])
}
