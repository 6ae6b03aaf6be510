"""What must hold in other processes, on bare machines and over long runs."""

import copy
import functools
import multiprocessing
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence

import valuespace as vs

MOTOR, SKILLS = "valuespace:valuespace/Tabletop-v0", "valuespace:valuespace/TabletopSkills-v0"


def printed_by(code, **options):
    command = [sys.executable, "-c", f"import gymnasium as gym, valuespace as vs\n{code}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_largest_seed_governs_later_resets_in_every_process():
    code = f"""
for env in gym.make({MOTOR!r}), gym.make({SKILLS!r}), gym.make_vec({MOTOR!r}, 2):
    for seed in 2**64 - getattr(env, "num_envs", 1), None, None:
        print(env.reset(seed=seed)[0].tobytes().hex())
"""
    first, second = (printed_by(code).split() for _ in range(2))
    assert first == second and len(set(first)) == 9


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_import_training_and_cameras_need_no_display_and_load_no_driver(tmp_path):
    code = f"""
env = gym.make({MOTOR!r}, observe="pixels", render_mode="rgb_array")
assert env.reset(seed=0)[0]["wrist"].std() > 10 and env.render().std() > 10
vs.train("agent", effort=0.001)
print(open("/proc/self/maps").read())
"""
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    loaded = printed_by(code, cwd=tmp_path, env=bare)
    drivers = ["libGL", "libEGL", "libOSMesa", "libvulkan", "libcuda", "libX11", "libwayland"]
    assert "_native" in loaded and not [name for name in drivers if name in loaded]


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_subprocess_envs_work_after_the_parent_has_used_its_threads(method):
    vs.Agent().run(episodes=4)
    ours = gym.make_vec(SKILLS, 2, threads=2)
    expected = [ours.reset(seed=0)[0], ours.step([0, 2])[0]]
    theirs = gym.vector.AsyncVectorEnv([functools.partial(gym.make, SKILLS)] * 2, context=method)
    try:
        np.testing.assert_equal([theirs.reset(seed=0)[0], theirs.step([0, 2])[0]], expected)
    finally:
        theirs.close()


@pytest.mark.parametrize(
    ("name", "keywords"), [(MOTOR, {}), (MOTOR, {"observe": "pixels"}), (SKILLS, {})]
)
def test_no_array_changes_after_it_is_returned(name, keywords):
    env = gym.make(name, render_mode="rgb_array", width=40, height=30, **keywords).unwrapped
    agent, state = vs.Agent(), gym.make(MOTOR)
    env.action_space.seed(0)

    def arrays(seed):
        first, values = env.reset(seed=seed), agent.values(state.reset(seed=seed)[0])
        return first, values, env.step(env.action_space.sample()), env.render()

    kept = arrays(0)
    copied = copy.deepcopy(kept)
    assert not data_equivalence(arrays(1), copied, exact=True)
    assert data_equivalence(kept, copied, exact=True)


def test_memory_is_flat_over_100_000_steps_and_5_000_resets():
    env, action = gym.make(MOTOR).unwrapped, np.zeros(5, np.float32)

    def resident_after(resets):
        for seed in range(resets):
            env.reset(seed=seed)
            for _ in range(20):
                env.step(action)
        return psutil.Process().memory_info().rss

    early = resident_after(100)
    assert resident_after(5_000) < early + 3_000_000
