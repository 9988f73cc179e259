"""A network's weights, in the form that suits them, and the sums that they give."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.engines import PIECE, Engine, Factored, Matrix, Packed, Scratch
from hopinion.hopfield.vectors import add_multiple
from hopinion.kernels.compile import kernel
from hopinion.kernels.machine import popcount
from hopinion.runs import memory

_MANY_STATES = 24  # from here on a matrix product repays turning the weights into floats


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

    def __init__(self, padded: np.ndarray, divisor: float, rounding: float = 0.0) -> None:
        self.divisor, self.rounding, self.neurons = divisor, rounding, len(padded)
        self.ledger_type = np.float64 if padded.dtype.kind == "f" else np.int32
        if self.ledger_type is np.int32 and all(
            map(_tiny, _pieces(padded))
        ):  # a flip then takes half the time
            wide, padded = padded, bits.padded_zeros(self.neurons, self.neurons, np.int8)
            padded[:], self.ledger_type = wide, np.int16
        self.engine, self.whole = Matrix(padded), padded[:, : self.neurons]

    @classmethod
    def of(cls, weights: np.ndarray, precision: float = 2.0**-52) -> "Dense":
        """From float64 weights, each known to this relative precision."""
        neurons, exact = len(weights), _common_divisor(weights, precision)
        divisor = exact or _finest_divisor(weights)
        padded = bits.padded_zeros(neurons, neurons, np.int16 if exact else np.float64)
        moved = 0.0
        for rows in bits.blocks(neurons, neurons):
            scaled = weights[rows] * divisor
            padded[rows, :neurons] = whole = np.rint(scaled)
            moved = 0 if exact else max(moved, np.abs(whole - scaled).sum(1).max())
        return cls(padded, divisor, rounding=moved and moved + 4)  # the weights were rounded once before

    def ledgers(self, states: np.ndarray) -> np.ndarray:
        ledgers = bits.padded_zeros(len(states), self.neurons, self.ledger_type)
        ledgers[:, : self.neurons] = self.sums(states)
        return ledgers

    def sums(self, states: np.ndarray) -> np.ndarray:
        if self.ledger_type is np.float64:
            return states @ self.whole
        if len(states) >= _MANY_STATES and self._fits_float32:
            rows = states.astype(np.float32)
            return np.hstack([rows @ piece.T.astype(np.float32) for piece in _pieces(self.whole)]).astype(
                np.int32
            )
        sums = bits.padded_zeros(len(states), self.neurons, self.ledger_type)
        for block in bits.blocks(len(states), 32 * self.neurons):  # whose sums stay in the cache
            _add_rows(self.engine.weights, states[block], sums[block])
        return sums[:, : self.neurons]

    @cached_property
    def _fits_float32(self) -> bool:
        return self.neurons * max(int(self.whole.max()), -int(self.whole.min())) < 2**24

    def times(self, activities: np.ndarray) -> np.ndarray:
        return np.hstack([activities @ piece.T for piece in _pieces(self.whole)]) / self.divisor

    def matrix(self) -> np.ndarray:
        return self.whole / self.divisor

    def has_diagonal(self) -> bool:
        return bool(self.whole.diagonal().any())


def _pieces(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """The first row by itself, as most tests of a matrix fail there already, and then the rest."""
    yield matrix[:1]
    yield from (matrix[1:][rows] for rows in bits.blocks(len(matrix) - 1, matrix.shape[1]))


def _tiny(whole: np.ndarray) -> bool:
    """Whether these weights fit int8, and every sum of theirs int16."""
    sizes = np.abs(whole)
    return sizes.max() < 2**7 and sizes.sum(1, np.int32).max() < 2**15


def _finest_divisor(weights: np.ndarray) -> float:
    """The power of two that makes the largest possible sum just fit the 53 bits of a float64."""
    largest = max(np.abs(piece).sum(1).max() for piece in _pieces(weights))
    return 2.0 ** min(51 - int(np.frexp(largest)[1]), 1000)


def _common_divisor(weights: np.ndarray, precision: float) -> float | None:
    """A number that turns all weights into small whole numbers; most typed or Hebbian ones have one."""
    sizes = np.abs(weights)
    largest = float(sizes.max())
    if largest == 0:
        return 1.0
    residue = 2.0**-48 * largest  # what adding up floats leaves of a zero
    smallest = float(sizes.min(where=sizes > residue, initial=largest))
    for parts in range(1, 101):
        most = round(largest / smallest * parts)
        if most >= 2**15 or most * len(weights) >= 2**31 or not np.isfinite(divisor := most / largest):
            break
        multiples = (piece * divisor for piece in _pieces(sizes))
        if all(np.allclose(part, np.rint(part), 2 * precision, residue * divisor) for part in multiples):
            return divisor
    return None


@kernel
def _add_rows(weights: np.ndarray, states: np.ndarray, sums: np.ndarray) -> None:
    for source in range(len(weights)):
        row = weights[source]
        for index in range(len(states)):
            value, total = states[index, source], sums[index]
            for word in range(len(row) >> 6):
                add_multiple(total, row, word, value)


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
