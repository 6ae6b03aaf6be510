//! What collides with what.

use rapier3d::prelude::{Group, InteractionGroups};

#[derive(Clone, Copy)]
pub(crate) enum Layer {
    Furniture,
    Robot,
    Object,
}

impl Layer {
    /// Furniture passes through furniture, and the robot through itself.
    pub fn groups(self) -> InteractionGroups {
        let own = Group::from_bits_retain(1 << self as u32);
        let meets = if matches!(self, Self::Object) { Group::ALL } else { !own };
        InteractionGroups::all().with_memberships(own).with_filter(meets)
    }
}
