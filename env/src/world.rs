//! A scene in motion, simulated by rapier.

use anyhow::{Result, ensure};
use rapier3d::glamx::{Vec2, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};

use crate::appearance::Colour;
use crate::bodies::{
    DRAWER_FRICTION, TIME_UNTIL_SLEEP, insert_object, insert_piece, insert_table, unlock,
};
use crate::facts::is_gripped;
use crate::geometry::{Slab, WORK_AREA, heading};
use crate::glide::glide;
use crate::migration;
use crate::piece::{Drawer, Kind};
use crate::robot::{Command, FINGERTIP, GRIP_FORCE, Motion, Push, Robot};
use crate::scene::{Object, Scene};

/// Seconds per control step.
pub const CONTROL_PERIOD: f32 = 0.1;
/// With three physics steps per control step, fingers pass into thin walls and towers fall.
const PHYSICS_STEPS: usize = 4;
const PHYSICS_PERIOD: f32 = CONTROL_PERIOD / PHYSICS_STEPS as f32;
/// Solver iterations, and the stiffness in hertz of contacts between moving bodies.
const CONTACT_EFFORT: (usize, f32) = (4, 30.0);
/// Enough for a grasp alone. With one iteration, a shaken block flies out.
const CARRY_EFFORT: (usize, f32) = (2, 30.0);
/// With less, a tower of five sags by millimetres and sways until it falls.
const TOWER_EFFORT: (usize, f32) = (16, 90.0);
/// A block this high up is at least the third of a tower.
const TOWER_HEIGHT: f32 = 0.07;
const GRAVITY: f32 = 9.81;
/// Newtons, from above.
const BUTTON_FORCE: f32 = 4.0;

/// Radians per control step.
const ROAMER_TURN: f32 = 0.7;

