"""Random choices for the neurons of one word, from 16 random bits each.

These bits are the leading digits of a uniform number. Only where they do not decide a choice are further
digits drawn, so every choice is exact (lazy sampling). Each `stream` here is a `COIN_STREAM`.
"""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import smaller
from hopinion.compiling.vectors.chunks import Chunk
from hopinion.compiling.vectors.small_integers import (
    either_short,
    multiply_shorts,
    shorts_below,
    shorts_equal,
    to_bytes,
)
from hopinion.compiling.views import Words
from hopinion.kernels.streams import WIDE_STREAM, draw_chunk, draw_uniform

MOST_CHOICES = 255

HALF = np.uint64(32)


@inline
def used(bits: int) -> np.uint64:
    """A word whose lowest so many bits are set."""
    return ~np.uint64(0) >> np.uint64(64 - bits)


@kernel
def _break_ties(stream: Words, tied: np.uint64, chance: float) -> np.uint64:
    won = np.uint64(0)
    while tied:
        rest = tied & tied - np.uint64(1)
        won |= (tied ^ rest) * np.uint64(draw_uniform(stream[WIDE_STREAM:]) < chance)
        tied = rest
    return won


@inline
def _toss_half(stream: np.ndarray, mask: np.uint64, digits: int, other: int) -> tuple[np.uint64, np.uint64]:
    shorts, limits = draw_chunk(stream), either_short(mask, digits, other)
    return shorts_below(shorts, limits), shorts_equal(shorts, limits)


@inline
def toss_either(stream: np.ndarray, mask: np.uint64, chance: float, other: float, bits: int) -> np.uint64:
    """So many bits, each set with this chance if it is set in the mask, and else with the other chance."""
    digits, other_digits = smaller(int(chance * 2**16), 2**16 - 1), smaller(int(other * 2**16), 2**16 - 1)
    won, tied = _toss_half(stream, mask, digits, other_digits)
    if bits > 32:
        more_won, more_tied = _toss_half(stream, mask >> HALF, digits, other_digits)
        won, tied = won | more_won << HALF, tied | more_tied << HALF
    if tied:
        won |= _break_ties(stream, tied & mask, chance * 2**16 - digits)
        won |= _break_ties(stream, tied & ~mask, other * 2**16 - other_digits)
    return won & used(bits)


@inline
def toss_word(stream: np.ndarray, chance: float, bits: int) -> np.uint64:
    """A word whose lowest bits are each set with this probability. The others are clear."""
    return used(bits) if chance >= 1 else toss_either(stream, np.uint64(0), chance, chance, bits)


@inline
def choose_bytes(stream: np.ndarray, count: int, bits: int) -> Chunk:
    """A byte for each of so many neurons, which is uniform below `count`.

    This is Lemire's multiply-and-reject method. If one choice is rejected, all are drawn again.
    """
    while True:
        first, rests = multiply_shorts(draw_chunk(stream), count)
        second, more_rests = first, rests
        if bits > 32:
            second, more_rests = multiply_shorts(draw_chunk(stream), count)
        if not shorts_below(rests, count) | shorts_below(more_rests, count):
            return to_bytes(first, second)
        if not shorts_below(rests, 2**16 % count) | shorts_below(more_rests, 2**16 % count):
            return to_bytes(first, second)
