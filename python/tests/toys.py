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


class Boxes(gym.Env):
    """Boxes on a line. One that is unlocked can be opened, and opening one takes three steps."""

    metadata = {"render_fps": 5}  # noqa: RUF012
    action_space = gym.spaces.Text(20)

    def __init__(self, count=3):
        self.observation_space, self.total_steps = gym.spaces.Box(0, 3, (count, 2)), 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.boxes, self.steps = np.zeros(self.observation_space.shape, np.float32), 0
        self.boxes[:, 0] = (options or {}).get(
            "unlocked", self.np_random.random(len(self.boxes)) < 0.3
        )
        return self.boxes.copy(), {"steps": 0}

    def step(self, action):
        verb, box = action[0], self.boxes[action[1]]
        if verb in ("unlock", "lock") and box[1] == 0:
            box[0] = verb == "unlock"
        box[1] = {"open": min(box[1] + box[0], 3), "shut": 0}.get(verb, box[1])
        self.steps, self.total_steps = self.steps + 1, self.total_steps + 1
        return self.boxes.copy(), 0.0, False, self.steps >= 300, {"steps": self.steps}

    def render(self):
        return np.uint8(80 * self.boxes[None, :, [0, 1, 1]])


def boxes_in(observation):
    return [vs.Object(f"b{index}", "box", row) for index, row in enumerate(observation)]


def box_skill(verb, entry, wanted):
    return vs.Skill(
        verb,
        lambda _, box: (verb, int(box[1:])),
        success=lambda observation, _, box: observation[int(box[1:]), entry] == wanted,
        types=["box"],
        max_steps=5,
    )


BOX_SKILLS = [box_skill(*it) for it in [("unlock", 0, 1), ("open", 1, 3), ("shut", 1, 0)]]
LOCK = box_skill("lock", 0, 0)
PLANNERS = ["mpc", "search", "policy", "symbolic"]


def box_space(count=3, skills=BOX_SKILLS):
    return vs.ValueSpace(Boxes(count), skills, objects=boxes_in)
