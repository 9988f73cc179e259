"""Sums of products of patterns, left in the patterns' bits or written out as a matrix."""

from functools import cached_property
from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.machine import fetch
from hopinion.compiling.vectors.operations import (
    convert,
    filled,
    fold_to_eight,
    lane_sum,
    load_64,
    select,
    store_64,
)
from hopinion.compiling.views import Floats, Int32s, Int32s2, Spins, Words, Words2, Words3
from hopinion.hopfield import bits
from hopinion.hopfield.bits import multiply, pack_state
from hopinion.hopfield.weights.base import PairwiseWeights
from hopinion.hopfield.weights.matrix import MatrixWeights
from hopinion.hopfield.weights.updater import Updater, hooks
from hopinion.runs import memory
from hopinion.spins import unpack_spins

_FEW_BITS = 2**15  # of all patterns, up to which a matrix product is done before an updater is set up
_LARGE_MATRIX = 2**20  # weights, from which on the patterns give a state's sums sooner
_WITH_BIT = np.array([sum(1 << lane for lane in range(64) if lane >> bit & 1) for bit in range(6)], np.uint64)


class PatternUpdater(Updater):
    """The tally is Σ_i ξ[μ,i] S[i], padded with zeros to whole words."""

    tallies: Int32s2
    columns: Words2  # the patterns' bits by neuron
    count: int  # P


@inline
def enter_flip(updater: PatternUpdater, tally: Int32s, row: int, change: int) -> None:
    """The `flip` of any such updater."""
    column, up = updater.columns[row], filled(np.int32(change), 64)
    last, down = len(column) - 1, 0 - up
    for word in range(last):
        store_64(tally, word, load_64(tally, word) + select(column[word], up, down))
    used = ~np.uint64(0) >> np.uint64(-updater.count & 63)
    store_64(tally, last, load_64(tally, last) + select(used, select(column[last], up, down), 0))


class PackedUpdater(PatternUpdater):
    """w = Σ_μ ζ[μ] ξ[μ]ᵀ."""

    patterns: Words3  # ξ by network
    successors: Words2  # ζ by neuron; with Hebb's rule it is ξ
    removed: int  # what is taken off the diagonal
    tables: Int32s  # for each eight patterns, their part of a sum by a neuron's 256 bytes; then zeros
    bits: Words  # room for a state


@inline
def _summed(updater: PackedUpdater, tally: Int32s, row: int, neuron: int, value: int) -> int:
    signs, totals = updater.successors[row], filled(0, 8)
    for word in range(len(signs)):
        terms = load_64(tally, word)
        totals += convert(fold_to_eight(select(signs[word], terms, 0 - terms)), np.int64)
    return lane_sum(totals) - updater.removed * value


@inline
def _prefetch(updater: PackedUpdater, row: int) -> None:
    column = updater.successors[row]
    fetch(column, 0)
    fetch(column, len(column) - 1)


@kernel
def _sum_piece(updater: PackedUpdater, first: int, sums: Floats) -> None:
    """By the method of Four Russians: each byte of a neuron's bits looks up the sum of eight terms.

    A synchronous recall of a large network is about twice as fast as with the general `sum_piece`.
    """
    groups, removed = (updater.count + 7) >> 3, updater.removed
    state = updater.states[updater.current][first:]
    successors = updater.successors[updater.current * updater.network_rows + first :]
    if first == 0:
        for group in range(groups):
            _fill_table(updater.tables[256 * group :], updater.tallies[updater.current][8 * group :])
    for place in range(len(sums)):
        sums[place] = -removed * state[place]
    for word in range(successors.shape[1]):
        if groups - 8 * word > 5:
            _look_up(updater.tables[2048 * word :], successors, word, 8, sums)
        else:
            _look_up(updater.tables[2048 * word :], successors, word, 5, sums)


@inline
def _fill_table(table: Int32s, terms: Int32s) -> None:
    """table[byte] = the sum of eight terms, each with a plus if its bit is set, and else with a minus."""
    lower = filled(np.int32(0), 64)
    for bit in range(6):
        lower = select(_WITH_BIT[bit], lower + terms[bit], lower - terms[bit])
    for upper in range(4):
        store_64(table, upper, lower + (terms[6] * (2 * (upper & 1) - 1) + terms[7] * ((upper & 2) - 1)))


@inline
def _look_up(tables: Int32s, successors: Words2, word: int, used: int, sums: Floats) -> None:
    """A constant number of tables unrolls."""
    for place in range(len(sums)):
        octets, total = np.int64(successors[place, word]), 0
        for group in range(used):
            total += tables[256 * group + ((octets >> 8 * group) & 255)]
        sums[place] += total


@kernel
def _replace_state(updater: PackedUpdater, new: Spins) -> None:
    pack_state(new, updater.bits)
    patterns = updater.patterns[updater.current if updater.network_rows else 0]
    multiply(updater.bits, patterns, updater.neurons, updater.tallies[updater.current])


@kernel
def _enter_all(updater: PackedUpdater) -> None:
    for index in range(len(updater.states)):
        updater.current = index
        _replace_state(updater, updater.states[index])


_HOOKS = hooks(PackedUpdater, _summed, enter_flip, _prefetch) | {
    "sum_piece": _sum_piece,
    "replace_state": _replace_state,
}


