import json
import pathlib
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import valuespace as vs

COMMAND = pathlib.Path(sys.executable).with_name("valuespace")


def test_values_of_a_batch_are_the_skill_level_observations():
    scene = {"task": "tidy", "blocks": 3, "distractors": 2}
    motor, skills = (
        gym.make(f"valuespace/{name}-v0", **scene) for name in ("Tabletop", "TabletopSkills")
    )
    observations = np.array([motor.reset(seed=seed)[0] for seed in range(6)], np.float64)
    values = vs.Agent().values(observations.reshape(2, 3, -1), **scene)
    assert np.array_equal(values.reshape(6, -1), [skills.reset(seed=seed)[0] for seed in range(6)])
    assert values.shape == (2, 3, len(vs.Agent().skills(**scene)))
    with pytest.raises(ValueError, match="23 per object"):
        vs.Agent().values(np.zeros(5))


def test_plans_are_named_skills():
    agent, (observation, _) = vs.Agent(), gym.make("valuespace/Tabletop-v0").reset(seed=0)
    assert agent.plan(observation) == [
        "open_drawer",
        "pick(blue)",
        "place_in_drawer(blue)",
        "close_drawer",
    ]
    assert agent.plan(observation, goal="on(red, blue)", planner="search") == [
        "pick(red)",
        "stack(red, blue)",
    ]
    assert agent.plan(observation, goal="drawer_closed") == []
    with pytest.raises(ValueError, match="give the goal itself"):
        agent.plan(observation, task="tower", blocks=2)


@pytest.mark.parametrize("planner", ["mpc", "search", "policy", "symbolic"])
def test_a_plan_reaches_its_goal_or_there_is_none(planner):
    agent, solved = vs.Agent(), 0
    motor = gym.make("valuespace/Tabletop-v0", task="tower", blocks=4)
    env = gym.make("valuespace/TabletopSkills-v0", task="tower", blocks=4)
    for seed in range(20):
        observation, _ = motor.reset(seed=seed)
        env.reset(seed=seed)
        keywords = {"blocks": 4, "goal": env.unwrapped.goal, "planner": planner}
        plan = agent.plan(observation, **keywords)
        partial = agent.plan(observation, partial=True, **keywords)
        assert partial and len(partial) <= len(plan)
        solved += [env.step(env.unwrapped.skills.index(skill))[1] for skill in plan][-1]
    assert solved >= 18


def test_run_and_the_installed_command_play_the_same_episodes(tmp_path):
    words = "run --task swap --disturb --planner search --episodes 12 --seed 5 --trace trace.jsonl"
    subprocess.run([COMMAND, *words.split()], cwd=tmp_path, check=True, capture_output=True)
    trace = [json.loads(line) for line in (tmp_path / "trace.jsonl").read_text().splitlines()]
    episodes = vs.Agent().run(task="swap", disturb=True, planner="search", episodes=12, seed=5)
    assert [skill for it in episodes for skill in it.skills] == [line["skill"] for line in trace]
    assert sum(it.success for it in episodes) >= 10
    refused = subprocess.run(
        [COMMAND, "run", "--blocks", "11"], capture_output=True, text=True, check=False
    )
    assert refused.returncode == 1 and "1 to 10 blocks" in refused.stderr


def test_exported_transitions_chain_and_bring_their_skills_about(tmp_path):
    vs.Agent().export_transitions(tmp_path / "runs.npz", episodes=5, runs=6, blocks=3)
    data = np.load(tmp_path / "runs.npz")
    before, skill, after = data["before"], data["skill"], data["after"]
    assert before.shape == after.shape == (30, len(data["names"]))
    is_same_episode = np.diff(data["episode"]) == 0
    assert np.array_equal(after[:-1][is_same_episode], before[1:][is_same_episode])
    assert np.all(before[range(30), skill] < 0.75) and np.mean(after[range(30), skill]) > 0.8


def test_training_stopped_by_ctrl_c_continues_to_the_same_weights(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        vs.train(
            tmp_path / "stopped",
            effort=0.002,
            progress=lambda *_: signal.raise_signal(signal.SIGINT),
        )
    with pytest.raises(ValueError, match="was begun by"):
        vs.train(tmp_path / "stopped", effort=0.002, seed=1)
    agents = [vs.train(tmp_path / name, effort=0.002) for name in ("stopped", "whole")]
    weights = [
        (tmp_path / name / "weights.safetensors").read_bytes() for name in ("stopped", "whole")
    ]
    assert weights[0] == weights[1]
    assert not np.array_equal(agents[0].values(np.zeros(60)), vs.Agent().values(np.zeros(60)))


def test_a_finished_folder_is_not_taken_for_an_edited_scenarios(tmp_path):
    scenario = tmp_path / "two.toml"
    scenario.write_text("blocks = ['red', 'blue']\ngoal = ['drawer_open']")
    for _ in range(2):
        vs.train(tmp_path / "out", effort=0.001, scenario=scenario)
    scenario.write_text("blocks = ['red', 'blue', 'green']\ngoal = ['drawer_open']")
    with pytest.raises(ValueError, match="before that scenario was changed"):
        vs.train(tmp_path / "out", effort=0.001, scenario=scenario)


@pytest.mark.parametrize(
    "job",
    [
        "vs.Agent().run(episodes=1_000_000)",
        (
            "vs.ValueSpace(gym.make('CartPole-v1'), [vs.Skill('a', lambda o: 0, value=lambda o: 0.5)])"
            ".learn(runs=1, updates=10_000_000)"
        ),
    ],
)
def test_ctrl_c_stops_long_native_work(job):
    timer = "threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()"
    code = f"import os, signal, threading, gymnasium as gym, valuespace as vs; {timer}; {job}"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False, timeout=60
    )
    assert "KeyboardInterrupt" in result.stderr
