//! Turns start facts into poses, with nothing overlapping.

use std::f32::consts::PI;

use anyhow::{Context, Result, bail};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rapier3d::glamx::{Vec2, Vec3, vec3};
use valuespace_gym::Rng;

use crate::appearance::Look;
use crate::consistency::described_by;
use crate::facts::{Fact, LIFT_HEIGHT, NEAR_DISTANCE, Predicate};
use crate::fixture::lay_out;
use crate::furniture::Furniture;
pub use crate::geometry::random_point;
use crate::geometry::{DRAWER_TRAVEL, REACH, Slab, WIDE_AREA, WORK_AREA, heading};
use crate::item::Item;
use crate::piece::Piece;
use crate::robot::{GRIP_FORCE, Hand, MAX_OPENING};
use crate::scenario::Scenario;
use crate::scene::{Object, Scene, Shape};
use crate::shift;
use crate::situation::{DrawerPosition, Place, Situation};
use crate::world::World;

/// Tries at one object's spot, and at the whole layout. The fullest table needs far fewer.
const SPOT_TRIES: usize = 200;
const LAYOUT_TRIES: usize = 100;
/// Room for a finger between a stowed block and the drawer's walls.
const WALL_GAP: f32 = 0.012;
const DROP_HEIGHT: f32 = 0.08;

/// How objects are scattered.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// Where on the counter their centres lie.
    pub area: Slab,
    /// The least distance between the circles around two footprints.
    pub gap: f32,
}

impl Spread {
    /// The whole work area, with room for a finger between any two objects.
    pub const ROOMY: Self = Self { area: WORK_AREA, gap: 0.022 };
}

/// A scene of `scenario`'s objects in which the consistent facts `start` hold.
pub fn arrange(
    scenario: &Scenario,
    start: &[Fact],
    spread: Spread,
    rng: &mut Rng,
) -> Result<Scene> {
    let mut items = [&scenario.blocks[..], &scenario.props].concat();
    items.extend((0..scenario.distractors).map(|_| random_distractor(rng)));
    for (index, item) in items.iter_mut().enumerate() {
        shift::before_placement(
            &mut item.object,
            index < scenario.blocks.len(),
            &scenario.shifts,
            rng,
        );
    }
    let (mut layout, mut objects) = (None, None);
    for attempt in 0..LAYOUT_TRIES {
        // Furniture that is placed at random may leave no room.
        if attempt % 5 == 0 {
            let furniture = match &scenario.furniture {
                Some(fixtures) => lay_out(fixtures, &items, rng)?,
                None => Furniture::standard(Default::default()),
            };
            layout = Some(Layout::new(&items, scenario.blocks.len(), furniture, start, spread));
        }
        objects = layout.as_ref().and_then(|layout| layout.scatter(rng));
        if objects.is_some() {
            break;
        }
    }
    let (Layout { situation, furniture, .. }, objects) = layout
        .zip(objects)
        .context("the objects do not fit: use fewer or smaller ones, or fewer `near` facts")?;
    let above = random_point(WORK_AREA, 0.0, rng);
    let clearance = (objects.iter().map(Object::top).fold(LIFT_HEIGHT, f32::max) + 0.04)
        .min(REACH.max.z - 0.02);
    let hand = Hand::at_rest(
        above.extend(clearance + rng.random_range(0.0..0.02)),
        rng.random_range(-PI..PI),
        MAX_OPENING,
    );
    let mut scene = Scene {
        hand,
        furniture,
        objects,
        block_count: scenario.blocks.len(),
        table_colour: scenario.table_colour,
        look: Look::PLAIN,
    };
    if let Some(held) = situation.places().iter().position(|&place| place == Place::Hand) {
        put_in_hand(&mut scene, held, Vec3::ZERO);
    }

    if let Some(fact) = start.iter().find(|fact| !fact.holds(&scene)) {
        bail!(
            "the start fact `{}` cannot hold with these sizes and positions",
            fact.named(&scenario.cast())
        );
    }
    Ok(scene)
}

