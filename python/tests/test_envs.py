import copy
import json
import multiprocessing
import pickle
import threading
import time

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

import valuespace as vs

MOTOR, SKILLS = "valuespace/Tabletop-v0", "valuespace/TabletopSkills-v0"
SHORT = [
    (MOTOR, {"max_steps": 7, "distractors": 2}),
    (SKILLS, {"max_runs": 3, "goal": "drawer_open"}),
]


def play(env, actions):
    return [env.step(action) for action in actions]


def random_actions(env, count):
    env.action_space.seed(0)
    return [env.action_space.sample() for _ in range(count)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "keywords"), [(MOTOR, {}), (MOTOR, {"skill": "pick"}), (SKILLS, {})]
)
def test_both_env_checkers_have_nothing_to_say(name, keywords):
    check_env(gym.make(name, render_mode="rgb_array", **keywords).unwrapped)
    check_env_for_sb3(gym.make(name, render_mode="rgb_array", **keywords), skip_render_check=False)


def test_the_planned_skills_earn_the_reward_and_nothing_else_does():
    env = gym.make(SKILLS, task="stow")
    env.reset(seed=0)
    plan = ["open_drawer", "pick(blue)", "place_in_drawer(blue)", "close_drawer"]
    steps = play(env, [env.unwrapped.skills.index(skill) for skill in plan])
    assert [(step[1], step[2], step[4]["is_success"]) for step in steps] == [
        (0, False, False)
    ] * 3 + [(1, True, True)]
    assert env.unwrapped.goal == ["in_drawer(blue)", "drawer_closed"]
    with pytest.raises(ValueError, match="call reset"):
        env.step(0)


def test_one_skill_is_rewarded_for_its_outcome():
    env = gym.make(MOTOR, skill="place_on_counter")
    for action, reward in [([0, 0, 0, 0, 0], 0), ([0, 0, -1, 0, 0.2], 1)]:
        env.reset(seed=1)
        while not any((step := env.step(action))[2:4]):
            pass
        assert step[1:4] == (reward, reward == 1, reward == 0)


@pytest.mark.parametrize(
    "keywords",
    [
        {"task": "swap"},
        {"blocks": 3},
        {"distractors": 1},
        {"shifts": ["hand-start"]},
        {"skill": "stack"},
    ],
)
def test_each_keyword_changes_the_scene(keywords):
    plain, changed = (gym.make(MOTOR, **it).reset(seed=0)[0] for it in ({}, keywords))
    assert not np.array_equal(plain, changed)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"task": "stwo"}, "use one of stow"),
        ({"blocks": 11}, "1 to 10 blocks"),
        ({"goal": "on(red, teal)"}, "teal"),
        ({"skill": "pick", "task": "swap"}, "not both"),
        ({"scenario": "absent.toml"}, "absent.toml"),
        ({"distracters": 3}, "distracters"),
    ],
)
def test_bad_keywords_are_named(keywords, cause):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=cause):
        gym.make(MOTOR, **keywords)


def test_a_refused_action_changes_nothing():
    for make, shape in [(lambda: gym.make(MOTOR), (5,)), (lambda: gym.make_vec(MOTOR, 3), (3, 5))]:
        env, twin, good = make(), make(), np.ones(shape)
        with pytest.raises(ValueError, match="call reset"):
            env.step(good)
        assert data_equivalence(env.reset(seed=2**64 - 4), twin.reset(seed=2**64 - 4), exact=True)
        one_nan = good.copy()
        one_nan.flat[-1] = np.nan
        for bad in (one_nan, np.ones(4)):
            with pytest.raises(ValueError, match="action"):
                env.step(bad)
        assert data_equivalence(env.step(good), twin.step(good), exact=True)


@pytest.mark.parametrize(("name", "keywords"), SHORT)
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_vector_env_matches_sync_vector_env_and_never_reuses_an_array(name, keywords, threads):
    keywords = {**keywords, "render_mode": "rgb_array", "width": 40, "height": 30}
    ours = gym.make_vec(name, 5, threads=threads, **keywords)
    theirs = gym.make_vec(name, 5, vectorization_mode="sync", **keywords)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    actions, mask = random_actions(ours, 20), np.arange(5) % 2 == 0

    def history(env):
        first = [env.reset(seed=3), *play(env, actions)]
        return [*first, env.reset(options={"reset_mask": mask}), *play(env, actions), env.render()]

    expected = history(theirs)
    assert any(step[2].any() or step[3].any() for step in expected[1:21])
    for step, other in zip(history(ours), expected, strict=True):
        assert data_equivalence(step, other, exact=True)


