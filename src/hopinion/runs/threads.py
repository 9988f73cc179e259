"""Spread a range of items over threads, with progress and a prompt Ctrl-C.

Kernels release the GIL and run on worker threads. The calling thread only waits, so it is free to take the
interrupt. It talks to each kernel through a pulse, a small array that both can see.
"""

import os
import threading
import time
from collections.abc import Callable

import numpy as np

from hopinion.pulse import ABANDON, DONE, STOP, new_pulse

Task = Callable[[range, np.ndarray], None]
Progress = Callable[[float], None]  # is told the share of the work that is done

_BATCH_SECONDS = 0.1
_POLL_SECONDS = 0.1


def allowed_cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spread(
    task: Task, total: int, workers: int, progress: Progress | None = None, *, on_stop: int = ABANDON
) -> None:
    """Call task(items, pulse) on ranges that together cover range(total), on up to `workers` threads."""
    queue = _Queue(task, total, max(1, min(workers, total)), on_stop)
    try:
        for pulse in queue.pulses:
            threading.Thread(target=queue.work, args=(pulse,), daemon=True).start()
        while not queue.finished.wait(_POLL_SECONDS):
            if progress:
                progress(queue.share_done())
    except BaseException:
        queue.stop()
        # A thread that is still compiling cannot be stopped. It returns as soon as its kernel starts.
        queue.finished.wait(0.5 if on_stop == ABANDON else None)
        raise
    if queue.errors:
        raise queue.errors[0]
    if progress:
        progress(1.0)


class _Queue:
    """Hands out ranges that take about a tenth of a second, and shorter ones near the end."""

    def __init__(self, task: Task, total: int, workers: int, on_stop: int) -> None:
        self.task, self.total, self.on_stop = task, total, on_stop
        self.pulses = [new_pulse() for _ in range(workers)]
        self.errors: list[BaseException] = []
        self.finished = threading.Event()
        self._lock = threading.Lock()
        self._claimed = self._done = 0
        self._working = workers

    def work(self, pulse: np.ndarray) -> None:
        pace = 0.0  # items a second
        try:
            while not pulse[STOP] and (items := self._claim(pace)):
                began = time.perf_counter()
                self.task(items, pulse)
                pace = len(items) / max(time.perf_counter() - began, 1e-6)
                with self._lock:
                    self._done += len(items)
                    pulse[DONE] = 0
        except BaseException as error:
            self.errors.append(error)
            self.stop()
        with self._lock:
            self._working -= 1
            if not self._working:
                self.finished.set()

    def _claim(self, pace: float) -> range:
        with self._lock:
            fair = (self.total - self._claimed) / (2 * len(self.pulses) - 1)
            size = min(pace * _BATCH_SECONDS, max(fair, pace * _BATCH_SECONDS / 50))
            first, self._claimed = self._claimed, min(self.total, self._claimed + max(1, int(size)))
            return range(first, self._claimed)

    def stop(self) -> None:
        for pulse in self.pulses:
            pulse[STOP] = self.on_stop

    def share_done(self) -> float:
        with self._lock:
            return float(self._done + sum(pulse[DONE] for pulse in self.pulses)) / max(self.total, 1)
