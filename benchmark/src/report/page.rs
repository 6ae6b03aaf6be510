//! `report.html`: one page that needs no other file and no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use valuespace_env::Observe;

use super::figures::Figure;
use super::results::{Results, Selection};
use super::summary::verdicts;
use crate::blame::Fault;
use crate::conditions::{SHORT_TASKS, Series};
use crate::method::Chooser;
use crate::statistics::{Estimate, success};

pub(super) fn render(results: &Results, figures: &[Figure]) -> String {
    let (config, entrants) = (&results.plan.config, &results.plan.entrants);
    let sees = config.observe == Observe::Pixels;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "valuespace: zero-shot benchmark" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Success in unseen " (if sees { "looks" } else { "scenes" }) }
                @for verdict in verdicts(results) { p.verdict { (verdict) } }
                p {
                    "Made by " code { "valuespace bench " (config.flags()) } ": " (config.seeds)
                    " training seed(s), and for each, " (config.episodes) " episodes of every task and condition. "
                    @if config.skill_effort.is_some() { "Each seed has its own skills. " }
                    @else if sees { "The skills and their perception are the embedded agent's. " }
                    @else { b { "This is a quick run: " } "the skills are the embedded agent's, and intervals leave out how they would vary. " }
                    @if sees {
                        "Training had other tables, lights and distractor shapes. All methods share the skills, their "
                        "search for hidden blocks, the planner and the test scenes, and differ in the state that skills "
                        "are chosen from. It is not an even contest: the value space's perception learned from object "
                        "poses, on far more pictures at a finer resolution, and remembers the episode. "
                        "The baselines' encoders learn without poses, and see one moment. "
                    } @else {
                        "Everything was trained among at most 4 blocks and no distractors. All methods share the skills, "
                        "the data, the budget of updates, the planners and the test scenes, and differ in the state that "
                        "skills are chosen from. The values themselves come with the skills, and were fitted to more runs "
                        "than the baselines' readers. "
                    }
                    "Intervals are 95% bootstrap intervals over seeds and episodes; where every "
                    "episode succeeds they have no width."
                }
                @for figure in figures {
                    h2 id=(figure.name) { (figure.title) }
                    figure role="img" aria-label=(figure.title) { (PreEscaped(&figure.svg)) }
                    p.caption { (figure.caption) }
                }
                @for &planner in results.plan.planners() {
                    h2 { "Success with " (planner.name()) ", %" }
                    (successes(results, planner))
                }
                p.caption { "† marks a baseline that is below 90% with no shift. Its other figures prove nothing." }
                h2 { (entrants[0].label) " by task, %" }
                (by_task(results))
                h2 { "Why episodes failed, with all shifts together" }
                (faults(results))
                p.caption {
                    "A skill fault: a possible skill did not work, or its outcome did not last. A value fault: the state "
                    "misread what was done or possible. A planner fault: the state read true, and the choice was poor."
                }
            }
        }
    };
    page.into_string()
}

/// Redder as the share of failures grows.
fn cell(Estimate { value, low, high }: Estimate) -> Markup {
    let tint = format!("background: rgb(213 94 0 / {:.2})", 0.55 * (1.0 - value / 100.0).sqrt());
    html! { td style=(tint) { (format!("{value:.1}")) small { (format!("{low:.1}–{high:.1}")) } } }
}

fn table(heads: impl IntoIterator<Item = String>, rows: Markup) -> Markup {
    html! { .wide { table { thead { tr { th {} @for head in heads { th { (head) } } } } tbody { (rows) } } } }
}

fn successes(results: &Results, planner: Chooser) -> Markup {
    let entrants = &results.plan.entrants;
    let mark = |entrant| if results.is_unqualified(entrant, planner) { " †" } else { "" };
    let rows = html! {
        @for condition in &results.plan.conditions {
            tr {
                th { (condition.label) }
                @for entrant in 0..entrants.len() { (cell(results.success(entrant, planner, condition))) }
            }
        }
    };
    table(entrants.iter().enumerate().map(|(index, it)| it.label.clone() + mark(index)), rows)
}

fn by_task(results: &Results) -> Markup {
    let columns = Vec::from_iter(
        results.plan.planners().iter().flat_map(|&planner| SHORT_TASKS.map(|task| (planner, task))),
    );
    let rows = html! {
        @for condition in results.conditions(|it| matches!(it, Series::Distractors(0 | 8 | 16) | Series::AllShifts)) {
            tr {
                th { (condition.label) }
                @for &(planner, task) in &columns {
                    (cell(success(&results.tallies(Selection { entrant: 0, planner, condition, task: Some(task) })).percent()))
                }
            }
        }
    };
    table(
        columns.iter().map(|(planner, task)| format!("{}, {}", task.name(), planner.name())),
        rows,
    )
}

fn faults(results: &Results) -> Markup {
    let condition = results.condition(Series::AllShifts);
    let rows = html! {
        @for (entrant, named) in results.plan.entrants.iter().enumerate() {
            @for &planner in results.plan.choosers(entrant) {
                @let trials = results.trials(Selection { entrant, planner, condition, task: None }).concat();
                tr {
                    th { (named.label) " (" (planner.name()) ")" }
                    td { (trials.len()) }
                    @for fault in Fault::ALL { td { (trials.iter().filter(|it| it.fault == Some(fault)).count()) } }
                }
            }
        }
    };
    table(["Episodes", "Skill faults", "Value faults", "Planner faults"].map(String::from), rows)
}
