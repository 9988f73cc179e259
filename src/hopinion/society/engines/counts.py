"""The counts engine: exact, for few people and any number of neurons.

A class is the set of neurons with the same value in every pattern, and a column is the value that each
person holds at a neuron. Neurons of one class and column are interchangeable, so only their number is kept,
and a turn redraws those numbers by binomials. People outside a core need no place in the column.
"""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.machine import local_words, popcount
from hopinion.kernels.pulse import abandoned
from hopinion.kernels.references import refer
from hopinion.kernels.streams import NOISE, PATTERNS, START, STREAM, seed_stream
from hopinion.society import driver
from hopinion.society.driver import Course, Rota, implements
from hopinion.society.engines.base import Engine
from hopinion.society.model import Society
from hopinion.society.setting import (
    AXELROD,
    SYNCHRONOUS,
    VOTER,
    Setting,
    bias_of,
    class_field,
    class_sign,
)
from hopinion.society.verdict import Book

MOST_BITS = 22  # people in the column + patterns; in synchronous order a person counts twice, against 28
_MOST_SYNCHRONOUS_BITS = 28


class Counts(NamedTuple):
    """With g people in the column and C = 2^P classes."""

    cells: np.ndarray  # (2^g, C) int64, neurons by column and class
    fresh: np.ndarray  # the same, for the new cells of a synchronous step; else empty
    splits: np.ndarray  # (2^g,) int64, how one old cell spreads over new columns; else empty
    sizes: np.ndarray  # (C,) int64, neurons by class
    given_patterns: bool  # whether the sizes stay as they are
    ups: np.ndarray  # (k, C) int64, each person's neurons at +1
    place: np.ndarray  # (k,) int64, a person's bit in the column, or −1
    weights: np.ndarray  # (g, g), how much each place hears each other
    clique: bool
    likeness: np.ndarray  # (g, g), for Axelrod's rule
    thought: np.ndarray  # (g, C), the chance that thinking gives +1
    heard: np.ndarray  # (g,), the chance that listening does, in the column at hand
    stream: np.ndarray


@inline
def _opinion_chance(opinion: int, bits: int, noise: float) -> float:
    """The chance of +1 in a class, for someone set on a signed opinion; 0 stands for random bits."""
    if opinion == 0:
        return 0.5
    return 1 - noise if class_sign(bits, abs(opinion) - 1) * opinion > 0 else noise


@inline
def _redraw(cells: np.ndarray, down: int, up: int, bits: int, chance: float, stream: np.ndarray) -> int:
    """Pool two cells that differ in one person's value, split them anew, and return the number at +1."""
    both = cells[down, bits] + cells[up, bits]
    cells[up, bits] = draw_binomial(stream, both, chance)
    cells[down, bits] = both - cells[up, bits]
    return cells[up, bits]


@inline
def _without_bit(pair: int, place: int) -> int:
    """The column with a zero at this place, and the bits of `pair` in the other places."""
    return pair + (pair >> place << place)


