//! Ways in which a scene can differ from those that agents train in.

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::{Context, Result};
use rand::RngExt;
use rapier3d::glamx::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use valuespace_gym::Rng;

use crate::appearance::Colour;
use crate::condition::Condition;
use crate::facts::is_in;
use crate::geometry::{BLOCK_SIZE, REACH, WIDE_AREA, WORK_AREA, heading, random_point};
use crate::piece::{Kind, Piece};
use crate::robot::{Hand, MAX_OPENING};
use crate::scene::{Object, Scene, Shape};
use crate::world::World;

/// The most distractors that each of these shifts takes.
const IN_DRAWER: usize = 2;
const BESIDE: usize = 2;
const MOVING: usize = 4;
/// Metres per second.
const CRUISE_SPEED: f32 = 0.05;
const TRIES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shift {
    /// Distractors are posts, plates, bars and large balls, in any colour.
    OddDistractors,
    /// Blocks are cuboids or cylinders up to 10% off in each side, in any colour.
    OddBlocks,
    /// Blocks have half to three times the mass, and a friction of 0.3 to 1.
    Physics,
    /// Two distractors lie in the first drawer.
    InDrawer,
    /// A distractor stands 2 to 10 mm from each of the goal's first two blocks.
    Beside,
    /// Four distractors roam the counter.
    Moving,
    /// The hand starts anywhere that it can reach, with any opening.
    HandStart,
    /// The table has a colour and a pattern that training never shows.
    Table,
    /// The sun is lower than in training, and dimmer, brighter, warmer or colder.
    Light,
    /// The fixed camera's eye and target are each up to 3 cm off along each axis.
    Camera,
}

impl Shift {
    /// Those that change what is in a scene.
    pub const PHYSICAL: [Self; 7] = [
        Self::OddDistractors,
        Self::OddBlocks,
        Self::Physics,
        Self::InDrawer,
        Self::Beside,
        Self::Moving,
        Self::HandStart,
    ];
    /// Those that only a camera can tell.
    pub const VISUAL: [Self; 3] = [Self::Table, Self::Light, Self::Camera];
    pub const ALL: [Self; 10] = {
        let ([a, b, c, d, e, f, g], [h, i, j]) = (Self::PHYSICAL, Self::VISUAL);
        [a, b, c, d, e, f, g, h, i, j]
    };

    pub fn name(self) -> &'static str {
        [
            "odd-distractors",
            "odd-blocks",
            "physics",
            "in-drawer",
            "beside",
            "moving",
            "hand-start",
            "table",
            "light",
            "camera",
        ][self as usize]
    }

    /// The random distractors that it sets aside for itself.
    fn distractors(self) -> usize {
        match self {
            Self::InDrawer => IN_DRAWER,
            Self::Beside => BESIDE,
            Self::Moving => MOVING,
            _ => 0,
        }
    }
}

pub(crate) fn distractors_needed(shifts: &[Shift]) -> usize {
    let set_aside: usize = shifts.iter().map(|shift| shift.distractors()).sum();
    set_aside.max(shifts.contains(&Shift::OddDistractors).into())
}

/// Changes an object's shape, colour and physics.
pub(crate) fn before_placement(
    object: &mut Object,
    is_block: bool,
    shifts: &[Shift],
    rng: &mut Rng,
) {
    let odd = if is_block { Shift::OddBlocks } else { Shift::OddDistractors };
    if shifts.contains(&odd) {
        (object.shape, object.size) =
            if is_block { odd_block(object.size, rng) } else { odd_distractor(rng) };
        object.colour = any_colour(rng);
    }
    if is_block && shifts.contains(&Shift::Physics) {
        object.mass *= 0.5 * libm::powf(6.0, rng.random());
        object.friction = rng.random_range(0.3..1.0);
    }
}

pub fn any_colour(rng: &mut Rng) -> Colour {
    rng.random()
}

fn odd_block(size: Vec3, rng: &mut Rng) -> (Shape, Vec3) {
    let size = size * Vec3::from([(); 3].map(|()| rng.random_range(0.9..1.1)));
    if rng.random_bool(1.0 / 3.0) {
        (Shape::Cylinder, size.with_y(size.x))
    } else {
        (Shape::Box, size)
    }
}

