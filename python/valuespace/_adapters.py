"""A Gymnasium env as the native half steps it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._pictures import AnyFlattener
from ._types import AnyEnv, Floats


class Adapter:
    """An env as the native half steps it. It keeps the latest observation in its own form."""

    def __init__(
        self,
        env: AnyEnv,
        flatten: AnyFlattener | None,
        to_action: Callable[[Any], Any],
        actions: tuple[bool, int],
        is_graded: bool = False,
    ) -> None:
        self.env, self._flatten, self._to_action = env, flatten, to_action
        self._actions, self._is_graded = actions, is_graded
        self.observation: Any = None
        self.info: Any = {}

    def describe(self) -> tuple[Floats, bool, int, bool]:
        bounds = self._flatten.bounds if self._flatten else np.empty((0, 2), np.float32)
        return bounds, *self._actions, self._is_graded

    def see(self, observation: Any, info: Any = None) -> Floats:
        self.observation, self.info = observation, {} if info is None else info
        return self._flatten(observation) if self._flatten else np.empty(0, np.float32)

    def reset(self, seed: int | None, grade: float) -> Floats:
        options = {"grade": grade} if self._is_graded else None
        return self.see(*self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> tuple[Floats, float, bool, bool]:
        observation, reward, terminated, truncated, info = self.env.step(self._to_action(action))
        return self.see(observation, info), float(reward), bool(terminated), bool(truncated)
