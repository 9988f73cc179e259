"""The compiled loop over samples and steps, which every compiled engine shares.

It decides whose turn it is, who may rest, when the state is frozen, and when to record. An engine is a named
tuple of arrays, with an implementation of each of the five hooks below.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from hopinion.kernels.chunks import aligned_zeros
from hopinion.kernels.compile import INLINE, Function, expand, inline, kernel
from hopinion.kernels.pulse import abandoned, report, stopped
from hopinion.kernels.references import refer
from hopinion.kernels.streams import ORDER, STREAM, draw_below, seed_stream
from hopinion.society.outcomes import Ledger
from hopinion.society.setting import RANDOM, SHUFFLED, Setting
from hopinion.society.verdict import (
    RECORDS,
    STEP,
    Book,
    note_consensus,
    note_frozen,
    write,
)


def start(engine: Any, setting: Setting, seed: int, sample: int, pulse: np.ndarray) -> None:
    """Hook: draw the patterns and the start of a sample, and seed its noise."""


def hold(engine: Any, setting: Setting, sums: np.ndarray, pulse: np.ndarray) -> None:
    """Hook: put the zealots on their patterns, and fill in all sums. It follows `start` and each change."""


def take_turns(engine: Any, setting: Setting, sums: np.ndarray, turns: np.ndarray, pulse: np.ndarray) -> None:
    """Hook: give these people, none of them twice, a turn, and update their sums."""


def alike(engine: Any, one: int, other: int) -> Any:
    """Hook: whether two people are equal in every neuron."""


def at_rest(engine: Any, setting: Setting, sums: np.ndarray, person: int) -> Any:
    """Hook: whether thinking at T = 0 would leave this person unchanged."""


def implements(hook: Callable[..., Any], engine: type) -> Callable[[Function], Function]:
    """Make the decorated function this engine's implementation of a hook."""

    def register(function: Function) -> Function:
        def choose(*arguments: Any) -> Function | None:
            return function if arguments[0].instance_class is engine else None

        overload(hook, jit_options=INLINE, strict=False)(choose)
        return function

    return register


BEGIN, CHANGE, CONTINUE = range(3)  # how a call of `drive` finds the sample


class Course(NamedTuple):
    """What one call of `drive` is to do."""

    entry: int  # BEGIN, CHANGE or CONTINUE
    seed: int
    origin: int  # the number of the sample in row 0 of the ledgers
    first_row: int
    last_row: int  # exclusive
    until: int  # the step at which to return
    steps: int  # the step at which a sample ends, and `final` is written
    record_every: int
    record_count: int  # slots a row in `history`
    final: Ledger
    history: Ledger


class Rota(NamedTuple):
    """Whose turn it is."""

    stream: np.ndarray  # draws the random order
    awake: np.ndarray  # (k,) int64; those who do not rest stand first, ascending
    awake_count: np.ndarray  # (1,) int64
    status: np.ndarray  # (k,) int8
    turns: np.ndarray  # (k,) int64, the stretch of turns being gathered
    before: np.ndarray  # (k, P), the sums of a lone thinker before the turn


_FREE, _QUEUED, _RESTING = range(3)


def new_rota(people: int, patterns: int) -> Rota:
    awake, count, turns = (aligned_zeros(size, dtype=np.int64) for size in (people, 1, people))
    status = aligned_zeros(people, dtype=np.int8)
    return Rota(
        aligned_zeros(STREAM), awake, count, status, turns, aligned_zeros(people, patterns, dtype=float)
    )


@inline
def _wake_all(zealot: np.ndarray, rota: Rota) -> None:
    count = 0
    for person in range(len(zealot)):
        rota.status[person] = _RESTING if zealot[person] else _FREE
        rota.awake[count] = person
        count += zealot[person] == 0
    rota.awake_count[0] = count


@inline
def _gather_stretch(order: int, rota: Rota, turn: int, waiting: int) -> tuple[int, int, int]:
    """Fill `rota.turns` up to the end of the step, or to a person's second turn, who then waits.

    Returns the stretch's length, the number of the next turn, and who waits (or −1).
    """
    people = len(rota.status)
    if order != RANDOM:
        for place in range(rota.awake_count[0]):
            other = draw_below(rota.stream, place + 1) if order == SHUFFLED and place else place
            rota.turns[place] = rota.turns[other]
            rota.turns[other] = rota.awake[place]
        return rota.awake_count[0], people, -1
    length = 0
    while turn < people:
        person = waiting if waiting >= 0 else draw_below(rota.stream, people)
        if rota.status[person] == _QUEUED:
            return length, turn, person
        if rota.status[person] == _FREE:
            rota.status[person], rota.turns[length] = _QUEUED, person
            length += 1
        turn, waiting = turn + 1, -1
    return length, turn, -1


