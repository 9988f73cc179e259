"""The progress bar of long work, in a terminal or a notebook."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from html import escape
from typing import Any

from hopinion.runs.threads import Progress, check_progress

QUIET_SECONDS = 2.0  # shorter work shows no bar
_BARS_WANTED = ContextVar("bars_wanted", default=True)


@contextmanager
def reporting(progress: Progress | bool | None, label: str) -> Iterator[Progress | None]:
    """Give the function to tell of progress: the user's own, or one that draws a bar, or None for False.

    Within work that is to show no bar, a part of it shows none either.
    """
    check_progress(progress)
    if progress is None or progress is True:
        with closing(Bar(label, QUIET_SECONDS)) as bar:
            yield bar.show if _BARS_WANTED.get() else None
        return
    before = _BARS_WANTED.set(False)
    try:
        yield progress or None
    finally:
        _BARS_WANTED.reset(before)


def duration(seconds: float) -> str:
    """A time for people to read."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 3 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 3 else f"{seconds:.1f} s"


class Bar:
    """It appears after so many quiet seconds, if somebody can see it, and leaves nothing behind."""

    def __init__(self, label: str, quiet: float) -> None:
        self.label, self.quiet, self.began = label, quiet, time.monotonic()
        self.start: tuple[float, float] | None = None  # the time and the share from which the pace is judged
        self.view: _InTerminal | _InNotebook | None = None

    def show(self, share: float) -> None:
        """Take in the share of the work that is done."""
        now = time.monotonic()
        if self.start is None or share <= self.start[1]:  # it may be compiling, or a sweep that resumes
            self.start = now, share
        if self.view is None and now - self.began > self.quiet and share < 1:
            self.view = _open_view(self.label)
        if self.view:
            self.view.draw(share, self.time_left(share))

    def seconds_left(self, share: float) -> float:
        """At the pace so far; 0 if nothing has moved yet."""
        then, before = self.start or (0, share)
        return (time.monotonic() - then) * (1 - share) / (share - before) if share > before else 0

    def time_left(self, share: float) -> str:
        """The same in words."""
        return f"about {duration(left)} left" if (left := self.seconds_left(share)) else ""

    def close(self) -> None:
        """Take the bar away."""
        if self.view:
            self.view.close()


def _open_view(label: str) -> "_InTerminal | _InNotebook | None":
    from multiprocessing import parent_process

    if threading.current_thread() is not threading.main_thread() or parent_process():
        return None  # the bars of several workers would overwrite each other
    if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _InNotebook(label)
    return _InTerminal(label) if sys.stderr and sys.stderr.isatty() else None


class _InTerminal:
    def __init__(self, label: str) -> None:
        from rich import console, progress

        self.display = progress.Progress(
            progress.TextColumn(label, markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}"),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),  # what the user prints into a file must get there
        )
        self.task = self.display.add_task("", total=1)

    def draw(self, share: float, left: str) -> None:
        self.display.update(self.task, completed=share, description=left)
        self.display.start()

    def close(self) -> None:
        self.display.stop()


class _InNotebook:
    def __init__(self, label: str) -> None:
        from IPython.display import display

        self.label, self.drawn = label, 0.0
        self.output: Any = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, share: float, left: str) -> None:
        if time.monotonic() - self.drawn > 0.2:  # Jupyter stops showing output that comes too fast
            self.drawn, text = time.monotonic(), f"{share:.0%}, {left}".rstrip(", ")
            html = f'{escape(self.label)} <progress value="{share:.3f}"></progress> {text}'
            self.output.update({"text/html": html, "text/plain": f"{self.label}: {text}"}, raw=True)

    def close(self) -> None:
        self.output.update({"text/plain": ""}, raw=True)
