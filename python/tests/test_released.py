"""Files that a release wrote open whole. `expected.json` has what that release made of them."""

import json
import pathlib
import pickle

import numpy as np
import pytest
from toys import WALK_SKILLS, Walk

import valuespace as vs

STORED = pathlib.Path(__file__).parents[2] / "tests/released/0.1.0/python"
EXPECTED = json.loads((STORED / "expected.json").read_text())
OBSERVATIONS = [Walk().reset(seed=seed)[0] for seed in range(4)]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_a_value_space_keeps_its_values_and_planners(is_saved_again, tmp_path):
    space = vs.ValueSpace(Walk(), WALK_SKILLS).load(STORED / "walk.vs")
    if is_saved_again:
        space.save(tmp_path / "walk.vs")
        space = vs.ValueSpace(Walk(), WALK_SKILLS).load(tmp_path / "walk.vs")
    assert_close([space.values(it) for it in OBSERVATIONS], EXPECTED["values"])
    assert str(space.theory) == EXPECTED["theory"]
    for planner in ("mpc", "search", "policy", "symbolic"):
        assert sum(space.run("reward", planner=planner, seed=it).success for it in range(20)) >= 15


def test_a_policy_keeps_its_actions_and_critic():
    policy = vs.Policy.load(STORED / "walk.skill", Walk())
    assert_close([policy(it) for it in OBSERVATIONS], EXPECTED["actions"])
    assert_close([policy.critic(it) for it in OBSERVATIONS], EXPECTED["critics"])


def test_a_theory_keeps_its_rules():
    assert str(vs.Theory.load(STORED / "walk.theory")) == EXPECTED["theory"]


def test_pickled_envs_go_on():
    for name, env in pickle.loads((STORED / "envs.pickle").read_bytes()).items():
        action = np.full(env.action_space.shape, -0.5, np.float32)
        assert_close(env.step(action)[0], EXPECTED["next"][name])
