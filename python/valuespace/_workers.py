"""Processes that each play episodes in a copy of the user's env."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from typing import Any, cast

from gymnasium.vector.utils import CloudpickleWrapper

from . import _native
from ._session import Session

MAX_PROCESSES = 256
# Quick episodes are sent in batches that take about this long.
BATCH_SECONDS, LARGEST_BATCH = 0.1, 64

# In a worker, its copy of the env and the skills.
_session: Session


def _start(wrapped: Any) -> None:
    global _session
    _session = wrapped.fn()
    # Ctrl-C is for the parent to deal with, and a worker must not outlive it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _play(job: bytes, first: int, count: int) -> tuple[bytes, float]:
    """The episodes, and the seconds that one took."""
    began = time.perf_counter()
    return _native.play(_session, job, first, count), (time.perf_counter() - began) / count


class Workers:
    def __init__(self, session: Session, count: int) -> None:
        if not 1 <= count <= MAX_PROCESSES:
            raise ValueError(f"use 1 to {MAX_PROCESSES} processes, not {count}")
        wrapped = CloudpickleWrapper(cast("Any", lambda: session))
        self._pool = ProcessPoolExecutor(count, initializer=_start, initargs=(wrapped,))
        self._count, self._job, self._batch = count, b"", 1
        self._busy: set[Future[tuple[bytes, float]]] = set()
        # By the index of their first episode.
        self._batches: dict[int, Future[tuple[bytes, float]]] = {}
        self._next = 0

    def episodes(self, job: bytes, first: int) -> bytes:
        """The batch that begins at `first`. Later ones are begun while it waits."""
        if job != self._job:
            self._job, self._batches, self._next, self._batch = job, {}, first, 1
        while first not in self._batches or not self._batches[first].done():
            self._busy = {it for it in self._busy if not it.done()}
            while len(self._busy) < self._count:
                self._batches[self._next] = self._pool.submit(_play, job, self._next, self._batch)
                self._busy.add(self._batches[self._next])
                self._next += self._batch
            wait(self._busy, return_when=FIRST_COMPLETED)
        episodes, seconds = self._batches.pop(first).result()
        fitting = int(BATCH_SECONDS / max(seconds, 1e-6))
        self._batch = max(1, min(fitting, 2 * self._batch, LARGEST_BATCH))
        return episodes

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
