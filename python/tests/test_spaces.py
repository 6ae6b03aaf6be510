"""Users' spaces as they come: in any units, with keys in any order, and large."""

import gymnasium as gym
import numpy as np
import pytest
from toys import WALK_SKILLS, Walk

import valuespace as vs
from valuespace._spaces import Actions

UNITS = {
    "offset": (290, 10, np.float32),
    "far offset": (1e12, 1, np.float64),
    "large": (0, 1e9, np.float32),
    "tiny": (0, 1e-9, np.float32),
    "whole": (2**40, 1000, np.int64),
}


class Gauge(gym.Wrapper):
    """A walk in other units, beside noise of very different sizes. Its bounds say nothing."""

    def __init__(self, low, span, dtype):
        super().__init__(Walk())
        self.low, self.span = low, span
        self.observation_space = gym.spaces.Box(-(2**62), 2**62, (3,), dtype)

    def look(self):
        noise = self.np_random.normal(size=2) * [1e6, 1e-6]
        return np.array([self.low + self.env.x * self.span, *noise], self.observation_space.dtype)

    def reset(self, **keywords):
        self.env.reset(**keywords)
        return self.look(), {}

    def step(self, action):
        ending = self.env.step(action)[1:]
        return self.look(), *ending


class Centring(Gauge):
    """It is rewarded near the middle, so the right action depends on where it is."""

    def reset(self, **keywords):
        self.env.reset(**keywords)
        self.env.x = self.np_random.choice([0.1, 0.8]) + self.np_random.uniform(-0.05, 0.05)
        return self.look(), {}

    def step(self, action):
        self.env.step(action)
        is_done = bool(abs(self.env.x - 0.45) < 0.08)
        return self.look(), float(is_done), is_done, self.env.steps >= 8, {}


def wins(policy, env, episodes=50):
    total = 0
    for seed in range(episodes):
        step = (env.reset(seed=seed)[0], 0, False, False)
        while not any(step[2:4]):
            step = env.step(policy(step[0]))
        total += step[1]
    return total


@pytest.mark.parametrize("units", UNITS)
def test_values_are_learned_in_any_units_and_saved_with_them(units, tmp_path):
    skills = [
        vs.Skill("right", lambda _: [1], success=lambda _, env: env.unwrapped.x > 0.85),
        vs.Skill("left", lambda _: [-1], success=lambda _, env: env.unwrapped.x < 0.15),
    ]
    vs.ValueSpace(Gauge(*UNITS[units]), skills).learn(runs=500, updates=600).save(tmp_path / "it")
    space = vs.ValueSpace(Gauge(*UNITS[units]), skills).load(tmp_path / "it")
    goals = ("left", "right")
    assert sum(space.run(goal, seed=it).success for goal in goals for it in range(25)) >= 49


@pytest.mark.parametrize("units", UNITS)
def test_a_skill_is_trained_in_any_units_and_saved_with_them(units, tmp_path):
    vs.train_policy(lambda: Centring(*UNITS[units]), steps=30_000).save(tmp_path / "it")
    env = Centring(*UNITS[units])
    assert wins(vs.Policy.load(tmp_path / "it", env), env) >= 48


def test_the_order_of_keys_makes_no_difference(tmp_path):
    other = Walk(keys=("battery", "position"))
    observation, _ = other.reset(seed=0)
    space = vs.ValueSpace(Walk(), WALK_SKILLS).learn(runs=300, updates=400)
    space.save(tmp_path / "space")
    loaded = vs.ValueSpace(other, WALK_SKILLS).load(tmp_path / "space")
    assert np.array_equal(loaded.values(observation), space.values(observation))
    assert np.array_equal(space.run("left", env=other).values, space.run("left").values)
    policy = vs.train_policy(Walk, steps=2000)
    policy.save(tmp_path / "skill")
    assert vs.Policy.load(tmp_path / "skill", other)(observation) == policy(observation)


def test_other_spaces_are_refused(tmp_path):
    space = vs.ValueSpace(Walk(), WALK_SKILLS).learn(runs=20, updates=4)
    space.save(tmp_path / "space")
    vs.train_policy(Walk, steps=100).save(tmp_path / "skill")
    renamed = Walk(keys=("position", "charge"))
    for call in [
        lambda: space.run("left", env=renamed),
        lambda: vs.ValueSpace(renamed, WALK_SKILLS).load(tmp_path / "space"),
        lambda: vs.Policy.load(tmp_path / "skill", renamed),
        lambda: vs.Policy.load(tmp_path / "skill", Walk(force=10)),
    ]:
        with pytest.raises(ValueError, match="other spaces"):
            call()


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (-0.3, 0.1, np.float32),
        (0.1, 0.7, np.float16),
        (np.finfo(np.float32).min, np.finfo(np.float32).max, np.float32),
        (-100, 100, np.int8),
        (0, 255, np.uint8),
        (-(2**63), 2**63 - 1, np.int64),
    ],
)
def test_actions_span_their_space_and_stay_in_it(low, high, dtype):
    space = gym.spaces.Box(low, high, (1,), dtype)
    mapped = [Actions(space)(np.float32([it])) for it in np.linspace(-1.1, 1.1, 221)]
    assert all(action in space for action in mapped)
    assert mapped == sorted(mapped) and mapped[0] == space.low
    assert mapped[-1] == pytest.approx(space.high)


def test_each_whole_action_gets_an_equal_share():
    actions = Actions(gym.spaces.Box(-1, 2, (1,), np.int64))
    mapped = [actions(np.float32([it]))[0] + 1 for it in np.linspace(-0.999, 0.999, 400)]
    assert np.bincount(mapped).tolist() == [100] * 4


class Screen(gym.ObservationWrapper):
    """A walk, seen as a spot at a random height in a noisy picture."""

    def __init__(self, side, arrange=lambda it: it):
        super().__init__(Walk())
        self.side, self.arrange = side, arrange
        shape = arrange(np.zeros((side, side, 3))).shape
        self.observation_space = gym.spaces.Box(0, 255, shape, np.uint8)

    def observation(self, observation):
        picture = self.np_random.integers(0, 60, (self.side, self.side, 3), np.uint8)
        row, column = (
            int(0.85 * self.side * it) for it in (self.unwrapped.battery, self.unwrapped.x)
        )
        picture[row:, column:][: self.side // 7, : self.side // 7] = 255
        return self.arrange(picture)


SCREEN_SKILLS = [vs.Skill("left", lambda _: [-1], success=lambda _, env: env.unwrapped.x < 0.15)]


@pytest.mark.parametrize(
    "screen",
    [Screen(20), Screen(30, lambda it: it[..., 0]), Screen(100, lambda it: it.transpose(2, 0, 1))],
)
def test_values_are_learned_from_pictures(screen, tmp_path):
    vs.ValueSpace(screen, SCREEN_SKILLS).learn(runs=500, updates=500).save(tmp_path / "space")
    space = vs.ValueSpace(screen, SCREEN_SKILLS).load(tmp_path / "space")
    assert sum(space.run("left", seed=seed).success for seed in range(50)) >= 48


@pytest.mark.parametrize("side", [512, 2048])
def test_too_many_pixels_are_refused_at_once(side):
    for call in [
        lambda: vs.ValueSpace(gym.wrappers.FlattenObservation(Screen(side)), SCREEN_SKILLS).learn(),
        lambda: vs.train_policy(lambda: Screen(side)),
        lambda: gym.make_vec("valuespace/Tabletop-v0", 65_536, observe="pixels"),
    ]:
        with pytest.raises(ValueError, match="memory"):
            call()
