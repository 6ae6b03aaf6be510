import csv

import pytest
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

import valuespace as vs


def test_tensorboard_follows_a_resumed_run_and_reads_each_point_once(tmp_path):
    def stop_halfway(_, share):
        if share > 0.5:
            raise KeyboardInterrupt

    def compare():
        board.AddRunsFromDirectory(str(tmp_path / "tensorboard")).Reload()
        read = {
            (run, tag): board.Scalars(run, tag)
            for run, tags in board.Runs().items()
            for tag in tags["scalars"]
        }
        rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
        for row in rows:
            point = read[f"{row['curve']}-{row['series']}", row["curve"]].pop(0)
            assert point.step == int(row["step"])
            assert point.value == pytest.approx(float(row["value"]), abs=1e-5)
        assert not any(read.values())
        return len(rows)

    # Without purging, a point that was written twice is read twice.
    board = EventMultiplexer(purge_orphaned_data=False)
    with pytest.raises(KeyboardInterrupt):
        vs.train(tmp_path, effort=0.001, progress=stop_halfway)
    before = compare()
    vs.train(tmp_path, effort=0.001)
    assert 0 < before < compare()
