"""The three forms in which compiled code holds weights.

A neuron's *sum* is Σ_j w[i,j] S[j], in the engine's own units. Each engine keeps a *ledger*, a vector that
is linear in the state, from which any one sum is quickly had and which a flip quickly updates:

    summed      one neuron's sum
    foresee     start to fetch what `summed` will read for a neuron, which in random order is far away
    flip        enter that a neuron has turned to a new value
    sum_piece   the sums of neurons first..last, into `room.sums`; a pass over all pieces starts at 0
    adopt       enter that `room.new` is to replace `room.state`
"""

from functools import wraps
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.extending import overload_method

from hopinion.hopfield.bits import multiply, pack_state, words_for
from hopinion.hopfield.vectors import add_inverted, add_multiple, move_by_two
from hopinion.kernels.chunks import lane_sum, repeat
from hopinion.kernels.compile import INLINE, helper, inline
from hopinion.kernels.machine import fetch, popcount

PIECE = 1024  # neurons whose sums are taken together


class Scratch(NamedTuple):
    """Room for one thread. States are padded with zeros to whole words."""

    state: np.ndarray  # int8
    new: np.ndarray  # int8, the state after a synchronous step
    old: np.ndarray  # int8, the state before the last one
    turns: np.ndarray  # (N,) uint32, the order of updates
    row: np.ndarray  # a state as bits
    sums: np.ndarray  # (PIECE,) int64, or float64 if the ledger is
    tables: np.ndarray  # (8 × words of patterns, 256) int32; empty unless packed

    @classmethod
    def of(cls, neurons: int, packed_patterns: int, ledger: Any) -> "Scratch":
        """Room for a network of this size, whose ledger has this dtype."""
        words = words_for(neurons)
        state, new, old = np.zeros((3, 64 * words), np.int8)
        sums = np.empty(PIECE, np.result_type(ledger, np.int64))
        tables = np.empty((8 * words_for(packed_patterns), 256), np.int32)
        return cls(state, new, old, np.empty(neurons, np.uint32), np.empty(words, np.uint64), sums, tables)


@inline
def _sum_each(
    engine: Any, ledger: np.ndarray, state: np.ndarray, first: int, last: int, room: Scratch
) -> None:
    for neuron in range(first, last):
        room.sums[neuron - first] = engine.summed(ledger, state, np.uint64(neuron))


@inline
def _flip_each(engine: Any, ledger: np.ndarray, room: Scratch) -> None:
    for neuron in range(len(room.turns)):
        if room.new[neuron] != room.state[neuron]:
            engine.flip(ledger, np.uint64(neuron), room.new[neuron])


class Matrix(NamedTuple):
    """Every weight, as a whole number. The ledger is the sums themselves, and a flip adds one row."""

    weights: np.ndarray  # (N, 64 × words) integers or whole float64, padded with zeros

    def summed(self, ledger: np.ndarray, state: np.ndarray, neuron: np.uint64) -> Any:
        return ledger[neuron]

    def foresee(self, neuron: np.uint64) -> None:
        pass

    def flip(self, ledger: np.ndarray, neuron: np.uint64, value: int) -> None:
        row = self.weights[neuron]
        for word in range(len(row) >> 6):
            add_multiple(ledger, row, word, 2 * value)

    def sum_piece(self, ledger: np.ndarray, state: np.ndarray, first: int, last: int, room: Scratch) -> None:
        _sum_each(self, ledger, state, first, last, room)

    def adopt(self, ledger: np.ndarray, room: Scratch) -> None:
        _flip_each(self, ledger, room)


