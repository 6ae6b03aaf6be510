//! The entries of `blocks` and `objects`.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use rapier3d::glamx::{Vec2, Vec3};
use toml::de::DeValue;

use super::values::{Reader, Value, angle, colour, name, number, numbers, word};
use crate::appearance::Colour;
use crate::geometry::REACH;
use crate::item::{Item, PALETTE};
use crate::scene::Shape;
use crate::words::look_up;

const ITEM_KEYS: [&str; 8] =
    ["name", "shape", "size", "mass", "friction", "colour", "position", "yaw"];
const SHAPES: [(&str, Shape); 3] =
    [("box", Shape::Box), ("cylinder", Shape::Cylinder), ("ball", Shape::Ball)];
const GREY: Colour = [0.5; 3];

/// What an object may be like, and why.
struct Limits {
    size: (RangeInclusive<f32>, &'static str),
    mass: (RangeInclusive<f32>, &'static str),
}

const BLOCK_LIMITS: Limits = Limits {
    size: (0.02..=0.05, "a block must fit between the fingers and below the drawer's rim"),
    mass: (0.05..=0.5, "a block must be light enough to hold, and heavy enough to simulate"),
};
const OBJECT_LIMITS: Limits = Limits {
    size: (0.015..=0.2, "an object must fit the work area, and be large enough to simulate"),
    mass: (0.05..=20.0, "contacts between more unequal masses are unstable"),
};

impl Reader<'_> {
    /// A colour's name alone, or a table of [`ITEM_KEYS`].
    pub fn item(&self, value: &Value, is_block: bool) -> Result<Item> {
        let Some(table) = value.get_ref().as_table() else {
            return self.at(value, |value| {
                let name = name(value)?;
                let hint = || format!("for a name that is no colour, write {{ name = {name:?} }}");
                Ok(Item::block(&name, colour(value).map_err(|it| anyhow!("{it}; {}", hint()))?))
            });
        };
        let [item_name, shape, size, mass, friction, item_colour, position, yaw] =
            self.fields(table, ITEM_KEYS)?;
        let limits = if is_block { BLOCK_LIMITS } else { OBJECT_LIMITS };
        // Only a block's name has to fit inside a fact.
        let read_name = |value: &DeValue| {
            if is_block { name(value) } else { Ok(word(value)?.trim().to_lowercase()) }
        };
        let label = self.optional(item_name, read_name)?.unwrap_or_default();
        let named_colour =
            PALETTE.iter().find(|(known, _)| *known == label).map_or(GREY, |&(_, colour)| colour);
        let mut item =
            Item::block(&label, self.optional(item_colour, colour)?.unwrap_or(named_colour));
        let object = &mut item.object;
        let read_shape = |value: &DeValue| {
            Ok(SHAPES[look_up("shape", word(value)?, &SHAPES.map(|(name, _)| name))?].1)
        };
        object.shape = self.optional(shape, read_shape)?.unwrap_or(object.shape);
        object.size = self
            .optional(size, |value| dimensions(value, object.shape, limits.size))?
            .unwrap_or(object.size);
        object.mass = self
            .optional(mass, |value| {
                let (range, reason) = limits.mass;
                number(value, range)
                    .with_context(|| format!("`mass` is in kilograms, and {reason}"))
            })?
            .unwrap_or(object.mass);
        object.friction = self
            .optional(friction, |value| {
                number(value, 0.1..=2.0).context("`friction` is a coefficient, from ice to rubber")
            })?
            .unwrap_or(object.friction);
        item.position =
            self.optional(position, |value| spot(value).context("`position` is [x, y] in metres"))?;
        item.yaw = self.optional(yaw, angle)?;
        Ok(item)
    }
}

fn spot(value: &DeValue) -> Result<Vec2> {
    let spot = Vec2::from_array(numbers(value, -10.0..=10.0)?);
    ensure!(
        REACH.depth(spot) >= 0.0,
        "it must be within reach, from {} to {}",
        REACH.min.truncate(),
        REACH.max.truncate()
    );
    Ok(spot)
}

fn dimensions(
    value: &DeValue,
    shape: Shape,
    (range, reason): (RangeInclusive<f32>, &str),
) -> Result<Vec3> {
    let size = if value.is_array() {
        numbers(value, range).map(Vec3::from_array)
    } else {
        number(value, range).map(Vec3::splat)
    };
    let size = size.with_context(|| {
        format!("`size` is one length or [width, depth, height] in metres, and {reason}")
    })?;
    ensure!(
        shape == Shape::Box || size.x == size.y,
        "a round shape's width and depth must be equal"
    );
    ensure!(shape != Shape::Ball || size.x == size.z, "a ball's three sizes must be equal");
    Ok(size)
}

pub fn check_newcomer(item: &Item, earlier: &[Item], is_block: bool) -> Result<()> {
    ensure!(!is_block || !item.name.is_empty(), "a block needs a `name`");
    ensure!(
        !is_block || earlier.iter().all(|other| other.name != item.name),
        "there are two blocks named `{}`",
        item.name
    );
    Ok(())
}
