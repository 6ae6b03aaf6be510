"""Observations with pictures in them, made ready for a convolutional network."""

import functools
import operator
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from ._spaces import Flattener, ensure_same, outline
from ._types import Floats

# A smaller array is read as plain numbers, and a larger picture is scaled down.
SMALLEST_SIDE, LARGEST_SIDE = 16, 48
MOST_CHANNELS = 12


def _leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """In an order that does not depend on that of a `Dict`'s keys."""
    parts = getattr(space, "spaces", None)
    if parts is not None and not isinstance(space, spaces.OneOf):
        for key in sorted(parts, key=str) if isinstance(parts, dict) else range(len(parts)):
            yield from _leaves(parts[key], (*path, key))
    else:
        yield path, space


def _channels_last(picture: Any) -> Any:
    """`[rows, columns, channels]`, from a grey picture or one with its channels first."""
    if picture.ndim == 3 and picture.shape[0] < picture.shape[2]:
        return picture.transpose(1, 2, 0)
    return np.atleast_3d(picture)


def _is_picture(space: Any) -> bool:
    """A table of numbers has two axes too, so a grey picture must be of bytes."""
    if not isinstance(space, spaces.Box):
        return False
    if len(space.shape) != 3 and (len(space.shape) != 2 or space.dtype != np.uint8):
        return False
    *sides, channels = _channels_last(space.low).shape
    return bool(min(sides) >= SMALLEST_SIDE and channels <= MOST_CHANNELS)


def _resized(picture: Any, side: int) -> Any:
    """Each new pixel is the mean of the old ones that it covers."""
    for axis in (0, 1):
        starts = np.arange(side) * picture.shape[axis] // side
        counts = np.diff(starts, append=picture.shape[axis]).clip(1).astype(np.float32)
        sums = np.add.reduceat(picture, starts, axis, np.float32)
        picture = sums / counts.reshape(-1, *[1] * (2 - axis))
    return picture


class PictureFlattener:
    """Gives all pictures as the channels of one square, and after it every other number."""

    def __init__(self, space: spaces.Space[Any], record: dict[str, Any] | None = None) -> None:
        self._outline = outline(space) if record is None else record["outline"]
        self.check(space)
        leaves = dict(_leaves(space))
        self._pictures = [path for path, leaf in leaves.items() if _is_picture(leaf)]
        self._others = [path for path in leaves if path not in self._pictures]
        # A space cannot be empty, so the other numbers begin with a constant.
        others = spaces.Tuple([spaces.Discrete(1), *(leaves[it] for it in self._others)])
        self._flatten = Flattener(others, record and record["others"])
        boxes = [leaves[it] for it in self._pictures]
        shapes = np.array([_channels_last(box.low).shape for box in boxes])
        side = min(LARGEST_SIDE, -(-int(shapes[:, :2].max()) // 8) * 8)
        self.image = (side, int(shapes[:, 2].sum()))
        ranges = np.array([(box.low.min(), box.high.max()) for box in boxes], np.float32)
        pixels = np.tile(np.repeat(ranges, shapes[:, 2], 0), (side * side, 1))
        self.bounds: Floats = np.concatenate([pixels, self._flatten.bounds])

    def check(self, space: spaces.Space[Any]) -> None:
        ensure_same("observations", self._outline, outline(space))

    def record(self) -> dict[str, Any]:
        return {"outline": self._outline, "others": self._flatten.record()}

    def __call__(self, observation: Any) -> Floats:
        def at(path: tuple[Any, ...]) -> Any:
            return functools.reduce(operator.getitem, path, observation)

        pictures = [_channels_last(np.asarray(at(path))) for path in self._pictures]
        square = np.concatenate([_resized(it, self.image[0]) for it in pictures], 2)
        return np.concatenate([square.ravel(), self._flatten((0, *map(at, self._others)))])


AnyFlattener: TypeAlias = Flattener | PictureFlattener


def flattener_for(space: spaces.Space[Any], record: dict[str, Any] | None = None) -> AnyFlattener:
    """The one that made `record`, or else the one that suits `space`."""
    has_picture = any(_is_picture(leaf) for _, leaf in _leaves(space))
    is_picture = has_picture if record is None else "others" in record
    return PictureFlattener(space, record) if is_picture else Flattener(space, record)
