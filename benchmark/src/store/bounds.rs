//! What a report takes for granted of stored figures. An axis over others may never be drawn.

use anyhow::{Result, ensure};

use super::{Part, Plan};
use crate::conditions::Series;
use crate::diagnostics::Diagnostics;

/// For conditions, representations and the points of one curve.
const MAX_ENTRIES: usize = 100;
/// For any count or coordinate. The largest real one is 128,000 updates.
const MAX_FIGURE: usize = 100_000_000;

impl Plan {
    pub(super) fn check_bounds(&self) -> Result<()> {
        ensure!(
            self.conditions.len().max(self.entrants.len()) <= MAX_ENTRIES,
            "a benchmark takes at most {MAX_ENTRIES} conditions and {MAX_ENTRIES} representations"
        );
        for condition in &self.conditions {
            let amount = match condition.series {
                Series::Distractors(amount) | Series::PlanLength(amount) => amount,
                Series::AllShifts | Series::Other => 0,
            };
            ensure!(
                (1..=MAX_ENTRIES).contains(&condition.tasks.len()) && amount <= MAX_ENTRIES,
                "the condition {:?} has no task, or is too large",
                condition.name
            );
        }
        Ok(())
    }
}

impl Part {
    /// The learning curve of one part gives a figure its axis.
    pub(super) fn has_possible_figures(&self, gives_axis: bool) -> bool {
        let Diagnostics { learning, drift, calibration, model_error, value_drift } =
            &self.diagnostics;
        let is_tally = |successes: usize, runs: usize| successes <= runs && runs <= MAX_FIGURE;
        let mut lengths = (calibration.iter().map(Vec::len))
            .chain(model_error.iter().map(Vec::len))
            .chain([learning.len(), drift.len()]);
        let mut measures = (drift.iter().map(|(_, ratio)| ratio))
            .chain(model_error.iter().flatten())
            .chain(value_drift);
        let mut places = self.maps.iter().flat_map(|it| &it.points).flat_map(|it| &it.places);
        !(gives_axis && learning.is_empty())
            && lengths.all(|length| length <= MAX_ENTRIES)
            && measures.all(|measure| (0.0..=f32::MAX).contains(measure))
            && places.all(|place| place.iter().all(|it| it.abs() <= MAX_FIGURE as f32))
            && self.cells.iter().flatten().all(|it| it.skills.max(it.fewest_skills) <= MAX_FIGURE)
            && calibration.iter().flatten().all(|bin| {
                is_tally(bin.successes, bin.runs)
                    && (0.0..=2.0 * bin.runs as f32).contains(&bin.expected_successes)
            })
            && learning.iter().all(|check| {
                (1..=MAX_FIGURE).contains(&check.updates)
                    && check.episodes > 0
                    && check.successes.iter().all(|&it| is_tally(it, check.episodes))
            })
    }
}
