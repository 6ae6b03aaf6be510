//! The table as a landscape, which is how skills see any number of objects of any shape.

use valuespace_env::facts::is_gripped;
use valuespace_env::geometry::{CABINET, HANDLE, Slab, TRAY_WALLS, WORK_AREA};
use valuespace_env::observation::Sight;
use valuespace_env::{Object, Vec2};

/// Each obstacle is a hill that is as high as the obstacle and falls away at 45°, so a probe feels
/// it before touching it, and feels tall things from further off.
pub(crate) struct HeightMap {
    hills: Vec<Hill>,
}

/// The flat top is a rectangle grown by `radius`.
struct Hill {
    centre: Vec2,
    half_size: Vec2,
    radius: f32,
    top: f32,
}

impl HeightMap {
    /// The furniture and every object but the `ignored` and the one in the hand.
    pub fn new(sight: &Sight, ignored: impl IntoIterator<Item = usize> + Clone) -> Self {
        let moving =
            TRAY_WALLS.into_iter().chain([HANDLE[0]]).map(|part| part.slid(sight.drawer.travel));
        let furniture = moving.chain([CABINET[0]]).map(|part: Slab| Hill {
            centre: part.centre().truncate(),
            half_size: part.half_size().truncate(),
            radius: 0.0,
            top: part.max.z,
        });
        let objects = sight.objects.iter().enumerate().filter(|&(index, object)| {
            !is_gripped(object) && ignored.clone().into_iter().all(|other| other != index)
        });
        let objects = objects.map(|(_, object)| Hill {
            centre: object.position.truncate(),
            half_size: Vec2::ZERO,
            radius: 0.85 * object.radius(),
            top: object.top(),
        });
        Self { hills: furniture.chain(objects).collect() }
    }

    pub fn heights<const N: usize>(&self, probes: [Vec2; N]) -> [f32; N] {
        let mut heights = [0f32; N];
        for hill in &self.hills {
            for (height, probe) in heights.iter_mut().zip(probes) {
                let distance =
                    ((probe - hill.centre).abs() - hill.half_size).max(Vec2::ZERO).length();
                *height = height.max(hill.top - (distance - hill.radius).max(0.0));
            }
        }
        heights
    }
}

/// A gap between two footprints' circles, in metres, beyond which more room makes no difference.
pub(crate) const ENOUGH_ROOM: f32 = 0.025;

/// The metres between neighbouring spots.
const PITCH: f32 = 0.047;

/// The nearest spot in `tray` with the most room for `block`, and that room. Probes alone cannot
/// tell where the last gap in a full drawer is.
pub(crate) fn tray_spot<'a>(
    tray: Slab,
    block: &Object,
    others: impl Iterator<Item = &'a Object>,
) -> (Vec2, f32) {
    let others = others.filter(|other| tray.depth(other.position.truncate()) > 0.0);
    // Six of the spots leave room for each other, so those come first.
    let bonus = |column, row| if column % 2 == 0 && row != 0 { 0.012 } else { 0.0 };
    best_spot(tray, [2, 1], bonus, block, others)
}

/// The same on the counter, where a skill that only probes can hover over a crowd for ever.
pub(crate) fn counter_spot<'a>(
    block: &Object,
    others: impl Iterator<Item = &'a Object>,
) -> (Vec2, f32) {
    best_spot(WORK_AREA, [7, 3], |_, _| 0.0, block, others)
}

/// The spots are a grid, with this many columns and rows on each side of the middle of `area`.
fn best_spot<'a>(
    area: Slab,
    [columns, rows]: [i8; 2],
    bonus: impl Fn(i8, i8) -> f32,
    block: &Object,
    others: impl Iterator<Item = &'a Object>,
) -> (Vec2, f32) {
    let circles: Vec<_> =
        others.map(|other| (other.position.truncate(), other.radius() + block.radius())).collect();
    let cells =
        (-columns..=columns).flat_map(|column| (-rows..=rows).map(move |row| (column, row)));
    let spots = cells.map(|(column, row)| {
        let spot = area.centre().truncate() + Vec2::new(column.into(), row.into()) * PITCH;
        let gaps = circles.iter().map(|&(centre, radius)| spot.distance(centre) - radius);
        let room = gaps.fold(ENOUGH_ROOM, f32::min);
        (room + bonus(column, row) - 0.03 * spot.distance(block.position.truncate()), spot, room)
    });
    let (_, spot, room) = spots.max_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid has spots");
    (spot, room)
}

/// Every object but the one at `except`.
pub(crate) fn others(objects: &[Object], except: Option<usize>) -> impl Iterator<Item = &Object> {
    objects
        .iter()
        .enumerate()
        .filter(move |&(index, _)| Some(index) != except)
        .map(|(_, other)| other)
}
