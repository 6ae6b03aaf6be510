//! The entries of `furniture`.

use anyhow::{Context, Result, bail, ensure};
use rapier3d::glamx::{Vec2, Vec3};
use toml::de::DeValue;

use super::values::{Reader, Value, angle, name, number, numbers, word};
use crate::fixture::Fixture;
use crate::geometry::MAX_FURNITURE;
use crate::piece::{Kind, Piece};
use crate::words::look_up;

const KEYS: [&str; 6] = ["name", "kind", "position", "yaw", "size", "locked_by"];

impl Reader<'_> {
    /// `taken` has the names of the blocks and the objects.
    pub fn fixtures(&self, list: &Value, taken: &[&str]) -> Result<Vec<Fixture>> {
        let entries = self.list(Some(list), (MAX_FURNITURE, "the table has no room for more"))?;
        let (mut fixtures, mut locks) = (Vec::<Fixture>::new(), Vec::new());
        for entry in entries {
            let (fixture, lock) = self.fixture(entry)?;
            self.at(entry, |_| {
                let mut names =
                    fixtures.iter().map(|it| it.name.as_str()).chain(taken.iter().copied());
                ensure!(
                    names.all(|it| it != fixture.name),
                    "two things are named `{}`",
                    fixture.name
                );
                fixture.check_position(&fixtures)
            })?;
            fixtures.push(fixture);
            locks.push(lock);
        }
        let buttons = Vec::from_iter(
            (0..fixtures.len()).filter(|&it| fixtures[it].piece.kind == Kind::Button),
        );
        let names = Vec::from_iter(buttons.iter().map(|&it| fixtures[it].name.clone()));
        for (fixture, lock) in fixtures.iter_mut().zip(locks) {
            fixture.piece.locked_by = self.optional(lock, |value| {
                ensure!(fixture.piece.kind == Kind::Drawer, "only a drawer can be locked");
                ensure!(
                    !names.is_empty(),
                    "`locked_by` names a button, and the furniture has none"
                );
                Ok(buttons[look_up("button", word(value)?, &names)?])
            })?;
        }
        Ok(fixtures)
    }

    /// With its `locked_by`, which may name a later entry.
    fn fixture<'v, 'i>(&self, entry: &'v Value<'i>) -> Result<(Fixture, Option<&'v Value<'i>>)> {
        let incomplete = || {
            let example = "{ name = \"tub\", kind = \"bin\" }";
            self.locate(
                entry.span(),
                anyhow::anyhow!("a piece needs a `name` and a `kind`, as in {example}"),
            )
        };
        let table = entry.get_ref().as_table().ok_or_else(incomplete)?;
        let [label, kind, position, yaw, size, lock] = self.fields(table, KEYS)?;
        let (label, kind) = label.zip(kind).ok_or_else(incomplete)?;
        let read_kind =
            |it: &DeValue| Ok(Kind::ALL[look_up("kind", word(it)?, &Kind::ALL.map(Kind::name))?]);
        let mut fixture = Fixture::new(&self.at(label, name)?, self.at(kind, read_kind)?);
        let piece = &mut fixture.piece;
        piece.size = self.optional(size, |value| dimensions(value, piece))?.unwrap_or(piece.size);
        fixture.position = self.optional(position, |value| {
            numbers(value, -1.0..=1.0)
                .map(Vec2::from_array)
                .context("`position` is [x, y] in metres")
        })?;
        fixture.yaw = self.optional(yaw, angle)?;
        Ok((fixture, lock))
    }
}

fn dimensions(value: &DeValue, piece: &Piece) -> Result<Vec3> {
    let (sides, form) = match piece.kind {
        Kind::Bin => (
            0.08..=0.5,
            "[width, depth, height] inside: from 0.08 to 0.5 m across, so that the hand fits, and 0.02 to 0.08 m high, so that it clears the rim",
        ),
        Kind::Region => (0.04..=0.9, "[width, depth], each from 0.04 to 0.9 m"),
        kind => bail!("a {} comes in one size: leave out `size`", kind.name()),
    };
    let read = || {
        let Some(list) = value.as_array() else {
            return Ok(Vec2::splat(number(value, sides.clone())?).extend(piece.size.z));
        };
        let (across, height) = match (&list[..], piece.kind) {
            ([width, depth], _) => ([width, depth], piece.size.z),
            ([width, depth, height], Kind::Bin) => {
                ([width, depth], number(height.get_ref(), 0.02..=0.08)?)
            }
            _ => bail!("this list has {} numbers", list.len()),
        };
        let [width, depth] = across.map(|side| number(side.get_ref(), sides.clone()));
        Ok(Vec3::new(width?, depth?, height))
    };
    read().with_context(|| format!("a {}'s `size` is {form}", piece.kind.name()))
}
