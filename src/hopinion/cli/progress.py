"""What the command shows on standard error while it works."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from hopinion.runs.threads import Progress

_QUIET_SECONDS = 0.7  # shorter work shows no bar
_LOG_SECONDS = 30  # between lines, where standard error is not a terminal
_SECONDS_TO_JUDGE = 2  # of progress, before a log is told of long work
_LONG_SECONDS = 600


@contextmanager
def working(label: str) -> Iterator[Progress]:
    """Give a function to tell the share of the work done. It draws a bar with the time left."""
    bar = _Bar(label)
    try:
        with event.install_listener("numba:run_pass", _CompileNotice()):
            yield bar.show
    finally:
        bar.close()


def duration(seconds: float) -> str:
    """A time for people to read."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 3 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 3 else f"{seconds:.1f} s"


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("Compiling kernels for this machine; later runs start at once.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


class _Bar:
    def __init__(self, label: str) -> None:
        self.label = label
        self.began = time.monotonic()
        self.logged: float | None = None
        self.start: tuple[float, float] | None = None  # the time and the share from which the pace is judged
        self.display: Any = None

    def show(self, share: float) -> None:
        now = time.monotonic()
        if sys.stderr.isatty():
            if self.display is None and now - self.began > _QUIET_SECONDS and 0 < share < 1:
                self._open(share)
            if self.display is not None:
                self.display.update(self.display.task_ids[0], completed=share)
        else:
            self._log(share, now)

    def _log(self, share: float, now: float) -> None:
        """Write a line now and then, and the first at once if the work is long."""
        if self.start is None or share <= self.start[1]:  # it may be compiling, or a sweep that resumes
            self.start = now, share
        spent, moved = now - self.start[0], share - self.start[1]
        left = spent * (1 - share) / moved if moved > 0 else 0
        urgent = self.logged is None and spent > _SECONDS_TO_JUDGE and left > _LONG_SECONDS
        if urgent or now - (self.logged or self.began) > _LOG_SECONDS:
            self.logged = now
            estimate = f", about {duration(left)} left" if left else ""
            print(f"{self.label}: {share:.0%} after {duration(now - self.began)}{estimate}", file=sys.stderr)

    def _open(self, share: float) -> None:
        from rich import console, markup, progress

        self.display = progress.Progress(console=console.Console(stderr=True), transient=True)
        self.display.add_task(markup.escape(self.label), total=1, completed=share)
        self.display.start()

    def close(self) -> None:
        if self.display is not None:
            self.display.stop()