fn odd_distractor(rng: &mut Rng) -> (Shape, Vec3) {
    let (shape, size) = [
        (Shape::Cylinder, vec3(0.03, 0.03, 0.085)),
        (Shape::Cylinder, vec3(0.07, 0.07, 0.012)),
        (Shape::Box, vec3(0.075, 0.02, 0.02)),
        (Shape::Ball, Vec3::splat(0.06)),
    ][rng.random_range(0..4)];
    (shape, size * rng.random_range(0.85..1.15))
}

/// Moves the hand, and the last of the distractors.
pub(crate) fn after_placement(
    scene: &mut Scene,
    goal: &[Condition],
    shifts: &[Shift],
    rng: &mut Rng,
) -> Result<()> {
    let mut spare = (scene.block_count..scene.objects.len()).rev();
    let mut take = |shift: Shift| {
        let count = if shifts.contains(&shift) { shift.distractors() } else { 0 };
        spare.by_ref().take(count).collect::<Vec<_>>()
    };
    let mut targets: Vec<usize> = goal.iter().flat_map(Condition::blocks).collect();
    targets.dedup();
    for (distractor, target) in take(Shift::Beside).into_iter().zip(targets) {
        retry(scene, rng, |scene, rng| put_beside(scene, distractor, target, rng))?;
    }
    for distractor in take(Shift::InDrawer) {
        let drawer = scene.furniture.of_kind(Kind::Drawer).next();
        let drawer = scene.furniture[drawer.context("the shift `in-drawer` needs a drawer")?];
        retry(scene, rng, |scene, rng| {
            let (tray, yaw) = (drawer.inside(), rng.random_range(-PI..PI));
            let base = drawer.to_table(random_point(tray, 0.0, rng).extend(tray.min.z));
            shrink_for(&mut scene.objects[distractor], Some(drawer));
            scene.objects[distractor].stand_on(base, yaw);
            true
        })?;
    }
    for distractor in take(Shift::Moving) {
        scene.objects[distractor].cruise = heading(rng.random_range(-PI..PI)) * CRUISE_SPEED;
    }
    if shifts.contains(&Shift::HandStart) && scene.hand.finger_force == [0.0; 2] {
        retry(scene, rng, |scene, rng| {
            scene.hand = random_hand(rng);
            true
        })?;
    }
    Ok(())
}

/// Any pose within reach, which may be inside something.
pub fn random_hand(rng: &mut Rng) -> Hand {
    let position = random_point(REACH, 0.0, rng).extend(rng.random_range(REACH.min.z..REACH.max.z));
    Hand::at_rest(position, rng.random_range(-PI..PI), rng.random_range(0.0..MAX_OPENING))
}

/// Tries a random `change` on copies of the scene, until it returns true and nothing overlaps.
pub fn retry(
    scene: &mut Scene,
    rng: &mut Rng,
    change: impl Fn(&mut Scene, &mut Rng) -> bool,
) -> Result<()> {
    let attempt = |_| {
        let mut changed = scene.clone();
        (change(&mut changed, rng) && World::new(changed.clone()).is_untangled()).then_some(changed)
    };
    *scene = (0..TRIES).find_map(attempt).context("the scene has no room for its shifts")?;
    Ok(())
}

fn put_beside(scene: &mut Scene, distractor: usize, target: usize, rng: &mut Rng) -> bool {
    let (block, side) = (scene.objects[target].clone(), rng.random_range(0..4));
    let container = scene.furniture.iter().copied().find(|piece| is_in(&block, piece));
    let (yaw, object) = (block.yaw() + side as f32 * FRAC_PI_2, &mut scene.objects[distractor]);
    shrink_for(object, container);
    let distance = (block.size[side % 2] + object.size.x) / 2.0 + rng.random_range(0.002..0.01);
    let floor = container.map_or(0.0, |piece| piece.inside().min.z);
    let base = (block.position.truncate() + heading(yaw) * distance).extend(floor);
    object.stand_on(base, yaw);
    let area = if scene.furniture.is_standard() { WORK_AREA } else { WIDE_AREA };
    container.map_or(area.depth(base.truncate()), |piece| piece.depth(base)) > 0.0
}

/// What stood above the rim would jam a drawer.
fn shrink_for(object: &mut Object, container: Option<Piece>) {
    if container.is_some_and(|piece| piece.kind == Kind::Drawer) {
        object.size *= (1.1 * BLOCK_SIZE / object.size.z).min(1.0);
    }
}
