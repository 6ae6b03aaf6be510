//! Which runs a request to learn goes on from, and which it has yet to make.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use valuespace_gym::Bounds;
use valuespace_planners::PolicyLearner;

use crate::data::{Dataset, OTHER_SCENES, Request, Round, Scope, State};
use crate::error::Error;
use crate::footprint::{COPIES_OF_WEIGHTS, ensure_fits};
use crate::space::ValueSpace;
use crate::values::HIDDEN;

/// With the old runs to go on from, an extension makes this share of its budget.
const EXTENSION_SHARE: usize = 4;

pub(super) fn dataset(
    space: &ValueSpace,
    scope: Scope,
    (runs, seed): (usize, u64),
    bounds: Bounds,
    checkpoint: Option<&Path>,
) -> Result<Dataset> {
    let request = Request { schemas: space.domain.schemas(), scope, runs, seed };
    if let Some(path) = checkpoint.filter(|path| path.metadata().is_ok_and(|it| it.len() > 0)) {
        let data = Dataset::load(path)?;
        let Request { runs, seed, .. } = data.request;
        ensure!(
            data.request == request && data.bounds.len() == bounds.size(),
            Error::Mismatch(format!(
                "{} was begun by another call, or for other skills, observations or settings \
                 (runs={runs}, seed={seed}): repeat that call, or name another file",
                path.display()
            ))
        );
        return Ok(data);
    }
    match space.unfinished.as_deref().filter(|data| data.request == request) {
        Some(data) => Ok(data.clone()),
        None => begin(space, request, bounds),
    }
}

fn begin(space: &ValueSpace, request: Request, bounds: Bounds) -> Result<Dataset> {
    let Request { ref schemas, scope, mut runs, .. } = request;
    let checked = Vec::from_iter((0..schemas.len()).filter(|&it| !schemas[it].has_value));
    let is_lacking = |schema: &usize| space.learned.nets.net(*schema).is_none();
    let (old, mut focus) = (space.data.as_deref(), Vec::new());
    let (mut rounds, learning) = match (scope, old) {
        (Scope::Values, _) => {
            ensure!(!checked.is_empty(), "there is no value to learn: every skill brings its own");
            (Vec::new(), checked)
        }
        (Scope::All(_), _) if checked.iter().any(is_lacking) => (Vec::new(), checked),
        // The runs that the values came from are kept, so that they can be refitted.
        (Scope::All(_), old) => {
            let kept = old.iter().flat_map(|it| &it.rounds).filter(|it| it.0.is_checked()).cloned();
            let kept = kept.map(|(round, all)| (Round { is_for_plans: false, ..round }, all));
            (kept.collect(), Vec::new())
        }
        (Scope::Refit, Some(old)) if old.request.schemas == *schemas => {
            (old.rounds.clone(), old.learnable())
        }
        (Scope::Refit, _) => bail!(Error::NotLearned(
            "there are no runs to refit to: call learn first, since a saved space has none".into()
        )),
        (Scope::Extension, old) => {
            let rounds = old.map(|it| it.extended(&*space.domain)).transpose()?.unwrap_or_default();
            let has_runs =
                |(round, all): &(Round, Vec<Arc<_>>)| round.is_for_plans && !all.is_empty();
            if let Some(old) = old.filter(|_| rounds.iter().any(has_runs)) {
                focus.extend(old.request.schemas.len()..schemas.len());
                runs = runs.div_ceil(EXTENSION_SHARE);
            }
            let learnable = old.map(Dataset::learnable).unwrap_or_default();
            let is_learning = |schema: &usize| is_lacking(schema) || learnable.contains(schema);
            (rounds, checked.into_iter().filter(is_learning).collect())
        }
    };
    let (inherited, width) = (rounds.len(), bounds.size());
    if scope == Scope::All(State::Observation) {
        // An update holds a row for each skill in the states before and after each of its runs.
        let rows = (2 * (schemas.len() + 1) + COPIES_OF_WEIGHTS) * PolicyLearner::BATCH;
        ensure_fits(width, 2 * (runs + rows), "learn from fewer runs")?;
    }
    if scope != Scope::Refit {
        let weights = learning.len() * HIDDEN[0] * COPIES_OF_WEIGHTS;
        let scenes = runs * if learning.is_empty() { 1 } else { OTHER_SCENES + 1 };
        ensure_fits(width, scenes + weights, "learn from fewer runs")?;
        let added = Round::schedule(runs, &learning, &focus, scope != Scope::Values);
        rounds.extend(added.into_iter().map(|round| (round, Vec::new())));
    }
    Ok(Dataset {
        layout: space.layout.clone(),
        request,
        bounds: bounds.0,
        learning,
        rounds,
        inherited,
    })
}
