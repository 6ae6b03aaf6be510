//! Each figure of the report: what it plots, and what its caption says.

use anyhow::Result;
use valuespace_env::Observe;

use super::chart::{Across, Chart, Line, rgb};
use super::map_figure::{self, Charted, Ink};
use super::results::Results;
use crate::conditions::Series;
use crate::diagnostics::{Bin, Diagnostics, EXAM_NAMES};
use crate::method::Chooser;
use crate::representations::Role;
use crate::statistics::{Estimate, Tally, success};

/// Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more.
const COLOURS: [u32; 8] =
    [0x0072b2, 0x56b4e9, 0xd55e00, 0xe69f00, 0x009e73, 0xcc79a7, 0x7a4f9e, 0x8c6d31];
const SUCCESS: &str = "Success, %";
/// A bin with fewer runs is left out of the calibration plot.
const LEAST_RUNS: usize = 10;

pub(super) struct Figure {
    pub name: &'static str,
    pub title: &'static str,
    pub caption: &'static str,
    pub svg: String,
}

type Plot = fn(&Results) -> Chart;

pub(super) const NAMES: [&str; 8] =
    ["distractors", "shifts", "plan-length", "learning", "horizon", "drift", "calibration", "maps"];

pub(super) fn all(results: &Results) -> Result<Vec<Figure>> {
    let sees = results.plan.config.observe == Observe::Pixels;
    let charts: [(_, _, Plot, _); 7] = [
        (
            "shifts",
            "Success under each shift",
            shifts,
            "Over stow, retrieve and swap unless a row names its task. Whiskers are 95% bootstrap intervals. Success axes need not start at 0, and random skills are only in the tables.",
        ),
        (
            "distractors",
            "Success against distractors",
            |results| {
                against(results, "Distractors", |it| {
                    if let Series::Distractors(count) = it { Some(count) } else { None }
                })
            },
            "Boxes, cylinders and balls of random sizes and colours. Training had none.",
        ),
        (
            "plan-length",
            "Success against plan length",
            |results| {
                against(results, "Fewest skills", |it| {
                    if let Series::PlanLength(skills) = it { Some(skills) } else { None }
                })
            },
            "The task is tidy. Plans of more than 10 skills have more blocks than training ever had.",
        ),
        (
            "learning",
            "Learning curves",
            learning,
            "Unshifted episodes of a seed of their own, while the model and the policy train. The skills, and any encoder and reader, are trained by then.",
        ),
        (
            "drift",
            "How far each state moves under a nuisance",
            drift,
            "The mean Euclidean distance, over that of a successful skill run from the same scenes. At 0 the state ignores the change; at 1 it moves as far as when a fact changes. Codes are standardised. Whiskers span the seeds.",
        ),
        (
            "calibration",
            "Calibration",
            calibration,
            "Runs of random skills whose outcome did not yet hold, in ten bins of the predicted chance, pooled over seeds. For a baseline, its reader predicts. Critics are not chances, and are left out, as are bins of under 10 runs.",
        ),
        (
            "horizon",
            "The model's error against horizon",
            horizon,
            "From one real state, the model predicts a sequence of random skills, some of which really fail. Whiskers span the seeds.",
        ),
    ];
    let mut figures = Vec::new();
    for (name, title, chart, caption) in charts {
        if !sees || ["shifts", "drift"].contains(&name) {
            figures.push(Figure { name, title, caption, svg: chart(results).to_svg()? });
        }
    }
    let mapped = results.plan.entrants.iter().enumerate().filter_map(|(index, entrant)| {
        let maps = results.parts(index).find_map(|part| part.maps.as_ref())?;
        Some(Charted { title: &entrant.label, maps, map: 0 })
    });
    let mut charted: Vec<_> = mapped.collect();
    if let Some(&first) = charted.first() {
        charted.extend((!sees).then_some(Charted { title: "Raw observation", map: 1, ..first }));
        figures.push(Figure {
            name: "maps",
            title: "t-SNE maps",
            caption: "The same moments between skills, with two blocks and four distractors, for the first seed; on pixels, under held-out looks. A number marks the middle of a functional state's points, and its picture shows one of them.",
            svg: map_figure::to_svg(&charted, if sees { Ink::Table } else { Ink::Hand })?,
        });
    }
    Ok(figures)
}

/// A chart with a line for each entrant that has any points.
fn chart(
    results: &Results,
    panels: &[&str],
    across: Across,
    measure: &'static str,
    points: impl Fn(usize, usize) -> Vec<(f64, Estimate)>,
) -> Chart {
    // The floor would squeeze all the rest into a corner.
    let entrants =
        results.plan.entrants.iter().enumerate().filter(|(_, it)| it.role != Role::Floor);
    let lines = entrants.map(|(index, entrant)| Line {
        label: entrant.label.clone(),
        colour: rgb(if entrant.role == Role::Ceiling { 0 } else { COLOURS[index % COLOURS.len()] }),
        is_main: index == 0,
        points: (0..panels.len()).map(|panel| points(index, panel)).collect(),
    });
    Chart {
        panels: panels.iter().map(|&it| it.into()).collect(),
        across,
        measure,
        top: (measure == SUCCESS).then_some(100.0),
        is_logarithmic: false,
        has_diagonal: false,
        lines: lines.filter(|line| line.points.iter().any(|points| !points.is_empty())).collect(),
    }
}

