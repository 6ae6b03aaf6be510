//! A value's inputs among objects, in terms that do not depend on how many there are.
//!
//! It reads its arguments' features, how they lie to each other, and what lies right beside each.
//! Distant objects make no difference to that, so a fuller scene looks like the ones it learned on.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::Bounds;

use crate::domain::SkillSchema;
use crate::error::Error;
use crate::normaliser::Normaliser;
use crate::roster::{Kind, Roster};

/// The grain is this quantile of the distances from an object to the nearest of its kind.
const GRAIN_QUANTILE: f32 = 0.1;
/// In grains: the lengths at which an offset levels off.
const SCALES: [f32; 2] = [1.0, 8.0];
/// In grains: how far a neighbourhood reaches along each axis.
const REACH: f32 = 2.0;
/// The most objects of a kind in one scene that the grain and the normaliser are fitted to.
const FITTED_OBJECTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KindInputs {
    kind: Kind,
    /// Whether no scene had two, as with a robot. Such an object matters however far away it is.
    is_single: bool,
    normaliser: Normaliser,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObjectInputs {
    kinds: Vec<KindInputs>,
    /// The length at which objects count as neighbours.
    grain: f32,
}

impl ObjectInputs {
    pub fn fit(scenes: &[(&Roster, &[f32])]) -> Result<Self> {
        let mut kinds: Vec<&Kind> = Vec::new();
        for (kind, _) in scenes.iter().flat_map(|(roster, _)| &roster.kinds) {
            if kinds.iter().all(|it| it.name != kind.name) {
                kinds.push(kind);
            }
        }
        let fit = |kind: &Kind| {
            let rows = scenes.iter().flat_map(|&(roster, scene)| {
                let members = roster.members(&kind.name).iter().take(FITTED_OBJECTS);
                members.filter(|&&it| roster.kind(it) == kind).map(|&it| roster.features(scene, it))
            });
            let bounds = Bounds::uniform(kind.features, 0.0, 1.0);
            KindInputs {
                kind: kind.clone(),
                is_single: scenes.iter().all(|(roster, _)| roster.members(&kind.name).len() <= 1),
                normaliser: Normaliser::fit(&Vec::from_iter(rows), &bounds),
            }
        };
        let inputs = Self { kinds: kinds.into_iter().map(fit).collect(), grain: grain(scenes) };
        scenes.iter().try_for_each(|(roster, _)| inputs.check(roster))?;
        Ok(inputs)
    }

    /// Objects of a kind that it has never seen are ignored.
    pub fn check(&self, roster: &Roster) -> Result<()> {
        for (given, _) in &roster.kinds {
            let Some(KindInputs { kind, .. }) = self.find(&given.name) else { continue };
            ensure!(
                kind == given,
                Error::Mismatch(format!(
                    "a `{}` had {} features and {} coordinates while learning, not {} and {}",
                    kind.name, kind.features, kind.dimensions, given.features, given.dimensions
                ))
            );
        }
        Ok(())
    }

    fn find(&self, kind: &str) -> Option<&KindInputs> {
        self.kinds.iter().find(|it| it.kind.name == kind)
    }

    /// Adds a row for each of some groundings of `schema`.
    pub fn write<'a>(
        &self,
        (roster, scene): (&Roster, &[f32]),
        schema: &SkillSchema,
        groundings: impl Iterator<Item = &'a [usize]>,
        rows: &mut Vec<f32>,
    ) -> Result<()> {
        let own = schema.types.iter().map(|kind| {
            let unseen = || format!("no object of the kind `{kind}` was seen while learning");
            self.find(kind).with_context(|| Error::Mismatch(unseen()))
        });
        let own = own.collect::<Result<Vec<_>>>()?;
        let (view, is_placed) =
            (SceneView { roster, scene, grain: self.grain }, own.iter().any(|it| it.is_placed()));
        let mut overall = vec![1.0];
        for kind in self.kinds.iter().filter(|it| it.is_single || !it.is_placed() || !is_placed) {
            view.write_extremes(kind, !is_placed, &mut overall);
        }
        for arguments in groundings {
            rows.extend_from_slice(&overall);
            for (&object, kind) in arguments.iter().zip(&own) {
                view.write_features(kind, object, rows);
                for other in self.kinds.iter().filter(|it| it.shares_space(kind)) {
                    view.write_neighbours(other, object, arguments, rows);
                }
            }
            if let ([a, b], [first, second]) = (arguments, &own[..])
                && first.shares_space(second)
            {
                view.write_offset(*a, Some(*b), rows);
            }
        }
        Ok(())
    }
}

impl KindInputs {
    fn is_placed(&self) -> bool {
        self.kind.dimensions > 0
    }

    fn shares_space(&self, other: &Self) -> bool {
        self.is_placed() && self.kind.dimensions == other.kind.dimensions
    }
}

struct SceneView<'a> {
    roster: &'a Roster,
    scene: &'a [f32],
    grain: f32,
}

