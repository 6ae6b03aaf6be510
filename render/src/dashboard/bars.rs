//! One bar for each skill's value: a list for a few blocks, and a grid for many.

use valuespace_vfs::{GroundedSkill, Reading};

use super::sheet::text_width;
use super::{Area, Dashboard, Legend, Sheet, theme};

/// Three blocks make this many skills.
const LONGEST_LIST: usize = 23;
const ROW_HEIGHT: f32 = 21.0;
/// The usual room for a name.
pub(crate) const NAME_CHARACTERS: usize = 25;

pub(super) fn height(legend: &Legend) -> f32 {
    ROW_HEIGHT * row_count(legend) as f32
}

fn is_list(legend: &Legend) -> bool {
    legend.grounded.len() <= LONGEST_LIST
}

/// In a grid, skills that differ only in their last argument share a row.
fn rows(legend: &Legend) -> impl Iterator<Item = &[GroundedSkill]> {
    legend.grounded.chunk_by(|a, b| {
        let leading = a.arguments.len().saturating_sub(1);
        !is_list(legend) && a.schema == b.schema && a.arguments[..leading] == b.arguments[..leading]
    })
}

/// The room for a skill's name. Those that name furniture are longer.
pub(super) fn name_characters(legend: &Legend) -> usize {
    let longest = legend.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    longest.clamp(NAME_CHARACTERS, NAME_CHARACTERS + 5)
}

fn row_count(legend: &Legend) -> usize {
    rows(legend).count() + if is_list(legend) { 1 } else { 2 }
}

pub(super) fn draw<S>(board: &Dashboard<S>, sheet: &mut Sheet, mut area: Area) {
    let height = area.height() / row_count(board.legend) as f32;
    let size = (0.72 * height).min(if is_list(board.legend) { 13.0 } else { 11.0 });
    let mut bars = Bars { board, sheet, size };
    bars.heading(area.cut_top(height));
    let mut needs_columns = !is_list(board.legend);
    for row in rows(board.legend) {
        if is_list(board.legend) || row[0].arguments.is_empty() {
            bars.single(area.cut_top(height));
            continue;
        }
        if std::mem::take(&mut needs_columns) {
            bars.column_names(area.cut_top(height));
        }
        bars.grid_row(area.cut_top(height), row);
    }
}

struct Bars<'a, S> {
    board: &'a Dashboard<'a, S>,
    /// Its count of bars is the next axis to draw.
    sheet: &'a mut Sheet,
    size: f32,
}

