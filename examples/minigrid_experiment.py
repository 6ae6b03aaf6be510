"""The model-free experiment of Shah et al. (2022) on MiniGrid. docs/minigrid.md has the protocol.

python examples/minigrid_experiment.py --out runs/minigrid
"""

import argparse
import pathlib

import rooms
import valuespace as vs

# Training draws its seeds from above 2**31.
FIRST_TEST_SEED = 1_000_000


def learn_skills(lessons, folder, seed, effort):
    """Trained skills are kept in `folder`, so a second run skips them."""
    skills = []
    for lesson in lessons:
        path = folder / f"{lesson.name}.skill"
        if not path.exists():
            steps = round(effort * lesson.training_steps)
            vs.train_policy(lesson.make_env, steps=steps, gamma=0.93, seed=seed).save(path)
        policy = vs.Policy.load(path, lesson.make_env())
        skills.append(
            vs.Skill(lesson.name, policy, success=lesson.success, max_steps=lesson.max_steps)
        )
    return skills


def learn_values(skills, env, path, seed, effort):
    """Returns a function that makes a space with these values for any env."""
    if not path.exists():
        budget = {"runs": round(effort * 16_000), "updates": round(effort * 4000), "seed": seed}
        vs.ValueSpace(env, skills).learn_values(**budget).save(path)
    return lambda task: vs.ValueSpace(task, skills).load(path)


def compare(title, with_values, train_env, test_envs, flags):
    """Prints a row for each test env: the policy over values, and the one over raw observations."""
    budget = {"runs": round(flags.effort * 6000), "updates": round(flags.effort * 3000)}
    states = ("values", "observation")
    spaces = [with_values(train_env).learn(state=it, seed=flags.seed, **budget) for it in states]
    seeds = range(flags.first_test_seed, flags.first_test_seed + flags.episodes)
    for name, env in test_envs.items():
        wins = [
            sum(it.run("reward", env=env, planner="policy", seed=s).success for s in seeds)
            for it in spaces
        ]
        print(
            f"| {title} | {name} | {wins[0] / len(seeds):.3f} | {wins[1] / len(seeds):.3f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=pathlib.Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--first-test-seed", type=int, default=FIRST_TEST_SEED)
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies every budget")
    parser.add_argument("--rooms", type=int, nargs="+", default=[2, 4, 6, 10])
    flags = parser.parse_args()
    folder = flags.out / f"seed-{flags.seed}-effort-{flags.effort}"
    folder.mkdir(parents=True, exist_ok=True)

    def prepare(lessons, env, name):
        skills = learn_skills(lessons, folder, flags.seed, flags.effort)
        return learn_values(skills, env, folder / f"{name}.vs", flags.seed, flags.effort)

    print(
        "| Policy trained on | Tested on | Over values | Over raw observations |\n|---|---|---|---|"
    )
    with_values = prepare(rooms.MULTI_ROOM_LESSONS, rooms.View(rooms.OneRoom()), "multi-room")
    envs = {f"{count} rooms": rooms.multi_room(count) for count in flags.rooms}
    for name, env in envs.items():
        compare(name, with_values, env, envs if name == "2 rooms" else {name: env}, flags)
    env = rooms.key_corridor()
    with_values = prepare(rooms.KEY_CORRIDOR_LESSONS, env, "key-corridor")
    compare("KeyCorridorS3R3", with_values, env, {"KeyCorridorS3R3": env}, flags)


if __name__ == "__main__":
    main()
