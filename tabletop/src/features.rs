//! Turns an observation into one skill's inputs: geometry relative to the hand and to the skill's
//! own blocks. Their number does not depend on how many objects there are.

use valuespace_env::facts::{
    CLOSED_TRAVEL, LIFT_HEIGHT, NEAR_DISTANCE, OPEN_TRAVEL, PRESS_FORCE, REST_SPEED, REST_SPIN,
    STACK_OFFSET,
};
use valuespace_env::geometry::{
    CABINET, DRAWER_TRAVEL, HANDLE, REACH, Slab, TRAY, WORK_AREA, heading,
};
use valuespace_env::observation::Sight;
use valuespace_env::robot::{Command, GRIP_FORCE, MAX_OPENING};
use valuespace_env::{Object, Vec2, Vec3};

use crate::height_map::{ENOUGH_ROOM, HeightMap, counter_spot, others, tray_spot};
use valuespace_env::bearings::{doubled, face, relative, ring, squash};

/// The direction that a skill calls `x`, in its inputs and its actions. Turning the world to suit
/// the job means that one lesson serves every direction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Frame {
    Table,
    /// Along the fingers' slide.
    Hand,
    /// From the first block to the second.
    Line,
}

/// A group of inputs. The *subject* is a skill's first block and the *partner* its second.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Feature {
    Hand,
    Drawer,
    Handle,
    Subject,
    Partner,
    /// The subject against the drawer's walls and its nearest free spot.
    Tray,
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

/// The top speed of the hand along one axis, in metres per second.
const SPEED: f32 = 0.4;

/// One skill's point of view.
pub(crate) struct FeatureFrame<'a> {
    features: &'a [Feature],
    sight: &'a Sight,
    blocks: &'a [usize],
    forward: Vec2,
}

impl<'a> FeatureFrame<'a> {
    pub fn new(
        frame: Frame,
        features: &'a [Feature],
        sight: &'a Sight,
        blocks: &'a [usize],
    ) -> Self {
        let forward = match frame {
            Frame::Table => Vec2::X,
            Frame::Hand => heading(sight.hand.yaw),
            Frame::Line => (sight.objects[blocks[1]].position - sight.objects[blocks[0]].position)
                .truncate()
                .normalize_or(Vec2::X),
        };
        Self { features, sight, blocks, forward }
    }

    /// Turns an action in the skill's frame into a command in the table's.
    pub fn command(&self, [x, y, z, turn, grip]: Command) -> Command {
        let sideways = self.forward.rotate(Vec2::new(x, y));
        let sideways = sideways / sideways.abs().max_element().max(1.0);
        [sideways.x, sideways.y, z, turn, grip]
    }

    pub fn inputs(&self) -> Vec<f32> {
        let mut out = Vec::with_capacity(128);
        let height_map = HeightMap::new(self.sight, self.blocks.first().copied());
        for feature in self.features {
            match feature {
                Feature::Hand => self.hand(&mut out),
                Feature::Drawer => self.drawer(&mut out),
                Feature::Handle => self.handle(&mut out),
                Feature::Subject => self.subject(&mut out),
                Feature::Partner => self.partner(&mut out),
                Feature::Tray => self.tray(&mut out),
                Feature::Counter => self.counter(&mut out),
                Feature::CounterSpot => self.counter_spot(&mut out),
                Feature::AroundHand => self.around(self.sight.hand.position, &height_map, &mut out),
                Feature::AroundSubject => self.around_subject(&height_map, &mut out),
                Feature::GraspRoom => self.grasp_room(&height_map, &mut out),
                Feature::Path => self.path(&mut out),
            }
        }
        out.iter_mut().for_each(|input| *input = input.clamp(-INPUT_LIMIT, INPUT_LIMIT));
        out
    }

    fn block(&self, argument: usize) -> &Object {
        &self.sight.objects[self.blocks[argument]]
    }

    /// The objects other than the subject.
    fn bystanders(&self) -> impl Iterator<Item = &Object> {
        others(&self.sight.objects, self.blocks.first().copied())
    }

    fn in_frame(&self, vector: Vec3) -> Vec3 {
        relative(vector.truncate(), self.forward).extend(vector.z)
    }