impl<S> Bars<'_, S> {
    /// A row's pointer, its name and the rest.
    fn split(&self, mut row: Area) -> [Area; 3] {
        // In a grid, a dot stands for the last argument.
        let name =
            name_characters(self.board.legend) - if is_list(self.board.legend) { 0 } else { 4 };
        let [pointer, name, _] =
            [2, name, 1].map(|characters| row.cut_left(text_width(characters, self.size)));
        [pointer, name, row]
    }

    /// The bar of a skill that has a row to itself, its figures and its goal tag.
    fn split_single(&self, mut rest: Area) -> [Area; 3] {
        let [tag, figures, _] =
            [4, 12, 1].map(|characters| rest.cut_right(text_width(characters, self.size)));
        [rest, figures, tag]
    }

    fn column(&self, cells: Area, object: usize) -> Area {
        let count = self.board.legend.object_colours.len() as f32;
        cells.between(object as f32 / count, (object + 1) as f32 / count)
    }

    fn heading(&mut self, row: Area) {
        let [_, name, rest] = self.split(row);
        self.sheet.text(Area { min: row.min, ..name }, self.size, theme::BRIGHT, "Skill values");
        let [bar, figures, tag] = self.split_single(rest);
        if self.board.legend.shows_predictions {
            let mut key = Area { max: tag.max, ..figures }.between(0.3, 1.0);
            self.sheet.tick(key.cut_left(self.size).inset_by(0.0, 3.0), 0.3, 2.0, theme::BRIGHT);
            self.sheet.text(key, 0.9 * self.size, theme::FAINT, "predicted");
        }
        for reading in Reading::ALL {
            self.sheet.aligned(bar, reading.value(), 0.9 * self.size, theme::FAINT, reading.name());
        }
    }

    fn column_names(&mut self, row: Area) {
        let (legend, [.., cells]) = (self.board.legend, self.split(row));
        let size = self.size.min(self.column(cells, 0).width() / text_width(13, 0.5));
        for (block, name) in legend.grounded.objects().iter().enumerate() {
            let colour = legend.object_colours[block];
            self.sheet.aligned(self.column(cells, block), 0.5, size, colour, name);
        }
    }

    /// Names a row of `count` skills, and returns the rest of it.
    fn label(&mut self, row: Area, text: &str, count: usize) -> Area {
        let ([pointer, name, rest], grounded) =
            (self.split(row), self.sheet.bars.len()..self.sheet.bars.len() + count);
        let is_running = self.board.now().skill().is_some_and(|skill| grounded.contains(&skill));
        if is_running {
            self.sheet.fill(row.inset_by(-4.0, 0.0), theme::HIGHLIGHT);
            self.sheet.text(pointer, self.size, theme::BRIGHT, "▶");
        }
        let colour = if self.board.legend.goal_axes.iter().any(|axis| grounded.contains(axis)) {
            theme::GOAL
        } else if is_running {
            theme::BRIGHT
        } else {
            theme::TEXT
        };
        self.sheet.text(name, self.size, colour, text);
        rest
    }

    fn single(&mut self, row: Area) {
        let (legend, axis) = (self.board.legend, self.sheet.bars.len());
        let (rest, value) =
            (self.label(row, &legend.names[axis], 1), self.board.now().values[axis]);
        let ([bar, figures, tag], reading) = (self.split_single(rest), legend.scale.read(value));
        let colour = [theme::FAINT, theme::TEXT, theme::BRIGHT][reading as usize];
        self.sheet.text(figures, self.size, colour, &format!("{value:.2} {}", reading.name()));
        if legend.goal_axes.contains(&axis) {
            self.sheet.text(tag, self.size, theme::GOAL, "goal");
        }
        self.bar(bar.inset_by(0.0, 0.2 * row.height()), row);
    }

    fn grid_row(&mut self, row: Area, grounded: &[GroundedSkill]) {
        let (all, GroundedSkill { schema, arguments }) =
            (&self.board.legend.grounded, &grounded[0]);
        let first = arguments.get(1).map(|_| format!("{}, ", all.objects()[arguments[0]]));
        let name = format!("{}({}·)", all.schemas()[*schema].name, first.unwrap_or_default());
        let cells = self.label(row, &name, grounded.len());
        for axis in grounded {
            let cell = self.column(cells, axis.arguments[arguments.len() - 1]);
            self.bar(cell.inset_by(2.5, 0.22 * row.height()), cell);
        }
    }

    /// The next skill's bar, which a click anywhere in `target` runs.
    fn bar(&mut self, track: Area, target: Area) {
        let (legend, now, axis) = (self.board.legend, self.board.now(), self.sheet.bars.len());
        if now.skill() == Some(axis) {
            self.sheet.fill(track.inset(-1.5), theme::BRIGHT);
        } else if legend.goal_axes.contains(&axis) {
            self.sheet.fill(track.inset(-1.5), theme::GOAL);
        }
        self.sheet.fill(track, theme::TRACK);
        self.sheet.fill(track.between(0.0, now.values[axis]), legend.colour(axis));
        for threshold in [legend.scale.can, legend.scale.done] {
            self.sheet.tick(
                Area { min: track.at(0.0, 0.6), ..track },
                threshold,
                1.0,
                theme::PANEL,
            );
        }
        let predicted = now.plan.as_ref().and_then(|plan| plan.predicted.as_ref());
        if let Some(&value) = predicted.map(|values| &values[axis])
            && legend.scale.read(value) != legend.scale.read(now.values[axis])
        {
            self.sheet.tick(track.inset_by(1.0, -2.0), value, 2.0, theme::BRIGHT);
        }
        self.sheet.bars.push(target);
    }
}
