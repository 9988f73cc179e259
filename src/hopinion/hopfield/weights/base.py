"""What every form of weights offers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from hopinion.compiling.calls import kernel
from hopinion.compiling.views import Floats
from hopinion.hopfield import bits
from hopinion.hopfield.weights.updater import PIECE, Updater

_THRESHOLD_ROUNDING = 2.0**-48
REAL_ROUNDING = 1e-10  # of sums of size 1, where the weights are not whole numbers


class Weights(ABC):
    """The weights of one network, or of a stack of networks, held as w × `divisor`.

    States are (count, N) int8. A stack takes one state for each of its networks.
    """

    name: str
    neurons: int
    networks = 1
    divisor = 1.0
    symmetric = True
    logarithmic = False  # whether `energies` gives their logarithms
    # Each of these two is one number, or one for each row.
    rounding: Any = 0.0  # the most by which rounding can have moved a sum
    offsets: Any = 0.0  # what the learning rule adds to the thresholds

    @abstractmethod
    def bare_updater(self, count: int) -> Updater:
        """A new updater with the weights, the hooks, and room for the tallies of so many states."""

    @abstractmethod
    def sums(self, states: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] S[j] × divisor, for each state and neuron."""

    @abstractmethod
    def energies(self, states: np.ndarray) -> np.ndarray:
        """The energy of each state, without the thresholds' part."""

    def firing(self, states: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        """Whether each neuron would become +1 at T = 0."""
        return self.sums(states) >= cutoffs.reshape(-1, min(len(cutoffs), self.neurons))

    def slack(self, thresholds: np.ndarray) -> np.ndarray:
        """A sum this close to its threshold is on it but for rounding. Whole sums need none."""
        return self.rounding + _THRESHOLD_ROUNDING * np.abs(thresholds * self.divisor)

    def cutoffs(self, thresholds: np.ndarray) -> np.ndarray:
        """The sum from which on a neuron fires: one for all, or one for each row."""
        return thresholds * self.divisor - self.slack(thresholds)

    def updater(self, count: int) -> Updater:
        """A new updater with room for so many states."""
        updater, states = self.bare_updater(count), bits.padded_zeros(count, self.neurons, np.int8)
        updater.set(
            neurons=self.neurons, network_rows=self.neurons if self.networks > 1 else 0, states=states
        )
        return updater

    def enter_tallies(self, updater: Any, states: np.ndarray) -> None:
        """Bring an updater up to date with the states that it has been given. Most tallies are the sums."""
        updater.tallies[:, : self.neurons] = self.sums(states)

    def descends(self) -> bool:
        """Whether at T = 0 no single flip raises an energy, so that flips one by one never make a cycle."""
        return True

    @cached_property
    def couplings(self) -> Any:
        """w × divisor as a sparse matrix of whole numbers; None unless each neuron has few weights."""
        return None

    def _stacked(self, values: np.ndarray) -> np.ndarray:
        """Rows or states, with a first axis of networks."""
        return values.reshape(self.networks, -1, values.shape[-1])

    def _updater_sums(self, states: np.ndarray, dtype: Any, *, exact: bool = True) -> np.ndarray:
        """The sums as the updater works them out. Unless they are to be `exact`, only their signs count."""
        updater, sums = self.updater(len(states)), np.empty(states.shape, dtype)
        updater.states[:, : self.neurons], updater.temperature = states, float(exact)
        self.enter_tallies(updater, states)
        _sum_all(updater, np.empty(PIECE), sums)
        return sums


class PairwiseWeights(Weights):
    """Weights between pairs of neurons, which a matrix can show."""

    @abstractmethod
    def times(self, activities: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] a[j], for (count, N) real numbers."""

    @abstractmethod
    def matrix(self) -> np.ndarray:
        """w as float64."""

    @abstractmethod
    def has_diagonal(self) -> bool:
        """Whether any neuron is coupled to itself."""

    def descends(self) -> bool:
        return self.symmetric and not self.has_diagonal()

    def energies(self, states: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", self.sums(states), states, dtype=float) / self.divisor / -2


@kernel
def _sum_all(updater: Updater, room: Floats, sums: np.ndarray) -> None:
    for index in range(len(sums)):
        updater.current = index
        for first in range(0, updater.neurons, PIECE):
            piece = room[: updater.neurons - first]
            updater.sum_piece(updater, first, piece)
            for place in range(len(piece)):
                sums[index, first + place] = piece[place]
