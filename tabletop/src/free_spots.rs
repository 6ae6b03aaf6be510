//! Where there is room to put a block down. A skill that only probes can hover over a crowd for ever.

use valuespace_env::geometry::{WIDE_AREA, WORK_AREA};
use valuespace_env::{Furniture, Object, Piece, Vec2, Vec3};

/// A gap between two footprints' circles, in metres, beyond which more room makes no difference.
pub(crate) const ENOUGH_ROOM: f32 = 0.025;
/// The metres between neighbouring spots on the counter.
const PITCH: f32 = 0.047;
/// A piece's slots leave room for each other, so they count as this much roomier than what lies between.
const SLOT_BONUS: f32 = 0.012;

/// Every object but the one at `except`.
pub(crate) fn others(objects: &[Object], except: Option<usize>) -> impl Iterator<Item = &Object> {
    objects
        .iter()
        .enumerate()
        .filter(move |&(index, _)| Some(index) != except)
        .map(|(_, other)| other)
}

/// The nearest spot on the floor of `piece` with the most room for `block`, and that room.
pub(crate) fn spot_in(piece: &Piece, objects: &[Object], block: usize) -> (Vec3, f32) {
    let (([columns, rows], pitch), inside) = (piece.slot_grid(), piece.inside());
    let spots = grid([columns - 1, rows - 1]).filter_map(|cell| {
        let local = inside.centre().truncate() + cell * pitch / 2.0;
        let is_slot = (cell + Vec2::new(columns as f32, rows as f32)) % 2.0 == Vec2::ONE;
        let spot = piece.to_table(local.extend(inside.min.z));
        piece.can_reach(local).then_some((spot, ENOUGH_ROOM, SLOT_BONUS * f32::from(is_slot)))
    });
    let others = others(objects, Some(block)).filter(|other| piece.depth(other.position) > 0.0);
    best(spots, &objects[block], others).unwrap_or((piece.contact_point(), 0.0))
}

/// The same on the counter: in the work area, unless furniture and objects have filled that.
pub(crate) fn spot_on_counter(furniture: &Furniture, objects: &[Object], block: usize) -> Vec3 {
    let within = |centre: Vec3, size| {
        let spots = grid(size).map(|cell| centre + cell.extend(0.0) * PITCH);
        let room = |spot| furniture.room(spot, objects[block].radius()).min(ENOUGH_ROOM);
        let spots = spots.map(|spot| (spot, room(spot), 0.0));
        best(spots, &objects[block], others(objects, Some(block))).expect("the grid has spots")
    };
    match within(WORK_AREA.centre(), [7, 3]) {
        (spot, room) if room > ENOUGH_ROOM / 2.0 || furniture.is_standard() => spot,
        _ => within(WIDE_AREA.centre(), [9, 8]).0,
    }
}

/// The cells of a grid with this many columns and rows on each side of its middle.
fn grid(size: [usize; 2]) -> impl Iterator<Item = Vec2> {
    let [columns, rows] = size.map(|count| count as i16);
    (-columns..=columns)
        .flat_map(move |x| (-rows..=rows).map(move |y| Vec2::new(x.into(), y.into())))
}

/// Each of `spots` comes with its room before `others` are counted, and a bonus.
fn best<'a>(
    spots: impl Iterator<Item = (Vec3, f32, f32)>,
    block: &Object,
    others: impl Iterator<Item = &'a Object>,
) -> Option<(Vec3, f32)> {
    let circles: Vec<_> =
        others.map(|other| (other.position.truncate(), other.radius() + block.radius())).collect();
    let scored = spots.map(|(spot, room, bonus)| {
        let gaps =
            circles.iter().map(|&(centre, radius)| spot.truncate().distance(centre) - radius);
        let room = gaps.fold(room, f32::min);
        (room + bonus - 0.03 * (spot - block.position).truncate().length(), spot, room)
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, spot, room)| (spot, room))
}
