"""Turns a Gymnasium env's observations and actions into flat numbers, and back.

Each mapping has a `record` that is saved with what was learned through it. The record makes the
same mapping later, or refuses a space that it does not suit.
"""

import contextlib
import functools
from typing import Any

import numpy as np
from gymnasium import spaces

from ._types import Floats
from .errors import MismatchError, TooLargeError

MAX_NUMBERS = 1_000_000


def outline(space: spaces.Space[Any]) -> Any:
    """All that decides which number goes where. Bounds do not."""
    if isinstance(space, spaces.Dict):
        return {str(key): outline(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple | spaces.OneOf):
        return [outline(part) for part in space.spaces]
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return f"array{space.shape}"
    if isinstance(space, spaces.Discrete):
        return f"{space.n} choices from {space.start}"
    if isinstance(space, spaces.MultiDiscrete):
        return f"{space.nvec.tolist()} choices from {space.start.tolist()}"
    return f"{type(space).__name__}({spaces.flatdim(space)})"


def _ordered(space: Any, order: Any) -> Any:
    """`space`, with the keys of each `Dict` in the order of an outline that it equals."""
    if isinstance(order, dict):
        keys = {str(key): key for key in space.spaces}
        return spaces.Dict([(keys[it], _ordered(space[keys[it]], order[it])) for it in order])
    if isinstance(order, list):
        return type(space)([_ordered(*pair) for pair in zip(space.spaces, order, strict=True)])
    return space


def ensure_same(kind: str, learned: Any, given: Any) -> None:
    if learned != given:
        raise MismatchError(
            f"it was trained for other spaces: {kind} of {learned!s:.300}, not {given!s:.300}"
        )


class Flattener:
    """Gives each number as its distance from an origin, so that 32 bits can hold a small change in
    a large one. Without a record, the origin is the first observation that it is shown."""

    def __init__(self, space: spaces.Space[Any], record: dict[str, Any] | None = None) -> None:
        flat = None
        with contextlib.suppress(NotImplementedError):
            flat = spaces.flatten_space(space)
        if not isinstance(flat, spaces.Box):
            raise TypeError(
                f"cannot flatten observations in {space} into numbers: "
                "wrap the env so that it leaves out text and graphs"
            )
        self.size = int(flat.low.size)
        if self.size > MAX_NUMBERS:
            raise TooLargeError(
                f"an observation has {self.size} numbers, and networks over more than "
                f"{MAX_NUMBERS} would not fit in memory: scale images down"
            )
        self._outline = outline(space) if record is None else record["outline"]
        self.check(space)
        self._space = _ordered(space, self._outline)
        self._origin = None if record is None else np.array(record["origin"], np.float64)

    @classmethod
    def plain(cls, space: spaces.Space[Any]) -> "Flattener":
        """For networks that were saved without a record, which take the numbers as they come."""
        flattener = cls(space)
        flattener._origin = np.zeros(flattener.size)
        return flattener

    def check(self, space: spaces.Space[Any]) -> None:
        ensure_same("observations", self._outline, outline(space))

    def record(self) -> dict[str, Any]:
        origin = np.zeros(self.size) if self._origin is None else self._origin
        return {"outline": self._outline, "origin": origin.tolist()}

    @functools.cached_property
    def bounds(self) -> Floats:
        """`[size, 2]`. Only their widths matter, so they are not moved to the origin."""
        flat: Any = spaces.flatten_space(self._space)
        with np.errstate(over="ignore"):
            return np.stack([flat.low, flat.high], 1).astype(np.float32)

    def __call__(self, observation: Any) -> Floats:
        flat = np.array(spaces.flatten(self._space, observation), np.float64)
        if flat.size != self.size:
            raise ValueError(f"expected an observation of {self.size} numbers, got {flat.size}")
        if self._origin is None:
            self._origin = np.nan_to_num(flat, posinf=0, neginf=0)
        return (flat - self._origin).astype(np.float32)


class Actions:
    """Maps a network's actions, which are choices from 0 or entries in [-1, 1], into a space.

    Each value of an integer `Box` gets an equal part of [-1, 1]. A policy that was saved without a
    record learned with its actions cut to whole numbers instead, and keeps that by `truncates`.
    """

    def __init__(self, space: spaces.Space[Any], *, truncates: bool = False) -> None:
        is_bounded = isinstance(space, spaces.Box) and space.is_bounded()
        if not (is_bounded or isinstance(space, spaces.Discrete)):
            raise ValueError(f"the trainer needs Discrete or bounded Box actions, not {space}")
        self._space: Any = space
        self.is_discrete, self.count = not is_bounded, spaces.flatdim(space)
        self._truncates = truncates
        if isinstance(space, spaces.Box):
            self._low, self._high = space.low.astype(np.float64), space.high.astype(np.float64)
            self._is_whole = space.dtype is not None and space.dtype.kind != "f"

    @classmethod
    def recorded(cls, space: spaces.Space[Any], record: dict[str, Any]) -> "Actions":
        actions = cls(space, truncates=record["truncates"])
        ensure_same("actions", record["space"], actions.record()["space"])
        return actions

    def record(self) -> dict[str, Any]:
        space = outline(self._space)
        if not self.is_discrete:
            kind = "whole numbers" if self._is_whole else "numbers"
            space = f"{kind} from {self._low.tolist()} to {self._high.tolist()}"
        return {"space": space, "truncates": self._truncates}

    def __call__(self, action: Any) -> Any:
        space = self._space
        if self.is_discrete:
            return int(space.start) + action
        share = (np.clip(action, -1, 1).reshape(space.shape).astype(np.float64) + 1) / 2
        is_binned = self._is_whole and not self._truncates
        end = np.nextafter(self._high + 1, -np.inf) if is_binned else self._high
        # As a weighted sum, since the widest ranges overflow.
        entries = np.clip((1 - share) * self._low + share * end, self._low, end)
        entries = np.floor(entries) if is_binned else entries
        return np.asarray(np.clip(entries.astype(space.dtype), space.low, space.high))
