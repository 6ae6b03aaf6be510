"""The tabletop as Gymnasium envs. Make them with `gymnasium.make` and `gymnasium.make_vec`."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from . import _native, pixels
from ._types import Floats, Path, Scene
from .agent import Agent

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Env(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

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
        if options:
            raise ValueError(f"this env takes no reset options, not {list(options)}")
        super().reset(seed=seed)
        flat = self._native.reset(seed)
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
        blueprint = _native.Blueprint.motor(scenario, skill, max_steps)
        super().__init__(blueprint, render_mode, (width, height), scenario.has_pixels)
        self.action_space = spaces.Box(-1, 1, (self._native.action_count(),), np.float32)


class TabletopSkillsEnv(_Env):
    """The robot at skill level: it observes `Z`, and an action runs one of its `skills`."""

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
            _native.Scenario(**scene), agent._native, values, max_runs
        )
        super().__init__(blueprint, render_mode, (width, height))
        self.skills = agent.skills(**scene)
        self.action_space = spaces.Discrete(len(self.skills))


class _VectorEnv(VectorEnv[Any, Any, Any]):
    metadata = {**_Env.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _single_type: type[TabletopEnv | TabletopSkillsEnv]
    _time_limit_keyword: str

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if max_episode_steps is not None:
            keywords[self._time_limit_keyword] = max_episode_steps
        single = self._single_type(**keywords)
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

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """One seed gives env `i` the seed `seed + i`. The only option is a `reset_mask`."""
        count, options = self.num_envs, dict(options or {})
        mask = np.array(options.pop("reset_mask", self._everyone), np.bool_)
        if options:
            raise ValueError(f"the only reset option is reset_mask, not {list(options)}")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + count)
        seeds = [None] * count if seed is None else list(seed)
        if len(seeds) != count or mask.shape != (count,):
            raise ValueError(f"seeds and a reset_mask need one entry for each of {count} envs")
        if self._observations is None and not mask.all():
            raise ValueError("the first reset must be of every env")
        fresh = self._native.reset(seeds, mask.tolist())
        observations = fresh if self._observations is None else self._observations.copy()
        observations[mask] = fresh
        self._observations = observations
        return self._shown(observations), {
            "is_success": np.zeros(count, np.bool_),
            "_is_success": mask,
        }

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._observations is None:
            raise ValueError("no episode is running: call reset before step")
        self._observations, rewards, terminated, truncated, successes = self._native.step(actions)
        info = {"is_success": successes, "_is_success": self._everyone.copy()}
        return self._shown(self._observations), rewards, terminated, truncated, info

    def _shown(self, observations: Floats) -> Any:
        return pixels.split(observations) if self._has_pixels else observations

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
    _time_limit_keyword = "max_steps"


class TabletopSkillsVectorEnv(_VectorEnv):
    _single_type = TabletopSkillsEnv
    _time_limit_keyword = "max_runs"
