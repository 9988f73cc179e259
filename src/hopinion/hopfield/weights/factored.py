"""Weights F Fᵀ of low rank, with no N × N matrix."""

from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield.vectors import add_scaled, dot
from hopinion.hopfield.weights.base import REAL_ROUNDING, Pairwise
from hopinion.kernels.machine import fetch


class FactoredEngine(NamedTuple):
    """The tally is Fᵀ S."""

    factor: np.ndarray  # (rows, rank) float64, padded with zeros to a multiple of eight columns
    removed: np.ndarray  # (rows,) what is taken off the diagonal

    def summed(self, tally: np.ndarray, row: Any, neuron: Any, value: int, warm: bool) -> float:
        return dot(self.factor[row], tally) - self.removed[row] * value

    def foresee(self, row: Any) -> None:
        fetch(self.factor[row], 0)

    def flip(self, tally: np.ndarray, row: Any, value: int) -> None:
        add_scaled(tally, self.factor[row], 2 * value)


class Factored(Pairwise):
    """From Fᵀ as (networks, rank, N). A stored pattern's sums are of size 1."""

    name = "factored"
    rounding = REAL_ROUNDING
    engine: FactoredEngine

    def __init__(self, vectors: np.ndarray, self_coupling: bool) -> None:
        self.networks, rank, self.neurons = vectors.shape
        factor = np.zeros((self.networks * self.neurons, -(-rank // 8) * 8))
        self._stacked(factor)[..., :rank] = vectors.mT
        removed = np.zeros(len(factor)) if self_coupling else np.einsum("npi,npi->ni", vectors, vectors)
        self.engine = FactoredEngine(factor, removed.ravel())

    def tallies(self, states: np.ndarray) -> np.ndarray:
        factor = self.engine.factor
        tallies = self._stacked(states.astype(float)) @ self._stacked(factor)
        return tallies.reshape(len(states), factor.shape[1])

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self.times(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        whole = self._stacked(self.tallies(activities)) @ self._stacked(self.engine.factor).mT
        return whole.reshape(activities.shape) - self.engine.removed.reshape(-1, self.neurons) * activities

    def matrix(self) -> np.ndarray:
        weights = self.engine.factor @ self.engine.factor.T
        if not self.has_diagonal():
            np.fill_diagonal(weights, 0)
        return weights

    def has_diagonal(self) -> bool:
        return not self.engine.removed.any()
