//! The keyboard, and the list of keys on screen.

use bevy_egui::egui::{InputState, Key};
use valuespace::agent::Poke;
use valuespace::env::robot::STILL;

use crate::controls::Restart;
use crate::player::{Player, SPEEDS};
use crate::table_colours::recolour_table;

pub(crate) const HELP: [&str; 3] = [
    "Space pause | , . step | - + speed | R restart | N next | O drop object | T table colour",
    "Gripper: W A S D move | Q E down, up | Z X turn | C V close, open | Shift slowly",
    "Click a bar: run it | Drag: block, drawer or view | Right-drag: pan | Wheel: zoom, lift",
];
/// For each entry of a command, the keys that lower and raise it.
const DRIVE: [[Key; 2]; 5] =
    [[Key::A, Key::D], [Key::S, Key::W], [Key::Q, Key::E], [Key::X, Key::Z], [Key::C, Key::V]];

pub(crate) fn handle(input: &InputState, player: &mut Player) -> Option<Restart> {
    if input.modifiers.command || input.modifiers.alt {
        return None;
    }
    let pressed = |key| input.key_pressed(key);
    let strength = if input.modifiers.shift { 0.15 } else { 0.6 };
    let push = |key| strength * f32::from(input.key_down(key) || pressed(key));
    let command = DRIVE.map(|[lower, raise]| push(raise) - push(lower));
    if command != STILL {
        player.drive(command);
    }
    if pressed(Key::Space) {
        player.set_playing(!player.is_playing());
    }
    if pressed(Key::Period) {
        player.step();
    }
    if pressed(Key::Comma) {
        player.seek(player.position().saturating_sub(1));
    }
    let faster = usize::from(pressed(Key::Plus) || pressed(Key::Equals));
    player.speed =
        (player.speed + faster).saturating_sub(pressed(Key::Minus).into()).min(SPEEDS.len() - 1);
    if pressed(Key::O) {
        player.poke(Poke::DropDistractor);
    }
    if pressed(Key::T) {
        recolour_table(player);
    }
    [(Key::R, Restart::Same), (Key::N, Restart::Next)]
        .into_iter()
        .find_map(|(key, restart)| pressed(key).then_some(restart))
}
