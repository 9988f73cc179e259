"""The fields of many patterns, as bit-sliced sums, which have one row for each binary digit.

Flip each pattern whose sum M is negative, and let A add up the |M| of the patterns that are then +1 at a
neuron. Its field is (2A − Σ|M|) / N. These are whole numbers, so nothing is rounded. A pattern is a term of
each digit that is set in its |M|, and carry-save adders take four terms at a time (the Harley–Seal method).
"""

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_ints, local_words
from hopinion.compiling.vectors.chunks import LANES, Chunk, everywhere, fill, load, majority, repeat, store
from hopinion.compiling.views import Floats, Words2

MOST_DIGITS = 64
_BATCH = 100  # patterns, of which one chunk each stays in the nearest cache
_MOST_ADDITIONS = MOST_DIGITS * (_BATCH // 3 + 2)
_MOST_TERMS, _SLOT_WORDS = 4 * _MOST_ADDITIONS, (_BATCH + 1 + _MOST_ADDITIONS) * LANES


@inline
def _list_terms(sizes: np.ndarray, terms: np.ndarray, ends: np.ndarray) -> None:
    """List four terms for each addition. The additions of digit d end before number ends[d].

    A term is the place of a slot, which holds a chunk. First come the patterns, then zeros with which to fill
    up an addition, and then the carry of each addition, which is a term two digits higher.
    """
    count = carried = 0
    for digit in range(len(ends)):
        for pattern in range(len(sizes)):
            terms[count] = LANES * pattern
            count += sizes[pattern] >> digit & 1
        while digit >= 2 and carried < ends[digit - 2]:
            terms[count] = LANES * (len(sizes) + 1 + carried)
            count, carried = count + 1, carried + 1
        while count & 3:
            terms[count] = LANES * len(sizes)
            count += 1
        ends[digit] = count >> 2


@inline
def _add(one: Chunk, other: Chunk, third: Chunk) -> tuple[Chunk, Chunk]:
    """The digit and the carry of a sum of three."""
    return one ^ other ^ third, majority(one, other, third)


@inline
def _term(slots: np.ndarray, terms: np.ndarray, number: int) -> Chunk:
    return load(slots[terms[number] :], 0)


@kernel
def _add_batch(patterns: Words2, sums: Floats, digits: Words2, chunks: int) -> None:
    """Add these patterns to A. The last row of `digits` is above all that A needs, and stays zero."""
    sizes, flips = local_ints(_BATCH)[: len(sums)], local_ints(_BATCH)
    for pattern in range(len(sums)):
        sizes[pattern], flips[pattern] = int(abs(sums[pattern])), -int(sums[pattern] < 0)
    terms, ends, slots = local_ints(_MOST_TERMS), local_ints(MOST_DIGITS), local_words(_SLOT_WORDS)
    _list_terms(sizes, terms, ends[: len(digits) - 1])
    store(slots, len(sums), repeat(0))
    for index in range(chunks):
        for pattern in range(len(sums)):
            store(slots, pattern, load(patterns[pattern], index) ^ repeat(flips[pattern]))
        ones, first = load(digits[0], index), 0
        for digit in range(len(digits) - 1):
            twos = load(digits[digit + 1], index)
            for addition in range(first, ends[digit]):
                four = terms[4 * addition :]
                part, carry = _add(_term(slots, four, 0), _term(slots, four, 1), _term(slots, four, 2))
                ones, other_carry = _add(ones, part, _term(slots, four, 3))
                twos, fours = _add(twos, carry, other_carry)
                store(slots, len(sums) + 1 + addition, fours)
            store(digits[digit], index, ones)
            ones, first = twos, ends[digit]


@inline
def add_patterns(patterns: np.ndarray, sums: np.ndarray, digits: np.ndarray, chunks: int) -> tuple[int, int]:
    """Leave digit d of A in row d of the scratch `digits`. Returns Σ|M|, and its number of digits."""
    total_size = length = 0
    for value in sums:
        total_size += int(abs(value))
    while total_size >> length:
        length += 1
    for digit in range(length + 1):
        fill(digits[digit], False, chunks)
    for first in range(0, len(patterns), _BATCH):
        _add_batch(patterns[first:], sums[first : first + _BATCH], digits[: length + 1], chunks)
    return total_size, length


@inline
def at_least(digits: np.ndarray, length: int, least: int, index: int) -> Chunk:
    """The neurons of a chunk at which A is at least so much."""
    enough = repeat(-1)
    for digit in range(length):
        row = load(digits[digit], index)
        enough = enough & row if least >> digit & 1 else enough | row
    return enough & everywhere(least >> length == 0)
