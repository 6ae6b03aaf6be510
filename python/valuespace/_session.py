"""A user's env, skills and objects, as the native half calls them during one call of ours."""

import contextlib
import inspect
import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._adapters import Adapter
from ._pictures import AnyFlattener, PictureFlattener
from ._types import AnyEnv, Floats
from .policy import Policy
from .skills import Object, Predicate, Skill

# What a schema says that it has, in order.
PARTS = ("value", "holds", "finished")
# Larger observations are not kept for skills that may be added later.
MOST_RECORDED_NUMBERS = 10_000


class Callback:
    """A user's function, which gets `info` if it names that after its `leading` parameters."""

    def __init__(self, function: Callable[..., Any], leading: int) -> None:
        self.function, self.takes_info = function, False
        # Some built-in functions have no signature.
        with contextlib.suppress(ValueError):
            for place, it in enumerate(inspect.signature(function).parameters.values()):
                is_free = place >= leading or it.kind is it.KEYWORD_ONLY
                if it.name == "info" and is_free and (it.default is it.empty or it.default is None):
                    self.takes_info = True

    def __call__(self, info: Any, *arguments: Any) -> Any:
        return (
            self.function(*arguments, info=info) if self.takes_info else self.function(*arguments)
        )


class Domain:
    """All that stays the same from one call to the next."""

    def __init__(
        self,
        skills: Iterable[Skill | Predicate],
        objects: Callable[..., Iterable[Object]] | None,
        rest_action: Any,
    ) -> None:
        self.skills, self.rest_action = tuple(skills), rest_action
        self.objects = None if objects is None else Callback(objects, 1)
        self.callbacks = [self._callbacks(skill) for skill in self.skills]
        self.schemas = [
            (it.name, list(it.types), getattr(it, "max_steps", 0), *(part in has for part in PARTS))
            for it, has in zip(self.skills, self.callbacks, strict=True)
        ]

    def _callbacks(self, skill: Skill | Predicate) -> dict[str, Callback]:
        name, types = skill.name, skill.types
        if isinstance(types, str):
            raise TypeError(f"the types of `{name}` must be a list, such as [{types!r}]")
        if types and self.objects is None:
            raise ValueError(f"`{name}` takes objects, so the space needs `objects=`")
        if isinstance(skill, Predicate):
            parts = {"holds": skill.holds}
        elif skill.max_steps < 1:
            raise ValueError(f"`{name}` needs at least one step")
        else:
            parts = {"holds": skill.success} | {
                part: getattr(skill, part) for part in ("policy", "start", "finished")
            }
        return {
            part: Callback(function, 1 + (part == "holds") + len(types))
            for part, function in (parts | {"value": skill.value}).items()
            if function is not None
        }


class Session(Adapter):
    """It keeps the latest observation and `info` in their own form, which is what skills read."""

    def __init__(self, domain: Domain, env: AnyEnv, flatten: AnyFlattener | None) -> None:
        super().__init__(env, flatten, self.to_action, (True, 2))
        self._domain, self._callbacks = domain, domain.callbacks
        self._image = flatten.image if isinstance(flatten, PictureFlattener) else None
        self._names: list[str] = []
        self._chosen: Any = None
        self.action: Any = None

    def describe_domain(self) -> tuple[Any, bool, tuple[int, int] | None]:
        return self._domain.schemas, self._domain.rest_action is not None, self._image

    def to_action(self, is_rest: int) -> Any:
        self.action = self._domain.rest_action if is_rest else self._chosen
        return self.action

    def begin_episode(self, seed: int | None) -> None:
        self._names = []
        for skill in self._domain.skills:
            if isinstance(skill, Skill) and isinstance(skill.policy, Policy) and seed is not None:
                skill.policy.seed(seed)

    def reset(self, seed: int | None, grade: float) -> Floats:
        self.begin_episode(seed)
        return super().reset(seed, grade)

    def objects(self) -> list[tuple[str, str, list[float], list[float]]]:
        if self._domain.objects is None:
            return []
        objects = [Object(*it) for it in self._domain.objects(self.info, self.observation)]
        names = [it.name for it in objects]
        self._names = self._names or names
        if names != self._names:
            places = {name: place for place, name in enumerate(self._names)}
            objects.sort(key=lambda it: places.get(it.name, -1))
        return [
            (*it[:2], np.ravel(it.features).tolist(), np.ravel(it.position).tolist())
            for it in objects
        ]

    def _call(self, part: str, schema: int, objects: Sequence[int], *more: Any) -> Any:
        names = [self._names[it] for it in objects]
        return self._callbacks[schema][part](self.info, self.observation, *more, *names)

    def begin(self, schema: int, objects: Sequence[int]) -> None:
        if "start" in self._callbacks[schema]:
            self._call("start", schema, objects)

    def act(self, schema: int, objects: Sequence[int]) -> None:
        self._chosen = self._call("policy", schema, objects)

    def has_finished(self, schema: int, objects: Sequence[int]) -> bool:
        return bool(self._call("finished", schema, objects))

    def value(self, schema: int, objects: Sequence[int]) -> float:
        return float(self._call("value", schema, objects))

    def holds(self, schema: int, objects: Sequence[int]) -> bool:
        return bool(self._call("holds", schema, objects, self.env))

    def record(self) -> bytes:
        """The observation as JSON, or nothing if it is large or not in the env's space."""
        with contextlib.suppress(Exception):
            space = self.env.observation_space
            if _size(space) <= MOST_RECORDED_NUMBERS:
                return json.dumps(space.to_jsonable([self.observation])).encode()
        return b""

    def recall(self, record: bytes) -> Floats | None:
        """No `info` is kept, so there is no going back for a value that reads it."""
        readers = [self._domain.objects, self._callbacks[-1].get("value")]
        if not record or any(it is not None and it.takes_info for it in readers):
            return None
        self._names = []
        return self.see(self.env.observation_space.from_jsonable(json.loads(record))[0])


def _size(space: Any) -> int:
    parts = getattr(space, "spaces", None)
    if parts is None:
        return math.prod(space.shape or ())
    return sum(map(_size, parts.values() if isinstance(parts, dict) else parts))
