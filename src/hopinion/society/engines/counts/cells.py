"""The numbers of neurons by column and class, and how a turn redraws them."""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.firing import firing_chance
from hopinion.kernels.machine import popcount
from hopinion.kernels.pulse import abandoned
from hopinion.society.engines.classes import opinion_chance
from hopinion.society.setting import (
    AXELROD,
    VOTER,
    Setting,
    bias_of,
    class_field,
    class_sign,
)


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
    clique: bool  # whether everyone in the column hears everyone else in it equally
    likeness: np.ndarray  # (g, g), for Axelrod's rule
    thought: np.ndarray  # (g, C), the chance that thinking gives +1
    heard: np.ndarray  # (g,), the chance that listening does, in the column at hand
    stream: np.ndarray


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
def impose(counts: Counts, person: int, opinion: int, noise: float, stream: np.ndarray) -> None:
    """Set a person on an opinion, with each bit flipped with probability `noise`."""
    place = counts.place[person]
    for bits in range(len(counts.sizes)):
        chance, ups = opinion_chance(opinion, bits, noise), 0
        if place < 0:
            ups = draw_binomial(stream, counts.sizes[bits], chance)
        for pair in range(len(counts.cells) // 2 if place >= 0 else 0):
            down = _without_bit(pair, place)
            ups += _redraw(counts.cells, down, down | 1 << place, bits, chance, stream)
        counts.ups[person, bits] = ups


@inline
def add_up(sums: np.ndarray, ups: np.ndarray, sizes: np.ndarray) -> None:
    for pattern in range(len(sums)):
        total = 0
        for bits in range(len(sizes)):
            total += class_sign(bits, pattern) * (2 * ups[bits] - sizes[bits])
        sums[pattern] = total


@inline
def clear(cells: np.ndarray) -> None:
    for column in range(len(cells)):
        for bits in range(cells.shape[1]):
            cells[column, bits] = 0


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
def measure_likeness(likeness: np.ndarray, cells: np.ndarray, place: int, neurons: float) -> None:
    for other in range(len(likeness)):
        same = 0
        for column in range(len(cells)):
            for bits in range(cells.shape[1] if (column >> place ^ column >> other) & 1 == 0 else 0):
                same += cells[column, bits]
        likeness[other] = same / neurons


@inline
def redraw_person(counts: Counts, rule: int, p: float, person: int) -> None:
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
def redraw_together(counts: Counts, rule: int, p: np.ndarray, turns: np.ndarray, pulse: np.ndarray) -> None:
    cells = counts.cells
    clear(counts.fresh)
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
def thinking_chance(setting: Setting, sums: np.ndarray, person: int, bits: int) -> float:
    field = class_field(bits, sums[person], bias_of(setting.bias, person), setting.neurons)
    return firing_chance(field, setting.temperature[person])
