"""A value space over your own env and skills."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _native
from ._adapters import Adapter
from ._spaces import Flattener
from ._types import AnyEnv, Floats, Path, Progress
from .policy import Policy

# Calls may nest or run on several threads, and each must see its own env.
_ADAPTER: ContextVar[Adapter] = ContextVar("adapter")


@dataclass(frozen=True)
class Skill:
    """A skill needs a `value`, a `success` check or both."""

    name: str
    policy: Callable[[Any], Any]
    """From an observation to an action."""
    _: KW_ONLY
    value: Callable[[Any], float] | None = None
    """From an observation to [0, 1]: "cannot" below 0.2, "done" from 0.75, and "can" between."""
    success: Callable[[Any, Any], bool] | None = None
    """From an observation and the env to whether the outcome holds. It is used to learn a value
    and to score an episode, and never to choose or stop a skill in `run`."""
    max_steps: int = 50


class ValueSpace:
    """Skills, their values, and a one-step model, a policy and rules over those values.

    A goal is the name of a skill that is to be done, a list of such names, or `"reward"`: that the
    env ends the episode with a positive reward. If there is a `rest_action` that does nothing,
    every skill run ends with two steps of it.
    """

    def __init__(self, env: AnyEnv, skills: Sequence[Skill], *, rest_action: Any = None) -> None:
        self.env, self.skills, self._rest_action = env, tuple(skills), rest_action
        described = [_describe(skill) for skill in self.skills]
        self._native = _native.ValueSpace(described, rest_action is not None)
        # How observations became the inputs of its networks, if it has any that read them.
        self._flatten: Flattener | None = None

    def learn(
        self,
        env: AnyEnv | None = None,
        *,
        runs: int = 2000,
        updates: int = 2000,
        state: str = "values",
        seed: int = 0,
        progress: Progress | None = None,
    ) -> "ValueSpace":
        """Learns any missing values, then a model, a policy and rules, from random skill `runs`.

        `state="observation"` gives a baseline: a policy over raw observations, with no model.
        """
        env, flatten = self.env if env is None else env, self._flatten
        is_raw = state.strip().lower() != "values"
        if flatten is None and (is_raw or self._native.needs_observations()):
            flatten = Flattener(env.observation_space)
        return self._learn(env, flatten, state, (runs, updates, seed), progress)

    def learn_values(
        self,
        env: AnyEnv | None = None,
        *,
        runs: int = 2000,
        updates: int = 2000,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> "ValueSpace":
        """Relearns the values, and discards the model, policy and rules that were fitted to the
        old ones."""
        env = self.env if env is None else env
        flatten = Flattener(env.observation_space)
        return self._learn(env, flatten, None, (runs, updates, seed), progress)

    def _learn(
        self,
        env: AnyEnv,
        flatten: Flattener | None,
        state: str | None,
        budget: tuple[int, int, int],
        progress: Progress | None,
    ) -> "ValueSpace":
        with self._using(env, budget[2], flatten) as adapter:
            self._native = self._native.learned(adapter, state, budget, progress)
        self._flatten = flatten if self._native.needs_observations() else None
        return self

    def values(self, observation: Any) -> Floats:
        """`Z`, in the order of the skills."""
        with self._using() as adapter:
            return np.array(self._native.values(adapter.see(observation)), np.float32)

    def plan(
        self,
        observation: Any,
        goal: str | Sequence[str],
        *,
        planner: str = "mpc",
        seed: int = 0,
        partial: bool = False,
    ) -> list[str] | None:
        """The skills that are predicted to reach the goal: none if it holds, and `None` if the
        planner sees no way. With `partial`, those that `run` would begin with, which may stop short.
        """
        with self._using() as adapter:
            seen = adapter.see(observation)
            return self._native.plan(seen, _names(goal), (planner, partial), seed)

    def run(
        self,
        goal: str | Sequence[str],
        *,
        env: AnyEnv | None = None,
        planner: str = "mpc",
        seed: int = 0,
        max_runs: int = 100,
    ) -> _native.Rollout:
        """Plays one episode from `env.reset(seed=seed)`."""
        with self._using(env, seed) as adapter:
            return self._native.run(adapter, _names(goal), planner, seed, max_runs)

    @property
    def theory(self) -> _native.Theory:
        """The rules that `planner="symbolic"` uses. Skills named like `stack(a, b)` share theirs,
        so a theory that was learned with few objects can be set on a space with many."""
        return self._native.theory()

    @theory.setter
    def theory(self, theory: _native.Theory) -> None:
        self._native = self._native.with_theory(theory)

    def problem(self, observation: Any, goal: str | Sequence[str]) -> _native.Problem:
        """What a `Theory` needs to know of a start and a goal."""
        with self._using() as adapter:
            return self._native.problem(adapter.see(observation), _names(goal))

    def save(self, path: Path) -> None:
        """Saves all that was learned. The skills' own code and weights are not included."""
        records = {"observations": self._flatten and self._flatten.record()}
        self._native.save(path, json.dumps(records))

    def load(self, path: Path) -> "ValueSpace":
        """Takes what `save` wrote for the same skills in the same order."""
        native, flatten = self._native.loaded(path), None
        if native.needs_observations():
            space, record = self.env.observation_space, json.loads(native.layout() or "{}")
            record = record.get("observations")
            flatten = Flattener(space, record) if record else Flattener.plain(space)
        self._native, self._flatten = native, flatten
        return self

    @contextmanager
    def _using(
        self, env: AnyEnv | None = None, seed: int | None = None, flatten: Flattener | None = None
    ) -> Iterator[Adapter]:
        """An adapter for one call, which the native half's callbacks read."""
        env, policies = self.env if env is None else env, [it.policy for it in self.skills]
        for policy in policies:
            if isinstance(policy, Policy) and seed is not None:
                policy.seed(seed)

        def act(skill: int) -> Any:
            if skill == len(policies):
                return self._rest_action
            return policies[skill](adapter.observation)

        flatten = flatten or self._flatten
        if flatten is not None:
            flatten.check(env.observation_space)
        adapter = Adapter(env, flatten, act, (True, len(policies) + 1))
        token = _ADAPTER.set(adapter)
        try:
            yield adapter
        finally:
            _ADAPTER.reset(token)


def _describe(
    skill: Skill,
) -> tuple[str, Callable[[], float] | None, Callable[[], bool] | None, int]:
    value, success, now = skill.value, skill.success, _ADAPTER.get
    return (
        skill.name,
        None if value is None else lambda: float(value(now().observation)),
        None if success is None else lambda: bool(success(now().observation, now().env)),
        skill.max_steps,
    )


def _names(goal: str | Sequence[str]) -> list[str]:
    return [goal] if isinstance(goal, str) else list(goal)
