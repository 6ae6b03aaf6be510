//! Paints marks and the scene into pixels, one pixel a point.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use anyhow::{Context, Result};
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};
use valuespace_env::{Camera, Scene, Vec2};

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
        Ok(Self { pixmap, font: FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)? })
    }

    /// Each pixel is the mean of four, which smooths the edges.
    pub fn photograph(&mut self, camera: &Camera, scene: &Scene, area: Area) -> Result<()> {
        let [left, top, columns, rows] =
            [area.min.x, area.min.y, area.width(), area.height()].map(|length| length as usize);
        let picture = camera.render(scene, 2 * columns, 2 * rows)?;
        let width = self.pixmap.width() as usize;
        let rows = self.pixmap.data_mut().as_chunks_mut::<4>().0.chunks_mut(width).skip(top);
        for (row, fine) in rows.zip(picture.colour.chunks(2 * picture.width)) {
            let (upper, lower) = fine.split_at(picture.width);
            let quads = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            for (pixel, (&[a, b], &[c, d])) in row[left..].iter_mut().zip(quads) {
                for channel in 0..3 {
                    let sum: u16 = [a, b, c, d].iter().map(|fine| u16::from(fine[channel])).sum();
                    pixel[channel] = (sum / 4) as u8;
                }
            }
        }
        Ok(())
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
            Mark::Image { area, side, pixels } => self.image(*area, *side, pixels),
            Mark::Text { at, size, colour, text } => self.text(*at, *size, *colour, text),
        }
    }

    /// One pixel of the picture to each of the canvas.
    fn image(&mut self, area: Area, side: usize, pixels: &[[u8; 3]]) {
        let (width, [left, top]) =
            (self.pixmap.width() as usize, area.min.to_array().map(|it| it as usize));
        let canvas = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for (index, pixel) in pixels.iter().enumerate() {
            canvas[(top + index / side) * width + left + index % side][..3].copy_from_slice(pixel);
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
                for (old, new) in pixels[index][..3].iter_mut().zip(colour) {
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

fn paint([red, green, blue, alpha]: Rgba) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}
