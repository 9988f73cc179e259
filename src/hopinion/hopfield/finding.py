"""What a state is: a stored pattern, its complement, a mixture, or none of these."""

from typing import NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.learning.base import centred_overlaps
from hopinion.spins import unpack_spins

FINDINGS = np.array(["pattern", "complement", "mixture", "spurious", "nothing"])
PATTERN, COMPLEMENT, MIXTURE, SPURIOUS, NOTHING = range(5)

_LARGEST_MIXTURE = 7


class Finding(NamedTuple):
    """What each of some states is."""

    kind: np.ndarray  # places in FINDINGS
    pattern: np.ndarray  # the nearest
    distance: np.ndarray


def find(
    patterns: np.ndarray, states: np.ndarray, settled: np.ndarray, match: float, centre: float | None
) -> Finding:
    """Name ±1 states among patterns that are rows of bits. See `Recall.found` and `LearningRule.centre`."""
    neurons, sums = states.shape[1], states.sum(1)
    products = bits.products(bits.rows_of(states)[None], patterns[None], neurons)[0]
    nearest = (2 * np.abs(products) + (products > 0)).argmax(1)  # a pattern before a complement
    signed = products[np.arange(len(states)), nearest]
    kind, best = np.where(signed > 0, PATTERN, COMPLEMENT), np.abs(signed)
    if bits.has_unknown(states):  # such neurons are wrong
        best -= np.count_nonzero(states == 0, 1)
    distance = (neurons - best) // 2
    if len(inexact := distance.nonzero()[0]):
        mixed = _best_mixture(patterns, states[inexact], products[inexact])
        kind[inexact[mixed > best[inexact]]] = MIXTURE
        best[inexact] = np.maximum(best[inexact], mixed)
    # A silent state is close to every sparse pattern, and is none of them unless silence was stored.
    own_sums = 2 * bits.counts(patterns[nearest]) - neurons
    named = (best / neurons >= match) & ((best > np.abs(sums)) | (np.abs(own_sums) == neurons))
    # Patterns that share a background have a large overlap with each other, and so with any blur of them.
    if len(near := np.flatnonzero(named & (best < neurons))):
        reach = (1 - match) * _separations(patterns, nearest[near], neurons)
        named[near] = (neurons - best[near]) // 2 <= reach + 1e-6
    if centre:  # a state can agree with a sparse pattern in most neurons, and lack its active ones
        reached = centred_overlaps(signed, own_sums, sums, neurons, centre)
        whole = centred_overlaps(neurons, own_sums, own_sums, neurons, centre)
        named &= (kind != PATTERN) | (reached >= match * whole)
    return Finding(np.where(named, kind, np.where(settled, SPURIOUS, NOTHING)), nearest, distance)


def _separations(patterns: np.ndarray, chosen: np.ndarray, neurons: int) -> np.ndarray:
    """The Hamming distance from each chosen pattern to the nearest other pattern, all −1 or all +1."""
    chosen, places = np.unique(chosen, return_inverse=True)
    to_others = (neurons - bits.products(patterns[None, chosen], patterns[None], neurons)[0]) // 2
    active = bits.counts(patterns[chosen])
    distances = np.column_stack([to_others, active, neurons - active])
    return distances.min(1, where=distances > 0, initial=neurons)[places]


def _best_mixture(patterns: np.ndarray, states: np.ndarray, products: np.ndarray) -> np.ndarray:
    """N × the largest overlap with the majority of an odd number of the patterns that are nearest."""
    neurons = states.shape[1]
    votes, best = np.zeros_like(states), np.full(len(states), -neurons)
    each, sizes = np.arange(len(states)), np.abs(products)
    for rank in range(min(_LARGEST_MIXTURE, len(patterns))):
        nearest = sizes.argmax(1)
        sizes[each, nearest] = -1
        signs = np.where(products[each, nearest] < 0, np.int8(-1), np.int8(1))
        votes += signs[:, None] * unpack_spins(patterns[nearest], neurons)
        if rank in (2, 4, 6):
            best = np.maximum(best, 2 * np.count_nonzero(votes * states > 0, axis=1) - neurons)
    return best
