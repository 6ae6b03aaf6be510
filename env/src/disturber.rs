//! Someone who interferes once or twice an episode, with gentle forces.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rapier3d::glamx::Vec3;
use valuespace_gym::Rng;

use crate::cast::Cast;
use crate::condition::Condition;
use crate::facts::{Fact, Predicate, is_gripped};
use crate::geometry::CABINET;
use crate::piece::Kind;
use crate::problem::Problem;
use crate::scene::Scene;
use crate::situation::{DrawerPosition, Place, Situation};
use crate::tabletop::Tabletop;
use crate::world::Touch;

/// Control steps that prying the fingers lasts, and that any one touch may last.
const PRY_STEPS: usize = 3;
const MAX_TOUCH_STEPS: usize = 25;
/// How long into a skill run it waits, in control steps.
const DELAYS: std::ops::Range<usize> = 1..6;
/// A touch has arrived when it is this close, in metres.
const ARRIVED: f32 = 0.004;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    KnockFromHand(usize),
    ShutDrawer(usize),
    MoveBack(usize),
}

impl Disturbance {
    pub fn describe(self, cast: &Cast) -> String {
        let names = &cast.blocks;
        match self {
            Self::KnockFromHand(block) => format!("{} is knocked from the hand", names[block]),
            Self::ShutDrawer(_) if cast.furniture.is_standard() => {
                "the drawer is pushed shut".into()
            }
            Self::ShutDrawer(drawer) => format!("{} is pushed shut", cast.pieces[drawer]),
            Self::MoveBack(block) => format!("{} is moved back", names[block]),
        }
    }
}

pub struct Disturber {
    rng: Rng,
    /// The skill run, and the step within it, at which each interference is due; soonest last.
    due: Vec<(usize, usize)>,
    /// What is left of the present interference; next last.
    touches: Vec<Touch>,
    touch_steps: usize,
}

impl Disturber {
    /// Its moments fall after the first skill and before the last of the shortest plan.
    pub fn new(problem: &Problem, mut rng: Rng) -> Self {
        let runs = 1..problem.fewest_skills.saturating_sub(1).max(2);
        let mut due: Vec<_> = (0..rng.random_range(1..=2))
            .map(|_| (rng.random_range(runs.clone()), rng.random_range(DELAYS)))
            .collect();
        due.sort_by(|a, b| b.cmp(a));
        Self { rng, due, touches: Vec::new(), touch_steps: 0 }
    }

    pub fn is_busy(&self) -> bool {
        !self.touches.is_empty()
    }

    /// Call this before each control step. Returns a disturbance on the step that it begins.
    pub fn update(&mut self, env: &mut Tabletop, run: usize, step: usize) -> Option<Disturbance> {
        let (scene, problem) = (env.scene(), env.problem());
        let mut begun = None;
        if let Some(&touch) = self.touches.last() {
            self.touch_steps += 1;
            if self.is_over(touch, scene) {
                self.touches.pop();
                self.touch_steps = 0;
            }
        } else if self.due.last().is_some_and(|&moment| moment <= (run, step)) {
            begun = options(scene, problem).choose(&mut self.rng).copied();
            if let Some(disturbance) = begun {
                self.touches = touches(disturbance, scene, &problem.scene);
                self.due.pop();
                // Two at once would be one disturbance.
                self.due.iter_mut().for_each(|moment| moment.0 = moment.0.max(run + 2));
            }
        }
        env.touch(self.touches.last().copied());
        begun
    }

    fn is_over(&self, touch: Touch, scene: &Scene) -> bool {
        self.touch_steps >= MAX_TOUCH_STEPS
            || match touch {
                Touch::PryFingers | Touch::Press { .. } => self.touch_steps >= PRY_STEPS,
                Touch::SlideDrawer { to, drawer } => {
                    (scene.furniture[drawer].drawer.travel - to).abs() < ARRIVED
                }
                Touch::Carry { object, to } => {
                    scene.objects[object].position.distance(to) < ARRIVED
                }
            }
    }
}

fn options(scene: &Scene, problem: &Problem) -> Vec<Disturbance> {
    let (now, start) = (Situation::of(scene), Situation::of(&problem.scene));
    let is_open = |&drawer: &usize| now.drawer(drawer) == DrawerPosition::Open;
    let is_shut_in = |place| matches!(place, Place::Drawer(drawer) if !is_open(&drawer.into()));
    let open = scene.furniture.of_kind(Kind::Drawer).filter(is_open);
    let mut options = Vec::from_iter(open.map(Disturbance::ShutDrawer));
    for (index, block) in scene.blocks().iter().enumerate() {
        let (place, first_place) = (now.places()[index], start.places()[index]);
        let was_moved_for = |fact: Fact| {
            fact.blocks().first() == Some(&index)
                || (fact.predicate == Predicate::Near && fact.blocks().contains(&index))
        };
        let is_placed = problem.goal.iter().flat_map(Condition::literals).any(|(fact, sign)| {
            was_moved_for(fact) && now.holds(fact) == sign && start.holds(fact) != sign
        });
        let is_free = now.is_clear(index)
            && !is_gripped(block)
            && !is_shut_in(place)
            && !is_shut_in(first_place);
        let home = home(index, scene, &problem.scene);
        let home_is_empty = (first_place == Place::Counter || first_place.container().is_some())
            && scene
                .objects
                .iter()
                .all(|other| other.position.distance(home) > block.radius() + other.radius());
        if place == Place::Hand {
            options.push(Disturbance::KnockFromHand(index));
        } else if is_placed && is_free && home_is_empty {
            options.push(Disturbance::MoveBack(index));
        }
    }
    options
}

/// Where a block started, allowing for the drawer having carried that spot along.
fn home(block: usize, scene: &Scene, start: &Scene) -> Vec3 {
    let slid = Situation::of(start).places()[block].container().map_or(Vec3::ZERO, |piece| {
        scene.furniture[piece].contact_point() - start.furniture[piece].contact_point()
    });
    start.objects[block].position + slid
}

fn touches(disturbance: Disturbance, scene: &Scene, start: &Scene) -> Vec<Touch> {
    match disturbance {
        Disturbance::KnockFromHand(_) => vec![Touch::PryFingers],
        Disturbance::ShutDrawer(drawer) => vec![Touch::SlideDrawer { to: 0.0, drawer }],
        Disturbance::MoveBack(object) => {
            let (block, home) = (&scene.objects[object], home(object, scene, start));
            let height = block.position.z.max(CABINET[0].max.z) + block.radius();
            [home, home.with_z(height), block.position.with_z(height)]
                .map(|to| Touch::Carry { object, to })
                .to_vec()
        }
    }
}
