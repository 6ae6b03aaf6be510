//! What a user supplies: skill schemas, and the typed objects that they apply to.

use anyhow::{Result, bail, ensure};
use dyn_clone::DynClone;
use serde::{Deserialize, Serialize};
use valuespace_gym::Action;
use valuespace_vfs::GroundedSkill;

/// The goal "the env ends the episode with a positive reward".
pub const REWARD: &str = "reward";
const MAX_SCHEMAS: usize = 256;

/// A skill before it is applied to objects. It needs a value, a success check or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkillSchema {
    pub name: String,
    /// The kind of object that each argument takes.
    pub types: Vec<String>,
    /// 0 makes it a predicate: a fact that has a value and is never run.
    pub max_steps: usize,
    /// Which of [`Domain`]'s methods serve it: `value`, `holds` and `has_finished`.
    pub has_value: bool,
    pub has_check: bool,
    pub finishes_itself: bool,
}

impl SkillSchema {
    /// One whose value is learned from its success check.
    pub fn checked(name: &str, types: &[&str], max_steps: usize) -> Self {
        Self {
            name: name.into(),
            types: types.iter().map(|&it| it.into()).collect(),
            max_steps,
            has_value: false,
            has_check: true,
            finishes_itself: false,
        }
    }

    pub fn is_predicate(&self) -> bool {
        self.max_steps == 0
    }

    /// Such as `stack(block, block)`.
    pub fn signature(&self) -> String {
        match self.types.is_empty() {
            true => self.name.clone(),
            false => format!("{}({})", self.name, self.types.join(", ")),
        }
    }
}

pub(crate) fn check_schemas(schemas: &[SkillSchema]) -> Result<()> {
    let count = schemas.len();
    ensure!(
        schemas.iter().any(|it| !it.is_predicate()) && count <= MAX_SCHEMAS,
        "give 1 to {MAX_SCHEMAS} skills, not {count}: one skill with `types` serves any number of objects"
    );
    for (index, SkillSchema { name, types, has_value, has_check, .. }) in schemas.iter().enumerate()
    {
        ensure!(
            name != REWARD && schemas[..index].iter().all(|other| other.name != *name),
            "the name {name:?} is taken: each skill needs its own, and not {REWARD:?}"
        );
        ensure!(*has_value || *has_check, "`{name}` needs a value or a success check");
        ensure!(types.len() <= 2, "`{name}` takes {} objects; the limit is 2", types.len());
        if !types.is_empty() {
            check_name(name)?;
        }
    }
    Ok(())
}

/// Refuses a name that could not be told apart within one like `stack(a, b)`.
pub(crate) fn check_name(name: &str) -> Result<()> {
    ensure!(
        !name.is_empty() && name.trim() == name && !name.contains(['(', ')', ',']),
        "the name {name:?} must not be empty, have brackets or commas, or begin or end with a space"
    );
    Ok(())
}

/// All objects of one kind have as many features, and as many coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub name: String,
    pub kind: String,
    pub features: Vec<f32>,
    /// Up to three coordinates. Values read only where objects are relative to each other.
    pub position: Vec<f32>,
}

/// A square picture, laid out `[side, side, channels]`. Its side is a multiple of 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub side: usize,
    pub channels: usize,
}

/// Skills over typed objects. Each episode gets a clone, which may keep state.
///
/// A skill's `arguments` are places in the list that [`objects`](Self::objects) gives.
pub trait Domain: DynClone + Send + Sync + 'static {
    fn schemas(&self) -> Vec<SkillSchema>;

    fn act(&mut self, skill: &GroundedSkill, observation: &[f32]) -> Result<Action>;

    /// From 0 to 1: "cannot" below 0.2, "done" from 0.75, and "can" between.
    fn value(&mut self, _skill: &GroundedSkill, _observation: &[f32]) -> Result<f32> {
        bail!("a schema has a value, but the domain does not implement `value`")
    }

    /// Whether the skill's outcome holds. It is used to learn a value and to score episodes.
    fn holds(&mut self, _skill: &GroundedSkill, _observation: &[f32]) -> Result<bool> {
        bail!("a schema has a check, but the domain does not implement `holds`")
    }

    /// Called once as a run starts.
    fn begin(&mut self, _skill: &GroundedSkill, _observation: &[f32]) -> Result<()> {
        Ok(())
    }

    /// Asked before each step of a skill that finishes itself, whose value does not stop it.
    fn has_finished(&mut self, _skill: &GroundedSkill, _observation: &[f32]) -> Result<bool> {
        bail!("a schema finishes itself, but the domain does not implement `has_finished`")
    }

    /// The same objects in the same order throughout an episode. Where there are any, learned
    /// values read them in place of the observation.
    fn objects(&mut self, _observation: &[f32]) -> Result<Vec<Object>> {
        Ok(Vec::new())
    }

    /// An action that does nothing. With one, every run ends with two steps of it.
    fn rest(&self) -> Option<Action> {
        None
    }

    /// The picture that observations begin with, which gives values a convolutional network.
    fn image(&self) -> Option<Image> {
        None
    }

    /// What to keep of a state between runs, so that a skill added later can be valued there.
    fn record(&mut self, observation: &[f32]) -> Result<Vec<u8>> {
        Ok(postcard::to_stdvec(observation)?)
    }

    /// The observation that a record was made of, if it can be had again.
    fn recall(&mut self, record: &[u8]) -> Result<Option<Vec<f32>>> {
        Ok(Some(postcard::from_bytes(record)?))
    }
}

dyn_clone::clone_trait_object!(Domain);
