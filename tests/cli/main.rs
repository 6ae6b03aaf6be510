//! The command line, run as users run it.

mod bench;
#[cfg(unix)]
mod docs;
mod errors;
mod files;
mod options;
mod rules;
mod run;
#[cfg(unix)]
mod train;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// `valuespace` with these shell words, in `folder`.
fn command(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_valuespace"));
    command.args(shell_words::split(words).unwrap()).current_dir(folder).env_remove("DISPLAY");
    command
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The standard output of a command that must succeed.
fn output(folder: &Path, words: &str) -> String {
    let output = command(folder, words).output().unwrap();
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn json(words: &str) -> Value {
    serde_json::from_str(&output(repository(), &format!("{words} --json"))).unwrap()
}

/// Checks that a command fails cleanly, with `cause` in its message.
fn assert_refused(folder: &Path, words: &str, cause: &str) {
    let output = command(folder, words).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
        "{words}: {output:?}"
    );
    assert!(message.contains(cause), "{words}: {message}");
}

/// Makes the next write of `path` meet a full disk.
#[cfg(target_os = "linux")]
fn fill_disk_at(path: &Path) {
    std::os::unix::fs::symlink("/dev/full", path.with_added_extension("draft")).unwrap();
}
