//! What the agent is asked, what it means to do, and how well it foresaw the last run.

use valuespace_vfs::Scale;

use super::sheet::text_width;
use super::{Area, Dashboard, Sheet, theme};

const TEXT_SIZE: f32 = 12.0;
const ROW_HEIGHT: f32 = 16.0;
const CHIP_HEIGHT: f32 = 19.0;

impl<S> Dashboard<'_, S> {
    /// The goal, any subgoal and rule in use, and any news. It is made to lie over the scene.
    pub fn caption(&self, sheet: &mut Sheet, area: Area) {
        let (now, goal) = (self.now(), format!("Goal: {}", self.legend.goal));
        let news = now.ending.as_deref().or(now.news.as_deref());
        let size = if goal.len() > 120 { 12.0 } else { 15.0 };
        let reason = now.plan.as_ref().and_then(|plan| plan.reason.as_ref());
        let reason =
            reason.map(|it| [format!("Subgoal: {}", it.subgoal), format!("Rule: {}", it.rule)]);
        sheet.overlay(
            area,
            [(size, theme::GOAL, &*goal)]
                .into_iter()
                .chain(reason.iter().flatten().map(|line| (TEXT_SIZE, theme::BRIGHT, &**line)))
                .chain(news.map(|news| (13.0, theme::BRIGHT, news))),
        );
    }

    /// The running skill and those planned after it.
    pub fn plan(&self, sheet: &mut Sheet, mut area: Area) {
        sheet.text(area.cut_top(ROW_HEIGHT), TEXT_SIZE, theme::BRIGHT, "Plan");
        let Some(plan) = &self.now().plan else {
            return sheet.text(area.cut_top(ROW_HEIGHT), TEXT_SIZE, theme::FAINT, "No skill runs.");
        };
        let mut line = area.cut_top(CHIP_HEIGHT);
        for (index, &skill) in plan.skills.iter().enumerate() {
            let name = &self.legend.names[skill];
            let width = (text_width(name.chars().count() + 1, TEXT_SIZE) + 8.0).min(area.width());
            let remaining = plan.skills.len() - index;
            let is_last_line = area.height() < CHIP_HEIGHT;
            // Room for "+N more".
            let kept = if is_last_line && remaining > 1 { text_width(9, TEXT_SIZE) } else { 0.0 };
            if width + kept > line.width() {
                if is_last_line {
                    return sheet.text(
                        line,
                        TEXT_SIZE,
                        theme::FAINT,
                        &format!("+{remaining} more"),
                    );
                }
                line = area.cut_top(CHIP_HEIGHT);
            }
            let mut chip = line.cut_left(width).inset_by(0.0, 1.5);
            chip.cut_right(4.0);
            sheet.fill(chip, if index == 0 { theme::HIGHLIGHT } else { theme::TRACK });
            sheet.fill(chip.cut_left(3.0), self.legend.colour(skill));
            let colour = if index == 0 { theme::BRIGHT } else { theme::TEXT };
            sheet.aligned(chip, 0.5, TEXT_SIZE, colour, name);
        }
    }

    /// The values that the last run changed or was expected to, with the worst guesses first.
    pub fn forecast(&self, sheet: &mut Sheet, mut area: Area) {
        let (legend, mut heading) = (self.legend, area.cut_top(ROW_HEIGHT));
        let record = self.now().last_run.as_ref();
        let Some((record, predicted)) =
            record.and_then(|record| Some((record, record.plan.predicted.as_ref()?)))
        else {
            let why = match record {
                None => "No skill has ended yet.",
                Some(_) => "No model chose the last skill.",
            };
            sheet.text(heading, TEXT_SIZE, theme::BRIGHT, "Predicted against actual");
            return sheet.text(area.cut_top(ROW_HEIGHT), TEXT_SIZE, theme::FAINT, why);
        };
        let columns = text_width(17, TEXT_SIZE);
        sheet.aligned(heading.cut_right(columns), 1.0, TEXT_SIZE, theme::FAINT, "predicted actual");
        let title = format!("After {}", legend.names[record.skill()]);
        sheet.text(heading, TEXT_SIZE, theme::BRIGHT, &title);

        // A model predicts readings, which lie on the outcome scale whatever the values' own is.
        let expected = |axis: usize| Scale::OUTCOME.read(predicted[axis]);
        let [before, after] =
            [&record.before, &record.after].map(|z| move |axis: usize| legend.scale.read(z[axis]));
        let mut grounded: Vec<usize> = (0..predicted.len())
            .filter(|&axis| before(axis) != after(axis) || expected(axis) != after(axis))
            .collect();
        grounded.sort_by_key(|&axis| (expected(axis) == after(axis), axis != record.skill()));
        for axis in grounded.into_iter().take((area.height() / ROW_HEIGHT) as usize) {
            let mut row = area.cut_top(ROW_HEIGHT);
            let colour = if expected(axis) == after(axis) { theme::TEXT } else { theme::GOAL };
            let figures = format!("{:.2} {:6.2}", predicted[axis], record.after[axis]);
            sheet.aligned(
                row.cut_right(text_width(12, TEXT_SIZE)),
                1.0,
                TEXT_SIZE,
                colour,
                &figures,
            );
            sheet.text(row, TEXT_SIZE, colour, &legend.names[axis]);
        }
    }
}
