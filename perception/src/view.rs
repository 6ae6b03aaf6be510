//! One camera image with its geometry, and the crops that are cut from it.
//!
//! A crop is a small square in the world, so a block has the same size in it from near and far.

use valuespace_env::geometry::{CABINET, TRAY, TRAY_WALLS};
use valuespace_env::pixels::{Frame, SIDES, cameras};
use valuespace_env::robot::Hand;
use valuespace_env::{Lens, Mat3, ROOF_COLOUR, Vec2, Vec3};

use valuespace_env::bearings::doubled;

pub const CROP: usize = 24;
pub const OBJECT_EXTRAS: usize = 11;
pub const DRAWER_EXTRAS: usize = 5;
/// In metres: the side of an object's crop, and the unit of offsets and sizes in the networks.
const OBJECT_SPAN: f32 = 0.11;
pub const UNIT: f32 = 0.02;
/// The networks measure this many times the sine of a tilt.
pub const TILT_FACTOR: f32 = 4.0;
const DRAWER_SPAN: Vec2 = Vec2::new(0.4, 0.16);
/// The height at which a new object's centre is first looked for.
pub const FIRST_HEIGHT: f32 = 0.025;
/// A flatter line of sight says too little about where on it an object is.
const LEAST_SLOPE: f32 = 0.35;

/// Three places whose shifts in the fixed view say how far that camera is off, in units of 3 pixels.
const LANDMARKS: [Vec3; 3] =
    [Vec3::new(-0.3, -0.35, 0.02), Vec3::new(0.3, -0.35, 0.02), Vec3::new(0.0, 0.27, 0.05)];
const SHIFT_UNIT: f32 = 3.0;
pub type Shifts = [Vec2; 3];

fn nominal_lenses(hand: &Hand) -> [Lens; 2] {
    let cameras = cameras(hand);
    [0, 1].map(|view| cameras[view].lens(Vec2::splat(SIDES[view] as f32)))
}

fn landmarks(lens: &Lens) -> [Vec2; 3] {
    LANDMARKS.map(|place| lens.pixel(place).expect("the landmarks are in front of the camera"))
}

/// The shifts that a camera with this `lens` shows.
pub fn shifts_of(lens: &Lens, hand: &Hand) -> Shifts {
    let (expected, seen) = (landmarks(&nominal_lenses(hand)[0]), landmarks(lens));
    [0, 1, 2].map(|index| (seen[index] - expected[index]) / SHIFT_UNIT)
}

/// Both images with the light's colour taken out, from about −1 to 1.
pub fn balanced_images(frame: &Frame) -> [Vec<f32>; 2] {
    CameraImage::both(frame, Default::default()).map(|view| view.whole().images)
}

#[derive(Clone, Copy)]
pub struct CameraImage<'a> {
    image: &'a [f32],
    pub side: usize,
    /// Takes out the light's colour.
    gain: Vec3,
    pub lens: Lens,
    pub is_wrist: bool,
    hand: Vec3,
}

impl<'a> CameraImage<'a> {
    /// The fixed view, corrected by `shifts`, and the wrist view.
    pub fn both(frame: &Frame<'a>, shifts: Shifts) -> [Self; 2] {
        let [fixed, wrist] = nominal_lenses(&frame.hand);
        let expected = landmarks(&fixed);
        let [from, to] = [0.0, SHIFT_UNIT].map(|unit| {
            let [a, b, c] = [0, 1, 2].map(|it| (expected[it] + unit * shifts[it]).extend(1.0));
            Mat3::from_cols(a, b, c)
        });
        let view = |index: usize, lens, gain| Self {
            image: frame.images[index],
            side: SIDES[index],
            gain,
            lens,
            is_wrist: index == 1,
            hand: frame.hand.position,
        };
        let gain = view(0, fixed, Vec3::ONE).roof_gain();
        [view(0, fixed.warped(to * from.inverse()), gain), view(1, wrist, gain)]
    }

    /// The cabinet's roof serves as a grey card. The median passes over shadows and the gantry.
    fn roof_gain(&self) -> Vec3 {
        let spots = (-2..=2i8).flat_map(|x| {
            (-2..=2i8).map(move |y| Vec3::new(0.06 * f32::from(x), 0.035 * f32::from(y), 0.0))
        });
        let pixels = spots.filter_map(|spot| self.lens.pixel(CABINET[0].centre() + spot));
        let colours: Vec<Vec3> =
            pixels.map(|pixel| self.colour(pixel.x as usize, pixel.y as usize)).collect();
        let median = |channel: usize| {
            let mut values: Vec<f32> = colours.iter().map(|colour| colour[channel]).collect();
            *values.select_nth_unstable_by(colours.len() / 2, f32::total_cmp).1
        };
        Vec3::from(ROOF_COLOUR) / Vec3::from([0, 1, 2].map(median)).max(Vec3::splat(0.05))
    }

    fn colour(&self, column: usize, row: usize) -> Vec3 {
        Vec3::from_slice(&self.image[3 * (row * self.side + column)..])
    }

    fn balanced(&self, colour: Vec3) -> [f32; 3] {
        (2.0 * colour * self.gain - 1.0).to_array()
    }

    pub fn whole(&self) -> Inputs {
        self.window(0, 0, self.side)
    }

    /// A square of the image, not resampled.
    pub fn window(&self, left: usize, top: usize, side: usize) -> Inputs {
        let mut images = Vec::with_capacity(3 * side * side);
        for row in top..top + side {
            let line = self.image[3 * (row * self.side + left)..][..3 * side].as_chunks::<3>().0;
            images.extend(line.iter().flat_map(|&colour| self.balanced(colour.into())));
        }
        Inputs { images, extras: Vec::new() }
    }

