"""The built-in agent's skills, as a `ValueSpace` takes them."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._types import Scene
from .skills import Object, Skill

if TYPE_CHECKING:
    from .agent import Agent

# In a motor-level observation: the entries of the robot and the drawer, and of each object.
SCENE_ENTRIES, OBJECT_ENTRIES = 14, 23
# Each skill ends its own runs well before this.
MAX_STEPS = 1000


class BuiltIn:
    def __init__(self, agent: "Agent", scene: Scene) -> None:
        self._arguments = agent, scene
        self._native = agent._native.as_skills(_native.Scenario(**scene))
        self._schemas, self._blocks = self._native.describe()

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
                types=("block",) * arity,
                max_steps=MAX_STEPS,
            )
            for schema, (name, arity) in enumerate(self._schemas)
        ]

    def objects(self, observation: Any) -> list[Object]:
        entries = np.asarray(observation)
        rows = entries[SCENE_ENTRIES:].reshape(-1, OBJECT_ENTRIES)
        others = [f"distractor {it}" for it in range(len(rows) - len(self._blocks))]
        return [
            *(
                Object(name, "block" if name in self._blocks else "distractor", row, row[:3])
                for name, row in zip([*self._blocks, *others], rows, strict=True)
            ),
            Object("the robot", "robot", entries[:SCENE_ENTRIES], entries[:3]),
        ]

    def _act(self, schema: int, observation: Any, *blocks: str) -> Any:
        return self._native.act(schema, observation, blocks)

    def _value(self, schema: int, observation: Any, *blocks: str) -> float:
        return self._native.value(schema, observation, blocks)

    def _start(self, schema: int, _: Any, *blocks: str) -> None:
        self._native.begin(schema, blocks)

    def _finished(self, observation: Any, *_: str) -> bool:
        return self._native.has_finished(observation)
