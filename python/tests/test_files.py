"""Saving loses nothing."""

import pathlib
import stat
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from toys import WALK_SKILLS, Walk

import valuespace as vs


@pytest.fixture(scope="module")
def space():
    return vs.ValueSpace(Walk(), WALK_SKILLS).learn(runs=100, updates=200)


@pytest.fixture(params=["space.vs", "skill", "theory", "plot.svg", "runs.npz"])
def saving(request, space, tmp_path):
    """A way to save, and a path for it."""
    save = {
        "space.vs": lambda: space.save,
        "skill": lambda: vs.train_policy(Walk, steps=100).save,
        "theory": lambda: space.theory.save,
        "plot.svg": lambda: space.run("left").plot,
        "runs.npz": lambda: lambda path: vs.Agent().export_transitions(path, episodes=1, runs=1),
    }
    return save[request.param](), tmp_path / request.param


def test_a_file_of_another_kind_is_not_replaced(saving):
    save, path = saving
    notes = "valuespace skills: my notes on its valuespace theory, and on format_version.npy"
    path.write_text(notes)
    with pytest.raises(ValueError, match="that we wrote"):
        save(path)
    assert path.read_text() == notes


def test_a_link_and_a_mode_survive(saving):
    save, link = saving
    link.symlink_to(target := link.with_name("target"))
    save(link)
    target.chmod(0o600)
    save(link)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o600
    assert sorted(link.parent.iterdir()) == sorted([link, target])


def test_a_space_is_whole_while_another_process_saves_it(space, tmp_path):
    space.save(path := tmp_path / "space.vs")
    code = (
        "import sys, valuespace as vs; from toys import *\n"
        "space = vs.ValueSpace(Walk(), WALK_SKILLS).load(sys.argv[1])\n"
        "for _ in range(100): space.save(sys.argv[1]); space.load(sys.argv[1])"
    )
    command, folder = [sys.executable, "-c", code, path], pathlib.Path(__file__).parent
    savers = [subprocess.Popen(command, cwd=folder) for _ in range(3)]
    assert [saver.wait() for saver in savers] == [0, 0, 0]


def test_any_name_makes_a_valid_plot(tmp_path):
    skill = replace(WALK_SKILLS[1], name="a\x00\x1b<&\ufffeb")
    space = vs.ValueSpace(Walk(), [skill]).learn(runs=20, updates=4)
    space.run(skill.name).plot(tmp_path / "plot.svg")
    text = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert "a\ufffd\ufffd<&\ufffdb" in text
