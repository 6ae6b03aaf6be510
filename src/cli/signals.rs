//! Turns Ctrl-C and SIGTERM into a request to stop at a safe point.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::{register, register_conditional_default};

/// Handlers cannot be taken back, so they are installed once and act as the defaults while idle.
static FLAGS: LazyLock<std::io::Result<Flags>> = LazyLock::new(|| {
    let flags = Flags { requested: Arc::default(), idle: Arc::new(AtomicBool::new(true)) };
    // A second Ctrl-C does not wait.
    register_conditional_default(SIGINT, flags.requested.clone())?;
    for signal in [SIGINT, SIGTERM] {
        register_conditional_default(signal, flags.idle.clone())?;
        register(signal, flags.requested.clone())?;
    }
    Ok(flags)
});

struct Flags {
    requested: Arc<AtomicBool>,
    idle: Arc<AtomicBool>,
}

/// While this lives, the signals no longer end the process.
pub struct StopRequests(&'static Flags);

impl StopRequests {
    pub fn listen() -> Result<Self> {
        let flags = FLAGS.as_ref().context("cannot listen for Ctrl-C")?;
        flags.requested.store(false, Ordering::SeqCst);
        flags.idle.store(false, Ordering::SeqCst);
        Ok(Self(flags))
    }

    pub fn is_requested(&self) -> bool {
        self.0.requested.load(Ordering::SeqCst)
    }
}

impl Drop for StopRequests {
    fn drop(&mut self) {
        self.0.idle.store(true, Ordering::SeqCst);
    }
}
