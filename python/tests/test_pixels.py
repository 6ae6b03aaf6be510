import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import valuespace as vs

SCENE = {"task": "swap", "observe": "pixels", "shifts": ["table", "light"]}


@pytest.mark.filterwarnings("error")
def test_the_pixel_env_passes_the_checker_and_pickles():
    env = gym.make("valuespace/Tabletop-v0", **SCENE).unwrapped
    check_env(env)
    observation, _ = env.reset(seed=0)
    assert observation["fixed"].shape == (128, 128, 3) and observation["wrist"].std() > 10
    copy, action = pickle.loads(pickle.dumps(env)), np.ones(5, np.float32)
    np.testing.assert_equal(copy.step(action), env.step(action))


def test_the_vector_env_matches_single_ones():
    ours, theirs = (
        gym.make_vec("valuespace/Tabletop-v0", 2, vectorization_mode=mode, max_steps=2, **SCENE)
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    for _ in range(4):
        actions = ours.action_space.sample()
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])


def test_an_observer_reads_pixels_much_as_the_agent_reads_the_state():
    agent = vs.Agent()
    observer, seen = agent.observer(), gym.make("valuespace/Tabletop-v0", observe="pixels")
    for seed in range(3):
        state, _ = gym.make("valuespace/Tabletop-v0").reset(seed=seed)
        z = observer.values(seen.reset(seed=seed)[0])
        assert z == pytest.approx(agent.values(state), abs=0.1)
    assert agent.run(**SCENE)[0].success


def test_pixels_are_refused_where_they_cannot_work():
    observation, _ = gym.make("valuespace/Tabletop-v0", **SCENE).reset(seed=0)
    floats = {**observation, "wrist": observation["wrist"] / 255}
    for call, cause in [
        (lambda: vs.Agent().values(observation, **SCENE), "use Agent.observer"),
        (lambda: vs.Agent().observer().values(floats), "wrist image must be uint8"),
        (lambda: vs.Agent().observer(colours=[[1, 0, 0]]), "expected 2 block colours"),
        (lambda: gym.make("valuespace/TabletopSkills-v0", **SCENE), "not pixels"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
