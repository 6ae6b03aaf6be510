//! What the policy's network is told of one skill, in terms that serve any number of objects.

use std::sync::Arc;

use valuespace_nn::Mlp;
use valuespace_vfs::{GroundedSkills, Schema};

use super::goals::holds;
use crate::relations::{self, Summary, has_many_schemas, one_hot, widened};

/// The sizes of the parts of a row, in order, with places for this many schemas of pairs.
fn row_groups(schemas: &[Schema], latent_width: usize, pair_schemas: usize) -> Vec<usize> {
    let (count, arguments) = (schemas.len(), Summary::argument_groups(schemas));
    let [object, _, own_pairs, _] = arguments;
    let summaries =
        [&[count], &arguments[..]].concat().repeat(if latent_width == 0 { 3 } else { 2 });
    let mut unsettled = [1, object, 3].repeat(own_pairs);
    unsettled.resize(3 * pair_schemas, 0);
    let last = vec![own_width(schemas, latent_width), involved_width(schemas, latent_width)];
    [vec![count, count], summaries, vec![object, object, latent_width], unsettled, last].concat()
}

fn pair_schemas(schemas: &[Schema]) -> usize {
    Summary::widths(schemas).1 / 2
}

pub(super) fn row_width(schemas: &[Schema], latent_width: usize) -> usize {
    row_groups(schemas, latent_width, pair_schemas(schemas)).iter().sum()
}

/// Among many schemas a row says whether the skill itself is wanted, and unmet.
fn own_width(schemas: &[Schema], latent_width: usize) -> usize {
    2 * usize::from(has_many_schemas(schemas) && latent_width == 0)
}

/// A row ends with whether each argument is [`involved`].
fn involved_width(schemas: &[Schema], latent_width: usize) -> usize {
    2 * usize::from(pair_schemas(schemas) > 0 && latent_width == 0)
}

/// `net` with today's inputs, if an earlier version made it. It scores as it did.
pub(super) fn upgraded(net: Arc<Mlp>, schemas: &[Schema], latent_width: usize) -> Arc<Mlp> {
    let unsettled = pair_schemas(schemas) * (1 + Summary::widths(schemas).0 + 3);
    let added =
        [unsettled, own_width(schemas, latent_width), involved_width(schemas, latent_width)];
    widened(net, row_width(schemas, latent_width), &added)
}

/// `net`, which was made for the first `known` of `schemas`, with inputs for them all.
pub(super) fn extended(net: Arc<Mlp>, schemas: &[Schema], known: usize) -> Mlp {
    let [old, new] =
        [&schemas[..known], schemas].map(|it| row_groups(it, 0, pair_schemas(schemas)));
    Arc::unwrap_or_clone(upgraded(net, &schemas[..known], 0)).with_groups_widened(&old, &new)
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
    let [own_width, involved_width] =
        [own_width, involved_width].map(|it| it(grounded.schemas(), latent_width));
    let involved = if involved_width > 0 { involved(grounded, state, goal) } else { Vec::new() };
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
        rows.extend(&[wanted[skill], unmet[skill]][..own_width]);
        let is_involved = |place| axis.arguments.get(place).is_some_and(|&it: &usize| involved[it]);
        rows.extend((0..involved_width).map(is_involved).map(f32::from));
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

/// For each object, whether one that an unmet part of the goal names is now tied to it, however
/// indirectly. The drawer that a misplaced block lies in is such, and so is that drawer's button.
fn involved(grounded: &GroundedSkills, state: &[f32], goal: &[usize]) -> Vec<bool> {
    let ties = Vec::from_iter(relations::ties(grounded, state));
    let unmet = goal.iter().filter(|&&axis| !holds(&[axis], state));
    let mut pending = Vec::from_iter(unmet.flat_map(|&axis| &grounded[axis].arguments).copied());
    let mut is_involved = vec![false; grounded.objects().len()];
    while let Some(object) = pending.pop() {
        let tied = ties.iter().filter(|tie| tie[0] == object).map(|tie| tie[1]);
        pending.extend(tied.filter(|&it| !std::mem::replace(&mut is_involved[it], true)));
    }
    is_involved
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
