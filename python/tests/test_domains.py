"""Typed objects, skills with a life of their own, goals, controllers and rollouts."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from toys import BOX_SKILLS, PLANNERS, Boxes, box_space, boxes_in

import valuespace as vs

LOCKED = {"unlocked": 0}


@pytest.fixture(scope="module")
def space():
    return box_space().learn(runs=800, updates=1000)


@pytest.mark.parametrize("planner", PLANNERS)
def test_what_was_learned_among_three_objects_serves_twelve(space, planner, tmp_path):
    space.save(tmp_path / "boxes.vs")
    larger = box_space(12).load(tmp_path / "boxes.vs")
    for seed in range(10):
        rollout = larger.run("open(all)", planner=planner, seed=seed)
        assert (rollout.success, rollout.status) == (True, "done")
        assert len(rollout.skills) == 24 - rollout.observations[0][:, 0].sum()


@pytest.mark.parametrize("planner", PLANNERS)
def test_a_goal_is_a_formula_or_an_example(space, planner):
    def ending(goal):
        rollout = space.run(goal, planner=planner, options=LOCKED)
        assert rollout.success
        return rollout.observations[-1].tolist()

    assert ending("(open(b0) or open(b1)) and not unlock(b0)") == [[0, 0], [1, 3], [0, 0]]
    assert max(ending("not shut(any) or unlock(all)"))[0] == 1
    example = np.float32([[1, 3], [1, 0], [0, 0]])
    assert ending(example) == ending(lambda *_: example) == example.tolist()


def test_a_rollout_has_observations_actions_and_run_boundaries(space):
    rollout = space.run("open(b2)", options=LOCKED)
    assert rollout.runs == [("unlock(b2)", 0, 1), ("open(b2)", 1, 4)]
    assert rollout.actions == [("unlock", 2), *[("open", 2)] * 3]
    assert [it[2].tolist() for it in rollout.observations] == [
        [0, 0],
        *([1, it] for it in range(4)),
    ]
    assert rollout.info == {"steps": 4} and rollout.values.shape == (5, 9)
    assert rollout.names == space.names(rollout.observations[0])


def test_a_controller_plays_the_same_episode_in_a_loop_of_ones_own(space):
    env, controller = Boxes(), space.controller("open(b2)")
    for _ in range(2):
        (observation, info), actions, plans = env.reset(options=LOCKED), [], []
        controller.reset()
        while (action := controller.act(observation, info)) is not None:
            assert np.array_equal(controller.values, space.values(observation))
            actions, plans = [*actions, action], [*plans, controller.plan]
            observation, *_, info = env.step(action)
        assert actions == space.run("open(b2)", options=LOCKED).actions
        assert plans[:2] == [["unlock(b2)", "open(b2)"], ["open(b2)"]]
        assert (controller.status, controller.plan) == ("done", [])


def test_a_skill_is_told_of_its_start_reads_info_and_ends_its_own_run():
    began = {}

    def start(_, box, info):
        began[box] = info["steps"]

    # It goes on for two steps after its outcome holds.
    slow = replace(
        BOX_SKILLS[0], start=start, finished=lambda _, box, info: info["steps"] == began[box] + 3
    )
    space = box_space(skills=[slow, *BOX_SKILLS[1:]]).learn(runs=400, updates=400)
    assert space.run("open(b1)", options=LOCKED).runs == [("unlock(b1)", 0, 3), ("open(b1)", 3, 6)]


def test_a_predicate_is_a_goal_that_no_skill_has():
    ajar = vs.Predicate("ajar", lambda it, _, box: it[int(box[1:]), 1] > 0, types=["box"])
    space = box_space(skills=[*BOX_SKILLS, ajar]).learn(runs=600, updates=600)
    for planner in ("mpc", "search", "symbolic"):
        rollout = space.run("ajar(b0)", planner=planner, options=LOCKED)
        assert (rollout.success, rollout.skills) == (True, ["unlock(b0)", "open(b0)"])


@pytest.mark.parametrize("planner", PLANNERS)
def test_giving_up_names_the_skill_that_fails(space, planner):
    class Jammed(gym.Wrapper):
        def step(self, action):
            return self.env.step(("wait", 0) if action == ("unlock", 1) else action)

    rollout = space.run("open(all)", env=Jammed(Boxes()), planner=planner, options=LOCKED)
    assert rollout.status == "no_plan" and "unlock(b1) did not work" in rollout.ending


def test_a_video_shows_every_step(space, tmp_path):
    rollout = space.run("open(b2)", options=LOCKED, video=tmp_path / "out.gif")
    with Image.open(tmp_path / "out.gif") as gif:
        assert gif.n_frames == len(rollout.observations) + 1


def test_objects_may_come_in_any_order(space, tmp_path):
    def shuffled(observation):
        return [boxes_in(observation)[it] for it in rng.permutation(len(observation))]

    rng = np.random.default_rng(0)
    space.save(tmp_path / "boxes.vs")
    other = vs.ValueSpace(Boxes(5), BOX_SKILLS, objects=shuffled).load(tmp_path / "boxes.vs")
    assert all(other.run("open(all)", seed=seed).success for seed in range(5))


def test_mistakes_have_types_and_causes(space, tmp_path):
    def among(objects):
        return vs.ValueSpace(Boxes(), BOX_SKILLS, objects=objects).load(tmp_path / "boxes.vs")

    space.save(tmp_path / "boxes.vs")
    box = vs.Object("b0", "box", [0, 0])
    for mistake, kind, cause in [
        (lambda: space.run("open(b7)"), vs.InvalidGoalError, "b7"),
        (lambda: space.run("open(b0) or"), vs.InvalidGoalError, "missing"),
        (lambda: box_space().run("open(b0)"), vs.NotLearnedError, "call learn first"),
        (lambda: box_space().report(), vs.NotLearnedError, "call learn first"),
        (lambda: among(boxes_in).refit(), vs.NotLearnedError, "no runs"),
        (lambda: among(lambda _: [("b0", "box", [0])]).run("open(b0)"), vs.MismatchError, "had 2"),
        (lambda: among(lambda _: [box, box]).run("open(b0)"), ValueError, "two objects"),
        (lambda: among(lambda _: [box._replace(name="a,b")]).values(0), ValueError, "commas"),
        (lambda: among(lambda _: [("b0", "box", [0, np.nan])]).values(0), ValueError, "not finite"),
        (
            lambda: among(lambda it: boxes_in(it)[: 2 + int(it[0, 0])]).run(
                "open(b0)", options=LOCKED
            ),
            ValueError,
            "changed",
        ),
        (lambda: vs.ValueSpace(Boxes(), BOX_SKILLS), ValueError, "objects="),
        (lambda: box_space(skills=[replace(BOX_SKILLS[0], types="box")]), TypeError, "a list"),
        (
            lambda: box_space(skills=[replace(BOX_SKILLS[0], types=["bx"])]).learn(),
            ValueError,
            "types",
        ),
        (lambda: space.learn(run=5), TypeError, "unknown keyword 'run'"),
    ]:
        with pytest.raises(kind, match=cause):
            mistake()


class Switches(gym.Env):
    def __init__(self, count):
        self.observation_space = gym.spaces.MultiBinary(count)
        self.action_space = gym.spaces.Discrete(count)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.on, self.steps = np.int8(self.np_random.random(self.action_space.n) < 0.3), 0
        return self.on.copy(), {}

    def step(self, action):
        self.on[action], self.steps = 1, self.steps + 1
        return self.on.copy(), 0.0, False, self.steps >= 100, {}


def separate_switches(count):
    def skill(index):
        return vs.Skill(f"on({index})", lambda _: index, value=lambda on: 0.5 + on[index] / 2)

    return vs.ValueSpace(Switches(count), [skill(it) for it in range(count)])


def one_schema_of_switches(count):
    skill = vs.Skill(
        "on", lambda _, it: int(it), value=lambda on, it: 0.5 + on[int(it)] / 2, types=["switch"]
    )
    switches = [vs.Object(str(it), "switch") for it in range(count)]
    return vs.ValueSpace(Switches(count), [skill], objects=lambda _: switches)


@pytest.mark.parametrize(
    ("make", "count"), [(separate_switches, 100), (one_schema_of_switches, 1000)]
)
def test_every_planner_finds_its_way_among_many_skills(make, count):
    space = make(count).learn(runs=1000, updates=300)
    start = space.env.reset(seed=0)[0]
    goals = [f"on({it})" for it in np.flatnonzero(start == 0)[:20]]
    for planner in PLANNERS:
        assert [space.plan(start, it, planner=planner) for it in goals] == [[it] for it in goals]
        assert sorted(space.run(goals[:8], planner=planner).skills) == sorted(goals[:8])
