"""The loop behind a view: it computes off the event loop, and never faster than the browser draws."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from nicegui import background_tasks, run, ui

from hopinion.errors import InputError
from hopinion.explorer.widgets import Notices

_PATIENCE = 0.7  # seconds of work before the page says so
_NEXT_PAINT = "return new Promise(requestAnimationFrame)"


class Player:
    """Does what the controls ask, one thing at a time, and shows the result. It ends with its browser tab.

    Args:
        tick: Computes a frame, on a thread. It returns the seconds until the next, or None to wait.
        show: Puts the present state on the page. Nothing is computed meanwhile.
        notices: Where to report bad input and long waits.
    """

    def __init__(self, tick: Callable[[], float | None], show: Callable[[], None], notices: Notices) -> None:
        self._tick, self._show, self._notices = tick, show, notices
        self._client = ui.context.client
        self._asked: deque[Callable[[], Any]] = deque()
        self._wake = asyncio.Event()
        self._client.on_delete(background_tasks.create(self._run(), name="player").cancel)

    def do(self, action: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        """Queue an action, to be followed by a frame."""
        self._asked.append(partial(action, *arguments, **options))
        self._wake.set()

    async def _run(self) -> None:
        await self._client.connected()
        try:
            await self._loop()
        except Exception:
            self._notices.problem("the explorer failed; see its terminal, and reload the page")
            raise

    async def _loop(self) -> None:
        while await self._wake.wait():
            self._wake.clear()
            began = time.perf_counter()
            # The browser paints the last frame while the next is computed.
            pause, _ = await asyncio.gather(self._compute(), self._painted())
            with self._client:
                self._show()
            if pause is not None:
                await asyncio.sleep(began + pause - time.perf_counter())
                self._wake.set()

    async def _painted(self) -> None:
        """A tab that is hidden or closed paints nothing, so its run stands still."""
        while True:
            with suppress(TimeoutError):
                await self._client.run_javascript(_NEXT_PAINT, timeout=10)
                return

    async def _compute(self) -> float | None:
        actions = [self._asked.popleft() for _ in range(len(self._asked))]
        slow = asyncio.get_running_loop().call_later(_PATIENCE, self._notices.busy, True)
        try:
            pause, problem = await run.io_bound(self._work, actions)
        finally:
            slow.cancel()
        self._notices.busy(False)
        if actions or problem:
            self._notices.problem(problem)
        return pause

    def _work(self, actions: list[Callable[[], Any]]) -> tuple[float | None, str]:
        problem, pause = "", None
        for action in actions:
            try:
                action()
            except InputError as error:
                problem = str(error)
        try:
            pause = self._tick()
        except InputError as error:
            problem = str(error)
        return pause, problem
