//! The video of any domain, written a frame at a time from the user's own pictures.
//!
//! Later colours cannot be known, so each frame has a palette of its own for the pixels that changed.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::files::Draft;
use valuespace_planners::Plan;

use super::canvas::{Canvas, printable};
use super::encoding::{Gif, LAST_DELAY};
use super::palette::{Palette, UNCHANGED};
use super::selection::Selection;
use super::{FILE, HEIGHT, LONGEST_SPAN, WIDTH, layout};
use crate::dashboard::{Dashboard, Legend, MARGIN, NAME_CHARACTERS, theme};
use crate::recording::Moment;

const FRAME_RATES: RangeInclusive<f64> = 0.01..=10_000.0;
/// Hundredths of a second. Browsers slow down a frame that is any shorter.
const SHORTEST_DELAY: u64 = 2;
const COLOUR_TOLERANCE: u8 = 8;
/// The history begins with room for this many steps, and doubles whenever it is full.
const SHORTEST_SPAN: usize = 32;
/// The strips above and under the picture, for two lines each of the goal and the ending.
const CAPTION_HEIGHT: f32 = 52.0;
const CAPTION_SIZE: f32 = 14.0;

/// A GIF of your own pictures, beside live bars of the skills' values.
///
/// Its memory does not grow with its length. The file appears at [`finish`](Self::finish); until
/// then, and if the video is dropped, any earlier one stays as it was.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("episode.gif");
/// let names = ["reach".to_owned(), "lift".to_owned()];
/// let mut video = valuespace_render::video::Video::create(&path, &names, &[1], 10.0)?;
/// let picture = vec![[0, 128, 255]; 64 * 48];
/// video.add(&picture, 64, &[0.5, 0.0], &[0, 1])?;
/// video.finish(None)?;
/// # anyhow::Ok(())
/// ```
pub struct Video {
    draft: Draft,
    gif: Gif,
    fps: f64,
    /// Of all the skills.
    legend: Legend,
    selection: Selection,
    /// As many of the latest as the history shows.
    moments: VecDeque<Moment<()>>,
    /// The latest, with its width.
    picture: (Vec<[u8; 3]>, usize),
    /// The last frame that was written, and the hundredths of a second at which it ends.
    shown: Vec<[u8; 3]>,
    elapsed: u64,
}

impl Video {
    /// The skills in `goal_axes` are marked as the goal's, and are the first to get bars. Where
    /// there is no room for all, the other bars go to the skills that last ran or changed.
    pub fn create(path: &Path, names: &[String], goal_axes: &[usize], fps: f64) -> Result<Self> {
        let (slowest, fastest) = FRAME_RATES.into_inner();
        ensure!(FRAME_RATES.contains(&fps), "fps must be from {slowest} to {fastest}, not {fps}");
        ensure!(!names.is_empty(), "a video needs at least one skill");
        ensure_among(goal_axes, names.len())?;
        FILE.check(path)?;
        let labels = names.iter().enumerate().map(label).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            legend: Legend::of_some(&Vec::from_iter(0..names.len()), &labels, goal_axes)?,
            selection: Selection::new(names.len(), goal_axes),
            draft: Draft::create(path)?,
            gif: Gif::new(None)?,
            fps,
            moments: VecDeque::new(),
            picture: Default::default(),
            shown: Vec::new(),
            elapsed: 0,
        })
    }

    /// Shows the goal in words above the picture.
    pub fn with_goal(mut self, words: &str) -> Result<Self> {
        self.legend.goal = format!("Goal: {}", printable(words)?);
        Ok(self)
    }

    /// Adds one step. The picture is given row by row, and may be of any size. `plan` is the running
    /// skill and those planned after it, or empty. A step that is refused changes nothing.
    pub fn add(
        &mut self,
        pixels: &[[u8; 3]],
        width: usize,
        values: &[f32],
        plan: &[usize],
    ) -> Result<()> {
        self.check(pixels.len(), width, values, plan)?;
        let before = self.moments.back();
        let mut now = Moment::new(before.map_or(0, |it| it.index + 1), (), values.to_vec());
        if !plan.is_empty() {
            // The history tells one run from the next by whether they share their plan.
            let same = before.and_then(|it| it.plan.clone()).filter(|it| it.skills == plan);
            now.plan = same.or_else(|| Some(Plan::of(plan.to_vec()).into()));
        }
        self.selection.update(before, &now);
        let end = (100.0 * (now.index + 1) as f64 / self.fps).round() as u64;
        if self.moments.len() > LONGEST_SPAN {
            self.moments.pop_front();
        }
        self.moments.push_back(now);
        self.picture = (pixels.to_vec(), width);
        // Above 50 fps, frames are left out to keep the pace.
        if end - self.elapsed >= SHORTEST_DELAY {
            self.write_frame((end - self.elapsed) as u16, None)?;
            self.elapsed = end;
        }
        Ok(())
    }

    /// Holds the last frame for a moment, with any `ending` in words, and puts the file in place.
    pub fn finish(mut self, ending: Option<&str>) -> Result<()> {
        ensure!(!self.moments.is_empty(), "a video needs at least one frame");
        self.write_frame(LAST_DELAY, ending.map(printable).transpose()?.as_deref())?;
        self.draft.commit(&self.gif.finish()?)
    }

    fn check(&self, pixels: usize, width: usize, values: &[f32], plan: &[usize]) -> Result<()> {
        let names = &self.legend.names;
        ensure!(pixels > 0, "the frame is empty");
        ensure!(pixels.is_multiple_of(width), "{pixels} pixels do not make rows of {width}");
        ensure!(
            values.len() == names.len(),
            "expected {} values, one per skill, got {}",
            names.len(),
            values.len()
        );
        for (name, value) in names.iter().zip(values) {
            ensure!(
                (0.0..=1.0).contains(value),
                "the value of `{name}` is {value}, outside [0, 1]"
            );
        }
        ensure_among(plan, names.len())
    }

    fn write_frame(&mut self, delay: u16, ending: Option<&str>) -> Result<()> {
        let mut frame = self.draw(ending)?;
        let changed =
            Vec::from_iter((0..frame.len()).filter(|&at| self.shown.get(at) != Some(&frame[at])));
        let colours = [Vec::from_iter(changed.iter().map(|&at| frame[at]))];
        let (palette, mut changes) = (Palette::new(&colours), vec![UNCHANGED; frame.len()]);
        for (&at, index) in changed.iter().zip(palette.index(&colours[0])) {
            changes[at] = index;
            // A pixel that this palette does not suit is drawn again with the next.
            let drawn = palette.colour(index);
            if drawn.iter().zip(frame[at]).any(|(a, b)| a.abs_diff(b) > COLOUR_TOLERANCE) {
                frame[at] = drawn;
            }
        }
        self.gif.add(changes, Some(&palette), delay)?;
        self.shown = frame;
        self.draft.write(&self.gif.drain())
    }

    fn draw(&mut self, ending: Option<&str>) -> Result<Vec<[u8; 3]>> {
        let (mut sheet, [mut scene, values, plan]) = layout();
        let (all, moments) = (&self.legend, &*self.moments.make_contiguous());
        Dashboard { legend: all, moments }.plan(&mut sheet, plan);

        let skills = self.selection.skills();
        let legend = Legend::of_some(&skills, &all.names, &all.goal_axes)?;
        let span = (moments.len() - 1).next_power_of_two().clamp(SHORTEST_SPAN, LONGEST_SPAN);
        let board = Dashboard { legend: &legend, moments: &narrowed(moments, &skills) };
        board.values(&mut sheet, values, span);
        if skills.len() < all.names.len() {
            let note = format!("{} of {} skills are shown", skills.len(), all.names.len());
            sheet.aligned({ plan }.cut_top(16.0), 1.0, 11.0, theme::FAINT, &note);
        }

        let goal = Some(&*all.goal).filter(|words| !words.is_empty());
        for (mut strip, colour, words) in [
            (scene.cut_top(CAPTION_HEIGHT), theme::GOAL, goal),
            (scene.cut_bottom(CAPTION_HEIGHT), theme::BRIGHT, ending),
        ] {
            strip = strip.inset_by(MARGIN, 6.0);
            words.iter().for_each(|words| sheet.paragraph(&mut strip, CAPTION_SIZE, colour, words));
        }
        let mut canvas = Canvas::new(WIDTH, HEIGHT, theme::BACKDROP)?;
        canvas.picture(&self.picture.0, self.picture.1, scene);
        sheet.marks.iter().for_each(|mark| canvas.paint(mark));
        Ok(canvas.pixels())
    }
}

