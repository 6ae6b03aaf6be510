import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict

import gymnasium
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Path: TypeAlias = str | os.PathLike[str]
AnyEnv: TypeAlias = gymnasium.Env[Any, Any]
Progress: TypeAlias = Callable[[str, float], object]
"""Told the phase, and the share of it that is done."""


class Scene(TypedDict, total=False):
    """The keywords that choose a scene, with the meanings of the flags of `valuespace run`."""

    task: str | None
    blocks: int | None
    distractors: int | None
    scenario: Path | None
    goal: str | Sequence[str] | None
    shifts: Sequence[str]
    observe: str
