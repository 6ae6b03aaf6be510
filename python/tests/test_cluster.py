import contextlib
import os
import threading
import time

import psutil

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


def test_merged_results_equal_one_process_though_a_worker_is_killed(tmp_path):
    summary = _native.output(["valuespace", "bench", "--out", str(tmp_path / "single"), *FLAGS])
    killed, stop = [], threading.Event()
    ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        threading.Thread(target=kill_one_busy_worker, args=(killed, stop), daemon=True).start()
        assert cluster.bench(tmp_path / "ray", FLAGS, shards=4) == summary
        assert cluster.bench(tmp_path / "ray", FLAGS, shards=4) == summary
    finally:
        stop.set()
        ray.shutdown()
    assert killed
    tables = [(tmp_path / name / "results.csv").read_bytes() for name in ("single", "ray")]
    assert tables[0] == tables[1]
