"""Skills and critics from Stable-Baselines3, composed to cross MiniGrid's four rooms.

python examples/sb3_skills.py
"""

import argparse
import pathlib

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import rooms
import valuespace as vs
from sb3_weights import learn_or_load

# Cells of the 7x7 view: the agent stands at (3, 6) and looks towards (3, 0).
AHEAD, LEFT, RIGHT = (3, 5), (2, 6), (4, 6)
# Entries of a cell, as in rooms.CELL_CODES.
WALL, DOOR, GOAL, CLOSED = 1, 2, 3, 6


def cells(observation):
    return observation.reshape(7, 7, -1)


def faces_closed_door(observation):
    return cells(observation)[AHEAD][CLOSED] > 0


def faces_door(observation):
    return cells(observation)[AHEAD][DOOR] > 0


def sees_goal(observation):
    return cells(observation)[..., GOAL].any()


def is_in_doorway(observation):
    return cells(observation)[LEFT][WALL] > 0 and cells(observation)[RIGHT][WALL] > 0


def skill(lesson, steps, folder, is_done, is_in_place):
    """A critic never sees the states in which its skill is done or out of place, and says anything
    there. So simple tests of the observation settle those, and the critic the rest."""
    envs = make_vec_env(lesson.make_env, n_envs=16, seed=0)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=64,
        batch_size=256,
        n_epochs=6,
        learning_rate=1e-3,
        gamma=0.93,
        seed=0,
    )
    learn_or_load(model, steps, folder, lesson.name)

    def value(observation):
        if is_done(observation):
            return 1.0
        with torch.no_grad():
            critic = model.policy.predict_values(model.policy.obs_to_tensor(observation)[0]).item()
        return 0.5 * is_in_place(observation) * min(max(critic / 0.3, 0.0), 1.0)

    return vs.Skill(
        lesson.name, lambda obs: model.predict(obs)[0], value=value, max_steps=lesson.max_steps
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=150_000, help="of PPO, for each long skill")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--out", type=pathlib.Path, help="keeps the weights for a second run")
    flags = parser.parse_args()
    torch.set_num_threads(1)

    find_door, enter, reach_goal = rooms.MULTI_ROOM_LESSONS
    skills = [
        skill(find_door, flags.steps, flags.out, faces_closed_door, lambda obs: not sees_goal(obs)),
        skill(enter, flags.steps // 8, flags.out, is_in_doorway, faces_door),
        skill(reach_goal, flags.steps, flags.out, lambda obs: False, sees_goal),
    ]
    space = vs.ValueSpace(rooms.multi_room(4), skills).learn(runs=min(1500, flags.steps // 50))
    seeds = range(1_000_000, 1_000_000 + flags.episodes)
    wins = sum(space.run("reward", planner="policy", seed=seed).success for seed in seeds)
    print(f"{wins} of {flags.episodes} episodes succeeded")


if __name__ == "__main__":
    main()
