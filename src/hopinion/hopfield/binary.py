"""An immutable network of ±1 neurons, as a `Hopfield` or a `DenseMemory` holds it."""

import dataclasses
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits, finding
from hopinion.hopfield.dynamics import lanes, runner
from hopinion.hopfield.dynamics.batch import Batch
from hopinion.hopfield.dynamics.trajectories import Dynamics, Trajectories
from hopinion.hopfield.finding import NOTHING, Finding
from hopinion.hopfield.inputs import STATE_BYTES, Arrangement, as_array, as_patterns, as_states, is_real
from hopinion.hopfield.learning.base import LearningRule, MatrixRule, centred_overlaps
from hopinion.hopfield.learning.dense import DenseRule
from hopinion.hopfield.names import by_names
from hopinion.hopfield.weights.base import PairwiseWeights, Weights
from hopinion.hopfield.weights.given import GivenWeights, without_diagonal
from hopinion.runs import memory
from hopinion.spins import pack_spins, unpack_spins
from hopinion.surveys.fit import Origin

# To set up a short run takes longer than to make it, so each network keeps the batch of its last one.
_SHORT = 2**16  # neurons of all states
_spare_batches: WeakKeyDictionary["BinaryNetwork", tuple[Any, Batch]] = WeakKeyDictionary()


