//! Pictures of a scene on the processor alone: colour, depth and ids.
//!
//! Rays are cast one solid at a time, over just the pixels that the solid or its shadow can cover.

use std::ops::Range;

use anyhow::{Result, ensure};
use rapier3d::glamx::{Mat3, Vec2, Vec3, vec2, vec3};

use crate::appearance::{Colour, Look};
use crate::geometry::TABLE;
use crate::rays::{UnitFrame, entry, normal};
use crate::scene::{Scene, Shape};
use crate::solids::{Part, Solid, solids};

const MAX_SIDE: usize = 8192;
const ROOF_OPACITY: f32 = 0.3;
/// Shadow rays start this many metres off the surface, so that it does not shade itself.
const SHADOW_BIAS: f32 = 3e-4;

/// A pinhole camera that is level with the horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub eye: Vec3,
    pub target: Vec3,
    /// Radians, across the picture's shorter side.
    pub field_of_view: f32,
    pub background: Colour,
    /// Shows the shut drawer's contents, in colour, depth and ids alike.
    pub glass_roof: bool,
}

impl Default for Camera {
    /// From the front, with the whole work area and the cabinet in view.
    fn default() -> Self {
        Self {
            eye: vec3(0.3, -1.2, 0.88),
            target: vec3(0.0, -0.04, 0.04),
            field_of_view: 0.62,
            background: [0.07, 0.08, 0.1],
            glass_roof: false,
        }
    }
}

/// Each field runs row by row from the top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub colour: Vec<[u8; 3]>,
    /// Metres along the camera's axis; infinite for the background.
    pub depth: Vec<f32>,
    /// See [`Part::id`].
    pub ids: Vec<u8>,
}

/// Maps between points and pixels, for one camera and one picture size.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub eye: Vec3,
    /// From `(column, row, 1)` to a ray that goes one metre along the camera's axis.
    to_ray: Mat3,
    to_pixel: Mat3,
    size: Vec2,
}

impl Lens {
    pub fn ray(&self, pixel: Vec2) -> Vec3 {
        self.to_ray * pixel.extend(1.0)
    }

    /// `None` for a point behind the camera.
    pub fn pixel(&self, point: Vec3) -> Option<Vec2> {
        let scaled = self.project(point);
        (scaled.z > 1e-4).then(|| scaled.truncate() / scaled.z)
    }

    /// The column and the row, each times the depth, and then the depth. It is affine in `point`.
    pub fn project(&self, point: Vec3) -> Vec3 {
        self.to_pixel * (point - self.eye)
    }

    /// The lens that sees each point where this one's pixel is taken by the affine map `warp`.
    pub fn warped(self, warp: Mat3) -> Self {
        let to_pixel = warp * self.to_pixel;
        Self { to_pixel, to_ray: to_pixel.inverse(), ..self }
    }

    /// Columns and rows that cover the hull of `points`.
    fn cover(&self, points: impl IntoIterator<Item = Vec3>) -> [Range<usize>; 2] {
        let (mut min, mut max, mut is_cut) = (Vec2::INFINITY, Vec2::NEG_INFINITY, false);
        for point in points {
            match self.pixel(point) {
                Some(pixel) => (min, max) = (min.min(pixel), max.max(pixel)),
                None => is_cut = true,
            }
        }
        if is_cut && min.is_finite() {
            (min, max) = (Vec2::ZERO, self.size);
        }
        let max = (max + 0.5).clamp(Vec2::ZERO, self.size);
        let min = (min + 0.5).clamp(Vec2::ZERO, max);
        [0, 1].map(|axis| min[axis] as usize..max[axis] as usize)
    }
}

impl Camera {
    /// With a wider view if `scene` lists furniture, which may stand anywhere on the table.
    pub fn framing(self, scene: &Scene) -> Self {
        let widening = if scene.furniture.is_standard() { 1.0 } else { 1.35 };
        Self { field_of_view: self.field_of_view * widening, ..self }
    }

    pub fn lens(&self, size: Vec2) -> Lens {
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(Vec3::Z).normalize_or(Vec3::X);
        let pitch = 2.0 * (self.field_of_view / 2.0).tan() / size.min_element();
        let (right, down) = (right * pitch, forward.cross(right) * pitch);
        let to_ray = Mat3::from_cols(right, down, forward - (right * size.x + down * size.y) / 2.0);
        Lens { eye: self.eye, to_ray, to_pixel: to_ray.inverse(), size }
    }

