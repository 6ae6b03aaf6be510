//! Learning curves, as a table, as a plot and for TensorBoard.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use serde::{Deserialize, Serialize};
use valuespace_agent::EventWriter;

/// A chart's name in the table, its title and what its `x` axis counts.
pub(super) type Chart = [&'static str; 3];

pub(super) const SKILL_REWARD: Chart =
    ["skill_reward", "Rewarded share of full starts, with noise", "control steps"];
pub(super) const VALUE_LOSS: Chart = ["value_loss", "Outcome values: cross-entropy", "updates"];
pub(super) const MODEL_LOSS: Chart = ["model_loss", "One-step model: cross-entropy", "updates"];
pub(super) const POLICY_LOSS: Chart =
    ["policy_loss", "Policy: temporal-difference loss", "updates"];
pub(super) const VISION_LOSS: Chart =
    ["vision_loss", "Perception: negative log-likelihood", "updates"];
const CHARTS: [Chart; 5] = [SKILL_REWARD, VALUE_LOSS, MODEL_LOSS, POLICY_LOSS, VISION_LOSS];

/// Okabe and Ito's colours, and three of Tol's, which readers with colour blindness can tell apart.
const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(150, 150, 150),
];

#[derive(Serialize, Deserialize)]
struct Curve {
    chart: String,
    series: String,
    points: Vec<(usize, f32)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Curves {
    curves: Vec<Curve>,
}

impl Curves {
    fn points(&mut self, [chart, ..]: Chart, series: &str) -> &mut Vec<(usize, f32)> {
        let index = self
            .curves
            .iter()
            .position(|curve| curve.chart == chart && curve.series == series)
            .unwrap_or_else(|| {
                self.curves.push(Curve {
                    chart: chart.into(),
                    series: series.into(),
                    points: Vec::new(),
                });
                self.curves.len() - 1
            });
        &mut self.curves[index].points
    }

    pub fn add(&mut self, chart: Chart, series: &str, step: usize, value: f32) {
        self.points(chart, series).push((step, value));
    }

    /// Adds a point `steps` after the last.
    pub fn extend(&mut self, chart: Chart, series: &str, steps: usize, value: f32) {
        let points = self.points(chart, series);
        points.push((points.last().map_or(0, |&(step, _)| step) + steps, value));
    }

    fn of(&self, chart: &str) -> Vec<&Curve> {
        let mut curves: Vec<_> = self.curves.iter().filter(|curve| curve.chart == chart).collect();
        curves.sort_by_key(|curve| &curve.series);
        curves
    }

    /// The range of the last points of the newest chart.
    pub fn latest(&self) -> String {
        let Some(Curve { chart, .. }) = self.curves.last() else { return String::new() };
        let values = || {
            self.of(chart)
                .into_iter()
                .filter_map(|curve| curve.points.last())
                .map(|&(_, value)| value)
        };
        format!(
            "{} {:.3} to {:.3}",
            chart.replace('_', " "),
            values().fold(f32::MAX, f32::min),
            values().fold(f32::MIN, f32::max)
        )
    }

    pub fn to_csv(&self) -> Result<String> {
        let mut table = String::from("curve,series,step,value\n");
        for Curve { chart, series, points } in CHARTS.iter().flat_map(|[chart, ..]| self.of(chart))
        {
            points.iter().try_for_each(|(step, value)| {
                writeln!(table, "{chart},{series},{step},{value:.5}")
            })?;
        }
        Ok(table)
    }

    /// Each curve is a TensorBoard run of its own. So its file only ever grows, and the series of
    /// one chart are shown together.
    pub fn write_events(&self, folder: &Path) -> Result<()> {
        for Curve { chart, series, points } in &self.curves {
            // The names may come from a checkpoint, and must not lead out of the folder.
            let run = format!("{chart}-{series}").replace(['/', '\\', ':'], "_");
            let mut events = EventWriter::create(&folder.join(run))?;
            points.iter().for_each(|&(step, value)| events.scalar(chart, step as u64, value));
            events.flush()?;
        }
        Ok(())
    }

    pub fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        {
            let page = SVGBackend::with_string(&mut svg, (1200, 800)).into_drawing_area();
            page.fill(&WHITE)?;
            // Perception has a run of its own.
            let (charts, side) = match self.of(VISION_LOSS[0]).is_empty() {
                true => (&CHARTS[..4], 2),
                false => (&CHARTS[4..], 1),
            };
            (charts.iter().copied().zip(page.split_evenly((side, side))))
                .try_for_each(|(chart, area)| self.draw(chart, &area))?;
            page.present()?;
        }
        Ok(svg)
    }

    fn draw(
        &self,
        [name, title, unit]: Chart,
        area: &DrawingArea<SVGBackend, Shift>,
    ) -> Result<()> {
        let curves = self.of(name);
        let points = curves.iter().flat_map(|curve| &curve.points);
        let bottom = points.clone().map(|point| point.1).fold(0.0, f32::min);
        let (steps, top) =
            points.fold((1, 0.01f32), |(steps, top), point| (steps.max(point.0), top.max(point.1)));
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 22))
            .margin(18)
            .margin_right(40)
            .x_label_area_size(45)
            .y_label_area_size(55)
            .build_cartesian_2d(0..steps, bottom * 1.03..top * 1.03)?;
        chart
            .configure_mesh()
            .x_desc(unit)
            .x_labels(6)
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 16))
            .draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS) {
            let style = colour.stroke_width(2);
            chart
                .draw_series(LineSeries::new(curve.points.iter().copied(), style))?
                .label(&curve.series)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let corner = if name == SKILL_REWARD[0] {
            SeriesLabelPosition::LowerRight
        } else {
            SeriesLabelPosition::UpperRight
        };
        Ok(chart
            .configure_series_labels()
            .position(corner)
            .background_style(WHITE.mix(0.85))
            .label_font(("sans-serif", 16))
            .draw()?)
    }
}