    /// The pixel of `point`, if that is in the image.
    pub fn pixel(&self, point: Vec3) -> Option<Vec2> {
        self.lens
            .pixel(point)
            .filter(|at| at.min_element() >= 0.0 && at.max_element() < self.side as f32)
    }

    /// Where an object at this pixel is, if it lies on the table.
    pub fn grounded(&self, pixel: Vec2) -> Vec3 {
        let ray = self.lens.ray(pixel);
        self.lens.eye + ray * (FIRST_HEIGHT - self.lens.eye.z) / ray.z
    }

    /// Samples the parallelogram with this centre and these sides. It is grey beyond the image.
    fn crop(&self, centre: Vec3, across: Vec3, down: Vec3, images: &mut Vec<f32>) {
        let middle = self.lens.project(centre);
        let [across, down] =
            [across, down].map(|side| (self.lens.project(centre + side) - middle) / CROP as f32);
        let (corner, last) =
            (middle - (across + down) * (CROP - 1) as f32 / 2.0, (self.side - 1) as f32);
        for (row, column) in (0..CROP).flat_map(|row| (0..CROP).map(move |column| (row, column))) {
            let scaled = corner + across * column as f32 + down * row as f32;
            let at = scaled.truncate() / scaled.z - 0.5;
            if !(scaled.z > 0.0 && at.min_element() >= 0.0 && at.max_element() < last) {
                images.extend([0.0; 3]);
                continue;
            }
            let (x, y) = (at.x as usize, at.y as usize);
            let line = |y: usize| self.colour(x, y).lerp(self.colour(x + 1, y), at.x - x as f32);
            images.extend(self.balanced(line(y).lerp(line(y + 1), at.y - y as f32)));
        }
    }

    /// How this view would look at `point`, if it can.
    pub fn gaze(&self, point: Vec3) -> Option<Gaze> {
        let (ahead, distance) = (point - self.lens.eye).normalize_and_length();
        let right = ahead.cross(Vec3::Z).normalize_or(Vec3::X);
        let gaze =
            Gaze { eye: self.lens.eye, point, ahead, right, down: ahead.cross(right), distance };
        self.pixel(point).filter(|_| ahead.z < -LEAST_SLOPE && distance > 0.04).map(|_| gaze)
    }

    /// Adds the crop for an object. With a `colour`, the network looks for that one alone.
    pub fn show_object(&self, gaze: &Gaze, colour: Option<Vec3>, inputs: &mut Inputs) {
        self.crop(
            gaze.point,
            OBJECT_SPAN * gaze.right,
            OBJECT_SPAN * gaze.down,
            &mut inputs.images,
        );
        let hand = [gaze.right, gaze.down, gaze.ahead]
            .map(|axis| (10.0 * axis.dot(self.hand - gaze.point)).clamp(-1.5, 1.5));
        inputs.extras.extend([
            4.0 * gaze.ahead.z + 3.0,
            0.15 / gaze.distance,
            20.0 * gaze.point.z.min(0.2) - 1.0,
        ]);
        inputs.extras.extend([self.is_wrist, colour.is_some()].map(f32::from));
        inputs.extras.extend(colour.map_or(Vec3::ZERO, |colour| 4.0 * colour - 2.0).to_array());
        inputs.extras.extend(hand);
    }

    /// Adds the crop for the drawer's front, as it would be at `travel`, if that is in view.
    pub fn show_drawer(&self, travel: f32, inputs: &mut Inputs) -> bool {
        let centre = Vec3::new(0.0, TRAY_WALLS[0].min.y - travel - 0.01, TRAY.max.z);
        let is_in_view = self.pixel(centre).is_some();
        if is_in_view {
            self.crop(
                centre,
                DRAWER_SPAN.x * Vec3::X,
                -DRAWER_SPAN.y * Vec3::Y,
                &mut inputs.images,
            );
            let eye = if self.is_wrist { 6.0 * (self.lens.eye - centre) } else { Vec3::ZERO };
            inputs.extras.extend([eye.x, eye.y, eye.z, 10.0 * travel - 1.0, self.is_wrist.into()]);
        }
        is_in_view
    }
}

/// A line of sight to a point, with the axes of the crop there.
#[derive(Clone, Copy)]
pub struct Gaze {
    eye: Vec3,
    pub point: Vec3,
    pub ahead: Vec3,
    pub right: Vec3,
    pub down: Vec3,
    distance: f32,
}

impl Gaze {
    /// Where `place` shows in the crop, and how much higher than the point it is, in metres.
    pub fn offset(&self, place: Vec3) -> Vec3 {
        let ray = place - self.eye;
        let shown = ray * self.distance / ray.dot(self.ahead).max(1e-4);
        Vec3::new(shown.dot(self.right), shown.dot(self.down), place.z - self.point.z)
    }

    /// The inverse of [`offset`](Self::offset).
    pub fn place(&self, offset: Vec3) -> Vec3 {
        let ray = self.point + offset.x * self.right + offset.y * self.down - self.eye;
        self.eye + ray * (self.point.z + offset.z - self.eye.z) / ray.z.min(-1e-3)
    }

    /// Four times the angle of the crop's right, which turns a cube's yaw into the table's frame.
    pub fn quadrupled(&self) -> Vec2 {
        quadrupled(self.right.truncate())
    }
}

/// Four times the angle of a unit vector, which makes a cube's four faces the same.
pub fn quadrupled(direction: Vec2) -> Vec2 {
    doubled(doubled(direction))
}

/// A batch for one network.
#[derive(Default)]
pub struct Inputs {
    pub images: Vec<f32>,
    pub extras: Vec<f32>,
}
