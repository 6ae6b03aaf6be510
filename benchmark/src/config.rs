use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use valuespace_env::Observe;

/// Everything that decides the results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The first training seed. The others follow it.
    pub seed: u64,
    pub seeds: u64,
    /// For each seed, method, condition and task.
    pub episodes: u64,
    /// Scales the data and the updates that every method gets.
    pub effort: f32,
    /// The effort with which each seed trains its own skills; `None` uses the embedded ones.
    pub skill_effort: Option<f32>,
    /// The track.
    pub observe: Observe,
}

impl Config {
    pub const FULL: Self = Self {
        seed: 0,
        seeds: 3,
        episodes: 100,
        effort: 1.0,
        skill_effort: Some(1.0),
        observe: Observe::State,
    };
    pub const QUICK: Self =
        Self { seeds: 1, episodes: 30, effort: 0.3, skill_effort: None, ..Self::FULL };

    /// Every seed uses the embedded skills and perception.
    pub const IMAGES: Self =
        Self { seeds: 1, episodes: 70, skill_effort: None, observe: Observe::Pixels, ..Self::FULL };

    pub fn of(observe: Observe, is_quick: bool) -> Self {
        match (observe, is_quick) {
            (Observe::State, false) => Self::FULL,
            (Observe::State, true) => Self::QUICK,
            (Observe::Pixels, false) => Self::IMAGES,
            (Observe::Pixels, true) => Self { episodes: 10, effort: 0.1, ..Self::IMAGES },
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!((1..=100).contains(&self.seeds), "use 1 to 100 seeds, not {}", self.seeds);
        ensure!(
            (1..=10_000).contains(&self.episodes),
            "use 1 to 10000 episodes a cell, not {}",
            self.episodes
        );
        ensure!(
            (0.001..=10.0).contains(&self.effort),
            "use an effort from 0.001 to 10, not {}",
            self.effort
        );
        Ok(())
    }

    pub(crate) fn training_seeds(&self) -> impl Iterator<Item = u64> + Clone + use<> {
        let first = self.seed;
        (0..self.seeds).map(move |index| first.wrapping_add(index))
    }

    pub(crate) fn scaled(&self, whole: usize, least: usize) -> usize {
        ((whole as f32 * self.effort).round() as usize).max(least)
    }

    /// The flags of `valuespace bench` that give these settings.
    pub(crate) fn flags(&self) -> String {
        let (quick, base) = match (self.observe, self.skill_effort) {
            (Observe::Pixels, _) => (" --observe pixels", Self::IMAGES),
            (_, None) => (" --quick", Self::QUICK),
            (_, Some(_)) => ("", Self::FULL),
        };
        let flag = |name, is_default: bool, value: &dyn ToString| {
            if is_default { String::new() } else { format!(" --{name} {}", value.to_string()) }
        };
        format!("--seed {}{quick}", self.seed)
            + &flag("seeds", self.seeds == base.seeds, &self.seeds)
            + &flag("episodes", self.episodes == base.episodes, &self.episodes)
            + &flag("effort", self.effort == base.effort, &self.effort)
    }
}

/// One of `count` parts of the work, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    const MOST: usize = 10_000;

    pub fn new(index: usize, count: usize) -> Result<Self> {
        ensure!(
            (1..=count).contains(&index) && count <= Self::MOST,
            "a shard is I/N with I from 1 to N and N at most {}, not {index}/{count}",
            Self::MOST
        );
        Ok(Self { index, count })
    }

    /// Its share of `units`. Neighbours stay together, since they share an agent.
    pub(crate) fn of(self, units: usize) -> Range<usize> {
        (self.index - 1) * units / self.count..self.index * units / self.count
    }

    /// The shard of the same split that has this unit.
    pub(crate) fn sibling_with(self, unit: usize, units: usize) -> Option<Self> {
        (1..=self.count).map(|index| Self { index, ..self }).find(|it| it.of(units).contains(&unit))
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok();
        let numbers =
            text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        let (index, count) = numbers.context("expected I/N, such as 1/3")?;
        Self::new(index, count)
    }
}

impl TryFrom<String> for Shard {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The `--seed` of `valuespace run` that gives the scenes which this training seed is tested in.
pub(crate) fn scene_seed(seed: u64) -> u64 {
    // Short enough to survive a spreadsheet.
    valuespace_gym::derive_seed(seed, "benchmark scenes", 0) >> 24
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_unit_once() {
        for count in 1..40 {
            let shards = (1..=count).map(|index| Shard::new(index, count).unwrap());
            assert!(shards.flat_map(|shard| shard.of(27)).eq(0..27));
        }
        assert_eq!(" 2 / 3".parse::<Shard>().unwrap().of(27), 9..18);
        assert!(
            ["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err())
        );
    }
}
