"""Measures the learned rules with other planners: their plans on the robot, and a race with 50 blocks.

It needs the package with its `test` extra.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path

from pyperplan import grounding, planner
from pyperplan.pddl.parser import Parser
from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.io import PDDLReader

import valuespace as vs

FIRST_SEED = 4242
TASKS = ["--task swap", "--task tidy --blocks 6", "--task tower --blocks 4", "--task rearrange"]


def command(*arguments: object) -> str:
    words = [sys.executable, "-m", "valuespace", *map(str, arguments)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def is_valid(folder: Path, plan: str) -> bool:
    """By unified-planning's validator."""
    reader = PDDLReader()
    problem = reader.parse_problem(str(folder / "domain.pddl"), str(folder / "problem.pddl"))
    result = SequentialPlanValidator().validate(problem, reader.parse_plan_string(problem, plan))
    return bool(result.status == ValidationResultStatus.VALID)


def ground(folder: Path):
    parser = Parser(str(folder / "domain.pddl"), str(folder / "problem.pddl"))
    return grounding.ground(parser.parse_problem(parser.parse_domain()))


def greedy_search(task) -> list[str]:
    steps = planner.SEARCHES["gbf"](task, planner.HEURISTICS["hff"](task))
    return [step.name for step in steps]


def exchange(flags: str, seed: int, folder: Path) -> tuple[bool, bool]:
    """Whether our plan is valid, and whether pyperplan's succeeds on the robot."""
    scene = [*flags.split(), "--seed", seed]
    command("rules", "--out", folder, *scene)
    (folder / "theirs.txt").write_text("\n".join(greedy_search(ground(folder))))
    summary = json.loads(command("run", "--plan", folder / "theirs.txt", "--json", *scene))
    return is_valid(folder, (folder / "plan.txt").read_text()), summary["successes"] == 1


def tidy(count: int, rng: random.Random) -> vs.Problem:
    """Some blocks start near one another, and the drawer starts open or shut."""
    blocks = [f"b{block}" for block in range(count)]
    skills = ["open_drawer", "close_drawer"]
    skills += [
        f"{it}({a})" for it in ("pick", "place_in_drawer", "place_on_counter") for a in blocks
    ]
    skills += [
        f"{it}({a}, {b})" for it in ("stack", "move_near") for a, b in permutations(blocks, 2)
    ]
    done = [rng.choice(skills[:2]), *(f"place_on_counter({a})" for a in blocks)]
    for a, b in (rng.sample(blocks, 2) for _ in range(count // 4)):
        done += [f"move_near({a}, {b})", f"move_near({b}, {a})"]
    goal = ["close_drawer", *(f"place_in_drawer({a})" for a in blocks)]
    return vs.Problem(skills, done=done, goal=goal)


def race(theory: vs.Theory, problem: vs.Problem, folder: Path) -> tuple[float, float]:
    """Our seconds and pyperplan's. Ours include grounding, and theirs are for the search alone."""
    started = time.perf_counter()
    plan = theory.solve(problem, sketch_only=True)
    ours = time.perf_counter() - started
    assert plan is not None
    # It gets only the actions that our plan uses, which makes its search far smaller.
    domain, text = theory.pddl(problem)
    used = {line[1:-1].split()[0] for line in str(theory.pddl_plan(problem)).splitlines()}
    head, *actions = domain.rstrip().removesuffix(")").split("(:action ")
    kept = [head, *(action for action in actions if action.split()[0] in used)]
    (folder / "domain.pddl").write_text("(:action ".join(kept) + "\n)")
    (folder / "problem.pddl").write_text(text)
    task = ground(folder)
    started = time.perf_counter()
    greedy_search(task)
    return ours, time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, theory, rng = Path(name), vs.Agent().theory(), random.Random(FIRST_SEED)
        plans = [theory.solve(tidy(50, rng), sketch_only=True) for _ in range(200)]
        lengths = sorted({len(plan) for plan in plans if plan})
        print(
            f"The sketch solves {sum(map(bool, plans))} of 200 with 50 blocks, in {lengths} skills."
        )
        times = [race(theory, tidy(50, rng), folder) for _ in range(5)]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        print(
            f"Median of 5: {1e3 * ours:.1f} ms, pyperplan {1e3 * theirs:.0f} ms: {theirs / ours:.0f} x."
        )
        print("\n| Task | Ours valid | pyperplan's succeed on the robot |\n|---|---|---|")
        for flags in TASKS:
            results = [exchange(flags, FIRST_SEED + seed, folder) for seed in range(50)]
            valid, succeeded = map(sum, zip(*results, strict=True))
            print(f"| `{flags}` | {valid} of 50 | {succeeded} of 50 |")


if __name__ == "__main__":
    main()
