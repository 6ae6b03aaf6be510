"""OGBench's cube tasks (Park et al., 2025): learn with three cubes, and run with four or eight.

The skills are OGBench's own scripted controller, not learned ones. Their values, and all that plans
over those, are learned from random runs. The predicates only say where things are.

python examples/ogbench_cubes.py --seed 0 --episodes 50 --env cube-octuple-v0
"""

import argparse
import json
import math
import pathlib

import gymnasium as gym
import numpy as np
from ogbench.manipspace.oracles.markov.cube_markov import CubeMarkovOracle

import valuespace as vs
from ogbench_skills import scripted

SIDE = 0.04
TABLE = np.array([[0.3, -0.3], [0.55, 0.3]])
PLACES = np.stack(np.meshgrid(*map(np.linspace, *TABLE, (6, 13))), -1).reshape(-1, 2)


class Cubes(gym.Wrapper):
    """Observes where each cube is, and each spot that the goal has for one."""

    def __init__(self, name, **keywords):
        super().__init__(gym.make(name, **keywords))
        self.count = (self.env.observation_space.shape[0] - 19) // 9
        names = [f"{kind}{it}" for kind in ("cube", "spot") for it in range(self.count)]
        place = gym.spaces.Box(-1, 1, (3,), np.float64)
        self.observation_space = gym.spaces.Dict(dict.fromkeys(names, place))

    def positions(self, kind, observation):
        rows = observation[19:].reshape(-1, 9)[:, :3] / 10 + [0.425, 0, 0]
        return {f"{kind}{index}": row for index, row in enumerate(rows)}

    def reset(self, *, seed=None, options=None):
        observation, info = self.env.reset(seed=seed, options=options)
        np.random.seed(seed)  # The controller draws where it retreats to.
        self.spots = self.positions("spot", info["goal"])
        return self.positions("cube", observation) | self.spots, info

    def step(self, action):
        observation, *rest = self.env.step(action)
        return self.positions("cube", observation) | self.spots, *rest


class RandomCubes(Cubes):
    """Three cubes, with random starts and spots: apart, side by side, stacked or in each other's way."""

    def __init__(self):
        super().__init__("cube-triple-v0", terminate_at_goal=False, max_episode_steps=1200)

    def reset(self, *, seed=None, options=None):
        rng = np.random.default_rng(seed)
        start = layout(rng, [])
        task = {"init_xyzs": np.array(start), "goal_xyzs": np.array(layout(rng, start))}
        return super().reset(seed=seed, options={"task_info": task})


def layout(rng, others):
    cubes = []
    while len(cubes) < 3:
        xy = rng.uniform(*TABLE * [1, 0.8])
        if cubes + others and rng.random() < 0.6:
            xy = rng.choice(cubes + others)[:2]
            xy = xy + (rng.random() < 0.35) * rng.uniform(-0.08, 0.08, 2)
        gaps = np.array([math.dist(xy, it[:2]) for it in cubes])
        if np.all((gaps == 0) | (gaps > 0.055)) and np.all(xy == xy.clip(*TABLE)):
            cubes.append([*xy, SIDE * (0.5 + np.sum(gaps == 0))])
    return cubes


def objects(observation):
    """Each thing's one feature says whether it is off the table."""
    return [vs.Object(name, name[:4], [it[2] > SIDE], it) for name, it in observation.items()]


def is_within(reach, levels=0):
    """The check that one thing is `levels` cubes above another, and within `reach` from above."""

    def check(observation, _, first, second):
        x, y, z = (observation[first] - observation[second]).tolist()
        return math.hypot(x, y) < reach and abs(z - levels * SIDE) < SIDE / 2

    return check


def free_place(observation, cube):
    """The place on the table that is furthest from everything else."""
    others = np.array([it[:2] for name, it in observation.items() if name != cube])
    return [*PLACES[np.linalg.norm(PLACES[:, None] - others, axis=2).min(1).argmax()], SIDE / 2]


def is_parked(observation, _, cube):
    others = (it for name, it in observation.items() if name != cube)
    here = observation[cube]
    return here[2] < SIDE and all(math.dist(here[:2], it[:2]) > 0.07 for it in others)


def make_skills(env):
    # At its default of 0.4 the controller never slows down, and often knocks a stack over.
    oracle = CubeMarkovOracle(env=env, min_norm=0.125)

    def carry(name, types, place, success):
        def targets(observation, cube, *spot):
            goal = np.array(place(observation, cube, *spot))
            return {"block": int(cube.removeprefix("cube")), "block_pos": goal, "block_yaw": [0.0]}

        return scripted(name, oracle, targets, success, 140, types)

    return [
        carry("move", ["cube", "spot"], lambda it, _, spot: it[spot], is_within(0.03)),
        carry("park", ["cube"], free_place, is_parked),
        vs.Predicate("on", is_within(SIDE, 1), types=["cube", "cube"]),
        vs.Predicate("near", is_within(0.055), types=["cube", "spot"]),
        vs.Predicate("over", is_within(0.03, 1), types=["spot", "cube"]),
        vs.Predicate("above", is_within(0.03, 1), types=["spot", "spot"]),
    ]


def make_space():
    env = RandomCubes()
    return vs.ValueSpace(env, make_skills(env), objects=objects)


def successes(space, name, episodes, planner="mpc", first_seed=0):
    """For each episode, OGBench's own flag. The five tasks take turns."""
    env = Cubes(name)
    goal = [f"move(cube{it}, spot{it})" for it in range(env.count)]
    for it in range(episodes):
        keywords = {"planner": planner, "seed": first_seed + it, "options": {"task_id": it % 5 + 1}}
        yield bool(space.run(goal, env=env, **keywords).info.get("success"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of learning")
    parser.add_argument("--episodes", type=int, default=50, help="in each env")
    parser.add_argument("--env", nargs="+", default=["cube-quadruple-v0", "cube-octuple-v0"])
    parser.add_argument("--planner", default="mpc")
    parser.add_argument("--checkpoint", type=pathlib.Path, help="a file that keeps the runs")
    parser.add_argument("--save", type=pathlib.Path, help="a file for what was learned")
    flags = parser.parse_args()
    space = make_space().learn(runs=3000, seed=flags.seed, processes=2, checkpoint=flags.checkpoint)
    print(space.report())
    if flags.save:
        space.save(flags.save)
    won = {it: sum(successes(space, it, flags.episodes, flags.planner)) for it in flags.env}
    episodes = flags.episodes * len(won)
    print(json.dumps({"successes": sum(won.values()), "episodes": episodes, "by_env": won}))