    /// An offset coarsely, finely, and as a distance seen from above.
    fn offset(&self, offset: Vec3, out: &mut Vec<f32>) {
        let offset = self.in_frame(offset);
        out.extend(offset.to_array().map(|part| 2.0 * squash(part, 0.15)));
        out.extend(offset.to_array().map(|part| squash(part, 0.015)));
        out.push(2.0 * squash(offset.truncate().length(), 0.04) - 1.0);
    }

    fn hand(&self, out: &mut Vec<f32>) {
        let hand = &self.sight.hand;
        out.extend([
            hand.position.z * 10.0 - 1.0,
            2.0 * hand.opening / MAX_OPENING - 1.0,
            2.0 * hand.grip_target / MAX_OPENING - 1.0,
        ]);
        out.extend((self.in_frame(hand.velocity) / (2.0 * SPEED)).to_array());
        out.extend(hand.finger_force.map(|force| squash(force, GRIP_FORCE / 2.0)));
        out.extend(doubled(relative(heading(hand.yaw), self.forward)).to_array());
        let squeeze = |object: &Object| object.finger_force[0].min(object.finger_force[1]);
        out.push(2.0 * squash(self.bystanders().map(squeeze).fold(0.0, f32::max), PRESS_FORCE));
    }

    fn drawer(&self, out: &mut Vec<f32>) {
        let drawer = self.sight.drawer;
        out.extend([
            2.0 * drawer.travel / DRAWER_TRAVEL - 1.0,
            squash(drawer.travel - OPEN_TRAVEL, 0.005),
            squash(drawer.travel - CLOSED_TRAVEL, 0.003),
            drawer.speed / SPEED,
        ]);
    }

    fn handle(&self, out: &mut Vec<f32>) {
        let travel = self.sight.drawer.travel;
        self.offset(HANDLE[1].slid(travel).centre().with_x(0.0) - self.sight.hand.position, out);
        // What could jam the drawer: something tall in it, or anything in its way.
        let tallest_over = |area: Slab| {
            let standing = self.sight.objects.iter().filter(|object| {
                area.depth(object.position.truncate()) > 0.0 && object.bottom() < TRAY.max.z + 0.005
            });
            standing.map(Object::top).fold(0.0, f32::max)
        };
        let tray = self.sight.drawer.tray();
        out.push(squash((tallest_over(tray) - TRAY.max.z).max(0.0), 0.005));
        out.push(squash(
            tallest_over(Slab {
                min: HANDLE[0].slid(DRAWER_TRAVEL).min.with_x(tray.min.x),
                max: tray.max.with_y(tray.min.y),
            }),
            0.02,
        ));
    }

    /// How a block lies, and what could keep it from being used.
    fn condition(&self, argument: usize, out: &mut Vec<f32>) {
        let block = self.block(argument);
        let (spot, bottom) = (block.position.truncate(), block.bottom());
        out.extend([bottom * 10.0, squash(bottom, 0.004), squash(block.tilt(), 0.15)]);
        out.extend([
            squash(block.velocity.length(), REST_SPEED),
            squash(block.spin.length(), REST_SPIN),
        ]);
        out.extend(block.finger_force.map(|force| squash(force, PRESS_FORCE)));
        out.extend(
            [self.sight.drawer.tray(), CABINET[0]]
                .map(|area| squash(area.depth(spot).max(-0.03), 0.02)),
        );
        let cover = |other: &Object| {
            let is_resting_above = (other.bottom() - block.top()).abs() < 0.01;
            if is_resting_above {
                (1.0 - other.distance_to(block) / block.size.x).max(0.0)
            } else {
                0.0
            }
        };
        out.push(2.0 * self.bystanders().map(cover).fold(0.0, f32::max));
    }

    fn subject(&self, out: &mut Vec<f32>) {
        let (block, hand) = (self.block(0), &self.sight.hand);
        self.offset(block.position - hand.position, out);
        self.condition(0, out);
        out.extend(doubled(doubled(relative(face(block), heading(hand.yaw)))).to_array());
        out.push(squash(block.bottom() - LIFT_HEIGHT, 0.005));
    }

