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


def shelve(scene: vs.Scene, a: vs.Block, drawer: vs.Piece) -> bool:
    """On top of a drawer's cabinet, which stays behind as the tray slides 0.22 m out."""
    x, y = drawer.offset(a)
    is_over = abs(x) < 0.17 and abs(y - 0.22 * drawer.openness) < 0.1
    return is_over and 0.09 < a.z < 0.105 and a.at_rest


def centre(scene: vs.Scene, a: vs.Block) -> bool:
    return a.on_counter and math.dist((a.x, a.y), (0, -0.25)) < 0.015


def drag(scene: vs.Scene, a: vs.Block, region: vs.Piece) -> bool:
    return a.is_in(region) and not a.was_lifted


KITCHEN = Path(__file__).parents[1] / "scenarios/kitchen.toml"
# Each skill's types and outcome, and the keywords of a scene whose goal names it.
SKILLS = {
    "left_of": (["block", "block"], left_of, {"blocks": 3, "goal": "left_of(red, blue)"}),
    "push_left": (["block"], push_left, {"blocks": 3, "goal": "push_left(red)"}),
    "ajar": (["drawer"], ajar, {"blocks": 3, "goal": "ajar(drawer)"}),
    "shelve": (["block", "drawer"], shelve, {"blocks": 3, "goal": "shelve(red, drawer)"}),
    "centre": (["block"], centre, {"blocks": 3, "goal": "centre(red)"}),
    "drag": (["block", "region"], drag, {"scenario": KITCHEN, "goal": "drag(blue, mat)"}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SKILLS))
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.names:
        types, outcome, scene = SKILLS[name]
        folder, began = arguments.out / name, time.monotonic()
        # A skill that is already there is not trained again.
        if not (folder / "manifest.json").exists():
            vs.Agent().add_skill(name, types, outcome, out=folder, seed=arguments.seed)
        seconds, agent = time.monotonic() - began, vs.Agent(folder, {name: outcome})
        episodes = agent.run(episodes=200, seed=4242, **scene)
        tries = [
            sum(skill.startswith(name) for skill in it.skills) for it in episodes if it.success
        ]
        result = {"seconds": round(seconds), "goals": len(tries), "in_one_try": tries.count(1)}
        print(json.dumps(vars(agent.own_skills[0]) | result), flush=True)


if __name__ == "__main__":
    main()
