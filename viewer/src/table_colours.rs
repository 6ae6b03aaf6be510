use valuespace::agent::Poke;
use valuespace::env::{Colour, TABLE_COLOUR};

use crate::player::Player;

const TABLE_COLOURS: [Colour; 5] =
    [[0.2, 0.42, 0.34], [0.86, 0.87, 0.9], [0.56, 0.24, 0.22], [0.22, 0.25, 0.33], TABLE_COLOUR];

pub(crate) fn recolour_table(player: &mut Player) {
    let present = TABLE_COLOURS.iter().position(|&it| it == player.now().scene.table_colour);
    let next = present.map_or(0, |index| (index + 1) % TABLE_COLOURS.len());
    player.poke(Poke::RecolourTable(TABLE_COLOURS[next]));
}
