//! Reads snapshots, checkpoints and pickles that were stored before scenes had furniture.
//!
//! Their encoding has no field names, and scenes lie deep inside them. So a format says which
//! layout it is reading, and each field that has changed since asks.

use std::cell::Cell;

use serde::{Deserialize, Deserializer};

thread_local! {
    static IS_OLD: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read` on data that `is_before_furniture`, or is not.
pub fn reading<T>(is_before_furniture: bool, read: impl FnOnce() -> T) -> T {
    let outer = IS_OLD.replace(is_before_furniture);
    let value = read();
    IS_OLD.set(outer);
    value
}

/// For a field that old data lacks.
pub fn added<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    if IS_OLD.get() { Ok(T::default()) } else { T::deserialize(from) }
}

/// For a field that had another type.
pub(crate) fn changed<'de, D: Deserializer<'de>, Old: Deserialize<'de>, New: Deserialize<'de>>(
    from: D,
    convert: impl FnOnce(Old) -> New,
) -> Result<New, D::Error> {
    if IS_OLD.get() { Old::deserialize(from).map(convert) } else { New::deserialize(from) }
}
