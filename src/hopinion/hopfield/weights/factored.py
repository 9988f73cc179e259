"""Weights F Fᵀ of low rank, with no N × N matrix."""

from typing import Any

import numpy as np

from hopinion.compiling.calls import inline
from hopinion.compiling.machine import fetch
from hopinion.compiling.records import aligned_zeros
from hopinion.compiling.vectors.operations import filled, lane_sum
from hopinion.compiling.vectors.reals import GROUP, read, write
from hopinion.compiling.views import Floats, Floats2
from hopinion.hopfield.weights.base import REAL_ROUNDING, PairwiseWeights
from hopinion.hopfield.weights.updater import Updater, hooks


class FactoredUpdater(Updater):
    tallies: Floats2  # Fᵀ S
    factor: Floats2  # (rows, rank), padded with zeros to a multiple of eight columns
    removed: Floats  # by row: what is taken off the diagonal


@inline
def _summed(updater: FactoredUpdater, tally: Floats, row: int, neuron: int, value: int) -> float:
    factor, totals = updater.factor[row], filled(0.0, GROUP)
    for group in range(len(factor) >> 3):
        totals += read(factor, GROUP * group) * read(tally, GROUP * group)
    return lane_sum(totals) - updater.removed[row] * value


@inline
def _flip(updater: FactoredUpdater, tally: Floats, row: int, change: int) -> None:
    factor = updater.factor[row]
    for group in range(len(factor) >> 3):
        write(tally, GROUP * group, read(tally, GROUP * group) + read(factor, GROUP * group) * change)


@inline
def _prefetch(updater: FactoredUpdater, row: int) -> None:
    fetch(updater.factor[row], 0)


_HOOKS = hooks(FactoredUpdater, _summed, _flip, _prefetch)


class FactoredWeights(PairwiseWeights):
    """From Fᵀ as (networks, rank, N). A stored pattern's sums are of size 1."""

    name = "factored"
    rounding = REAL_ROUNDING

    def __init__(self, vectors: np.ndarray, self_coupling: bool) -> None:
        self.networks, rank, self.neurons = vectors.shape
        self.factor = factor = aligned_zeros(self.networks * self.neurons, -(-rank // 8) * 8, dtype=float)
        self._stacked(factor)[..., :rank] = vectors.mT
        self.removed = np.zeros(len(factor)) if self_coupling else np.vecdot(factor, factor)

    def bare_updater(self, count: int) -> Updater:
        tallies = aligned_zeros(count, self.factor.shape[1], dtype=float)
        return FactoredUpdater(factor=self.factor, removed=self.removed, tallies=tallies, **_HOOKS)

    def enter_tallies(self, updater: Any, states: np.ndarray) -> None:
        np.matmul(
            self._stacked(states.astype(float)), self._stacked(self.factor), self._stacked(updater.tallies)
        )

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self.times(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        factor = self._stacked(self.factor)
        whole = self._stacked(activities.astype(float)) @ factor @ factor.mT
        return whole.reshape(activities.shape) - self.removed.reshape(-1, self.neurons) * activities

    def matrix(self) -> np.ndarray:
        weights = self.factor @ self.factor.T
        if not self.has_diagonal():
            np.fill_diagonal(weights, 0)
        return weights

    def has_diagonal(self) -> bool:
        return not self.removed.any()