    fn partner(&self, out: &mut Vec<f32>) {
        let (block, partner) = (self.block(0), self.block(1));
        self.offset(
            partner.position.with_z(partner.top()) - block.position.with_z(block.bottom()),
            out,
        );
        self.condition(1, out);
        out.extend(
            [NEAR_DISTANCE, STACK_OFFSET]
                .map(|limit| squash(block.distance_to(partner) - limit, 0.004)),
        );
        out.push(squash((block.bottom() - partner.top()).abs(), 0.004));
        out.extend(doubled(doubled(relative(face(block), self.forward))).to_array());
    }

    fn tray(&self, out: &mut Vec<f32>) {
        let (block, tray) = (self.block(0), self.sight.drawer.tray());
        let (spot, room) = tray_spot(tray, block, self.bystanders());
        self.offset(spot.extend(tray.min.z) - block.position.with_z(block.bottom()), out);
        out.push(room / ENOUGH_ROOM);
        for gap in [block.position - tray.min, tray.max - block.position] {
            out.extend(gap.truncate().to_array().map(|gap| squash(gap - 0.04, 0.02)));
        }
        out.extend([
            squash((block.bottom() - tray.min.z).abs(), 0.004),
            squash(block.top() - tray.max.z, 0.005),
        ]);
    }

    fn counter(&self, out: &mut Vec<f32>) {
        let position = self.block(0).position;
        let inwards = self.in_frame(position.clamp(WORK_AREA.min, WORK_AREA.max) - position);
        out.extend([inwards.x, inwards.y].map(|part| squash(part, 0.04)));
        out.extend((self.in_frame(WORK_AREA.centre() - position).truncate() * 2.0).to_array());
        out.push(squash(REACH.depth(position.truncate()), 0.03));
    }

    fn counter_spot(&self, out: &mut Vec<f32>) {
        let block = self.block(0);
        let (spot, _) = counter_spot(block, self.bystanders());
        self.offset(spot.extend(0.0) - block.position.with_z(block.bottom()), out);
    }

    /// How far the land rises towards `point`, under it and on two rings around it.
    fn around(&self, point: Vec3, height_map: &HeightMap, out: &mut Vec<f32>) {
        let rise = |height: f32| {
            let nearness = squash(height - point.z + 0.03, 0.03) + 1.0;
            nearness * squash(height, 0.005)
        };
        out.push(rise(height_map.heights([point.truncate()])[0]));
        for radius in [0.04, 0.09] {
            out.extend(height_map.heights(ring(point.truncate(), self.forward * radius)).map(rise));
        }
    }

    fn around_subject(&self, height_map: &HeightMap, out: &mut Vec<f32>) {
        let position = self.block(0).position;
        self.around(position, height_map, out);
        out.extend(
            height_map
                .heights(ring(position.truncate(), self.forward * 0.045))
                .map(|height| 2.0 * squash(height, 0.05)),
        );
    }

    fn grasp_room(&self, height_map: &HeightMap, out: &mut Vec<f32>) {
        let (block, face) = (self.block(0), face(self.block(0)));
        let nearest = [face, face.perp(), -face, -face.perp()]
            .into_iter()
            .max_by(|a, b| a.dot(self.forward).total_cmp(&b.dot(self.forward)))
            .unwrap_or(face);
        let heights = height_map
            .heights(ring(block.position.truncate(), nearest * (block.size.x / 2.0 + 0.012)));
        out.extend(heights.map(|height| 2.0 * squash((height - block.bottom()).max(0.0), 0.04)));
    }

    fn path(&self, out: &mut Vec<f32>) {
        let height_map = HeightMap::new(self.sight, self.blocks.iter().copied());
        for ahead in [-0.05, 0.0, 0.05, 0.1, 0.16] {
            let probes = [-0.075, -0.025, 0.025, 0.075].map(|aside| {
                self.block(0).position.truncate() + self.forward.rotate(Vec2::new(ahead, aside))
            });
            out.extend(height_map.heights(probes).map(|height| 2.0 * squash(height, 0.05)));
        }
    }
}

/// Inputs are clipped to this, so that a block on the floor does not dwarf the rest.
pub(crate) const INPUT_LIMIT: f32 = 3.0;
