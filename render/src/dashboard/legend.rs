use valuespace_env::{Colour, Condition, Observe, Vec3};
use valuespace_tabletop::Episode;
use valuespace_vfs::{GroundedSkills, Scale};

use super::Rgba;

/// For the skills that are about no block.
const NEUTRAL: Colour = [0.66, 0.72, 0.8];
/// Darker blocks are lightened, or their bars would vanish on the panel.
const LEAST_LUMA: f32 = 0.4;

/// What stays the same throughout an episode.
#[derive(Clone, Debug)]
pub struct Legend {
    pub grounded: GroundedSkills,
    pub names: Vec<String>,
    pub scale: Scale,
    pub goal_axes: Vec<usize>,
    pub goal: String,
    pub observe: Observe,
    pub(super) block_colours: Vec<Rgba>,
}

impl Legend {
    pub fn of(episode: &Episode) -> Self {
        // Lines may break between facts, but not inside one.
        let unbroken =
            |part: &Condition| part.named(episode.grounded().objects()).replace(", ", ",\u{a0}");
        Self {
            grounded: episode.grounded().clone(),
            names: episode.grounded().names(),
            scale: episode.scale(),
            observe: episode.env().scenario().observe,
            goal_axes: episode.goal().axes().collect(),
            goal: episode.env().problem().goal.iter().map(unbroken).collect::<Vec<_>>().join(", "),
            block_colours: episode.scene().blocks().iter().map(|it| legible(it.colour)).collect(),
        }
    }

    /// The colour of the skill's first block.
    pub fn colour(&self, axis: usize) -> Rgba {
        self.grounded[axis].arguments.first().map_or(legible(NEUTRAL), |&it| self.block_colours[it])
    }
}

fn legible(colour: Colour) -> Rgba {
    let luma = Vec3::from(colour).dot(Vec3::new(0.3, 0.59, 0.11));
    let colour = Vec3::from(colour).lerp(Vec3::ONE, ((LEAST_LUMA - luma) / (1.0 - luma)).max(0.0));
    (colour.extend(1.0) * 255.0).to_array().map(|channel| channel as u8)
}
