"""States and patterns as rows of uint64. Bit i of a row is set if neuron i is +1; spare bits are clear.

A state in which unknown neurons are 0 has a *double* row, whose second half has the bits of the −1 neurons.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import local_words, popcount
from hopinion.compiling.records import aligned_zeros
from hopinion.compiling.vectors.operations import load_64, select, store_64
from hopinion.compiling.vectors.transposing import transposed
from hopinion.compiling.views import Int32s3, Ints, Words2, Words3
from hopinion.spins import pack_spins

_BLOCK = 2**21  # values worked on at once, which bounds every temporary array
_MANY_STATES, _LONG_ROW = 8, 64
_FEW_WORDS = 2**11  # NumPy compares so many as quickly, with nothing to compile


def words_for(bits: int) -> int:
    """The length of a row of so many bits."""
    return -(-bits // 64)


def padded_zeros(count: int, neurons: int, dtype: Any) -> np.ndarray:
    """Rows of at least so many values, in whole groups of 64 that start on a cache line."""
    return aligned_zeros(count, 64 * words_for(neurons), dtype=dtype)


def blocks(count: int, each: int) -> Iterable[slice]:
    """Slices that cover `count` items of `each` values, a few megabytes at a time."""
    if 0 < count * each <= _BLOCK:
        return (slice(0, count),)
    size = max(1, _BLOCK // max(each, 1))
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


@cache
def reuse_temporaries() -> None:
    """Call before a loop over blocks. Once glibc has freed a large array, it keeps smaller ones for reuse.

    Otherwise each block gets fresh pages from the system, which takes a quarter of the time.
    """
    np.empty(31 * 2**20, np.uint8)


def no_rows(neurons: int) -> np.ndarray:
    """The patterns of a network that has none."""
    return np.empty((0, words_for(neurons)), np.uint64)


def has_unknown(states: np.ndarray) -> bool:
    """Whether any neuron is 0."""
    return bool(np.count_nonzero(states) < states.size)


def rows_of(states: np.ndarray, double: bool = False) -> np.ndarray:
    """The rows of these states. They are double if that is asked for, or needed."""
    if double or has_unknown(states):
        return np.concatenate([pack_spins(states), pack_spins(-states)], -1)
    return pack_spins(states)


def counts(rows: np.ndarray) -> np.ndarray:
    """The number of set bits in each row."""
    return np.add.reduce(np.bitwise_count(rows), -1, np.int64)


def products(states: np.ndarray, patterns: np.ndarray, neurons: int, out: Any = None) -> np.ndarray:
    """Σ_i ξ[μ,i] S[i], from (networks, count, words) states and (networks, P, words) patterns, as int32.

    The rows of `out`, if it is given, may be longer than P.
    """
    count = patterns.shape[1]
    if out is None:
        out = np.empty((*states.shape[:2], count), np.int32)
    if states.shape[2] > patterns.shape[2]:
        plus, minus = np.split(states, 2, 2)
        difference = products(plus, patterns, neurons, out)[..., :count]
        difference -= products(minus, patterns, neurons)
        difference >>= 1
        return out
    if states.shape[1] * patterns.size <= _FEW_WORDS:
        out[..., :count] = neurons - 2 * counts(states[:, :, None] ^ patterns[:, None])
        return out
    if len(patterns) > 1:
        _products(np.ascontiguousarray(states), patterns, neurons, out)
        return out
    # With short rows, vectors do better across patterns than along each.
    across = states.shape[1] >= _MANY_STATES and patterns.shape[2] < _LONG_ROW < count
    by_word = np.ascontiguousarray(patterns[0].T) if across else None
    for block in blocks(states.shape[1], patterns.size // 16):
        part = np.ascontiguousarray(states[:, block])
        if by_word is None:
            _products(part, patterns, neurons, out[:, block])
        else:
            products_by_word(part[0], by_word, neurons, np.empty(count, np.int64), out[0, block])
    return out


def by_neuron(patterns: np.ndarray, neurons: int) -> np.ndarray:
    """The columns of (networks, P, words) patterns: for each neuron of each, its bit in each pattern."""
    columns = np.empty((len(patterns), neurons, words_for(patterns.shape[1])), np.uint64)
    _transpose(patterns, columns)
    return columns.reshape(-1, columns.shape[2])


@inline
def pack_state(state: np.ndarray, row: np.ndarray) -> None:
    """Write a state, padded with zeros to whole words, as a row."""
    for word in range(len(row)):
        row[word] = load_64(state, word) > 0


@inline
def multiply(row: np.ndarray, patterns: np.ndarray, neurons: int, out: np.ndarray) -> None:
    """out[μ] = Σ_i ξ[μ,i] S[i] for the state in this row."""
    for pattern in range(len(patterns)):
        other, differing = patterns[pattern], 0
        for word in range(len(row)):
            differing += popcount(row[word] ^ other[word])
        out[pattern] = neurons - 2 * differing


@kernel
def _products(states: Words3, patterns: Words3, neurons: int, out: Int32s3) -> None:
    for network in range(len(states)):
        for index in range(states.shape[1]):
            multiply(states[network, index], patterns[network], neurons, out[network, index])


@kernel
def products_by_word(rows: Words2, by_word: Words2, length: int, differing: Ints, out: np.ndarray) -> None:
    """out[i,j] = the product, as ±1, of row i with column j of `by_word`. `differing` is room for one row."""
    for index in range(len(rows)):
        for other in range(len(differing)):
            differing[other] = 0
        for word in range(len(by_word)):
            own, others = rows[index, word], by_word[word]
            for other in range(len(others)):
                differing[other] += popcount(own ^ others[other])
        for other in range(len(differing)):
            out[index, other] = length - 2 * differing[other]


@kernel
def _transpose(patterns: Words3, columns: Words3) -> None:
    """64 × 64 bits at a time."""
    square = local_words(64)
    for network in range(len(patterns)):
        for across in range(patterns.shape[2]):
            for down in range(columns.shape[2]):
                lines = patterns[network][64 * down : 64 * down + 64]
                for line in range(len(lines)):
                    square[line] = lines[line, across]
                used = ~np.uint64(0) >> np.uint64(64 - len(lines))
                store_64(square, 0, transposed(select(used, load_64(square, 0), 0)))
                lines = columns[network][64 * across : 64 * across + 64]
                for line in range(len(lines)):
                    lines[line, down] = square[line]