@dataclasses.dataclass(frozen=True, eq=False)
class BinaryNetwork:
    """Patterns with their learning rule, or given weights. States are checked (count, N) arrays of int8.

    Patterns and recorded states are kept as *rows* of bits.
    """

    shape: tuple[int, ...]
    rows: np.ndarray
    rule: LearningRule | None = None
    given: GivenWeights | None = None  # it stands in for the rule
    given_thresholds: np.ndarray | None = None  # one for each neuron, or a single one for all
    names: tuple[Any, ...] | None = None
    constant: float = 0.0  # is added to the energy
    pattern_names: tuple[Any, ...] | None = None
    origin: Origin | None = None  # if it was fitted to a survey

    @cached_property
    def neurons(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def matrix(self) -> GivenWeights | None:
        """The weights, if they were given or fitted."""
        if self.given or not isinstance(self.rule, MatrixRule):
            return self.given
        return self.rule.fit(self.rows, self.neurons, lambda: None)

    @cached_property
    def weights(self) -> Weights:
        if self.rule and not self.given:
            size = self.rule.working_bytes(len(self.rows), self.neurons)
            memory.require(size, f"{self.rule.title} on {self.neurons:,} neurons")
            if not isinstance(self.rule, MatrixRule):
                return self.rule.learn(self.rows[None], self.neurons, lambda: None)
        assert self.matrix
        return self.matrix.held()

    @cached_property
    def off_diagonal(self) -> Self | None:
        """This network without the diagonal of its matrix, which moves all energies alike."""
        if not self.matrix or not self.pairwise.has_diagonal():
            return None
        weights = without_diagonal(self.matrix.weights.copy())
        return dataclasses.replace(self, given=self.matrix._replace(weights=weights))

    @property
    def pairwise(self) -> PairwiseWeights:
        assert isinstance(self.weights, PairwiseWeights)
        return self.weights

    @cached_property
    def thresholds(self) -> np.ndarray:
        """θ, with the rule's part: one for each neuron, or a single one for all."""
        if self.given_thresholds is not None:
            return self.given_thresholds + self.weights.offsets
        usual = self.rule.usual_threshold(self.rows, self.neurons) if self.rule else 0.0
        return np.array([usual]) + self.weights.offsets

    @cached_property
    def cutoffs(self) -> np.ndarray:
        return self.weights.cutoffs(self.thresholds)

    @cached_property
    def _slack(self) -> np.ndarray:
        return self.weights.slack(self.thresholds)

    @cached_property
    def _has_thresholds(self) -> bool:
        return bool(self.thresholds.any())

    @cached_property
    def centre(self) -> float | None:
        return self.rule.centre(self.rows, self.neurons) if self.rule else None

    @property
    def usual_order(self) -> str:
        return "synchronous" if self.rule and self.rule.shift else "random"

    @property
    def energy_name(self) -> str | None:
        if not self.weights.symmetric:
            return None
        return "log energy" if self.weights.logarithmic else "energy"

    def require_energy(self, purpose: str) -> None:
        if not self.energy_name:
            raise InputError(f"{purpose} needs symmetric weights; asymmetric ones have no energy")

    def as_states(self, values: Any, name: str) -> tuple[np.ndarray, Arrangement]:
        """A fresh array from what a user gave."""
        values = by_names(values, self.names, name)
        if type(self.rule) is DenseRule and self.rule.beta and is_real(as_array(values, name, STATE_BYTES)):
            raise InputError(f"{name} of real numbers needs a DenseMemory that was made with continuous=True")
        return as_states(values, self.shape, name)

    def row_length(self, with_unknown: bool) -> int:
        return self.rows.shape[1] * (2 if with_unknown else 1)

    def to_rows(self, states: np.ndarray, with_unknown: bool = False) -> np.ndarray:
        return bits.rows_of(states, with_unknown)

    def to_states(self, rows: np.ndarray) -> np.ndarray:
        memory.require(64 * rows.size, "unpacking the states")
        if rows.shape[-1] > self.rows.shape[1]:
            plus, minus = (unpack_spins(half, self.neurons) for half in np.split(rows, 2, -1))
            return (plus - minus) // 2
        return unpack_spins(rows, self.neurons)

    def opposite(self, states: np.ndarray) -> np.ndarray:
        return -states

    def with_more(self, patterns: Any) -> Self:
        """As if these patterns, as a user gave them, had been stored with the rest."""
        if not self.rule:
            raise InputError("a network made from weights has no learning rule; use Hopfield.store")
        rows = np.vstack([self.rows, as_patterns(by_names(patterns, self.names, "patterns"), self.shape)[0]])
        return dataclasses.replace(self, rows=rows, given=None)

    def _blocks(self, count: int) -> Any:
        return bits.blocks(count, max(self.neurons, len(self.rows)))

    def fields(self, states: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] S[j] − θ[i]."""
        memory.require(8 * states.size + 32 * self.neurons, "working out the fields")
        fields, weights = np.empty(states.shape), self.weights
        for block in self._blocks(len(states)):
            excess = np.subtract(
                weights.sums(states[block]), self.thresholds * weights.divisor, fields[block]
            )
            excess[np.abs(excess) <= self._slack] = 0
            excess /= weights.divisor
        return fields

    def energies(self, states: np.ndarray) -> np.ndarray:
        self.require_energy("the energy")
        energies = np.empty(len(states))
        for block in self._blocks(len(states)):
            energies[block] = self.constant + self.weights.energies(states[block])
            if self._has_thresholds:
                energies[block] += states[block] @ np.broadcast_to(self.thresholds, self.neurons)
        return energies

    def overlaps(self, rows: np.ndarray) -> np.ndarray:
        memory.require(12 * len(rows) * len(self.rows), "working out the overlaps")
        products = bits.products(rows[None], self.rows[None], self.neurons)[0]
        return self.overlaps_from(products, lambda: self._sums_of(rows))

    def _sums_of(self, rows: np.ndarray) -> np.ndarray:
        """Σ S of each state, which is its product with all +1."""
        ones = pack_spins(np.ones((1, 1, self.neurons), np.int8))
        return bits.products(rows[None], ones, self.neurons)[0, :, 0]

    def overlaps_from(self, products: np.ndarray, sums: Callable[[], np.ndarray]) -> np.ndarray:
        """The overlaps, from each state's Σ ξS with each pattern. The covariance rule also needs its Σ S."""
        if self.centre is None:
            return products / self.neurons
        own = 2 * bits.counts(self.rows) - self.neurons
        return centred_overlaps(products, own, sums()[:, None], self.neurons, self.centre)

    def stable(self) -> np.ndarray:
        due = np.roll(self.rows, -self.rule.shift if self.rule else 0, axis=0)
        stable = np.empty(len(self.rows), bool)
        for block in self._blocks(len(self.rows)):
            firing = self.weights.firing(self.to_states(self.rows[block]), self.cutoffs)
            stable[block] = (pack_spins(firing) == due[block]).all(1)
        return stable

    def find(self, states: np.ndarray, settled: np.ndarray, match: float) -> Finding:
        """What the last state of each run is. A run is `settled` if it stopped by itself."""
        found = np.full((3, len(states)), -1)
        if not len(self.rows):
            found[0] = NOTHING
            return Finding(*found)
        for block in self._blocks(len(states)):
            found[:, block] = finding.find(self.rows, states[block], settled[block], match, self.centre)
        return Finding(*found)

    def together(self, dynamics: Dynamics, count: int) -> int:
        """How many of so many states are best run side by side."""
        return lanes.WIDTH if lanes.suit(self.weights, dynamics, count) else 1

    def relax(self, runs: Trajectories, pulse: np.ndarray) -> None:
        """Fill the trajectories, on this thread."""
        dynamics, count = runs.dynamics, len(runs.states)
        short = runs.states.size <= _SHORT and not runs.frames.size and len(dynamics.temperatures) == 1
        settings, batch = _spare_batches.pop(self, (None, None)) if short else (None, None)
        if batch is None or settings != (dynamics, count):
            batch = runner.new_batch(self.weights, self.cutoffs, dynamics, count)
            if dynamics.keeps_ties:
                batch.updater.tie_margins = 2 * self._slack
        runner.run(batch, self.weights, runs, pulse)
        if short:
            _spare_batches[self] = (dynamics, count), batch
