//! The designed inputs of the built-in skills: geometry relative to the hand and to the skill's own
//! arguments. Their number does not depend on how many objects or pieces of furniture there are.

use valuespace_env::bearings::{doubled, face, relative, ring, squash};
use valuespace_env::facts::{
    CLOSED_TRAVEL, LIFT_HEIGHT, NEAR_DISTANCE, OPEN_TRAVEL, PRESS_FORCE, REST_SPEED, REST_SPIN,
    STACK_OFFSET,
};
use valuespace_env::geometry::{
    CABINET, DRAWER_TRAVEL, HANDLE, REACH, Slab, TRAY, WORK_AREA, heading,
};
use valuespace_env::observation::Percept;
use valuespace_env::{Drawer, Fact, Kind, Object, Piece, Vec2, Vec3};

use crate::free_spots::{ENOUGH_ROOM, others, spot_in, spot_on_counter};
use crate::height_map::HeightMap;
use crate::view::{SPEED, View};

/// The direction that a skill calls `x`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Frame {
    Table,
    /// Along the fingers' slide.
    Hand,
    /// From the first block to the second.
    Line,
    /// That of its piece of furniture.
    Piece,
}

/// A group of inputs. The *subject* is a skill's first block and the *partner* its second.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Feature {
    Hand,
    /// The skill's own drawer, or else the one nearest to the subject.
    Drawer,
    Handle,
    Button,
    Subject,
    Partner,
    /// The subject against the sides of a drawer, bin or region, and the nearest free spot in it.
    Inside,
    /// The subject against the work area.
    Counter,
    /// The subject against the counter's nearest free spot.
    CounterSpot,
    /// The lie of the land around the hand, relative to its height.
    AroundHand,
    AroundSubject,
    /// What stands beside each face and corner of the subject.
    GraspRoom,
    /// What stands on and beside the way from the subject to the partner.
    Path,
}

/// What a skill with this frame and these features sees, when it is to bring about `outcome`.
pub(crate) fn view(frame: Frame, features: &[Feature], percept: &Percept, outcome: Fact) -> View {
    let call = Call { percept, outcome };
    let mut seen = View::facing(match frame {
        Frame::Table => Vec2::X,
        Frame::Hand => heading(percept.hand.yaw),
        Frame::Line => {
            (call.block(1).position - call.block(0).position).truncate().normalize_or(Vec2::X)
        }
        Frame::Piece => call.piece().axis,
    });
    seen.inputs.reserve(128);
    let height_map = HeightMap::new(percept, call.subject_index().as_slice());
    for feature in features {
        let view = &mut seen;
        match feature {
            Feature::Hand => view.add_hand(percept, call.subject_index()),
            Feature::Drawer => call.drawer(view),
            Feature::Handle => call.handle(view),
            Feature::Button => call.button(view),
            Feature::Subject => call.subject(view),
            Feature::Partner => call.partner(view),
            Feature::Inside => call.inside(view),
            Feature::Counter => call.counter(view),
            Feature::CounterSpot => call.counter_spot(view),
            Feature::AroundHand => around(percept.hand.position, &height_map, view),
            Feature::AroundSubject => call.around_subject(&height_map, view),
            Feature::GraspRoom => call.grasp_room(&height_map, view),
            Feature::Path => call.path(view),
        }
    }
    seen
}

#[derive(Clone, Copy)]
struct Call<'a> {
    percept: &'a Percept,
    outcome: Fact,
}

