"""How fast MuJoCo steps the twin of our tabletop in examples/mujoco_twin.py.

It is favoured twice over. Only the time inside `mj_step` counts, and a block counts as held within
2 cm of the fingers' middle, where our own test allows 5 mm.
"""

import itertools
import sys
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from mujoco_twin import Twin

EPISODE_STEPS, SCENES = 60, 200
SOLVERS = [
    f'solver="{solver}" {cone}'
    for solver in ("Newton", "CG", "PGS")
    for cone in ('cone="pyramidal"', 'cone="elliptic"', 'cone="elliptic" impratio="10"')
]


def shake(twin):
    """Says whether the first block is still held."""
    for side in [1, 1, -1, -1] * (EPISODE_STEPS // 4):
        twin.step([side, -side, 0.2, side, -1])
    is_stable = not any(warning.number for warning in twin.data.warning)
    return is_stable and np.linalg.norm(twin.data.qpos[7:10] - twin.data.qpos[:3]) < 0.02


def starts(blocks, is_holding):
    """With `place_on_counter`, an episode begins with the first block in the hand."""
    skill = "place_on_counter" if is_holding else None
    env = gym.make("valuespace/Tabletop-v0", blocks=blocks, skill=skill)
    return [env.reset(seed=seed)[0] for seed in range(SCENES)]


def coarsest(solver):
    """The fewest substeps that hold the block in every scene."""
    scenes = starts(3, is_holding=True)
    for substeps in range(1, 21):
        if all(shake(Twin(start, True, substeps, solver, contact="")) for start in scenes):
            return substeps
    return None


def steps_per_second(blocks, is_shaking, substeps, solver):
    rng, seconds = np.random.default_rng(0), 0.0
    for start in starts(blocks, is_shaking):
        twin = Twin(start, is_shaking, substeps, solver, contact="")
        if is_shaking:
            shake(twin)
        else:
            for action in rng.uniform(-1, 1, (EPISODE_STEPS, 5)):
                twin.step(action)
        seconds += twin.seconds
    return SCENES * EPISODE_STEPS / seconds


def best_rates():
    """For each kind of work, the most steps per second with any solver, and its substeps."""
    mujoco.set_mju_user_warning(lambda _: None)
    usable = [(substeps, solver) for solver in SOLVERS if (substeps := coarsest(solver))]
    return {
        work: max((steps_per_second(*work, *setting), *setting) for setting in usable)
        for work in itertools.product((3, 8), (False, True))
    }
