"""Hearing on complete ties, at a cost of log k.

The tally counts, for each neuron, the people who hold +1 there. It has one row for each binary digit. A
random other is +1 exactly when a uniform number below k − 1 is less than the others' count.
"""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import Chunk, any_set, copy, everywhere, load, repeat, store, where
from hopinion.kernels.machine import local_words
from hopinion.kernels.streams import STREAM, WIDE_STREAM, draw_chunk
from hopinion.kernels.views import Words, Words2

ENDLESS = 2**62


@kernel
def count(tally: Words2, row: Words, sign: int, chunks: int) -> None:
    """Add a person's row to the tally (sign 1), or take it away (sign −1)."""
    borrowing = everywhere(sign < 0)
    for index in range(chunks):
        carry = load(row, index)
        for digit in range(len(tally)):
            old = load(tally[digit], index)
            store(tally[digit], index, old ^ carry)
            carry &= old ^ borrowing


@inline
def digits_below(others: int) -> int:
    """How many binary digits the numbers below this one need."""
    digits = 0
    while 1 << digits < others:
        digits += 1
    return digits


@inline
def rounds_for(p: float, others: int) -> tuple[int, float]:
    """How often to draw a number for a neuron, and the probability to listen that makes up for stopping.

    A number of k − 1 or more is drawn again. A neuron with no luck by the last round thinks instead, so the
    others must listen a little more often for the whole to be exactly p. At p = 1 there is no last round.
    """
    miss = 1 - others / (1 << digits_below(others))
    rounds, unlucky = 1, miss
    while 1 - unlucky < p < 1:
        rounds, unlucky = rounds + 1, unlucky * miss
    return (rounds, p / (1 - unlucky)) if p < 1 else (ENDLESS, 1.0)


@inline
def _compare(
    wide: np.ndarray, tally: np.ndarray, others: int, digits: int, index: int
) -> tuple[Chunk, Chunk]:
    """Draw a number for each neuron. Where is it below the tally, and where below `others`?"""
    below_tally = valid = repeat(0)
    for digit in range(digits):
        zero, counted = draw_chunk(wide), load(tally[digit], index)  # `zero` is set where the number has a 0
        below_tally = where(zero ^ counted, below_tally, zero)
        valid = valid | zero if others >> digit & 1 else valid & zero
    if others >> digits:  # a power of two, which has one digit more than the numbers below it
        return below_tally | load(tally[digits], index), repeat(-1)
    return below_tally, valid


@kernel
def hear_one_of(
    stream: Words, tally: Words2, others: int, rounds: int, fallback: Words, out: Words, chunks: int
) -> None:
    """For each neuron, the value of one of the `others` in the tally; `fallback` where all rounds miss."""
    wide, digits = local_words(WIDE_STREAM), digits_below(others)
    copy(stream, wide, STREAM)
    for index in range(chunks):
        up, pending, left = repeat(0), repeat(-1), rounds
        while left and any_set(pending):
            below_tally, valid = _compare(wide, tally, others, digits, index)
            up |= pending & below_tally
            pending &= ~valid
            left -= 1
        store(out, index, up | (pending & load(fallback, index)))
    copy(wide, stream, STREAM)
