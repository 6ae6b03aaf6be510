use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_gym::envelope::Format;
use valuespace_gym::{ActionSpace, Env, VectorEnv, stream};
use valuespace_nn::{Mlp, Networks};
use valuespace_skills::{Actor, Ppo, PpoConfig};

use super::footprint::{COPIES_OF_WEIGHTS, ensure_fits};
use super::normalised_env::{MOST_KEPT, Normalising};
use crate::learning::Watch;
use crate::storage;

const FORMAT: Format = Format { name: "valuespace skill", version: 2 };
/// The most pauses in which progress is reported.
const STAGES: usize = 20;

/// A policy and its critic, trained by PPO on a user's env.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainedSkill {
    pub actor: Actor,
    pub critic: Mlp,
    /// As for a [`ValueSpace`](super::ValueSpace::layout).
    pub layout: Option<String>,
}

impl TrainedSkill {
    /// `envs` are copies of one env, which ends an episode with a reward of 1 when the skill is done.
    pub fn train(
        mut envs: Vec<Box<dyn Env>>,
        config: PpoConfig,
        seed: u64,
        threads: usize,
        watch: Watch,
    ) -> Result<Self> {
        let PpoConfig { total_steps, gamma, ref hidden, .. } = config;
        ensure!(
            total_steps > 0
                && (0.0..=1.0).contains(&gamma)
                && hidden.iter().all(|size| (1..=8192).contains(size)),
            "training needs at least one step, a gamma from 0 to 1, and layers of 1 to 8192 units"
        );
        let width = envs.first().context("training needs an env")?.observation_space().size();
        Self::check_size(width, envs.len(), &config)?;
        // Each stage begins new episodes, so long ones need long stages.
        let stages = (total_steps / (2000 * envs.len())).clamp(1, STAGES);
        let rng = &mut stream(seed, "skill", 0);
        let mut normalising = Normalising::new(&mut envs, total_steps / stages, rng)?;
        let mut envs = VectorEnv::new(envs, threads)?;
        let mut ppo = Ppo::new(config, width, envs.action_space(), rng);
        for stage in 0..stages {
            watch("training", stage as f32 / stages as f32)?;
            normalising.update();
            ppo.train(&mut envs, total_steps * (stage + 1) / stages, rng)?;
        }
        let [net, critic] = [ppo.actor().net, ppo.critic().clone()]
            .map(|net| normalising.normaliser.folded_into(net));
        Ok(Self { actor: Actor { net, space: envs.action_space() }, critic, layout: None })
    }

    /// Refuses to train on `envs` envs whose observations have `width` numbers, if memory would not do.
    pub fn check_size(width: usize, envs: usize, config: &PpoConfig) -> Result<()> {
        // A rollout is copied as it grows, and again for the critic. There are two networks.
        let rollout = 3 * envs * (config.rollout_steps + 1) + 2 * config.batch;
        let weights = config.hidden.first().unwrap_or(&1).saturating_mul(2 * COPIES_OF_WEIGHTS);
        ensure_fits(width, weights.saturating_add(rollout + MOST_KEPT), "use fewer envs")
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let networks = [("actor", &self.actor.net), ("critic", &self.critic)]
            .map(|(name, net)| (name.into(), net.clone()));
        storage::write(path, FORMAT, self.actor.space, &Networks::from(networks), &self.layout)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let (space, mut networks, layout): (ActionSpace, _, _) =
            storage::read(path, FORMAT, |old| old)?;
        let mut take = |name| {
            networks.remove(name).with_context(|| format!("{} lacks its {name}", path.display()))
        };
        Ok(Self { actor: Actor { net: take("actor")?, space }, critic: take("critic")?, layout })
    }
}
