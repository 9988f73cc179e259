"""Hebb's weights, in the patterns' bits or written out as a matrix."""

from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dense import Dense
from hopinion.hopfield.engines import PIECE, Packed, Scratch
from hopinion.hopfield.weights import Weights
from hopinion.kernels.compile import kernel
from hopinion.kernels.machine import popcount
from hopinion.runs import memory


class Hebb(Weights):
    """Hebb's weights, left in the patterns: an N × N matrix never exists."""

    name = "packed"
    ledger_type = np.int32
    engine: Packed

    def __init__(self, patterns: np.ndarray, neurons: int, divisor: float, self_coupling: bool) -> None:
        memory.require(8 * neurons * bits.words_for(len(patterns)), "packing the patterns")
        removed = 0 if self_coupling else len(patterns)
        self.engine = Packed(patterns, bits.by_neuron(patterns, neurons), removed)
        self.neurons, self.divisor = neurons, divisor

    def ledgers(self, states: np.ndarray) -> np.ndarray:
        patterns = self.engine.patterns
        ledgers = np.zeros((len(states), 64 * bits.words_for(len(patterns))), np.int32)
        ledgers[:, : len(patterns)] = bits.products(bits.pack(states), patterns, self.neurons)
        return ledgers

    def sums(self, states: np.ndarray) -> np.ndarray:
        small = self.neurons * len(self.engine.patterns) < 2**31
        sums = np.empty(states.shape, np.int32 if small else np.int64)
        _packed_sums(self.engine, self.ledgers(states), states, self.scratch(), sums)
        return sums

    def quadratic(self, states: np.ndarray) -> np.ndarray:
        return np.square(self.ledgers(states), dtype=float).sum(1) - self.neurons * self.engine.removed

    def times(self, activities: np.ndarray) -> np.ndarray:
        total = activities * -float(self.engine.removed)
        for rows in bits.blocks(len(self.engine.patterns), self.neurons):
            patterns = bits.unpack(self.engine.patterns[rows], self.neurons).astype(float)
            total += activities @ patterns.T @ patterns
        return total / self.divisor

    @property
    def whole_type(self) -> Any:
        """A dtype that holds every Σ_μ ξξᵀ, with a ledger that holds every sum."""
        count = len(self.engine.patterns)
        return np.int16 if count < 2**15 and count * self.neurons < 2**31 else np.float64

    def padded(self) -> np.ndarray:
        """Σ_μ ξξᵀ less what is taken off the diagonal, in padded rows."""
        count, by_word = len(self.engine.patterns), np.ascontiguousarray(self.engine.columns.T)
        padded = bits.padded_zeros(self.neurons, self.neurons, self.whole_type)
        differing = np.empty(self.neurons, np.int64)
        for rows in bits.blocks(self.neurons, by_word.size // 16):
            _hebb_rows(self.engine.columns[rows], by_word, count, differing, padded[rows])
        np.fill_diagonal(padded, count - self.engine.removed)
        return padded

    def matrix(self) -> np.ndarray:
        return self.padded()[:, : self.neurons] / self.divisor

    def has_diagonal(self) -> bool:
        return not self.engine.removed

    def scratch(self) -> Scratch:
        return Scratch.of(self.neurons, len(self.engine.patterns), self.ledger_type)


@kernel
def _packed_sums(
    engine: Packed, ledgers: np.ndarray, states: np.ndarray, room: Scratch, sums: np.ndarray
) -> None:
    for index in range(len(states)):
        for first in range(0, states.shape[1], PIECE):
            piece = sums[index, first : first + PIECE]
            engine.sum_piece(ledgers[index], states[index], first, first + len(piece), room)
            for place in range(len(piece)):
                piece[place] = room.sums[place]


@kernel
def _hebb_rows(
    columns: np.ndarray, by_word: np.ndarray, patterns: int, differing: np.ndarray, rows: np.ndarray
) -> None:
    for index in range(len(rows)):
        for neuron in range(len(differing)):
            differing[neuron] = 0
        for word in range(len(by_word)):
            own, others = columns[index, word], by_word[word]
            for neuron in range(len(others)):
                differing[neuron] += popcount(own ^ others[neuron])
        row = rows[index]
        for neuron in range(len(differing)):
            row[neuron] = patterns - 2 * differing[neuron]


class HebbMatrix(Dense):
    """Hebb's weights in a matrix. Sums of a whole state still come from the patterns, if quicker."""

    def __init__(self, hebb: Hebb) -> None:
        size = np.dtype(hebb.whole_type).itemsize * hebb.neurons**2
        memory.require(size, "the weight matrix", "use engine='packed'")
        super().__init__(hebb.padded(), hebb.divisor)
        self.hebb = hebb if len(hebb.engine.patterns) < hebb.neurons else None

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self.hebb.sums(states) if self.hebb else super().sums(states)

    def quadratic(self, states: np.ndarray) -> np.ndarray:
        return self.hebb.quadratic(states) if self.hebb else super().quadratic(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.hebb.times(activities) if self.hebb else super().times(activities)
