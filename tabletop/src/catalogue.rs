//! The tabletop's skills as data. Adding a skill adds a row.

use valuespace_env::geometry::WORK_AREA;
use valuespace_env::observation::Sight;
use valuespace_env::{Fact, Object, Predicate, Scene};
use valuespace_gym::Rng;
use valuespace_skills::PpoConfig;
use valuespace_vfs::{GroundedSkill, Schema};

use crate::features::{Feature, FeatureFrame, Frame};
use crate::head_starts;
use crate::height_map::{others, tray_spot};

pub struct SkillDef {
    pub name: &'static str,
    pub outcome: Predicate,
    pub max_steps: usize,
    /// Control steps that it goes on acting once its outcome holds, to take the hand away.
    pub follow_through: usize,
    /// The env steps of RL that it gets.
    pub training_steps: usize,
    pub(crate) frame: Frame,
    pub(crate) features: &'static [Feature],
    /// Moves a start state closer to the outcome: all the way at grade 0, not at all at 1.
    pub(crate) head_start: fn(&mut Scene, Fact, f32, &mut Rng),
    /// What the training reward asks for beyond success, so that the next skill has room to work.
    pub(crate) is_neat: fn(&Scene, &[usize]) -> bool,
}

impl SkillDef {
    pub(crate) fn view<'a>(&self, sight: &'a Sight, blocks: &'a [usize]) -> FeatureFrame<'a> {
        FeatureFrame::new(self.frame, self.features, sight, blocks)
    }

    /// The number of inputs to each of its networks.
    pub(crate) fn input_size(&self) -> usize {
        let hand = valuespace_env::robot::Hand::at_rest(valuespace_env::Vec3::ZERO, 0.0, 0.0);
        let sight = Sight {
            hand,
            drawer: Default::default(),
            objects: vec![valuespace_env::Object::block([0.0; 3]); 2],
        };
        self.view(&sight, &[0, 1][..self.outcome.arity()]).inputs().len()
    }

    /// How it is trained, for a run of `total_steps`.
    pub fn ppo_config(&self, total_steps: usize) -> PpoConfig {
        PpoConfig {
            total_steps,
            hidden: vec![128, 128],
            rollout_steps: 64,
            epochs: 4,
            batch: 512,
            learning_rate: 2e-3,
            gamma: 0.98,
            lambda: 0.6,
            noise: [0.35, 0.15],
            ..Default::default()
        }
    }
}

/// In the order of the axes of `Z`.
pub static SKILLS: [SkillDef; 7] = [
    SkillDef {
        name: "open_drawer",
        outcome: Predicate::DrawerOpen,
        max_steps: 60,
        follow_through: 3,
        training_steps: 450_000,
        frame: Frame::Table,
        features: &[Feature::Hand, Feature::Drawer, Feature::Handle, Feature::AroundHand],
        head_start: head_starts::at_handle,
        is_neat: |_, _| true,
    },
    SkillDef {
        name: "close_drawer",
        outcome: Predicate::DrawerClosed,
        max_steps: 60,
        follow_through: 3,
        training_steps: 450_000,
        frame: Frame::Table,
        features: &[Feature::Hand, Feature::Drawer, Feature::Handle, Feature::AroundHand],
        head_start: head_starts::at_handle,
        is_neat: |_, _| true,
    },
    SkillDef {
        name: "pick",
        outcome: Predicate::Holding,
        max_steps: 70,
        follow_through: 0,
        training_steps: 2_500_000,
        frame: Frame::Hand,
        features: &[
            Feature::Hand,
            Feature::Drawer,
            Feature::Subject,
            Feature::GraspRoom,
            Feature::AroundHand,
        ],
        head_start: head_starts::at_grasp,
        is_neat: |scene, blocks| {
            let block = &scene.objects[blocks[0]];
            block.position.distance(scene.hand.position) < 0.018 && block.tilt() < 0.2
        },
    },
    SkillDef {
        name: "place_in_drawer",
        outcome: Predicate::InDrawer,
        max_steps: 60,
        follow_through: 3,
        training_steps: 900_000,
        frame: Frame::Table,
        features: &[
            Feature::Hand,
            Feature::Drawer,
            Feature::Subject,
            Feature::Tray,
            Feature::AroundSubject,
        ],
        head_start: head_starts::over_tray,
        is_neat: |scene, blocks| {
            // Anywhere with room would do for four blocks, but would leave none for a sixth.
            let block = &scene.objects[blocks[0]];
            let (spot, _) =
                tray_spot(scene.drawer.tray(), block, others(&scene.objects, Some(blocks[0])));
            spot.distance(block.position.truncate()) < 0.02
        },
    },
    SkillDef {
        name: "place_on_counter",
        outcome: Predicate::OnCounter,
        max_steps: 60,
        follow_through: 3,
        training_steps: 350_000,
        frame: Frame::Table,
        features: &[
            Feature::Hand,
            Feature::Drawer,
            Feature::Subject,
            Feature::Counter,
            Feature::CounterSpot,
            Feature::AroundSubject,
        ],
        head_start: head_starts::over_counter,
        is_neat: |scene, blocks| {
            is_in_work_area(&scene.objects[blocks[0]]) && has_finger_room(scene, blocks[0])
        },
    },
    SkillDef {
        name: "stack",
        outcome: Predicate::On,
        max_steps: 70,
        follow_through: 3,
        training_steps: 1_300_000,
        frame: Frame::Table,
        features: &[Feature::Hand, Feature::Subject, Feature::Partner, Feature::AroundSubject],
        head_start: head_starts::over_partner,
        is_neat: |scene, blocks| {
            scene.objects[blocks[0]].distance_to(&scene.objects[blocks[1]]) < 0.009
        },
    },
    SkillDef {
        name: "move_near",
        outcome: Predicate::Near,
        max_steps: 100,
        follow_through: 3,
        training_steps: 2_600_000,
        frame: Frame::Line,
        features: &[
            Feature::Hand,
            Feature::Subject,
            Feature::Partner,
            Feature::Counter,
            Feature::Path,
            Feature::AroundHand,
        ],
        head_start: head_starts::behind_block,
        is_neat: |scene, blocks| {
            scene.objects[blocks[0]].distance_to(&scene.objects[blocks[1]]) < 0.066
        },
    },
];

pub fn schemas() -> Vec<Schema> {
    SKILLS.iter().map(|skill| Schema::new(skill.name, skill.outcome.arity())).collect()
}

/// The fact that a skill brings about.
pub(crate) fn outcome_of(skill: &GroundedSkill) -> Fact {
    SKILLS[skill.schema].outcome.of(&skill.arguments)
}

/// The index in [`SKILLS`] of the skill with this outcome.
pub fn schema_of(outcome: Predicate) -> usize {
    SKILLS
        .iter()
        .position(|skill| skill.outcome == outcome)
        .expect("every predicate is some skill's outcome")
}

fn has_finger_room(scene: &Scene, block: usize) -> bool {
    let placed = &scene.objects[block];
    others(&scene.objects, Some(block))
        .all(|other| placed.distance_to(other) > placed.radius() + other.radius() + 0.004)
}

fn is_in_work_area(block: &Object) -> bool {
    WORK_AREA.depth(block.position.truncate()) > -0.02
}
