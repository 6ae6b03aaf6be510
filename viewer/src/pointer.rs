//! The mouse over the scene: it pulls objects and drawers, presses buttons, and elsewhere moves the camera.

use bevy_egui::egui::{self, PointerButton, Pos2, Response, Ui};
use valuespace::agent::Poke;
use valuespace::dashboard::theme;
use valuespace::env::facts::is_gripped;
use valuespace::env::geometry::{CABINET, DRAWER_TRAVEL, REACH};
use valuespace::env::{Lens, Part, Scene, Touch, Vec2, Vec3, solids};

use crate::orbit::Orbit;
use crate::paint::colour;
use crate::player::Player;

/// Metres of lift for each point that the wheel scrolls.
const LIFT_RATE: f32 = 0.0004;

/// What the mouse has hold of.
#[derive(Clone, Copy, Debug)]
struct Grab {
    part: Part,
    /// The point that was clicked. The cursor moves on the level plane through it.
    anchor: Vec3,
    /// Where the object was to be carried at first, or where a drawer's handle was.
    start: Vec3,
}

#[derive(Default)]
pub(crate) struct Pointer {
    pub orbit: Orbit,
    grab: Option<Grab>,
}

impl Pointer {
    pub fn update(&mut self, ui: &Ui, response: &Response, player: &mut Player) {
        let corner = response.rect.min;
        let lens =
            self.orbit.camera().framing(&player.now().scene).lens(plain(response.rect.size()));
        let ray = |at: Pos2| lens.ray(plain(at - corner));
        let (origin, scroll) = ui.input(|it| (it.pointer.press_origin(), it.smooth_scroll_delta.y));
        let (scene, drag) = (player.scene(), plain(response.drag_delta()));
        if response.drag_started_by(PointerButton::Primary) {
            self.grab = origin.and_then(|at| Grab::along(&lens, ray(at), &scene));
        }
        self.grab.take_if(|grab| !response.dragged() || !grab.is_in(&scene));

        if let Some((grab, cursor)) = self.grab.as_mut().zip(response.interact_pointer_pos()) {
            grab.start.z = (grab.start.z + scroll * LIFT_RATE).clamp(0.02, REACH.max.z);
            let (touch, held) = grab.pull(&lens, ray(cursor), &player.now().scene);
            player.poke(Poke::Touch(touch));
            let (painter, ink) = (ui.painter_at(response.rect), colour(theme::BRIGHT));
            if let Some(held) = lens.pixel(held) {
                painter.line_segment([cursor, corner + egui::vec2(held.x, held.y)], (1.5, ink));
                painter.circle_filled(cursor, 3.0, ink);
            }
        } else if response.dragged_by(PointerButton::Primary) {
            self.orbit.turn(drag);
        } else if response.dragged() {
            self.orbit.pan(drag);
        } else if let Some(cursor) = response.hover_pos() {
            self.orbit.zoom(scroll);
            if Grab::along(&lens, ray(cursor), &scene).is_some() {
                ui.ctx().set_cursor_icon(egui::CursorIcon::Grab);
            }
        }
    }
}

impl Grab {
    /// The ray passes through the glass roof and the robot, which is often in the way.
    fn along(lens: &Lens, ray: Vec3, scene: &Scene) -> Option<Self> {
        let (distance, part) = (solids(scene).iter())
            .filter(|solid| !matches!(solid.part, Part::Roof | Part::Robot | Part::Gantry))
            .filter_map(|solid| Some((solid.hit(lens.eye, ray)?, solid.part)))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        let anchor = lens.eye + ray * distance;
        match part {
            Part::Drawer(piece) | Part::Button(piece) => {
                Some(Self { part, anchor, start: scene.furniture[piece].contact_point() })
            }
            Part::Object(index) => {
                // High enough to pass over the drawer's walls and the cabinet.
                let object = &scene.objects[index];
                let height = (CABINET[0].max.z + object.radius()).max(object.position.z + 0.01);
                Some(Self { part, anchor, start: object.position.with_z(height) })
            }
            _ => None,
        }
    }

    /// Another episode may have begun since it was taken hold of.
    fn is_in(&self, scene: &Scene) -> bool {
        solids(scene).iter().any(|solid| solid.part == self.part)
    }

    /// The pull towards the cursor's ray, and the point that it acts on.
    fn pull(&self, lens: &Lens, ray: Vec3, scene: &Scene) -> (Touch, Vec3) {
        // Above the horizon, the cursor counts as far away.
        let cursor = lens.eye + ray * (self.anchor.z - lens.eye.z) / ray.z.min(-0.01);
        let to = self.start + (cursor - self.anchor).with_z(0.0);
        let object = match self.part {
            Part::Object(object) => object,
            Part::Drawer(drawer) => {
                let piece = &scene.furniture[drawer];
                let travel =
                    piece.drawer.travel + (to - piece.contact_point()).dot(piece.outwards());
                let held = self.anchor + (piece.contact_point() - self.start).with_z(0.0);
                return (Touch::SlideDrawer { to: travel.clamp(0.0, DRAWER_TRAVEL), drawer }, held);
            }
            Part::Button(button) => return (Touch::Press { button }, self.anchor),
            _ => unreachable!("nothing else can be taken hold of"),
        };
        // The spring is too weak to pull anything from the fingers.
        let touch = if is_gripped(&scene.objects[object]) {
            Touch::PryFingers
        } else {
            Touch::Carry { object, to: to.clamp(REACH.min, REACH.max) }
        };
        (touch, scene.objects[object].position)
    }
}

fn plain(vector: egui::Vec2) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}
