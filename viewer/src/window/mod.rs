//! The bevy app around a [`Viewer`].

mod screenshot;
mod stage;
mod startup;

use std::path::PathBuf;

use anyhow::Result;
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};

pub use self::screenshot::SCREENSHOT;
use crate::{Layout, Viewer};

#[derive(Resource, Deref, DerefMut)]
struct Shown(Viewer);

/// Opens a window of `size` pixels until it is closed, or until a `screenshot` is written.
pub fn run(viewer: Viewer, size: [u32; 2], screenshot: Option<PathBuf>) -> Result<()> {
    let window = Window { title: viewer.status(), resolution: size.into(), ..default() };
    let plugins = DefaultPlugins
        .set(LogPlugin { level: Level::ERROR, filter: "wgpu_hal=off".into(), ..default() })
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        // Otherwise things are missing from the first frames while their shaders compile.
        .set(RenderPlugin { synchronous_pipeline_compilation: screenshot.is_some(), ..default() });
    let mut app = startup::explain_failure(|| {
        let mut app = App::new();
        app.add_plugins(plugins);
        app
    })?;
    app.insert_resource(Shown(viewer))
        .add_plugins((EguiPlugin::default(), stage::plugin))
        .add_systems(EguiPrimaryContextPass, show_panels);
    match screenshot {
        Some(path) => screenshot::run_and_save(app, &path),
        None => startup::run(app),
    }
}

fn show_panels(
    mut contexts: EguiContexts,
    mut viewer: ResMut<Shown>,
    mut window: Single<&mut Window>,
    time: Res<Time<Real>>,
) -> bevy::prelude::Result {
    let context = contexts.ctx_mut()?;
    context.set_theme(egui::Theme::Dark);
    context.set_pixels_per_point(Layout::scale(window.physical_size().as_vec2().to_array().into()));
    viewer.frame(context, time.delta_secs());
    let title = viewer.status();
    if window.title != title {
        window.title = title;
    }
    Ok(())
}
