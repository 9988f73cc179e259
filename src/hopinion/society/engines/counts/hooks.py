"""The driver's hooks for the counts engine."""

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.compile import kernel
from hopinion.kernels.machine import local_words
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.references import refer
from hopinion.kernels.streams import NOISE, PATTERNS, START, STREAM, seed_stream
from hopinion.society import driver
from hopinion.society.driver import Course, Rota, implements
from hopinion.society.engines.classes import split_classes
from hopinion.society.engines.counts.cells import (
    Counts,
    add_up,
    clear,
    impose,
    measure_likeness,
    redraw_person,
    redraw_together,
    thinking_chance,
)
from hopinion.society.setting import (
    AXELROD,
    SYNCHRONOUS,
    Setting,
)
from hopinion.society.verdict import Book


@implements(driver.start, Counts)
def _start(counts: Counts, setting: Setting, seed: int, sample: int, pulse: np.ndarray) -> None:
    sizes, stream = counts.sizes, counts.stream
    if not counts.given_patterns:
        seed_stream(stream, seed, sample, PATTERNS, 0)
        split_classes(sizes, setting.neurons, stream)
    clear(counts.cells)
    for bits in range(len(sizes)):
        counts.cells[0, bits] = sizes[bits]
    own = local_words(STREAM)
    for person in range(len(counts.place)):
        seed_stream(own, seed, sample, START, person)
        impose(counts, person, setting.start[person], setting.start_noise, own)
    seed_stream(stream, seed, sample, NOISE, 0)


@implements(driver.hold, Counts)
def _hold(counts: Counts, setting: Setting, sums: np.ndarray, pulse: np.ndarray) -> None:
    for person in range(len(sums)):
        if setting.zealot[person]:
            impose(counts, person, setting.zealot[person], 0.0, counts.stream)
        add_up(sums[person], counts.ups[person], counts.sizes)


@implements(driver.take_turns, Counts)
def _take_turns(
    counts: Counts, setting: Setting, sums: np.ndarray, turns: np.ndarray, pulse: np.ndarray
) -> None:
    for person in turns:
        place = counts.place[person]
        for bits in range(len(counts.sizes)):
            thought = thinking_chance(setting, sums, person, bits)
            if place < 0:
                counts.ups[person, bits] = draw_binomial(counts.stream, counts.sizes[bits], thought)
            else:
                counts.thought[place, bits] = thought
        if place >= 0 and setting.rule == AXELROD:
            measure_likeness(counts.likeness[place], counts.cells, place, setting.neurons)
        if place >= 0 and setting.order != SYNCHRONOUS and not abandoned(pulse):
            redraw_person(counts, setting.rule, setting.p[person], person)
    if setting.order == SYNCHRONOUS:
        redraw_together(counts, setting.rule, setting.p, turns, pulse)
    for person in turns:
        add_up(sums[person], counts.ups[person], counts.sizes)


@implements(driver.alike, Counts)
def _alike(counts: Counts, one: int, other: int) -> bool:
    for column in range(len(counts.cells)):
        if (column >> counts.place[one] ^ column >> counts.place[other]) & 1:
            for count in counts.cells[column]:
                if count:
                    return False
    return True


@implements(driver.at_rest, Counts)
def _at_rest(counts: Counts, setting: Setting, sums: np.ndarray, person: int) -> bool:
    for bits in range(len(counts.sizes)):
        if counts.ups[person, bits] != counts.sizes[bits] * thinking_chance(setting, sums, person, bits):
            return False
    return True


@kernel
def drive(
    counts: Counts, setting: Setting, book: Book, rota: Rota, course: Course, pulse: np.ndarray
) -> None:
    driver.drive(refer(counts), refer(setting), refer(book), refer(rota), refer(course), pulse)
