"""The tabletop's trained agent."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._built_in import BuiltIn
from ._progress import Bars
from ._types import Floats, Path, Progress, Scene
from .controller import Controller, _Link
from .pixels import Observer, joined
from .skills import Object, Skill

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Episode:
    success: bool
    skills: list[str]
    """The skills that ran, in order."""
    fewest_skills: int
    ending: str
    """Why the agent stopped, in words."""
    unchecked: list[str] = field(default_factory=list)
    """The goal's added skills that were scored by their values, for want of their functions."""


@dataclass(frozen=True)
class OwnSkill:
    """A skill that `Agent.add_skill` added, and how it did in single runs from new starts."""

    name: str
    types: list[str]
    motion: str
    """What it was found to need: "place", "hold", "drag", "push", "slide" or "reach"."""
    steps: int
    """Control steps of training."""
    runs: int
    successes: int


class Agent:
    """The agent in a folder that `train` made, or else the embedded one.

    Its methods take the scene keywords of the envs: `task`, `blocks`, `distractors`, `scenario`,
    `goal`, `shifts` and `observe`. Give those of the env that an observation came from.

    A folder cannot hold the functions of added skills. Give them by name as `outcomes`, so that
    `run` scores episodes by them.
    """

    def __init__(
        self, folder: Path | None = None, outcomes: Mapping[str, Callable[..., bool]] | None = None
    ) -> None:
        self.folder = None if folder is None else os.path.abspath(folder)
        self._outcomes = dict(outcomes or {})
        self._native = _native.Agent(self.folder, list(self._outcomes.items()))

    def __reduce__(self) -> tuple[type[Agent], tuple[Any, ...]]:
        return Agent, (self.folder, self._outcomes)

    @property
    def own_skills(self) -> list[OwnSkill]:
        return [OwnSkill(*skill) for skill in self._native.own_skills()]

    def add_skill(
        self,
        name: str,
        types: Sequence[str],
        outcome: Callable[..., bool],
        *,
        out: Path,
        seed: int = 0,
        effort: float = 1.0,
        scenario: Path | None = None,
        threads: int | None = None,
        progress: Progress | Literal[False] | None = None,
    ) -> Agent:
        """Learns a skill from its outcome alone, and gives this agent with it added, saved in `out`.

        `types` has "block", "drawer", "bin", "region" or "button" for each of up to two arguments.
        `outcome` is called with the `Scene` and then a `Block` or a `Piece` for each.
        """
        if not callable(outcome):
            raise TypeError(f"the outcome of {name!r} must be a function, not {outcome!r}")
        definition = (name, [types] if isinstance(types, str) else list(types), outcome)
        with closing(Bars()) as bars:
            settings, watch = (seed, effort, scenario), bars if progress is None else progress
            self._native.add_skill(definition, out, settings, threads, watch or None)
        return Agent(out, {**self._outcomes, name: outcome})

    def skills(self, **scene: Unpack[Scene]) -> list[str]:
        """The names of the axes of `Z`, which are also the skill-level env's actions."""
        return self._native.skills(self._scenario(scene))

    def values(
        self,
        observations: ArrayLike,
        *,
        values: str = "outcome",
        threads: int | None = None,
        **scene: Unpack[Scene],
    ) -> Floats:
        """Maps motor-level observations `[..., entries]` to `Z` `[..., skills]`."""
        scenario = self._of_state(scene)
        batch = np.atleast_1d(np.asarray(observations, np.float32))
        rows = batch.reshape(-1, batch.shape[-1])
        z = self._native.values(rows, scenario, values, threads)
        return z.reshape(*batch.shape[:-1], z.shape[-1])

    def plan(
        self,
        observation: ArrayLike,
        *,
        planner: str = "mpc",
        values: str = "outcome",
        seed: int = 0,
        partial: bool = False,
        **scene: Unpack[Scene],
    ) -> list[str] | None:
        """The skills that are predicted to reach `goal`: none if it holds, and `None` if it sees no
        way. With `partial`, those that `run` would begin with, which may stop short."""
        return self._native.plan(
            observation, self._of_state(scene), (planner, partial), values, seed
        )

    def observer(
        self,
        *,
        colours: Sequence[Sequence[float]] | None = None,
        values: str = "outcome",
        **scene: Unpack[Scene],
    ) -> Observer:
        """Its values from pixels. `colours` are the blocks', if they are not the scene's own."""
        return Observer(self._native.observer(self._scenario(scene), values, colours))

    def controller(
        self,
        *,
        planner: str = "mpc",
        values: str = "outcome",
        seed: int = 0,
        colours: Sequence[Sequence[float]] | None = None,
        **scene: Unpack[Scene],
    ) -> Controller:
        """For an env that you step yourself, with the observations and actions of `Tabletop-v0`.

        `colours` are the blocks' for `observe="pixels"`, if they are not the scene's own."""
        scenario, choices = self._scenario(scene), (planner, values, seed)

        def see(observation: Any, _: Any) -> Floats:
            return joined(observation) if scenario.has_pixels else np.array(observation, np.float32)

        def begin(*_: Any) -> _Link:
            return _Link(self._native.controller(scenario, choices, colours), see, np.asarray)

        # So that a mistake shows here, and not at the first observation.
        begin()
        return Controller(begin)

    def as_skills(self, **scene: Unpack[Scene]) -> list[Skill]:
        """Its skills with their values, for a `ValueSpace` that is also given its `objects`."""
        self._of_state(scene)
        return BuiltIn(self, scene).skills()

    def objects(self, **scene: Unpack[Scene]) -> Callable[[Any], list[Object]]:
        """A function from a motor-level observation to the things in it, and the robot."""
        self._of_state(scene)
        return BuiltIn(self, scene).objects

    def theory(self, *, values: str = "outcome", **scene: Unpack[Scene]) -> _native.Theory:
        """Its rules and any sketch for such a scene, as `valuespace rules` prints them."""
        return self._native.theory(self._scenario(scene), values)

    def problem(
        self, observation: ArrayLike, *, values: str = "outcome", **scene: Unpack[Scene]
    ) -> _native.Problem:
        """What its `theory` needs to know of a start and a goal."""
        return self._native.problem(observation, self._of_state(scene), values)

    def run(
        self,
        *,
        episodes: int = 1,
        planner: str = "mpc",
        values: str = "outcome",
        disturb: bool = False,
        seed: int = 0,
        threads: int | None = None,
        **scene: Unpack[Scene],
    ) -> list[Episode]:
        """Plays the same episodes as `valuespace run`."""
        choices = (planner, values, disturb, seed)
        played = self._native.run(self._scenario(scene), choices, episodes, threads)
        return [Episode(*episode) for episode in played]

    def export_transitions(
        self,
        path: Path,
        *,
        episodes: int = 100,
        runs: int = 14,
        values: str = "outcome",
        seed: int = 0,
        threads: int | None = None,
        **scene: Unpack[Scene],
    ) -> None:
        """Writes an npz file of up to `runs` random skills that read "can", in each episode."""
        if episodes < 1 or not 1 <= runs <= 10_000:
            raise ValueError(f"use at least 1 episode of 1 to 10000 runs, not {episodes} of {runs}")
        scenario, archive = self._scenario(scene), io.BytesIO()
        path = os.fspath(path).removesuffix(".npz") + ".npz"
        _native.check_transitions_path(path)
        walks = self._native.explore(scenario, values, (episodes, runs), seed, threads)
        np.savez_compressed(
            archive,
            format_version=1,
            names=self._native.skills(scenario),
            episode=np.repeat(np.arange(episodes), [len(skills) for _, skills in walks]),
            before=np.concatenate([z[:-1] for z, _ in walks]),
            skill=np.array([skill for _, skills in walks for skill in skills], np.int64),
            after=np.concatenate([z[1:] for z, _ in walks]),
        )
        _native.write_transitions(path, archive.getvalue())

    def _scenario(self, scene: Scene) -> _native.Scenario:
        return _native.Scenario(self._native.outcomes(), **scene)

    def _of_state(self, scene: Scene) -> _native.Scenario:
        scenario = self._scenario(scene)
        if scenario.has_pixels:
            raise ValueError("values from pixels need a memory of the episode: use Agent.observer")
        return scenario


def train(
    out: Path,
    *,
    seed: int = 0,
    effort: float = 1.0,
    scenario: Path | None = None,
    pixels_for: Agent | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Agent:
    """Trains an agent as `valuespace train` does. Calling it again continues a stopped run.

    With `pixels_for`, it only teaches that agent to see.
    """
    pupil = None if pixels_for is None else pixels_for._native
    _native.Agent.train(out, (seed, effort), scenario, pupil, threads, progress)
    return Agent(out)
