"""Any weights, as a matrix of whole numbers."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.engines import Matrix
from hopinion.hopfield.vectors import add_multiple
from hopinion.hopfield.weights import Weights
from hopinion.kernels.compile import kernel

_MANY_STATES = 24  # from here on a matrix product repays turning the weights into floats


class Dense(Weights):
    """Whole numbers in a matrix, so that sums are exact however many flips have been entered."""

    name = "matrix"
    engine: Matrix

    def __init__(self, padded: np.ndarray, divisor: float, rounding: float = 0.0) -> None:
        self.divisor, self.rounding, self.neurons = divisor, rounding, len(padded)
        self.ledger_type = np.float64 if padded.dtype.kind == "f" else np.int32
        # In half the bits, a flip takes half the time.
        if self.ledger_type is np.int32 and all(map(_tiny, _pieces(padded))):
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
            parts = [rows @ piece.T.astype(np.float32) for piece in _pieces(self.whole)]
            return np.hstack(parts).astype(np.int32)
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
    mosts = np.rint(largest / smallest * np.arange(1, 101))  # if the smallest is 1 to 100 units
    with np.errstate(over="ignore"):
        divisors = mosts[(mosts < 2**15) & (mosts * len(weights) < 2**31)] / largest
    divisors = divisors[np.isfinite(divisors)]

    def whole(part: np.ndarray, divisor: Any) -> np.ndarray:
        multiples = part * divisor
        return np.isclose(multiples, np.rint(multiples), 2 * precision, residue * divisor)

    for divisor in divisors[whole(sizes[0], divisors[:, None]).all(1)]:  # the first row rules out most
        if all(whole(piece, divisor).all() for piece in _pieces(sizes)):
            return float(divisor)
    return None


@kernel
def _add_rows(weights: np.ndarray, states: np.ndarray, sums: np.ndarray) -> None:
    for source in range(len(weights)):
        row = weights[source]
        for index in range(len(states)):
            value, total = states[index, source], sums[index]
            for word in range(len(row) >> 6):
                add_multiple(total, row, word, value)
