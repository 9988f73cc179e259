"""A team of threads that share the blocks of one huge sample.

Worker 0 runs the sample and posts each task. It and any assistants then draw tickets from an atomic counter,
each for a range of blocks, until none is left (dynamic scheduling). It never waits for an assistant who holds
no ticket. Whoever waits spins briefly, and then sleeps. Each block has its own random streams, so the result
does not depend on who takes it.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import atomic_increment, atomic_read, atomic_write
from hopinion.compiling.records import Record, aligned_zeros
from hopinion.compiling.views import Ints
from hopinion.kernels.pulse import abandoned
from hopinion.runs.loop import Process

Task = Callable[[Any, int, int], None]  # (process, block, worker)

_DISMISSED, _NEXT_TICKET, _FINISHED, _COUNTERS = 0, 16, 32, 48  # each on a cache line of its own
_TICKETS_PER_WORKER = 8
_SPINS, _SHORT_SLEEPS = 2**16, 20


class Team(Record):
    blocks: int
    tickets: int
    counters: Ints
    posted: list[Task]  # one
    short_sleep: Callable[[], None]
    sleep: Callable[[], None]


def new_team(blocks: int, workers: int) -> Team:
    tickets = 1 if workers == 1 else min(blocks, workers * _TICKETS_PER_WORKER)
    team = Team(blocks, tickets, aligned_zeros(_COUNTERS, dtype=np.int64))
    team.counters[_NEXT_TICKET] = tickets
    if workers > 1:
        team.set(short_sleep=partial(time.sleep, 2e-5), sleep=partial(time.sleep, 4e-3))
        team.set(posted=[team.short_sleep])  # only to make a place, which `_post` fills
    return team


@inline
def _wait(team: Team, waited: int) -> int:
    if waited > _SPINS + _SHORT_SLEEPS:
        team.sleep()
    elif waited > _SPINS:
        team.short_sleep()
    return waited + 1


@inline
def _work_on(process: Process, task: Any, first: int, last: int, worker: int) -> None:
    for block in range(first, last):
        if not abandoned(process.pulse):
            task(process, block, worker)


@kernel
def _draw_tickets(team: Team, process: Process, worker: int) -> None:
    while True:
        ticket = atomic_increment(team.counters, _NEXT_TICKET)
        if ticket >= team.tickets:
            return
        first, last = ticket * team.blocks // team.tickets, (ticket + 1) * team.blocks // team.tickets
        _work_on(process, team.posted[0], first, last, worker)
        atomic_increment(team.counters, _FINISHED)


@kernel
def _post(team: Team, process: Process, task: Task) -> None:
    team.posted[0], waited = task, 0
    atomic_write(team.counters, _FINISHED, 0)
    atomic_write(team.counters, _NEXT_TICKET, 0)
    _draw_tickets(team, process, 0)
    while atomic_read(team.counters, _FINISHED) < team.tickets and not atomic_read(team.counters, _DISMISSED):
        waited = _wait(team, waited)


@inline
def on_all_blocks(team: Team, process: Process, task: Any) -> None:
    if team.tickets == 1:
        _work_on(process, task, 0, team.blocks, 0)
    else:
        _post(team, process, task)


@kernel
def _assist(team: Team, process: Process, worker: int) -> None:
    waited = 0
    while not atomic_read(team.counters, _DISMISSED):
        waited = _wait(team, waited)
        if atomic_read(team.counters, _NEXT_TICKET) < team.tickets:
            _draw_tickets(team, process, worker)
            waited = 0


@contextmanager
def assisted(team: Team, process: Process, assistants: int) -> Iterator[None]:
    """Keep so many more threads at hand."""

    def assist(worker: int) -> None:
        try:
            _assist(team, process, worker)
        finally:  # after an error, worker 0 must not wait for this one's ticket
            team.counters[_DISMISSED] = 1

    with ThreadPoolExecutor(assistants) as pool:
        threads = [pool.submit(assist, worker + 1) for worker in range(assistants)]
        try:
            yield
        finally:
            team.counters[_DISMISSED] = 1
    team.counters[_DISMISSED] = 0
    for thread in threads:
        thread.result()
