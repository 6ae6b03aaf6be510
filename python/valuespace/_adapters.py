"""Turns a Gymnasium env's observations and actions into flat numbers, and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from ._types import AnyEnv, Floats

# A bound beyond this stands for "unbounded", and says nothing about an entry's size.
_LARGEST_BOUND = 1e4


class Flattener:
    """Flattens observations, and divides each entry by its bound so that none dwarfs the rest."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        try:
            flat = spaces.flatten_space(space)
        except NotImplementedError:
            flat = space
        if not isinstance(flat, spaces.Box):
            raise ValueError(
                f"cannot flatten observations in {space} into numbers: "
                "wrap the env so that it leaves out text and graphs"
            )
        bound = np.maximum(np.abs(flat.low.astype(float)), np.abs(flat.high.astype(float)))
        usable = (bound > 0) & (bound < _LARGEST_BOUND)
        self._space, self._bound = space, np.where(usable, bound, 1).astype(np.float32)
        self.size: int = self._bound.size

    def __call__(self, observation: Any) -> Floats:
        flat = np.asarray(spaces.flatten(self._space, observation), dtype=np.float32)
        if flat.shape != self._bound.shape:
            raise ValueError(f"expected an observation of {self.size} numbers, got {flat.size}")
        return flat / self._bound


class Actions:
    """Maps a network's actions, which are choices from 0 or entries in [-1, 1], into a space."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        is_bounded = isinstance(space, spaces.Box) and space.is_bounded()
        if not (is_bounded or isinstance(space, spaces.Discrete)):
            raise ValueError(f"the trainer needs Discrete or bounded Box actions, not {space}")
        self._space: Any = space
        self.is_discrete, self.count = not is_bounded, spaces.flatdim(space)

    def __call__(self, action: Any) -> Any:
        space = self._space
        if self.is_discrete:
            return int(space.start) + action
        share = (np.clip(action, -1, 1).reshape(space.shape) + 1) / 2
        return (space.low + share * (space.high - space.low)).astype(space.dtype)


class Adapter:
    """An env as the native half steps it. It keeps the latest observation in its own form."""

    def __init__(
        self,
        env: AnyEnv,
        flatten: Flattener | None,
        to_action: Callable[[Any], Any],
        actions: tuple[bool, int],
        is_graded: bool = False,
    ) -> None:
        self.env, self._flatten, self._to_action = env, flatten, to_action
        self._actions, self._is_graded = actions, is_graded
        self.observation: Any = None

    def describe(self) -> tuple[int, bool, int, bool]:
        return self._flatten.size if self._flatten else 0, *self._actions, self._is_graded

    def see(self, observation: Any) -> Floats:
        self.observation = observation
        return self._flatten(observation) if self._flatten else np.empty(0, np.float32)

    def reset(self, seed: int | None, grade: float) -> Floats:
        options = {"grade": grade} if self._is_graded else None
        return self.see(self.env.reset(seed=seed, options=options)[0])

    def step(self, action: Any) -> tuple[Floats, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.env.step(self._to_action(action))
        return self.see(observation), float(reward), bool(terminated), bool(truncated)
