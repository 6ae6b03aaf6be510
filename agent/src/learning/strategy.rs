//! Fits the model, the policy and the rules to the runs, as the final values read them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use valuespace_gym::{Bounds, all_cores, stream};
use valuespace_nn::decayed;
use valuespace_planners::{Experience, Trajectory};
use valuespace_symbolic::{Log, Theory};
use valuespace_vfs::Skills;

use super::trainer::{Trainer, stages};
use crate::data::Dataset;
use crate::domain::Domain;
use crate::normaliser::Normaliser;
use crate::roster::axis_schemas;
use crate::skill_set::{DomainSkills, conceal};
use crate::space::{Learned, NEVER_REWARDED};
use crate::strategy::{Strategy, StrategyLearner};

const PHASE: &str = "fitting the model and the policy";
const RATE: f32 = 2e-3;

pub(super) fn fit(
    learned: &mut Learned,
    domain: &dyn Domain,
    data: &Dataset,
    trainer: &mut Trainer,
) -> Result<()> {
    let mut groups = trajectories(learned, domain, data)?;
    let width = if learned.shows_observation { data.bounds.len() } else { 0 };
    let normaliser = (width > 0).then(|| normalise_latents(&mut groups, &data.bounds()));
    let is_rewarded = groups.iter().any(|(skills, all)| {
        all.iter().flat_map(|it| &it.states).any(|state| state[skills.count()] == 1.0)
    });
    ensure!(is_rewarded || width == 0, NEVER_REWARDED);

    let schemas = axis_schemas(&data.request.schemas);
    let groups =
        groups.iter().map(|(skills, all)| (skills.grounded().clone(), all.iter().collect()));
    let experience = Experience::of_groups(groups.collect(), width)?
        .favouring(is_rewarded.then_some(schemas.len() - 1));
    (trainer.watch)(PHASE, 0.0)?;
    let theory = (width == 0).then(|| Theory::learn(&Log::of(&experience))).transpose()?;
    let (rng, mut done) = (&mut stream(trainer.seed, "strategy", 0), 0);
    let mut learner = StrategyLearner::new(&schemas, width, rng);
    for (progress, updates) in stages(trainer.updates) {
        (trainer.watch)(PHASE, progress)?;
        let [model, policy] =
            learner.fit(&experience, updates, decayed(RATE, progress), all_cores(), rng)?;
        done += updates;
        trainer.log("loss/model", done, model)?;
        trainer.log("loss/policy", done, policy)?;
    }
    let mut strategy = Strategy { theory: theory.map(Arc::new), ..learner.strategy() };
    if let Some(normaliser) = normaliser {
        let fold = |net| normaliser.folded_into(Arc::unwrap_or_clone(net)).into();
        strategy.policy = strategy.policy.map(fold);
    }
    (learned.strategy, learned.is_unrewarded) = (strategy, !is_rewarded);
    Ok(())
}

/// The runs as planners see them, in one group for each set of skills.
fn trajectories(
    learned: &Learned,
    domain: &dyn Domain,
    data: &Dataset,
) -> Result<Vec<(DomainSkills, Vec<Trajectory>)>> {
    let mut groups: Vec<(DomainSkills, Vec<Trajectory>)> = Vec::new();
    for (round, episode) in data.episodes().filter(|it| it.0.is_for_plans && !it.1.is_test) {
        let skills = episode.skills(domain, &learned.nets)?;
        let mut states = episode.states(&skills, round.is_checked())?;
        if learned.shows_observation {
            ensure!(
                episode.roster.is_empty(),
                "the baseline over raw observations takes no objects"
            );
            for (state, boundary) in states.iter_mut().zip(&episode.boundaries) {
                conceal(state, &data.request.schemas);
                state.extend(&episode.scenes[boundary.scene]);
            }
        }
        let (objects, mut first) = (skills.grounded().objects().len(), 0);
        let group = groups.iter().position(|it| it.0.roster.is_like(&episode.roster));
        let group = group.unwrap_or_else(|| {
            groups.push((skills, Vec::new()));
            groups.len() - 1
        });
        for runs in episode.runs.split(|run| !run.is_whole) {
            let (states, skills) = (states[first..=first + runs.len()].to_vec(), runs.iter());
            groups[group].1.push(Trajectory {
                objects,
                states,
                skills: skills.map(|it| it.skill).collect(),
            });
            first += runs.len() + 1;
        }
    }
    Ok(groups)
}

/// Normalises the raw observations at the ends of the trajectories' states.
fn normalise_latents(
    groups: &mut [(DomainSkills, Vec<Trajectory>)],
    bounds: &Bounds,
) -> Normaliser {
    let states = groups.iter_mut().flat_map(|it| &mut it.1).flat_map(|it| &mut it.states);
    let mut latents: Vec<_> =
        states.filter_map(|state| state.rchunks_mut(bounds.size()).next()).collect();
    let normaliser = Normaliser::fit(&latents, bounds);
    latents.iter_mut().for_each(|latent| normaliser.apply(latent));
    normaliser
}
