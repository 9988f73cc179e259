"""Thinking at T = 0 with many patterns: the field's sign from sums that are kept as one row for each digit.

Flip each pattern whose sum M is negative. The field is then at least zero where the |M| of the patterns that
are +1 add up to at least half of all |M|. A pattern costs one carry-save addition for each set digit of |M|.
"""

import numpy as np

from hopinion.kernels.chunks import everywhere, load, repeat, store
from hopinion.kernels.compile import helper, inline
from hopinion.kernels.machine import trailing_zeros
from hopinion.society.engines.packed.coins import fill


@inline
def _add(digits: np.ndarray, waiting: int, digit: int, row: np.ndarray, flipped: bool, chunks: int) -> int:
    """Add a row of weight 2^digit, and return the new `waiting`.

    Row 2d of `digits` is digit d of the sum, and row 2d + 1 holds a row that waits for a partner if bit d of
    `waiting` is set. With a partner, the three become the digit and a carry.
    """
    flip = everywhere(flipped)
    while waiting >> digit & 1:
        total, carry = digits[2 * digit], digits[2 * digit + 1]
        onward = carry if waiting >> (digit + 1) & 1 else digits[2 * digit + 3]
        for index in range(chunks):
            a, b, c = load(total, index), load(carry, index), load(row, index) ^ flip
            store(total, index, a ^ b ^ c)
            store(onward, index, (a & b) | (c & (a ^ b)))
        waiting ^= 1 << digit
        row, flip, digit = carry, repeat(0), digit + 1
        if waiting >> digit & 1 == 0:
            return waiting | 1 << digit
    for index in range(chunks):
        store(digits[2 * digit + 1], index, load(row, index) ^ flip)
    return waiting | 1 << digit


@helper
def think_by_adding(
    patterns: np.ndarray, sums: np.ndarray, digits: np.ndarray, out: np.ndarray, chunks: int
) -> None:
    """`digits` is scratch, with two rows for each binary digit of N·P."""
    everything = length = waiting = 0
    for value in sums:
        everything += int(abs(value))
    while everything >> length:
        fill(digits[2 * length], False, chunks)
        length += 1
    for pattern in range(len(patterns)):
        size = int(abs(sums[pattern]))
        while size:
            digit = trailing_zeros(np.uint64(size))
            waiting = _add(digits, waiting, digit, patterns[pattern], sums[pattern] < 0, chunks)
            size &= size - 1
    half = (everything + 1) // 2
    for index in range(chunks):
        carry, enough = repeat(0), repeat(-1)
        for digit in range(length):
            a, b = load(digits[2 * digit], index), load(digits[2 * digit + 1], index)
            b &= everywhere(waiting >> digit & 1 == 1)
            total, carry = a ^ b ^ carry, (a & b) | (carry & (a ^ b))
            enough = enough & total if half >> digit & 1 else enough | total
        store(out, index, enough)
