import importlib.util
import pathlib
import random
import sys

import gymnasium as gym
import pytest
from unified_planning.engines.compilers import Grounder
from unified_planning.io import PDDLReader

import valuespace as vs

REPOSITORY = pathlib.Path(__file__).parents[2]


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


symbolic = load(REPOSITORY / "scripts/symbolic.py")
delivery = load(REPOSITORY / "examples/delivery.py")


class Lamps(gym.Env):
    """Lamps that light only once the power is on."""

    action_space = gym.spaces.Discrete(100)

    def __init__(self, count):
        self.observation_space = gym.spaces.MultiBinary(1 + count)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = [0] * self.observation_space.n
        return list(self.state), {}

    def step(self, action):
        self.state[action] = int(action == 0 or self.state[0])
        return list(self.state), 0.0, False, False, {}


def lamp_space(names):
    def skill(name, index):
        return vs.Skill(
            name, lambda _: index, value=lambda it: it[index] or 0.5 * (index == 0 or it[0])
        )

    skills = [skill(f"light({name})", 1 + index) for index, name in enumerate(names)]
    return vs.ValueSpace(Lamps(len(names)), [skill("power on!", 0), *skills])


@pytest.fixture(scope="module")
def lamp_theory():
    return lamp_space("ab").learn(runs=200, updates=1).theory


@pytest.mark.parametrize("flags", symbolic.TASKS)
def test_other_planners_read_our_pddl_and_we_run_their_plans(flags, tmp_path):
    assert symbolic.exchange(flags, 0, tmp_path) == (True, True)
    _, *rest = (tmp_path / "plan.txt").read_text().splitlines()
    assert not symbolic.is_valid(tmp_path, "\n".join(rest))


def test_no_action_adds_and_deletes_one_atom(tmp_path):
    symbolic.command("rules", "--out", tmp_path, "--blocks", 3, "--goal", "near(red, blue)")
    problem = PDDLReader().parse_problem(*(f"{tmp_path}/{it}.pddl" for it in ("domain", "problem")))
    actions = Grounder().compile(problem).problem.actions
    assert sum(action.name.startswith("move_near") for action in actions) == 6
    for action in actions:
        added = {it.fluent for it in action.effects if it.value.is_true()}
        assert not added & {it.fluent for it in action.effects if it.value.is_false()}, action
    (tmp_path / "plain.txt").write_text("(move_near red blue)")
    flags = ["--blocks", 3, "--goal", "near(red, blue)", "--plan", tmp_path / "plain.txt"]
    assert "Success" in symbolic.command("run", *flags)


def test_the_sketch_tidies_fifty_blocks():
    theory, rng = vs.Agent().theory(), random.Random(0)
    for _ in range(5):
        assert len(theory.solve(symbolic.tidy(50, rng), sketch_only=True)) in (101, 102)


def test_the_agent_states_its_problem():
    agent, (observation, _) = vs.Agent(), gym.make("valuespace/Tabletop-v0").reset(seed=0)
    plan = ["open_drawer", "pick(blue)", "place_in_drawer(blue)", "close_drawer"]
    assert agent.theory().solve(agent.problem(observation)) == plan
    after = agent.theory().predict(agent.skills(), agent.values(observation), "open_drawer")
    assert after[:2] == ["done", "can"]


def test_sketches_deliver_on_larger_grids():
    assert delivery.main() == [20, 20]


def test_rules_from_few_objects_run_many(lamp_theory, tmp_path):
    lamp_theory.save(tmp_path / "lamps.theory")
    large = lamp_space("abcdefg")
    large.theory = vs.Theory.load(tmp_path / "lamps.theory")
    assert "light(X) if power on!_done" in str(large.theory)
    rollout = large.run(["light(c)", "light(g)"], planner="symbolic")
    assert rollout.success and sorted(rollout.skills) == ["light(c)", "light(g)", "power on!"]
    with pytest.raises(ValueError, match="call learn first"):
        large.run("light(c)", planner="search")


def test_any_names_make_valid_pddl(lamp_theory, tmp_path):
    names = ["and", "Light", "light", "1 é", "a;b", "not", "goal", "init", "action", "sin"]
    space = lamp_space(names)
    problem = space.problem(space.env.reset()[0], [f"light({name})" for name in names])
    for name, text in zip(("domain", "problem"), lamp_theory.pddl(problem), strict=True):
        (tmp_path / f"{name}.pddl").write_text(text)
    assert symbolic.is_valid(tmp_path, lamp_theory.pddl_plan(problem))
    theirs = "\n".join(symbolic.greedy_search(symbolic.ground(tmp_path)))
    assert sorted(lamp_theory.read_plan(problem, theirs)) == sorted(it.name for it in space.skills)


def test_bad_input_is_refused_by_name(lamp_theory):
    unknown = vs.Problem(["fly(a)"], done=[], goal=["fly(a)"])
    dark = vs.Problem(["light(a)"], done=[], goal=["light(a)"])
    assert lamp_theory.solve(dark) is None
    for call, cause in [
        (lambda: vs.Problem(["a"], done=["b"], goal=["a"]), 'no skill "b"'),
        (lambda: lamp_theory.solve(unknown), "know no skill like"),
        (lambda: lamp_theory.with_sketch([dark]), "has no plan"),
        (lambda: lamp_theory.with_sketch([], width=3), "from 0 to 2"),
        (lambda: vs.Theory.learn([(["a"], [[0.5], [float("nan")]], ["a"])]), "from 0 to 1"),
        (lambda: vs.Theory.learn([(["a"], [[0.5]], ["a"])]), "need 2 states"),
        (lambda: vs.Theory.load(__file__), "not a valuespace theory"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
