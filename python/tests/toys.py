"""Small envs and skills that several tests share."""

import gymnasium as gym
import numpy as np

import valuespace as vs

LINE = gym.spaces.Box(0, 1, (1,))


class Walk(gym.Env):
    """A walk along a line, rewarded at its right end. Its keys are not in alphabetical order."""

    def __init__(self, keys=("position", "battery"), force=1.0):
        self.observation_space = gym.spaces.Dict([(key, LINE) for key in keys])
        self.action_space = gym.spaces.Box(-force, force, (1,))

    def look(self):
        return {"position": np.float32([self.x]), "battery": np.float32([self.battery])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.battery = self.np_random.uniform(0.3, 0.7), self.np_random.uniform(0, 1)
        self.steps = 0
        return self.look(), {}

    def step(self, action):
        self.x, self.steps = np.clip(self.x + 0.1 * action[0], 0, 1), self.steps + 1
        is_done = bool(self.x > 0.85)
        return self.look(), float(is_done), is_done, self.steps >= 40, {}


WALK_SKILLS = [
    vs.Skill("right", lambda _: np.float32([1]), success=lambda it, _: it["position"][0] > 0.85),
    vs.Skill("left", lambda _: np.float32([-1]), success=lambda it, _: it["position"][0] < 0.15),
]
