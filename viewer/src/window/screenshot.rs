use std::path::Path;

use anyhow::{Context, Result};
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use valuespace::gym::files::FileKind;

use super::startup;

pub const SCREENSHOT: FileKind = FileKind {
    name: "screenshot",
    extension: Some("png"),
    opening: b"\x89PNG",
    mark: b"tEXtSoftware\0valuespace",
};
/// By this frame the shaders have loaded and the panels have found their scale.
const FRAME: u32 = 12;

/// Runs `app` until it has drawn a whole frame, and writes that as a PNG.
pub(super) fn run_and_save(mut app: App, path: &Path) -> Result<()> {
    let (sender, captured) = crossbeam::channel::unbounded();
    app.add_systems(Update, |mut commands: Commands, frames: Res<FrameCount>| {
        if frames.0 == FRAME {
            commands.spawn(Screenshot::primary_window());
        }
    })
    .add_observer(move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
        sender.send(shot.image.clone()).ok();
        exit.write(AppExit::Success);
    });
    startup::run(app)?;
    let image = captured.try_recv().ok().context("the window closed before the screenshot")?;
    let (image, mut bytes) = (image.try_into_dynamic()?.to_rgb8(), Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.add_text_chunk("Software".into(), "valuespace".into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image)?;
    writer.finish()?;
    SCREENSHOT.write(path, &bytes)
}