@inline
def _step(engine: Any, setting: Setting, sums: np.ndarray, rota: Rota, pulse: np.ndarray) -> None:
    """One step. Whoever thinks alone at T = 0 rests once a turn has left their sums unchanged."""
    turn, waiting, settled = 0, -1, False
    while turn < len(sums):
        length, turn, waiting = _gather_stretch(setting.order, rota, turn, waiting)
        turns = rota.turns[:length]
        for person in turns:
            if setting.p[person] == 0:
                for pattern in range(sums.shape[1]):
                    rota.before[person, pattern] = sums[person, pattern]
        take_turns(engine, setting, sums, turns, pulse)
        for person in turns:
            rests = setting.p[person] == 0 and setting.temperature[person] == 0
            for pattern in range(sums.shape[1] if rests else 0):
                rests &= rota.before[person, pattern] == sums[person, pattern]
            rota.status[person] = _RESTING if rests else _FREE
            settled |= rests
    if settled:
        count = 0
        for person in rota.awake[: rota.awake_count[0]]:
            rota.awake[count] = person
            count += rota.status[person] != _RESTING
        rota.awake_count[0] = count


@inline
def _is_frozen(engine: Any, setting: Setting, sums: np.ndarray, awake: np.ndarray) -> bool:
    ties, compared = setting.ties, False
    for person in awake:
        if setting.p[person] < 1 and setting.temperature[person] > 0:
            return False
        if setting.p[person] > 0 and not compared:
            for other in ties.sources[ties.first[person] : ties.last[person]]:
                if other != person and not alike(engine, person, int(other)):
                    return False
            compared = ties.clique  # there, one listener's comparisons serve all
    for person in awake:  # noqa: SIM110 (Numba does not compile generators)
        if setting.p[person] < 1 and not at_rest(engine, setting, sums, person):
            return False
    return True


@inline
def _take_stock(
    setting: Setting, book: Book, course: Course, row: int, moved: bool, frozen: bool, pulse: np.ndarray
) -> bool:
    """Judge and record the present state. If a step is to follow, count it and return True."""
    marks = book.marks
    if moved:
        note_consensus(marks, book.sums, setting.neurons, setting.agreement)
    if frozen:
        note_frozen(marks)
    if frozen and marks[STEP] < course.until:
        marks[STEP] += 1  # the first step that shows what a change has done
        note_consensus(marks, book.sums, setting.neurons, setting.agreement)
        marks[STEP] = course.until
    while marks[RECORDS] < course.record_count:
        if min(marks[RECORDS] * course.record_every, course.steps) > marks[STEP] or abandoned(pulse):
            break
        write(setting, book, course.history, row * course.record_count + marks[RECORDS])
        marks[RECORDS] += 1
    if marks[STEP] == course.steps:
        write(setting, book, course.final, row)
    report(pulse, row + marks[STEP] / max(course.steps, 1))
    if marks[STEP] == course.until or stopped(pulse):
        return False
    marks[STEP] += 1
    return True


@kernel
def take_stock(
    setting: Setting, book: Book, course: Course, row: int, moved: bool, frozen: bool, pulse: np.ndarray
) -> bool:
    """The driver's part between two steps, for an engine that makes its steps in Python."""
    return _take_stock(refer(setting), refer(book), refer(course), row, moved, frozen, pulse)


@expand
def drive(engine: Any, setting: Setting, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
    """Bring each of the course's samples to step `course.until`, writing its records on the way."""
    for row in range(course.first_row, course.last_row):
        if course.entry == BEGIN:
            for mark in range(len(book.marks)):
                book.marks[mark] = 0
            seed_stream(rota.stream, course.seed, course.origin + row, ORDER, 0)
            start(engine, setting, course.seed, course.origin + row, pulse)
        if course.entry != CONTINUE:
            hold(engine, setting, book.sums, pulse)
            _wake_all(setting.zealot, rota)
        moved = course.entry == BEGIN
        while not abandoned(pulse):
            frozen = _is_frozen(engine, setting, book.sums, rota.awake[: rota.awake_count[0]])
            if not _take_stock(setting, book, course, row, moved, frozen, pulse):
                break
            _step(engine, setting, book.sums, rota, pulse)
            moved = True
        if stopped(pulse):
            return