def pattern_products(patterns: np.ndarray, states: np.ndarray, out: Any = None) -> np.ndarray:
    """Each state's products with the (networks, P, words) patterns of its network. `out` may be padded."""
    rows, stack = bits.rows_of(states), (len(patterns), len(states) // len(patterns))
    if out is not None:
        out = out.reshape(*stack, out.shape[1])
    products = bits.products(rows.reshape(*stack, rows.shape[1]), patterns, states.shape[1], out)
    return products.reshape(len(states), products.shape[2])


class PackedWeights(PairwiseWeights):
    """Σ_μ ξ[μ + shift] ξ[μ]ᵀ, from (networks, P, words) patterns: an N × N matrix never exists."""

    name = "packed"

    def __init__(
        self, patterns: np.ndarray, neurons: int, divisor: float, self_coupling: bool, shift: int = 0
    ) -> None:
        self.patterns, self.neurons, self.divisor, self.shift = patterns, neurons, divisor, shift
        self.networks, self.count, _ = patterns.shape
        self.removed, self.symmetric = 0 if self_coupling else self.count, not shift
        memory.require(8 * neurons * bits.words_for(self.count) * (1 + shift), "packing the patterns")

    @cached_property
    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the patterns, and of those that they lead to."""
        columns = bits.by_neuron(self.patterns, self.neurons)
        return columns, bits.by_neuron(self._successors, self.neurons) if self.shift else columns

    def bare_updater(self, count: int) -> Updater:
        return PackedUpdater(
            tallies=bits.padded_zeros(count, self.count, np.int32),
            patterns=self.patterns,
            columns=self._columns[0],
            successors=self._columns[1],
            count=self.count,
            removed=self.removed,
            tables=np.zeros(2048 * bits.words_for(self.count), np.int32),
            bits=np.empty(self.patterns.shape[2], np.uint64),
            **_HOOKS,
        )

    @property
    def _successors(self) -> np.ndarray:
        return np.roll(self.patterns, -self.shift, axis=1) if self.shift else self.patterns

    def enter_tallies(self, updater: Any, states: np.ndarray) -> None:
        if bits.has_unknown(states):
            pattern_products(self.patterns, states, updater.tallies)
        else:
            _enter_all(updater)

    @cached_property
    def _successor_spins(self) -> np.ndarray:
        return unpack_spins(self._successors[0], self.neurons).astype(np.float32)

    def sums(self, states: np.ndarray) -> np.ndarray:
        if self.networks == 1 and self.count * self.neurons <= _FEW_BITS:
            products = pattern_products(self.patterns, states).astype(np.float32)
            return (products @ self._successor_spins - np.float32(self.removed) * states).astype(np.int32)
        return self._updater_sums(states, np.int32 if self.neurons * self.count < 2**31 else float)

    def energies(self, states: np.ndarray) -> np.ndarray:
        rows = bits.rows_of(states)
        products = bits.products(rows[None], self.patterns, self.neurons)[0]
        squares = np.einsum("ij,ij->i", products, products, dtype=float)
        known = (
            bits.counts(rows) if rows.shape[1] > self.patterns.shape[2] else self.neurons
        )  # in double rows
        return (squares - known * self.removed) / self.divisor / -2

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.whole_times(activities) / self.divisor

    def whole_times(self, activities: np.ndarray) -> np.ndarray:
        """`times` × divisor."""
        total, successors = activities * -float(self.removed), self._successors
        for block in bits.blocks(self.count, self.neurons):
            patterns = unpack_spins(self.patterns[0, block], self.neurons).astype(float)
            following = unpack_spins(successors[0, block], self.neurons) if self.shift else patterns
            total += activities @ patterns.T @ following
        return total

    @property
    def whole_type(self) -> Any:
        """A dtype that holds every weight × divisor, with a tally that holds every sum."""
        return np.int16 if self.count < 2**15 and self.count * self.neurons < 2**31 else np.float64

    def outgoing(self) -> np.ndarray:
        """The weights × divisor, as a `MatrixWeights` takes them."""
        by_word = np.ascontiguousarray(self._columns[1].T)
        outgoing = bits.padded_zeros(self.neurons, self.neurons, self.whole_type)
        differing = np.empty(self.neurons, np.int64)
        for rows in bits.blocks(self.neurons, by_word.size // 16):
            bits.products_by_word(self._columns[0][rows], by_word, self.count, differing, outgoing[rows])
        np.fill_diagonal(outgoing, outgoing.diagonal() - self.removed)
        return outgoing

    def matrix(self) -> np.ndarray:
        return self.outgoing()[:, : self.neurons].T / self.divisor

    def has_diagonal(self) -> bool:
        return not self.removed


class HebbMatrix(MatrixWeights):
    """Packed weights in a matrix. Sums of a whole state still come from the patterns, if that is quicker."""

    def __init__(self, packed: PackedWeights) -> None:
        size = np.dtype(packed.whole_type).itemsize * packed.neurons**2
        memory.require(size, "the weight matrix", "use engine='packed'")
        super().__init__(packed.outgoing(), packed.neurons, packed.divisor)
        self.packed = packed if packed.count < packed.neurons else None

    def _large_sums(self, states: np.ndarray) -> np.ndarray:
        if self.packed and len(states) * self.neurons**2 >= _LARGE_MATRIX:
            return self.packed.sums(states)
        return super()._large_sums(states)

    def energies(self, states: np.ndarray) -> np.ndarray:
        return self.packed.energies(states) if self.packed else super().energies(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.packed.times(activities) if self.packed else super().times(activities)
