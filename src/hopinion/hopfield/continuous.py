"""A dense memory of real patterns X: s ← Xᵀ softmax(β X s), with E = ½ s·s − ln Σ_μ exp(β X[μ]·s) / β."""

import dataclasses
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.trajectories import Dynamics, Trajectories
from hopinion.hopfield.finding import MIXTURE, NOTHING, PATTERN, Finding
from hopinion.hopfield.inputs import Arrangement, arrangement_of, as_array, as_numbers, pattern_shape
from hopinion.hopfield.names import by_names
from hopinion.pulse import DONE, STOP
from hopinion.runs import memory

_TOGETHER = 256  # states in one matrix product
_STILL = {4: 1e-5, 8: 1e-9}  # by the bytes of a float: a smaller move, relative to the largest value, is none
_FEW_SIGNIFICANT = 1 / 20  # the share of the products below which a sparse matrix of them is quicker
_MANY_TERMS = 2**22  # products × neurons, which repay making one
_NEAR = 0.01  # a pattern is stable if it ends within this share of its length


def _parts(states: np.ndarray) -> Iterator[slice]:
    return (slice(first, first + _TOGETHER) for first in range(0, len(states), _TOGETHER))


@dataclasses.dataclass(frozen=True, eq=False)
class ContinuousNetwork:
    """It has the methods that runs ask of a `BinaryNetwork`. Rows and states are in the patterns' dtype."""

    shape: tuple[int, ...]
    rows: np.ndarray
    beta: float
    names: tuple[Any, ...] | None = None
    pattern_names: tuple[Any, ...] | None = None

    usual_order, energy_name = "synchronous", "energy"

    @classmethod
    def of(cls, patterns: Any, beta: float) -> Self:
        """From patterns as a user gave them. Those in float32 stay so, which is twice as quick."""
        array = as_array(patterns, "patterns")
        dtype = np.float32 if array.dtype in (np.float16, np.float32) else float
        values = as_numbers(array, "patterns", dtype)
        shape = pattern_shape(values)
        return cls(shape, values.reshape(-1, math.prod(shape)), beta)

    @property
    def neurons(self) -> int:
        return self.rows.shape[1]

    def as_states(self, values: Any, name: str) -> tuple[np.ndarray, Arrangement]:
        states = as_numbers(by_names(values, self.names, name), name, self.rows.dtype)
        arrangement = arrangement_of(states.shape, self.shape, name)
        return states.reshape(-1, self.neurons), arrangement

    def row_length(self, with_unknown: bool) -> int:
        return self.neurons

    def to_rows(self, states: np.ndarray, with_unknown: bool = False) -> np.ndarray:
        return states

    def to_states(self, rows: np.ndarray) -> np.ndarray:
        return rows.copy()

    def opposite(self, states: np.ndarray) -> np.ndarray:
        return self.rows.min() + self.rows.max() - states

    def with_more(self, patterns: Any) -> Self:
        return dataclasses.replace(self, rows=np.vstack([self.rows, self.as_states(patterns, "patterns")[0]]))

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.rows, self.rows)

    def _products(self, states: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The states' products with one block of patterns after another."""
        for block in bits.blocks(len(self.rows), max(4 * len(states), self.neurons // 4)):
            yield block, states @ self.rows[block].T

    @cached_property
    def _negligible_gap(self) -> float:
        """Products this far below the highest together add less to a softmax than rounding does."""
        return math.log(16 * len(self.rows) / np.finfo(self.rows.dtype).eps) / self.beta

    def _attend(self, states: np.ndarray, pulse: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The next states, and ln Σ_μ exp(β X[μ]·s).

        This is the "online softmax": exponents count from the highest product so far, and what has been added
        up is scaled down when a block of patterns brings a higher one.
        """
        highest = np.full((len(states), 1), -np.inf, states.dtype)
        total, blend = np.zeros((len(states), 1)), np.zeros(states.shape)
        for block, products in self._products(states):
            before, highest = highest, np.maximum(highest, products.max(1, keepdims=True))
            if block.start and (before < highest).any():
                kept = np.exp(self.beta * (before - highest).astype(float))
                total *= kept
                blend *= kept
            shares = self._shares(products, highest)
            total[:, 0] += shares.sum(1)
            blend += shares @ self.rows[block]
            if pulse is not None and pulse[STOP]:
                break
        return (blend / total).astype(states.dtype), (self.beta * highest.astype(float) + np.log(total))[:, 0]

    def _shares(self, products: np.ndarray, highest: np.ndarray) -> Any:
        """exp(β (products − highest)), in place; or as a sparse matrix if nearly all are negligible."""
        significant = products >= highest - self._negligible_gap
        count = np.count_nonzero(significant)
        if significant.size * self.neurons >= _MANY_TERMS and count < _FEW_SIGNIFICANT * significant.size:
            from scipy import sparse

            places = np.flatnonzero(significant)
            states, patterns = np.divmod(places, significant.shape[1])
            shares = np.exp(self.beta * (products.ravel()[places] - highest[states, 0]))
            starts = np.searchsorted(states, np.arange(len(significant) + 1))
            return sparse.csr_array((shares, patterns, starts), significant.shape)
        products -= highest
        if count < significant.size:  # denormal numbers would be multiplied very slowly
            np.maximum(products, -self._negligible_gap, out=products)
        products *= self.beta
        return np.exp(products, out=products)

    def energies(self, states: np.ndarray) -> np.ndarray:
        energies = np.einsum("ij,ij->i", states, states, dtype=float) / 2
        for part in _parts(states):
            energies[part] -= self._attend(states[part])[1] / self.beta
        return energies

    def overlaps(self, rows: np.ndarray) -> np.ndarray:
        """Cosines, as the overlaps of ±1 states are."""
        memory.require(2 * rows.itemsize * len(rows) * len(self.rows), "working out the overlaps")
        products = rows @ self.rows.T
        lengths = np.sqrt(self._squares) * np.linalg.norm(rows, axis=1, keepdims=True)
        return np.divide(products, lengths, out=products, where=lengths > 0)

    def stable(self) -> np.ndarray:
        stable = np.empty(len(self.rows), bool)
        for part in _parts(self.rows):
            moves = np.linalg.norm(self._attend(self.rows[part])[0] - self.rows[part], axis=1)
            stable[part] = moves <= _NEAR * np.sqrt(self._squares[part])
        return stable

    def find(self, states: np.ndarray, settled: np.ndarray, match: float) -> Finding:
        nearest, best = np.zeros(len(states), int), np.full(len(states), -np.inf)
        for block, products in self._products(states):
            products -= self._squares[block] / 2
            closest = products.max(1)
            nearest = np.where(closest > best, block.start + products.argmax(1), nearest)
            best = np.maximum(best, closest)
        distance = np.linalg.norm(states - self.rows[nearest], axis=1).astype(float)
        # For ±1 patterns this is the test of the overlap. Lengths count from the patterns' mean, or a blur of
        # pictures with a common ground would pass for each of them.
        centre = self.rows.mean(0, float) if len(self.rows) > 1 else 0
        reach = 2 * (1 - match) * np.square(self.rows[nearest] - centre).sum(1)
        rounding = _STILL[states.itemsize] ** 2 * self._squares[nearest]
        if len(near := np.flatnonzero((distance**2 > rounding) & (distance**2 <= reach))):
            reach[near] = np.minimum(reach[near], (1 - match) * self._squared_separations(nearest[near]))
        close = distance**2 <= reach + rounding
        return Finding(np.select([close, settled], [PATTERN, MIXTURE], NOTHING), nearest, distance)

    def _squared_separations(self, chosen: np.ndarray) -> np.ndarray:
        """The squared distance from each chosen pattern to the nearest that differs by more than rounding."""
        own, least = self._squares[chosen, None], np.full(len(chosen), np.inf)
        for block, products in self._products(self.rows[chosen]):
            squares = own + self._squares[block] - 2 * products
            distinct = squares > _STILL[self.rows.itemsize] * own
            least = np.minimum(least, squares.min(1, where=distinct, initial=np.inf))
        return least

    def together(self, dynamics: Dynamics, count: int) -> int:
        if dynamics.order != "synchronous" or any(dynamics.temperatures):
            raise InputError(
                "a continuous memory updates all neurons at once, and has beta for a temperature"
            )
        return _TOGETHER

    def relax(self, runs: Trajectories, pulse: np.ndarray) -> None:
        states, frames, every = runs.states, runs.frames, runs.stride // self.neurons
        periods, steps, most_steps = runs.periods, runs.steps, runs.dynamics.most_steps
        for step in range(most_steps + 1):
            moving = np.flatnonzero(periods == 0)
            if frames.shape[1] and step % every == 0:
                frames[moving, step // every] = states[moving]
            if step == most_steps or not moving.size or pulse[STOP]:
                break
            old = states[moving]
            new = self._attend(old, pulse)[0]
            if runs.clamped.size:
                new = np.where(runs.clamped[moving % len(runs.clamped)], old, new)
            still = np.abs(new - old).max(1) <= _STILL[states.itemsize] * np.abs(new).max(1)
            moved = moving[~still]
            states[moved], steps[moved], periods[moving] = new[~still], step + 1, still
            pulse[DONE] = (step + 1) / most_steps