/// `moments` as if there were only these `skills`.
fn narrowed(moments: &[Moment<()>], skills: &[usize]) -> Vec<Moment<()>> {
    let mut narrowed = Vec::new();
    for run in moments.chunk_by(Moment::is_same_run) {
        let running = skills.iter().position(|&skill| run[0].skill() == Some(skill));
        let plan = running.map(|skill| Arc::new(Plan::of(vec![skill])));
        for moment in run {
            let values = skills.iter().map(|&skill| moment.values[skill]).collect();
            narrowed.push(Moment { plan: plan.clone(), ..Moment::new(moment.index, (), values) });
        }
    }
    narrowed
}

/// A name that fits beside a bar. A long one loses its middle, since names often differ only at the
/// end, and one that cannot be printed gains its skill's index.
fn label((skill, name): (usize, &String)) -> Result<String> {
    let mut text = printable(name)?;
    if text != *name || text.trim().is_empty() {
        text = format!("#{skill} {text}");
    }
    let mut characters = Vec::from_iter(text.chars());
    if characters.len() > NAME_CHARACTERS {
        let kept = (NAME_CHARACTERS - 1) / 2;
        characters.splice(kept..characters.len() - kept, ['…']);
    }
    Ok(characters.into_iter().collect())
}

fn ensure_among(skills: &[usize], count: usize) -> Result<()> {
    for &skill in skills {
        ensure!(skill < count, "there is no skill {skill} among the {count}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_and_unprintable_names_can_be_told_apart() {
        let label = |name: &str| label((7, &name.into())).unwrap();
        assert_eq!(label("pick(blå)"), "pick(blå)");
        assert_eq!(label("put_away(the_largest_box_on_shelf_12)"), "put_away(the…on_shelf_12)");
        assert_eq!(label("開く\n\0"), "#7 ?? ?");
        assert_eq!(label(""), "#7 ");
    }

    #[test]
    fn a_long_video_is_on_the_disk_and_not_in_memory() {
        let folder = tempfile::tempdir().unwrap();
        let mut video =
            Video::create(&folder.path().join("long.gif"), &["a".into()], &[], 1000.0).unwrap();
        for step in 0..2 * LONGEST_SPAN {
            video.add(&[[step as u8; 3]], 1, &[0.5], &[0]).unwrap();
        }
        assert_eq!(video.moments.len(), LONGEST_SPAN + 1);
        assert!(video.gif.drain().is_empty());
        let draft = folder.path().read_dir().unwrap().next().unwrap().unwrap();
        assert!(draft.metadata().unwrap().len() > 50_000);
    }
}
