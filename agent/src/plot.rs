use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use valuespace_gym::files::{FileKind, legal_in_xml};
use valuespace_vfs::Reading;

use crate::rollout::Rollout;

pub const PLOT: FileKind = FileKind {
    name: "plot",
    extension: Some("svg"),
    opening: b"<svg ",
    mark: b"skill runs, which are shaded",
};
const LANE_HEIGHT: i32 = 56;
const PLOT_WIDTH: i32 = 720;
const MARGIN: i32 = 36;

impl Rollout {
    /// Each skill's value over time, with its runs shaded.
    pub fn to_svg(&self) -> Result<String> {
        let longest = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let (left, bottom) =
            (24 + 9 * longest as i32, MARGIN + LANE_HEIGHT * self.names.len() as i32);
        let steps = (self.values.len() - 1).max(1);
        let x = |step: usize| left + (step * PLOT_WIDTH as usize / steps) as i32;
        let mut svg = String::new();
        let size = ((left + PLOT_WIDTH + 70) as u32, (bottom + MARGIN) as u32);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let write = |text: &str, at, size: u32, side| {
            page.draw_text(
                text,
                &TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center)),
                at,
            )
        };
        page.fill(&WHITE)?;
        let verdict = if self.success { "Success" } else { "Failure" };
        write(
            &format!("{verdict} after {} skill runs, which are shaded", self.runs.len()),
            (left, 16),
            19,
            HPos::Left,
        )?;
        for (skill, name) in self.names.iter().enumerate() {
            let top = MARGIN + LANE_HEIGHT * skill as i32;
            let y = |value: f32| top + 6 + ((1.0 - value) * (LANE_HEIGHT - 20) as f32) as i32;
            let colour = HSLColor((0.58 + 0.38 * skill as f64).fract(), 0.75, 0.4);
            write(name, (left - 10, y(0.5)), 17, HPos::Right)?;
            for run in self.runs.iter().filter(|run| run.skill == skill) {
                let corners = [(x(run.start), y(1.1)), (x(run.start + run.steps) - 1, y(-0.1))];
                page.draw(&Rectangle::new(corners, colour.mix(0.18).filled()))?;
            }
            for reading in Reading::ALL {
                let level = y(reading.value());
                page.draw(&PathElement::new([(x(0), level), (x(steps), level)], BLACK.mix(0.12)))?;
                write(reading.name(), (x(steps) + 8, level), 13, HPos::Left)?;
            }
            let line =
                self.values.iter().enumerate().map(|(step, values)| (x(step), y(values[skill])));
            page.draw(&PathElement::new(line.collect::<Vec<_>>(), colour.stroke_width(2)))?;
        }
        write("0", (x(0), bottom + 6), 15, HPos::Center)?;
        write("env steps", (left + PLOT_WIDTH / 2, bottom + 6), 15, HPos::Center)?;
        write(&steps.to_string(), (x(steps), bottom + 6), 15, HPos::Center)?;
        page.present()?;
        drop(page);
        Ok(legal_in_xml(&svg))
    }
}