/// The first of a scenario's blocks and props whose `position` puts it inside the furniture or an
/// earlier one. Objects without a position are kept clear of everything.
pub(crate) fn first_misplaced(scenario: &Scenario) -> Option<usize> {
    let items = [&scenario.blocks[..], &scenario.props].concat();
    let mut furniture = scenario.cast().furniture;
    // Pieces that are placed at random keep clear of these objects in turn.
    for (piece, fixture) in furniture.iter_mut().zip(scenario.furniture.iter().flatten()) {
        piece.position = fixture.position.unwrap_or(Vec2::splat(3.0));
    }
    let layout =
        Layout::new(&items, scenario.blocks.len(), furniture, &scenario.start, Spread::ROOMY);
    let hand = Hand::at_rest(Vec3::Z, 0.0, 0.0);
    let mut scene = Scene {
        hand,
        furniture: layout.furniture.clone(),
        objects: Vec::new(),
        block_count: 0,
        table_colour: scenario.table_colour,
        look: Look::PLAIN,
    };
    items.iter().enumerate().position(|(index, item)| {
        let Some(position) = item.position else { return false };
        let mut object = item.object.clone();
        object.stand_on(position.extend(layout.floor_of(index)), item.yaw.unwrap_or(0.0));
        scene.objects.push(object);
        !World::new(scene.clone()).is_untangled()
    })
}

/// Starts `block` between the closed fingers, `offset` from their middle in the hand's own frame.
/// From then on only friction holds it.
pub fn put_in_hand(scene: &mut Scene, block: usize, offset: Vec3) {
    let (hand, block) = (&mut scene.hand, &mut scene.objects[block]);
    let offset = heading(hand.yaw).rotate(offset.truncate()).extend(offset.z - block.size.z / 2.0);
    block.stand_on(hand.position + offset, hand.yaw);
    *hand = Hand {
        grip_target: 0.0,
        finger_force: [GRIP_FORCE; 2],
        ..Hand::at_rest(hand.position, hand.yaw, block.size.x)
    };
    block.finger_force = hand.finger_force;
}

struct Layout<'a> {
    items: &'a [Item],
    start: &'a [Fact],
    situation: Situation,
    furniture: Furniture,
    spread: Spread,
}

impl<'a> Layout<'a> {
    fn new(
        items: &'a [Item],
        blocks: usize,
        mut furniture: Furniture,
        start: &'a [Fact],
        spread: Spread,
    ) -> Self {
        let situation = described_by(start, blocks, &furniture);
        for (piece, (_, state)) in furniture.iter_mut().zip(situation.pieces()) {
            piece.drawer.travel = DRAWER_TRAVEL * f32::from(state.position == DrawerPosition::Open);
            piece.is_pressed = state.is_pressed;
        }
        Self { items, start, situation, furniture, spread }
    }

    fn container_of(&self, index: usize) -> Option<&Piece> {
        self.place_of(index).container().map(|piece| &self.furniture[piece])
    }

    fn floor_of(&self, index: usize) -> f32 {
        self.container_of(index).map_or(0.0, |piece| piece.inside().min.z)
    }

    fn place_of(&self, index: usize) -> Place {
        self.situation.places().get(index).copied().unwrap_or(Place::Counter)
    }

    fn scatter(&self, rng: &mut Rng) -> Option<Vec<Object>> {
        let mut objects: Vec<Object> = self.items.iter().map(|item| item.object.clone()).collect();
        // Towers from the bottom up, and pinned objects first on each level.
        let mut order: Vec<usize> =
            (0..objects.len()).filter(|&index| self.place_of(index) != Place::Hand).collect();
        let level = |index| {
            if matches!(self.place_of(index), Place::On(_)) {
                self.situation.height(index)
            } else {
                None
            }
        };
        order.sort_by_key(|&index| (level(index), self.items[index].position.is_none()));
        for (done, &index) in order.iter().enumerate() {
            let base = (0..SPOT_TRIES)
                .find_map(|tries| self.try_spot(index, &objects, &order[..done], tries, rng))?;
            objects[index].stand_on(base, self.items[index].draw_yaw(rng));
        }
        Some(objects)
    }

