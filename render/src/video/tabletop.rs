//! The video of a tabletop episode.
//!
//! It has one palette throughout, so that what stands still neither flickers nor takes space.

use anyhow::Result;
use valuespace_env::{CONTROL_PERIOD, Camera, Vec3};
use valuespace_gym::parallel_map;
use valuespace_tabletop::Episode;

use super::canvas::Canvas;
use super::encoding::{Gif, LAST_DELAY};
use super::palette::{Palette, UNCHANGED};
use super::{HEIGHT, LONGEST_SPAN, WIDTH, layout};
use crate::dashboard::{Dashboard, Legend, MARGIN, theme};
use crate::recording::{Input, Moment, Recorder};

const FRAMES_PER_STEP: usize = 2;
/// The palette is chosen from this many frames.
const SAMPLES: usize = 5;
/// Frames are drawn this many at a time for each thread, which bounds memory.
const BATCH: usize = 8;

/// Plays `episode` to its end, and returns the bytes of a GIF that shows it in real time.
pub fn record(episode: Episode, threads: usize) -> Result<Vec<u8>> {
    let (legend, mut recorder) = (Legend::of(&episode), Recorder::new(episode)?);
    let mut moments = vec![recorder.now().clone()];
    while recorder.now().ending.is_none() {
        moments.push(recorder.step(&Input::default())?.clone());
    }
    let last = (moments.len() - 1) * FRAMES_PER_STEP;
    let draw = |frame| draw_frame(&legend, &moments, frame);
    let palette =
        Palette::new(&parallel_map(threads, (0..SAMPLES).map(|i| i * last / (SAMPLES - 1)), draw)?);

    let mut gif = Gif::new(Some(&palette))?;
    let mut shown = vec![UNCHANGED; WIDTH * HEIGHT];
    for first in (0..=last).step_by(BATCH * threads) {
        let frames = (first..=last).take(BATCH * threads);
        let pictures = parallel_map(threads, frames.clone(), |at| Ok(palette.index(&draw(at)?)))?;
        for (frame, picture) in frames.zip(pictures) {
            let changes = picture
                .iter()
                .zip(&shown)
                .map(|(&new, &old)| if new == old { UNCHANGED } else { new });
            let delay = (100.0 * CONTROL_PERIOD).round() as u16 / FRAMES_PER_STEP as u16;
            gif.add(changes.collect(), None, if frame == last { LAST_DELAY } else { delay })?;
            shown = picture;
        }
    }
    gif.finish()
}

fn draw_frame(legend: &Legend, moments: &[Moment], frame: usize) -> Result<Vec<[u8; 3]>> {
    let (before, after) = (frame / FRAMES_PER_STEP, frame.div_ceil(FRAMES_PER_STEP));
    let share = (frame % FRAMES_PER_STEP) as f32 / FRAMES_PER_STEP as f32;
    let scene = moments[before].scene.towards(&moments[after].scene, share);
    let board = Dashboard { legend, moments: &moments[..=after] };

    let (mut sheet, [area, values, plan]) = layout();
    board.values(&mut sheet, values, (moments.len() - 1).min(LONGEST_SPAN));
    board.plan(&mut sheet, plan);
    board.views(&mut sheet, area);
    board.caption(&mut sheet, area.inset_by(MARGIN, 6.0));
    let camera = Camera {
        eye: Vec3::new(0.3, -1.3, 0.86),
        target: Vec3::new(0.0, -0.08, 0.09),
        field_of_view: 0.62,
        background: [0, 1, 2].map(|channel| f32::from(theme::BACKDROP[channel]) / 255.0),
        glass_roof: true,
    }
    .framing(&scene);
    let mut canvas = Canvas::new(WIDTH, HEIGHT, theme::BACKDROP)?;
    // Four pixels for each of the canvas smooth the edges.
    let picture = camera.render(&scene, 2 * area.width() as usize, 2 * area.height() as usize)?;
    canvas.picture(&picture.colour, picture.width, area);
    sheet.marks.iter().for_each(|mark| canvas.paint(mark));
    Ok(canvas.pixels())
}
