//! What the episodes of `run` come to, as text or as JSON.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use valuespace_tabletop::{PlannerKind, Score, Settings, ValueKind};

use crate::recording::caveat;

#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    episodes: usize,
    successes: usize,
    /// The episodes declared done whose goal does not hold.
    false_claims: usize,
    /// The goal's added skills, whose values stood in for their functions in the score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchecked: Vec<String>,
    /// These two are over the successful episodes, and `None` without any.
    mean_skills: Option<f64>,
    mean_optimal_skills: Option<f64>,
    /// The median.
    decision_ms: Option<f64>,
    /// `None` for a given plan.
    planner: Option<PlannerKind>,
    values: ValueKind,
    seed: u64,
}

impl Summary {
    pub fn new(
        scores: &[Score],
        mut decision_ms: Vec<f64>,
        settings: Settings,
        is_scripted: bool,
    ) -> Self {
        let successes: Vec<&Score> = scores.iter().filter(|score| score.succeeded()).collect();
        let mean = |count: fn(&&Score) -> usize| {
            (!successes.is_empty())
                .then(|| successes.iter().map(count).sum::<usize>() as f64 / successes.len() as f64)
        };
        decision_ms.sort_by(f64::total_cmp);
        Self {
            format_version: 1,
            unchecked: scores.first().map(|score| score.unchecked.clone()).unwrap_or_default(),
            episodes: scores.len(),
            successes: successes.len(),
            false_claims: scores.iter().filter(|score| score.is_false_claim()).count(),
            mean_skills: mean(|score| score.skills),
            mean_optimal_skills: mean(|score| score.fewest_skills),
            decision_ms: decision_ms.get(decision_ms.len() / 2).copied(),
            planner: (!is_scripted).then_some(settings.planner),
            values: settings.values,
            seed: settings.seed,
        }
    }

    pub fn print(&self, out: &mut dyn Write) -> Result<()> {
        let Self { episodes, successes, .. } = *self;
        let [low, high] =
            wilson_interval(successes as f64, episodes as f64).map(|share| 100.0 * share);
        writeln!(
            out,
            "succeeded  {successes} of {episodes} episodes ({:.1}%; 95% interval {low:.1} to {high:.1})",
            100.0 * successes as f64 / episodes as f64
        )?;
        writeln!(
            out,
            "claims     {} false: declared done, but the goal does not hold",
            self.false_claims
        )?;
        if let (Some(used), Some(fewest)) = (self.mean_skills, self.mean_optimal_skills) {
            let bound = if self.unchecked.is_empty() { "" } else { "at least " };
            writeln!(
                out,
                "skills     {used:.2} per success; the fewest possible is {bound}{fewest:.2}"
            )?;
        }
        if let Some(median) = self.decision_ms {
            writeln!(out, "decision   {median:.2} ms (median)")?;
        }
        caveat(&self.unchecked).iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;
        Ok(())
    }
}

/// Wilson's 95% interval for a share, which stays sensible next to 0 and 1.
fn wilson_interval(successes: f64, trials: f64) -> [f64; 2] {
    const Z: f64 = 1.96;
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    [-spread, spread]
        .map(|side| ((successes + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_a_textbook_case() {
        let [low, high] = wilson_interval(8.0, 10.0);
        assert!((low - 0.490).abs() < 1e-3 && (high - 0.943).abs() < 1e-3, "{low} {high}");
    }
}
