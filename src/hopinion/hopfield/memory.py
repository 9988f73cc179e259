"""All that a network knows, on flat arrays that are already checked. `Hopfield` is its public face."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.dense import Dense
from hopinion.hopfield.learning import Rule
from hopinion.hopfield.scales import Scales, of_hebb, probed
from hopinion.hopfield.weights import Weights

_THRESHOLD_ROUNDING = 2.0**-48
_FEW_PATTERNS = 1000


@dataclass(frozen=True, eq=False)
class Memory:
    """Patterns and their rule, or given weights; and thresholds. States are (count, N) int8."""

    shape: tuple[int, ...]
    thresholds: np.ndarray  # one for each neuron, or a single one for all
    rows: np.ndarray  # the patterns as bits; there may be none
    rule: Rule | None = None
    given: np.ndarray | None = None  # the weights, if there is no rule
    precision: float = 2.0**-52  # of the given weights

    @classmethod
    def of_weights(cls, weights: np.ndarray, precision: float, thresholds: np.ndarray) -> "Memory":
        """With no patterns."""
        no_rows = np.empty((0, bits.words_for(len(weights))), np.uint64)
        return cls((len(weights),), thresholds, no_rows, given=weights, precision=precision)

    @property
    def neurons(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def weights(self) -> Weights:
        if self.given is not None:
            return Dense.of(self.given, self.precision)
        assert self.rule
        return self.rule.learn(self.rows, self.neurons)

    @cached_property
    def _slack(self) -> np.ndarray:
        """A field this close to zero is zero but for rounding. Whole sums need none."""
        return self.weights.rounding + _THRESHOLD_ROUNDING * np.abs(self.thresholds * self.weights.divisor)

    @cached_property
    def bars(self) -> np.ndarray:
        """The sum from which on a neuron fires."""
        return self.thresholds * self.weights.divisor - self._slack

    def fields(self, states: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] S[j] − θ[i]."""
        fields = np.empty(states.shape)
        for block in bits.blocks(*states.shape):
            excess = self.weights.sums(states[block]) - self.thresholds * self.weights.divisor
            fields[block] = np.where(np.abs(excess) <= self._slack, 0, excess / self.weights.divisor)
        return fields

    def energies(self, states: np.ndarray) -> np.ndarray:
        """−½ Σ_ij w[i,j] S[i] S[j] + Σ_i θ[i] S[i]."""
        energies = np.zeros(len(states))
        for block in bits.blocks(*states.shape):
            energies[block] -= self.weights.quadratic(states[block]) / self.weights.divisor / 2
            if self.thresholds.any():
                energies[block] += (states[block] * self.thresholds).sum(1)
        return energies

    def energies_of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The energies of states that are bits along the last axis."""
        flat = rows.reshape(-1, rows.shape[-1])
        energies = np.empty(len(flat))
        for block in bits.blocks(len(flat), self.neurons):
            energies[block] = self.energies(bits.unpack(flat[block], self.neurons))
        return energies.reshape(rows.shape[:-1])

    def overlaps_of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The overlaps with each pattern of states that are bits along the last axis."""
        flat = np.ascontiguousarray(rows).reshape(-1, rows.shape[-1])
        products = bits.products(flat, self.rows, self.neurons)
        return products.reshape(*rows.shape[:-1], len(self.rows)) / self.neurons

    def unstable_neurons(self, rows: np.ndarray) -> np.ndarray:
        """For each state, given as bits, the number of neurons that an update at T = 0 would flip."""
        counts = np.empty(len(rows), np.int64)
        for block in bits.blocks(len(rows), self.neurons):
            states = bits.unpack(rows[block], self.neurons)
            counts[block] = np.count_nonzero((self.weights.sums(states) >= self.bars) != (states > 0), axis=1)
        return counts

    @cached_property
    def scales(self) -> Scales:
        """The strength of the weights."""
        few = self.rule and self.rule.learning == "hebb" and len(self.rows) <= _FEW_PATTERNS
        return of_hebb(self.rows, self.weights) if few else probed(self.weights)
