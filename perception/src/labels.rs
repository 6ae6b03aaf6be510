//! What the networks train on: pictures of scenes under random looks, labelled by the simulator.

use std::f32::consts::PI;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use valuespace_env::geometry::{BLOCK_SIZE, DRAWER_TRAVEL, REACH, heading};
use valuespace_env::look::{self, scatter};
use valuespace_env::pixels::{self, Frame};
use valuespace_env::placement::random_point;
use valuespace_env::shift::any_colour;
use valuespace_env::{Object, PALETTE, Part, Picture, Quat, Scene, Shape, Vec2, Vec3};
use valuespace_gym::Rng;

use crate::networks::{CELL, Lesson, Net, object::MEASURES};
use crate::view::{CameraImage, FIRST_HEIGHT, Gaze, TILT_FACTOR, UNIT, quadrupled, shifts_of};
use valuespace_env::bearings::face;

/// For each view of each scene.
const OBJECT_CROPS: usize = 7;
const DRAWER_CROPS: usize = 2;
/// An object counts as there if it shows within this many metres of a crop's middle.
const CAPTURE: f32 = 0.03;

/// One batch for each of [`Net::ALL`], from `count` of the scenes.
pub fn lessons(scenes: &[Scene], count: usize, rng: &mut Rng) -> anyhow::Result<[Lesson; 4]> {
    let [mut objects, mut survey, mut finder, mut drawer] = <[Lesson; 4]>::default();
    for _ in 0..count {
        let scene = &disguised(scenes[rng.random_range(0..scenes.len())].clone(), rng);
        let pictures = pixels::photograph(scene);
        let observation = pixels::observe(scene, &pictures, 0);
        let lens = pixels::true_cameras(scene)[0].lens(Vec2::splat(pixels::SIDES[0] as f32));
        let shifts = shifts_of(&lens, &scene.hand);
        // As wrong as the survey is, so that the other networks allow for that.
        let believed = shifts.map(|shift| shift + scatter(0.12, rng).truncate());
        let views = CameraImage::both(&Frame::read(&observation)?, believed);

        survey.inputs.images.extend(views[0].whole().images);
        survey.measures.add(shifts.map(|shift| shift.to_array()).as_flattened(), 1.0);
        survey.measures.add(&[scene.furniture.drawer().travel / DRAWER_TRAVEL], 1.0);
        for (view, picture) in views.into_iter().zip(&pictures) {
            let shot = Shot::new(scene, view, picture);
            shot.teach_finder(&mut finder, rng);
            (0..OBJECT_CROPS).for_each(|_| shot.teach_object(&mut objects, rng));
            for _ in 0..DRAWER_CROPS {
                let error = scatter([0.004, 0.02, 0.06][rng.random_range(0..3)], rng).x;
                let guess = (scene.furniture.drawer().travel + error).clamp(0.0, DRAWER_TRAVEL);
                if view.show_drawer(guess, &mut drawer.inputs) {
                    drawer.measures.add(&[(scene.furniture.drawer().travel - guess) / UNIT], 1.0);
                }
            }
        }
    }
    Ok([objects, survey, finder, drawer])
}

fn disguised(mut scene: Scene, rng: &mut Rng) -> Scene {
    let mut palette = PALETTE.map(|(_, colour)| colour);
    palette.shuffle(rng);
    for (index, object) in scene.objects.iter_mut().enumerate() {
        if rng.random_bool(0.4) {
            object.colour = any_colour(rng);
        } else if index < scene.block_count {
            object.colour = palette[index];
        }
        // Or the network would learn where things usually lie, instead of measuring their height.
        let is_free = object.finger_force == [0.0; 2];
        if is_free && rng.random_bool(0.15) {
            object.position.z += rng.random_range(0.0..0.02);
        }
        // The skills seldom leave a block leaning, but must notice when they do.
        if is_free && index < scene.block_count && rng.random_bool(0.25) {
            let (bottom, axis) = (object.bottom(), heading(rng.random_range(-PI..PI)).extend(0.0));
            object.rotation =
                Quat::from_axis_angle(axis, rng.random_range(0.1..0.8)) * object.rotation;
            object.position.z += bottom - object.bottom();
        }
    }
    look::vary_for_training(&mut scene, rng);
    scene
}

