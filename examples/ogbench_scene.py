"""OGBench's scene-v0 (Park et al., 2025): a cube, a drawer, a window and two buttons that lock them.

The skills are OGBench's own scripted controllers, not learned ones. Their values, and all that plans
over those, are learned from random runs. Each task is given only as its goal observation.

python examples/ogbench_scene.py --seed 0 --episodes 100
"""

import argparse
import json
import time

import gymnasium as gym
import numpy as np
from ogbench.manipspace.oracles.markov import (
    button_markov,
    cube_markov,
    drawer_markov,
    window_markov,
)

import valuespace as vs
from ogbench_skills import scripted

# The entries of what `Scene` observes, in metres. A button is 1 when it unlocks.
CUBE, SPOT, FROM_SPOT, BUTTONS, DRAWER, WINDOW = np.s_[:3], np.s_[3:6], np.s_[6:9], (9, 10), 11, 12
TABLE = ([0.3, -0.07, 0.02], [0.45, 0.18, 0.02])


def slide(name, oracle, key, handle, entry, travel):
    def is_there(observation, _):
        return abs(observation[entry] - travel) < 0.03

    return scripted(name, oracle, lambda _: {key: handle}, is_there, 70)


def press(name, oracle, button, state):
    top = np.array([0.58, 0.1 * button - 0.05, 0.125])
    targets = {"button": button, "button_state": state, "button_top_pos": top}
    return scripted(name, oracle, lambda _: targets, lambda it, _: it[BUTTONS[button]] == state, 50)


def carry(name, oracle, place, success):
    def targets(observation):
        return {"block": 0, "block_pos": place(observation), "block_yaw": [0.0]}

    return scripted(name, oracle, targets, lambda it, _: success(it), 130)


def is_in_drawer(observation):
    x, y, z = observation[CUBE]
    return 0.21 < x < 0.45 and -0.51 < y + observation[DRAWER] < -0.31 and 0.05 < z < 0.09


def make_skills(env):
    # At its default of 0.4 the cube's controller never slows down, and often knocks the drawer shut.
    cube, button = (
        cube_markov.CubeMarkovOracle(env=env, min_norm=0.1),
        button_markov.ButtonMarkovOracle(env=env),
    )
    drawer = drawer_markov.DrawerMarkovOracle(env=env), "drawer_handle_pos"
    window = window_markov.WindowMarkovOracle(env=env), "window_handle_pos"
    return [
        slide("open_drawer", *drawer, np.array([0.33, -0.08, 0.08]), DRAWER, -0.16),
        slide("close_drawer", *drawer, np.array([0.33, -0.24, 0.08]), DRAWER, 0.0),
        slide("open_window", *window, np.array([0.486, 0.225, 0.237]), WINDOW, 0.2),
        slide("close_window", *window, np.array([0.286, 0.225, 0.237]), WINDOW, 0.0),
        press("unlock_drawer", button, 0, 1),
        press("lock_drawer", button, 0, 0),
        press("unlock_window", button, 1, 1),
        press("lock_window", button, 1, 0),
        carry("stow_cube", cube, lambda _: np.array([0.33, -0.24, 0.066]), is_in_drawer),
        carry(
            "move_cube", cube, lambda it: it[SPOT], lambda it: np.linalg.norm(it[FROM_SPOT]) < 0.03
        ),
    ]


class Scene(gym.ObservationWrapper):
    """The things on the table, and the spot that `move_cube` aims for: the goal's, or a random one."""

    def __init__(self, **keywords):
        super().__init__(gym.make("scene-v0", **keywords))
        self.observation_space = gym.spaces.Box(-1, 1, (13,), np.float64)

    def reset(self, *, seed=None, options=None):
        observation, info = self.env.reset(seed=seed, options=options)
        np.random.seed(seed)  # The controllers draw where they retreat to.
        self.spot = self.np_random.uniform(*TABLE)
        if "goal" in info:
            wanted = self.observation(info["goal"])
            self.spot = self.spot if is_in_drawer(wanted) else wanted[CUBE]
            info["goal"] = self.observation(info["goal"])
        return self.observation(observation), info

    def observation(self, it):
        cube = it[19:22] / 10 + [0.425, 0, 0]
        return np.array(
            [*cube, *self.spot, *cube - self.spot, it[29], it[33], it[36] / 18, it[38] / 15]
        )


def learn(seed, runs=1600):
    env = Scene(mode="data_collection", terminate_at_goal=False, max_episode_steps=1000)
    return vs.ValueSpace(env, make_skills(env)).learn(runs=runs, seed=seed, processes=2)


def successes(space, episodes, planner="mpc", first_seed=0):
    """For each episode, OGBench's own flag. The five tasks take turns."""
    env = Scene()
    for it in range(episodes):
        keywords = {"planner": planner, "seed": first_seed + it, "options": {"task_id": it % 5 + 1}}
        yield bool(space.run(lambda _, info: info["goal"], env=env, **keywords).info.get("success"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of learning")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--planner", default="mpc")
    flags, began = parser.parse_args(), time.perf_counter()
    space = learn(flags.seed)
    print(f"{space.report()}\n\n{space.theory}\nLearned in {time.perf_counter() - began:.0f} s.")
    won = sum(successes(space, flags.episodes, flags.planner))
    print(json.dumps({"successes": won, "episodes": flags.episodes}))
