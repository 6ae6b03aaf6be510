import traceback
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import valuespace as vs


class Lamp(gym.Env):
    """The lamp lights only once it is plugged in. Its spaces are ones that no network takes."""

    observation_space = gym.spaces.Dict(plugged=gym.spaces.Discrete(2), lit=gym.spaces.Discrete(2))
    action_space = gym.spaces.Text(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        np.random.RandomState(seed)  # As many envs do, which takes only 32 bits.
        self.state, self.actions = {"plugged": 0, "lit": 0}, []
        return dict(self.state), {}

    def step(self, action):
        self.actions.append(action)
        self.state["plugged"] = {"plug": 1, "unplug": 0}.get(action, self.state["plugged"])
        self.state["lit"] = int(action == "switch" and self.state["plugged"])
        lit = bool(self.state["lit"])
        return dict(self.state), float(lit), lit, len(self.actions) >= 40, {}


def lamp_skills():
    return [
        vs.Skill("plug", lambda _: "plug", value=lambda obs: 0.5 + 0.5 * obs["plugged"]),
        vs.Skill("unplug", lambda _: "unplug", success=lambda obs, env: not env.state["plugged"]),
        vs.Skill("<light>", lambda _: "switch", success=lambda obs, env: obs["lit"], max_steps=3),
    ]


@pytest.fixture(scope="module")
def space():
    return vs.ValueSpace(Lamp(), lamp_skills()).learn(runs=300, updates=600)


def test_values_are_learned_from_success_checks(space):
    assert space.values({"plugged": 0, "lit": 0}) == pytest.approx([0.5, 1, 0], abs=0.05)
    assert space.values({"plugged": 1, "lit": 0}) == pytest.approx([1, 0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("planner", ["mpc", "search", "policy", "symbolic"])
@pytest.mark.parametrize("goal", ["reward", "<light>"])
def test_every_planner_chains_the_skills(space, planner, goal):
    rollout = space.run(goal, planner=planner)
    assert (rollout.success, rollout.skills, rollout.reward) == (True, ["plug", "<light>"], 1)
    assert rollout.values.shape == (3, 3)


@pytest.mark.parametrize("planner", ["mpc", "search", "policy", "symbolic"])
def test_a_plan_is_whole_or_there_is_none(space, planner):
    dark = {"plugged": 0, "lit": 0}
    assert space.plan(dark, "<light>, plug", planner=planner) == ["plug", "<light>"]
    # Either half can be had, but not both.
    assert space.plan(dark, ["plug", "unplug", "<light>"], planner=planner) is None


def test_a_saved_space_plans_alike_and_runs_without_asking_the_checks(space, tmp_path):
    space.save(tmp_path / "lamp.vs")
    asked = []
    skills = [
        replace(it, success=lambda obs, env, it=it: asked.append(it.name) or it.success(obs, env))
        if it.success
        else it
        for it in lamp_skills()
    ]
    loaded = vs.ValueSpace(Lamp(), skills).load(tmp_path / "lamp.vs")
    assert loaded.plan({"plugged": 0, "lit": 0}, "<light>") == ["plug", "<light>"]
    rollout = loaded.run("<light>")
    assert np.array_equal(rollout.values, space.run("<light>").values)
    assert asked == ["<light>"]
    rollout.plot(tmp_path / "lamp.svg")
    assert "&lt;light&gt;" in (tmp_path / "lamp.svg").read_text()
    with pytest.raises(ValueError, match="was saved for the skills"):
        vs.ValueSpace(Lamp(), skills[::-1]).load(tmp_path / "lamp.vs")
    (tmp_path / "lamp.vs").write_bytes((tmp_path / "lamp.vs").read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        loaded.load(tmp_path / "lamp.vs")


def test_calls_may_nest_and_the_budget_is_kept(space):
    class Planning(gym.Wrapper):
        def step(self, action):
            assert space.plan({"plugged": 1, "lit": 0}, "<light>") == ["<light>"]
            return self.env.step(action)

    assert space.run("reward", env=Planning(Lamp())).skills == ["plug", "<light>"]
    assert [space.run("reward", max_runs=it).skills for it in (0, 1)] == [[], ["plug"]]


def test_a_rest_action_ends_each_run():
    space = vs.ValueSpace(Lamp(), lamp_skills(), rest_action="wait").learn(runs=300, updates=600)
    assert space.run("reward").success
    assert space.env.actions == ["plug", "wait", "wait", "switch"]


def test_the_raw_baseline_has_a_policy_and_no_model():
    space = vs.ValueSpace(Lamp(), lamp_skills()).learn(runs=600, updates=1500, state="observation")
    assert space.run("reward", planner="policy").success
    with pytest.raises(ValueError, match="no model"):
        space.run("reward")
    dark = {"plugged": 0, "lit": 0}
    assert space.plan(dark, "reward", planner="policy", partial=True) == ["plug"]
    with pytest.raises(ValueError, match="ask for a partial one"):
        space.plan(dark, "reward", planner="policy")


@pytest.mark.parametrize("part", ["policy", "value", "success"])
def test_their_exception_arrives_whole_with_its_traceback(part):
    error = LookupError("mine")

    def my_own_function(*_):
        raise error

    skills = lamp_skills()
    with pytest.raises(LookupError) as caught:
        vs.ValueSpace(Lamp(), [replace(skills[0], **{part: my_own_function}), *skills[1:]]).learn()
    assert caught.value is error
    assert traceback.extract_tb(caught.tb)[-1].name == "my_own_function"


def test_mistakes_are_named(space):
    plug = lamp_skills()[0]
    for mistake, cause in [
        (lambda: vs.ValueSpace(Lamp(), [plug, plug]), "is taken"),
        (lambda: vs.ValueSpace(Lamp(), [replace(plug, value=None)]), "a value or a success check"),
        (lambda: vs.ValueSpace(Lamp(), [replace(plug, value=lambda _: 7)]).learn(), "`plug` is 7"),
        (lambda: vs.ValueSpace(Lamp(), [plug]).run("plug"), "call learn first"),
        (lambda: space.run("lihgt"), "lihgt"),
        (lambda: vs.ValueSpace(Lamp(), [plug]).learn(runs=9, updates=1).run("reward"), "positive"),
        (lambda: vs.ValueSpace(Lamp(), [plug]).save("unlearned.vs"), "nothing to save"),
        (lambda: vs.ValueSpace(Lamp(), [plug]).learn_values(), "no value to learn"),
        (lambda: space.learn(runs=0), "from 1 to"),
        (
            lambda: vs.ValueSpace(Lamp(), lamp_skills()).values({"plugged": 0, "lit": 0}),
            "no value yet",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()


class Slider(gym.Env):
    """Reach 9 from as far off as 1, with actions in any range and an optional curriculum."""

    observation_space = gym.spaces.Box(0, 10, (1,))

    def __init__(self, action_space, idle):
        self.action_space, self.idle = action_space, idle

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.steps = 8.5 - 7.5 * (options or {"grade": 1})["grade"], 0
        return np.float32([self.position]), {}

    def step(self, action):
        assert action in self.action_space
        self.position = np.clip(self.position + np.sum(action - self.idle), 0, 10)
        self.steps += 1
        done = bool(self.position >= 9)
        return np.float32([self.position]), float(done), done, self.steps >= 12, {}


@pytest.mark.parametrize(
    ("actions", "idle"), [(gym.spaces.Discrete(3, start=4), 5), (gym.spaces.Box(19, 21, (1,)), 20)]
)
def test_the_trainer_learns_from_a_sparse_reward(actions, idle, tmp_path):
    vs.train_policy(lambda: Slider(actions, idle), steps=30_000, graded=True).save(
        tmp_path / "skill"
    )
    env = Slider(actions, idle)
    policy, (observation, _) = vs.Policy.load(tmp_path / "skill", env), env.reset()
    assert policy.critic(np.float32([8.5])) > policy.critic(observation) > 0.5
    while not any((step := env.step(policy(observation, deterministic=True)))[2:4]):
        observation = step[0]
    assert step[1] == 1
    env.observation_space = gym.spaces.Box(0, 500, (1,))
    assert vs.Policy.load(tmp_path / "skill", env).critic(step[0]) == policy.critic(step[0])
    with pytest.raises(ValueError, match="other spaces"):
        vs.Policy.load(tmp_path / "skill", gym.make("CartPole-v1"))
