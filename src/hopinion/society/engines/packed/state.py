"""The arrays of the packed engine, and how neurons are laid out in them."""

from typing import NamedTuple

import numpy as np

from hopinion.kernels.chunks import BITS, LANES, aligned_zeros

_MOST_CHUNKS = (
    32  # in a block: a person's row is then 2 kB, and a hundred people stay in the core's own cache
)
MOST_WORDS = _MOST_CHUNKS * LANES

# How the patterns come about. Many large random ones are not kept, but drawn again whenever they are needed.
GIVEN, KEPT, REDRAWN = range(3)

# A worker's scratch rows: two with a name, then spare ones for a tournament or a sum.
THOUGHT, HEARD, SPARE = range(3)


class Packed(NamedTuple):
    """With B blocks of W words. Bits past the last neuron are zero in people and patterns."""

    chunks: int  # in all blocks together
    tail: np.ndarray  # one chunk: the bits of the very last chunk that are neurons
    rows: np.ndarray  # (B, k, W), the people
    seen: np.ndarray  # the same array; in synchronous order, a copy from the start of the step
    given_start: np.ndarray  # (B, k, W), or empty
    pattern_mode: int
    patterns: np.ndarray  # (B, or the workers if redrawn; 1, or k if private; P; W)
    tally: np.ndarray  # (B, digits, W), over `seen`; no digits unless `tally.py` does the hearing
    likeness: np.ndarray  # (k,), to the person whose turn it is; empty unless the rule is Axelrod's
    streams: np.ndarray  # (B, words): a wide stream, then a narrow one
    scratch: np.ndarray  # (workers, rows, W)
    distances: np.ndarray  # (workers, k and a gap, P) int64, from the patterns, over the worker's blocks
    board: np.ndarray  # int64, the task at hand; see `crew.py`


class Layout:
    """The blocks for a number of neurons."""

    def __init__(self, neurons: int) -> None:
        self.neurons = neurons
        self.chunks = -(-neurons // BITS)
        self.blocks = -(-self.chunks // _MOST_CHUNKS)
        self.words = -(-self.chunks // self.blocks) * LANES
        self.row_bytes = self.blocks * self.words * 8

    def tail(self) -> np.ndarray:
        used = np.arange(BITS) < self.neurons - (self.chunks - 1) * BITS
        return np.packbits(used, bitorder="little").view(np.uint64)

    def pack(self, spins: np.ndarray) -> np.ndarray:
        """From ±1 of shape (..., N) to words of shape (B, ..., W)."""
        rows = aligned_zeros(self.blocks, *spins.shape[:-1], self.words)
        for index in np.ndindex(spins.shape[:-1]):
            padded = np.zeros(self.row_bytes, np.uint8)
            padded[: -(-self.neurons // 8)] = np.packbits(spins[index] > 0, bitorder="little")
            rows[:, *index] = padded.view(np.uint64).reshape(self.blocks, self.words)
        return rows

    def unpack(self, rows: np.ndarray) -> np.ndarray:
        """The reverse of `pack`."""
        whole = np.ascontiguousarray(np.moveaxis(rows, 0, -2)).reshape(*rows.shape[1:-1], -1)
        spins = np.unpackbits(whole.view(np.uint8), axis=-1, count=self.neurons, bitorder="little").view(
            np.int8
        )
        spins += spins
        spins -= 1
        return spins
