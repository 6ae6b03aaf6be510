//! One piece of furniture. Its panels are what physics, pictures and the skills' inputs are made of.

use rapier3d::glamx::{Quat, Vec2, Vec3, vec2, vec3};
use serde::{Deserialize, Serialize};

use crate::geometry::{
    BIN_FLOOR, BUTTON, CABINET, DRAWER_TRAVEL, HANDLE, REACH, Slab, TRAY, TRAY_FLOOR, TRAY_WALLS,
    WALL, heading,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Drawer,
    Bin,
    /// A marked area of the counter.
    Region,
    Button,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Drawer, Self::Bin, Self::Region, Self::Button];

    pub fn name(self) -> &'static str {
        ["drawer", "bin", "region", "button"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawer {
    /// How far it is out.
    pub travel: f32,
    /// Positive while it opens.
    pub speed: f32,
}

impl Drawer {
    /// The space inside it, in its own frame.
    pub fn tray(self) -> Slab {
        TRAY.slid(self.travel)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Roof,
    /// The sides of a cabinet, and the base of a button.
    Housing,
    Floor,
    Wall,
    Handle,
    /// What joins a handle to its drawer.
    Post,
    /// A region's marking, which nothing collides with.
    Paint,
    Cap,
}

/// A box in a piece's own frame.
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    pub role: Role,
    pub slab: Slab,
    /// Whether it moves with a drawer.
    pub slides: bool,
}

/// A drawer's own frame is the one in which it stands as the standard table's does. That of any
/// other piece has its origin at the piece's centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub kind: Kind,
    /// Its centre. For a drawer, that is the centre of the tray when shut.
    pub position: Vec2,
    /// The unit vector along its own `x`.
    pub axis: Vec2,
    /// Its inside width and depth, and the height of its rim above the table.
    pub size: Vec3,
    /// All zeros for other kinds.
    pub drawer: Drawer,
    /// The index of the button that keeps this drawer shut until it is pressed.
    pub locked_by: Option<usize>,
    /// A button stays pressed.
    pub is_pressed: bool,
}

/// Metres between neighbouring slots: room for a block at any yaw, and room for a finger too.
const SLOT_PITCH: [f32; 2] = [0.06, 0.094];

impl Piece {
    /// Of the usual size, somewhere within reach. A drawer is the standard table's.
    pub fn new(kind: Kind) -> Self {
        let (position, size) = match kind {
            Kind::Drawer => (TRAY.centre().truncate(), (TRAY.max - TRAY.min).with_z(TRAY.max.z)),
            Kind::Bin => (Vec2::ZERO, vec3(0.16, 0.16, 0.05)),
            Kind::Region => (Vec2::ZERO, vec3(0.15, 0.15, 0.0)),
            Kind::Button => (Vec2::ZERO, (2.0 * BUTTON[1].half_size()).with_z(BUTTON[1].max.z)),
        };
        let drawer = Drawer::default();
        Self { kind, position, axis: Vec2::X, size, drawer, locked_by: None, is_pressed: false }
    }

    /// With this centre, and turned by `yaw` radians.
    pub fn at(self, position: Vec2, yaw: f32) -> Self {
        Self { position, axis: heading(yaw), ..self }
    }

