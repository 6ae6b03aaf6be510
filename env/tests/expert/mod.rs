//! A scripted robot with full knowledge of the scene. It shows that tasks can be solved through
//! the public actions, and exists only in tests and benchmarks.

use std::f32::consts::{FRAC_PI_2, PI};

use valuespace_env::geometry::{DRAWER_TRAVEL, HANDLE, REACH, WORK_AREA, heading};
use valuespace_env::robot::{Command, MAX_MOVE, MAX_TURN, STILL};
use valuespace_env::{Fact, Object, Predicate, Scene, Vec2, Vec3, World};

const OPEN: f32 = 1.0;
const SHUT: f32 = -1.0;

pub struct Expert<'a> {
    pub world: &'a mut World,
    /// Every command given so far.
    pub commands: Vec<Command>,
}

impl<'a> Expert<'a> {
    pub fn new(world: &'a mut World) -> Self {
        Self { world, commands: Vec::new() }
    }

    fn scene(&self) -> &Scene {
        self.world.scene()
    }

    pub fn repeat(&mut self, command: Command, steps: usize) {
        for _ in 0..steps {
            self.world.step(command).unwrap();
            self.commands.push(command);
        }
    }

    /// Moves in a straight line at `pace` times full speed, until it arrives or gives up.
    pub fn go(&mut self, to: Vec3, yaw: f32, pace: f32) {
        for _ in 0..60 {
            let hand = self.scene().hand;
            let (offset, turn) =
                (to - hand.position, (yaw - hand.yaw + FRAC_PI_2).rem_euclid(PI) - FRAC_PI_2);
            if offset.length() < 0.001 && turn.abs() < 0.02 {
                break;
            }
            let step = (offset * 0.8 / MAX_MOVE).clamp_length_max(pace);
            self.repeat([step.x, step.y, step.z, (0.8 * turn / MAX_TURN).clamp(-1.0, 1.0), 0.0], 1);
        }
    }

    pub fn grip(&mut self, direction: f32) {
        self.repeat([0.0, 0.0, 0.0, 0.0, direction], 3);
    }

    /// Rises, crosses the table and sets the fingers to `opening`, if given.
    pub fn hover(&mut self, over: Vec2, yaw: f32, opening: Option<f32>) {
        let hand = self.scene().hand;
        self.go(hand.position.with_z(REACH.max.z - 0.005), hand.yaw, 1.0);
        if let Some(opening) = opening {
            self.grip(SHUT);
            self.repeat([0.0, 0.0, 0.0, 0.0, opening / 0.08], 2);
        }
        self.go(over.extend(REACH.max.z - 0.005), yaw, 1.0);
    }

    /// The distance from `point` to the nearest object other than `except`.
    fn room_at(&self, point: Vec2, except: usize) -> f32 {
        let others = self.scene().objects.iter().enumerate().filter(|&(index, _)| index != except);
        others
            .map(|(_, other)| other.position.truncate().distance(point) - other.radius())
            .fold(1.0, f32::min)
    }

    pub fn pick(&mut self, block: usize) {
        let Object { position, rotation, .. } = self.scene().objects[block];
        let side = [Vec3::X, Vec3::Y]
            .map(|axis| rotation * axis)
            .into_iter()
            .min_by(|a, b| a.z.abs().total_cmp(&b.z.abs()))
            .unwrap();
        let yaw = side.y.atan2(side.x);
        let room = |yaw: &f32| {
            [-0.035, 0.035]
                .map(|reach| self.room_at(position.truncate() + heading(*yaw) * reach, block))
                .into_iter()
                .fold(1.0, f32::min)
        };
        let yaw =
            [yaw, yaw + FRAC_PI_2].into_iter().max_by(|a, b| room(a).total_cmp(&room(b))).unwrap();
        self.hover(position.truncate(), yaw, Some(0.05));
        self.go(position, yaw, 1.0);
        self.grip(SHUT);
        self.go(position.with_z(position.z.max(0.1) + 0.03), yaw, 1.0);
    }

    /// Sets the held `block` down on a surface at `base`.
    pub fn put(&mut self, block: usize, base: Vec3, yaw: f32) {
        self.hover(base.truncate(), yaw, None);
        let grasp = self.scene().hand.position - self.scene().objects[block].position;
        self.go(base + grasp + Vec3::Z * 0.021, yaw, 0.8);
        self.repeat([0.0, 0.0, 0.0, 0.0, OPEN * 0.325], 4);
    }

    pub fn slide_drawer(&mut self, travel: f32) {
        let gap = |travel| HANDLE[1].slid(travel).centre().with_x(0.0).with_z(0.055);
        let from = gap(self.scene().furniture[0].drawer.travel);
        self.hover(from.truncate(), 0.0, Some(0.0));
        self.go(from, 0.0, 1.0);
        self.go(gap(travel + (travel - DRAWER_TRAVEL / 2.0).signum() * 0.009), 0.0, 0.7);
        self.go(gap(travel), 0.0, 0.7);
    }

    /// Sets `block` down at the roomiest of `spots`.
    fn put_in_the_clear(&mut self, block: usize, spots: impl Iterator<Item = Vec3>) {
        let room = |spot: &Vec3| self.room_at(spot.truncate(), block);
        self.put(block, spots.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap(), 0.0);
    }

    /// Makes one fact true. It brings blocks near each other by carrying them.
    pub fn achieve(&mut self, fact: Fact) {
        let grid = |centre: Vec3, step: Vec2, columns: i32, rows: i32| {
            let at = move |column, row| {
                centre
                    + (Vec2::new(
                        column as f32 - (columns - 1) as f32 / 2.0,
                        row as f32 - (rows - 1) as f32 / 2.0,
                    ) * step)
                        .extend(0.0)
            };
            (0..columns).flat_map(move |column| (0..rows).map(move |row| at(column, row)))
        };
        match (fact.predicate, fact.blocks()) {
            (Predicate::DrawerOpen, _) => self.slide_drawer(DRAWER_TRAVEL),
            (Predicate::DrawerClosed, _) => self.slide_drawer(0.0),
            (Predicate::Holding, &[a]) => self.pick(a),
            (Predicate::InDrawer, &[a]) => {
                let tray = self.scene().furniture[0].drawer.tray();
                self.put_in_the_clear(
                    a,
                    grid(tray.centre().with_z(tray.min.z), Vec2::splat(0.095), 3, 2),
                );
            }
            (Predicate::OnCounter, &[a]) => {
                self.put_in_the_clear(a, grid(WORK_AREA.centre(), Vec2::splat(0.03), 25, 13))
            }
            (Predicate::On, &[a, b]) => {
                let below = &self.scene().objects[b];
                self.put(a, below.position.with_z(below.top()), 0.0);
            }
            (Predicate::Near, &[a, b]) => {
                self.pick(a);
                let centre = self.scene().objects[b].position.with_z(0.0);
                let spot = |angle: f32| centre + (heading(angle) * 0.06).extend(0.0);
                let room = |angle: &f32| self.room_at(spot(*angle).truncate(), b);
                let angle = (0..24)
                    .map(|i| i as f32 * PI / 12.0)
                    .max_by(|a, b| room(a).total_cmp(&room(b)))
                    .unwrap();
                self.put(a, spot(angle), angle + FRAC_PI_2);
            }
            _ => unreachable!("a fact has as many blocks as its predicate takes"),
        }
        self.repeat(STILL, 2);
    }

    /// Six seconds of reversing every axis but the vertical at full speed.
    pub fn shake(&mut self) {
        for side in [1.0, -1.0].repeat(15) {
            self.repeat([side, -side, 0.2, side, SHUT], 2);
        }
    }
}
