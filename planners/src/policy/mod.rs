//! The model-free method: goal-conditioned Double DQN (van Hasselt et al., 2016) over `Z`, with a
//! sparse goal reward, hindsight relabelling (Andrychowicz et al., 2017) and advantage learning
//! (Bellemare et al., 2016).
//!
//! Departures: it learns offline from random real runs, and one network scores one skill at a
//! time from what `Z` and the goal say of that skill's arguments, so it serves any object count.
//! Given a [latent](valuespace_vfs::Estimator::latent), it reads the skill's slot of that in place of `Z`.

mod goals;
mod inputs;
mod learner;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use valuespace_gym::Rng;
use valuespace_nn::Mlp;
use valuespace_nn::loss::{argmax, sigmoid};
use valuespace_vfs::{GroundedSkills, Scale};

use self::inputs::{row_width, upgraded, write_rows};
pub use self::learner::PolicyLearner;
use crate::experience::afforded;
use crate::planner::MAX_DOUBT_COST;
use crate::relations::is_unnamed_pair;
use crate::{Plan, Planner, Query};

/// The discount per skill run.
const GAMMA: f32 = 0.85;
/// A best value below this, about 28 runs from the goal, means that it sees no way.
const HOPELESS: f32 = 0.01;
/// In skill runs, for a skill about two objects that the goal does not name. Their number grows
/// with the square of the objects', so that otherwise one of them is often overrated.
const UNNAMED_PAIR_COST: f32 = 4.0;

pub struct Policy {
    net: Arc<Mlp>,
    grounded: GroundedSkills,
    scale: Scale,
}

impl Policy {
    pub fn new(
        net: Arc<Mlp>,
        grounded: GroundedSkills,
        scale: Scale,
        latent_width: usize,
    ) -> Result<Self> {
        let width = row_width(grounded.schemas(), latent_width);
        let net = upgraded(net, grounded.schemas(), latent_width);
        net.ensure_shape(width, 1).context("the policy was made for other skills")?;
        Ok(Self { net, grounded, scale })
    }
}

impl Planner for Policy {
    fn plan(&mut self, query: Query, _rng: &mut Rng) -> Result<Option<Plan>> {
        ensure!(
            query.goal.is_all_done(),
            "the policy only takes goals of the form \"these skills are done\""
        );
        let (values, latent) = query.state.split_at(self.grounded.len());
        let mut state = self.scale.snap(values);
        let penalty = query.memory.penalties(&state);
        let (options, mut rows): (Vec<usize>, _) = (afforded(&state).collect(), Vec::new());
        state.extend_from_slice(latent);
        // Without a model it cannot find a way round a skill that keeps failing.
        if options.is_empty() || query.memory.failing().next().is_some() {
            return Ok(None);
        }
        write_rows(&self.grounded, &state, &Vec::from_iter(query.goal.axes()), &options, &mut rows);
        let logits = self.net.predict(&rows)?;
        let value = |(&logit, &skill): (&f32, &usize)| {
            // The network sees only readings, so a "can" that is a gamble is marked down here.
            let chance = self.scale.chance(query.state[skill]).unwrap_or(1.0);
            let trust = chance.powi(2).max(GAMMA.powf(MAX_DOUBT_COST));
            let aside =
                UNNAMED_PAIR_COST * f32::from(is_unnamed_pair(&self.grounded, skill, query.goal));
            penalty(skill)
                .map_or(0.0, |penalty| sigmoid(logit) * GAMMA.powf(penalty + aside) * trust)
        };
        let values: Vec<f32> = logits.iter().zip(&options).map(value).collect();
        let best = argmax(&values);
        Ok((values[best] >= HOPELESS).then(|| Plan::of(vec![options[best]])))
    }
}
