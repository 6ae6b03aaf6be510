//! Values over time, one lane a skill, with the skill runs as bands.

use valuespace_env::Vec2;

use super::bars::name_characters;
use super::sheet::text_width;
use super::{Area, Dashboard, Mark, Sheet, theme};
use crate::recording::Moment;

const TEXT_SIZE: f32 = 11.0;
const LINE_HEIGHT: f32 = 16.0;
const MIN_LANE_HEIGHT: f32 = 17.0;
const MAX_LANE_HEIGHT: f32 = 34.0;

pub(super) fn draw<S>(board: &Dashboard<S>, sheet: &mut Sheet, mut area: Area, span: usize) {
    let first = (board.moments.len() - 1).saturating_sub(span);
    let (legend, shown) = (board.legend, &board.moments[first..]);
    let mut heading = area.cut_top(LINE_HEIGHT);
    let gutter = text_width(name_characters(legend) + 1, TEXT_SIZE);
    sheet.text(heading.cut_left(gutter), 12.0, theme::BRIGHT, "Values over time");
    for (side, step) in [(0.0, shown[0].index), (1.0, shown[0].index + span)] {
        let time = match legend.period {
            Some(period) => format!("{:.1} s", step as f32 * period),
            None => format!("step {step}"),
        };
        sheet.aligned(heading, side, TEXT_SIZE, theme::FAINT, &time);
    }

    let grounded = lanes(board, shown, (area.height() / MIN_LANE_HEIGHT) as usize);
    let height = (area.height() / grounded.len() as f32).min(MAX_LANE_HEIGHT);
    let mut plot = area.cut_top(height * grounded.len() as f32);
    let mut names = plot.cut_left(gutter);
    let share = |step: usize| step as f32 / span as f32;
    let mut bands = Vec::new();
    for run in shown[1..].chunk_by(Moment::is_same_run) {
        let start = bands.last().map_or(0, |&(_, _, end)| end);
        bands.push((run[0].skill(), start, start + run.len()));
    }
    let band = |area: Area, start, end| area.between(share(start), share(end)).inset_by(0.5, 0.0);
    for &(skill, start, end) in &bands {
        if let Some(skill) = skill {
            sheet.fill(band(plot, start, end), theme::faded(legend.colour(skill), 34));
        }
    }
    for axis in grounded {
        let (lane, name) = (plot.cut_top(height), names.cut_top(height));
        let colour = if legend.goal_axes.contains(&axis) { theme::GOAL } else { theme::TEXT };
        sheet.text(name.between(0.0, 0.98), TEXT_SIZE, colour, &legend.names[axis]);
        for &(_, start, end) in bands.iter().filter(|(skill, ..)| *skill == Some(axis)) {
            sheet.fill(band(lane, start, end), theme::faded(theme::BRIGHT, 56));
        }
        let lane = lane.inset_by(0.0, 0.14 * height);
        sheet.fill(Area { min: lane.at(0.0, 1.0), max: lane.max + Vec2::Y }, theme::TRACK);
        let point = |(step, at): (usize, &Moment<S>)| lane.at(share(step), 1.0 - at.values[axis]);
        let points = shown.iter().enumerate().map(point).collect();
        sheet.marks.push(Mark::Curve { points, base: lane.max.y, colour: legend.colour(axis) });
    }
}

/// Every skill if there is room. Else the running one, the goal's, the latest and the planned.
fn lanes<S>(board: &Dashboard<S>, shown: &[Moment<S>], room: usize) -> Vec<usize> {
    let (legend, now) = (board.legend, board.now());
    if legend.grounded.len() <= room {
        return (0..legend.grounded.len()).collect();
    }
    let wanted = (now.skill().into_iter())
        .chain(legend.goal_axes.iter().copied())
        .chain(shown.iter().rev().filter_map(Moment::skill))
        .chain(now.plan.iter().flat_map(|plan| plan.skills.iter().copied()))
        .chain(0..legend.grounded.len());
    let mut grounded = Vec::new();
    for axis in wanted {
        if grounded.len() < room && !grounded.contains(&axis) {
            grounded.push(axis);
        }
    }
    grounded.sort_unstable();
    grounded
}