    pub fn render(&self, scene: &Scene, width: usize, height: usize) -> Result<Picture> {
        ensure!(
            [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
            "a picture's sides must be from 1 to {MAX_SIDE} pixels, not {width} by {height}"
        );
        ensure!(
            (self.target - self.eye).try_normalize().is_some()
                && scene.look.sun.is_finite()
                && scene.look.sun.z > 0.0
                && (0.01..3.0).contains(&self.field_of_view),
            "a camera needs a target apart from its eye, a sun above the table, \
             and a field of view from 0.01 to 3 radians"
        );
        let (glass, solids): (Vec<_>, Vec<_>) = solids(scene)
            .into_iter()
            .partition(|solid| self.glass_roof && solid.part == Part::Roof);
        let mut film = Film {
            lens: self.lens(vec2(width as f32, height as f32)),
            sun: scene.look.sun.normalize(),
            width,
            depth: vec![f32::INFINITY; width * height],
            nearest: vec![u32::MAX; width * height],
            sunlit: vec![1.0; width * height],
        };
        for (index, solid) in solids.iter().enumerate() {
            film.expose(solid, index as u32);
        }
        for solid in solids.iter().filter(|solid| solid.part.casts_shadow()) {
            film.cast_shadow(solid);
        }
        let mut picture = film.develop(&solids, self.background, &scene.look);
        glass.iter().for_each(|pane| film.tint(pane, &mut picture));
        Ok(Picture { depth: film.depth, ..picture })
    }
}

/// A picture while it is being made.
struct Film {
    lens: Lens,
    sun: Vec3,
    width: usize,
    depth: Vec<f32>,
    /// The index of the solid that each pixel sees.
    nearest: Vec<u32>,
    /// 0 in shadow, else 1.
    sunlit: Vec<f32>,
}

/// Compiles a loop once for each shape, which leaves no branch inside it.
macro_rules! for_shape {
    ($shape:expr, |$known:ident| $body:expr) => {
        match $shape {
            $known @ Shape::Box => $body,
            $known @ Shape::Cylinder => $body,
            $known @ Shape::Ball => $body,
        }
    };
}

impl Film {
    /// For each row of `cover`: its pixels, and the ray in `frame` through the nth of them.
    fn rows(
        &self,
        [columns, rows]: [Range<usize>; 2],
        frame: &UnitFrame,
    ) -> impl Iterator<Item = (Range<usize>, impl Fn(usize) -> Vec3 + use<>)> + use<> {
        let (to_ray, width) = (frame.from_world * self.lens.to_ray, self.width);
        rows.map(move |row| {
            let first = to_ray * vec3(columns.start as f32 + 0.5, row as f32 + 0.5, 1.0);
            let ray = move |nth: usize| first + to_ray.x_axis * (nth as i32 as f32);
            (row * width + columns.start..row * width + columns.end, ray)
        })
    }

    fn expose(&mut self, solid: &Solid, index: u32) {
        let frame = UnitFrame::of(solid);
        let eye = frame.point(self.lens.eye);
        for (pixels, ray) in self.rows(self.lens.cover(solid.corners()), &frame) {
            let pixels = self.depth[pixels.clone()].iter_mut().zip(&mut self.nearest[pixels]);
            for_shape!(solid.shape, |shape| for (nth, (depth, nearest)) in pixels.enumerate() {
                let distance = entry(shape, eye, ray(nth));
                *nearest = if distance < *depth { index } else { *nearest };
                *depth = if distance < *depth { distance } else { *depth };
            });
        }
    }

    fn cast_shadow(&mut self, solid: &Solid) {
        let frame = UnitFrame::of(solid);
        let eye = frame.point(self.lens.eye + self.sun * SHADOW_BIAS);
        let (sun, corners) = (frame.from_world * self.sun, solid.corners());
        let fallen = corners.map(|at| at - self.sun * (at.z - TABLE.min.z).max(0.0) / self.sun.z);
        for (pixels, ray) in self.rows(self.lens.cover(corners.into_iter().chain(fallen)), &frame) {
            let pixels = self.depth[pixels.clone()].iter().zip(&mut self.sunlit[pixels]);
            for_shape!(solid.shape, |shape| for (nth, (&depth, sunlit)) in pixels.enumerate() {
                let is_shaded = entry(shape, eye + ray(nth) * depth, sun) < f32::INFINITY;
                *sunlit = if is_shaded { 0.0 } else { *sunlit };
            });
        }
    }

    /// Colours and ids, without depths.
    fn develop(&self, solids: &[Solid], background: Colour, look: &Look) -> Picture {
        let (width, height) = (self.width, self.depth.len() / self.width);
        let (mut colour, mut ids) =
            (vec![bytes(background.into()); width * height], vec![0; width * height]);
        let in_frames: Vec<_> = solids
            .iter()
            .map(|solid| {
                let (frame, unturn) = (UnitFrame::of(solid), solid.rotation.inverse());
                let to_ray = frame.from_world * self.lens.to_ray;
                (solid, frame.point(self.lens.eye), to_ray, unturn * self.sun, unturn * Vec3::Z)
            })
            .collect();
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let pixel = row * width + column;
            let Some(&(solid, eye, to_ray, sun, up)) = in_frames.get(self.nearest[pixel] as usize)
            else {
                continue;
            };
            let point =
                eye + to_ray * vec3(column as f32 + 0.5, row as f32 + 0.5, 1.0) * self.depth[pixel];
            let (normal, mut paint) = (normal(solid.shape, point), Vec3::from(solid.colour));
            if let Some(pattern) = look.pattern.as_ref().filter(|_| solid.part == Part::Table) {
                paint = paint.lerp(
                    pattern.colour.into(),
                    pattern.share((point * solid.size / 2.0).truncate()),
                );
            }
            let sky = 0.52 + 0.1 * normal.dot(up);
            let light = sky + 0.44 * normal.dot(sun).max(0.0) * self.sunlit[pixel];
            (colour[pixel], ids[pixel]) =
                (bytes(paint * Vec3::from(look.light) * light), solid.part.id());
        }
        Picture { width, height, colour, depth: Vec::new(), ids }
    }

    fn tint(&self, pane: &Solid, picture: &mut Picture) {
        let frame = UnitFrame::of(pane);
        let eye = frame.point(self.lens.eye);
        for (pixels, ray) in self.rows(self.lens.cover(pane.corners()), &frame) {
            for (nth, pixel) in pixels.enumerate() {
                if entry(pane.shape, eye, ray(nth)) < self.depth[pixel] {
                    let behind = Vec3::from(picture.colour[pixel].map(f32::from)) / 255.0;
                    picture.colour[pixel] = bytes(behind.lerp(pane.colour.into(), ROOF_OPACITY));
                }
            }
        }
    }
}

fn bytes(colour: Vec3) -> [u8; 3] {
    (colour * 255.0 + 0.5).to_array().map(|channel| channel as u8)
}