    pub fn yaw(&self) -> f32 {
        libm::atan2f(self.axis.y, self.axis.x)
    }

    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_z(self.yaw())
    }

    /// Where the origin of its own frame is.
    pub fn origin(&self) -> Vec2 {
        let centre = if self.kind == Kind::Drawer { TRAY.centre() } else { Vec3::ZERO };
        self.position - self.axis.rotate(centre.truncate())
    }

    /// A point of the table, seen from above in its own frame.
    pub fn to_local(&self, point: Vec3) -> Vec2 {
        let offset = point.truncate() - self.origin();
        vec2(offset.dot(self.axis), self.axis.perp_dot(offset))
    }

    pub fn to_table(&self, point: Vec3) -> Vec3 {
        (self.origin() + self.axis.rotate(point.truncate())).extend(point.z)
    }

    /// The direction in which a drawer opens.
    pub fn outwards(&self) -> Vec3 {
        -self.axis.perp().extend(0.0)
    }

    /// Its boxes as they are now.
    pub fn panels(&self) -> Vec<Panel> {
        let fixed = |role| move |slab| Panel { role, slab, slides: false };
        let inside = self.inside();
        match self.kind {
            Kind::Drawer => {
                let travel = self.drawer.travel;
                let sliding =
                    |role| move |slab: Slab| Panel { role, slab: slab.slid(travel), slides: true };
                let ([roof, sides @ ..], [bar, posts @ ..]) = (CABINET, HANDLE);
                ([fixed(Role::Roof)(roof)].into_iter())
                    .chain(sides.map(fixed(Role::Housing)))
                    .chain([sliding(Role::Floor)(TRAY_FLOOR)])
                    .chain(TRAY_WALLS.map(sliding(Role::Wall)))
                    .chain([sliding(Role::Handle)(bar)])
                    .chain(posts.map(sliding(Role::Post)))
                    .collect()
            }
            Kind::Bin => {
                let (min, max) = (inside.min.with_z(-WALL), inside.max);
                let (low, high) = (min - vec3(WALL, WALL, 0.0), max + vec3(WALL, WALL, 0.0));
                let walls = [
                    Slab { min: low, max: high.with_y(min.y) },
                    Slab { min: low.with_y(max.y), max: high },
                    Slab { min: min.with_x(low.x), max: max.with_x(min.x) },
                    Slab { min: min.with_x(max.x), max: max.with_x(high.x) },
                ];
                let floor = fixed(Role::Floor)(Slab { min, max: max.with_z(BIN_FLOOR) });
                [floor].into_iter().chain(walls.map(fixed(Role::Wall))).collect()
            }
            Kind::Region => {
                vec![fixed(Role::Paint)(Slab { max: inside.max.with_z(0.001), ..inside })]
            }
            Kind::Button => vec![fixed(Role::Housing)(BUTTON[0]), fixed(Role::Cap)(BUTTON[1])],
        }
    }

    /// The space that it holds, from its floor to its rim, in its own frame. For a button, its cap.
    pub fn inside(&self) -> Slab {
        let half = self.size / 2.0;
        match self.kind {
            Kind::Drawer => self.drawer.tray(),
            Kind::Bin => Slab { min: (-half).with_z(BIN_FLOOR), max: half.with_z(self.size.z) },
            Kind::Region => Slab { min: -half, max: half },
            Kind::Button => BUTTON[1],
        }
    }

    /// How far `point` is within its [`inside`](Self::inside), seen from above; negative outside.
    pub fn depth(&self, point: Vec3) -> f32 {
        self.inside().depth(self.to_local(point))
    }

    /// Where the hand works it: behind a drawer's handle, on a button's cap, or else at its centre.
    pub fn contact_point(&self) -> Vec3 {
        self.to_table(match self.kind {
            Kind::Drawer => HANDLE[1].slid(self.drawer.travel).centre().with_x(0.0),
            Kind::Button => Vec3::Z * self.size.z,
            Kind::Bin | Kind::Region => Vec3::Z * self.inside().min.z,
        })
    }

    /// The part of the table that it needs, with a drawer's way out, in its own frame.
    pub fn footprint(&self) -> Slab {
        let (inside, wall) = (self.inside(), vec3(WALL, WALL, 0.0));
        match self.kind {
            Kind::Drawer => {
                Slab { min: CABINET[0].min.with_y(HANDLE[0].min.y - DRAWER_TRAVEL), ..CABINET[0] }
            }
            Kind::Bin => Slab { min: inside.min - wall, max: inside.max + wall },
            Kind::Region => inside,
            Kind::Button => BUTTON[0],
        }
    }

    /// How far `point` is outside its footprint; negative inside.
    pub fn clearance(&self, point: Vec3) -> f32 {
        -self.footprint().depth(self.to_local(point))
    }

    pub(crate) fn corners(&self) -> [Vec3; 4] {
        let Slab { min, max } = self.footprint();
        [min, min.with_x(max.x), max, max.with_x(min.x)].map(|corner| self.to_table(corner))
    }

    /// Whether the two footprints come closer than `gap`, by the separating axis theorem.
    pub(crate) fn is_near(&self, other: &Self, gap: f32) -> bool {
        let separates = |piece: &Self, other: &Self| {
            let (own, corners) = (piece.footprint(), other.corners().map(|it| piece.to_local(it)));
            let least = corners.into_iter().fold(Vec2::MAX, Vec2::min);
            let most = corners.into_iter().fold(Vec2::MIN, Vec2::max);
            (least - own.max.truncate()).max(own.min.truncate() - most).max_element() >= gap
        };
        !separates(self, other) && !separates(other, self)
    }

    /// The columns and rows of places for blocks that leave room for each other, and their pitch.
    pub fn slot_grid(&self) -> ([usize; 2], Vec2) {
        let [least, most] = SLOT_PITCH;
        let margin = match self.kind {
            Kind::Drawer => return ([3, 2], Vec2::splat(most)),
            Kind::Button => return ([0; 2], Vec2::ZERO),
            Kind::Bin => 0.042,
            Kind::Region => 0.03,
        };
        let span = (self.size.truncate() - 2.0 * margin).max(Vec2::ZERO);
        let gaps = (span / least + 0.001).floor();
        (
            gaps.to_array().map(|it| it as usize + 1),
            (span / gaps.max(Vec2::ONE)).min(Vec2::splat(most)),
        )
    }

    /// Those places that the hand can reach, in its own frame.
    pub fn slots(&self) -> Vec<Vec2> {
        let ([columns, rows], pitch) = self.slot_grid();
        let (centre, last) =
            (self.inside().centre().truncate(), vec2(columns as f32, rows as f32) - 1.0);
        let cells = (0..columns).flat_map(|x| (0..rows).map(move |y| vec2(x as f32, y as f32)));
        cells
            .map(|cell| centre + (cell - last / 2.0) * pitch)
            .filter(|&it| self.can_reach(it))
            .collect()
    }

    /// Whether the hand can reach a point inside it, once a drawer is open.
    pub fn can_reach(&self, local: Vec2) -> bool {
        let rest = if self.kind == Kind::Drawer { DRAWER_TRAVEL - self.drawer.travel } else { 0.0 };
        REACH.depth(self.to_table((local - Vec2::Y * rest).extend(0.0)).truncate()) > 0.01
    }

    /// Whether the hand can work it, over the whole of a drawer's travel.
    pub(crate) fn is_within_reach(&self) -> bool {
        let is_reached = |point: Vec3| REACH.depth(point.truncate()) > 0.01;
        let at = |travel| Self { drawer: Drawer { travel, speed: 0.0 }, ..*self }.contact_point();
        // A finger may close a drawer from in front of its handle.
        is_reached(at(0.0))
            && is_reached(at(DRAWER_TRAVEL + 0.04))
            && (self.kind == Kind::Button || !self.slots().is_empty())
    }
}