class Packed(NamedTuple):
    """Hebb's weights, with no matrix. The ledger is Σ_i ξ[μ,i] S[i] as int32, padded with zeros."""

    patterns: np.ndarray  # (P, words) uint64
    columns: np.ndarray  # (N, words) uint64, the same bits by neuron
    removed: int  # what is taken off the diagonal: P, or 0 with self-coupling

    def summed(self, ledger: np.ndarray, state: np.ndarray, neuron: np.uint64) -> int:
        column, lanes, inverted = self.columns[neuron], repeat(0), 0
        for word in range(len(column)):
            lanes = add_inverted(lanes, ledger, word, column[word])
            inverted += popcount(column[word])
        return -(lane_sum(lanes) + inverted) - self.removed * state[neuron]

    def foresee(self, neuron: np.uint64) -> None:
        column = self.columns[neuron]
        fetch(column, 0)
        fetch(column, len(column) - 1)

    def flip(self, ledger: np.ndarray, neuron: np.uint64, value: int) -> None:
        column = self.columns[neuron]
        for word in range(len(column)):
            used = ~np.uint64(0) >> np.uint64(max(0, 64 * (word + 1) - len(self.patterns)))
            agreeing = column[word] if value > 0 else column[word] ^ used
            move_by_two(ledger, word, agreeing, agreeing ^ used)

    def sum_piece(self, ledger: np.ndarray, state: np.ndarray, first: int, last: int, room: Scratch) -> None:
        if first == 0:
            _tabulate(ledger, room.tables)
        for place in range(last - first):
            room.sums[place] = -self.removed * state[np.uint64(first + place)]
        _look_up(self.columns[first:last], len(self.patterns), room.tables, room.sums)

    def adopt(self, ledger: np.ndarray, room: Scratch) -> None:
        pack_state(room.new, room.row)
        multiply(room.row, self.patterns, len(self.columns), ledger)


@helper
def _tabulate(ledger: np.ndarray, tables: np.ndarray) -> None:
    """For each eight patterns, their part of a sum for each of the 256 bytes that a neuron can have."""
    for group in range(len(tables)):
        table, lowest = tables[group], 0
        for bit in range(8):
            lowest -= ledger[8 * group + bit]
        table[0] = lowest
        for bit in range(8):
            rise, upper = 2 * ledger[8 * group + bit], table[1 << bit :]
            for byte in range(1 << bit):
                upper[byte] = table[byte] + rise


@helper
def _look_up(columns: np.ndarray, patterns: int, tables: np.ndarray, sums: np.ndarray) -> None:
    """Add each neuron's entries in the tables to its sum. A constant number of bytes unrolls."""
    for word in range(columns.shape[1]):
        eight, left = tables[8 * word : 8 * word + 8].reshape(-1), patterns - 64 * word
        if left > 40:
            _look_up_word(columns, word, eight, 8, sums)
        elif left > 16:
            _look_up_word(columns, word, eight, 5, sums)
        else:
            _look_up_word(columns, word, eight, 2, sums)


@inline
def _look_up_word(columns: np.ndarray, word: int, eight: np.ndarray, used: int, sums: np.ndarray) -> None:
    for neuron in range(len(columns)):
        bits, total = columns[neuron, np.uint64(word)], 0
        for byte in range(used):
            total += eight[np.uint64(256 * byte) + ((bits >> np.uint64(8 * byte)) & np.uint64(255))]
        sums[neuron] += total


class Factored(NamedTuple):
    """Weights Q Qᵀ of low rank, with no matrix. The ledger is Qᵀ S."""

    basis: np.ndarray  # (N, rank) float64, padded with zeros to a multiple of four columns
    removed: np.ndarray  # (N,) what is taken off the diagonal

    def summed(self, ledger: np.ndarray, state: np.ndarray, neuron: np.uint64) -> float:
        return _dot(self.basis[neuron], ledger) - self.removed[neuron] * state[neuron]

    def foresee(self, neuron: np.uint64) -> None:
        fetch(self.basis[neuron], 0)

    def flip(self, ledger: np.ndarray, neuron: np.uint64, value: int) -> None:
        row = self.basis[neuron]
        for place in range(len(row)):
            ledger[place] += 2 * value * row[place]

    def sum_piece(self, ledger: np.ndarray, state: np.ndarray, first: int, last: int, room: Scratch) -> None:
        _sum_each(self, ledger, state, first, last, room)

    def adopt(self, ledger: np.ndarray, room: Scratch) -> None:
        _flip_each(self, ledger, room)


@inline
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Four running sums, since the compiler may not reorder one."""
    a = b = c = d = 0.0
    for four in range(len(first) >> 2):
        a += first[4 * four] * second[4 * four]
        b += first[4 * four + 1] * second[4 * four + 1]
        c += first[4 * four + 2] * second[4 * four + 2]
        d += first[4 * four + 3] * second[4 * four + 3]
    return (a + b) + (c + d)


Engine: TypeAlias = Matrix | Packed | Factored


def _compile_method(name: str) -> None:
    """Let compiled code call this method of an engine. Which one is meant is settled at compile time."""

    @wraps(getattr(Packed, name))  # Numba reads the parameters from here
    def choose(engine: Any, *arguments: Any) -> Any:
        return getattr(engine.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, jit_options=INLINE, strict=False)(choose)


for _name in ("summed", "foresee", "flip", "sum_piece", "adopt"):
    _compile_method(_name)
