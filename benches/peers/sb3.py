"""Stable-Baselines3's PPO on `pick`: our env on two threads, and our curriculum.

docs/speed.md lists the settings that it shares with ours, and those that it does not.
"""

import math
import time

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

import valuespace as vs


def practice(count):
    return gym.make_vec("valuespace/Practice-v0", skill="pick", num_envs=count, threads=2)


class Lessons(VecEnv):
    """Our vector env as Stable-Baselines3 wants it, with each start drawn from the curriculum."""

    def __init__(self, count, seed):
        self.envs, self.curriculum = practice(count), vs.Curriculum(seed)
        self.lessons = [self.curriculum.draw() for _ in range(count)]
        super().__init__(count, self.envs.single_observation_space, self.envs.single_action_space)

    def begin(self, mask):
        options = {"reset_mask": mask, "grade": [lesson.grade for lesson in self.lessons]}
        return self.envs.reset(seed=[lesson.seed for lesson in self.lessons], options=options)[0]

    def reset(self):
        return self.begin(np.ones(self.num_envs, bool))

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, _ = self.envs.step(self.actions)
        ended, infos = terminated | truncated, [{}] * self.num_envs
        for env in np.flatnonzero(ended):
            last = observations[env]
            infos[env] = {"terminal_observation": last, "TimeLimit.truncated": truncated[env]}
            self.curriculum.record(self.lessons[env], bool(rewards[env]))
            self.lessons[env] = self.curriculum.draw()
        return self.begin(ended) if ended.any() else observations, rewards, ended, infos

    def get_attr(self, name, indices=None):
        return [getattr(self.envs, name)] * self.num_envs

    def close(self):
        self.envs.close()

    set_attr = env_method = env_is_wrapped = None


def success(model, episodes):
    envs = practice(episodes)
    observations, _ = envs.reset(seed=0)
    running, successes = np.ones(episodes, bool), 0
    while running.any():
        actions, _ = model.predict(observations, deterministic=True)
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        successes += rewards[running].sum()
        running &= ~(terminated | truncated)
    return successes / episodes


class Stopwatch(BaseCallback):
    """Times the training without the tests, and ends it once a test is passed."""

    def __init__(self, race):
        super().__init__()
        self.race, self.began, self.seconds = race, time.perf_counter(), None

    def _on_rollout_start(self):
        paused = time.perf_counter()
        is_due = self.num_timesteps > 0 and self.num_timesteps % self.race["test_interval"] == 0
        if is_due and success(self.model, self.race["test_episodes"]) >= 0.95:
            self.seconds = paused - self.began
        self.began += time.perf_counter() - paused

    def _on_step(self):
        return self.seconds is None


def seconds_to_learn(race, seed):
    """`race` is what `cargo bench --bench pick` printed. Infinite if it does not get there."""
    # A second thread of PyTorch's would only fight with the env's.
    torch.set_num_threads(1)
    ppo, overtime = race["ppo"], 3
    model = PPO(
        "MlpPolicy",
        Lessons(race["envs"], seed),
        learning_rate=lambda left: ppo["learning_rate"] * max(1 - overtime * (1 - left), 0.02),
        n_steps=ppo["rollout_steps"],
        batch_size=ppo["batch"],
        n_epochs=ppo["epochs"],
        gamma=ppo["gamma"],
        gae_lambda=ppo["lambda"],
        clip_range=ppo["clip"],
        policy_kwargs={
            "net_arch": ppo["hidden"],
            "activation_fn": torch.nn.ReLU,
            "log_std_init": math.log(ppo["noise"][0]),
            "optimizer_kwargs": {"fused": True, "eps": 1e-5},
        },
        seed=seed,
        device="cpu",
    )
    stopwatch = Stopwatch(race)
    model.learn(overtime * ppo["total_steps"], stopwatch)
    return stopwatch.seconds or math.inf
