import contextlib
import os
import threading
import time

import psutil
import pytest

from valuespace import _native

# Ray reads these as it is imported: stay on loopback, and report nothing anywhere.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
import ray

from valuespace import cluster

FLAGS = ["--quick", "--effort", "0.001", "--episodes", "1"]


def kill_one_busy_worker(killed, stop):
    while not (killed or stop.is_set()):
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if not killed and "_run_shard" in " ".join(child.cmdline()):
                    child.kill()
                    killed.append(child.pid)
        time.sleep(0.02)


@pytest.fixture(scope="module", autouse=True)
def local_cluster():
    ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield
    ray.shutdown()


def test_a_failed_shard_costs_no_other_its_work(tmp_path, monkeypatch):
    def run_shard(flags, shard, threads):
        if shard == "1/3":
            raise OSError("no space left")
        time.sleep(1)
        return {"bench.json": shard.encode()}

    monkeypatch.setattr(cluster, "_run_shard", run_shard)
    with pytest.raises(RuntimeError, match=r"(?s)these shards failed: 1/3\..*no space left"):
        cluster.bench(tmp_path, FLAGS, shards=3)
    assert sorted(it.read_text() for it in tmp_path.glob("shards/*/bench.json")) == ["2/3", "3/3"]


def test_merged_results_equal_one_process_though_a_worker_is_killed(tmp_path):
    summary = _native.output(["valuespace", "bench", "--out", str(tmp_path / "single"), *FLAGS])
    killed, stop = [], threading.Event()
    try:
        threading.Thread(target=kill_one_busy_worker, args=(killed, stop), daemon=True).start()
        assert cluster.bench(tmp_path / "ray", FLAGS, shards=4) == summary
        assert cluster.bench(tmp_path / "ray", FLAGS, shards=4) == summary
    finally:
        stop.set()
    assert killed
    tables = [(tmp_path / name / "results.csv").read_bytes() for name in ("single", "ray")]
    assert tables[0] == tables[1]