fn planner_names(results: &Results) -> Vec<&'static str> {
    results.plan.planners().iter().map(|planner| planner.name()).collect()
}

fn diagnostics(results: &Results, entrant: usize) -> Vec<&Diagnostics> {
    results.parts(entrant).map(|part| &part.diagnostics).collect()
}

/// For each index that every seed has a number for, their mean and range.
fn over_seeds(
    seeds: &[&Diagnostics],
    number: impl Fn(&Diagnostics, usize) -> Option<f32>,
) -> Vec<Estimate> {
    let at =
        |index| seeds.iter().map(|it| number(it, index).map(f64::from)).collect::<Option<Vec<_>>>();
    (0..).map_while(at).map(|values| Estimate::of_seeds(&values)).collect()
}

fn shifts(results: &Results) -> Chart {
    let rows =
        results.conditions(|it| !matches!(it, Series::PlanLength(_) | Series::Distractors(1..16)));
    let names = Across::Names(rows.iter().map(|it| it.label.clone()).collect());
    chart(results, &planner_names(results), names, SUCCESS, |entrant, panel| {
        let point = |(row, condition): (u32, &&_)| {
            (row.into(), results.success(entrant, results.plan.planners()[panel], condition))
        };
        (0..).zip(&rows).map(point).collect()
    })
}

fn against(results: &Results, title: &'static str, amount: fn(Series) -> Option<usize>) -> Chart {
    let conditions = results.conditions(|it| amount(it).is_some());
    let ticks: Vec<f64> =
        conditions.iter().filter_map(|it| amount(it.series)).map(|it| it as f64).collect();
    chart(
        results,
        &planner_names(results),
        Across::Numbers(title, ticks.clone()),
        SUCCESS,
        |entrant, panel| {
            let successes = conditions
                .iter()
                .map(|it| results.success(entrant, results.plan.planners()[panel], it));
            ticks.iter().copied().zip(successes).collect()
        },
    )
}

fn learning(results: &Results) -> Chart {
    let ticks = diagnostics(results, 0)[0].learning.iter().map(|it| it.updates as f64).collect();
    let chart = chart(
        results,
        &Chooser::NEURAL.map(Chooser::name),
        Across::Numbers("Updates", ticks),
        SUCCESS,
        |entrant, panel| {
            let seeds = diagnostics(results, entrant);
            let point = |index: usize| {
                let checks =
                    seeds.iter().map(|it| it.learning.get(index)).collect::<Option<Vec<_>>>()?;
                let tallies: Vec<_> = checks
                    .iter()
                    .map(|it| Tally { successes: it.successes[panel], episodes: it.episodes })
                    .collect();
                Some((checks[0].updates as f64, success(&tallies).percent()))
            };
            (0..).map_while(point).collect()
        },
    );
    Chart { is_logarithmic: true, ..chart }
}

fn drift(results: &Results) -> Chart {
    let names = diagnostics(results, 0)[0].drift.iter().map(|(name, _)| name.clone()).collect();
    chart(
        results,
        &[""],
        Across::Names(names),
        "Distance moved, over that of a real change",
        |entrant, _| {
            let ratios = over_seeds(&diagnostics(results, entrant), |it, row| {
                it.drift.get(row).map(|it| it.1)
            });
            (0..).map(f64::from).zip(ratios).collect()
        },
    )
}

fn calibration(results: &Results) -> Chart {
    let ticks =
        Across::Numbers("Predicted chance of success, %", vec![0.0, 25.0, 50.0, 75.0, 100.0]);
    let chart = chart(results, &EXAM_NAMES, ticks, SUCCESS, |entrant, exam| {
        let seeds = diagnostics(results, entrant);
        let bins = |index: usize| {
            seeds.iter().map(|it| it.calibration[exam].get(index)).collect::<Option<Vec<_>>>()
        };
        let point = |bins: Vec<&Bin>| {
            let (episodes, successes) =
                bins.iter().fold((0, 0), |(a, b), it| (a + it.runs, b + it.successes));
            let expected: f32 = bins.iter().map(|it| it.expected_successes).sum();
            (episodes >= LEAST_RUNS).then(|| {
                (
                    100.0 * f64::from(expected) / episodes as f64,
                    success(&[Tally { successes, episodes }]).percent(),
                )
            })
        };
        (0..).map_while(bins).filter_map(point).collect()
    });
    Chart { has_diagonal: true, ..chart }
}

fn horizon(results: &Results) -> Chart {
    let steps = diagnostics(results, 0)[0].model_error[0].len().max(2);
    let ticks = Across::Numbers("Skills ahead", (1..=steps).map(|it| it as f64).collect());
    chart(results, &EXAM_NAMES, ticks, "Outcomes predicted wrongly, %", |entrant, exam| {
        let errors = over_seeds(&diagnostics(results, entrant), |it, step| {
            it.model_error[exam].get(step).copied()
        });
        (1..).map(f64::from).zip(errors.into_iter().map(Estimate::percent)).collect()
    })
}
