"""Each example succeeds on many seeds. Those that train for long load `examples/weights`."""

import json
import pathlib
import re
import runpy
import subprocess
import sys

import pytest

REPOSITORY = pathlib.Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "examples"
WEIGHTS = EXAMPLES / "weights"
sys.path.append(str(EXAMPLES))
import minigrid_experiment
import ogbench_cubes
import rooms


def run(folder, example, *flags):
    command = [sys.executable, EXAMPLES / example, *flags]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def successes(text):
    return int(re.fullmatch(r"(\d+) of \d+ episodes succeeded\n", text)[1])


def test_the_mountain_car_wins_and_is_the_example_in_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    space = runpy.run_path(str(EXAMPLES / "mountain_car.py"))["space"]
    plan, rollout = capsys.readouterr().out.splitlines()
    assert plan == "['swing_back', 'drive_up']" and "success=True" in rollout
    assert sum(space.run("drive_up", seed=seed).success for seed in range(200)) >= 198
    code = (EXAMPLES / "mountain_car.py").read_text().split("\n\n", 1)[1]
    assert code in (REPOSITORY / "docs/own-env.md").read_text()


def test_a_policy_from_two_rooms_crosses_six():
    skills = minigrid_experiment.learn_skills(rooms.MULTI_ROOM_LESSONS, WEIGHTS, 0, 1)
    with_values = minigrid_experiment.learn_values(skills, None, WEIGHTS / "multi-room.vs", 0, 1)
    space, env = with_values(rooms.multi_room(2)).learn(runs=1000, updates=500), rooms.multi_room(6)
    rollouts = [space.run("reward", env=env, planner="policy", seed=it) for it in range(100)]
    assert sum(rollout.success for rollout in rollouts) >= 92


def test_the_whole_minigrid_experiment_runs_at_a_small_size(tmp_path):
    flags = ["--out", ".", "--effort", "0.15", "--rooms", "2", "--episodes", "20"]
    _, _, two_rooms, _ = run(tmp_path, "minigrid_experiment.py", *flags).splitlines()
    assert float(two_rooms.split("|")[3]) >= 0.8


def test_skills_from_stable_baselines_cross_four_rooms(tmp_path):
    assert successes(run(tmp_path, "sb3_skills.py", "--out", WEIGHTS, "--episodes", "100")) >= 95


def test_stable_baselines_stows_a_block_over_values(tmp_path):
    assert successes(run(tmp_path, "sb3_over_values.py", "--out", WEIGHTS)) >= 190


def test_the_built_in_agent_swaps_blocks_in_mujoco(tmp_path):
    assert json.loads(run(tmp_path, "mujoco_twin.py", "--episodes", "20"))["successes"] >= 19


def test_ogbenchs_scene_is_learned_from_nothing(tmp_path):
    result = json.loads(run(tmp_path, "ogbench_scene.py", "--episodes", "20").splitlines()[-1])
    assert result["episodes"] == 20 and result["successes"] >= 19


@pytest.mark.parametrize(("name", "least"), [("cube-quadruple-v0", 8), ("cube-octuple-v0", 6)])
def test_what_was_learned_with_three_cubes_serves_more(name, least):
    space = ogbench_cubes.make_space().load(WEIGHTS / "cubes.vs")
    assert sum(ogbench_cubes.successes(space, name, 10)) >= least
