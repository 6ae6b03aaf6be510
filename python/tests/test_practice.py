import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import valuespace as vs

PRACTICE = "valuespace/Practice-v0"
LIFT = np.array([0, 0, 1, 0, -1], np.float32)


def lifting_succeeds(env, seed, grade):
    env.reset(seed=seed, options={"grade": grade})
    while True:
        _, reward, terminated, truncated, _ = env.step(LIFT)
        if terminated or truncated:
            return reward == 1


@pytest.mark.filterwarnings("error")
def test_the_env_checker_has_nothing_to_say():
    check_env(gym.make(PRACTICE, skill="stack", render_mode="rgb_array").unwrapped)


def test_a_low_grade_starts_almost_done():
    env = gym.make(PRACTICE, skill="pick")
    easy, full = (sum(lifting_succeeds(env, seed, grade) for seed in range(40)) for grade in (0, 1))
    assert easy > 25
    assert full < 5


def test_the_vector_env_takes_a_grade_for_each_env_and_pickles():
    env, envs = gym.make(PRACTICE), gym.make_vec(PRACTICE, num_envs=2, threads=2)
    observations, _ = envs.reset(seed=[3, 4], options={"grade": [0.0, 0.7]})
    for row, seed, grade in zip(observations, [3, 4], [0.0, 0.7], strict=True):
        assert np.array_equal(row, env.reset(seed=seed, options={"grade": grade})[0])
    copy, actions = pickle.loads(pickle.dumps(envs)), np.stack([LIFT, -LIFT])
    assert np.array_equal(copy.step(actions)[0], envs.step(actions)[0])


def test_the_curriculum_dwells_on_grades_that_sometimes_work():
    curriculum, rng, grades = vs.Curriculum(seed=0), np.random.default_rng(0), []
    for _ in range(6000):
        lesson = curriculum.draw()
        is_hard = 0.3 < lesson.grade < 0.6
        curriculum.record(lesson, not is_hard or rng.random() < 0.5)
        grades.append(lesson.grade)
    late = np.array(grades[3000:])
    assert np.mean((late > 0.3) & (late < 0.6)) > 2 * np.mean(late < 0.3)


@pytest.mark.parametrize(
    ("keywords", "options", "cause"),
    [
        ({"skill": "juggle"}, None, "juggle"),
        ({}, {"grade": 1.5}, "grade"),
        ({}, {"grade": float("nan")}, "grade"),
        ({}, {"level": 1}, "level"),
    ],
)
def test_bad_input_is_named(keywords, options, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(PRACTICE, **keywords).reset(options=options)
