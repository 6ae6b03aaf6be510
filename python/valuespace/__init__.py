"""Compose learned robot skills by planning in the space of their values."""

import gymnasium

from . import _native
from ._native import (
    Block,
    Curriculum,
    Hand,
    Lesson,
    Piece,
    Problem,
    Report,
    Rollout,
    Scene,
    Theory,
    Video,
)
from .agent import Agent, Episode, OwnSkill, train
from .controller import Controller
from .errors import InvalidGoalError, MismatchError, NotLearnedError, TooLargeError
from .pixels import Observer
from .policy import Policy, train_policy
from .skills import Object, Predicate, Skill
from .space import ValueSpace

__all__ = [
    "Agent",
    "Block",
    "Controller",
    "Curriculum",
    "Episode",
    "Hand",
    "InvalidGoalError",
    "Lesson",
    "MismatchError",
    "NotLearnedError",
    "Object",
    "Observer",
    "OwnSkill",
    "Piece",
    "Policy",
    "Predicate",
    "Problem",
    "Report",
    "Rollout",
    "Scene",
    "Skill",
    "Theory",
    "TooLargeError",
    "ValueSpace",
    "Video",
    "train",
    "train_policy",
]
__version__ = _native.VERSION

for _name in ("Tabletop", "TabletopSkills", "Practice"):
    gymnasium.register(
        f"valuespace/{_name}-v0",
        entry_point=f"valuespace.envs:{_name}Env",
        vector_entry_point=f"valuespace.envs:{_name}VectorEnv",
        # The envs check their own input, and each wrapper would slow a step noticeably.
        order_enforce=False,
        disable_env_checker=True,
    )
