"""Steps per second from Python, on the work of `cargo bench -- 'physics/random/3|vector env'`."""

import statistics
import time

import gymnasium as gym
import numpy as np

import valuespace  # noqa: F401

EPISODE_STEPS = 60
SCENE = {"id": "valuespace/Tabletop-v0", "blocks": 3}


def rate(env, envs, episodes):
    """Random actions, with resets included: the median of 15 timings."""
    rng, rates = np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(15):
        started = time.perf_counter()
        for _ in range(episodes):
            env.reset()
            shape = (EPISODE_STEPS, *env.action_space.shape)
            for action in rng.uniform(-1, 1, shape).astype(np.float32):
                env.step(action)
        rates.append(envs * episodes * EPISODE_STEPS / (time.perf_counter() - started))
    return statistics.median(rates)


print(f"one env: {rate(gym.make(**SCENE), 1, 300):,.0f}")
for threads in (1, 2):
    envs = gym.make_vec(**SCENE, num_envs=64, threads=threads)
    print(f"64 envs, {threads} threads: {rate(envs, 64, 5):,.0f}")
