"""Prints the tables of docs/speed.md that time what a user calls, on a small and a full table.

It needs the package, a release build, an otherwise idle machine and a few minutes.
"""

import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import valuespace as vs

BINARY = Path(__file__).parents[1] / "target/release/valuespace"
SCENES = [
    {"task": "swap", "blocks": 2, "distractors": 0},
    {"task": "swap", "blocks": 10, "distractors": 16},
]
PLANNERS = ["mpc", "search", "policy", "symbolic"]
SCENELESS = ["--version", "rules", "skills", "skills --chains 4000"]


def milliseconds(work):
    """The median of as many calls as fit in a second, and of at least one, as a table's cell."""
    times = []
    while sum(times) < 1:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    median = 1e3 * statistics.median(times)
    return f"{median:,.0f}" if median >= 10 else f"{median:.2g}"


def command(words, folder):
    return partial(subprocess.run, [BINARY, *words], cwd=folder, check=True, capture_output=True)


def commands(scene, folder):
    flags = [word for name, value in scene.items() for word in (f"--{name}", str(value))]
    lines = [
        "run",
        *(f"run --episodes 100 --planner {planner}" for planner in PLANNERS),
        "run --episodes 1000",
        "run --observe pixels",
        "run --video run.gif",
        "rules --out pddl",
    ]
    for line in lines:
        yield line, command([*line.split(), *flags, "--seed", "4242"], folder)


def calls(scene, folder):
    agent, env = vs.Agent(), gym.make("valuespace/Tabletop-v0", render_mode="rgb_array", **scene)
    skill_env = gym.make("valuespace/TabletopSkills-v0", **scene)
    camera_env = gym.make("valuespace/Tabletop-v0", observe="pixels", **scene)
    observation, frames = env.reset(seed=4242)[0], camera_env.reset(seed=4242)[0]
    batch = np.stack([env.reset()[0] for _ in range(1000)])
    actions = np.random.default_rng(0).uniform(-1, 1, (50, 5)).astype(np.float32)

    def play(env, actions):
        env.reset()
        for action in actions:
            env.step(action)

    yield "gym.make", partial(gym.make, "valuespace/TabletopSkills-v0", **scene)
    yield "reset and 50 steps", partial(play, env, actions)
    yield "reset and 50 steps, pixels", partial(play, camera_env, actions)
    yield "reset and 2 skills", partial(play, skill_env, [0, 2])
    yield "render", env.render
    yield "values", partial(agent.values, observation, **scene)
    yield "values, 1000 rows", partial(agent.values, batch, **scene)
    yield "observer and values", lambda: agent.observer(**scene).values(frames)
    for planner in PLANNERS:
        yield f"plan, {planner}", partial(agent.plan, observation, planner=planner, **scene)
    yield "problem and solve", lambda: agent.theory().solve(agent.problem(observation, **scene))
    yield "run, 100 episodes", partial(agent.run, episodes=100, **scene)
    yield "export_transitions", partial(agent.export_transitions, f"{folder}/runs.npz", **scene)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for head, kind in [("Command", commands), ("Python call", calls)]:
            print(f"\n| {head} | 2 blocks, ms | 10 blocks and 16 distractors, ms |\n|---|---|---|")
            for works in zip(*(kind(scene, folder) for scene in SCENES), strict=True):
                cells = [milliseconds(work) for _, work in works]
                print(f"| `{works[0][0]}` |", " | ".join(cells), "|", flush=True)
        print("\n| Command | ms |\n|---|---|")
        for line in SCENELESS:
            print(f"| `{line}` | {milliseconds(command(line.split(), folder))} |", flush=True)


if __name__ == "__main__":
    main()
