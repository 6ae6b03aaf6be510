"""The tutorial, with less effort, and what else can be done with its agent."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import valuespace as vs

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
GOAL = "in(red, side), closed(back), ajar(side)"


def ajar(scene, drawer):
    return 0.4 < drawer.openness < 0.6


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    scenario, script = re.findall(r"```(?:toml|python)\n(.*?)```", TUTORIAL, re.DOTALL)
    (folder / "workshop.toml").write_text(scenario)
    script = script.replace('out="runs/ajar"', 'out="runs/ajar", effort=0.4')
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    return folder


def command(folder, *words):
    words = [sys.executable, "-m", "valuespace", *words, "--agent", "runs/ajar"]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("planner", ["mpc", "search", "policy", "symbolic"])
def test_every_planner_uses_the_new_skill_among_the_built_in_ones(folder, planner):
    agent = pickle.loads(pickle.dumps(vs.Agent(folder / "runs/ajar", {"ajar": ajar})))
    [skill] = agent.own_skills
    assert (skill.types, skill.motion) == (["drawer"], "slide")
    assert skill.successes >= 0.9 * skill.runs
    scene = {"scenario": folder / "workshop.toml", "goal": GOAL}
    episodes = agent.run(planner=planner, episodes=30, **scene)
    assert sum(it.success and not it.unchecked for it in episodes) >= 26
    assert "ajar(side)" in episodes[0].skills


def test_the_other_skills_stay_as_they_were(folder):
    observation, _ = gymnasium.make("valuespace/Tabletop-v0", task="transfer").reset(seed=0)
    old, new = vs.Agent(), vs.Agent(folder / "runs/ajar")
    names = old.skills(task="transfer")
    assert new.skills(task="transfer") == [*names, "ajar(left)", "ajar(right)"]
    before, after = (it.values(observation, task="transfer") for it in (old, new))
    np.testing.assert_array_equal(before, after[: len(names)])


def test_without_its_function_a_score_says_that_it_is_unchecked(folder):
    flags = ["--scenario", "workshop.toml", "--goal", GOAL]
    assert json.loads(command(folder, "run", *flags, "--json"))["unchecked"] == ["ajar"]
    assert "only the learned value vouches for ajar" in command(folder, "run", *flags)
    assert "\najar(X)" in command(folder, "rules")
    # The function decides, and not the value.
    doubter = vs.Agent(folder / "runs/ajar", {"ajar": lambda scene, drawer: False})
    assert not doubter.run(goal="ajar(drawer)")[0].success
    with pytest.raises(ValueError, match="outcome values only"):
        doubter.run(goal="ajar(drawer)", values="critic")


@pytest.mark.parametrize(
    ("old", "new"), [('"mover": 0', '"mover": 7'), ('"drawer"', '"block"'), ('"ajar"', '"pick"')]
)
def test_a_manifest_that_does_not_fit_its_skill_is_refused(folder, tmp_path, old, new):
    manifest = Path(shutil.copytree(folder / "runs/ajar", tmp_path / "copy")) / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(ValueError, match=r"manifest\.json"):
        vs.Agent(manifest.parent)


@pytest.mark.parametrize(
    ("types", "outcome", "error", "cause"),
    [
        (["block"], lambda scene, a: a.x > 25, ValueError, "Lengths are in metres"),
        (["block"], lambda scene, a: -abs(a.x), ValueError, "must return True or False"),
        (["block"], lambda scene, a: a.colour, AttributeError, "colour"),
        (["block"], lambda a: True, TypeError, "positional argument"),
        (["mug"], lambda scene, a: True, ValueError, "use one of block, drawer"),
        (["block"] * 3, lambda *_: True, ValueError, "the limit is 2"),
    ],
)
def test_a_mistake_shows_before_any_training_and_writes_nothing(
    tmp_path, types, outcome, error, cause
):
    with pytest.raises(error, match=cause):
        vs.Agent().add_skill("mine", types, outcome, out=tmp_path)
    assert not list(tmp_path.iterdir())
