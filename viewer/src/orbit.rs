use valuespace::env::geometry::{TABLE, heading};
use valuespace::env::{Camera, Vec2, Vec3};

/// Radians per point of dragging.
const TURN_RATE: f32 = 0.006;

/// A camera that circles a point of the table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Orbit {
    target: Vec3,
    azimuth: f32,
    elevation: f32,
    distance: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self {
            target: Vec3::new(0.0, -0.09, 0.06),
            azimuth: -1.28,
            elevation: 0.54,
            distance: 1.36,
        }
    }
}

impl Orbit {
    pub fn camera(self) -> Camera {
        let (rise, run) = self.elevation.sin_cos();
        let eye = self.target + (heading(self.azimuth) * run).extend(rise) * self.distance;
        Camera { eye, target: self.target, ..Camera::default() }
    }

    pub fn turn(&mut self, drag: Vec2) {
        self.azimuth -= drag.x * TURN_RATE;
        self.elevation = (self.elevation + drag.y * TURN_RATE).clamp(0.03, 1.5);
    }

    pub fn pan(&mut self, drag: Vec2) {
        let shift =
            heading(self.azimuth).rotate(Vec2::new(-drag.y, -drag.x)) * self.distance / 800.0;
        let spot =
            (self.target.truncate() + shift).clamp(TABLE.min.truncate(), TABLE.max.truncate());
        self.target = spot.extend(self.target.z);
    }

    pub fn zoom(&mut self, scroll: f32) {
        self.distance = (self.distance * (-0.002 * scroll).exp()).clamp(0.3, 4.0);
    }
}