impl SceneView<'_> {
    /// In grains, with zeros beyond the objects' dimensions.
    fn offset(&self, from: usize, to: usize) -> [f32; 3] {
        let [from, to] = [from, to].map(|it| self.roster.position(self.scene, it));
        let mut offset = [0.0; 3];
        offset.iter_mut().zip(from.iter().zip(to)).for_each(|(it, (a, b))| *it = b - a);
        offset.map(|it| it / self.grain)
    }

    fn write_features(&self, kind: &KindInputs, object: usize, row: &mut Vec<f32>) {
        let start = row.len();
        row.extend_from_slice(self.roster.features(self.scene, object));
        kind.normaliser.apply(&mut row[start..]);
    }

    /// The least and the greatest of each feature over a kind, and perhaps of each coordinate.
    fn write_extremes(&self, kind: &KindInputs, with_position: bool, row: &mut Vec<f32>) {
        let dimensions = usize::from(with_position) * kind.kind.dimensions;
        let (mut extremes, mut own) = (vec![[0.0; 2]; kind.kind.features + dimensions], Vec::new());
        for (count, &object) in self.roster.members(&kind.kind.name).iter().enumerate() {
            own.clear();
            self.write_features(kind, object, &mut own);
            let position = &self.roster.position(self.scene, object)[..dimensions];
            own.extend(position.iter().map(|it| it / (SCALES[1] * self.grain)));
            for ([least, greatest], &it) in extremes.iter_mut().zip(&own) {
                [*least, *greatest] =
                    if count == 0 { [it; 2] } else { [it.min(*least), it.max(*greatest)] };
            }
        }
        row.extend(extremes.iter().flat_map(|it| &it[usize::from(kind.is_single)..]));
    }

    /// Each coordinate and the distance, at each scale.
    fn write_offset(&self, from: usize, to: Option<usize>, row: &mut Vec<f32>) {
        let offset = to.map_or([0.0; 3], |to| self.offset(from, to));
        let lengths = offset[..self.roster.kind(from).dimensions].iter().copied();
        for length in lengths.chain([to.map_or(f32::MAX, |_| norm(offset))]) {
            row.extend(SCALES.map(|scale| 2.0 * (length / scale).tanh()));
        }
    }

    /// How the objects of a kind, other than `arguments`, lie about `centre`.
    fn write_neighbours(
        &self,
        kind: &KindInputs,
        centre: usize,
        arguments: &[usize],
        row: &mut Vec<f32>,
    ) {
        let others = self.roster.members(&kind.kind.name).iter().copied();
        let others = others.filter(|it| !arguments.contains(it));
        let others = others.map(|it| (it, self.offset(centre, it)));
        let nearest = others.clone().min_by(|a, b| norm(a.1).total_cmp(&norm(b.1)));
        if kind.is_single {
            return self.write_offset(centre, nearest.map(|it| it.0), row);
        }
        // A grid of three cells a side, over which each neighbour is spread by interpolation.
        let (dimensions, start) = (kind.kind.dimensions, row.len());
        row.resize(start + 3usize.pow(dimensions as u32), 0.0);
        for (_, offset) in others.filter(|(_, offset)| offset.iter().all(|it| it.abs() < REACH)) {
            for (cell, occupancy) in row[start..].iter_mut().enumerate() {
                let weight = |axis: usize| {
                    let middle = (cell / 3usize.pow(axis as u32) % 3) as f32 - 1.0;
                    (1.0 - (offset[axis] - middle).abs()).max(0.0)
                };
                let weight: f32 = (0..dimensions).map(weight).product();
                *occupancy = occupancy.max(2.0 * weight);
            }
        }
        let start = row.len();
        row.resize(start + kind.kind.features, 0.0);
        if let Some((object, offset)) = nearest {
            row.truncate(start);
            self.write_features(kind, object, row);
            let closeness = (1.0 - norm(offset) / REACH).max(0.0);
            row[start..].iter_mut().for_each(|it| *it *= closeness);
        }
    }
}

fn norm(offset: [f32; 3]) -> f32 {
    offset.iter().map(|it| it * it).sum::<f32>().sqrt()
}

/// From the gaps within each kind, or where no kind has two, from those between kinds.
fn grain(scenes: &[(&Roster, &[f32])]) -> f32 {
    let gaps = |is_within: bool| {
        let mut gaps = Vec::new();
        for &(roster, scene) in scenes {
            let view = SceneView { roster, scene, grain: 1.0 };
            for (kind, members) in &roster.kinds {
                let peers = roster.kinds.iter().filter(|(other, _)| {
                    other.dimensions == kind.dimensions && (other == kind) == is_within
                });
                gaps.extend(members.iter().take(FITTED_OBJECTS).filter_map(|&from| {
                    let peers = peers.clone().flat_map(|(_, members)| members);
                    let distances = peers.map(|&to| norm(view.offset(from, to)));
                    distances.filter(|it| it.is_normal()).min_by(f32::total_cmp)
                }));
            }
        }
        gaps.sort_by(f32::total_cmp);
        gaps.get((GRAIN_QUANTILE * gaps.len() as f32) as usize).copied()
    };
    gaps(true).or_else(|| gaps(false)).unwrap_or(1.0)
}
