"""Skills trained by sparse-reward PPO on your own env."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from . import _native
from ._adapters import Actions, Adapter, Flattener
from ._types import AnyEnv, Path, Progress


class Policy:
    """A trained policy: call it with an observation. Make one with `train_policy` or `load`."""

    def __init__(self, native: _native.TrainedSkill, env: AnyEnv) -> None:
        self._native = native
        self._flatten, self._actions = Flattener(env.observation_space), Actions(env.action_space)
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
        self._native.save(path)

    @classmethod
    def load(cls, path: Path, env: AnyEnv) -> "Policy":
        """`env` supplies the spaces, which must be those that it was trained with."""
        return cls(_native.TrainedSkill.load(path), env)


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
        copies = [stack.enter_context(make_env()) for _ in range(envs)]
        if len({id(env.unwrapped) for env in copies}) < envs:
            raise ValueError("make_env must return a new env on each call")
        flatten, actions = Flattener(copies[0].observation_space), Actions(copies[0].action_space)
        kind = (actions.is_discrete, actions.count)
        adapters = [Adapter(env, flatten, actions, kind, graded) for env in copies]
        trained = _native.TrainedSkill.train(adapters, steps, hidden, gamma, seed, progress)
        return Policy(trained, copies[0])
