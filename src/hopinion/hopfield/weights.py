"""A network's weights, in the form that suits them, and the sums that they give."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.engines import PIECE, Engine, Factored, Matrix, Packed, Scratch
from hopinion.kernels.compile import kernel
from hopinion.kernels.machine import popcount
from hopinion.runs import memory


class Weights(ABC):
    """Symmetric weights, held as w × `divisor`. States are (count, N) int8."""

    name: str
    neurons: int
    engine: Engine
    ledger_type: Any
    divisor: float
    rounding = 0.0  # the most by which rounding can have moved a sum

    @abstractmethod
    def ledgers(self, states: np.ndarray) -> np.ndarray:
        """The engine's ledger of each state."""

    @abstractmethod
    def sums(self, states: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] S[j] × divisor, for each state and neuron."""

    @abstractmethod
    def times(self, activities: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] a[j], for (count, N) real numbers."""

    @abstractmethod
    def matrix(self) -> np.ndarray:
        """w as float64."""

    @abstractmethod
    def has_diagonal(self) -> bool:
        """Whether any neuron is coupled to itself."""

    def quadratic(self, states: np.ndarray) -> np.ndarray:
        """Σ_ij w[i,j] S[i] S[j] × divisor, for each state."""
        return np.einsum("ij,ij->i", self.sums(states), states, dtype=float)

    def scratch(self) -> Scratch:
        """Room for one thread."""
        return Scratch.of(self.neurons, 0, self.ledger_type)


class Dense(Weights):
    """Whole numbers in a matrix, so that sums are exact however many flips have been entered."""

    name = "matrix"
    engine: Matrix

    def __init__(self, whole: np.ndarray, divisor: float, rounding: float = 0.0) -> None:
        self.engine, self.divisor, self.rounding, self.neurons = Matrix(whole), divisor, rounding, len(whole)
        self.ledger_type = np.float64 if whole.dtype.kind == "f" else np.int32

    @classmethod
    def of(cls, weights: np.ndarray, precision: float = 2.0**-52) -> "Dense":
        """From float64 weights, each known to this relative precision."""
        if divisor := _common_divisor(weights, precision):
            return cls(np.rint(weights * divisor).astype(np.int16), divisor)
        # A grid on which the largest possible sum just fits the 53 bits of a float64.
        largest = max(np.abs(weights[rows]).sum(1).max() for rows in bits.blocks(*weights.shape))
        divisor = 2.0 ** min(51 - int(np.frexp(largest)[1]), 1000)
        whole = weights * divisor
        return cls(np.rint(whole, out=whole), divisor, rounding=len(weights) / 2 + 4)

    def ledgers(self, states: np.ndarray) -> np.ndarray:
        return self.sums(states)

    def sums(self, states: np.ndarray) -> np.ndarray:
        if self.ledger_type is np.float64:
            return states @ self.engine.weights
        sums = np.zeros(states.shape, self.ledger_type)
        _add_rows(self.engine.weights, states, sums)
        return sums

    def times(self, activities: np.ndarray) -> np.ndarray:
        whole = self.engine.weights
        return np.hstack([activities @ whole[rows].T for rows in bits.blocks(*whole.shape)]) / self.divisor

    def matrix(self) -> np.ndarray:
        return self.engine.weights / self.divisor

    def has_diagonal(self) -> bool:
        return bool(self.engine.weights.diagonal().any())


def _common_divisor(weights: np.ndarray, precision: float) -> float | None:
    """A number that turns all weights into small whole numbers, as it does for most that are typed or Hebbian."""
    sizes = np.abs(weights)
    largest = float(sizes.max())
    if largest == 0:
        return 1.0
    tolerance = max(2 * precision, 2.0**-48) * largest
    smallest = float(sizes.min(where=sizes > tolerance, initial=largest))
    for parts in range(1, 101):
        most = round(largest / smallest * parts)
        if most >= 2**15 or most * len(weights) >= 2**31 or not np.isfinite(divisor := most / largest):
            break
        if all(
            np.abs(part * divisor - np.rint(part * divisor)).max() <= tolerance * divisor
            for part in (sizes[0], *(sizes[rows] for rows in bits.blocks(*sizes.shape)))
        ):
            return divisor
    return None


@kernel
def _add_rows(weights: np.ndarray, states: np.ndarray, sums: np.ndarray) -> None:
    for source in range(len(weights)):
        row = weights[source]
        for index in range(len(states)):
            value, total = states[index, source], sums[index]
            for neuron in range(len(row)):
                total[neuron] += value * row[neuron]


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

    def whole(self, dtype: Any) -> np.ndarray:
        """Σ_μ ξξᵀ, less what is taken off the diagonal."""
        count, by_word = len(self.engine.patterns), np.ascontiguousarray(self.engine.columns.T)
        whole, differing = np.empty((self.neurons, self.neurons), dtype), np.empty(self.neurons, np.int64)
        for rows in bits.blocks(self.neurons, by_word.size // 16):
            _hebb_rows(self.engine.columns[rows], by_word, count, differing, whole[rows])
        np.fill_diagonal(whole, count - self.engine.removed)
        return whole

    def matrix(self) -> np.ndarray:
        return self.whole(np.int16 if len(self.engine.patterns) < 2**15 else np.float64) / self.divisor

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
        for neuron in range(len(row)):
            row[neuron] = patterns - 2 * differing[neuron]


class HebbMatrix(Dense):
    """Hebb's weights in a matrix. Sums of a whole state still come from the patterns, where that is quicker."""

    def __init__(self, hebb: Hebb) -> None:
        count = len(hebb.engine.patterns)
        small = count < 2**15 and count * hebb.neurons < 2**31
        memory.require((2 if small else 8) * hebb.neurons**2, "the weight matrix", "use engine='packed'")
        super().__init__(hebb.whole(np.int16 if small else np.float64), hebb.divisor)
        self.hebb = hebb if count < hebb.neurons else None

    def sums(self, states: np.ndarray) -> np.ndarray:
        return (
            self.hebb.sums(states).astype(self.ledger_type, copy=False) if self.hebb else super().sums(states)
        )

    def quadratic(self, states: np.ndarray) -> np.ndarray:
        return self.hebb.quadratic(states) if self.hebb else super().quadratic(states)


class Projection(Weights):
    """The projection onto the span of an orthonormal basis: an N × N matrix never exists."""

    name = "factored"
    ledger_type = np.float64
    divisor = 1.0
    rounding = 1e-10  # a stored pattern's sums are of size 1
    engine: Factored

    def __init__(self, basis: np.ndarray, self_coupling: bool) -> None:
        diagonal = np.einsum("ij,ij->i", basis, basis)
        padded = np.zeros((len(basis), -(-basis.shape[1] // 4) * 4))
        padded[:, : basis.shape[1]] = basis
        self.engine, self.neurons = Factored(padded, diagonal * (not self_coupling)), len(basis)

    def ledgers(self, states: np.ndarray) -> np.ndarray:
        return states @ self.engine.basis

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self.times(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.ledgers(activities) @ self.engine.basis.T - self.engine.removed * activities

    def matrix(self) -> np.ndarray:
        weights = self.engine.basis @ self.engine.basis.T
        if not self.has_diagonal():
            np.fill_diagonal(weights, 0)
        return weights

    def has_diagonal(self) -> bool:
        return not self.engine.removed.any()
