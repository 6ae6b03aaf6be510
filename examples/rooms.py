"""MiniGrid's MultiRoom and KeyCorridor, and the small rooms in which their skills are trained.

Every skill has a 0/1 outcome. Simulator state is used for those outcomes and for start states;
policies and values see only the 7x7 view.
"""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from minigrid.core.constants import DIR_TO_VEC, OBJECT_TO_IDX
from minigrid.envs import KeyCorridorEnv, MultiRoomEnv

KINDS = [OBJECT_TO_IDX[kind] for kind in ("empty", "wall", "door", "goal", "key", "ball")]
DOOR = OBJECT_TO_IDX["door"]
# For each object and door state: one-hot over KINDS, then "closed" and "locked".
CELL_CODES = np.zeros((len(OBJECT_TO_IDX), 3, len(KINDS) + 2), np.float32)
CELL_CODES[KINDS, :, range(len(KINDS))] = 1
CELL_CODES[DOOR, [1, 2], [-2, -1]] = 1


class View(gym.ObservationWrapper):
    """The 7x7 view, one-hot and without colours. The compass and the mission are left out."""

    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gym.spaces.Box(0, 1, (49 * CELL_CODES.shape[-1],), np.float32)

    def observation(self, observation):
        image = observation["image"]
        return CELL_CODES[image[..., 0], image[..., 2]].ravel()


def multi_room(rooms):
    """The registered env for 2, 4 and 6 rooms. For 10, the one for 6 with more rooms."""
    return View(MultiRoomEnv(rooms, rooms, maxRoomSize={2: 4, 4: 5}.get(rooms, 10)))


def key_corridor(room_size=3):
    return View(KeyCorridorEnv(num_rows=3, room_size=room_size))


def here(env):
    return getattr(env.grid.get(*env.agent_pos), "type", None)


def faces_closed_door(env):
    ahead = env.grid.get(*env.front_pos)
    return getattr(ahead, "type", None) == "door" and not ahead.is_open


def carries(env, kind):
    return getattr(env.carrying, "type", None) == kind


def doors(env):
    return [cell for cell in env.grid.grid if cell is not None and cell.type == "door"]


class OneRoom(MultiRoomEnv):
    """One room of a layout, from anywhere in it or from its doorway, until the agent leaves it."""

    def __init__(self, has_goal=None, at_exit=False):
        super().__init__(3, 3, max_steps=120)
        self.has_goal, self.at_exit = has_goal, at_exit

    def _gen_grid(self, width, height):
        self.maxRoomSize = self._rand_elem([4, 5, 7, 10, 10, 10])
        super()._gen_grid(width, height)
        has_goal = self._rand_float(0, 1) < 0.3 if self.has_goal is None else self.has_goal
        index = 2 if has_goal else self._rand_elem([0, 1, 1])
        self.room = room = self.rooms[index]
        if index > 0:
            self.grid.get(*room.entryDoorPos).is_open = True
        if self.at_exit:
            self.stand_beside(room.exitDoorPos, inside=True)
        elif index > 0 and self._rand_float(0, 1) < 0.7:
            self.stand_beside(room.entryDoorPos, inside=False)
        else:
            self.place_agent(room.top, room.size)

    def is_inside(self, position):
        offset = np.subtract(position, self.room.top)
        return bool(np.all(offset > 0) and np.all(offset < np.subtract(self.room.size, 1)))

    def stand_beside(self, door, inside):
        """Inside the room and facing the door, or else in the doorway and facing the room."""
        inwards = next(it for it in range(4) if self.is_inside(door + DIR_TO_VEC[it]))
        self.agent_pos = tuple(door + DIR_TO_VEC[inwards]) if inside else door
        self.agent_dir = (inwards + 2 * inside) % 4

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        has_left = not self.is_inside(self.agent_pos) and self.agent_pos != self.room.entryDoorPos
        return observation, reward, terminated or has_left, truncated, info


class Cells(KeyCorridorEnv):
    """KeyCorridor's smallest rooms, with its first `stage` steps already taken."""

    def __init__(self, stage):
        super().__init__(num_rows=3, room_size=3)
        self.stage = stage

    def _gen_grid(self, width, height):
        super()._gen_grid(width, height)
        for door in doors(self):
            door.is_open = (
                not door.is_locked and self._rand_float(0, 1) < 0.3 * (self.stage > 0) + 0.2
            )
        lock = next(door for door in doors(self) if door.is_locked)
        key = next(cell for cell in self.grid.grid if cell is not None and cell.type == "key")
        if self.stage > 0:
            self.grid.set(*key.cur_pos, None)
        self.key = key if self.stage > 0 else None
        self.place_agent(self._rand_int(0, 2) if self.stage == 1 else 1, self._rand_int(0, 3))
        if self.stage > 1:
            lock.is_locked, lock.is_open = False, True
            x, y = self.obj.cur_pos
            self.agent_pos, self.agent_dir = (x - 2, y), 0

    def reset(self, **keywords):
        super().reset(**keywords)
        self.carrying = self.key
        return self.gen_obs(), {}


@dataclass(frozen=True)
class Lesson:
    name: str
    room: Callable
    outcome: Callable
    max_steps: int
    training_steps: int

    def make_env(self):
        return Practice(View(self.room()), self)

    def success(self, observation, env):
        return self.outcome(env.unwrapped)


class Practice(gym.Wrapper):
    """Ends with a reward of 1 when a lesson's outcome holds, and with 0 if a door is shut."""

    def __init__(self, env, lesson):
        super().__init__(env)
        self.lesson = lesson

    def step(self, action):
        ahead = self.unwrapped.grid.get(*self.unwrapped.front_pos)
        was_open = getattr(ahead, "is_open", False)
        observation, _, terminated, _, info = self.env.step(action)
        # Otherwise the quickest way to face a closed door is to shut the one behind.
        has_shut_door = was_open and not ahead.is_open
        done = not has_shut_door and bool(self.lesson.success(observation, self))
        is_late = self.unwrapped.step_count >= self.lesson.max_steps
        return observation, float(done), done or terminated or has_shut_door, is_late, info


MULTI_ROOM_LESSONS = [
    Lesson("find_door", lambda: OneRoom(has_goal=False), faces_closed_door, 30, 1_000_000),
    Lesson(
        "enter", lambda: OneRoom(False, at_exit=True), lambda env: here(env) == "door", 3, 40_000
    ),
    Lesson(
        "reach_goal", lambda: OneRoom(has_goal=True), lambda env: here(env) == "goal", 30, 600_000
    ),
]
KEY_CORRIDOR_LESSONS = [
    Lesson("get_key", lambda: Cells(0), lambda env: carries(env, "key"), 50, 400_000),
    Lesson(
        "unlock",
        lambda: Cells(1),
        lambda env: not any(it.is_locked for it in doors(env)),
        40,
        300_000,
    ),
    Lesson("get_ball", lambda: Cells(2), lambda env: carries(env, "ball"), 20, 300_000),
]
