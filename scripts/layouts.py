"""Runs random goals in random layouts of furniture, each written as a scenario file.

It shares no code with the layouts of training. A file that the program refuses, because pieces
overlap or are out of reach, is drawn again. Usage: python scripts/layouts.py [--agent DIR] [--seed S]
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import valuespace as vs

BLOCKS = ["red", "blue", "green", "yellow"]


def entry(piece: dict[str, object]) -> str:
    return "{ " + ", ".join(f"{key} = {json.dumps(it)}" for key, it in piece.items()) + " }"


def text(blocks: list[str], pieces: list[dict[str, object]], *facts: list[str]) -> str:
    lists = [json.dumps(it) for it in (blocks, *facts)]
    furniture = ",\n".join(map(entry, pieces))
    return "blocks = {}\nstart = {}\ngoal = {}\n".format(*lists) + f"furniture = [\n{furniture}\n]"


def is_accepted(agent: vs.Agent, path: Path, scenario: str) -> bool:
    path.write_text(scenario)
    try:
        agent.skills(scenario=path)
    except ValueError:
        return False
    return True


def layout(agent: vs.Agent, path: Path, drawers: int, rng: random.Random) -> list[dict]:
    """A bin and a region, and in half of the layouts a button that locks one drawer or more."""
    wanted = [{"name": f"drawer{index}", "kind": "drawer"} for index in range(drawers)]
    sides = [round(rng.uniform(0.12, 0.22), 3) for _ in range(4)]
    wanted.append({"name": "tub", "kind": "bin", "size": [*sides[:2], rng.uniform(0.03, 0.07)]})
    wanted.append({"name": "mat", "kind": "region", "size": sides[2:]})
    wanted += [{"name": "knob", "kind": "button"}] * (rng.random() < 0.5)
    pieces: list[dict] = []
    while len(pieces) < len(wanted):
        for _ in range(200):
            position = [round(rng.uniform(-0.42, 0.42), 3), round(rng.uniform(-0.48, 0.42), 3)]
            piece = wanted[len(pieces)] | {"position": position, "yaw": rng.randrange(-180, 180)}
            if is_accepted(agent, path, text(BLOCKS, [*pieces, piece], [], ["holding(red)"])):
                pieces.append(piece)
                break
        else:
            pieces = []
    if pieces[-1]["kind"] == "button":
        for piece in rng.sample(pieces[:drawers], rng.randint(1, drawers)):
            piece["locked_by"] = "knob"
    return pieces


def arrangement(blocks: list[str], pieces: list[dict], rng: random.Random) -> list[str]:
    """A place for every block, and a position for every drawer."""
    drawers = [it["name"] for it in pieces if it["kind"] == "drawer"]
    facts, tops = [f"{rng.choice(['open', 'closed'])}({it})" for it in drawers], []
    for block in rng.sample(blocks, len(blocks)):
        place = rng.choice([*drawers, "tub", "mat", "counter", *tops])
        if place in tops:
            facts.append(f"on({block}, {place})")
            tops.remove(place)
        else:
            facts.append(f"on_counter({block})" if place == "counter" else f"in({block}, {place})")
        tops += [block] * (place not in drawers)
    return facts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent")
    parser.add_argument("--seed", type=int, default=4242)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder for the files of failed episodes")
    arguments = parser.parse_args()
    agent, rng = vs.Agent(arguments.agent), random.Random(arguments.seed)
    successes = dict.fromkeys(["mpc", "search", "policy", "symbolic"], 0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scenario.toml"
        for index in range(arguments.episodes):
            pieces, blocks = layout(agent, path, 1 + index % 3, rng), BLOCKS[: rng.randint(2, 4)]
            scenario = ""
            while not is_accepted(agent, path, scenario):
                scenario = text(blocks, pieces, *(arrangement(blocks, pieces, rng) for _ in "ab"))
            for planner in successes:
                [episode] = agent.run(scenario=path, planner=planner, seed=arguments.seed + index)
                successes[planner] += episode.success
                if arguments.keep and not episode.success:
                    name = f"{planner}-seed-{arguments.seed + index}.toml"
                    (arguments.keep / name).write_text(f"# {episode.ending}\n{scenario}")
    print(json.dumps({"episodes": arguments.episodes, "successes": successes}))


if __name__ == "__main__":
    main()