def continue_from(pickled, actions):
    return play(pickle.loads(pickled), actions), vs.Agent().values(np.zeros(60))


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_pickle_made_mid_grasp_continues_exactly_in_another_process(method):
    values = vs.Agent().values(np.zeros(60))
    envs = [gym.make(MOTOR, skill="stack"), gym.make(SKILLS), gym.make_vec(MOTOR, 3, max_steps=4)]
    with multiprocessing.get_context(method).Pool(1) as pool:
        for env in envs:
            env.reset(seed=0)
            actions = random_actions(env, 6)
            if env is envs[0]:
                actions = [action * [1, 1, 0, 1, 0] for action in actions]
            play(env, actions[:4])
            twin = copy.deepcopy(env)
            there, their_values = pool.apply(continue_from, (pickle.dumps(env), actions[4:]))
            for step, *others in zip(
                play(env, actions[4:]), there, play(twin, actions[4:]), strict=True
            ):
                assert all(data_equivalence(step, other, exact=True) for other in others)
            assert np.array_equal(values, their_values)


def test_the_vector_env_lets_other_threads_run():
    env = gym.make_vec(SKILLS, 256, threads=1)
    env.reset(seed=0)
    worker, turns = threading.Thread(target=env.step, args=(np.full(256, 2),)), 0
    worker.start()
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 10


def test_a_picture_has_the_size_asked_for_and_shows_the_blocks():
    env = gym.make(SKILLS, render_mode="rgb_array", width=200, height=160)
    env.reset(seed=0)
    red, green, blue = np.moveaxis(env.render().astype(int), -1, 0)
    assert red.shape == (160, 200)
    assert (blue > 2 * green).sum() > 20 and (red > 3 * green).sum() > 20


@pytest.mark.parametrize(
    ("name", "limit", "keywords", "length"),
    [
        (MOTOR, 5, {}, 5),
        (MOTOR, 500, {}, 500),
        (MOTOR, -1, {}, 300),
        (MOTOR, 9, {"max_steps": 4}, 4),
        (SKILLS, 14, {}, 14),
        ("valuespace/Practice-v0", 5, {}, 5),
        ("valuespace/Practice-v0", 100, {}, 100),
    ],
)
def test_a_time_limit_means_the_same_however_envs_are_made(name, limit, keywords, length):
    for mode in ("sync", "vector_entry_point"):
        envs = gym.make_vec(name, 1, vectorization_mode=mode, max_episode_steps=limit, **keywords)
        envs.reset(seed=0)
        idle = np.zeros(envs.action_space.shape, envs.action_space.dtype)
        ends = [step[3][0] for step in play(envs, [idle] * (2 * length + 1))]
        assert np.flatnonzero(ends).tolist() == [length - 1, 2 * length], mode


def test_an_env_made_again_from_its_spec_keeps_its_time_limit():
    env = gym.make(gym.make("valuespace/Practice-v0", max_episode_steps=100).spec)
    env.reset(seed=0)
    assert [step[3] for step in play(env, np.zeros((100, 5)))].index(True) == 99


def test_an_episode_that_ends_on_its_last_step_is_also_truncated():
    for mode in ("sync", "vector_entry_point"):
        envs = gym.make_vec(
            SKILLS, vectorization_mode=mode, max_episode_steps=1, goal="drawer_open"
        )
        envs.reset(seed=0)
        assert [flags[0] for flags in envs.step([0])[2:4]] == [True, True]


def test_a_vector_env_shows_its_goals_and_keeps_no_array_that_it_returned():
    ours = gym.make_vec(MOTOR, 3, task="tower")
    theirs = gym.make_vec(MOTOR, 3, task="tower", vectorization_mode="sync")
    expected, mask = theirs.reset(seed=0)[0], np.array([True, False, False])
    ours.reset(seed=0)[0].fill(0)
    assert ours.unwrapped.goal == ours.get_attr("goal") == theirs.get_attr("goal")
    assert len({str(goal) for goal in ours.unwrapped.goal}) > 1
    assert np.array_equal(ours.reset(seed=0, options={"reset_mask": mask})[0], expected)


def test_a_skill_level_video_takes_about_as_long_as_the_robot(tmp_path):
    trace = tmp_path / "trace"
    vs._native.output(["valuespace", "run", "--episodes", "10", "--trace", str(trace)])
    seconds = np.mean([json.loads(line)["steps"] for line in trace.read_text().splitlines()]) / 10
    for env in (gym.make(SKILLS), gym.make_vec(SKILLS, 1)):
        assert 1 / env.metadata["render_fps"] == pytest.approx(seconds, rel=0.3)
