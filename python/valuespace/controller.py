"""Observation in, action out: for running an agent on your own simulator or robot."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._types import Floats


class _Link(NamedTuple):
    """A native controller, and how observations and actions pass to and from it."""

    native: _native.Controller
    see: Callable[[Any, Any], Floats]
    to_action: Callable[[Any], Any]


class Controller:
    """Make one with `Agent.controller` or `ValueSpace.controller`.

    It serves one episode at a time. Show it every observation, and take every action that it gives.
    """

    def __init__(self, begin: Callable[[Any, Any], _Link]) -> None:
        self._begin = begin
        self._link: _Link | None = None
        self._seen = np.empty(0, np.float32)

    def reset(self) -> None:
        """Forgets the episode, so that the next observation begins another."""
        self._link = None

    def act(self, observation: Any, info: Any = None) -> Any:
        """The next action, or `None` once it has stopped. `info` is for skills that read it."""
        self._link = self._link or self._begin(observation, info)
        self._seen = self._link.see(observation, info)
        action = self._link.native.act(self._seen)
        return None if action is None else self._link.to_action(action)

    @property
    def names(self) -> list[str]:
        """The skill of each of `values`."""
        return self._begun.names

    @property
    def values(self) -> Floats:
        """`Z` at the last observation."""
        return np.array(self._begun.values(self._seen), np.float32)

    @property
    def plan(self) -> list[str]:
        """The running skill and those planned after it, or `[]` while none runs."""
        if self._link is None:
            return []
        names = self.names
        return [names[it] for it in self._link.native.plan()]

    @property
    def status(self) -> str:
        """`running`, `done` if the values say that the goal holds, or `no_plan`."""
        ending = self._link and self._link.native.ending()
        return ending[0] if ending else "running"

    @property
    def ending(self) -> str | None:
        """Why it stopped, in words."""
        ending = self._link and self._link.native.ending()
        return ending[1] if ending else None

    @property
    def _begun(self) -> _native.Controller:
        if self._link is None:
            raise ValueError("the controller has seen nothing yet: call act first")
        return self._link.native
