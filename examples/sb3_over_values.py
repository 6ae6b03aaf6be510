"""Stable-Baselines3's PPO chooses skills from their values to stow a block.

python examples/sb3_over_values.py
"""

import argparse
import pathlib

import gymnasium as gym
import torch
from stable_baselines3 import PPO

import valuespace  # noqa: F401
from sb3_weights import learn_or_load

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--out", type=pathlib.Path, help="keeps the weights for a second run")
flags = parser.parse_args()
torch.set_num_threads(1)

env = gym.make("valuespace/TabletopSkills-v0", task="stow")
# Random skills seldom stow the block. With no entropy bonus, PPO can settle before any has.
model = PPO("MlpPolicy", env, ent_coef=0.03, seed=0)
learn_or_load(model, 100_000, flags.out, "stow")

successes = 0
for seed in range(2_000_000, 2_000_200):
    (observation, info), done = env.reset(seed=seed), False
    while not done:
        action, _ = model.predict(observation, deterministic=True)
        observation, _, terminated, truncated, info = env.step(action)
        done = terminated or truncated
    successes += info["is_success"]
print(f"{successes} of 200 episodes succeeded")
