"""The tabletop as Gymnasium envs. Make them with `gymnasium.make` and `gymnasium.make_vec`."""

from __future__ import annotations

import inspect
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from . import _native, pixels
from ._types import Floats, Path, Scene
from .agent import Agent

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _checked(options: dict[str, Any] | None, known: tuple[str, ...]) -> dict[str, Any]:
    if options and (unknown := [name for name in options if name not in known]):
        raise ValueError(f"this env's reset options are {list(known)}, not {unknown}")
    return options or {}


def _time_limit(own: int | None) -> int | None:
    """An env's `own` limit, or else the `max_episode_steps` of the `gymnasium.make` that is making it.

    `make` tells that only to a wrapper, which can shorten an episode but not lengthen it. So the
    argument, or the limit in the spec, is read from the call itself.
    """
    frame = inspect.currentframe()
    caller = frame and frame.f_back and frame.f_back.f_back
    if own is not None or caller is None or caller.f_code is not gymnasium.make.__code__:
        return own
    limit, spec = (caller.f_locals.get(name) for name in ("max_episode_steps", "env_spec"))
    return _given(getattr(spec, "max_episode_steps", None) if limit is None else limit)


def _given(max_episode_steps: int | None) -> int | None:
    """To Gymnasium, -1 means that none is given."""
    return None if max_episode_steps == -1 else max_episode_steps


