use anyhow::Result;
use valuespace_env::{
    CONTROL_PERIOD, Colour, Condition, Kind, Observe, PALETTE, Vec3, piece_colour,
};
use valuespace_tabletop::Episode;
use valuespace_vfs::{GroundedSkill, GroundedSkills, Scale, Schema};

use super::Rgba;

/// For the skills that are about no block.
const NEUTRAL: Colour = [0.66, 0.72, 0.8];
/// Darker blocks are lightened, or their bars would vanish on the panel.
const LEAST_LUMA: f32 = 0.4;
/// The blocks' colours without white and black.
const HUES: usize = 8;

/// What stays the same throughout an episode.
#[derive(Clone, Debug)]
pub struct Legend {
    pub grounded: GroundedSkills,
    pub names: Vec<String>,
    pub scale: Scale,
    pub goal_axes: Vec<usize>,
    pub goal: String,
    pub observe: Observe,
    /// The seconds that a step lasts, if they are known.
    pub(super) period: Option<f32>,
    pub(super) shows_predictions: bool,
    pub(super) object_colours: Vec<Rgba>,
    skill_colours: Vec<Rgba>,
}

impl Legend {
    pub fn of(episode: &Episode) -> Self {
        // Lines may break between facts, but not inside one.
        let (cast, scene) = (episode.env().scenario().cast(), episode.scene());
        let unbroken = |part: &Condition| part.named(&cast).replace(", ", ",\u{a0}");
        let blocks = scene.blocks().iter().map(|block| block.colour);
        let pieces = scene.furniture.iter().enumerate().map(|(index, piece)| match piece.kind {
            Kind::Drawer => NEUTRAL,
            _ => piece_colour(index),
        });
        let object_colours = blocks.chain(pieces).take(episode.grounded().objects().len());
        let object_colours = Vec::from_iter(object_colours.map(legible));
        let first_objects_colour = |skill: &GroundedSkill| {
            skill.arguments.first().map_or(legible(NEUTRAL), |&object| object_colours[object])
        };
        Self {
            grounded: episode.grounded().clone(),
            names: episode.grounded().names(),
            scale: episode.scale(),
            observe: episode.env().scenario().observe,
            goal_axes: episode.goal().axes().collect(),
            goal: episode.env().problem().goal.iter().map(unbroken).collect::<Vec<_>>().join(", "),
            period: Some(CONTROL_PERIOD),
            shows_predictions: true,
            skill_colours: episode.grounded().iter().map(first_objects_colour).collect(),
            object_colours,
        }
    }

    /// For some `skills` of any domain, which become the axes. `names` and `goal_axes` are those of
    /// the whole domain, and a skill has the same colour whichever others come with it.
    pub(crate) fn of_some(skills: &[usize], names: &[String], goal_axes: &[usize]) -> Result<Self> {
        let schemas = skills.iter().map(|&skill| Schema::new(&names[skill], 0));
        let grounded = GroundedSkills::new(schemas.collect(), Vec::new())?;
        Ok(Self {
            names: grounded.names(),
            grounded,
            scale: Scale::OUTCOME,
            observe: Observe::State,
            goal_axes: (0..skills.len()).filter(|&at| goal_axes.contains(&skills[at])).collect(),
            goal: String::new(),
            period: None,
            shows_predictions: false,
            skill_colours: skills.iter().map(|skill| legible(PALETTE[skill % HUES].1)).collect(),
            object_colours: Vec::new(),
        })
    }

    pub fn colour(&self, axis: usize) -> Rgba {
        self.skill_colours[axis]
    }
}

fn legible(colour: Colour) -> Rgba {
    let luma = Vec3::from(colour).dot(Vec3::new(0.3, 0.59, 0.11));
    let colour = Vec3::from(colour).lerp(Vec3::ONE, ((LEAST_LUMA - luma) / (1.0 - luma)).max(0.0));
    (colour.extend(1.0) * 255.0).to_array().map(|channel| channel as u8)
}
