"""Whom a person hears, in the form that compiled code reads."""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.compile import inline
from hopinion.kernels.streams import draw_below, draw_uniform


class Neighbours(NamedTuple):
    """Person j hears sources[first[j]:last[j]], which ascend, leaving out j.

    On complete ties (`clique`) all members share one list, so that nothing of size k² exists.
    """

    first: np.ndarray  # (k,) int64
    last: np.ndarray  # (k,) int64
    sources: np.ndarray  # (ties,) int32
    weights: np.ndarray  # (ties,) float64; empty if all are equal
    cumulative: np.ndarray  # (ties,) float64, the running sum of each person's weights; empty with them
    clique: bool


@inline
def degree(ties: Neighbours, person: int) -> int:
    """How many others this person hears."""
    listed = ties.last[person] - ties.first[person]
    return listed - 1 if ties.clique and listed else listed


@inline
def weight(ties: Neighbours, tie: int) -> float:
    """The weight of the tie at this place in `sources`."""
    return ties.weights[tie] if len(ties.weights) else 1.0


@inline
def _first_above(values: np.ndarray, low: int, high: int, limit: float) -> int:
    """The first place in low..high whose value exceeds the limit, or high."""
    while high - low > 16:
        middle = (low + high) >> 1
        above = values[middle] > limit
        low, high = (low, middle) if above else (middle + 1, high)
    below = 0
    for place in range(np.uint64(low), np.uint64(high)):  # counting has no branch to mispredict
        below += values[place] <= limit
    return low + below


@inline
def draw_neighbour(stream: np.ndarray, ties: Neighbours, person: int) -> int:
    """One of those whom the person hears, in proportion to weight. There must be one."""
    first, last = ties.first[person], ties.last[person]
    if len(ties.weights):
        point = draw_uniform(stream) * ties.cumulative[last - 1]
        return ties.sources[_first_above(ties.cumulative, first, last - 1, point)]
    tie = first + draw_below(stream, last - first - ties.clique)
    return ties.sources[tie + (ties.clique & (ties.sources[tie] >= person))]


@inline
def draw_second(stream: np.ndarray, ties: Neighbours, person: int, excluded: int) -> int:
    """As `draw_neighbour`, but never the excluded one; −1 if there is nobody else."""
    first, last, heard = ties.first[person], ties.last[person], degree(ties, person)
    if heard == 0 or (heard == 1 and (ties.clique or ties.sources[first] == excluded)):
        return -1
    for _ in range(16):
        other = draw_neighbour(stream, ties, person)
        if other != excluded:
            return other
    # The excluded tie may outweigh all others by far, so finish with one pass that leaves it out.
    total, chosen = 0.0, -1
    for tie in range(first, last):
        if ties.sources[tie] != excluded and ties.sources[tie] != person:
            total += weight(ties, tie)
            if draw_uniform(stream) * total < weight(ties, tie):
                chosen = ties.sources[tie]
    return chosen
