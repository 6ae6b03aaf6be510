import pathlib
import subprocess
import sys

REPOSITORY = pathlib.Path(__file__).parents[2]


def run(folder, example, flags=""):
    command = [sys.executable, REPOSITORY / "examples" / example, *flags.split()]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_mountain_car_wins_and_is_the_example_in_the_docs(tmp_path):
    plan, rollout = run(tmp_path, "mountain_car.py").splitlines()
    assert plan == "['swing_back', 'drive_up']" and "success=True" in rollout
    code = (REPOSITORY / "examples/mountain_car.py").read_text().split("\n\n", 1)[1]
    assert code in (REPOSITORY / "docs/own-env.md").read_text()


def test_the_long_experiments_run_at_a_small_size(tmp_path):
    table = run(tmp_path, "minigrid_experiment.py", "--out . --effort 0.1 --rooms 2 --episodes 2")
    assert len(table.splitlines()) == 4
    assert "of 2 episodes succeeded" in run(tmp_path, "sb3_skills.py", "--steps 16000 --episodes 2")
