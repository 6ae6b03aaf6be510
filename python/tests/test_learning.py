"""Collecting on several processes, stopping, going on, refitting, extending and reporting."""

import multiprocessing
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toys import BOX_SKILLS, LOCK, PLANNERS, WALK_SKILLS, Walk, box_space

import valuespace as vs

BRIEF = {"runs": 400, "updates": 400}


def saved(space, folder):
    space.save(folder / "space.vs")
    return (folder / "space.vs").read_bytes()


def stop_at(wanted):
    def progress(_, share):
        if share > wanted:
            raise KeyboardInterrupt

    return progress


@pytest.fixture(scope="module")
def whole():
    return box_space().learn(**BRIEF)


def test_the_number_of_processes_changes_nothing(whole, tmp_path):
    shared = box_space().learn(**BRIEF, processes=3)
    assert saved(shared, tmp_path) == saved(whole, tmp_path)
    assert shared.env.total_steps == 0


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_get_lambdas_and_trained_policies_however_they_start(method):
    code = f"""
import multiprocessing, valuespace as vs
from toys import WALK_SKILLS, Walk
multiprocessing.set_start_method({method!r})
skill = vs.Skill("trained", vs.train_policy(Walk, steps=100, envs=2), value=lambda _: 0.5)
space = vs.ValueSpace(Walk(), [*WALK_SKILLS, skill]).learn(runs=200, updates=300, processes=2)
assert space.run("left").success
"""
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True, timeout=120)


def test_an_exception_in_a_worker_comes_through():
    broken = replace(BOX_SKILLS[0], policy=lambda *_: {}["mine"])
    with pytest.raises(KeyError, match="mine"):
        box_space(skills=[broken]).learn(processes=2)


def test_after_ctrl_c_the_same_call_repeats_no_run(whole, tmp_path):
    space = box_space()
    with pytest.raises(KeyboardInterrupt):
        space.learn(**BRIEF, progress=stop_at(0.5))
    assert space.env.total_steps > 0
    assert saved(space.learn(**BRIEF), tmp_path) == saved(whole, tmp_path)
    assert space.env.total_steps == whole.env.total_steps


def test_a_checkpoint_carries_the_runs_to_another_space(tmp_path):
    def walk():
        return vs.ValueSpace(Walk(), WALK_SKILLS)

    settings = {**BRIEF, "checkpoint": tmp_path / "walk.runs"}
    with pytest.raises(KeyboardInterrupt):
        walk().learn(**settings, progress=stop_at(0.5))
    assert saved(walk().learn(**settings), tmp_path) == saved(walk().learn(**BRIEF), tmp_path)
    idle = walk()
    idle.env.step = None
    assert idle.learn(**settings).refit(seed=1, updates=300).run("left", env=Walk()).success
    with pytest.raises(vs.MismatchError, match="another call"):
        walk().learn(**settings, seed=1)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="not a valuespace runs"):
        walk().learn(checkpoint=tmp_path / "notes.txt")


def test_refitting_takes_no_step_and_mends_too_few_updates():
    space = box_space().learn(runs=400, updates=4)
    steps, errors = space.env.total_steps, space.report().warnings
    assert errors and not space.refit(updates=600).report().warnings
    assert space.env.total_steps == steps
    assert space.run("open(all)").success


OWN_LOCK = replace(
    LOCK,
    success=None,
    value=lambda it, box: 1 - it[int(box[1:]), 0] * (0.5 + it[int(box[1:]), 1].clip(0, 0.5)),
)


@pytest.mark.parametrize("skill", [LOCK, OWN_LOCK])
def test_a_skill_is_added_with_a_fraction_of_the_runs(skill):
    space = box_space().learn(runs=1000, updates=600)
    steps = space.env.total_steps
    space.extend(skill, runs=1000, updates=1000)
    assert space.env.total_steps - steps < 0.4 * steps
    for planner in PLANNERS:
        assert space.run("open(b0), lock(b1)", planner=planner, options={"unlocked": 1}).success


def test_a_failed_extension_changes_nothing(whole, tmp_path):
    before = saved(whole, tmp_path)
    with pytest.raises(ZeroDivisionError):
        whole.extend(replace(LOCK, policy=lambda *_: 1 / 0))
    assert saved(whole, tmp_path) == before and len(whole.skills) == 3


def test_the_report_warns_of_what_was_not_learned(whole, tmp_path):
    assert whole.report().warnings == [] and whole.report().model_recall > 0.95
    assert all(it["calibration_error"] < 0.1 for it in whole.report().skills)
    useless = vs.Skill("<b>fly", lambda _: ("wait", 0), success=lambda *_: False)
    rng = np.random.default_rng(0)
    hidden = vs.Predicate("lucky", lambda *_: rng.random() < 0.5)
    report = box_space(skills=[*BOX_SKILLS, useless, hidden]).learn(**BRIEF).report()
    assert "`<b>fly` never succeeded" in report.warnings[0] and "`lucky`" in report.warnings[1]
    assert report.warnings[0] in str(report)
    assert "<table>" in report._repr_html_() and "<b>" not in report._repr_html_()
    saved(whole, tmp_path)
    assert str(box_space().load(tmp_path / "space.vs").report()) == str(whole.report())


def test_tensorboard_reads_each_loss_and_sees_it_fall(tmp_path):
    box_space().learn(**BRIEF, tensorboard=tmp_path)
    board = EventAccumulator(str(tmp_path)).Reload()
    for tag in ("value_loss/open", "loss/model"):
        first, *_, last = board.Scalars(tag)
        assert last.step == 400 and last.value < first.value / 2
    assert board.Scalars("runs/success")[-1].value > 0.7
