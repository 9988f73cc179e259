"""Any weights, with memory in proportion to those that are not zero."""

from functools import cache, partial
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline
from hopinion.compiling.views import Int32s, Ints
from hopinion.hopfield import bits
from hopinion.hopfield.weights.base import PairwiseWeights
from hopinion.hopfield.weights.updater import Updater, hooks, own_tally, with_arrays
from hopinion.hopfield.weights.whole import common_divisor, finest_divisor, rounding_of


class SparseUpdater(Updater):
    """The tally is the sums themselves. Row j holds the `weights` that act from neuron j on others."""

    starts: Ints
    others: Int32s


@inline
def _flip(updater: Any, tally: np.ndarray, row: int, change: int) -> None:
    for place in range(updater.starts[row], updater.starts[row + 1]):
        tally[updater.others[place]] += change * updater.weights[place]


@cache
def _updater_for(dtype: np.dtype) -> Any:
    record = with_arrays(SparseUpdater, weights=(dtype, 1), tallies=(dtype, 2))
    return partial(record, **hooks(record, own_tally, _flip))


class SparseWeights(PairwiseWeights):
    """The same whole numbers as a `MatrixWeights` would hold, in a CSR matrix."""

    name = "sparse"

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
        self.couplings, outgoing = whole, whole if symmetric else whole.T.tocsr()
        starts, others = outgoing.indptr.astype(np.int64), outgoing.indices.astype(np.int32, copy=False)
        self._rows = {"starts": starts, "others": others, "weights": outgoing.data}

    def bare_updater(self, count: int) -> Updater:
        tallies = bits.padded_zeros(count, self.neurons, self.couplings.dtype)
        return _updater_for(self.couplings.dtype)(**self._rows, tallies=tallies)

    def sums(self, states: np.ndarray) -> np.ndarray:
        return (self.couplings @ states.T).T

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.sums(activities) / self.divisor

    def matrix(self) -> np.ndarray:
        return (self.couplings / self.divisor).toarray()

    def has_diagonal(self) -> bool:
        return bool(self.couplings.diagonal().any())
