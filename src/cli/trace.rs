//! `--trace`: one JSON line per skill run. It holds no timings, so a seed gives the same bytes.

use anyhow::Result;
use serde::Serialize;
use valuespace_gym::files::FileKind;
use valuespace_planners::{Reason, RunRecord};
use valuespace_tabletop::Episode;
use valuespace_vfs::Stop;

pub const FILE: FileKind = FileKind {
    name: "trace",
    extension: None,
    opening: br#"{"format_version":"#,
    mark: br#","run":0,"skill":""#,
};

#[derive(Serialize)]
struct Line<'a> {
    format_version: u32,
    episode: u64,
    run: usize,
    skill: &'a str,
    plan: Vec<&'a str>,
    #[serde(flatten)]
    reason: Option<&'a Reason>,
    stop: Option<Stop>,
    steps: usize,
    axes: &'a [String],
    before: &'a [f32],
    predicted: Option<&'a [f32]>,
    after: &'a [f32],
    drawer_travel: f32,
    hand: [f32; 3],
    objects: Vec<Pose>,
}

#[derive(Serialize)]
struct Pose {
    name: String,
    position: [f32; 3],
    rotation: [f32; 4],
}

/// The line for a run that has just ended.
pub fn line(
    episode_index: u64,
    run: usize,
    record: &RunRecord,
    episode: &Episode,
) -> Result<String> {
    let (scene, names) = (episode.scene(), episode.grounded().names());
    let objects = episode.env().scenario().object_names().into_iter().zip(&scene.objects);
    let poses = objects.map(|(name, object)| Pose {
        name,
        position: object.position.to_array(),
        rotation: object.rotation.to_array(),
    });
    let line = Line {
        format_version: 1,
        episode: episode_index,
        run,
        skill: &names[record.skill()],
        plan: record.plan.skills.iter().map(|&skill| names[skill].as_str()).collect(),
        reason: record.plan.reason.as_ref(),
        stop: record.stop,
        steps: record.steps,
        axes: &names,
        before: &record.before,
        predicted: record.plan.predicted.as_deref(),
        after: &record.after,
        drawer_travel: scene.furniture.drawer().travel,
        hand: scene.hand.position.to_array(),
        objects: poses.collect(),
    };
    Ok(serde_json::to_string(&line)? + "\n")
}
