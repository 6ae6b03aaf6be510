"""Spreads the benchmark's shards over a Ray cluster. It needs the `ray` extra."""

import os
import pathlib
import tempfile
from collections.abc import Sequence

import ray

from . import _native
from ._types import Path


def _command(*words: Path) -> str:
    return _native.output(["valuespace", *(os.fspath(word) for word in words)])


def _run_shard(flags: Sequence[str], shard: str, threads: int) -> dict[str, bytes]:
    """Returns its results as files, so that workers need no disk in common with the driver."""
    with tempfile.TemporaryDirectory() as name:
        _command("bench", "--out", name, "--shard", shard, "--threads", str(threads), *flags)
        folder = pathlib.Path(name)
        paths = [folder / "bench.json", *folder.glob("parts/*.json")]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def bench(out: Path, flags: Sequence[str] = (), *, shards: int = 3, threads: int = 1) -> str:
    """Runs `valuespace bench` with `flags` as Ray tasks of `threads` CPUs, and returns its summary.

    Call `ray.init` first to choose the cluster. Ray runs a shard again if its worker dies. Finished
    shards are kept in `out`, also if another fails, so calling this again runs only the rest.
    """
    if shards < 1:
        raise ValueError(f"use at least 1 shard, not {shards}")
    out = pathlib.Path(out)
    # An empty shard checks the flags, and claims `out` for them or refuses it.
    _command("bench", "--out", out, "--shard", "1/10000", *flags)
    folders = {f"{i}/{shards}": out / "shards" / f"{i}-of-{shards}" for i in range(1, shards + 1)}
    task = ray.remote(_run_shard).options(num_cpus=threads, max_retries=5)
    running = {
        task.remote(list(flags), shard, threads): shard
        for shard, folder in folders.items()
        if not folder.exists()
    }
    failures: dict[str, Exception] = {}
    try:
        while running:
            (done,), _ = ray.wait(list(running))
            shard = running.pop(done)
            try:
                _keep(ray.get(done), folders[shard])
            except (ray.exceptions.RayError, OSError) as error:
                failures[shard] = error
    finally:
        for reference in running:
            ray.cancel(reference, force=True)
    if failures:
        shard, cause = next(iter(failures.items()))
        raise RuntimeError(
            f"these shards failed: {', '.join(failures)}. The others are kept in {out}, so the "
            f"same call runs only these again. Shard {shard} ended with: {cause}"
        ) from cause
    return _command("report", out, *folders.values())


def _keep(files: dict[str, bytes], folder: pathlib.Path) -> None:
    """The folder appears whole or not at all."""
    draft = folder.with_suffix(".draft")
    for name, content in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(content)
    draft.rename(folder)
