"""Spread a range of items over threads, with progress and a prompt Ctrl-C.

Kernels release the GIL and run on worker threads. The calling thread only waits, so it is free to take the
interrupt. It talks to each kernel through a pulse, a small array that both can see.
"""

import math
import os
import signal
import threading
import time
from collections.abc import Callable

import numpy as np

from hopinion.errors import InputError
from hopinion.pulse import ABANDON, DONE, STOP, new_pulse
from hopinion.runs.cgroups import cpu_quotas

Work = Callable[[range, np.ndarray], None]  # is given some items, and the pulse of its thread
Progress = Callable[[float], None]  # is told the share of the work that is done

POLL_SECONDS = 0.1
_GROWTH = 16  # a few quick items do not prove that all are quick


def allowed_cores() -> int:
    """The number of cores that this process may use, within the quota of its container or batch job."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([visible, *cpu_quotas()]))


def check_progress(progress: object) -> None:
    """Raise unless it is a `Progress`, True, False or None."""
    if progress and progress is not True and not callable(progress):
        raise InputError(f"progress must be True, False or a function such as print, not {progress!r}")


class Pace:
    """Sizes batches of items to take about so many seconds each, from the time that the last one took."""

    def __init__(self, seconds: float = 0.1) -> None:
        self.seconds, self.usual, self.done = seconds, 0.0, 0

    def note(self, items: int, seconds: float) -> None:
        """Take in that one worker did a batch."""
        self.done += items
        self.usual = self.seconds * items / max(seconds, 1e-6)

    def batch(self, left: int, workers: int = 1) -> int:
        """The size of the next. They shrink near the end, so that all workers finish together."""
        fair = max(left / (2 * workers - 1), self.usual / 50)
        return min(left, max(1, int(min(self.usual, fair, _GROWTH * self.done))))


def spread(
    task: Work, total: int, workers: int, progress: Progress | None = None, *, on_stop: int = ABANDON
) -> None:
    """Call task(items, pulse) on ranges that together cover range(total), on up to `workers` threads."""
    queue = _Queue(task, total, max(1, min(workers, total)), on_stop)
    try:
        for pulse in queue.pulses:
            threading.Thread(target=queue.work, args=(pulse,), daemon=True).start()
        while not queue.finished.wait(POLL_SECONDS):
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


def uninterrupted(work: Callable[[], None]) -> None:
    """Do short work on this thread. A Ctrl-C meanwhile takes effect when it is done."""
    handler, interrupts = signal.getsignal(signal.SIGINT), []
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        work()  # Python runs no handler here
        return
    signal.signal(signal.SIGINT, lambda *arguments: interrupts.append(arguments))
    try:
        work()
    finally:
        signal.signal(signal.SIGINT, handler)
    if interrupts:
        handler(*interrupts[0])


class _Queue:
    """Hands out ranges to the threads."""

    def __init__(self, task: Work, total: int, workers: int, on_stop: int) -> None:
        self.task, self.total, self.on_stop = task, total, on_stop
        self.pulses = [new_pulse() for _ in range(workers)]
        self.errors: list[BaseException] = []
        self.finished = threading.Event()
        self._lock = threading.Lock()
        self._claimed = self._done = 0
        self._working = workers

    def work(self, pulse: np.ndarray) -> None:
        pace = Pace()
        try:
            while not pulse[STOP] and (items := self._claim(pace)):
                began = time.perf_counter()
                self.task(items, pulse)
                pace.note(len(items), time.perf_counter() - began)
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

    def _claim(self, pace: Pace) -> range:
        with self._lock:
            first = self._claimed
            self._claimed += pace.batch(self.total - first, len(self.pulses))
            return range(first, self._claimed)

    def stop(self) -> None:
        for pulse in self.pulses:
            pulse[STOP] = self.on_stop

    def share_done(self) -> float:
        with self._lock:
            return float(self._done + sum(pulse[DONE] for pulse in self.pulses)) / max(self.total, 1)