/// Someone else's hand in the scene, with about as little force as the robot has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Touch {
    /// Carries an object towards a point.
    Carry {
        object: usize,
        to: Vec3,
    },
    /// Slides a drawer towards a travel.
    SlideDrawer {
        to: f32,
        #[serde(deserialize_with = "migration::added")]
        drawer: usize,
    },
    /// Parts the robot's fingers.
    PryFingers,
    Press {
        button: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub struct World {
    physics: PhysicsWorld,
    robot: Robot,
    /// What [`insert_piece`] gave for each piece of furniture.
    #[serde(deserialize_with = "one_or_many")]
    pieces: Vec<RigidBodyHandle>,
    objects: Vec<RigidBodyHandle>,
    scene: Scene,
    motion: Motion,
    /// While there are any, the robot may [`glide`] among them.
    obstacles: Option<Vec<Slab>>,
    /// Whether rapier has yet to hear of `motion`.
    has_glided: bool,
    /// False until rapier has looked at every body.
    knows_contacts: bool,
    /// Acts on every step until it is cleared.
    pub touch: Option<Touch>,
}

impl World {
    /// Builds a new simulation, so nothing carries over from an earlier one.
    pub fn new(scene: Scene) -> Self {
        let mut physics = PhysicsWorld {
            gravity: Vec3::NEG_Z * GRAVITY,
            integration_parameters: parameters(),
            // With so few colliders, keeping their tree balanced costs more than it saves.
            broad_phase: BroadPhaseBvh::with_optimization_strategy(BvhOptimizationStrategy::None),
            ..Default::default()
        };
        let table = insert_table(&mut physics);
        let furniture = &scene.furniture;
        let insert =
            |it| insert_piece(&mut physics, table, &furniture[it], furniture.is_locked(it));
        let pieces = (0..furniture.len()).map(insert).collect();
        let objects =
            scene.objects.iter().map(|object| insert_object(&mut physics, object)).collect();
        let robot = Robot::insert(&mut physics, &scene.hand);
        let mut world = Self {
            physics,
            robot,
            pieces,
            objects,
            motion: Motion::of(scene.hand),
            scene,
            obstacles: None,
            has_glided: false,
            knows_contacts: false,
            touch: None,
        };
        world.obstacles = world.sleeping_obstacles();
        world
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub(crate) fn add(&mut self, object: Object) {
        self.objects.push(insert_object(&mut self.physics, &object));
        self.scene.objects.push(object);
        (self.obstacles, self.knows_contacts) = (None, false);
    }

    pub(crate) fn recolour_table(&mut self, colour: Colour) {
        self.scene.table_colour = colour;
    }

    /// Advances one control step.
    pub fn step(&mut self, command: Command) -> Result<()> {
        self.robot.command(&mut self.physics, &mut self.motion.hand, command, CONTROL_PERIOD);
        self.steer_roamers();
        if self.touch.is_some() {
            self.obstacles = None;
        }
        for _ in 0..PHYSICS_STEPS {
            let push = self.robot.servo(&self.motion.hand, PHYSICS_PERIOD);
            let obstacles = self.obstacles.as_deref();
            match obstacles.and_then(|it| glide(&self.motion, push, PHYSICS_PERIOD, it)) {
                Some(motion) => (self.motion, self.has_glided) = (motion, true),
                None => self.simulate(push)?,
            }
        }
        self.read_scene();
        if let Some(Touch::Press { button }) = self.touch {
            self.press(button);
        }
        Ok(())
    }

    /// One step of rapier.
    fn simulate(&mut self, push: Push) -> Result<()> {
        if !self.knows_contacts || self.has_glided {
            self.find_contacts();
        }
        self.propel_roamers();
        let pry = if self.touch == Some(Touch::PryFingers) { 1.5 * GRIP_FORCE } else { 0.0 };
        self.robot.apply(&mut self.physics, push, pry);
        let touched = self.apply_touch();
        let (iterations, frequency) = self.solver_effort();
        self.physics.integration_parameters.num_solver_iterations = iterations;
        self.physics.integration_parameters.contact_softness.natural_frequency = frequency;
        self.physics.step();
        ensure!(
            self.physics.quarantine().is_empty(),
            "the simulation diverged: a body's state is not finite"
        );
        if let Some(body) = touched {
            self.physics.bodies[body].reset_forces(false);
        }
        self.motion = self.robot.motion(&self.physics);
        self.obstacles = self.sleeping_obstacles();
        Ok(())
    }

    /// Brings rapier's contacts up to date, with no time passing.
    fn find_contacts(&mut self) {
        let mut sleepers: Vec<_> = self.others().collect();
        sleepers.retain(|&body| self.physics.bodies[body].is_sleeping());
        if std::mem::take(&mut self.has_glided) {
            self.robot.place(&mut self.physics, &self.motion);
        }
        self.physics.integration_parameters.dt = 0.0;
        self.physics.step();
        self.physics.integration_parameters.dt = PHYSICS_PERIOD;
        self.knows_contacts = true;
        // Any new contact wakes a body, even one with the table. Most can go straight back to sleep.
        for body in sleepers {
            if !self.physics.bodies[body].is_sleeping() {
                self.physics.bodies[body].activation_mut().time_since_can_sleep = TIME_UNTIL_SLEEP;
            }
        }
    }

    /// The depth of the deepest overlap between two things, as of the last collision check.
    pub fn overlap(&self) -> f32 {
        let deepest = self.physics.contact_pairs().filter_map(|pair| pair.find_deepest_contact());
        deepest.map(|(_, contact)| -contact.dist).fold(0.0, f32::max)
    }

    /// Whether a newly built scene has nothing inside anything else.
    pub fn is_untangled(&mut self) -> bool {
        self.find_contacts();
        self.overlap() < 0.001
    }

    /// The bodies that can move, but for the robot's.
    fn others(&self) -> impl Iterator<Item = RigidBodyHandle> {
        let drawers = self.scene.furniture.of_kind(Kind::Drawer).map(|index| self.pieces[index]);
        self.objects.iter().copied().chain(drawers)
    }

    fn contacts_of(&self, body: RigidBodyHandle) -> impl Iterator<Item = &ContactPair> {
        let colliders = self.physics.bodies[body].colliders().iter();
        colliders.flat_map(|&collider| self.physics.contact_pairs_with(collider))
    }

    /// A box around each thing but the robot, if all of them sleep and none is being touched.
    fn sleeping_obstacles(&self) -> Option<Vec<Slab>> {
        let mut contacts = self.robot.jaws.into_iter().flat_map(|jaw| self.contacts_of(jaw));
        let is_quiet = self.touch.is_none()
            && self.others().all(|body| self.physics.bodies[body].is_sleeping())
            && self.scene.objects.iter().all(|object| object.cruise == Vec2::ZERO)
            && contacts.all(|pair| pair.total_impulse_magnitude() == 0.0);
        let is_obstacle =
            |it: &&Collider| it.parent().is_none_or(|body| !self.robot.jaws.contains(&body));
        let colliders = self.physics.colliders.iter().map(|(_, collider)| collider);
        let bounds = colliders.filter(is_obstacle).map(Collider::compute_aabb);
        is_quiet.then(|| bounds.map(|it| Slab { min: it.mins, max: it.maxs }).collect())
    }

    fn solver_effort(&self) -> (usize, f32) {
        let is_stacked_and_awake = |(object, &handle): (&Object, &RigidBodyHandle)| {
            !self.physics.bodies[handle].is_sleeping()
                && !is_gripped(object)
                && object.bottom() > TOWER_HEIGHT
        };
        if self.scene.objects.iter().zip(&self.objects).any(is_stacked_and_awake) {
            TOWER_EFFORT
        } else if self.is_only_carrying() {
            CARRY_EFFORT
        } else {
            CONTACT_EFFORT
        }
    }

    /// Whether only the robot and what it grips are awake, and nothing else is near them.
    fn is_only_carrying(&self) -> bool {
        let Some(held) = self.scene.objects.iter().position(is_gripped) else { return false };
        let party = [self.robot.jaws[0], self.robot.jaws[1], self.objects[held]];
        let is_in_party = |collider: ColliderHandle| {
            self.physics.colliders[collider].parent().is_some_and(|body| party.contains(&body))
        };
        let mut contacts = party.into_iter().flat_map(|body| self.contacts_of(body));
        self.touch.is_none()
            && self.physics.active_bodies().all(|(body, _)| party.contains(&body))
            && contacts.all(|pair| is_in_party(pair.collider1) && is_in_party(pair.collider2))
    }

    /// A roamer turns while it is blocked, and heads back in from the edge of the work area.
    fn steer_roamers(&mut self) {
        for object in self.scene.objects.iter_mut().filter(|object| object.cruise != Vec2::ZERO) {
            let (spot, speed) = (object.position.truncate(), object.cruise.length());
            if WORK_AREA.depth(spot) < 0.0 {
                object.cruise = (WORK_AREA.centre().truncate() - spot).normalize() * speed;
            } else if object.velocity.length() < speed / 2.0 {
                object.cruise = heading(ROAMER_TURN).rotate(object.cruise);
            }
        }
    }

    /// With little more force than its own friction takes, so that it only jostles what it meets.
    fn propel_roamers(&mut self) {
        let dt = self.physics.integration_parameters.dt;
        for (object, &handle) in self.scene.objects.iter().zip(&self.objects) {
            if object.cruise != Vec2::ZERO && object.bottom().abs() < 0.005 {
                let (body, grip) =
                    (&mut self.physics.bodies[handle], object.friction * GRAVITY * dt);
                let wanted =
                    object.cruise - body.linvel().truncate() + object.cruise.normalize() * grip;
                let impulse = wanted.clamp_length_max(1.3 * grip).extend(0.0) * object.mass;
                // At table level, like wheels, or tall ones would trip.
                body.apply_impulse_at_point(impulse, body.translation().with_z(0.0), true);
            }
        }
    }

    /// Pulls the touched body at a walking pace with a limited force, and returns it.
    fn apply_touch(&mut self) -> Option<RigidBodyHandle> {
        let (handle, to, limit, support, friction) = match self.touch? {
            Touch::Carry { object, to } => {
                let weight = GRAVITY * self.scene.objects.get(object)?.mass;
                (self.objects[object], to, 2.5 + weight, GRAVITY, 0.0)
            }
            Touch::SlideDrawer { to, drawer } => {
                let piece =
                    self.scene.furniture.get(drawer).filter(|it| it.kind == Kind::Drawer)?;
                (self.pieces[drawer], piece.to_table(Vec3::NEG_Y * to), 9.0, 0.0, DRAWER_FRICTION)
            }
            Touch::PryFingers | Touch::Press { .. } => return None,
        };
        let dt = self.physics.integration_parameters.dt;
        let body = &mut self.physics.bodies[handle];
        let wanted = ((to - body.translation()) * 10.0).clamp_length_max(0.5);
        let force = body.mass() * ((wanted - body.linvel()) / dt + Vec3::Z * support)
            + wanted.normalize_or_zero() * friction;
        body.add_force(force.clamp_length_max(limit), true);
        Some(handle)
    }

    fn read_scene(&mut self) {
        let (physics, scene) = (&self.physics, &mut self.scene);
        scene.hand = self.motion.hand;
        for (piece, &handle) in scene.furniture.iter_mut().zip(&self.pieces) {
            if piece.kind == Kind::Drawer {
                let tray = &physics.bodies[handle];
                let speed = -piece.axis.perp_dot(tray.linvel().truncate());
                piece.drawer = Drawer { travel: -piece.to_local(tray.translation()).y, speed };
            }
        }
        for (object, &handle) in scene.objects.iter_mut().zip(&self.objects) {
            let body = &physics.bodies[handle];
            (object.position, object.rotation) = (body.translation(), *body.rotation());
            (object.velocity, object.spin) = (body.linvel(), body.angvel());
            object.finger_force = [0.0; 2];
        }
        let mut loads = vec![0.0; self.pieces.len()];
        // Rapier also lists contacts that it merely predicts, so go by their impulses.
        for (side, finger) in self.robot.fingers.into_iter().enumerate() {
            for pair in physics.contact_pairs_with(finger) {
                let force = pair.total_impulse_magnitude() / physics.integration_parameters.dt;
                let other = if pair.collider1 == finger { pair.collider2 } else { pair.collider1 };
                let body = physics.colliders[other].parent();
                scene.hand.finger_force[side] += force;
                if let Some(index) = self.objects.iter().position(|&handle| Some(handle) == body) {
                    scene.objects[index].finger_force[side] += force;
                } else if let Some(index) = self.pieces.iter().position(|&it| Some(it) == body) {
                    loads[index] += force;
                }
            }
        }
        let fingertips = scene.hand.position.z - FINGERTIP;
        for (piece, load) in loads.into_iter().enumerate() {
            if load >= BUTTON_FORCE && fingertips > self.scene.furniture[piece].size.z - 0.003 {
                self.press(piece);
            }
        }
    }

    /// Does nothing to other kinds of furniture.
    fn press(&mut self, button: usize) {
        let furniture = &mut self.scene.furniture;
        if furniture.get(button).is_some_and(|it| it.kind == Kind::Button && !it.is_pressed) {
            furniture[button].is_pressed = true;
            let locked =
                furniture.iter().zip(&self.pieces).filter(|it| it.0.locked_by == Some(button));
            locked.for_each(|(_, &drawer)| unlock(&mut self.physics, drawer));
        }
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<RigidBodyHandle>, D::Error> {
    migration::changed(from, |drawer| vec![drawer])
}

fn parameters() -> IntegrationParameters {
    IntegrationParameters {
        dt: PHYSICS_PERIOD,
        length_unit: 0.1,
        // 1.5 cm: further than the hand moves in a physics step.
        normalized_prediction_distance: 0.15,
        // Without these two, a shaken block creeps out of the fingers.
        friction_in_bias_pass: true,
        contact_recycling: false,
        contact_clustering: false,
        // Predicted contacts already stop everything that moves at the robot's speeds.
        max_ccd_substeps: 0,
        ..Default::default()
    }
}
