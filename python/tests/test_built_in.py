"""The built-in agent outside its own episodes."""

import gymnasium as gym
import numpy as np
import pytest

import valuespace as vs


@pytest.mark.parametrize("observe", ["state", "pixels"])
def test_its_controller_drives_the_env(observe):
    scene = {"task": "swap", "observe": observe}
    env, controller = gym.make("valuespace/Tabletop-v0", **scene), vs.Agent().controller(**scene)
    for seed in range(5):
        (observation, _), is_over, skills = env.reset(seed=seed), False, set()
        controller.reset()
        while not is_over and (action := controller.act(observation)) is not None:
            skills.update(controller.plan[:1])
            observation, reward, is_over, *_ = env.step(action)
        assert reward == 1 and {"open_drawer", "pick(red)", "place_in_drawer(blue)"} <= skills
        assert (
            dict(zip(controller.names, controller.values, strict=True))["place_on_counter(red)"]
            > 0.75
        )


def test_its_controller_stops_when_the_goal_holds():
    observation, _ = gym.make("valuespace/Tabletop-v0").reset(seed=0)
    controller = vs.Agent().controller(goal="not in_drawer(any)")
    assert controller.act(observation) is None and controller.status == "done"
    with pytest.raises(ValueError, match="not 3"):
        vs.Agent().controller().act([1, 2, 3])


def test_its_skills_join_one_of_a_users_own():
    agent, scene = vs.Agent(), {"task": "random", "blocks": 3}
    env = gym.make("valuespace/Tabletop-v0", **scene, max_episode_steps=3000)
    up = vs.Skill(
        "raise", lambda _: np.float32([0, 0, 1, 0, 0]), success=lambda it, _: it[2] > 0.24
    )
    space = vs.ValueSpace(env, [*agent.as_skills(**scene), up], objects=agent.objects(**scene))
    space.learn(runs=3000, processes=2)

    # The env ends an episode at its own goal, so that is one which ours does not pass through.
    other = gym.make("valuespace/Tabletop-v0", blocks=3, goal="holding(green)", max_steps=3000)
    goal = "place_in_drawer(blue), close_drawer, raise"
    rollouts = [space.run(goal, env=other, seed=seed) for seed in range(20)]
    assert sum(it.success for it in rollouts) >= 19
