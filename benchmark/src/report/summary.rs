//! What the results come to, in sentences and one table. Every word follows from the figures.

use valuespace_env::Observe;

use super::results::{Results, Selection};
use crate::conditions::{Condition, Series};
use crate::config::Config;
use crate::method::Chooser;
use crate::representations::Role;
use crate::statistics::{Estimate, failure_ratio};
use crate::store::Entrant;

/// Per cent without any shift. A baseline below this has not been given a fair chance.
const QUALIFYING: f64 = 90.0;
const CAVEAT: &str = "Each task has one plan, and all methods share their skills. So these scores \
                      mostly measure the skills, and are no evidence for one state over another.";

impl Results {
    pub(super) fn conditions(&self, is_wanted: impl Fn(Series) -> bool) -> Vec<&Condition> {
        self.plan.conditions.iter().filter(|it| is_wanted(it.series)).collect()
    }

    pub(super) fn condition(&self, series: Series) -> &Condition {
        self.conditions(|it| it == series)[0]
    }

    pub(super) fn is_unqualified(&self, entrant: usize, planner: Chooser) -> bool {
        self.plan.entrants[entrant].role == Role::Baseline
            && self.success(entrant, planner, self.condition(Series::Distractors(0))).value
                < QUALIFYING
    }
}

pub(super) fn interval(
    Estimate { value, low, high }: Estimate,
    digits: usize,
    unit: &str,
) -> String {
    format!("{value:.digits$}{unit} ({low:.digits$} to {high:.digits$})")
}

/// One paragraph for each planner, what the scores mean, and a warning if the run is too small to go by.
pub(super) fn verdicts(results: &Results) -> Vec<String> {
    let (config, full) = (&results.plan.config, Config::of(results.plan.config.observe, false));
    let is_small =
        config.effort < full.effort || config.seeds < full.seeds || config.episodes < full.episodes;
    let warning = "This run is smaller than the full benchmark. Small budgets hurt the baselines most, \
                   and few episodes make the intervals unreliable, so draw no conclusion from it.";
    let verdicts = results.plan.planners().iter().map(|&planner| verdict(results, planner));
    let verdicts = verdicts.chain(value_drifts(results)).chain([CAVEAT.into()]);
    verdicts.chain(is_small.then(|| warning.into())).collect()
}

fn value_drifts(results: &Results) -> Option<String> {
    let describe = |(index, entrant): (usize, &Entrant)| {
        let drifts = results.parts(index).map(|part| part.diagnostics.value_drift.map(f64::from));
        let mean = Estimate::of_seeds(&drifts.collect::<Option<Vec<_>>>()?).value;
        Some(format!("{mean:.3} for \u{201c}{}\u{201d}", entrant.label))
    };
    let drifts =
        results.plan.entrants.iter().enumerate().map(describe).collect::<Option<Vec<_>>>()?;
    Some(format!(
        "When only the look changes, a value changes on average by {}.",
        drifts.join("; ")
    ))
}

fn verdict(results: &Results, planner: Chooser) -> String {
    let (entrants, condition) = (&results.plan.entrants, results.condition(Series::AllShifts));
    let success = |entrant| results.success(entrant, planner, condition);
    let tallies = |entrant| results.tallies(Selection { entrant, planner, condition, task: None });
    let baselines = (1..entrants.len()).filter(|&entrant| entrants[entrant].role == Role::Baseline);
    let (weak, fair): (Vec<_>, Vec<_>) =
        baselines.partition(|&it| results.is_unqualified(it, planner));
    let mut text = format!(
        "With {} and all shifts together, \u{201c}{}\u{201d} succeeds in {} of episodes.",
        planner.name(),
        entrants[0].label,
        interval(success(0), 1, "%")
    );
    text += &match fair.into_iter().max_by(|&a, &b| success(a).value.total_cmp(&success(b).value)) {
        None => " No baseline qualifies, so there is nothing to compare it with.".into(),
        Some(best) => {
            let ratio = failure_ratio(&tallies(0), &tallies(best));
            let reading = match ratio {
                Estimate { high: ..=0.5, .. } => "at most half",
                Estimate { value: ..=0.5, .. } => "at most half, though the interval allows more",
                Estimate { high: ..1.0, .. } => "fewer failures, but not as few as half",
                Estimate { low: ..=1.0, .. } => "no clear difference, and not as low as half",
                _ => "the baseline wins",
            };
            format!(
                " The best learned baseline, \u{201c}{}\u{201d}, succeeds in {}. The ratio of their failure rates is {}: {reading}.",
                entrants[best].label,
                interval(success(best), 1, "%"),
                interval(ratio, 2, "")
            )
        }
    };
    if !weak.is_empty() {
        let labels: Vec<_> = weak.iter().map(|&it| entrants[it].label.as_str()).collect();
        text += &format!(
            " Below {QUALIFYING}% with no shift, and so proving nothing: {}.",
            labels.join("; ")
        );
    }
    text
}

pub(super) fn markdown(results: &Results) -> String {
    let longest = results.conditions(|it| matches!(it, Series::PlanLength(_))).pop();
    let sees = results.plan.config.observe == Observe::Pixels;
    let mut columns = results.conditions(|it| {
        matches!(it, Series::Distractors(0 | 8 | 16)) || (sees && it == Series::Other)
    });
    columns.extend(longest.into_iter().chain([results.condition(Series::AllShifts)]));
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let heads = ["State", "Planner"]
        .map(String::from)
        .into_iter()
        .chain(columns.iter().map(|it| it.label.clone()));
    let mut text = line(heads.collect()) + &"|---".repeat(2 + columns.len()) + "|\n";
    for (index, entrant) in results.plan.entrants.iter().enumerate() {
        for &planner in results.plan.choosers(index) {
            let cell = |condition: &&Condition| {
                let success = results.success(index, planner, condition);
                if condition.series == Series::AllShifts {
                    interval(success, 1, "")
                } else {
                    format!("{:.1}", success.value)
                }
            };
            let names = [entrant.label.replace('|', "\\|"), planner.name().into()];
            text += &line(names.into_iter().chain(columns.iter().map(cell)).collect());
        }
    }
    text + "\n" + &verdicts(results).join("\n\n") + "\n"
}
