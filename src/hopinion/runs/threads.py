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
from hopinion.pulse import ABANDON, DONE, IN_PYTHON, STOP, new_pulse
from hopinion.runs.cgroups import cpu_quotas

Work = Callable[[range, np.ndarray], None]  # is given some items, and the pulse of its thread
Progress = Callable[[float], None]  # is told the share of the work that is done

POLL_SECONDS = 0.1
_TRUSTED_SECONDS = 1.0  # if no batch ends for so long, the work has become slower than the last one showed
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


class UsefulThreads:
    """How many threads the work can keep busy, as far as its last batch shows.

    Only one thread at a time runs Python, and passing the GIL on is slow. So work that spends a third of its
    time in Python has use for three threads, and more would slow it down.
    """

    def __init__(self) -> None:
        self._count, self._noted = math.inf, 0.0

    def note(self, cpu_seconds: float, in_python: float) -> None:
        """Take in the time of one thread's batch, and the part of it that its pulse has at `IN_PYTHON`."""
        self._count = max(cpu_seconds // in_python, 1) if in_python > 0 else math.inf
        self._noted = time.monotonic()

    @property
    def count(self) -> float:
        """The number of threads, or infinity."""
        return self._count if time.monotonic() < self._noted + _TRUSTED_SECONDS else math.inf


def spread(
    task: Work, total: int, workers: int, progress: Progress | None = None, *, on_stop: int = ABANDON
) -> None:
    """Call task(items, pulse) on ranges that together cover range(total), on up to `workers` threads."""
    queue = _Queue(task, total, max(1, min(workers, total)), on_stop)
    try:
        for place in range(len(queue.pulses)):
            threading.Thread(target=queue.work, args=(place,), daemon=True).start()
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
        self._lock = threading.Condition()  # is notified when a thread ends
        self._useful = UsefulThreads()
        self._claimed = self._done = 0
        self._working = workers

    def work(self, place: int) -> None:
        pace, pulse = Pace(), self.pulses[place]
        try:
            while items := self._claim(place, pace):
                began, cpu = time.perf_counter(), time.thread_time()
                self.task(items, pulse)
                pace.note(len(items), time.perf_counter() - began)
                with self._lock:
                    self._done += len(items)
                    self._useful.note(time.thread_time() - cpu, pulse[IN_PYTHON])
                    pulse[DONE] = pulse[IN_PYTHON] = 0
        except BaseException as error:
            self.errors.append(error)
            self.stop()
        with self._lock:
            self._lock.notify_all()
            self._working -= 1
            if not self._working:
                self.finished.set()

    def _claim(self, place: int, pace: Pace) -> range:
        """The next items of a thread, which waits for as long as it is of no use."""
        with self._lock:
            while (first := self._claimed) < self.total and not self.pulses[place][STOP]:
                if place < self._useful.count:
                    self._claimed += pace.batch(self.total - first, len(self.pulses))
                    return range(first, self._claimed)
                self._lock.wait(POLL_SECONDS)
        return range(0)

    def stop(self) -> None:
        for pulse in self.pulses:
            pulse[STOP] = self.on_stop

    def share_done(self) -> float:
        with self._lock:
            return float(self._done + sum(pulse[DONE] for pulse in self.pulses)) / max(self.total, 1)
