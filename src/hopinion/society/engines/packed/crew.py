"""The driver's hooks, each as a task for every block, and the threads that share those blocks.

Worker 0 runs the driver and posts each task on the board. It and any assistants then draw tickets for blocks
until none is left. It never waits for an assistant who holds no ticket.
"""

import numpy as np

from hopinion.kernels.chunks import distance, prefetch
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.machine import atomic_increment, atomic_read, atomic_write
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.references import refer, stay_apart
from hopinion.society import driver
from hopinion.society.driver import Course, Rota, implements
from hopinion.society.engines.packed import blocks
from hopinion.society.engines.packed.state import Packed
from hopinion.society.setting import AXELROD, SYNCHRONOUS, Setting
from hopinion.society.verdict import Book

# Places on the board. The counters that workers contend for have a cache line each.
TASK, FIRST_TURN, LAST_TURN, SEED, SAMPLE, TICKETS, DISMISSED = range(7)
NEXT_TICKET, FINISHED, BOARD = 16, 32, 48

_START, _HOLD, _TURNS, _PUBLISH = range(4)


@helper
def _work(
    packed: Packed, setting: Setting, sums: np.ndarray, turns: np.ndarray, worker: int, pulse: np.ndarray
) -> None:
    """Do the posted task on blocks that nobody has taken, until there are none."""
    stay_apart()
    board, count = packed.board, len(packed.rows)
    while True:
        ticket = atomic_increment(board, NEXT_TICKET)
        if ticket >= board[TICKETS]:
            return
        task, seed, sample, stretch = (
            board[TASK],
            board[SEED],
            board[SAMPLE],
            turns[board[FIRST_TURN] : board[LAST_TURN]],
        )
        for block in range(ticket * count // board[TICKETS], (ticket + 1) * count // board[TICKETS]):
            if abandoned(pulse):
                break
            if task == _PUBLISH:
                blocks.publish_block(packed, setting, stretch, block)
                continue
            patterns = blocks.patterns_in(packed, block, worker, seed, sample, task == _START)
            if task == _TURNS:
                blocks.turns_block(packed, setting, sums, stretch, patterns, block, worker, pulse)
            elif task == _HOLD:
                blocks.hold_block(packed, setting, patterns, block, worker)
            else:
                blocks.start_block(packed, setting, patterns, block, worker, seed, sample)
        atomic_increment(board, FINISHED)


@inline
def _on_all_blocks(
    task: int,
    first: int,
    last: int,
    packed: Packed,
    setting: Setting,
    sums: np.ndarray,
    turns: np.ndarray,
    pulse: np.ndarray,
) -> None:
    board = packed.board
    board[TASK], board[FIRST_TURN], board[LAST_TURN] = task, first, last
    atomic_write(board, FINISHED, 0)
    atomic_write(board, NEXT_TICKET, 0)
    _work(packed, setting, sums, turns, 0, pulse)
    while atomic_read(board, FINISHED) < board[TICKETS]:
        pass


@inline
def _collect(distances: np.ndarray, neurons: float, sums: np.ndarray, person: int) -> None:
    """Turn the workers' distances into the person's sums, and clear them."""
    for pattern in range(sums.shape[1]):
        total = 0
        for worker in range(len(distances)):
            total += distances[worker, person, pattern]
            distances[worker, person, pattern] = 0
        sums[person, pattern] = neurons - 2 * total


@implements(driver.start, Packed)
def _start(packed: Packed, setting: Setting, seed: int, sample: int, pulse: np.ndarray) -> None:
    packed.board[SEED], packed.board[SAMPLE] = seed, sample
    _on_all_blocks(_START, 0, 0, packed, setting, setting.bias, setting.start, pulse)


@implements(driver.hold, Packed)
def _hold(packed: Packed, setting: Setting, sums: np.ndarray, pulse: np.ndarray) -> None:
    _on_all_blocks(_HOLD, 0, 0, packed, setting, sums, setting.start, pulse)
    for person in range(len(sums)):
        _collect(packed.distances, setting.neurons, sums, person)


@inline
def _measure_likeness(packed: Packed, setting: Setting, person: int) -> None:
    others = setting.ties.sources[setting.ties.first[person] : setting.ties.last[person]]
    for other in others:
        prefetch(packed.seen[0, other], blocks.chunks_in(packed, 0))
    for other in others:
        unlike = 0
        for block in range(len(packed.seen)):
            unlike += distance(
                packed.seen[block, person], packed.seen[block, other], blocks.chunks_in(packed, block)
            )
        packed.likeness[other] = 1 - unlike / setting.neurons


@implements(driver.take_turns, Packed)
def _take_turns(
    packed: Packed, setting: Setting, sums: np.ndarray, turns: np.ndarray, pulse: np.ndarray
) -> None:
    # A turn needs from other blocks only the person's sums, which are known. So a block can take all turns
    # while it is in the cache, except under Axelrod's rule, which needs a likeness over all blocks.
    at_once = 1 if setting.rule == AXELROD else max(len(turns), 1)
    for first in range(0, len(turns), at_once):
        if setting.rule == AXELROD and not abandoned(pulse):
            _measure_likeness(packed, setting, turns[first])
        _on_all_blocks(_TURNS, first, first + at_once, packed, setting, sums, turns, pulse)
    if setting.order == SYNCHRONOUS:
        _on_all_blocks(_PUBLISH, 0, len(turns), packed, setting, sums, turns, pulse)
    for person in turns:
        _collect(packed.distances, setting.neurons, sums, person)


@implements(driver.alike, Packed)
def _alike(packed: Packed, one: int, other: int) -> bool:
    for block in range(len(packed.rows)):
        if blocks.differ(packed.rows[block, one], packed.rows[block, other], blocks.chunks_in(packed, block)):
            return False
    return True


@implements(driver.at_rest, Packed)
def _at_rest(packed: Packed, setting: Setting, sums: np.ndarray, person: int) -> bool:
    for block in range(len(packed.rows)):
        patterns = blocks.patterns_in(packed, block, 0, packed.board[SEED], packed.board[SAMPLE], False)
        if blocks.would_change(packed, setting, sums, patterns, person, block):
            return False
    return True


@kernel
def serve(
    worker: int, packed: Packed, setting: Setting, book: Book, rota: Rota, course: Course, pulse: np.ndarray
) -> None:
    """Drive the course as worker 0, or assist until dismissed."""
    if worker == 0:
        driver.drive(refer(packed), refer(setting), refer(book), refer(rota), refer(course), pulse)
        return
    while not atomic_read(packed.board, DISMISSED):
        if atomic_read(packed.board, NEXT_TICKET) < packed.board[TICKETS]:
            _work(refer(packed), refer(setting), book.sums, rota.turns, worker, pulse)
