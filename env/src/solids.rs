//! A scene as coloured solids, for anything that draws it or points at it.

use rapier3d::glamx::{Quat, Vec3, vec3};

use crate::appearance::Colour;
use crate::furniture::Furniture;
use crate::geometry::{Slab, TABLE, TRAY};
use crate::piece::{Kind, Panel, Role};
use crate::robot::{FINGER, Hand, SLIDER};
use crate::scene::{Scene, Shape};

const CABINET_COLOUR: Colour = [0.36, 0.4, 0.47];
pub const ROOF_COLOUR: Colour = [0.55, 0.63, 0.72];
const DRAWER_COLOUR: Colour = [0.8, 0.81, 0.83];
const DARK_METAL: Colour = [0.2, 0.22, 0.26];
const LIGHT_METAL: Colour = [0.72, 0.75, 0.8];
/// For bins, regions and buttons, by their place in the list. A locked drawer's handle has its button's.
const PIECE_COLOURS: [Colour; 5] = [
    [0.3, 0.55, 0.55],
    [0.6, 0.42, 0.62],
    [0.85, 0.4, 0.25],
    [0.35, 0.45, 0.7],
    [0.52, 0.62, 0.35],
];
const PRESSED_COLOUR: Colour = [0.55, 0.95, 0.55];
/// The height of the gantry's rails: above the wrist at the top of its reach.
const RAIL_HEIGHT: f32 = 0.62;
const BEAM: f32 = 0.022;

/// What a solid belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Table,
    /// A cabinet's sides, a bin or a region.
    Cabinet,
    /// A cabinet's top, which pictures for people show as glass.
    Roof,
    /// These two have an index into the scene's furniture.
    Drawer(usize),
    Button(usize),
    Robot,
    /// The robot's overhead beams and their posts.
    Gantry,
    /// An index into the scene's objects.
    Object(usize),
}

impl Part {
    /// Its number in a picture's ids, where 0 is the background.
    pub fn id(self) -> u8 {
        match self {
            Self::Table => 1,
            Self::Cabinet | Self::Roof | Self::Button(_) => 2,
            Self::Drawer(_) => 3,
            Self::Robot | Self::Gantry => 4,
            Self::Object(index) => 5 + index as u8,
        }
    }

    /// Nothing lies under the table, and the gantry's long shadows would only be clutter.
    pub fn casts_shadow(self) -> bool {
        !matches!(self, Self::Table | Self::Gantry)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    pub part: Part,
    pub shape: Shape,
    pub size: Vec3,
    pub position: Vec3,
    pub rotation: Quat,
    pub colour: Colour,
}

impl Solid {
    fn upright(part: Part, position: Vec3, size: Vec3, colour: Colour) -> Self {
        Self { part, shape: Shape::Box, size, position, rotation: Quat::IDENTITY, colour }
    }

    fn slab(part: Part, slab: Slab, colour: Colour) -> Self {
        Self::upright(part, slab.centre(), slab.max - slab.min, colour)
    }
}

/// The furniture, the robot and then the objects. Only the number of objects changes the count.
pub fn solids(scene: &Scene) -> Vec<Solid> {
    let mut solids = vec![Solid::slab(Part::Table, TABLE, scene.table_colour)];
    (0..scene.furniture.len()).for_each(|index| add_piece(&scene.furniture, index, &mut solids));
    add_hand(&scene.hand, &mut solids);
    add_gantry(&scene.hand, &mut solids);
    solids.extend(scene.objects.iter().enumerate().map(|(index, object)| Solid {
        part: Part::Object(index),
        shape: object.shape,
        size: object.size,
        position: object.position,
        rotation: object.rotation,
        colour: object.colour,
    }));
    solids
}

/// The colour that tells piece `index` of the furniture from the others.
pub fn piece_colour(index: usize) -> Colour {
    PIECE_COLOURS[index % PIECE_COLOURS.len()]
}

fn add_piece(furniture: &Furniture, index: usize, solids: &mut Vec<Solid>) {
    let piece = &furniture[index];
    let lock = piece.locked_by.filter(|_| furniture.is_locked(index));
    for Panel { role, mut slab, slides } in piece.panels() {
        let colour = match role {
            Role::Roof => ROOF_COLOUR,
            Role::Housing => CABINET_COLOUR,
            Role::Handle | Role::Post => lock.map_or(DARK_METAL, piece_colour),
            Role::Cap if piece.is_pressed => PRESSED_COLOUR,
            _ if slides => DRAWER_COLOUR,
            _ => piece_colour(index),
        };
        let part = match role {
            Role::Roof => Part::Roof,
            _ if slides => Part::Drawer(index),
            _ if piece.kind == Kind::Button => Part::Button(index),
            _ => Part::Cabinet,
        };
        if role == Role::Roof {
            // The drawer's clearance is drawn shut, or its contents would show through the crack.
            slab.min = vec3(slab.min.x, TRAY.min.y, TRAY.max.z);
        }
        let (position, rotation) = (piece.to_table(slab.centre()), piece.rotation());
        solids.push(Solid { position, rotation, ..Solid::slab(part, slab, colour) });
    }
}

/// The jaws' colliders, and the palm that they slide on.
fn add_hand(hand: &Hand, solids: &mut Vec<Solid>) {
    let rotation = Quat::from_rotation_z(hand.yaw);
    let part = |centre: Vec3, size, colour| Solid {
        rotation,
        ..Solid::upright(Part::Robot, hand.position + rotation * centre, size, colour)
    };
    for side in [-1.0, 1.0] {
        for [half, centre] in [FINGER, SLIDER] {
            let centre = (centre + Vec3::X * hand.opening / 2.0) * vec3(side, 1.0, 1.0);
            solids.push(part(centre, 2.0 * half, DARK_METAL));
        }
    }
    solids.push(part(Vec3::Z * 0.127, vec3(0.1, 0.03, 0.018), LIGHT_METAL));
}

/// The three sliding axes. They apply the hand's forces, but collide with nothing.
fn add_gantry(hand: &Hand, solids: &mut Vec<Solid>) {
    let part = |centre, size, colour| Solid::upright(Part::Gantry, centre, size, colour);
    let column = |bottom: f32, top: f32, width, colour| Solid {
        part: Part::Robot,
        shape: Shape::Cylinder,
        ..part(hand.position.with_z(bottom.midpoint(top)), vec3(width, width, top - bottom), colour)
    };
    let (wrist, span) = (hand.position.z + 0.136, TABLE.half_size() - BEAM / 2.0);
    let middle = TABLE.centre().with_z(RAIL_HEIGHT);
    solids.extend([
        column(wrist, wrist + 0.025, 0.034, DARK_METAL),
        column(wrist + 0.025, RAIL_HEIGHT, 0.018, LIGHT_METAL),
        part(hand.position.with_z(RAIL_HEIGHT), vec3(0.06, 0.046, 0.046), DARK_METAL),
        part(middle.with_y(hand.position.y), vec3(2.0 * span.x - BEAM, BEAM, BEAM), LIGHT_METAL),
    ]);
    // The rails hang from the back, so that no post stands in the view.
    for side in [-span.x, span.x] {
        let post = vec3(side, middle.y + span.y, (RAIL_HEIGHT - BEAM / 2.0) / 2.0);
        solids.extend([
            part(middle.with_x(side), vec3(BEAM, 2.0 * span.y + BEAM, BEAM), CABINET_COLOUR),
            part(post, vec3(BEAM, BEAM, 2.0 * post.z), CABINET_COLOUR),
        ]);
    }
}
