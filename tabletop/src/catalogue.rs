//! The built-in skills as data.

use valuespace_env::geometry::{WIDE_AREA, WORK_AREA};
use valuespace_env::observation::Percept;
use valuespace_env::{Fact, Predicate, Scene};
use valuespace_gym::Rng;
use valuespace_skills::PpoConfig;

use crate::features::{self, Feature, Frame};
use crate::free_spots::{others, spot_in};
use crate::head_starts;
use crate::view::{View, blank_percept};

/// The first this many skills are all that the standard table needs.
pub const STANDARD_SKILLS: usize = Predicate::STANDARD.len();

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
    pub(crate) is_neat: fn(&Scene, [usize; 2]) -> bool,
}

impl SkillDef {
    pub(crate) fn view(&self, percept: &Percept, outcome: Fact) -> View {
        features::view(self.frame, self.features, percept, outcome)
    }

    /// The number of inputs to each of its networks.
    pub(crate) fn input_size(&self) -> usize {
        self.view(&blank_percept(), self.outcome.about(&[0, 1])).inputs.len()
    }

    /// How it is trained, for a run of `total_steps`.
    pub fn ppo_config(&self, total_steps: usize) -> PpoConfig {
        ppo_config(total_steps)
    }
}

pub(crate) fn ppo_config(total_steps: usize) -> PpoConfig {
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

/// In the order of the axes of `Z`.
pub static SKILLS: [SkillDef; 10] = [
    SkillDef {
        name: "open_drawer",
        outcome: Predicate::DrawerOpen,
        max_steps: 60,
        follow_through: 3,
        training_steps: 600_000,
        frame: Frame::Piece,
        features: &[Feature::Hand, Feature::Drawer, Feature::Handle, Feature::AroundHand],
        head_start: head_starts::at_handle,
        is_neat: |_, _| true,
    },
    SkillDef {
        name: "close_drawer",
        outcome: Predicate::DrawerClosed,
        max_steps: 60,
        follow_through: 3,
        training_steps: 600_000,
        frame: Frame::Piece,
        features: &[Feature::Hand, Feature::Drawer, Feature::Handle, Feature::AroundHand],
        head_start: head_starts::at_handle,
        is_neat: |_, _| true,
    },
    SkillDef {
        name: "pick",
        outcome: Predicate::Holding,
        max_steps: 70,
        follow_through: 0,
        training_steps: 2_800_000,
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
        frame: Frame::Piece,
        features: &[
            Feature::Hand,
            Feature::Drawer,
            Feature::Subject,
            Feature::Inside,
            Feature::AroundSubject,
        ],
        head_start: head_starts::over_piece,
        is_neat: is_at_free_spot,
    },
    SkillDef {
        name: "place_on_counter",
        outcome: Predicate::OnCounter,
        max_steps: 60,
        follow_through: 3,
        training_steps: 600_000,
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
            is_out_of_the_way(scene, blocks[0]) && has_finger_room(scene, blocks[0])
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
    SkillDef {
        name: "press",
        outcome: Predicate::Pressed,
        max_steps: 60,
        follow_through: 3,
        training_steps: 250_000,
        frame: Frame::Piece,
        features: &[Feature::Hand, Feature::Button, Feature::AroundHand],
        head_start: head_starts::over_button,
        is_neat: |_, _| true,
    },
    SkillDef {
        name: "place_in_bin",
        outcome: Predicate::InBin,
        max_steps: 60,
        follow_through: 3,
        training_steps: 800_000,
        frame: Frame::Piece,
        features: &[Feature::Hand, Feature::Subject, Feature::Inside, Feature::AroundSubject],
        head_start: head_starts::over_piece,
        is_neat: is_at_free_spot,
    },
    SkillDef {
        name: "place_in_region",
        outcome: Predicate::InRegion,
        max_steps: 60,
        follow_through: 3,
        training_steps: 500_000,
        frame: Frame::Piece,
        features: &[Feature::Hand, Feature::Subject, Feature::Inside, Feature::AroundSubject],
        head_start: head_starts::over_piece,
        is_neat: is_at_free_spot,
    },
];

/// The index in [`SKILLS`] of the skill with this outcome, if there is one.
pub(crate) fn schema_of(outcome: Predicate) -> Option<usize> {
    SKILLS.iter().position(|skill| skill.outcome == outcome)
}

/// Anywhere with room would do for four blocks in a drawer, but would leave none for a sixth.
fn is_at_free_spot(scene: &Scene, [block, piece]: [usize; 2]) -> bool {
    let (spot, _) = spot_in(&scene.furniture[piece], &scene.objects, block);
    (spot - scene.objects[block].position).truncate().length() < 0.02
}

fn has_finger_room(scene: &Scene, block: usize) -> bool {
    let placed = &scene.objects[block];
    others(&scene.objects, Some(block))
        .all(|other| placed.distance_to(other) > placed.radius() + other.radius() + 0.004)
}

fn is_out_of_the_way(scene: &Scene, block: usize) -> bool {
    let (block, furniture) = (&scene.objects[block], &scene.furniture);
    let area = if furniture.is_standard() { WORK_AREA } else { WIDE_AREA };
    area.depth(block.position.truncate()) > -0.02
        && furniture.room(block.position, block.radius()) > -0.018
}
