"""A value space over your own env and skills."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

import numpy as np

from . import _native
from ._pictures import AnyFlattener, flattener_for
from ._progress import Bars
from ._session import Domain, Session
from ._spaces import Flattener
from ._types import AnyEnv, Floats, Path, Progress
from ._workers import Workers
from .controller import Controller, _Link
from .errors import InvalidGoalError
from .skills import Object, Predicate, Skill

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Of the reset that shows where observations lie, before learning.
ORIGIN_SEED = 2**31


class Fitting(TypedDict, total=False):
    """The keywords of every call that learns."""

    updates: int
    """Of each network. The default is 2000."""
    seed: int
    progress: Progress | Literal[False] | None
    """A callback in place of the progress bar, or `False` for neither."""
    tensorboard: Path | None
    """A folder for TensorBoard's scalars."""


class Learning(Fitting, total=False):
    """The keywords of every call that runs skills to learn from."""

    runs: int
    """Skill runs in the env. The default is 2000."""
    processes: int
    """With more than one, each gets a copy of the env and the skills."""
    checkpoint: Path | None
    """A file that keeps the runs. The same call goes on from it."""


class ValueSpace:
    """Skills, their values, and a one-step model, a policy and rules over those values.

    A goal is one of these:

    - a formula over the skills that are to be done, or a list of formulas that must all hold;
    - `"reward"`: that the env ends the episode with a positive reward;
    - an example observation: every outcome that holds there;
    - a function of an episode's first observation and `info` that gives any of those.

    `objects` gives the objects in an observation, for skills that have `types`. If there is a
    `rest_action` that does nothing, every skill run ends with two steps of it.
    """

    def __init__(
        self,
        env: AnyEnv,
        skills: Sequence[Skill | Predicate],
        *,
        objects: Callable[..., Iterable[Object]] | None = None,
        rest_action: Any = None,
    ) -> None:
        self.env, self._objects = env, objects
        self._domain = Domain(skills, objects, rest_action)
        self._native = _native.ValueSpace(Session(self._domain, env, None))
        # How observations became the inputs of its networks, if it has any that read them.
        self._flatten: AnyFlattener | None = None
        # What a call that was stopped was learning with.
        self._unfinished: tuple[Any, AnyFlattener | None] = (None, None)

    @property
    def skills(self) -> tuple[Skill | Predicate, ...]:
        return self._domain.skills

    def learn(
        self, env: AnyEnv | None = None, *, state: str = "values", **settings: Unpack[Learning]
    ) -> ValueSpace:
        """Learns any missing values, then a model, a policy and rules, from random skill runs.

        `state="observation"` gives a baseline: a policy over raw observations, with no model.
        """
        is_raw = state.strip().lower() == "observation"
        if not is_raw and state.strip().lower() != "values":
            raise ValueError(f"unknown state {state!r}: use one of values, observation")
        if is_raw and self._objects is not None:
            raise ValueError("the baseline over raw observations takes no objects")
        return self._learn(state, env, self._domain, is_raw, settings)

    def learn_values(self, env: AnyEnv | None = None, **settings: Unpack[Learning]) -> ValueSpace:
        """Relearns the values, and discards the model, policy and rules that were fitted to the
        old ones."""
        return self._learn("learn_values", env, self._domain, False, settings)

    def refit(self, **settings: Unpack[Fitting]) -> ValueSpace:
        """Fits every network and the rules again, to the runs that it has. It makes no new ones."""
        _check_keywords(settings, Fitting)
        return self._learn("refit", None, self._domain, False, cast("Learning", settings))

    def extend(
        self, skill: Skill | Predicate, env: AnyEnv | None = None, **settings: Unpack[Learning]
    ) -> ValueSpace:
        """Adds a skill or a predicate. Where the old runs still serve, it makes a quarter of `runs`
        new ones, which favour that skill."""
        domain = Domain([*self.skills, skill], self._objects, self._domain.rest_action)
        return self._learn("extend", env, domain, False, settings)

    def _learn(
        self, scope: str, env: AnyEnv | None, domain: Domain, is_raw: bool, settings: Learning
    ) -> ValueSpace:
        _check_keywords(settings, Learning)
        env, checkpoint = self.env if env is None else env, settings.get("checkpoint")
        is_read = self._objects is None and (
            is_raw or any(it.value is None for it in domain.skills)
        )
        flatten = None if scope == "learn_values" else self._flatten
        if (call := (scope, env, domain.skills)) == self._unfinished[0]:
            flatten = self._unfinished[1]
        else:
            self._native.discard_unfinished()
        if checkpoint is not None and os.path.isfile(checkpoint) and os.path.getsize(checkpoint):
            flatten = _recorded(env, _native.ValueSpace.checkpoint_layout(checkpoint))
        elif flatten is None and is_read and scope != "refit":
            flatten = flattener_for(env.observation_space)
            flatten(env.reset(seed=ORIGIN_SEED)[0])
        session, self._unfinished = _session(domain, env, flatten), (call, flatten)
        budget = (
            settings.get("runs", 2000),
            settings.get("updates", 2000),
            settings.get("seed", 0),
        )
        files = (_layout(flatten), checkpoint, settings.get("tensorboard"))
        with ExitStack() as stack:
            workers, progress = None, settings.get("progress")
            if (processes := settings.get("processes", 1)) != 1:
                workers = stack.enter_context(closing(Workers(session, processes)))
            if progress is None:
                progress = stack.enter_context(closing(Bars()))
            watch = None if progress is False else progress
            self._native = self._native.trained(session, scope, budget, workers, watch, files)
        self._domain, self._unfinished = domain, (None, None)
        self._flatten = flatten if self._native.needs_observations() else None
        return self

    def report(self) -> _native.Report:
        """Each skill's success and calibration, the model's error, and what was not learned."""
        return self._native.report()

    def names(self, observation: Any, info: Any = None) -> list[str]:
        """The skills among the objects that are observed, such as `stack(red, blue)`."""
        return self._native.names(self._seeing(observation, info))

    def values(self, observation: Any, info: Any = None) -> Floats:
        """`Z`, in the order of the `names`."""
        return np.array(self._native.values(self._seeing(observation, info)), np.float32)

    def plan(
        self,
        observation: Any,
        goal: Any,
        *,
        planner: str = "mpc",
        seed: int = 0,
        partial: bool = False,
        info: Any = None,
    ) -> list[str] | None:
        """The skills that are predicted to reach the goal: none if it holds, and `None` if the
        planner sees no way. With `partial`, those that `run` would begin with, which may stop short.
        """
        goal = self._formulas(goal, observation, info)
        return self._native.plan(self._seeing(observation, info), goal, (planner, partial), seed)

    def controller(self, goal: Any, *, planner: str = "mpc", seed: int = 0) -> Controller:
        """For an env that you step yourself."""

        def begin(observation: Any, info: Any) -> _Link:
            formulas = self._formulas(goal, observation, info)
            seen = session, _ = self._seeing(observation, info, seed=seed)
            native = self._native.controller(seen, formulas, (planner, seed))
            return _Link(native, session.see, session.to_action)

        return Controller(begin)

    def run(
        self,
        goal: Any,
        *,
        env: AnyEnv | None = None,
        planner: str = "mpc",
        seed: int = 0,
        max_runs: int = 100,
        options: dict[str, Any] | None = None,
        video: Path | None = None,
    ) -> _native.Rollout:
        """Plays one episode from `env.reset(seed=seed, options=options)`.

        `video` names a GIF, of what `env.render()` gives beside the values.
        """
        env = self.env if env is None else env
        if self._flatten is not None:
            self._flatten.check(env.observation_space)
        # Many envs take only 32 bits.
        env_seed = seed if seed < 2**32 else seed % 2**32 | 2**31
        observation, info = env.reset(seed=env_seed, options=options)
        formulas = self._formulas(goal, observation, info, env)
        seen = session, _ = self._seeing(observation, info, env, seed)
        playing = self._native.play(seen, formulas, (planner, seed), max_runs)
        observations, actions = [copy.deepcopy(observation)], []
        with ExitStack() as stack:
            film = None
            if video is not None:
                fps, caption = env.metadata.get("render_fps") or 10, ", ".join(formulas)
                film = _native.Video(video, *playing.legend(), fps, caption)
                stack.enter_context(closing(film))
            while True:
                if film is not None:
                    values, plan = playing.moment()
                    film.add(_frame(env), values, plan[0] if plan else None, plan[1:])
                if not playing.step():
                    break
                observations.append(copy.deepcopy(session.observation))
                actions.append(copy.deepcopy(session.action))
            rollout = playing.finish(observations, actions, session.info)
            if film is not None:
                film.finish(f"{'Success' if rollout.success else 'Failure'}: {rollout.ending}")
        return rollout

    @property
    def theory(self) -> _native.Theory:
        """The rules that `planner="symbolic"` uses. Skills named like `stack(a, b)` share theirs,
        so a theory that was learned with few objects can be set on a space with many."""
        return self._native.theory()

    @theory.setter
    def theory(self, theory: _native.Theory) -> None:
        self._native.set_theory(theory)

    def problem(self, observation: Any, goal: Any, *, info: Any = None) -> _native.Problem:
        """What a `Theory` needs to know of a start and a goal."""
        goal = self._formulas(goal, observation, info)
        return self._native.problem(self._seeing(observation, info), goal)

    def save(self, path: Path) -> None:
        """Saves all that was learned. The skills' own code and weights are not included."""
        self._native.save(path, _layout(self._flatten))

    def load(self, path: Path) -> ValueSpace:
        """Takes what `save` wrote for the same skills in the same order."""
        native, flatten = self._native.loaded(path), None
        if native.needs_observations():
            flatten = _recorded(self.env, native.layout())
            if flatten is None and self._objects is None:
                flatten = Flattener.plain(self.env.observation_space)
        self._native, self._flatten = native, flatten
        return self

    def _seeing(
        self, observation: Any, info: Any, env: AnyEnv | None = None, seed: int | None = None
    ) -> tuple[Session, Floats]:
        session = _session(self._domain, self.env if env is None else env, self._flatten)
        session.begin_episode(seed)
        return session, session.see(observation, info)

    def _formulas(
        self, goal: Any, observation: Any, info: Any, env: AnyEnv | None = None
    ) -> list[str]:
        if callable(goal):
            goal = goal(observation, info)
        if goal is None:
            raise InvalidGoalError("the goal is None: give a formula or an example observation")
        if isinstance(goal, str):
            return [goal]
        if isinstance(goal, list | tuple | set) and all(isinstance(it, str) for it in goal):
            return list(goal)
        return self._native.goal_like(self._seeing(goal, info, env))


def _session(domain: Domain, env: AnyEnv, flatten: AnyFlattener | None) -> Session:
    if flatten is not None:
        flatten.check(env.observation_space)
    return Session(domain, env, flatten)


def _layout(flatten: AnyFlattener | None) -> str:
    return json.dumps({"observations": flatten and flatten.record()})


def _recorded(env: AnyEnv, layout: str | None) -> AnyFlattener | None:
    record = json.loads(layout or "{}").get("observations")
    return flattener_for(env.observation_space, record) if record else None


def _check_keywords(given: Iterable[str], known: type) -> None:
    for keyword in given:
        if keyword not in known.__annotations__:
            raise TypeError(f"unknown keyword {keyword!r}: use {', '.join(known.__annotations__)}")


def _frame(env: AnyEnv) -> Any:
    if (frame := env.render()) is None:
        raise ValueError('a video needs an env that was made with render_mode="rgb_array"')
    return frame