/// One view of a scene, with the truth about it.
struct Shot<'a> {
    scene: &'a Scene,
    view: CameraImage<'a>,
    picture: &'a Picture,
    /// The objects of which enough shows to tell where they are.
    visible: Vec<&'a Object>,
}

impl<'a> Shot<'a> {
    fn new(scene: &'a Scene, view: CameraImage<'a>, picture: &'a Picture) -> Self {
        let mut counts = [0; 256];
        picture.ids.iter().for_each(|&id| counts[usize::from(id)] += 1);
        let is_visible = |(index, object): &(usize, &Object)| {
            let shown = counts[usize::from(Part::Object(*index).id())] as f32;
            shown >= (0.2 * width_in_pixels(&view, object).powi(2)).max(3.0)
        };
        let visible = scene.objects.iter().enumerate().filter(is_visible).map(|it| it.1).collect();
        Self { scene, view, picture, visible }
    }

    fn teach_finder(&self, lesson: &mut Lesson, rng: &mut Rng) {
        let side = Net::Finder.design().side;
        let centres =
            self.visible.iter().filter_map(|&it| Some((self.view.pixel(it.position)?, it)));
        let centres: Vec<_> = centres.collect();
        let anywhere = Vec2::from([(); 2].map(|()| rng.random_range(0.0..self.view.side as f32)));
        let middle =
            centres.choose(rng).filter(|_| rng.random_bool(0.6)).map_or(anywhere, |it| it.0);
        let corner = middle + scatter(side as f32 / 2.0, rng).truncate() - side as f32 / 2.0;
        let corner = corner.clamp(Vec2::ZERO, Vec2::splat((self.view.side - side) as f32)).floor();
        lesson
            .inputs
            .images
            .extend(self.view.window(corner.x as usize, corner.y as usize, side).images);
        for cell in 0..(side / CELL).pow(2) {
            let place = Vec2::new((cell % (side / CELL)) as f32, (cell / (side / CELL)) as f32);
            let offsets = centres
                .iter()
                .map(|&(at, object)| ((at - corner) / CELL as f32 - place - 0.5, object));
            let nearest = offsets.min_by(|a, b| a.0.length().total_cmp(&b.0.length()));
            let (offset, reach) = nearest.map_or((Vec2::splat(99.0), 0.0), |(offset, object)| {
                (offset, (0.4 * width_in_pixels(&self.view, object) / CELL as f32).max(0.9))
            });
            // Cells beside the centre's may answer either way. Misses cost more than false alarms.
            let distance = offset.abs().max_element();
            let (is_centre, is_near) = (distance <= 0.5, distance <= reach);
            lesson
                .flags
                .add(&[is_centre.into()], if is_centre { 40.0 } else { 8.0 * f32::from(!is_near) });
            lesson.measures.add(&offset.to_array(), 4.0 * f32::from(is_near));
        }
    }

    /// A place to look at as the tracker would, with any object that it would expect there.
    fn guess(&self, rng: &mut Rng) -> Option<(Gaze, Option<&'a Object>)> {
        let (objects, hand) = (&self.scene.objects, self.scene.hand.position);
        let candidates =
            (0..if self.view.is_wrist { 3 } else { 1 }).filter_map(|_| objects.choose(rng));
        let object = candidates.min_by_key(|it| it.position.distance(hand).to_bits())?;
        let (error, is_expected) = match rng.random_range(0..22) {
            // Around a tracked object, by up to this many metres.
            0..4 => (0.003, true),
            4..8 => (0.012, true),
            8..11 => (CAPTURE, true),
            11..13 => (0.08, true),
            // Around one that the finder has just found.
            13..16 => (0.02, false),
            16 => (0.08, false),
            // False alarms: by the hand, anywhere, and on the robot or the furniture.
            17 => return Some((self.view.gaze(hand + scatter(0.08, rng))?, None)),
            18 => {
                return Some((
                    self.view.gaze(random_point(REACH, 0.0, rng).extend(FIRST_HEIGHT))?,
                    None,
                ));
            }
            19 | 20 => return Some((self.view.gaze(self.decoy(rng)?)?, None)),
            // At any object, which need not be the one expected.
            _ => {
                return Some((
                    self.view.gaze(objects.choose(rng)?.position + scatter(0.01, rng))?,
                    Some(object),
                ));
            }
        };
        // A new object is first taken to lie on the table.
        let is_grounded = rng.random_bool(if is_expected { 0.1 } else { 0.6 });
        let rise = if is_grounded {
            FIRST_HEIGHT - object.position.z
        } else {
            scatter([0.005, 0.02, 0.07][rng.random_range(0..3)], rng).x
        };
        let point = self.view.gaze(object.position)?.place(scatter(error, rng).with_z(rise));
        Some((self.view.gaze(point)?, is_expected.then_some(object)))
    }

