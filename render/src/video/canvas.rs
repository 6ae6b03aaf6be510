//! Paints marks and pictures into pixels, one pixel a point.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use anyhow::{Context, Result};
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};
use valuespace_env::Vec2;

use crate::dashboard::{Area, Mark, Rgba, theme};

pub(super) struct Canvas {
    /// Opaque throughout, so premultiplied alpha changes nothing.
    pixmap: Pixmap,
    font: FontRef<'static>,
}

impl Canvas {
    pub fn new(width: usize, height: usize, [red, green, blue, _]: Rgba) -> Result<Self> {
        let mut pixmap = Pixmap::new(width as u32, height as u32).context("the canvas is empty")?;
        pixmap.fill(Color::from_rgba8(red, green, blue, u8::MAX));
        Ok(Self { pixmap, font: font()? })
    }

    /// Fits a picture, given row by row, in the middle of `area`. Each pixel is the mean of those
    /// that it covers, so a large picture gets smooth edges and a small one keeps its sharp ones.
    pub fn picture(&mut self, pixels: &[[u8; 3]], width: usize, area: Area) {
        let size = Vec2::new(width as f32, (pixels.len() / width) as f32);
        let fitted = (size * ((area.max - area.min) / size).min_element()).round().max(Vec2::ONE);
        let [[left, top], [columns, rows]] = [area.at(0.5, 0.5) - fitted / 2.0, fitted]
            .map(|point| point.to_array().map(|it| it as usize));
        let covered = |at: usize, ours: usize, theirs: usize| {
            let first = at * theirs / ours;
            first..((at + 1) * theirs / ours).max(first + 1)
        };
        let across = Vec::from_iter((0..columns).map(|column| covered(column, columns, width)));
        let stride = self.pixmap.width() as usize;
        let canvas = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for (row, line) in canvas.chunks_mut(stride).skip(top).take(rows).enumerate() {
            let down = covered(row, rows, pixels.len() / width);
            for (pixel, across) in line[left..].iter_mut().zip(&across) {
                let mut sums = [0; 3];
                for fine in down.clone().flat_map(|y| &pixels[y * width..][across.clone()]) {
                    sums.iter_mut().zip(fine).for_each(|(sum, &it)| *sum += usize::from(it));
                }
                let count = down.len() * across.len();
                pixel[..3].copy_from_slice(&sums.map(|sum| (sum / count) as u8));
            }
        }
    }

    pub fn paint(&mut self, mark: &Mark) {
        match mark {
            Mark::Fill(area, colour) => {
                let (min, max) = (area.min.round(), area.max.round());
                if let Some(rect) = Rect::from_ltrb(min.x, min.y, max.x, max.y)
                    && min.cmplt(max).all()
                {
                    let paint = Paint { anti_alias: false, ..paint(*colour) };
                    self.pixmap.fill_rect(rect, &paint, Transform::identity(), None);
                }
            }
            Mark::Curve { points, base, colour } => self.curve(points, *base, *colour),
            Mark::Image { area, side, pixels } => self.picture(pixels, *side, *area),
            Mark::Text { at, size, colour, text } => self.text(*at, *size, *colour, text),
        }
    }

    fn curve(&mut self, points: &[Vec2], base: f32, colour: Rgba) {
        let (first, last, mut line) = (points[0], points[points.len() - 1], PathBuilder::new());
        line.move_to(first.x, first.y);
        points[1..].iter().for_each(|point| line.line_to(point.x, point.y));
        let mut shade = line.clone();
        [last.x, first.x].iter().for_each(|&x| shade.line_to(x, base));
        if let (Some(line), Some(shade)) = (line.finish(), shade.finish()) {
            let (place, stroke) =
                (Transform::identity(), Stroke { width: 1.5, ..Stroke::default() });
            let faint = paint(theme::faded(colour, theme::SHADE));
            self.pixmap.fill_path(&shade, &faint, FillRule::Winding, place, None);
            self.pixmap.stroke_path(&line, &paint(colour), &stroke, place, None);
        }
    }

    fn text(&mut self, mut at: Vec2, size: f32, colour: Rgba, text: &str) {
        let scale = size * self.font.height_unscaled() / self.font.units_per_em().unwrap_or(1.0);
        let (font, width) = (self.font.as_scaled(scale), self.pixmap.width() as usize);
        let baseline = (at.y + (font.ascent() + font.descent()) / 2.0).round();
        let pixels = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for character in text.chars() {
            let glyph =
                font.glyph_id(character).with_scale_and_position(scale, point(at.x, baseline));
            at.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                let index =
                    (corner.y as usize + y as usize) * width + corner.x as usize + x as usize;
                let Some(pixel) = pixels.get_mut(index) else { return };
                for (old, new) in pixel[..3].iter_mut().zip(colour) {
                    *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * coverage) as u8;
                }
            });
        }
    }

    pub fn pixels(&self) -> Vec<[u8; 3]> {
        self.pixmap
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue])
            .collect()
    }
}

fn font() -> Result<FontRef<'static>> {
    Ok(FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)?)
}

/// `text` on one line, with `?` for each character that the font lacks.
pub(super) fn printable(text: &str) -> Result<String> {
    let font = font()?;
    let replaced = |character: char| match character {
        _ if character.is_whitespace() => ' ',
        _ if character.is_control() || font.glyph_id(character).0 == 0 => '?',
        _ => character,
    };
    Ok(text.chars().map(replaced).collect())
}

fn paint([red, green, blue, alpha]: Rgba) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}
