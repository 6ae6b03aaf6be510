use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use bevy::diagnostic::FrameCount;
use bevy::image::ImageFormat;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use valuespace::agent::write_atomically;

use super::startup;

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
    let format = ImageFormat::Png.as_image_crate_format().context("bevy lacks PNG support")?;
    let mut png = Cursor::new(Vec::new());
    image.try_into_dynamic()?.to_rgb8().write_to(&mut png, format)?;
    write_atomically(path, png.get_ref())
}
