"""Pixel observations as Python sees them, and the agent's values on those."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from . import _native
from ._types import Floats

_VIEWS = dict(zip(("fixed", "wrist"), _native.IMAGE_SIDES, strict=True))


def space(low: Floats, high: Floats) -> spaces.Dict:
    """The space of what `split` makes of observations with these bounds."""
    readings = {"steps": slice(0, 1), "robot": slice(1, _native.READINGS)}
    parts: dict[str, spaces.Space[Any]] = {
        name: spaces.Box(low[part], high[part]) for name, part in readings.items()
    }
    parts |= {name: spaces.Box(0, 255, (side, side, 3), np.uint8) for name, side in _VIEWS.items()}
    return spaces.Dict(parts)


def split(flat: Floats) -> dict[str, Any]:
    """Names the parts of native observations `[..., entries]`."""
    start = _native.READINGS
    parts: dict[str, Any] = {"steps": flat[..., :1].copy(), "robot": flat[..., 1:start].copy()}
    for name, side in _VIEWS.items():
        end = start + 3 * side * side
        image, start = flat[..., start:end], end
        parts[name] = (255 * image + 0.5).astype(np.uint8).reshape(*flat.shape[:-1], side, side, 3)
    return parts


def joined(observation: Mapping[str, Any]) -> Floats:
    """The inverse of `split`, for one observation."""
    parts = [np.ravel(observation[name]) for name in ("steps", "robot")]
    for name, side in _VIEWS.items():
        image = np.asarray(observation[name])
        if image.shape != (side, side, 3) or image.dtype != np.uint8:
            got = f"{image.dtype} {image.shape}"
            raise ValueError(f"the {name} image must be uint8 ({side}, {side}, 3), not {got}")
        parts.append(image.ravel() / np.float32(255))
    return np.concatenate(parts, dtype=np.float32)


class Observer:
    """An agent's values on the observations of an env with `observe="pixels"`.

    It remembers what it has seen, so show it every step. It starts afresh when `steps` is 0.
    """

    def __init__(self, native: _native.Observer) -> None:
        self._native = native

    def values(self, observation: Mapping[str, Any]) -> Floats:
        """`Z`. Every value about a block that it has not found is 0."""
        return np.array(self._native.values(joined(observation)), np.float32)