    fn try_spot(
        &self,
        index: usize,
        objects: &[Object],
        placed: &[usize],
        tries: usize,
        rng: &mut Rng,
    ) -> Option<Vec3> {
        let radius = objects[index].radius();
        let is_partner = |other: usize| {
            [[index, other], [other, index]]
                .iter()
                .any(|pair| self.start.contains(&Predicate::Near.of(pair)))
        };
        if let Place::On(below) = self.place_of(index) {
            let below = &objects[usize::from(below)];
            let offset = heading(rng.random_range(-PI..PI)) * rng.random_range(0.0..0.003);
            return Some((below.position.truncate() + offset).extend(below.top()));
        }
        let (container, floor) = (self.container_of(index), self.floor_of(index));
        if let Some(pinned) = self.items[index].position {
            return Some(pinned.extend(floor));
        }
        // Where furniture leaves too little room, objects go further out, or into a piece's slots.
        let is_tight = tries >= SPOT_TRIES / 4 && !self.furniture.is_standard();
        let area = if is_tight { WIDE_AREA } else { self.spread.area };
        let spot = match (placed.iter().find(|&&other| is_partner(other)), container) {
            (Some(&partner), _) => {
                let offset = heading(rng.random_range(-PI..PI)) * (NEAR_DISTANCE - 0.006);
                objects[partner].position + offset.extend(0.0)
            }
            (None, Some(piece)) if is_tight => {
                piece.to_table(piece.slots().choose(rng)?.extend(0.0))
            }
            (None, Some(piece)) => {
                let margin = radius + WALL_GAP.min(self.spread.gap);
                piece.to_table(random_point(piece.inside(), margin, rng).extend(0.0))
            }
            (None, None) => random_point(area, 0.0, rng).extend(0.0),
        };
        let least_gap = if is_tight && container.is_some() { 0.0 } else { self.spread.gap };
        let suits = |&other: &usize| {
            let distance = (spot - objects[other].position).truncate().length();
            let gap = distance - radius - objects[other].radius();
            if is_partner(other) { gap > 0.0 && distance < NEAR_DISTANCE } else { gap >= least_gap }
        };
        let is_in_place = match container {
            Some(piece) => piece.depth(spot) >= 0.0 && piece.can_reach(piece.to_local(spot)),
            None => area.depth(spot.truncate()) >= 0.0 && self.furniture.room(spot, radius) >= 0.0,
        };
        (is_in_place && placed.iter().all(suits)).then_some(spot.with_z(floor))
    }
}

/// A random distractor, falling from just above the counter.
pub(crate) fn falling_distractor(scene: &Scene, rng: &mut Rng) -> Result<Object> {
    let mut object = on_free_spot(random_distractor(rng).object, scene, rng)?;
    // A body that starts still would start asleep.
    (object.position.z, object.velocity) = (object.position.z + DROP_HEIGHT, Vec3::NEG_Z * 0.01);
    Ok(object)
}

/// `object`, standing on the counter clear of the hand and of everything in `scene`.
pub fn on_free_spot(mut object: Object, scene: &Scene, rng: &mut Rng) -> Result<Object> {
    let is_free = |spot: &Vec2| {
        let clears =
            |centre: Vec3, radius| spot.distance(centre.truncate()) > radius + object.radius();
        clears(scene.hand.position, MAX_OPENING)
            && scene.furniture.room(spot.extend(0.0), object.radius()) >= 0.0
            && scene.objects.iter().all(|other| clears(other.position, other.radius()))
    };
    let area = |tries| if tries < SPOT_TRIES { WORK_AREA } else { WIDE_AREA };
    let spot = (0..2 * SPOT_TRIES)
        .map(|tries| random_point(area(tries), object.radius(), rng))
        .find(is_free)
        .context("there is no room on the counter for another object")?;
    object.stand_on(spot.extend(0.0), rng.random_range(-PI..PI));
    Ok(object)
}

pub fn random_distractor(rng: &mut Rng) -> Item {
    let shape = *[Shape::Box, Shape::Cylinder, Shape::Ball].choose(rng).expect("three choices");
    let [width, depth] = [(); 2].map(|()| rng.random_range(0.025..0.05));
    let height = rng.random_range(0.02..0.06);
    let size = match shape {
        Shape::Box => vec3(width, depth, height),
        Shape::Cylinder => vec3(width, width, height),
        Shape::Ball => Vec3::splat(width),
    };
    // Muted colours, so that no distractor is mistaken for a block.
    let colour = [(); 3].map(|()| rng.random_range(0.3..0.7));
    let object = Object { shape, size, mass: rng.random_range(0.1..0.25), ..Object::block(colour) };
    Item { name: String::new(), object, position: None, yaw: None }
}
