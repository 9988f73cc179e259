"""Hearing on any ties: each neuron gets the value of a neighbour drawn for it alone.

The neighbours' rows meet in a knock-out tournament, in which each match is a blend by the two sides' total
weights. Where that costs more than a draw for each neuron, as at a hub, the neurons draw one by one.
"""

import numpy as np

from hopinion.kernels.chunks import LANES, copy, load, store, where
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.machine import local_floats, local_words, popcount, trailing_zeros
from hopinion.kernels.neighbours import Neighbours, degree, draw_neighbour, draw_second, weight
from hopinion.kernels.streams import STREAM, WIDE_STREAM, copy_stream, draw_uniform
from hopinion.society.engines.packed.coins import blend
from hopinion.society.setting import AXELROD, SZNAJD

_LEVELS = 32  # enough for 2^31 neighbours


@inline
def _enter(
    stream: np.ndarray,
    winners: np.ndarray,
    totals: np.ndarray,
    entered: int,
    row: np.ndarray,
    share: float,
    chunks: int,
) -> None:
    """Add a row to the tournament. Like a binary counter, it has a winner for each set bit of `entered`."""
    top = popcount(np.uint64(entered))
    if entered & 1 == 0:
        copy(row, winners[top], chunks)
        totals[top] = share
    while entered & 1:
        top, entered = top - 1, entered >> 1
        totals[top] += share
        blend(stream, share / totals[top], row, winners[top], winners[top], chunks)
        row, share = winners[top], totals[top]


@inline
def _finish(stream: np.ndarray, winners: np.ndarray, totals: np.ndarray, entered: int, chunks: int) -> None:
    """Play the remaining matches, which leaves the result in winners[0]."""
    for top in range(popcount(np.uint64(entered)) - 2, -1, -1):
        totals[top] += totals[top + 1]
        blend(stream, totals[top + 1] / totals[top], winners[top + 1], winners[top], winners[top], chunks)


@helper
def _hear_neighbours(
    stream: np.ndarray,
    ties: Neighbours,
    seen: np.ndarray,
    person: int,
    without: int,
    likeness: np.ndarray,
    winners: np.ndarray,
    chunks: int,
) -> bool:
    """The voter rule, or with a likeness Axelrod's, leaving out one neighbour. False if nobody is left."""
    totals, entered, unconvinced = local_floats(_LEVELS), 0, 0.0
    for tie in range(ties.first[person], ties.last[person]):
        other, share = ties.sources[tie], weight(ties, tie)
        if other != person and other != without:
            if len(likeness):
                unconvinced += share * (1 - likeness[other])
                share *= likeness[other]
            if share:
                _enter(stream, winners, totals, entered, seen[other], share, chunks)
                entered += 1
    if unconvinced:
        _enter(stream, winners, totals, entered, seen[person], unconvinced, chunks)
        entered += 1
    _finish(stream, winners, totals, entered, chunks)
    return entered > 0


@inline
def keep_unless_seconded(own: np.ndarray, first: np.ndarray, second: np.ndarray, chunks: int) -> None:
    """Sznajd's rule, written over `second`: the value on which the two agree, or else one's own."""
    for index in range(chunks):
        heard = load(first, index)
        store(second, index, where(heard ^ load(second, index), load(own, index), heard))


@inline
def _hear_pairs(
    stream: np.ndarray,
    ties: Neighbours,
    seen: np.ndarray,
    person: int,
    nothing: np.ndarray,
    winners: np.ndarray,
    chunks: int,
) -> None:
    totals, entered, own = local_floats(_LEVELS), 0, seen[person]
    for tie in range(ties.first[person], ties.last[person]):
        other = int(ties.sources[tie])
        if other != person:
            inner = winners[popcount(np.uint64(entered)) :]
            seconded = _hear_neighbours(stream, ties, seen, other, person, nothing, inner, chunks)
            if seconded:
                keep_unless_seconded(own, seen[other], inner[0], chunks)
            _enter(stream, winners, totals, entered, inner[0] if seconded else own, weight(ties, tie), chunks)
            entered += 1
    _finish(stream, winners, totals, entered, chunks)


@helper
def hear_by_rows(
    stream: np.ndarray,
    ties: Neighbours,
    rule: int,
    seen: np.ndarray,
    person: int,
    likeness: np.ndarray,
    winners: np.ndarray,
    chunks: int,
) -> None:
    """Leave in winners[0] what each neuron would take by listening. `likeness` is empty unless it is used."""
    if rule == SZNAJD:
        _hear_pairs(stream, ties, seen, person, likeness, winners, chunks)
    else:
        _hear_neighbours(stream, ties, seen, person, person, likeness, winners, chunks)


@helper
def hear_by_neurons(
    stream: np.ndarray,
    ties: Neighbours,
    rule: int,
    seen: np.ndarray,
    person: int,
    likeness: np.ndarray,
    listening: np.ndarray,
    thought: np.ndarray,
    chunks: int,
) -> None:
    """Replace the bits of `thought` that are set in `listening` by what those neurons take."""
    narrow = local_words(STREAM)
    copy_stream(stream[WIDE_STREAM:], narrow)
    for word in range(chunks * LANES):
        left, taken = listening[word], np.uint64(0)
        while left:
            other = draw_neighbour(narrow, ties, person)
            own, heard = seen[person, word], seen[other, word]
            if rule == SZNAJD:
                second = draw_second(narrow, ties, int(other), person)
                heard = own if second < 0 else heard ^ ((heard ^ seen[second, word]) & (heard ^ own))
            elif rule == AXELROD:
                heard ^= (heard ^ own) * np.uint64(draw_uniform(narrow) >= likeness[other])
            bit = np.uint64(1) << np.uint64(trailing_zeros(left))
            taken, left = taken | (heard & bit), left ^ bit
        thought[word] = taken | (thought[word] & ~listening[word])
    copy_stream(narrow, stream[WIDE_STREAM:])


@inline
def rows_are_faster(ties: Neighbours, rule: int, person: int, listeners: float, chunks: int) -> bool:
    """From the rough cost of each way in cycles. It depends on the model alone, and so does the result."""
    rows, weighted = degree(ties, person), len(ties.weights) > 0
    each_neuron = (40 if weighted else 8) * (2 if rule == SZNAJD else 1) + 6 * (rule == AXELROD)
    for tie in range(ties.first[person], ties.last[person] if rule == SZNAJD else 0):
        rows += degree(ties, ties.sources[tie])
    each_row = 30 + chunks * (70 if weighted or rule == AXELROD else 12)
    return rows * each_row + 80 * chunks < listeners * each_neuron + 100 * chunks