class _Env(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    _reset_options: tuple[str, ...] = ()

    def __init__(
        self,
        blueprint: _native.Blueprint,
        render_mode: str | None,
        size: tuple[int, int],
        has_pixels: bool = False,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.render_mode, self._size, self._blueprint = render_mode, size, blueprint
        self._native = _native.Tabletop(blueprint, secrets.randbits(64))
        low, high = np.array(self._native.bounds(), np.float32).T
        self._has_pixels = has_pixels
        self.observation_space = pixels.space(low, high) if has_pixels else spaces.Box(low, high)

    @property
    def block_colours(self) -> list[list[float]]:
        """Red, green and blue from 0 to 1, for each block of the running episode."""
        return self._native.block_colours()

    @property
    def goal(self) -> list[str]:
        """The facts that the running episode asks for."""
        return self._native.goal()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        options = _checked(options, self._reset_options)
        super().reset(seed=seed)
        flat = self._native.reset(seed, options.get("grade", 1))
        return pixels.split(flat) if self._has_pixels else flat, {"is_success": False}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._native.step(action)
        return (pixels.split(step[0]), *step[1:]) if self._has_pixels else step

    def render(self) -> Any:
        return self._native.render(*self._size) if self.render_mode else None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Tabletop(state["_blueprint"], 0))
        self._native.restore(state["_native"])


class TabletopEnv(_Env):
    """The robot at motor level, with a reward of 1 for a task or for one `skill`."""

    def __init__(
        self,
        *,
        skill: str | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
        width: int = 480,
        height: int = 360,
        **scene: Unpack[Scene],
    ) -> None:
        if skill is not None and (scene.get("task") or scene.get("goal")):
            raise ValueError("give a task or a goal, or else a skill, but not both")
        scenario = _native.Scenario(**scene)
        blueprint = _native.Blueprint.motor(scenario, skill, _time_limit(max_steps))
        super().__init__(blueprint, render_mode, (width, height), scenario.has_pixels)
        self.action_space = spaces.Box(-1, 1, (self._native.action_count(),), np.float32)


class TabletopSkillsEnv(_Env):
    """The robot at skill level: it observes `Z`, and an action runs one of its `skills`."""

    # A frame stands for a whole run, and those last about two seconds.
    metadata = {**_Env.metadata, "render_fps": 0.5}  # noqa: RUF012

    def __init__(
        self,
        *,
        agent: Agent | Path | None = None,
        values: str = "outcome",
        max_runs: int | None = None,
        render_mode: str | None = None,
        width: int = 480,
        height: int = 360,
        **scene: Unpack[Scene],
    ) -> None:
        agent = agent if isinstance(agent, Agent) else Agent(agent)
        blueprint = _native.Blueprint.skills(
            _native.Scenario(**scene), agent._native, values, _time_limit(max_runs)
        )
        super().__init__(blueprint, render_mode, (width, height))
        self.skills = agent.skills(**scene)
        self.action_space = spaces.Discrete(len(self.skills))


class PracticeEnv(_Env):
    """One `skill` as `train` sees it: its own inputs, frame and reward, and graded starts."""

    _reset_options = ("grade",)

    def __init__(
        self,
        *,
        skill: str = "pick",
        max_steps: int | None = None,
        render_mode: str | None = None,
        width: int = 480,
        height: int = 360,
    ) -> None:
        blueprint = _native.Blueprint.practice(skill, _time_limit(max_steps))
        super().__init__(blueprint, render_mode, (width, height))
        self.action_space = spaces.Box(-1, 1, (self._native.action_count(),), np.float32)


class _VectorEnv(VectorEnv[Any, Any, Any]):
    metadata = {**_Env.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _single_type: type[TabletopEnv | TabletopSkillsEnv | PracticeEnv]
    _time_limit_keyword = "max_steps"
    # With `max_episode_steps`: the steps that each episode has left.
    _steps_left: NDArray[np.int64] | None = None

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if (limit := _given(max_episode_steps)) is not None:
            own = keywords.get(self._time_limit_keyword)
            keywords[self._time_limit_keyword] = limit if own is None else min(own, limit)
            self._max_episode_steps, self._steps_left = limit, np.full(num_envs, limit)
        single = self._single_type(**keywords)
        self.metadata = {**self.metadata, **single.metadata}
        self._recipe, self._size = (single._blueprint, num_envs, threads), single._size
        self._native = _native.Vector(*self._recipe, secrets.randbits(64))
        self._has_pixels = single._has_pixels
        self._observations: Floats | None = None
        self._everyone = np.ones(num_envs, np.bool_)
        self.num_envs, self.render_mode = num_envs, single.render_mode
        self.skills: list[str] = getattr(single, "skills", [])
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    @property
    def goal(self) -> tuple[list[str], ...]:
        """For each env, the facts that its running episode asks for."""
        return tuple(self._native.goals())

    @property
    def block_colours(self) -> tuple[list[list[float]], ...]:
        return tuple(self._native.block_colours())

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """For each env, its `goal`, `block_colours` or `skills`, as `SyncVectorEnv` gives them."""
        if name not in ("goal", "block_colours", "skills"):
            raise AttributeError(f"the envs have goal, block_colours and skills, not {name!r}")
        found = getattr(self, name)
        return found if name != "skills" else tuple(list(found) for _ in range(self.num_envs))

    call = get_attr

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """One seed gives env `i` the seed `seed + i`. A `reset_mask` picks the envs to reset."""
        count = self.num_envs
        options = _checked(options, ("reset_mask", *self._single_type._reset_options))
        mask = np.array(options.get("reset_mask", self._everyone), np.bool_)
        grades = np.broadcast_to(options.get("grade", 1.0), count)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + count)
        seeds = [None] * count if seed is None else list(seed)
        if len(seeds) != count or mask.shape != (count,):
            raise ValueError(f"seeds and a reset_mask need one entry for each of {count} envs")
        if self._observations is None and not mask.all():
            raise ValueError("the first reset must be of every env")
        fresh = self._native.reset(seeds, grades.tolist(), mask.tolist())
        if self._observations is None:
            self._observations = fresh
        self._observations[mask] = fresh
        if self._steps_left is not None:
            self._steps_left[mask] = self._max_episode_steps
        return self._shown(self._observations), {
            "is_success": np.zeros(count, np.bool_),
            "_is_success": mask,
        }

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._observations is None:
            raise ValueError("no episode is running: call reset before step")
        self._observations, rewards, terminated, truncated, successes = self._native.step(actions)
        if self._steps_left is not None:
            # Like `TimeLimit`, it truncates even an episode that ends on its last step.
            self._steps_left -= 1
            truncated |= self._steps_left == 0
            # The next step only resets.
            self._steps_left[terminated | truncated] = self._max_episode_steps + 1
        info = {"is_success": successes, "_is_success": self._everyone.copy()}
        return self._shown(self._observations), rewards, terminated, truncated, info

    def _shown(self, observations: Floats) -> Any:
        """A copy, which the caller may change."""
        return pixels.split(observations.copy()) if self._has_pixels else observations.copy()

    def render(self) -> Any:
        return tuple(self._native.render(*self._size)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        """Ends the worker threads."""
        self._native.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        blueprint, count, threads = state["_recipe"]
        vars(self).update(state, _native=_native.Vector(blueprint, count, threads, 0))
        self._native.restore(state["_native"])


class TabletopVectorEnv(_VectorEnv):
    _single_type = TabletopEnv


class TabletopSkillsVectorEnv(_VectorEnv):
    _single_type = TabletopSkillsEnv
    _time_limit_keyword = "max_runs"


class PracticeVectorEnv(_VectorEnv):
    _single_type = PracticeEnv
