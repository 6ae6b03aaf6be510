//! t-SNE maps, each coloured two ways, over a picture of each functional state.

use anyhow::Result;
use maud::html;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use valuespace_env::Vec2;
use valuespace_env::geometry::WORK_AREA;

use super::chart::{Canvas, WIDTH, rgb, svg, write};
use crate::diagnostics::Maps;

const COLOURS: [u32; 16] = [
    0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2, 0x6b6b6b, 0xbcbd22,
    0x17becf, 0x0b2f6b, 0xf5c542, 0x8fd694, 0x7d0f2e, 0xc5b0d5, 0x00695c,
];
const MAP_HEIGHT: i32 = 380;
const COLUMNS: usize = 8;
const PICTURE: (i32, i32) = (126, 90);
const CARD_HEIGHT: i32 = PICTURE.1 + 72;

/// One of the maps of some [`Maps`]. All in a figure show the same moments.
#[derive(Clone, Copy)]
pub(super) struct Charted<'a> {
    pub title: &'a str,
    pub maps: &'a Maps,
    pub map: usize,
}

/// What a point's colour shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    State,
    Hand,
    Table,
}

impl Ink {
    fn words(self) -> &'static str {
        [
            "by functional state",
            "by gripper position (red: right; green: back)",
            "by the table's colour",
        ][self as usize]
    }
}

pub(super) fn to_svg(charted: &[Charted], nuisance: Ink) -> Result<String> {
    let maps = charted[0].maps;
    let corner = |cluster: usize| {
        let (column, row) = ((cluster % COLUMNS) as i32, (cluster / COLUMNS) as i32);
        (
            14 + column * (WIDTH as i32 - 20) / COLUMNS as i32,
            2 * MAP_HEIGHT + 12 + row * CARD_HEIGHT,
        )
    };
    let height = corner(maps.clusters.len().next_multiple_of(COLUMNS)).1;
    let drawn = svg(height as u32, |page| {
        let panels = page.split_vertically(2 * MAP_HEIGHT).0.split_evenly((2, charted.len()));
        for (index, panel) in panels.iter().enumerate() {
            let (Charted { title, maps, map }, is_second_row) =
                (charted[index % charted.len()], index >= charted.len());
            let ink = if is_second_row { nuisance } else { Ink::State };
            let middle = WIDTH as i32 / 2 / charted.len() as i32;
            write(panel, title, (middle, 14), 19, HPos::Center)?;
            write(panel, ink.words(), (middle, 33), 16, HPos::Center)?;
            draw_map(&panel.margin(46, 6, 14, 14), maps, map, ink)?;
        }
        for (index, cluster) in maps.clusters.iter().enumerate() {
            let (x, y) = (corner(index).0, corner(index).1 + PICTURE.1);
            page.draw(&Rectangle::new([(x, y), (x + PICTURE.0, y + 7)], colour(index).filled()))?;
            write(page, &(index + 1).to_string(), (x, y + 20), 18, HPos::Left)?;
            for (line, fact) in (0..).zip(&cluster.facts) {
                write(page, fact, (x + 22, y + 20 + 15 * line), 15, HPos::Left)?;
            }
        }
        Ok(())
    })?;
    // Plotters cannot embed a picture that is already encoded.
    let pictures = html! {
        @for (index, cluster) in maps.clusters.iter().enumerate() {
            image x=(corner(index).0) y=(corner(index).1) width=(PICTURE.0) height=(PICTURE.1)
                href={ "data:image/png;base64," (cluster.thumbnail) } {}
        }
    };
    Ok(drawn.replace("</svg>", &(pictures.into_string() + "</svg>")))
}

fn colour(cluster: usize) -> RGBColor {
    rgb(COLOURS[cluster % COLOURS.len()])
}

fn draw_map(canvas: &Canvas, maps: &Maps, map: usize, ink: Ink) -> Result<()> {
    let places: Vec<Vec2> = maps
        .points
        .iter()
        .map(|point| point.places.get(map).copied().unwrap_or_default().into())
        .collect();
    let [low, high] =
        [Vec2::min, Vec2::max].map(|pick| places.iter().copied().fold(Vec2::NAN, pick));
    let (width, height) = canvas.dim_in_pixel();
    let pixel = |place: Vec2| {
        let at =
            ((place - low) / (high - low) * 0.9 + 0.05) * Vec2::new(width as f32, height as f32);
        (at.x as i32, at.y as i32)
    };
    canvas.draw(&Rectangle::new([(0, 0), (width as i32, height as i32)], BLACK.mix(0.2)))?;
    for (point, &place) in maps.points.iter().zip(&places) {
        let hand =
            (Vec2::from(point.hand) - WORK_AREA.min.truncate()) / (2.0 * WORK_AREA.max.x) * 255.0;
        let [red, green, blue] = point.table_colour.map(|channel| (235.0 * channel) as u8);
        let ink = match ink {
            Ink::State => colour(point.cluster),
            Ink::Hand => RGBColor(hand.x as u8, hand.y as u8, 140),
            Ink::Table => RGBColor(red, green, blue),
        };
        canvas.draw(&Circle::new(pixel(place), 3, ink.mix(0.8).filled()))?;
    }
    // On the raw map, a state's points have no middle.
    for cluster in (0..maps.clusters.len()).filter(|_| map == 0 && ink == Ink::State) {
        let members =
            || maps.points.iter().zip(&places).filter(|it| it.0.cluster == cluster).map(|it| *it.1);
        let spread = |from: &Vec2| members().map(|to| to.distance(*from)).sum::<f32>();
        if let Some((x, y)) = members().min_by(|a, b| spread(a).total_cmp(&spread(b))).map(pixel) {
            canvas.draw(&Circle::new((x + 12, y - 10), 9, WHITE.mix(0.8).filled()))?;
            write(canvas, &(cluster + 1).to_string(), (x + 12, y - 10), 17, HPos::Center)?;
        }
    }
    Ok(())
}
