"""Steps of Gymnasium envs under random actions, with resets included.

As a script it prints simulated seconds per second as JSON. The arms need an older MuJoCo than the
twin, so they run in a Python environment of their own.
"""

import json
import statistics
import time

import gymnasium as gym
import numpy as np

EPISODE_SECONDS = 6


def steps_per_second(env, episode_steps, episodes):
    """The median of nine timings. A vector env's step counts once for each of its envs."""
    rng, rates = np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(9):
        began = time.perf_counter()
        for _ in range(episodes):
            env.reset()
            shape = (episode_steps, *env.action_space.shape)
            for action in rng.uniform(-1, 1, shape).astype(np.float32):
                env.step(action)
        rates.append(episodes * episode_steps / (time.perf_counter() - began))
    return getattr(env, "num_envs", 1) * statistics.median(rates)


def simulated_seconds(env, control_period, episodes):
    """Each env plays episodes of the same simulated length, without its wrappers."""
    steps = round(EPISODE_SECONDS / control_period)
    return control_period * steps_per_second(env.unwrapped, steps, episodes)


if __name__ == "__main__":
    import gymnasium_robotics  # noqa: F401
    import ogbench.manipspace  # noqa: F401

    scene, fetch = gym.make("scene-v0"), gym.make("FetchPickAndPlace-v4")
    paces = {
        "OGBench `scene-v0`": simulated_seconds(scene, scene.unwrapped.control_timestep(), 3),
        "`FetchPickAndPlace-v4`": simulated_seconds(fetch, fetch.unwrapped.dt, 3),
    }
    print(json.dumps(paces))
