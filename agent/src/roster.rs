//! The objects of one episode, and where each one's numbers lie in a scene.
//!
//! A *scene* is what learned values read of a state: every object's features and position, one
//! object after another, or the observation itself where there are no objects.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_vfs::{GroundedSkills, Schema};

use crate::domain::{Object, REWARD, SkillSchema, check_name};

const MAX_DIMENSIONS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kind {
    pub name: String,
    pub features: usize,
    pub dimensions: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Roster {
    names: Vec<String>,
    /// Each kind, and its objects.
    pub kinds: Vec<(Kind, Vec<usize>)>,
    /// For each object: its kind, and where its numbers begin.
    places: Vec<(usize, usize)>,
}

impl Roster {
    pub fn of(objects: &[Object]) -> Result<Self> {
        let (mut roster, mut seen, mut start) = (Self::default(), HashSet::new(), 0);
        for (index, Object { name, kind, features, position }) in objects.iter().enumerate() {
            check_name(name)?;
            ensure!(seen.insert(name), "two objects are called {name:?}");
            let (features, dimensions) = (features.len(), position.len());
            ensure!(
                dimensions <= MAX_DIMENSIONS,
                "the position of `{name}` has {dimensions} coordinates; the limit is {MAX_DIMENSIONS}"
            );
            let found =
                roster.kinds.iter().position(|it| it.0.name == *kind).unwrap_or_else(|| {
                    roster
                        .kinds
                        .push((Kind { name: kind.clone(), features, dimensions }, Vec::new()));
                    roster.kinds.len() - 1
                });
            roster.kinds[found].1.push(index);
            roster.names.push(name.clone());
            roster.places.push((found, start));
            start += features + dimensions;
        }
        roster.scene(objects)?;
        Ok(roster)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn kind(&self, object: usize) -> &Kind {
        &self.kinds[self.places[object].0].0
    }

    pub fn members(&self, kind: &str) -> &[usize] {
        self.kinds.iter().find(|it| it.0.name == kind).map_or(&[], |it| &it.1)
    }

    /// Whether the same skills apply among both, whatever the objects are called.
    pub fn is_like(&self, other: &Self) -> bool {
        self.kinds == other.kinds
    }

    /// The axes of `Z`: every skill, and last [`REWARD`].
    pub fn ground(&self, schemas: &[SkillSchema]) -> Result<GroundedSkills> {
        let fits = |schema: usize, place: usize, object| {
            schemas[schema].types[place] == self.kind(object).name
        };
        GroundedSkills::typed(axis_schemas(schemas), self.names.clone(), fits)
    }

    pub fn scene(&self, objects: &[Object]) -> Result<Vec<f32>> {
        ensure!(
            objects.iter().map(|it| &it.name).eq(&self.names),
            "the objects changed within an episode: give the same ones throughout, with a feature \
             for any that is absent"
        );
        let mut scene = Vec::new();
        for (index, Object { name, features, position, .. }) in objects.iter().enumerate() {
            let kind = self.kind(index);
            ensure!(
                (features.len(), position.len()) == (kind.features, kind.dimensions),
                "`{name}` has {} features and {} coordinates, but its kind `{}` has {} and {}",
                features.len(),
                position.len(),
                kind.name,
                kind.features,
                kind.dimensions
            );
            let numbers = features.iter().chain(position);
            ensure!(numbers.clone().all(|it| it.is_finite()), "`{name}` is not finite");
            scene.extend(numbers);
        }
        Ok(scene)
    }

    pub fn features<'a>(&self, scene: &'a [f32], object: usize) -> &'a [f32] {
        &scene[self.places[object].1..][..self.kind(object).features]
    }

    pub fn position<'a>(&self, scene: &'a [f32], object: usize) -> &'a [f32] {
        let kind = self.kind(object);
        &scene[self.places[object].1 + kind.features..][..kind.dimensions]
    }
}

/// The schemas of the axes of `Z`.
pub(crate) fn axis_schemas(schemas: &[SkillSchema]) -> Vec<Schema> {
    let own = schemas.iter().map(|it| Schema::new(&it.name, it.types.len()));
    own.chain([Schema::new(REWARD, 0)]).collect()
}
