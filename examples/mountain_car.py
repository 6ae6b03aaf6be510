"""Your own env and skills: Gymnasium's mountain car must climb backwards before it can win."""

import gymnasium as gym

import valuespace as vs

env = gym.make("MountainCar-v0", max_episode_steps=400)
skills = [
    vs.Skill(
        "swing_back",
        policy=lambda obs: 2 if obs[1] > 0 else 0,
        success=lambda obs, env: obs[0] < -0.9,
        max_steps=150,
    ),
    vs.Skill(
        "drive_up", policy=lambda obs: 2, success=lambda obs, env: obs[0] >= 0.5, max_steps=60
    ),
]
space = vs.ValueSpace(env, skills).learn(runs=600)
space.save("car.vs")

space = vs.ValueSpace(env, skills).load("car.vs")
print(space.plan(env.reset(seed=1)[0], goal="drive_up"))
rollout = space.run(goal="drive_up", planner="mpc", seed=1)
print(rollout)
rollout.plot("car.svg")
