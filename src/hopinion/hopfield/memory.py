"""All that a network of ±1 neurons knows. `Hopfield` and `DenseMemory` are its public faces."""

import dataclasses
from functools import cached_property
from typing import Any, Self

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.contents import (
    COMPLEMENT,
    MIXTURE,
    NOTHING,
    PATTERN,
    SPURIOUS,
    Contents,
    Finding,
    Task,
)
from hopinion.hopfield.dynamics import lanes
from hopinion.hopfield.dynamics.runs import Drive, Runs, in_lanes
from hopinion.hopfield.inputs import Arrangement, as_array, as_patterns, as_states, is_real
from hopinion.hopfield.learning.rule import Fit, Rule, centred_overlaps
from hopinion.hopfield.weights.base import Pairwise, Weights
from hopinion.hopfield.weights.given import Given
from hopinion.runs import memory
from hopinion.spins import pack_spins, unpack_spins

_LARGEST_MIXTURE = 7


@dataclasses.dataclass(frozen=True, eq=False)
class Memory(Contents):
    """Patterns as rows of bits, with their rule or with given weights. States are int8."""

    shape: tuple[int, ...]
    rows: np.ndarray
    rule: Rule | None = None
    given: Given | None = None  # it stands in for the rule
    given_thresholds: np.ndarray | None = None  # one for each neuron, or a single one for all
    names: tuple[Any, ...] | None = None
    constant: float = 0.0  # is added to the energy

    @cached_property
    def matrix(self) -> Given | None:
        """The weights, if they were given or fitted."""
        if self.given or not isinstance(self.rule, Fit):
            return self.given
        return self.rule.fit(self.rows, self.neurons, lambda: None)

    @cached_property
    def weights(self) -> Weights:
        if self.rule and not self.given:
            size = self.rule.working_bytes(len(self.rows), self.neurons)
            memory.require(size, f"{self.rule.title} on {self.neurons:,} neurons")
            if not isinstance(self.rule, Fit):
                return self.rule.learn(self.rows[None], self.neurons, lambda: None)
        assert self.matrix
        return self.matrix.held()

    @property
    def pairwise(self) -> Pairwise:
        assert isinstance(self.weights, Pairwise)
        return self.weights

    @cached_property
    def thresholds(self) -> np.ndarray:
        """θ, with the rule's part: one for each neuron, or a single one for all."""
        if self.given_thresholds is not None:
            return self.given_thresholds + self.weights.offsets
        usual = self.rule.usual_threshold(self.rows, self.neurons) if self.rule else 0.0
        return np.array([usual]) + self.weights.offsets

    @cached_property
    def bars(self) -> np.ndarray:
        return self.weights.bars(self.thresholds)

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

    def as_states(self, values: Any, name: str) -> tuple[np.ndarray, Arrangement]:
        if getattr(self.rule, "beta", None) and is_real(as_array(values, name)):
            raise InputError(f"{name} of real numbers needs a DenseMemory that was made with continuous=True")
        return as_states(values, self.shape, name)

    def to_rows(self, states: np.ndarray) -> np.ndarray:
        return pack_spins(states)

    def to_states(self, rows: np.ndarray) -> np.ndarray:
        memory.require(64 * rows.size, "unpacking the states")
        return unpack_spins(rows, self.neurons)

    def with_more(self, patterns: Any) -> Self:
        if not self.rule:
            raise InputError("a network made from weights has no learning rule; use Hopfield.store")
        rows = np.vstack([self.rows, as_patterns(patterns, self.shape)[0]])
        return dataclasses.replace(self, rows=rows, given=None)

    def _blocks(self, count: int) -> Any:
        return bits.blocks(count, max(self.neurons, len(self.rows)))

    def fields(self, states: np.ndarray) -> np.ndarray:
        """Σ_j w[i,j] S[j] − θ[i]."""
        fields, weights, slack = np.empty(states.shape), self.weights, self.weights.slack(self.thresholds)
        for block in self._blocks(len(states)):
            excess = weights.sums(states[block]) - self.thresholds * weights.divisor
            fields[block] = np.where(np.abs(excess) <= slack, 0, excess / weights.divisor)
        return fields

    def energies(self, states: np.ndarray) -> np.ndarray:
        self.require_energy("the energy")
        energies = np.full(len(states), self.constant)
        for block in self._blocks(len(states)):
            energies[block] += self.weights.energies(states[block])
            if self.thresholds.any():
                energies[block] += states[block] @ np.broadcast_to(self.thresholds, self.neurons)
        return energies

    def _products(self, rows: np.ndarray) -> np.ndarray:
        return bits.products(rows[None], self.rows[None], self.neurons)[0]

    def overlaps(self, rows: np.ndarray) -> np.ndarray:
        return self.overlaps_from(self._products(rows), 2 * bits.counts(rows) - self.neurons)

    def overlaps_from(self, products: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """From each state's Σ ξS with each pattern, and its Σ S."""
        if self.centre is None:
            return products / self.neurons
        own = 2 * bits.counts(self.rows) - self.neurons
        return centred_overlaps(products, own, sums[:, None], self.neurons, self.centre)

    def stable(self) -> np.ndarray:
        due = np.roll(self.rows, -self.rule.shift if self.rule else 0, axis=0)
        stable = np.empty(len(self.rows), bool)
        for block in self._blocks(len(self.rows)):
            firing = self.weights.firing(self.to_states(self.rows[block]), self.bars)
            stable[block] = (pack_spins(firing) == due[block]).all(1)
        return stable

    def find(self, states: np.ndarray, settled: np.ndarray, match: float) -> Finding:
        kind, nearest, distance = (np.full(len(states), value) for value in (NOTHING, -1, -1))
        if len(self.rows):
            for block in self._blocks(len(states)):
                kind[block], nearest[block], distance[block] = self._find(
                    states[block], settled[block], match
                )
        return Finding(kind, nearest, distance)

    def _find(self, states: np.ndarray, settled: np.ndarray, match: float) -> Finding:
        neurons, each = self.neurons, np.arange(len(states))
        products, sums = self._products(pack_spins(states)), states.sum(1)
        nearest = np.argmax(2 * np.abs(products) + (products > 0), axis=1)  # a pattern before a complement
        signed, mixed = products[each, nearest], np.full(len(states), -neurons)
        inexact = np.abs(signed) < neurons
        mixed[inexact] = self._best_mixture(states[inexact], products[inexact])
        best = np.maximum(np.abs(signed), mixed)
        # A silent state is close to every sparse pattern, and is none of them unless silence was stored.
        uniform = bits.counts(self.rows[nearest]) % neurons == 0
        named = (best / neurons >= match) & ((best > np.abs(sums)) | uniform)
        kind = np.select([mixed > np.abs(signed), signed > 0], [MIXTURE, PATTERN], COMPLEMENT)
        if self.centre:  # a state can agree with a sparse pattern in most neurons, and lack its active ones
            own = 2 * bits.counts(self.rows[nearest]) - neurons
            reached, whole = (
                centred_overlaps(x, own, y, neurons, self.centre) for x, y in ((signed, sums), (neurons, own))
            )
            named &= (kind != PATTERN) | (reached >= match * whole)
        kind = np.where(named, kind, np.where(settled, SPURIOUS, NOTHING))
        return Finding(kind, nearest, (neurons - np.abs(signed)) // 2)

    def _best_mixture(self, states: np.ndarray, products: np.ndarray) -> np.ndarray:
        """N × the largest overlap with the majority of an odd number of the patterns that are nearest."""
        votes, best = np.zeros_like(states), np.full(len(states), -self.neurons)
        ranked = np.argsort(-np.abs(products), axis=1, kind="stable")[:, :_LARGEST_MIXTURE]
        for count, chosen in enumerate(ranked.T, 1):
            signs = np.where(products[np.arange(len(states)), chosen] < 0, -1, 1).astype(np.int8)
            votes += signs[:, None] * self.to_states(self.rows[chosen])
            if count % 2 and count > 1:
                best = np.maximum(best, 2 * np.count_nonzero(votes * states > 0, axis=1) - self.neurons)
        return best

    def together(self, drive: Drive, count: int) -> int:
        return lanes.WIDTH if in_lanes(self.weights, drive, count) else 1

    def relax(self, task: Task, drive: Drive, pulse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers = task.first + np.arange(len(task.states))
        runs = Runs(self.weights, self.bars, drive, task.states, numbers, task.clamped)
        runs.advance(task.steps, task.frames, task.wait, task.stride, pulse)
        task.states[:] = runs.states
        return runs.periods, runs.steps