    /// Where an object would lie if a piece of the robot or the furniture were mistaken for one.
    fn decoy(&self, rng: &mut Rng) -> Option<Vec3> {
        let ids = &self.picture.ids;
        let is_fixture =
            |&pixel: &usize| (Part::Cabinet.id()..=Part::Robot.id()).contains(&ids[pixel]);
        let pixel = (0..30).map(|_| rng.random_range(0..ids.len())).find(is_fixture)?;
        Some(self.view.grounded(
            Vec2::new((pixel % self.view.side) as f32, (pixel / self.view.side) as f32) + 0.5,
        ))
    }

    /// The labels are added in the order of [`object`](crate::networks::object).
    fn teach_object(&self, Lesson { inputs, flags, measures }: &mut Lesson, rng: &mut Rng) {
        let Some((gaze, expected)) = (0..8).find_map(|_| self.guess(rng)) else { return };
        let cue = expected
            .map(|it| Vec3::from(it.colour) + scatter(0.25, rng) * rng.random::<f32>().powi(2));
        self.view.show_object(&gaze, cue, inputs);
        let miss = |object: &Object| gaze.offset(object.position).truncate().abs().max_element();
        let found = (self.visible.iter().copied())
            .filter(|&it| {
                expected.is_none_or(|expected| std::ptr::eq(it, expected)) && miss(it) <= CAPTURE
            })
            .min_by(|a, b| miss(a).total_cmp(&miss(b)));
        let is_empty = found.is_none()
            && expected.is_none_or(|it| miss(it) > CAPTURE)
            && !self.is_hidden(&gaze);
        flags.add(&[found.is_some(), is_empty].map(f32::from), 1.0);
        let is_block = |it: &Object| {
            it.shape == Shape::Box && (it.size - BLOCK_SIZE).abs().max_element() < 0.003
        };
        flags.add(&[found.is_some_and(is_block).into()], found.is_some().into());
        let Some(object) = found else { return measures.add(&[0.0; MEASURES], 0.0) };
        measures.add(&(gaze.offset(object.position) / UNIT).to_array(), 2.0);
        let is_cube = object.shape == Shape::Box && object.size.x == object.size.y;
        let turn = (gaze.quadrupled() * Vec2::new(1.0, -1.0)).rotate(quadrupled(face(object)));
        measures.add(&turn.to_array(), is_cube.into());
        measures.add(&(4.0 * Vec3::from(object.colour) - 2.0).to_array(), 1.0);
        measures
            .add(&[object.radius(), object.extent().z].map(|half| 2.0 * half / UNIT - 2.0), 0.5);
        measures.add(&[TILT_FACTOR * object.tilt()], is_cube.into());
    }

    /// Whether something stands well in front of the point.
    fn is_hidden(&self, gaze: &Gaze) -> bool {
        let depth = self.view.lens.project(gaze.point).z;
        self.view.pixel(gaze.point).is_none_or(|at| {
            self.picture.depth[at.y as usize * self.view.side + at.x as usize] < depth - 0.04
        })
    }
}

fn width_in_pixels(view: &CameraImage, object: &Object) -> f32 {
    let side = view.gaze(object.position).map_or(Vec3::X, |gaze| gaze.right) * object.size.x;
    let ends = [-0.5, 0.5]
        .map(|half| view.lens.pixel(object.position + half * side).unwrap_or(Vec2::ZERO));
    ends[0].distance(ends[1])
}
