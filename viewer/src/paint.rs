//! Paints the dashboard's marks with egui.

use bevy_egui::egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, pos2};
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

pub(crate) fn paint(sheet: &Sheet, painter: &Painter) {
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
