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


@contextmanager
def working(label: str) -> Iterator[Progress]:
    """Give a function to tell the share of the work done. It draws a bar with the time left."""
    bar = _Bar(label)
    try:
        with event.install_listener("numba:compile", _CompileNotice()):
            yield bar.show
    finally:
        bar.close()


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
        self.began = self.logged = time.monotonic()
        self.first_share = 1.0
        self.display: Any = None

    def show(self, share: float) -> None:
        now, self.first_share = time.monotonic(), min(share, self.first_share)
        if sys.stderr.isatty():
            if self.display is None and now - self.began > _QUIET_SECONDS and 0 < share < 1:
                self._open(share)
            if self.display is not None:
                self.display.update(self.display.task_ids[0], completed=share)
        elif now - self.logged > _LOG_SECONDS:
            self.logged = now
            moved = share - self.first_share  # a resumed sweep does not start at zero
            left = f", about {(now - self.began) * (1 - share) / moved:,.0f} s left" if moved > 0 else ""
            print(f"{self.label}: {share:.0%} after {now - self.began:,.0f} s{left}", file=sys.stderr)

    def _open(self, share: float) -> None:
        from rich import console, markup, progress

        self.display = progress.Progress(console=console.Console(stderr=True), transient=True)
        self.display.add_task(markup.escape(self.label), total=1, completed=share)
        self.display.start()

    def close(self) -> None:
        if self.display is not None:
            self.display.stop()
