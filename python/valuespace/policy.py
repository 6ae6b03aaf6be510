"""Skills trained by sparse-reward PPO on your own env."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from . import _native
from ._adapters import Adapter
from ._spaces import Actions, Flattener
from ._types import AnyEnv, Path, Progress


class Policy:
    """A trained policy: call it with an observation. Make one with `train_policy` or `load`."""

    def __init__(self, native: _native.TrainedSkill, flatten: Flattener, actions: Actions) -> None:
        self._native, self._flatten, self._actions = native, flatten, actions
        spaces = (self._flatten.size, self._actions.is_discrete, self._actions.count)
        if native.describe() != spaces:
            raise ValueError(
                "the policy was trained for other spaces: "
                f"(inputs, discrete, actions) = {native.describe()}, not {spaces}"
            )

    def __call__(self, observation: Any, *, deterministic: bool = False) -> Any:
        """Discrete actions are drawn by their probabilities unless `deterministic`."""
        return self._actions(self._native.act(self._flatten(observation), deterministic))

    def critic(self, observation: Any) -> float:
        """The return that it expects, discounted per step."""
        return self._native.critic(self._flatten(observation))

    def seed(self, seed: int) -> None:
        """Restarts the draws of its discrete actions."""
        self._native.seed(seed)

    def save(self, path: Path) -> None:
        records = {"observations": self._flatten.record(), "actions": self._actions.record()}
        self._native.save(path, json.dumps(records))

    @classmethod
    def load(cls, path: Path, env: AnyEnv) -> "Policy":
        """`env` supplies the spaces, which must be those that it was trained with."""
        native = _native.TrainedSkill.load(path)
        if (layout := native.layout()) is None:
            actions = Actions(env.action_space, truncates=True)
            return cls(native, Flattener.plain(env.observation_space), actions)
        records = json.loads(layout)
        flatten = Flattener(env.observation_space, records["observations"])
        return cls(native, flatten, Actions.recorded(env.action_space, records["actions"]))


def train_policy(
    make_env: Callable[[], AnyEnv],
    *,
    steps: int = 200_000,
    envs: int = 32,
    hidden: Sequence[int] = (64, 64),
    gamma: float = 0.97,
    graded: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Policy:
    """Trains on an env that ends an episode with a reward of 1 when the skill is done.

    With `graded`, resets get `options={"grade": g}`, from 0 for "start almost done" to 1 for the
    full task, and a curriculum chooses `g`.
    """
    if not 1 <= envs <= 4096:
        raise ValueError(f"use 1 to 4096 envs, not {envs}")
    with ExitStack() as stack:
        first = stack.enter_context(make_env())
        flatten, actions = Flattener(first.observation_space), Actions(first.action_space)
        _native.TrainedSkill.check_size(flatten.size, envs, hidden)
        copies = [first, *(stack.enter_context(make_env()) for _ in range(envs - 1))]
        if len({id(env.unwrapped) for env in copies}) < envs:
            raise ValueError("make_env must return a new env on each call")
        for env in copies:
            flatten.check(env.observation_space)
            Actions.recorded(env.action_space, actions.record())
        kind = (actions.is_discrete, actions.count)
        adapters = [Adapter(env, flatten, actions, kind, graded) for env in copies]
        trained = _native.TrainedSkill.train(adapters, steps, hidden, gamma, seed, progress)
        return Policy(trained, flatten, actions)
