//! Paints the dashboard's marks with egui.

use bevy_egui::egui::{
    Align2, Color32, ColorImage, FontId, Mesh, Painter, Pos2, Rect, Shape, TextureHandle,
    TextureOptions, pos2,
};
use valuespace::dashboard::{Area, Mark, Rgba, Sheet, theme};
use valuespace::env::Vec2;

pub(crate) fn colour([red, green, blue, alpha]: Rgba) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub(crate) fn rect(area: Area) -> Rect {
    Rect::from_min_max(point(area.min), point(area.max))
}

fn point(at: Vec2) -> Pos2 {
    pos2(at.x, at.y)
}

/// `textures` keeps those of the sheet's images alive from frame to frame.
pub(crate) fn paint(sheet: &Sheet, painter: &Painter, textures: &mut Vec<TextureHandle>) {
    let mut images = 0;
    for mark in &sheet.marks {
        match mark {
            Mark::Fill(area, ink) => {
                painter.rect_filled(rect(*area), 0.0, colour(*ink));
            }
            Mark::Curve { points, base, colour: ink } => {
                let points: Vec<Pos2> = points.iter().copied().map(point).collect();
                painter.add(shade(&points, *base, colour(theme::faded(*ink, theme::SHADE))));
                painter.add(Shape::line(points, (1.5, colour(*ink))));
            }
            Mark::Image { area, side, pixels } => {
                let image = ColorImage::from_rgb([*side; 2], pixels.as_flattened());
                match textures.get_mut(images) {
                    // `set` makes a new bevy image, which is not ready until it is replaced again.
                    Some(texture) => texture.set_partial([0, 0], image, TextureOptions::NEAREST),
                    None => textures.push(painter.ctx().load_texture(
                        "view",
                        image,
                        TextureOptions::NEAREST,
                    )),
                }
                let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
                painter.image(textures[images].id(), rect(*area), whole, Color32::WHITE);
                images += 1;
            }
            Mark::Text { at, size, colour: ink, text } => {
                let font = FontId::monospace(*size);
                painter.text(point(*at), Align2::LEFT_CENTER, text, font, colour(*ink));
            }
        }
    }
}

/// A strip of triangles, since egui fills only convex outlines.
fn shade(points: &[Pos2], base: f32, ink: Color32) -> Mesh {
    let mut mesh = Mesh::default();
    for corner in points.iter().flat_map(|&top| [top, pos2(top.x, base)]) {
        mesh.colored_vertex(corner, ink);
    }
    (2..mesh.vertices.len() as u32).for_each(|last| mesh.add_triangle(last - 2, last - 1, last));
    mesh
}
