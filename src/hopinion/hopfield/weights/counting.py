"""Σ_μ value[μ] × (bit i of pattern μ) for all neurons i at once, where many patterns have equal values.

The patterns are put in order of a key by a counting sort. Among those with one key, and so with one value,
the set bits of each neuron are counted for 512 neurons at a time by carry-save adders (the method of Harley
and Seal). Each count is then multiplied by the value.
"""

from typing import Self

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_words, smaller
from hopinion.compiling.records import Record, aligned_zeros
from hopinion.compiling.vectors.chunks import BITS, LANES, Chunk, fill, load, repeat, store
from hopinion.compiling.vectors.operations import convert, filled, load_64, multiply_add, select, store_64
from hopinion.compiling.views import Floats, Int32s, Words2

_DIGITS = 8  # of a count
_DIGIT_WORDS = _DIGITS * LANES
_MOST_COUNTED = 2**_DIGITS - 8


class BitCounter(Record):
    """Room for one thread."""

    keys: Int32s  # by pattern; the caller fills them
    ends: Int32s  # by key: where its patterns end in `order`
    order: Int32s
    sums: Floats  # of one chunk's neurons

    @classmethod
    def of(cls, patterns: int, keys: int) -> Self:
        rows = (np.empty(length, np.int32) for length in (patterns, keys, patterns))
        return cls(*rows, aligned_zeros(BITS, dtype=float))


def in_chunks(patterns: np.ndarray) -> np.ndarray:
    """Rows of bits along the last axis, padded to whole chunks."""
    padded = aligned_zeros(*patterns.shape[:-1], -(-patterns.shape[-1] // LANES) * LANES)
    padded[..., : patterns.shape[-1]] = patterns
    return padded


@kernel
def sort_by_key(counter: BitCounter) -> None:
    ends, place = counter.ends, 0
    for key in range(len(ends)):
        ends[key] = 0
    for key in counter.keys:
        ends[key] += 1
    for key in range(len(ends)):
        place, ends[key] = place + ends[key], place
    for pattern in range(len(counter.keys)):
        key = counter.keys[pattern]
        counter.order[ends[key]] = pattern
        ends[key] += 1


@inline
def _add_three(first: Chunk, second: Chunk, third: Chunk) -> tuple[Chunk, Chunk]:
    """Bit by bit, the sum and the carry."""
    return first ^ second ^ third, (first & second) | (third & (first ^ second))


@inline
def _add_two(ones: Chunk, patterns: Words2, chosen: Int32s, place: int, chunk: int) -> tuple[Chunk, Chunk]:
    """Add the bits of two of the chosen patterns, as far as there are any."""
    first = load(patterns[chosen[place]], chunk) if place < len(chosen) else repeat(0)
    second = load(patterns[chosen[place + 1]], chunk) if place + 1 < len(chosen) else repeat(0)
    return _add_three(ones, first, second)


@inline
def _add_four(ones: Chunk, twos: Chunk, patterns: Words2, chosen: Int32s, place: int, chunk: int) -> tuple:
    """The same for four. It gives the new ones and twos, and the carry."""
    ones, early = _add_two(ones, patterns, chosen, place, chunk)
    ones, late = _add_two(ones, patterns, chosen, place + 2, chunk)
    twos, carry = _add_three(twos, early, late)
    return ones, twos, carry


@kernel
def sum_chunk(counter: BitCounter, patterns: Words2, values: Floats, chunk: int, neurons: int) -> None:
    """Fill `sums` for those of all the neurons that lie in this chunk."""
    sums, first, digits = counter.sums, 0, local_words(_DIGIT_WORDS)
    words = smaller(LANES, (neurons - chunk * BITS + 63) >> 6)
    for word in range(words):
        store_64(sums, word, filled(0.0, 64))
    while first < len(counter.order):
        chosen = counter.order[first : counter.ends[counter.keys[counter.order[first]]]][:_MOST_COUNTED]
        fill(digits, False, _DIGITS)
        ones = twos = fours = repeat(0)
        for place in range(0, len(chosen), 8):
            ones, twos, early = _add_four(ones, twos, patterns, chosen, place, chunk)
            ones, twos, late = _add_four(ones, twos, patterns, chosen, place + 4, chunk)
            fours, carry = _add_three(fours, early, late)
            for digit in range(3, _DIGITS):
                old = load(digits, digit)
                store(digits, digit, old ^ carry)
                carry &= old
        store(digits, 0, ones)
        store(digits, 1, twos)
        store(digits, 2, fours)
        value = values[chosen[0]]
        for word in range(words):
            counts = filled(np.uint8(0), 64)
            for digit in range(_DIGITS):
                counts = select(digits[LANES * digit + word], counts + (1 << digit), counts)
            store_64(sums, word, multiply_add(convert(counts, np.float64), value, load_64(sums, word)))
        first += len(chosen)
