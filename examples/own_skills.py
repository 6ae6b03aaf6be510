"""Adds skills to the built-in agent, each from nothing but its outcome.

Usage: python examples/own_skills.py --out DIR [NAME ...]
"""

import argparse
import json
import math
import time
from pathlib import Path

import valuespace as vs


def left_of(scene: vs.Scene, a: vs.Block, b: vs.Block) -> bool:
    is_beside = 0.06 < b.x - a.x < 0.10 and abs(b.y - a.y) < 0.02
    return is_beside and a.on_counter and b.on_counter


def push_left(scene: vs.Scene, a: vs.Block) -> bool:
    return a.x < -0.25 and a.on_counter and not a.was_lifted and not a.was_gripped


def ajar(scene: vs.Scene, drawer: vs.Piece) -> bool:
    return 0.4 < drawer.openness < 0.6


def tuck(scene: vs.Scene, a: vs.Block, drawer: vs.Piece) -> bool:
    """In the left part of a drawer."""
    return a.is_in(drawer) and drawer.offset(a)[0] < -0.06


def align(scene: vs.Scene, a: vs.Block, b: vs.Block) -> bool:
    """Turned so that their sides are parallel."""
    return a.on_counter and abs((a.yaw - b.yaw + 45) % 90 - 45) < 8


def present(scene: vs.Scene, a: vs.Block) -> bool:
    """Held out at the front of the table."""
    return a.gripped and math.dist((a.x, a.y, a.z), (0, -0.45, 0.2)) < 0.03


# Each skill's types and outcome, and a goal that names it.
SKILLS = {
    "left_of": (["block", "block"], left_of, "left_of(red, blue)"),
    "push_left": (["block"], push_left, "push_left(red)"),
    "ajar": (["drawer"], ajar, "ajar(drawer)"),
    "tuck": (["block", "drawer"], tuck, "tuck(red, drawer)"),
    "align": (["block", "block"], align, "align(red, blue)"),
    "present": (["block"], present, "present(red)"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SKILLS))
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.names:
        types, outcome, goal = SKILLS[name]
        folder, began = arguments.out / name, time.monotonic()
        # A skill that is already there is not trained again.
        if not (folder / "manifest.json").exists():
            vs.Agent().add_skill(name, types, outcome, out=folder, seed=arguments.seed)
        seconds, agent = time.monotonic() - began, vs.Agent(folder, {name: outcome})
        episodes = agent.run(blocks=3, goal=goal, episodes=200, seed=4242)
        result = {"seconds": round(seconds), "goals_of_200": sum(it.success for it in episodes)}
        print(json.dumps(vars(agent.own_skills[0]) | result), flush=True)


if __name__ == "__main__":
    main()
