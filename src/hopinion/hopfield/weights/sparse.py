"""Any weights, with memory in proportion to those that are not zero."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.weights.base import Pairwise
from hopinion.hopfield.weights.whole import common_divisor, finest_divisor, rounding_of


class SparseEngine(NamedTuple):
    """Compressed rows. The tally is the sums themselves, and a flip adds one row."""

    starts: np.ndarray  # (N + 1,) uint64
    others: np.ndarray  # uint32
    weights: np.ndarray  # whole numbers, of a type that holds every sum

    def flip(self, tally: np.ndarray, row: Any, value: int) -> None:
        for place in range(self.starts[row], self.starts[row + np.uint64(1)]):
            tally[self.others[place]] += 2 * value * self.weights[place]


def engine_of(rows: Any) -> SparseEngine:
    """From a CSR matrix."""
    return SparseEngine(rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32), rows.data)


class Sparse(Pairwise):
    """The same whole numbers as a `Matrix` would hold, in a CSR matrix."""

    name = "sparse"
    engine: SparseEngine

    def __init__(self, weights: Any, precision: float, *, symmetric: bool = True) -> None:
        self.neurons, self.symmetric = weights.shape[0], symmetric
        largest = abs(weights).sum(1).max()
        exact = common_divisor(weights.data, int(np.diff(weights.indptr).max()), precision)
        self.divisor = exact or finest_divisor(largest)
        scaled = weights * self.divisor
        whole = scaled.rint()
        if exact:
            whole = whole.astype(np.int16 if round(largest * exact) < 2**15 else np.int32)
        else:
            self.rounding = rounding_of(abs(whole - scaled).sum(1).max())
        self.couplings, self.sum_type = whole, np.result_type(whole.dtype, np.int64)
        self.engine = engine_of(whole if symmetric else whole.T.tocsr())

    def tallies(self, states: np.ndarray) -> np.ndarray:
        tallies = bits.padded_zeros(len(states), self.neurons, self.couplings.dtype)
        tallies[:, : self.neurons] = self.sums(states)
        return tallies

    def sums(self, states: np.ndarray) -> np.ndarray:
        return (self.couplings @ states.T).T

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.sums(activities) / self.divisor

    def matrix(self) -> np.ndarray:
        return (self.couplings / self.divisor).toarray()

    def has_diagonal(self) -> bool:
        return bool(self.couplings.diagonal().any())
