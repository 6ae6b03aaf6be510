"""Turns a Gymnasium env's observations and actions into flat numbers, and back."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from ._types import AnyEnv, Floats


class Flattener:
    def __init__(self, space: spaces.Space[Any]) -> None:
        flat = None
        with contextlib.suppress(NotImplementedError):
            flat = spaces.flatten_space(space)
        if not isinstance(flat, spaces.Box):
            raise TypeError(
                f"cannot flatten observations in {space} into numbers: "
                "wrap the env so that it leaves out text and graphs"
            )
        self._space, self.size = space, int(flat.low.size)
        self.bounds: list[list[float]] = np.stack([flat.low, flat.high], 1).astype(float).tolist()

    def __call__(self, observation: Any) -> Floats:
        return np.asarray(spaces.flatten(self._space, observation), dtype=np.float32)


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

    def describe(self) -> tuple[list[list[float]], bool, int, bool]:
        return self._flatten.bounds if self._flatten else [], *self._actions, self._is_graded

    def see(self, observation: Any) -> Floats:
        self.observation = observation
        return self._flatten(observation) if self._flatten else np.empty(0, np.float32)

    def reset(self, seed: int | None, grade: float) -> Floats:
        options = {"grade": grade} if self._is_graded else None
        return self.see(self.env.reset(seed=seed, options=options)[0])

    def step(self, action: Any) -> tuple[Floats, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.env.step(self._to_action(action))
        return self.see(observation), float(reward), bool(terminated), bool(truncated)
