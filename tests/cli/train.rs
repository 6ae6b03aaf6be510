use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::{assert_refused, command, output};

/// Every stage, briefly.
const BRIEF: &str = "train --effort 0.004 --seed 5";

/// Starts training, and waits until it has taken the run's folder and saved a checkpoint.
fn start(folder: &Path, flags: &str) -> Child {
    let mut child = command(folder, &format!("{BRIEF} --out stopped {flags}"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !["checkpoint.bin", "train.lock"]
        .iter()
        .all(|name| folder.join("stopped").join(name).exists())
    {
        assert_eq!(child.try_wait().unwrap(), None, "training ended early");
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

/// Sends a signal and returns the exit code.
fn stop(folder: &Path, mut child: Child, signal: &str) -> Option<i32> {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let code = child.wait().unwrap().code();
    // So that the next start can be seen.
    fs::remove_file(folder.join("stopped/train.lock")).unwrap();
    code
}

#[test]
fn a_run_stopped_after_every_stage_on_other_threads_equals_one_whole_run() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    output(folder, &format!("{BRIEF} --out whole --threads 1"));

    let first = start(folder, "--threads 2");
    assert_refused(folder, "train --out stopped --resume", "another training run");
    assert_eq!(stop(folder, first, "KILL"), None);
    assert_refused(folder, "train --out stopped", "add --resume");
    assert_refused(folder, "train --out stopped --resume --seed 6", "other settings");
    fs::remove_file(folder.join("stopped/train.lock")).unwrap();
    // What a kill in the middle of a save leaves.
    fs::write(folder.join("stopped/checkpoint.bin.draft"), "half").unwrap();
    for signal in ["INT", "TERM"].repeat(3) {
        let before = fs::read(folder.join("stopped/checkpoint.bin")).unwrap();
        assert_eq!(stop(folder, start(folder, "--resume --threads 7"), signal), Some(130));
        assert!(
            fs::read(folder.join("stopped/checkpoint.bin")).unwrap() != before,
            "{signal} saved nothing"
        );
    }
    let checkpoint = fs::read(folder.join("stopped/checkpoint.bin")).unwrap();
    #[cfg(target_os = "linux")]
    for (name, cause) in [
        ("weights.safetensors", "stopped/weights.safetensors: No space left on device"),
        ("manifest.json", "continue with: valuespace train --out stopped --resume"),
    ] {
        crate::fill_disk_at(&folder.join("stopped").join(name));
        assert_refused(folder, "train --out stopped --resume", cause);
    }
    output(folder, "train --out stopped --resume --threads 2");
    // What a kill just after the manifest leaves.
    fs::write(folder.join("stopped/checkpoint.bin"), checkpoint).unwrap();
    output(folder, "train --out stopped --resume");

    let names = ["curves.csv", "curves.svg", "manifest.json", "rules.json", "weights.safetensors"];
    let events = ["skill_reward-pick", "value_loss-stack", "policy_loss-critic"]
        .map(|run| format!("tensorboard/{run}/events.out.tfevents.valuespace"));
    for name in names.into_iter().chain(events.iter().map(String::as_str)) {
        assert!(
            fs::read(folder.join("whole").join(name)).unwrap()
                == fs::read(folder.join("stopped").join(name)).unwrap(),
            "{name} differs"
        );
    }
    assert_eq!(fs::read_dir(folder.join("stopped")).unwrap().count(), names.len() + 1);
    assert_refused(folder, "train --out whole", "already holds an agent");
    assert_refused(folder, "run --agent whole --observe pixels", "this agent cannot see");
    for words in ["run", "rules", "skills --chains 10"] {
        assert_ne!(output(folder, &format!("{words} --agent whole")), output(folder, words));
    }
    output(folder, "train --effort 0.001 --observe pixels --agent whole --out seeing");
    assert_eq!(output(folder, "run --agent seeing"), output(folder, "run --agent whole"));
}

#[test]
fn perception_trains_alike_when_stopped_and_on_other_threads_and_keeps_the_skills() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) = (folder.path(), |path: &str| fs::read(folder.path().join(path)).unwrap());
    output(folder, &format!("{BRIEF} --observe pixels --out whole --threads 1"));
    assert_eq!(stop(folder, start(folder, "--observe pixels --threads 7"), "INT"), Some(130));
    output(folder, "train --out stopped --resume");
    assert!(read("whole/weights.safetensors") == read("stopped/weights.safetensors"));
    assert_eq!(output(folder, "run --agent whole"), output(folder, "run"));
    assert_ne!(
        output(folder, "run --agent whole --observe pixels"),
        output(folder, "run --observe pixels")
    );
}

#[test]
fn a_damaged_checkpoint_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    stop(folder.path(), start(folder.path(), ""), "KILL");
    let checkpoint = folder.path().join("stopped/checkpoint.bin");
    let half = fs::read(&checkpoint).unwrap()[..10_000].to_vec();
    fs::write(&checkpoint, &half).unwrap();
    assert_refused(folder.path(), "train --out stopped --resume", "checkpoint is damaged");
    assert_eq!(fs::read(checkpoint).unwrap(), half);
}

#[test]
fn a_new_policy_leaves_the_rest_of_an_agent_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    output(folder, &format!("{BRIEF} --policy --out new"));
    let run = |flags: &str| output(folder, &format!("run --task tower {flags}"));
    assert_eq!(run("--agent new --observe pixels"), run("--observe pixels"));
    assert_ne!(run("--agent new --planner policy"), run("--planner policy"));
    assert_eq!(fs::read_dir(folder.join("new")).unwrap().count(), 3);
}
