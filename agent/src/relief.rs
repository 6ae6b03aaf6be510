//! The table as a landscape, which is how skills see any number of objects of any shape.

use valuespace_env::facts::is_gripped;
use valuespace_env::geometry::{CABINET, HANDLE, Slab, TRAY_WALLS};
use valuespace_env::observation::Sight;
use valuespace_env::{Object, Vec2};

/// Each obstacle is a hill that is as high as the obstacle and falls away at 45°, so a probe feels
/// it before touching it, and feels tall things from further off.
pub(crate) struct Relief {
    hills: Vec<Hill>,
}

/// The flat top is a rectangle grown by `radius`.
struct Hill {
    centre: Vec2,
    half_size: Vec2,
    radius: f32,
    top: f32,
}

impl Relief {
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

/// The nearest spot in `tray` with the most room for `block`, and that room. Probes alone cannot
/// tell where the last gap in a full drawer is.
pub(crate) fn free_spot<'a>(
    tray: Slab,
    block: &Object,
    others: impl Iterator<Item = &'a Object>,
) -> (Vec2, f32) {
    let others: Vec<_> =
        others.filter(|other| tray.depth(other.position.truncate()) > 0.0).collect();
    let spots = (-2..=2).flat_map(|column| (-1..=1).map(move |row| (column, row))).map(
        |(column, row): (i8, i8)| {
            let spot = tray.centre().truncate() + Vec2::new(column.into(), row.into()) * 0.047;
            let gaps = others.iter().map(|other| {
                spot.distance(other.position.truncate()) - other.radius() - block.radius()
            });
            let room = gaps.fold(ENOUGH_ROOM, f32::min);
            // Six of the spots leave room for each other, so those come first.
            let bonus = if column % 2 == 0 && row != 0 { 0.012 } else { 0.0 };
            (room + bonus - 0.03 * spot.distance(block.position.truncate()), spot, room)
        },
    );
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
