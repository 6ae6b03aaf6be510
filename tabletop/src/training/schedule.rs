//! The steps of a training run, and their budgets.

use super::Recipe;
use crate::attempt::Stopping;
use crate::{ValueKind, theory};

#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// RL, then chains for hand-off states.
    Practise,
    /// Chains, with runs of every skill from their states.
    Probe(Stopping),
    /// Updates of each value network.
    FitValues,
    /// Trajectories of random skills.
    Explore(ValueKind),
    /// Updates of each model and policy.
    FitStrategists,
    /// Short trajectories, and the rules and the sketch that they teach.
    LearnRules,
    /// Updates of each network of perception.
    See,
}

impl Stage {
    pub fn phase(self) -> &'static str {
        match self {
            Self::Practise => "skills",
            Self::Probe(_) | Self::FitValues => "values",
            Self::Explore(_) | Self::FitStrategists | Self::LearnRules => "planners",
            Self::See => "vision",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Work {
    pub stage: Stage,
    /// The chains, trajectories or updates of this step.
    pub amount: usize,
    /// How far through its stage it is, up to 1: at its end for RL, and otherwise at its start.
    pub progress: f32,
}

/// Each stage with its number of steps and its whole amount, at effort 1.
///
/// Values are fitted twice: a first fit lets runs be stopped by their learned value, and the
/// second then describes runs as they are in use.
const STAGES: [(Stage, usize, usize); 8] = [
    (Stage::Practise, 100, 6_000),
    (Stage::Probe(Stopping::Truth), 4, 400),
    (Stage::FitValues, 2, 2_000),
    (Stage::Probe(Stopping::Persistent), 16, 3_200),
    (Stage::FitValues, 8, 10_000),
    (Stage::Explore(ValueKind::Outcome), 4, 2_400),
    (Stage::Explore(ValueKind::Critic), 2, 1_200),
    (Stage::FitStrategists, 10, 20_000),
];
const PERCEPTION: (Stage, usize, usize) = (Stage::See, 480, 48_000);
/// Even the briefest run needs enough data for every skill to have some.
const LEAST_AMOUNT: usize = 24;

pub(super) fn schedule(recipe: &Recipe) -> Vec<Work> {
    let effort = recipe.effort;
    let steps = |&(stage, steps, amount): &(Stage, usize, usize)| {
        let scaled = |whole: usize| (whole as f32 * effort).ceil() as usize;
        let (steps, amount) = (scaled(steps), scaled(amount).max(LEAST_AMOUNT));
        // Rates decay from the start of a step; RL budgets run to its end.
        let lead = usize::from(matches!(stage, Stage::Practise));
        (0..steps).map(move |step| Work {
            stage,
            amount: amount / steps,
            progress: (step + lead) as f32 / steps as f32,
        })
    };
    if recipe.pixels_for.is_some() {
        return steps(&PERCEPTION).collect();
    }
    // Rules gain nothing from more trajectories than these.
    let trajectories =
        ((theory::TRAJECTORIES as f32 * effort) as usize).clamp(LEAST_AMOUNT, theory::TRAJECTORIES);
    let rules = Work { stage: Stage::LearnRules, amount: trajectories, progress: 0.0 };
    STAGES.iter().flat_map(steps).chain([rules]).collect()
}
