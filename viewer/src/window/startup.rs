//! Bevy panics when it finds no display or no graphics driver. Users get one message instead.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow, ensure};
use bevy::app::App;

const WITHOUT_A_WINDOW: &str = "`valuespace run --video out.gif` shows an episode without one";

pub(super) fn explain_failure(build: impl FnOnce() -> App) -> Result<App> {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(AssertUnwindSafe(build));
    panic::set_hook(usual_hook);
    built.map_err(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(payload.downcast_ref().copied()).unwrap_or("bevy did not start");
        let cause = if cause.contains("Unable to find a GPU") {
            "no graphics driver was found (on Linux, install one for Vulkan, such as mesa-vulkan-drivers)"
        } else if cause.contains("event loop") {
            "no display was found (on Linux, DISPLAY must name a running X11 or XWayland server, \
             and libxcursor and libxi must be installed)"
        } else {
            cause
        };
        anyhow!("cannot open a window: {cause}; {WITHOUT_A_WINDOW}")
    })
}

pub(super) fn run(mut app: App) -> Result<()> {
    ensure!(app.run().is_success(), "the window failed; {WITHOUT_A_WINDOW}");
    Ok(())
}
