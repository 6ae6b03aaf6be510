//! Panels of lines or dots with intervals, side by side over one legend.

use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use valuespace_gym::files::legal_in_xml;

use crate::statistics::Estimate;

pub(super) const WIDTH: u32 = 1100;
const FONT: &str = "sans-serif";
const LEGEND_COLUMNS: usize = 5;
const LEGEND_ROW: usize = 24;

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// One method's points.
pub(super) struct Line {
    pub label: String,
    pub colour: RGBColor,
    pub is_main: bool,
    /// One list for each panel.
    pub points: Vec<Vec<(f64, Estimate)>>,
}

pub(super) enum Across {
    /// Lines over a numbered axis, with its title and ticks.
    Numbers(&'static str, Vec<f64>),
    /// A row of dots for each name, whose index is a point's first number.
    Names(Vec<String>),
}

pub(super) struct Chart {
    pub panels: Vec<String>,
    pub across: Across,
    pub measure: &'static str,
    /// The measure's axis runs from the lowest point to this, or else from 0 to the highest point.
    pub top: Option<f64>,
    pub is_logarithmic: bool,
    pub has_diagonal: bool,
    pub lines: Vec<Line>,
}

pub(super) fn rgb(colour: u32) -> RGBColor {
    let [_, red, green, blue] = colour.to_be_bytes();
    RGBColor(red, green, blue)
}

pub(super) fn svg(height: u32, draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    draw(&page)?;
    page.present()?;
    drop(page);
    Ok(legal_in_xml(&svg))
}

pub(super) fn write(
    canvas: &Canvas,
    text: &str,
    at: (i32, i32),
    size: u32,
    side: HPos,
) -> Result<()> {
    Ok(canvas.draw_text(
        text,
        &TextStyle::from((FONT, size)).pos(Pos::new(side, VPos::Center)),
        at,
    )?)
}

impl Chart {
    pub fn to_svg(&self) -> Result<String> {
        let (height, gutter) = match &self.across {
            Across::Numbers(..) => (380, 0),
            Across::Names(names) => (90 + names.len() * (14 + 6 * self.lines.len()), 200),
        };
        let legend_height = LEGEND_ROW * self.lines.len().div_ceil(LEGEND_COLUMNS) + 10;
        svg((height + legend_height) as u32, |page| {
            let (panels, legend) = page.split_vertically(height as u32);
            let panels = panels.margin(0, 0, gutter, 0).split_evenly((1, self.panels.len()));
            panels
                .iter()
                .enumerate()
                .try_for_each(|(panel, canvas)| self.draw_panel(page, canvas, panel))?;
            for (index, line) in self.lines.iter().enumerate() {
                let x = 50 + index % LEGEND_COLUMNS * (WIDTH as usize - 50) / LEGEND_COLUMNS;
                let (x, y) =
                    (x as i32, (LEGEND_ROW / 2 + index / LEGEND_COLUMNS * LEGEND_ROW) as i32);
                legend.draw(&Circle::new((x, y), 6, line.colour.filled()))?;
                write(&legend, &line.label, (x + 12, y), 17, HPos::Left)?;
            }
            Ok(())
        })
    }

    fn draw_panel(&self, page: &Canvas, canvas: &Canvas, panel: usize) -> Result<()> {
        let points = || self.lines.iter().flat_map(|line| line.points.concat()).map(|(_, it)| it);
        let (bottom, top) = match self.top {
            Some(top) => (points().map(|it| it.low).fold(0.9 * top, f64::min), top),
            None => (0.0, points().map(|it| it.high).fold(0.1, f64::max).min(f32::MAX.into())),
        };
        let measure = bottom - 0.03 * (top - bottom)..top + 0.03 * (top - bottom);
        let along = |at: f64| if self.is_logarithmic { at.log2() } else { at };
        let (x, y, titles) = match &self.across {
            Across::Numbers(title, ticks) => {
                let ends = ticks.first().zip(ticks.last()).context("an axis has no points")?;
                let (low, high) = (along(*ends.0), along(*ends.1));
                (
                    low - 0.04 * (high - low)..high + 0.04 * (high - low),
                    measure,
                    [*title, self.measure],
                )
            }
            Across::Names(names) => (measure, 0.5 - names.len() as f64..0.5, [self.measure, ""]),
        };
        let is_named = matches!(self.across, Across::Names(_));
        let mut chart = ChartBuilder::on(canvas)
            .caption(&self.panels[panel], (FONT, 20))
            .margin(12)
            .x_label_area_size(48)
            .y_label_area_size(if is_named { 0 } else { 58 })
            .build_cartesian_2d(x.clone(), y.clone())?;
        let short = |value: &f64| format!("{}", (value * 1000.0).round() / 1000.0 + 0.0);
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(titles[0])
            .y_desc(titles[1])
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 17));
        mesh.light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.08));
        mesh.x_label_formatter(&short).y_label_formatter(&short).y_labels(7);
        match &self.across {
            Across::Numbers(_, ticks) => {
                mesh.x_labels(0).draw()?;
                for tick in ticks {
                    let (x, y) = chart.backend_coord(&(along(*tick), y.start));
                    write(page, &short(tick), (x, y + 15), 16, HPos::Center)?;
                }
            }
            Across::Names(names) => {
                mesh.disable_y_mesh().x_labels(7).draw()?;
                let stripe = |row: usize| [(x.start, 0.5 - row as f64), (x.end, -0.5 - row as f64)];
                let stripes = (0..names.len())
                    .step_by(2)
                    .map(|row| Rectangle::new(stripe(row), BLACK.mix(0.04).filled()));
                chart.draw_series(stripes)?;
                for (row, name) in names.iter().enumerate().filter(|_| panel == 0) {
                    let (x, y) = chart.backend_coord(&(x.start, -(row as f64)));
                    write(page, name, (x - 8, y), 17, HPos::Right)?;
                }
            }
        }
        if self.has_diagonal {
            chart.draw_series(LineSeries::new([(0.0, 0.0), (top, top)], BLACK.mix(0.35)))?;
        }
        // The main line is drawn last, and each is nudged aside so that equal points all show.
        for (index, line) in self.lines.iter().enumerate().rev() {
            let nudge = (index as f64 + 0.5) / self.lines.len() as f64 - 0.5;
            let place = |at: f64, value: f64| match self.across {
                Across::Names(_) => (value, -at - 0.8 * nudge),
                Across::Numbers(..) if self.has_diagonal => (at, value),
                Across::Numbers(..) => (along(at) + 0.04 * nudge * (x.end - x.start), value),
            };
            let (points, colour, weight) =
                (&line.points[panel], line.colour, 1 + 2 * u32::from(line.is_main));
            if !is_named {
                let path = points.iter().map(|&(at, it)| place(at, it.value));
                chart.draw_series(LineSeries::new(path, colour.stroke_width(weight)))?;
            }
            let whisker = |&(at, it): &(f64, Estimate)| {
                PathElement::new([place(at, it.low), place(at, it.high)], colour)
            };
            chart.draw_series(points.iter().map(whisker))?;
            let dot = |&(at, it): &(f64, Estimate)| {
                Circle::new(place(at, it.value), 3 + weight / 2, colour.filled())
            };
            chart.draw_series(points.iter().map(dot))?;
        }
        Ok(())
    }
}
