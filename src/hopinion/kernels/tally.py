"""Hearing on complete ties, at a cost of log k.

The tally counts, for each neuron, the people who hold +1 there. It has one row for each binary digit. A
random other is +1 exactly when a uniform number below k − 1 is less than the others' count.
"""

import numpy as np

from hopinion.kernels.calls import inline, kernel
from hopinion.kernels.chunks import LANES, Chunk, any_set, copy, everywhere, fill, load, repeat, store, where
from hopinion.kernels.machine import larger, leading_zeros, local_words, smaller
from hopinion.kernels.streams import STREAM, WIDE_STREAM, draw_chunk
from hopinion.kernels.views import Words, Words2

_MOST_SHIFT = 3
_LIMIT_WORDS = 36 * LANES


@inline
def _ripple(tally: np.ndarray, index: int, carry: Chunk, borrowing: Chunk) -> None:
    for digit in range(len(tally)):
        old = load(tally[digit], index)
        store(tally[digit], index, old ^ carry)
        carry &= old ^ borrowing


@kernel
def count(tally: Words2, row: Words, sign: int, chunks: int) -> None:
    """Add a person's row to the tally (sign 1), or take it away (sign −1)."""
    for index in range(chunks):
        _ripple(tally, index, load(row, index), everywhere(sign < 0))


@kernel
def exchange(tally: Words2, added: Words, taken: Words, chunks: int) -> None:
    """Add one row and take another away, in one pass."""
    for index in range(chunks):
        _ripple(tally, index, load(added, index) ^ load(taken, index), load(taken, index))


@inline
def digits_below(others: int) -> int:
    """How many binary digits the numbers below this one need."""
    return 64 - leading_zeros(np.uint64(others - 1))


@inline
def _rounds(count: int, share: float) -> tuple[int, float]:
    """The rounds after which this share of neurons have a number below `count`, and the true share."""
    miss = 1 - count / (1 << digits_below(count))
    rounds, unlucky = 1, miss
    while 1 - unlucky < share:
        rounds, unlucky = rounds + 1, unlucky * miss
    return rounds, 1 - unlucky


@inline
def _best_shift(others: int, share: float) -> int:
    """Fewer numbers miss if the tally is first multiplied by 2^shift + 1. Shift 0 leaves it as it is."""
    best, least = 0, digits_below(others) * _rounds(others, share)[0]
    if least > digits_below(others) + 3:
        for shift in range(1, _MOST_SHIFT + 1):
            count = others + (others << shift)
            cost = digits_below(count) * _rounds(count, share)[0] + 2
            best, least = (shift, cost) if cost < least else (best, least)
    return best


@kernel
def _multiply(tally: Words2, shift: int, product: Words2, chunks: int) -> None:
    carries = product[len(product) - 1]
    fill(carries, False, chunks)
    for digit in range(len(product)):
        one, other = (
            tally[smaller(digit, len(tally) - 1)],
            tally[smaller(larger(digit - shift, 0), len(tally) - 1)],
        )
        has_one, has_other = everywhere(digit < len(tally)), everywhere(0 <= digit - shift < len(tally))
        for index in range(chunks):
            a, b, carry = load(one, index) & has_one, load(other, index) & has_other, load(carries, index)
            store(carries, index, where(a ^ b, carry, a))
            store(product[digit], index, a ^ b ^ carry)


@inline
def _compare(
    wide: np.ndarray, tally: np.ndarray, limit: np.ndarray, digits: int, index: int
) -> tuple[Chunk, Chunk]:
    """Draw a number for each neuron. Where is it below the tally, and where below the limit?"""
    below_tally = valid = repeat(0)
    for digit in range(digits):
        zero, counted = draw_chunk(wide), load(tally[digit], index)  # `zero` is set where the number has a 0
        below_tally = where(zero ^ counted, below_tally, zero)
        valid = where(zero ^ load(limit, digit), valid, zero)
    return below_tally, valid


@kernel
def hear_one_of(
    stream: Words, tally: Words2, others: int, share: float, fallback: Words, spare: Words2, chunks: int
) -> float:
    """Leave in spare[0], for each neuron, the value of one of the `others` in the tally.

    A number that is too large is drawn again, but only until at least a `share` of the neurons are lucky. The
    rest take the fallback, and are set in spare[1]. Returns the chance of luck. Later rows are scratch.
    """
    shift = _best_shift(others, share if share < 1 else 0.999)
    if shift:
        others += others << shift
        _multiply(tally, shift, spare[2 : 2 + digits_below(others)], chunks)
        tally = spare[2:]
    rounds, luck = _rounds(others, share) if share < 1 else (2**62, 1.0)
    wide, limit, digits = local_words(WIDE_STREAM), local_words(_LIMIT_WORDS), digits_below(others)
    for digit in range(digits):
        store(limit, digit, everywhere(others >> digit & 1))
    copy(stream, wide, STREAM)
    for index in range(chunks):
        up, pending, left = repeat(0), repeat(-1), rounds
        while True:
            below_tally, valid = _compare(wide, tally, limit, digits, index)
            if others >> digits:  # a power of two, which has one digit more than the numbers below it
                below_tally, valid = below_tally | load(tally[digits], index), repeat(-1)
            up |= pending & below_tally
            pending &= ~valid
            left -= 1
            if not left or not any_set(pending):
                break
        store(spare[0], index, up | (pending & load(fallback, index)))
        store(spare[1], index, pending)
    copy(wide, stream, STREAM)
    return luck
