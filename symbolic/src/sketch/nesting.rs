use std::cell::Cell;

use serde::{Deserialize, Deserializer};

/// Learned concepts are at most three deep.
const MAX_DEPTH: usize = 16;

/// Postcard has no limit on nesting, so a forged file could overflow the stack.
pub(super) fn nested<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        return Err(serde::de::Error::custom("a concept is nested too deeply"));
    }
    DEPTH.set(depth + 1);
    let inner = T::deserialize(from);
    DEPTH.set(depth);
    inner
}
