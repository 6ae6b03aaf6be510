//! What the policy's network is told of one skill, in terms that serve any number of objects.

use valuespace_vfs::{GroundedSkills, Schema};

use super::goals::holds;
use crate::relations::{Summary, has_many_schemas, one_hot};

pub(super) fn row_width(schemas: &[Schema], latent_width: usize) -> usize {
    let (object, pair) = Summary::widths(schemas);
    let summaries = if latent_width == 0 { 3 } else { 2 };
    2 * (schemas.len() + object)
        + summaries * (schemas.len() + 2 * object + pair)
        + latent_width
        + unsettled_width(schemas)
        + own_width(schemas, latent_width)
}

/// Among many schemas a row ends with whether the skill itself is wanted, and unmet.
pub(super) fn own_width(schemas: &[Schema], latent_width: usize) -> usize {
    2 * usize::from(has_many_schemas(schemas) && latent_width == 0)
}

/// The end of a row, which says for each schema of pairs what is [`unsettled`].
pub(super) fn unsettled_width(schemas: &[Schema]) -> usize {
    let (object, pair) = Summary::widths(schemas);
    pair / 2 * (1 + object + 3)
}

/// One row of inputs for each of `skills`.
pub(super) fn write_rows(
    grounded: &GroundedSkills,
    state: &[f32],
    goal: &[usize],
    skills: &[usize],
    rows: &mut Vec<f32>,
) {
    let (schemas, (state, latent)) = (grounded.schemas().len(), state.split_at(grounded.len()));
    let latent_width = latent.len() / (1 + grounded.objects().len());
    let (mut wanted, mut unmet, mut unmet_counts) =
        (vec![0.0; state.len()], vec![0.0; state.len()], vec![0.0; schemas]);
    for &axis in goal {
        (wanted[axis], unmet[axis]) = (1.0, f32::from(!holds(&[axis], state)));
        unmet_counts[grounded[axis].schema] += unmet[axis];
    }
    let described = [state, &wanted, &unmet].into_iter().skip(usize::from(latent_width > 0));
    let summaries: Vec<_> = described.map(|entries| Summary::new(grounded, entries)).collect();
    let ties: Vec<[usize; 2]> =
        goal.iter().filter_map(|&axis| grounded[axis].arguments[..].try_into().ok()).collect();
    let describe = |schema| {
        let objects = unsettled(grounded, schema, state, &unmet);
        let mut overall = vec![levelled(objects.len() as f32)];
        summaries[0].highest(&objects, &mut overall);
        (objects, overall)
    };
    let pair_schemas = (0..schemas).filter(|&schema| grounded.schemas()[schema].arity == 2);
    let unsettled: Vec<_> = pair_schemas.map(describe).collect();
    for (skill, axis) in skills.iter().map(|&skill| (skill, &grounded[skill])) {
        rows.extend(one_hot(axis.schema, schemas));
        rows.extend(unmet_counts.iter().copied().map(levelled));
        for summary in &summaries {
            rows.extend_from_slice(&summary.overall);
            summary.arguments(&axis.arguments, rows);
        }
        // Without these it cannot tell the bottom of a chain of goals from its middle.
        let (partners, direct) = partners(axis.arguments.first(), &ties);
        summaries[0].highest(&partners[..direct], rows);
        summaries[summaries.len() - 1].highest(&partners, rows);
        rows.extend_from_slice(&latent[axis.slot() * latent_width..][..latent_width]);
        let (first, second) = axis.arguments.split_at(axis.arguments.len().min(1));
        for (objects, overall) in &unsettled {
            rows.extend_from_slice(overall);
            let any = |among: &[usize]| f32::from(among.iter().any(|it| objects.contains(it)));
            rows.extend([first, second, &partners[..direct]].map(any));
        }
        rows.extend(&[wanted[skill], unmet[skill]][..own_width(grounded.schemas(), latent_width)]);
    }
}

/// Counts level off, so that more objects than were trained with look like "many".
fn levelled(count: f32) -> f32 {
    count.min(4.0) / 2.0
}

/// The objects that an unmet part of the goal is about, and those that outcomes of `schema` now tie
/// to one of them or to its target, however indirectly. A block on a misplaced one is such.
fn unsettled(grounded: &GroundedSkills, schema: usize, state: &[f32], unmet: &[f32]) -> Vec<usize> {
    let count = grounded.objects().len();
    let (mut is_unsettled, mut is_target, mut ties) =
        (vec![false; count], vec![false; count], Vec::new());
    for (index, axis) in grounded.iter().enumerate() {
        if let Some(&object) = axis.arguments.first() {
            is_unsettled[object] |= unmet[index] > 0.0;
        }
        if axis.schema == schema {
            is_target[axis.arguments[1]] |= unmet[index] > 0.0;
            ties.extend(holds(&[index], state).then_some([axis.arguments[0], axis.arguments[1]]));
        }
    }
    while let Some(&[a, _]) =
        ties.iter().find(|&&[a, b]| !is_unsettled[a] && (is_unsettled[b] || is_target[b]))
    {
        is_unsettled[a] = true;
    }
    (0..count).filter(|&object| is_unsettled[object]).collect()
}

/// The objects that `ties` lead to from `object`, nearest first, and how many are one tie away.
fn partners(object: Option<&usize>, ties: &[[usize; 2]]) -> (Vec<usize>, usize) {
    let after = |from: usize| ties.iter().filter(move |tie| tie[0] == from).map(|tie| tie[1]);
    let mut found: Vec<usize> = object.into_iter().flat_map(|&it| after(it)).collect();
    let (direct, mut visited) = (found.len(), 0);
    while let Some(&from) = found.get(visited) {
        for next in after(from) {
            if !found.contains(&next) {
                found.push(next);
            }
        }
        visited += 1;
    }
    (found, direct)
}
