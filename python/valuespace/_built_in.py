"""The built-in agent's skills, as a `ValueSpace` takes them."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ._types import Scene
from .skills import Object, Skill

if TYPE_CHECKING:
    from .agent import Agent

# Each skill ends its own runs well before this.
MAX_STEPS = 1000


class BuiltIn:
    def __init__(self, agent: "Agent", scene: Scene) -> None:
        self._arguments = agent, scene
        self._native = agent._native.as_skills(agent._scenario(scene))

    def __reduce__(self) -> tuple[Any, ...]:
        return BuiltIn, self._arguments

    def skills(self) -> list[Skill]:
        return [
            Skill(
                name,
                partial(self._act, schema),
                value=partial(self._value, schema),
                start=partial(self._start, schema),
                finished=self._finished,
                types=tuple(types),
                max_steps=MAX_STEPS,
            )
            for schema, name, types, is_runnable in self._native.schemas()
            if is_runnable
        ]

    def objects(self, observation: Any) -> list[Object]:
        things = self._native.objects(observation)
        return [Object(name, kind, np.array(row), np.array(at)) for name, kind, row, at in things]

    def _act(self, schema: int, observation: Any, *blocks: str) -> Any:
        return self._native.act(schema, observation, blocks)

    def _value(self, schema: int, observation: Any, *blocks: str) -> float:
        return self._native.value(schema, observation, blocks)

    def _start(self, schema: int, _: Any, *blocks: str) -> None:
        self._native.begin(schema, blocks)

    def _finished(self, observation: Any, *_: str) -> bool:
        return self._native.has_finished(observation)
