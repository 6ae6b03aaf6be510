"""Rules and sketches for your own skills: a courier fetches packages to one cell of a grid.

The rules come from random runs on a 3 by 3 grid, and the sketches from grids of up to 4 by 4.
"""

import random
from dataclasses import dataclass

import valuespace as vs


@dataclass
class Grid:
    side: int
    courier: int
    depot: int
    packages: list[int | None]
    """Each one's cell, or `None` while it is carried."""

    @classmethod
    def draw(cls, side: int, packages: int, rng: random.Random) -> "Grid":
        courier, depot, *cells = (rng.randrange(side**2) for _ in range(2 + packages))
        return cls(side, courier, depot, [*cells])

    def values(self) -> dict[str, float]:
        """1 where a skill is done, 0.5 where it can be run, and otherwise 0."""
        values = {}
        for cell in range(self.side**2):
            roads = [to for to in range(self.side**2) if self.distance(cell, to) == 1]
            # An axis that is never run is a fact to reason with.
            values |= {f"road(c{cell}, c{to})": 1.0 for to in roads}
            values[f"go(c{cell})"] = value(cell == self.courier, self.courier in roads)
            for package, place in enumerate(self.packages):
                can_drop = place is None and cell == self.courier
                values[f"drop(p{package}, c{cell})"] = value(place == cell, can_drop)
        for package, place in enumerate(self.packages):
            can_take = place == self.courier and None not in self.packages
            values[f"take(p{package})"] = value(place is None, can_take)
        return values

    def distance(self, a: int, b: int) -> int:
        return abs(a % self.side - b % self.side) + abs(a // self.side - b // self.side)

    def run(self, skill: str) -> None:
        assert self.values()[skill] == 0.5, f"{skill} cannot be run"
        name, objects = skill.rstrip(")").split("(")
        first = int(objects.split(",")[0][1:])
        if name == "go":
            self.courier = first
        else:
            self.packages[first] = self.courier if name == "drop" else None

    def problem(self) -> vs.Problem:
        values = self.values()
        goal = [f"drop(p{package}, c{self.depot})" for package in range(len(self.packages))]
        return vs.Problem(list(values), done=[it for it in values if values[it] == 1], goal=goal)


def value(is_done: bool, is_possible: bool) -> float:
    return 1.0 if is_done else 0.5 * is_possible


def wander(grid: Grid, rng: random.Random) -> tuple[list[str], list[list[float]], list[str]]:
    states, runs = [grid.values()], []
    for _ in range(50):
        runs.append(rng.choice([skill for skill, it in states[-1].items() if it == 0.5]))
        grid.run(runs[-1])
        states.append(grid.values())
    return list(states[0]), [list(state.values()) for state in states], runs


def main(grids: int = 20) -> list[int]:
    rng = random.Random(0)
    episodes = [wander(Grid.draw(3, 2, rng), rng) for _ in range(30)]
    names = {"go": "at", "take": "carrying", "drop": "in", "road": "road"}
    rules = vs.Theory.learn(episodes, outcomes=names)
    small = [Grid.draw(*size, rng).problem() for size in [(3, 1), (3, 2), (4, 2)] * 3]
    solved = []
    for width in (1, 0):
        theory = rules.with_sketch(small, width=width)
        solved.append(0)
        for _ in range(grids):
            grid = Grid.draw(10, 8, rng)
            for skill in theory.solve(grid.problem(), sketch_only=True) or []:
                grid.run(skill)
            solved[-1] += all(place == grid.depot for place in grid.packages)
        print(theory)
        print(f"It solves {solved[-1]} of {grids} grids of 10 by 10 with 8 packages.\n")
    return solved


if __name__ == "__main__":
    main()
