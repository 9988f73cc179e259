"""States and patterns as rows of uint64. Bit i of a row is set if neuron i is +1; spare bits are clear."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hopinion.hopfield.vectors import firing_bits
from hopinion.kernels.chunks import aligned_zeros
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.machine import local_words, popcount

_BLOCK = 2**21  # values worked on at once, which bounds every temporary array


def words_for(bits: int) -> int:
    """The length of a row of so many bits."""
    return -(-bits // 64)


def padded_zeros(count: int, neurons: int, dtype: Any) -> np.ndarray:
    """Rows of at least so many values, in whole groups of 64 that start on a cache line."""
    return aligned_zeros(count, 8 * words_for(neurons) * np.dtype(dtype).itemsize).view(dtype)


def blocks(count: int, each: int) -> Iterator[slice]:
    """Slices that cover `count` items of `each` values, a few megabytes at a time."""
    size = max(1, _BLOCK // max(each, 1))
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def pack(spins: np.ndarray) -> np.ndarray:
    """(count, N) spins as rows."""
    rows = np.zeros((len(spins), words_for(spins.shape[1])), np.uint64)
    packed = np.packbits(spins > 0, axis=1, bitorder="little")
    rows.view(np.uint8)[:, : packed.shape[1]] = packed
    return rows


def unpack(rows: np.ndarray, neurons: int) -> np.ndarray:
    """Rows, along the last axis, as int8 spins."""
    octets = np.ascontiguousarray(rows).view(np.uint8)
    spins = np.unpackbits(octets, axis=-1, count=neurons, bitorder="little").view(np.int8)
    spins += spins
    spins -= 1
    return spins


def products(states: np.ndarray, patterns: np.ndarray, neurons: int) -> np.ndarray:
    """Σ_i ξ[μ,i] S[i] for each row of states and of patterns: (states, P) int32."""
    out = np.empty((len(states), len(patterns)), np.int32)
    for block in blocks(len(states), patterns.size // 16):
        _products(states[block], patterns, neurons, out[block])
    return out


def by_neuron(patterns: np.ndarray, neurons: int) -> np.ndarray:
    """The columns of the patterns: for each neuron, a row with its bit in each pattern."""
    columns = np.empty((neurons, words_for(len(patterns))), np.uint64)
    transpose(patterns, columns)
    return columns


@inline
def pack_state(state: np.ndarray, row: np.ndarray) -> None:
    """Write a state, padded with zeros to whole words, as a row."""
    for word in range(len(row)):
        row[word] = firing_bits(state, word)


@helper
def multiply(row: np.ndarray, patterns: np.ndarray, neurons: int, out: np.ndarray) -> None:
    """out[μ] = Σ_i ξ[μ,i] S[i] for the state in this row."""
    for pattern in range(len(patterns)):
        other, differing = patterns[pattern], 0
        for word in range(len(row)):
            differing += popcount(row[word] ^ other[word])
        out[pattern] = neurons - 2 * differing


@kernel
def _products(states: np.ndarray, patterns: np.ndarray, neurons: int, out: np.ndarray) -> None:
    for index in range(len(states)):
        multiply(states[index], patterns, neurons, out[index])


@kernel
def transpose(patterns: np.ndarray, columns: np.ndarray) -> None:
    """Fill (N, words) columns from (P, words) patterns, 64 × 64 bits at a time."""
    square = local_words(64)
    for across in range(patterns.shape[1]):
        for down in range(columns.shape[1]):
            for line in range(64):
                pattern = 64 * down + line
                square[line] = patterns[pattern, across] if pattern < len(patterns) else np.uint64(0)
            _transpose_square(square)
            for line in range(min(64, len(columns) - 64 * across)):
                columns[64 * across + line, down] = square[line]


@inline
def _transpose_square(square: np.ndarray) -> None:
    """Swap the off-diagonal quarters of ever smaller squares."""
    mask = np.uint64(0xFFFFFFFF)
    for level in range(6):
        half = 32 >> level
        for pair in range(32):
            upper = pair + (pair & -half)
            swapped = ((square[upper] >> np.uint64(half)) ^ square[upper + half]) & mask
            square[upper] ^= swapped << np.uint64(half)
            square[upper + half] ^= swapped
        mask ^= mask << np.uint64(half >> 1)
