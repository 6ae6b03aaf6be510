"""A value space over your own env and skills."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _native
from ._adapters import Adapter, Flattener
from ._types import AnyEnv, Floats, Path, Progress
from .policy import Policy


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
    """Skills, their values, and a one-step model and a policy over those values.

    A goal is the name of a skill that is to be done, a list of such names, or `"reward"`: that the
    env ends the episode with a positive reward. If there is a `rest_action` that does nothing,
    every skill run ends with two steps of it.
    """

    def __init__(self, env: AnyEnv, skills: Sequence[Skill], *, rest_action: Any = None) -> None:
        self.env, self.skills, self._rest_action = env, tuple(skills), rest_action
        # The native callbacks hold this list and not `self`, which would then never be freed.
        self._current: list[Adapter] = []
        described = [_describe(skill, self._current) for skill in self.skills]
        self._native = _native.ValueSpace(described, rest_action is not None)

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
        """Learns any missing values, then the model and the policy, each from random skill `runs`.

        `state="observation"` gives a baseline: a policy over raw observations, with no model.
        """
        adapter = self._adapt(env, seed, needs_numbers=state.strip().lower() != "values")
        self._native.learn(adapter, state, (runs, updates, seed), progress)
        return self

    def learn_values(
        self,
        env: AnyEnv | None = None,
        *,
        runs: int = 2000,
        updates: int = 2000,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> "ValueSpace":
        """Learns the values alone and afresh, for when they need another env or budget."""
        self._native.learn(self._adapt(env, seed), None, (runs, updates, seed), progress)
        return self

    def values(self, observation: Any) -> Floats:
        """`Z`, in the order of the skills."""
        return np.array(self._native.values(self._adapt().see(observation)), np.float32)

    def plan(
        self,
        observation: Any,
        goal: str | Sequence[str] = "reward",
        *,
        planner: str = "mpc",
        seed: int = 0,
    ) -> list[str] | None:
        """The skills ahead: none if the goal holds, and `None` if the planner sees no way."""
        return self._native.plan(self._adapt().see(observation), _names(goal), planner, seed)

    def run(
        self,
        goal: str | Sequence[str] = "reward",
        *,
        env: AnyEnv | None = None,
        planner: str = "mpc",
        seed: int = 0,
        max_runs: int = 100,
    ) -> _native.Rollout:
        """Plays one episode from `env.reset(seed=seed)`."""
        return self._native.run(self._adapt(env, seed), _names(goal), planner, seed, max_runs)

    def save(self, path: Path) -> None:
        """Saves all that was learned. The skills' own code and weights are not included."""
        self._native.save(path)

    def load(self, path: Path) -> "ValueSpace":
        """Takes what `save` wrote for the same skills in the same order."""
        self._native.load(path)
        return self

    def _adapt(
        self, env: AnyEnv | None = None, seed: int | None = None, needs_numbers: bool = False
    ) -> Adapter:
        env = self.env if env is None else env
        policies, rest_action, current = (
            [it.policy for it in self.skills],
            self._rest_action,
            self._current,
        )
        for policy in policies:
            if isinstance(policy, Policy) and seed is not None:
                policy.seed(seed)

        def act(skill: int) -> Any:
            return policies[skill](current[0].observation) if skill < len(policies) else rest_action

        needs_numbers |= self._native.needs_observations()
        flatten = Flattener(env.observation_space) if needs_numbers else None
        current[:] = [Adapter(env, flatten, act, (True, len(policies) + 1))]
        return current[0]


def _describe(
    skill: Skill, current: list[Adapter]
) -> tuple[str, Callable[[], float] | None, Callable[[], bool] | None, int]:
    value, success = skill.value, skill.success
    return (
        skill.name,
        None if value is None else lambda: float(value(current[0].observation)),
        None if success is None else lambda: bool(success(current[0].observation, current[0].env)),
        skill.max_steps,
    )


def _names(goal: str | Sequence[str]) -> list[str]:
    return [goal] if isinstance(goal, str) else list(goal)
