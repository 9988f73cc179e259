"""Any weights, in a matrix."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import smaller
from hopinion.compiling.vectors.operations import convert, load_64, store_64
from hopinion.compiling.views import Spins2
from hopinion.hopfield import bits
from hopinion.hopfield.weights.base import PairwiseWeights
from hopinion.hopfield.weights.updater import Updater, hooks, own_tally, with_arrays
from hopinion.hopfield.weights.whole import common_divisor, finest_divisor, rounding_of

SMALL = 64  # neurons up to which integers are no quicker than floats, and so not worth compiling for
_FEW_NEURONS = 256  # whose whole weights are also kept as float32, in which their sums are exact
_CACHED_STATES = 24  # whose sums stay in the processor's cache
_FEW_COUPLINGS = 256  # for each neuron


class MatrixUpdater(Updater):
    """The tally is the sums themselves. Row j of `outgoing` is w[:, j], padded with zeros to whole words."""


@inline
def _add_multiple(sums: np.ndarray, row: np.ndarray, factor: int) -> None:
    """sums += factor × row, in the type of the sums."""
    for word in range(len(row) >> 6):
        totals = load_64(sums, word)
        store_64(sums, word, totals + convert(load_64(row, word), totals) * factor)


@inline
def _flip(updater: Any, tally: np.ndarray, row: int, change: int) -> None:
    _add_multiple(tally, updater.outgoing[row], change)


@cache
def _updater_for(weights: np.dtype, tallies: np.dtype) -> Any:
    record = with_arrays(MatrixUpdater, outgoing=(weights, 2), tallies=(tallies, 2))
    return partial(record, **hooks(record, own_tally, _flip))


class MatrixWeights(PairwiseWeights):
    """Every weight, as int16 or float64, in rows that are laid out as the updater's."""

    name = "matrix"

    def __init__(
        self, outgoing: np.ndarray, neurons: int, divisor: float, rounding: Any = 0.0, symmetric: bool = True
    ) -> None:
        self.neurons, self.divisor, self.rounding, self.symmetric = neurons, divisor, rounding, symmetric
        self._outgoing = outgoing[:, :neurons]
        self.networks, self._tally_type = len(outgoing) // neurons, np.result_type(outgoing, np.int32)
        if outgoing.dtype == np.int16 and all(map(_tiny, _pieces(self._incoming))):
            wide, outgoing = outgoing, bits.padded_zeros(neurons, neurons, np.int8)
            outgoing[:], self._tally_type = wide, np.dtype(np.int16)  # up to twice as fast in a large network
        self._padded, self._outgoing = outgoing, outgoing[:, :neurons]

    @classmethod
    def of(cls, weights: np.ndarray, precision: float = 2.0**-52, *, symmetric: bool = True) -> Self:
        """As whole numbers, from float64 weights that are each known to this relative precision."""
        neurons, exact = len(weights), common_divisor(weights, len(weights), precision)
        largest_sums = (np.abs(weights[rows]).sum(1).max() for rows in bits.blocks(neurons, neurons))
        divisor = exact or finest_divisor(max(largest_sums))
        outgoing = bits.padded_zeros(neurons, neurons, np.int16 if exact and neurons > SMALL else np.float64)
        incoming, moved = outgoing[:, :neurons] if symmetric else outgoing[:, :neurons].T, 0.0
        for rows in bits.blocks(neurons, neurons):
            scaled = weights[rows] * divisor
            incoming[rows] = whole = np.rint(scaled)
            moved = 0 if exact else max(moved, np.abs(whole - scaled).sum(1).max())
        return cls(outgoing, neurons, divisor, rounding_of(moved), symmetric)

    def bare_updater(self, count: int) -> Updater:
        tallies = bits.padded_zeros(count, self.neurons, self._tally_type)
        return _updater_for(self._padded.dtype, self._tally_type)(outgoing=self._padded, tallies=tallies)

    def sums(self, states: np.ndarray) -> np.ndarray:
        if self._tally_type == np.float64:
            return (self._stacked(states.astype(float)) @ self._stacked(self._outgoing)).reshape(states.shape)
        if self.neurons <= _FEW_NEURONS:
            return (states.astype(np.float32) @ self._floats).astype(self._tally_type)
        return self._large_sums(states)

    @cached_property
    def _floats(self) -> np.ndarray:
        return self._outgoing.astype(np.float32)

    def _large_sums(self, states: np.ndarray) -> np.ndarray:
        sums = bits.padded_zeros(len(states), self.neurons, self._tally_type)
        _add_rows(self._padded, np.ascontiguousarray(states), sums)
        return sums[:, : self.neurons]

    @property
    def _incoming(self) -> np.ndarray:
        return self._outgoing if self.symmetric else self._outgoing.T

    def times(self, activities: np.ndarray) -> np.ndarray:
        return np.hstack([activities @ piece.T for piece in _pieces(self._incoming)]) / self.divisor

    def matrix(self) -> np.ndarray:
        if self.symmetric and self._tally_type == np.float64:  # rounding may differ between the halves
            return (self._incoming + self._incoming.T) / (2 * self.divisor)
        return self._incoming / self.divisor

    def has_diagonal(self) -> bool:
        return bool(np.count_nonzero(self._outgoing.diagonal()))

    @cached_property
    def couplings(self) -> Any:
        from scipy import sparse

        if self.networks > 1 or np.count_nonzero(self._outgoing) > _FEW_COUPLINGS * self.neurons:
            return None
        return sparse.csr_array(self._incoming, dtype=self._tally_type)


def _pieces(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """The first row by itself, as most tests of a matrix fail there already, and then the rest."""
    yield matrix[:1]
    yield from (matrix[1:][rows] for rows in bits.blocks(len(matrix) - 1, matrix.shape[1]))


def _tiny(whole: np.ndarray) -> bool:
    """Whether these weights fit int8, and every row's sum int16."""
    sizes = np.abs(whole)
    return sizes.max() < 2**7 and sizes.sum(1, np.int32).max() < 2**15


@kernel
def _add_rows(outgoing: np.ndarray, states: Spins2, sums: np.ndarray) -> None:
    for first in range(0, len(states), _CACHED_STATES):
        for source in range(len(outgoing)):
            row = outgoing[source]
            for index in range(first, smaller(first + _CACHED_STATES, len(states))):
                _add_multiple(sums[index], row, states[index, source])
