"""What you describe your own domain with."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Skill:
    """A skill needs a `value`, a `success` check or both.

    Each function is called with the observation, then (for `success`) the env, then the name of
    one object for each of `types`. One that has a parameter called `info` also gets the `info` of
    the env's last step.
    """

    name: str
    policy: Callable[..., Any]
    """Gives an action."""
    _: KW_ONLY
    value: Callable[..., float] | None = None
    """From 0 to 1: "cannot" below 0.2, "done" from 0.75, and "can" between."""
    success: Callable[..., bool] | None = None
    """Whether the outcome holds. It is used to learn a value and to score an episode, and never to
    choose or stop a skill in `run`."""
    max_steps: int = 50
    types: Sequence[str] = ()
    """The kind of object that each argument takes, for up to two."""
    start: Callable[..., object] | None = None
    """Called once as a run starts."""
    finished: Callable[..., bool] | None = None
    """Asked before each step. With it, the skill ends its own runs and its value does not."""


@dataclass(frozen=True)
class Predicate:
    """A fact that goals can name and planners can reason with, but that has no skill of its own.

    It needs a `value`, or a check that it `holds` from which one is learned. They are called as a
    `Skill`'s `value` and `success` are.
    """

    name: str
    holds: Callable[..., bool] | None = None
    _: KW_ONLY
    value: Callable[..., float] | None = None
    types: Sequence[str] = ()


class Object(NamedTuple):
    """All objects of one kind have as many features, and as many coordinates."""

    name: str
    kind: str
    features: ArrayLike = ()
    position: ArrayLike = ()
    """Up to three coordinates. Values read only where objects are relative to each other."""
