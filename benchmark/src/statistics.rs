//! Shares with intervals from a two-level bootstrap: training seeds, then episodes within each.

use rand::RngExt;
use rand_distr::Binomial;
use valuespace_gym::{Rng, stream};

const RESAMPLES: usize = 2000;

/// The episodes of one training seed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub successes: usize,
    pub episodes: usize,
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The mean of one number for each seed, with their range in place of an interval.
    pub fn of_seeds(values: &[f64]) -> Self {
        let [low, high] =
            [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
        Self { value: values.iter().sum::<f64>() / values.len() as f64, low, high }
    }

    pub fn percent(self) -> Self {
        Self { value: 100.0 * self.value, low: 100.0 * self.low, high: 100.0 * self.high }
    }
}

pub(crate) fn success(seeds: &[Tally]) -> Estimate {
    bootstrap([seeds], |[share]| share)
}

/// Our failure rate over theirs. The two share seeds, and so skills, so seeds are drawn in pairs.
pub(crate) fn failure_ratio(ours: &[Tally], theirs: &[Tally]) -> Estimate {
    bootstrap(
        [ours, theirs],
        |[ours, theirs]| if ours == theirs { 1.0 } else { (1.0 - ours) / (1.0 - theirs) },
    )
}

fn bootstrap<const N: usize>(methods: [&[Tally]; N], figure: impl Fn([f64; N]) -> f64) -> Estimate {
    let (rng, seeds) = (&mut stream(0, "bootstrap", 0), methods[0].len());
    let resample = |_| {
        let drawn: Vec<usize> = (0..seeds).map(|_| rng.random_range(0..seeds)).collect();
        figure(methods.map(|tallies| share(drawn.iter().map(|&seed| redraw(tallies[seed], rng)))))
    };
    let mut figures: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    figures.sort_by(f64::total_cmp);
    Estimate {
        value: figure(methods.map(|tallies| share(tallies.iter().copied()))),
        low: figures[RESAMPLES / 40],
        high: figures[RESAMPLES - 1 - RESAMPLES / 40],
    }
}

/// Drawing 0/1 outcomes with replacement is one binomial draw.
fn redraw(tally: Tally, rng: &mut Rng) -> Tally {
    let binomial = Binomial::new(tally.episodes as u64, share([tally]));
    Tally { successes: binomial.map_or(0, |binomial| rng.sample(binomial) as usize), ..tally }
}

fn share(tallies: impl IntoIterator<Item = Tally>) -> f64 {
    let (successes, episodes) =
        tallies.into_iter().fold((0, 0), |(a, b), it| (a + it.successes, b + it.episodes));
    successes as f64 / episodes as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tallies(successes: [usize; 3]) -> [Tally; 3] {
        successes.map(|successes| Tally { successes, episodes: 100 })
    }

    #[test]
    fn alike_seeds_give_the_binomial_interval_and_unlike_seeds_a_wider_one() {
        let (alike, unlike) = (success(&tallies([80, 80, 80])), success(&tallies([60, 80, 100])));
        let half_width = 1.96 * (0.8 * 0.2 / 300f64).sqrt();
        assert_eq!((alike.value, unlike.value), (0.8, 0.8));
        assert!(
            (alike.low - 0.8 + half_width).abs() < 0.01
                && (alike.high - 0.8 - half_width).abs() < 0.01
        );
        assert!(unlike.low < 0.67 && unlike.high > 0.93, "{unlike:?}");
    }

    #[test]
    fn a_failure_ratio_keeps_seeds_paired() {
        let ratio = failure_ratio(&tallies([95, 80, 65]), &tallies([90, 60, 30]));
        assert!(
            (ratio.value - 0.5).abs() < 1e-9 && ratio.low > 0.3 && ratio.high < 0.75,
            "{ratio:?}"
        );
    }
}
