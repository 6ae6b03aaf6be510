//! What the hand and a block can run into, as shapes seen from above.

use valuespace_env::facts::is_gripped;
use valuespace_env::{Furniture, Object, Role, Vec2, Vec3};

/// A rectangle that is grown by `radius`.
pub(crate) struct Obstacle {
    centre: Vec2,
    /// The unit vector along the rectangle's own `x`.
    axis: Vec2,
    half_size: Vec2,
    radius: f32,
    pub bottom: f32,
    pub top: f32,
}

impl Obstacle {
    /// From its rectangle's nearest point to `point`, along the rectangle's own axes.
    fn offset(&self, point: Vec2) -> Vec2 {
        let way = point - self.centre;
        let way = Vec2::new(way.dot(self.axis), self.axis.perp_dot(way));
        way - way.clamp(-self.half_size, self.half_size)
    }

    /// How far `point` is from its outline. It is 0 or less inside.
    pub fn gap(&self, point: Vec2) -> f32 {
        self.offset(point).length() - self.radius
    }

    /// The unit vector from `point` towards it, or zero from its middle.
    pub fn direction(&self, point: Vec2) -> Vec2 {
        -self.axis.rotate(self.offset(point)).normalize_or_zero()
    }
}

/// The panels of the furniture that stand out.
pub(crate) fn of_furniture(furniture: &Furniture) -> impl Iterator<Item = Obstacle> {
    let stands_out = |role| matches!(role, Role::Roof | Role::Wall | Role::Handle | Role::Cap);
    furniture.iter().flat_map(move |piece| {
        piece.panels().into_iter().filter(move |it| stands_out(it.role)).map(|panel| Obstacle {
            centre: piece.to_table(panel.slab.centre()).truncate(),
            axis: piece.axis,
            half_size: panel.slab.half_size().truncate(),
            radius: 0.0,
            bottom: panel.slab.min.z,
            top: panel.slab.max.z,
        })
    })
}

/// The furniture, and every object but the `ignored` and the one in the hand.
pub(crate) fn all(furniture: &Furniture, objects: &[Object], ignored: &[usize]) -> Vec<Obstacle> {
    let objects = objects
        .iter()
        .enumerate()
        .filter(|(index, it)| !is_gripped(it) && !ignored.contains(index));
    let objects = objects.map(|(_, object)| {
        let half_height = object.extent().z;
        Obstacle {
            centre: object.position.truncate(),
            axis: Vec2::X,
            half_size: Vec2::ZERO,
            radius: 0.85 * object.radius(),
            bottom: object.position.z - half_height,
            top: object.position.z + half_height,
        }
    });
    of_furniture(furniture).chain(objects).collect()
}

/// Whether `block` could slide straight to `end` without meeting furniture.
pub(crate) fn is_way_clear(furniture: &Furniture, block: &Object, end: Vec3) -> bool {
    let steps = (block.position.distance(end) / block.radius()).ceil().max(1.0);
    let points = (0..=steps as usize).map(|step| block.position.lerp(end, step as f32 / steps));
    let is_clear =
        |it: Obstacle| points.clone().all(|point| it.gap(point.truncate()) > block.radius());
    of_furniture(furniture).all(is_clear)
}
