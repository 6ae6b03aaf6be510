//! A viewer with no window, fed with made-up input.

use clap::Parser;
use valuespace::cli::Setup;
use valuespace::dashboard::Sheet;
use valuespace::env::Vec2;
use valuespace_viewer::egui::{Context, Event, FullOutput, Pos2, RawInput, Rect, vec2};
use valuespace_viewer::{Layout, Viewer};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    setup: Setup,
}

pub fn setup(flags: &str) -> Setup {
    Flags::parse_from(["viewer"].into_iter().chain(flags.split_whitespace())).setup
}

pub struct Desk {
    pub viewer: Viewer,
    pub context: Context,
    /// The window's size in pixels.
    pub size: Vec2,
    pub sheet: Sheet,
}

impl Desk {
    pub fn new(flags: &str) -> Self {
        let (viewer, size) = (Viewer::new(setup(flags), 0).unwrap(), Vec2::new(1280.0, 720.0));
        Self { viewer, context: Context::default(), size, sheet: Sheet::default() }
    }

    pub fn frame(&mut self, seconds: f32, events: Vec<Event>) -> FullOutput {
        let scale = Layout::scale(self.size);
        let screen = Rect::from_min_size(Pos2::ZERO, vec2(self.size.x, self.size.y) / scale);
        let mut input = RawInput { screen_rect: Some(screen), events, ..RawInput::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let mut output =
            self.context.run_ui(input, |ui| self.sheet = self.viewer.frame(ui.ctx(), seconds));
        output.textures_delta.clear();
        output
    }
}
