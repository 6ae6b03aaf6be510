//! An episode as an animated GIF: the scene beside the value bars and their history.

mod canvas;
mod palette;

use anyhow::Result;
use gif::{DisposalMethod, Encoder, Frame, Repeat};
use valuespace_env::{CONTROL_PERIOD, Camera, Vec3};
use valuespace_gym::files::FileKind;
use valuespace_gym::parallel_map;
use valuespace_tabletop::Episode;

use self::canvas::Canvas;
use self::palette::{Palette, UNCHANGED};
use crate::dashboard::{Area, Dashboard, Legend, MARGIN, PANEL_WIDTH, Sheet, theme};
use crate::recording::{Input, Moment, Recorder};

/// Its opening is a GIF's header with our width and height.
pub const FILE: FileKind = FileKind {
    name: "video",
    extension: Some("gif"),
    opening: b"GIF89a\x88\x04\x80\x02",
    mark: b"",
};
const WIDTH: usize = 1160;
const HEIGHT: usize = 640;
const PLAN_HEIGHT: f32 = 80.0;
const FRAMES_PER_STEP: usize = 2;
/// Hundredths of a second for which the last frame stays.
const LAST_DELAY: u16 = 250;
/// The history shows at most this many control steps.
const LONGEST_SPAN: usize = 300;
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

    let mut encoder = Encoder::new(Vec::new(), WIDTH as u16, HEIGHT as u16, &palette.bytes())?;
    encoder.set_repeat(Repeat::Infinite)?;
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
            encoder.write_frame(&Frame {
                width: WIDTH as u16,
                height: HEIGHT as u16,
                delay: if frame == last { LAST_DELAY } else { delay },
                dispose: DisposalMethod::Keep,
                transparent: Some(UNCHANGED),
                buffer: changes.collect(),
                ..Frame::default()
            })?;
            shown = picture;
        }
    }
    Ok(encoder.into_inner()?)
}

fn draw_frame(legend: &Legend, moments: &[Moment], frame: usize) -> Result<Vec<[u8; 3]>> {
    let (before, after) = (frame / FRAMES_PER_STEP, frame.div_ceil(FRAMES_PER_STEP));
    let share = (frame % FRAMES_PER_STEP) as f32 / FRAMES_PER_STEP as f32;
    let scene = moments[before].scene.towards(&moments[after].scene, share);
    let board = Dashboard { legend, moments: &moments[..=after] };

    let (mut sheet, mut area) = (Sheet::default(), Area::sized(WIDTH as f32, HEIGHT as f32));
    board.values(&mut sheet, area.cut_right(PANEL_WIDTH), (moments.len() - 1).min(LONGEST_SPAN));
    let footer = area.cut_bottom(PLAN_HEIGHT);
    sheet.fill(footer, theme::PANEL);
    board.plan(&mut sheet, footer.inset(MARGIN));
    board.views(&mut sheet, area);
    board.caption(&mut sheet, area.inset_by(MARGIN, 6.0));
    let camera = Camera {
        eye: Vec3::new(0.3, -1.3, 0.86),
        target: Vec3::new(0.0, -0.08, 0.09),
        field_of_view: 0.62,
        background: [0, 1, 2].map(|channel| f32::from(theme::BACKDROP[channel]) / 255.0),
        glass_roof: true,
    };
    let mut canvas = Canvas::new(WIDTH, HEIGHT, theme::BACKDROP)?;
    canvas.photograph(&camera, &scene, area)?;
    sheet.marks.iter().for_each(|mark| canvas.paint(mark));
    Ok(canvas.pixels())
}
