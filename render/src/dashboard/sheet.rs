//! Marks to be painted, in points from the top left.

use valuespace_env::Vec2;

use super::MARGIN;

/// The width of a character of the monospaced font, over its size.
const ADVANCE: f32 = 0.6025;

pub type Rgba = [u8; 4];

pub mod theme {
    use super::Rgba;

    pub const BACKDROP: Rgba = [18, 20, 26, 255];
    pub const PANEL: Rgba = [27, 30, 38, 255];
    pub const TRACK: Rgba = [44, 48, 60, 255];
    pub const HIGHLIGHT: Rgba = [66, 73, 92, 255];
    pub const FAINT: Rgba = [140, 148, 164, 255];
    pub const TEXT: Rgba = [205, 210, 220, 255];
    pub const BRIGHT: Rgba = [255, 255, 255, 255];
    pub const GOAL: Rgba = [255, 203, 84, 255];
    /// The opacity of the shade under a curve.
    pub const SHADE: u8 = 96;

    pub fn faded([red, green, blue, _]: Rgba, alpha: u8) -> Rgba {
        [red, green, blue, alpha]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub min: Vec2,
    pub max: Vec2,
}

impl Area {
    pub fn sized(width: f32, height: f32) -> Self {
        Self { min: Vec2::ZERO, max: Vec2::new(width, height) }
    }

    pub fn width(self) -> f32 {
        self.max.x - self.min.x
    }

    pub fn height(self) -> f32 {
        self.max.y - self.min.y
    }

    /// The point at these shares of its width and height.
    pub fn at(self, x: f32, y: f32) -> Vec2 {
        self.min + (self.max - self.min) * Vec2::new(x, y)
    }

    /// The part between two shares of its width.
    pub fn between(self, left: f32, right: f32) -> Self {
        Self { min: self.at(left, 0.0), max: self.at(right, 1.0) }
    }

    pub fn inset(self, margin: f32) -> Self {
        self.inset_by(margin, margin)
    }

    pub fn inset_by(self, x: f32, y: f32) -> Self {
        Self { min: self.min + Vec2::new(x, y), max: self.max - Vec2::new(x, y) }
    }

    /// Takes a strip off the top, and keeps the rest. Likewise for the other sides.
    pub fn cut_top(&mut self, height: f32) -> Self {
        let strip = Self { max: self.max.with_y(self.min.y + height), ..*self };
        self.min.y += height;
        strip
    }

    pub fn cut_left(&mut self, width: f32) -> Self {
        let strip = Self { max: self.max.with_x(self.min.x + width), ..*self };
        self.min.x += width;
        strip
    }

    pub fn cut_bottom(&mut self, height: f32) -> Self {
        let rest = self.cut_top(self.height() - height);
        std::mem::replace(self, rest)
    }

    pub fn cut_right(&mut self, width: f32) -> Self {
        let rest = self.cut_left(self.width() - width);
        std::mem::replace(self, rest)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    Fill(Area, Rgba),
    /// A curve, with the space down to `base` shaded.
    Curve {
        points: Vec<Vec2>,
        base: f32,
        colour: Rgba,
    },
    /// A square picture, row by row, with a point for each pixel.
    Image {
        area: Area,
        side: usize,
        pixels: Vec<[u8; 3]>,
    },
    /// In a monospaced font, from the middle of its left edge.
    Text {
        at: Vec2,
        size: f32,
        colour: Rgba,
        text: String,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub marks: Vec<Mark>,
    /// Where each skill's bar is, in the order of `Z`.
    pub bars: Vec<Area>,
}

pub(super) fn text_width(characters: usize, size: f32) -> f32 {
    characters as f32 * size * ADVANCE
}

impl Sheet {
    pub fn fill(&mut self, area: Area, colour: Rgba) {
        self.marks.push(Mark::Fill(area, colour));
    }

    /// A line down `area`, at a share of its width.
    pub(super) fn tick(&mut self, area: Area, share: f32, width: f32, colour: Rgba) {
        self.fill(area.between(share, share).inset_by(-width / 2.0, 0.0), colour);
    }

    /// Left-aligned. Text that is too long for `area` ends in an ellipsis.
    pub fn text(&mut self, area: Area, size: f32, colour: Rgba, text: &str) {
        self.aligned(area, 0.0, size, colour, text);
    }

    /// `side` is 0 for left, 0.5 for centred and 1 for right.
    pub fn aligned(&mut self, area: Area, side: f32, size: f32, colour: Rgba, text: &str) {
        let (room, length) =
            (((area.width() + 0.01) / text_width(1, size)) as usize, text.chars().count());
        let text = match room {
            0 => return,
            _ if length <= room => text.to_owned(),
            _ => text.chars().take(room - 1).chain(['…']).collect(),
        };
        let at = area.at(side, 0.5) - Vec2::X * side * text_width(length.min(room), size);
        self.marks.push(Mark::Text { at, size, colour, text });
    }

    /// Paragraphs with their sizes and colours, on a backing that is just as high as they need.
    pub fn overlay<'a>(
        &mut self,
        area: Area,
        texts: impl IntoIterator<Item = (f32, Rgba, &'a str)>,
    ) {
        let (first, mut rest) = (self.marks.len(), area);
        for (size, colour, text) in texts {
            self.paragraph(&mut rest, size, colour, text);
        }
        let backing = Area { min: area.min, max: rest.at(1.0, 0.0) }.inset_by(-MARGIN, -6.0);
        self.marks.insert(first, Mark::Fill(backing, theme::faded(theme::BACKDROP, 235)));
    }

    /// Wraps at spaces, and takes the lines that it uses off the top of `area`.
    pub(crate) fn paragraph(&mut self, area: &mut Area, size: f32, colour: Rgba, text: &str) {
        let (leading, room) = (1.4 * size, (area.width() / text_width(1, size)) as usize);
        let mut lines = textwrap::wrap(text, room);
        let fitting = ((area.height() + 0.01) / leading) as usize;
        if fitting == 0 {
            return;
        }
        if lines.len() > fitting {
            let rest = lines.split_off(fitting - 1).join(" ");
            lines.push(rest.into());
        }
        lines.iter().for_each(|line| self.text(area.cut_top(leading), size, colour, line));
    }
}
