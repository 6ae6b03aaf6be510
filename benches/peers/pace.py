"""Steps of Gymnasium envs under random actions, with resets included."""

import statistics
import time

import numpy as np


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
