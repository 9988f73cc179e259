"""What every form of weights offers, and the simplest one. The others are in `dense` and `hebb`."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from hopinion.hopfield.engines import Engine, Factored, Scratch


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
