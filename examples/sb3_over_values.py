"""Stable-Baselines3's PPO, with its defaults, chooses skills from their values to stow a block."""

import gymnasium as gym
from stable_baselines3 import PPO

import valuespace  # noqa: F401

env = gym.make("valuespace/TabletopSkills-v0", task="stow")
model = PPO("MlpPolicy", env, seed=0).learn(100_000)

successes = 0
for seed in range(2_000_000, 2_000_200):
    (observation, info), done = env.reset(seed=seed), False
    while not done:
        action, _ = model.predict(observation, deterministic=True)
        observation, _, terminated, truncated, info = env.step(action)
        done = terminated or truncated
    successes += info["is_success"]
print(f"{successes} of 200 episodes succeeded")