@helper
def _impose(counts: Counts, person: int, opinion: int, noise: float, stream: np.ndarray) -> None:
    """Set a person on an opinion, with each bit flipped with probability `noise`."""
    place = counts.place[person]
    for bits in range(len(counts.sizes)):
        chance, ups = _opinion_chance(opinion, bits, noise), 0
        if place < 0:
            ups = draw_binomial(stream, counts.sizes[bits], chance)
        for pair in range(len(counts.cells) // 2 if place >= 0 else 0):
            down = _without_bit(pair, place)
            ups += _redraw(counts.cells, down, down | 1 << place, bits, chance, stream)
        counts.ups[person, bits] = ups


@inline
def _add_up(sums: np.ndarray, ups: np.ndarray, sizes: np.ndarray) -> None:
    for pattern in range(len(sums)):
        total = 0
        for bits in range(len(sizes)):
            total += class_sign(bits, pattern) * (2 * ups[bits] - sizes[bits])
        sums[pattern] = total


@inline
def _clear(cells: np.ndarray) -> None:
    for column in range(len(cells)):
        for bits in range(cells.shape[1]):
            cells[column, bits] = 0


@implements(driver.start, Counts)
def _start(counts: Counts, setting: Setting, seed: int, sample: int, pulse: np.ndarray) -> None:
    sizes, stream = counts.sizes, counts.stream
    if not counts.given_patterns:
        seed_stream(stream, seed, sample, PATTERNS, 0)
        sizes[0], known = int(setting.neurons), 1
        while known < len(sizes):  # each pattern halves every class so far
            for bits in range(known):
                sizes[known + bits] = draw_binomial(stream, sizes[bits], 0.5)
                sizes[bits] -= sizes[known + bits]
            known *= 2
    _clear(counts.cells)
    for bits in range(len(sizes)):
        counts.cells[0, bits] = sizes[bits]
    own = local_words(STREAM)
    for person in range(len(counts.place)):
        seed_stream(own, seed, sample, START, person)
        _impose(counts, person, setting.start[person], setting.start_noise, own)
    seed_stream(stream, seed, sample, NOISE, 0)


@implements(driver.hold, Counts)
def _hold(counts: Counts, setting: Setting, sums: np.ndarray, pulse: np.ndarray) -> None:
    for person in range(len(sums)):
        if setting.zealot[person]:
            _impose(counts, person, setting.zealot[person], 0.0, counts.stream)
        _add_up(sums[person], counts.ups[person], counts.sizes)


@inline
def _share_like(weights: np.ndarray, column: int, value: int, without: int) -> float:
    """The weighted share of places, bar one, that hold this value in the column; 0 if there are none."""
    like = unlike = 0.0
    for other in range(len(weights)):
        if other != without:
            like += weights[other] * ((column >> other & 1) == value)
            unlike += weights[other] * ((column >> other & 1) != value)
    return like / (like + unlike) if like else 0.0


@helper
def _hearing_by_weights(
    weights: np.ndarray, likeness: np.ndarray, rule: int, place: int, column: int
) -> float:
    if rule == VOTER:
        return _share_like(weights[place], column, 1, place)
    own, swayed, total = column >> place & 1, 0.0, 0.0
    for other in range(len(weights)):
        total += weights[place, other]
        if weights[place, other] and column >> other & 1 != own:
            force = (
                likeness[place, other]
                if rule == AXELROD
                else _share_like(weights[other], column, 1 - own, place)
            )
            swayed += weights[place, other] * force
    change = swayed / total if swayed else 0.0
    return 1 - change if own else change


@inline
def _hearing(counts: Counts, rule: int, place: int, column: int) -> float:
    """The chance that a neuron which listens in this column becomes +1."""
    if counts.clique and rule == VOTER:
        return popcount(np.uint64(column & ~(1 << place))) / max(len(counts.weights) - 1, 1)
    return _hearing_by_weights(counts.weights, counts.likeness, rule, place, column)


@inline
def _mix(p: float, thought: float, heard: float) -> float:
    """In this form the chance is exactly 0 or 1 when thinking and listening agree."""
    return thought + p * (heard - thought)


@helper
def _measure_likeness(likeness: np.ndarray, cells: np.ndarray, place: int, neurons: float) -> None:
    for other in range(len(likeness)):
        same = 0
        for column in range(len(cells)):
            for bits in range(cells.shape[1] if (column >> place ^ column >> other) & 1 == 0 else 0):
                same += cells[column, bits]
        likeness[other] = same / neurons


@inline
def _turn(counts: Counts, rule: int, p: float, person: int) -> None:
    cells, stream, place, ups = counts.cells, counts.stream, counts.place[person], counts.ups[person]
    for bits in range(len(ups)):
        ups[bits] = 0
    for pair in range(len(cells) // 2):
        down = _without_bit(pair, place)
        up = down | 1 << place
        if_down = _hearing(counts, rule, place, down)
        if_up = if_down if rule == VOTER else _hearing(counts, rule, place, up)
        for bits in range(len(ups)):
            thought = counts.thought[place, bits]
            if if_down == if_up:
                ups[bits] += _redraw(cells, down, up, bits, _mix(p, thought, if_down), stream)
            else:
                both = cells[down, bits] + cells[up, bits]
                cells[up, bits] = draw_binomial(stream, cells[up, bits], _mix(p, thought, if_up))
                cells[up, bits] += draw_binomial(stream, cells[down, bits], _mix(p, thought, if_down))
                cells[down, bits] = both - cells[up, bits]
                ups[bits] += cells[up, bits]


@inline
def _scatter(counts: Counts, p: np.ndarray, turns: np.ndarray, column: int, bits: int) -> None:
    """Spread one old cell over the new columns, splitting it for one person after another."""
    splits, moving, parts = counts.splits, 0, 1
    splits[0] = counts.cells[column, bits]
    for person in turns:
        place = counts.place[person]
        if place >= 0:
            chance = _mix(p[person], counts.thought[place, bits], counts.heard[place])
            for part in range(parts):
                splits[parts + part] = draw_binomial(counts.stream, splits[part], chance)
                splits[part] -= splits[parts + part]
                counts.ups[person, bits] += splits[parts + part]
            moving, parts = moving | 1 << place, 2 * parts
    moved = 0
    for part in range(parts):  # the turns ascend, so the parts are the subsets of `moving` in ascending order
        counts.fresh[column & ~moving | moved, bits] += splits[part]
        moved = (moved - moving) & moving


@helper
def _turn_together(counts: Counts, rule: int, p: np.ndarray, turns: np.ndarray, pulse: np.ndarray) -> None:
    cells = counts.cells
    _clear(counts.fresh)
    for person in turns:
        for bits in range(cells.shape[1] if counts.place[person] >= 0 else 0):
            counts.ups[person, bits] = 0
    for column in range(len(cells)):
        for place in range(len(counts.heard)):
            counts.heard[place] = _hearing(counts, rule, place, column)
        for bits in range(cells.shape[1]):
            if cells[column, bits] and not abandoned(pulse):
                _scatter(counts, p, turns, column, bits)
    for column in range(len(cells)):
        for bits in range(cells.shape[1]):
            cells[column, bits] = counts.fresh[column, bits]


@inline
def _thinking(setting: Setting, sums: np.ndarray, person: int, bits: int) -> float:
    field = class_field(bits, sums[person], bias_of(setting.bias, person), setting.neurons)
    return firing_chance(field, setting.temperature[person])


@implements(driver.take_turns, Counts)
def _take_turns(
    counts: Counts, setting: Setting, sums: np.ndarray, turns: np.ndarray, pulse: np.ndarray
) -> None:
    for person in turns:
        place = counts.place[person]
        for bits in range(len(counts.sizes)):
            thought = _thinking(setting, sums, person, bits)
            if place < 0:
                counts.ups[person, bits] = draw_binomial(counts.stream, counts.sizes[bits], thought)
            else:
                counts.thought[place, bits] = thought
        if place >= 0 and setting.rule == AXELROD:
            _measure_likeness(counts.likeness[place], counts.cells, place, setting.neurons)
        if place >= 0 and setting.order != SYNCHRONOUS and not abandoned(pulse):
            _turn(counts, setting.rule, setting.p[person], person)
    if setting.order == SYNCHRONOUS:
        _turn_together(counts, setting.rule, setting.p, turns, pulse)
    for person in turns:
        _add_up(sums[person], counts.ups[person], counts.sizes)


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
        if counts.ups[person, bits] != counts.sizes[bits] * _thinking(setting, sums, person, bits):
            return False
    return True


@kernel
def _drive(
    counts: Counts, setting: Setting, book: Book, rota: Rota, course: Course, pulse: np.ndarray
) -> None:
    driver.drive(refer(counts), refer(setting), refer(book), refer(rota), refer(course), pulse)


def _in_column(society: Society) -> int:
    return society.core_size or society.people


class CountsEngine(Engine):
    name = "counts"

    @classmethod
    def obstacle(cls, society: Society) -> str | None:
        g, count = _in_column(society), society.pattern_count
        if society.given_states is not None:
            return "a start that is given neuron by neuron"
        if society.given_patterns is not None and society.given_patterns.ndim == 3:
            return "private patterns"
        if g + count > MOST_BITS:
            return f"{g} people who talk and {count} patterns: the two must add up to at most {MOST_BITS}"
        if society.order == "synchronous" and 2 * g + count > _MOST_SYNCHRONOUS_BITS:
            return f"more than {(_MOST_SYNCHRONOUS_BITS - count) // 2} people who talk in synchronous order"
        return super().obstacle(society)

    @classmethod
    def step_cost(cls, society: Society) -> float:
        g, classes = _in_column(society), 2**society.pattern_count
        pairs = classes * (4**g if society.order == "synchronous" else g * 2 ** (g - 1))
        draws = min(pairs, g * society.neurons)
        return 3 * pairs + 20 * draws + 5 * g * classes * society.pattern_count

    @classmethod
    def working_bytes(cls, society: Society) -> int:
        return 8 * 2**society.pattern_count * (3 * 2 ** _in_column(society) + 2 * society.people)

    def __init__(self, society: Society, threads: int) -> None:
        g, count, given = _in_column(society), society.pattern_count, society.given_patterns
        columns, classes, synchronous = 2**g, 2**count, society.order == "synchronous"
        sizes = np.zeros(classes, np.int64)
        if given is not None:
            bits = sum((pattern > 0).astype(np.int32) << place for place, pattern in enumerate(given))
            sizes += np.bincount(bits, minlength=classes)
        self.counts = Counts(
            cells=np.zeros((columns, classes), np.int64),
            fresh=np.zeros((columns * synchronous, classes), np.int64),
            splits=np.zeros(columns * synchronous, np.int64),
            sizes=sizes,
            given_patterns=given is not None,
            ups=np.zeros((society.people, classes), np.int64),
            place=np.zeros(society.people, np.int64),
            weights=np.zeros((g, g)),
            clique=False,
            likeness=np.zeros((g, g)),
            thought=np.zeros((g, classes)),
            heard=np.zeros(g),
            stream=np.zeros(STREAM, np.uint64),
        )

    def tune(self, society: Society, setting: Setting) -> None:
        ties, counts = setting.ties, self.counts
        members = np.flatnonzero(setting.core) if society.core_size else np.arange(society.people)
        counts.place[:] = -1
        counts.place[members] = range(len(members))
        counts.weights[:] = 0
        for place, person in enumerate(members):
            span = slice(ties.first[person], ties.last[person])
            counts.weights[place, counts.place[ties.sources[span]]] = (
                ties.weights[span] if len(ties.weights) else 1
            )
        np.fill_diagonal(counts.weights, 0)
        self.counts, self.setting = counts._replace(clique=ties.clique), setting

    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        _drive(self.counts, self.setting, book, rota, course, pulse)