impl<'a> Call<'a> {
    fn block(self, argument: usize) -> &'a Object {
        &self.percept.objects[self.outcome.arguments[argument]]
    }

    fn subject_index(self) -> Option<usize> {
        self.outcome.blocks().first().copied()
    }

    fn piece(self) -> &'a Piece {
        &self.percept.furniture[self.outcome.arguments[self.outcome.predicate.arity()]]
    }

    /// The objects other than the subject.
    fn bystanders(self) -> impl Iterator<Item = &'a Object> {
        others(&self.percept.objects, self.subject_index())
    }

    /// The drawer or bin that `point` is deepest in, or nearest to.
    fn container_at(self, point: Vec3) -> Option<&'a Piece> {
        let walled =
            self.percept.furniture.iter().filter(|it| matches!(it.kind, Kind::Drawer | Kind::Bin));
        walled.max_by(|a, b| a.depth(point).total_cmp(&b.depth(point)))
    }

    fn drawer(self, view: &mut View) {
        let piece = match self.outcome.piece() {
            Some(_) => Some(self.piece()),
            None => self.container_at(self.block(0).position),
        };
        // A bin is like a drawer that is always open.
        let open = Drawer { travel: DRAWER_TRAVEL, speed: 0.0 };
        let drawer = piece.filter(|it| it.kind == Kind::Drawer).map_or(open, |it| it.drawer);
        view.add([
            2.0 * drawer.travel / DRAWER_TRAVEL - 1.0,
            squash(drawer.travel - OPEN_TRAVEL, 0.005),
            squash(drawer.travel - CLOSED_TRAVEL, 0.003),
            drawer.speed / SPEED,
        ]);
    }

    fn handle(self, view: &mut View) {
        let (Percept { hand, furniture, objects }, piece) = (self.percept, self.piece());
        view.add_offset(piece.contact_point() - hand.position);
        // What could jam the drawer: its lock, something tall in it, or anything in its way.
        let tallest_over = |area: Slab| {
            let standing = objects.iter().filter(|object| {
                area.depth(piece.to_local(object.position)) > 0.0
                    && object.bottom() < TRAY.max.z + 0.005
            });
            standing.map(Object::top).fold(0.0, f32::max)
        };
        let tray = piece.inside();
        let way = Slab {
            min: HANDLE[0].slid(DRAWER_TRAVEL).min.with_x(tray.min.x),
            max: tray.max.with_y(tray.min.y),
        };
        let lock = 2.0 * f32::from(furniture.is_locked(self.outcome.arguments[0]));
        let sticking_out = squash((tallest_over(tray) - TRAY.max.z).max(0.0), 0.005);
        view.add([sticking_out.max(lock), squash(tallest_over(way), 0.02)]);
    }

    fn button(self, view: &mut View) {
        view.add_offset(self.piece().contact_point() - self.percept.hand.position);
        view.add([2.0 * f32::from(self.piece().is_pressed) - 1.0]);
    }

    /// How a block lies, and what could keep it from being used.
    fn condition(self, argument: usize, view: &mut View) {
        let block = self.block(argument);
        let (position, bottom) = (block.position, block.bottom());
        view.add([bottom * 10.0, squash(bottom, 0.004), squash(block.tilt(), 0.15)]);
        view.add([
            squash(block.velocity.length(), REST_SPEED),
            squash(block.spin.length(), REST_SPIN),
        ]);
        view.add(block.finger_force.map(|force| squash(force, PRESS_FORCE)));
        let furniture = &self.percept.furniture;
        let roofs = furniture
            .of_kind(Kind::Drawer)
            .map(|it| CABINET[0].depth(furniture[it].to_local(position)));
        let depths =
            [self.container_at(position).map(|it| it.depth(position)), roofs.reduce(f32::max)];
        view.add(depths.map(|depth| squash(depth.unwrap_or(-1.0).max(-0.03), 0.02)));
        let cover = |other: &Object| {
            let is_resting_above = (other.bottom() - block.top()).abs() < 0.01;
            if is_resting_above {
                (1.0 - other.distance_to(block) / block.size.x).max(0.0)
            } else {
                0.0
            }
        };
        view.add([2.0 * self.bystanders().map(cover).fold(0.0, f32::max)]);
    }

    fn subject(self, view: &mut View) {
        let (block, hand) = (self.block(0), &self.percept.hand);
        view.add_offset(block.position - hand.position);
        self.condition(0, view);
        view.add(doubled(doubled(relative(face(block), heading(hand.yaw)))).to_array());
        view.add([squash(block.bottom() - LIFT_HEIGHT, 0.005)]);
    }

    /// The middle of the subject's underside.
    fn base(self) -> Vec3 {
        self.block(0).position.with_z(self.block(0).bottom())
    }

    fn partner(self, view: &mut View) {
        let (block, partner) = (self.block(0), self.block(1));
        view.add_offset(partner.position.with_z(partner.top()) - self.base());
        self.condition(1, view);
        view.add(
            [NEAR_DISTANCE, STACK_OFFSET]
                .map(|limit| squash(block.distance_to(partner) - limit, 0.004)),
        );
        view.add([squash((block.bottom() - partner.top()).abs(), 0.004)]);
        view.add(doubled(doubled(relative(face(block), view.forward))).to_array());
    }

    fn inside(self, view: &mut View) {
        let (block, piece) = (self.block(0), self.piece());
        let (spot, room) = spot_in(piece, &self.percept.objects, self.outcome.arguments[0]);
        view.add_offset(spot - self.base());
        view.add([room / ENOUGH_ROOM]);
        let (local, Slab { min, max }) = (piece.to_local(block.position), piece.inside());
        // A block keeps clear of a wall, but may hang over a region's edge.
        let (margin, scale) = if piece.kind == Kind::Region { (0.0, 0.01) } else { (0.04, 0.02) };
        for gap in [local - min.truncate(), max.truncate() - local] {
            view.add(gap.to_array().map(|gap| squash(gap - margin, scale)));
        }
        view.add([
            squash((block.bottom() - min.z).abs(), 0.004),
            squash(block.top() - max.z, 0.005),
        ]);
    }

    fn counter(self, view: &mut View) {
        let position = self.block(0).position;
        let inwards = view.in_frame(position.clamp(WORK_AREA.min, WORK_AREA.max) - position);
        view.add([inwards.x, inwards.y].map(|part| squash(part, 0.04)));
        view.add((view.in_frame(WORK_AREA.centre() - position).truncate() * 2.0).to_array());
        view.add([squash(REACH.depth(position.truncate()), 0.03)]);
    }

    fn counter_spot(self, view: &mut View) {
        let Percept { furniture, objects, .. } = self.percept;
        view.add_offset(
            spot_on_counter(furniture, objects, self.outcome.arguments[0]) - self.base(),
        );
    }

    fn around_subject(self, height_map: &HeightMap, view: &mut View) {
        let position = self.block(0).position;
        around(position, height_map, view);
        let heights = height_map.heights(ring(position.truncate(), view.forward * 0.045));
        view.add(heights.map(|height| 2.0 * squash(height, 0.05)));
    }

    fn grasp_room(self, height_map: &HeightMap, view: &mut View) {
        let (block, face) = (self.block(0), face(self.block(0)));
        let nearest = [face, face.perp(), -face, -face.perp()]
            .into_iter()
            .max_by(|a, b| a.dot(view.forward).total_cmp(&b.dot(view.forward)))
            .unwrap_or(face);
        let heights = height_map
            .heights(ring(block.position.truncate(), nearest * (block.size.x / 2.0 + 0.012)));
        view.add(heights.map(|height| 2.0 * squash((height - block.bottom()).max(0.0), 0.04)));
    }

    fn path(self, view: &mut View) {
        let height_map = HeightMap::new(self.percept, self.outcome.blocks());
        for ahead in [-0.05, 0.0, 0.05, 0.1, 0.16] {
            let probes = [-0.075, -0.025, 0.025, 0.075].map(|aside| {
                self.block(0).position.truncate() + view.forward.rotate(Vec2::new(ahead, aside))
            });
            view.add(height_map.heights(probes).map(|height| 2.0 * squash(height, 0.05)));
        }
    }
}

/// How far the land rises towards `point`, under it and on two rings around it.
fn around(point: Vec3, height_map: &HeightMap, view: &mut View) {
    let rise = |height: f32| {
        let nearness = squash(height - point.z + 0.03, 0.03) + 1.0;
        nearness * squash(height, 0.005)
    };
    view.add(height_map.heights([point.truncate()]).map(rise));
    for radius in [0.04, 0.09] {
        view.add(height_map.heights(ring(point.truncate(), view.forward * radius)).map(rise));
    }
}
