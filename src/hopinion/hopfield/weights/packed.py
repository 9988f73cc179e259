"""Sums of products of patterns, left in the patterns' bits or written out as a matrix."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.bits import multiply, pack_state
from hopinion.hopfield.vectors import fill_table, move_by_two, signed_sum
from hopinion.hopfield.weights.base import Pairwise
from hopinion.hopfield.weights.engine import PIECE, Scratch
from hopinion.hopfield.weights.matrix import Matrix
from hopinion.kernels.compile import inline, kernel
from hopinion.kernels.machine import fetch, popcount
from hopinion.runs import memory


@inline
def enter_flip(tally: np.ndarray, column: np.ndarray, count: int, value: int) -> None:
    """Update Σ_i ξ[μ,i] S[i] as a neuron with these bits in so many patterns has turned to `value`."""
    for word in range(len(column)):
        move_by_two(tally, word, column[word], count - 64 * word, value)


class PackedEngine(NamedTuple):
    """w = Σ_μ ζ[μ] ξ[μ]ᵀ. The tally is Σ_i ξ[μ,i] S[i] as int32, padded with zeros to whole words."""

    patterns: np.ndarray  # ξ, (networks × P, words) uint64
    columns: np.ndarray  # the same bits by neuron, (rows, words)
    answers: np.ndarray  # ζ by neuron; with Hebb's rule it is ξ
    count: int  # type: ignore[assignment]  # P
    removed: int  # what is taken off the diagonal

    def summed(self, tally: np.ndarray, row: Any, neuron: Any, value: int, warm: bool) -> int:
        return signed_sum(tally, self.answers[row]) - self.removed * value

    def foresee(self, row: Any) -> None:
        column = self.answers[row]
        fetch(column, 0)
        fetch(column, len(column) - 1)

    def flip(self, tally: np.ndarray, row: Any, value: int) -> None:
        enter_flip(tally, self.columns[row], self.count, value)

    def sum_piece(
        self, tally: np.ndarray, piece: np.ndarray, top: int, first: int, warm: bool, room: Scratch
    ) -> None:
        # Eight patterns have a table of their part of a sum, for each byte that a neuron can have.
        sums, groups = room.sums, (self.count + 7) >> 3
        if first == 0:
            for group in range(groups):
                fill_table(room.tables[group], tally, group)
        for place in range(len(piece)):
            sums[place] = -self.removed * piece[place]
        for four in range((groups + 3) >> 2):
            tables, word, shift = room.tables[4 * four :], np.uint64(four >> 1), np.uint64(32 * (four & 1))
            for place in range(len(piece)):
                octets = self.answers[np.uint64(top + first + place), word] >> shift
                for group in range(4):
                    sums[place] += tables[group, np.uint8(octets >> np.uint64(8 * group))]

    def adopt(self, tally: np.ndarray, old: np.ndarray, new: np.ndarray, top: int, room: Scratch) -> None:
        first = top // len(old) * self.count
        pack_state(new, room.bits)
        multiply(room.bits, self.patterns[first : first + self.count], len(old), tally)


def pattern_tallies(patterns: np.ndarray, states: np.ndarray, spare: int = 0) -> np.ndarray:
    """Each state's products with the (networks, P, words) patterns of its network, padded with zeros."""
    networks, count, words = patterns.shape
    tallies = np.zeros((len(states), 64 * bits.words_for(count) + spare), np.int32)
    products = bits.products(bits.pack(states).reshape(networks, -1, words), patterns, states.shape[1])
    tallies[:, :count] = products.reshape(len(states), count)
    return tallies


class Packed(Pairwise):
    """Σ_μ ξ[μ + shift] ξ[μ]ᵀ, from (networks, P, words) patterns: an N × N matrix never exists."""

    name = "packed"
    sum_type = np.int64

    def __init__(
        self, patterns: np.ndarray, neurons: int, divisor: float, self_coupling: bool, shift: int = 0
    ) -> None:
        self.patterns, self.neurons, self.divisor, self.shift = patterns, neurons, divisor, shift
        self.networks, self.count, _ = patterns.shape
        self.removed, self.symmetric = 0 if self_coupling else self.count, not shift
        memory.require(8 * neurons * bits.words_for(self.count) * (1 + shift), "packing the patterns")

    @cached_property
    def engine(self) -> PackedEngine:
        columns = answers = bits.by_neuron(self.patterns, self.neurons)
        if self.shift:
            answers = bits.by_neuron(self._answers, self.neurons)
        rows = self.patterns.reshape(-1, self.patterns.shape[2])
        return PackedEngine(rows, columns, answers, self.count, self.removed)

    @property
    def _answers(self) -> np.ndarray:
        return np.roll(self.patterns, -self.shift, axis=1) if self.shift else self.patterns

    def tallies(self, states: np.ndarray) -> np.ndarray:
        return pattern_tallies(self.patterns, states)

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self._engine_sums(states, np.int32 if self.neurons * self.count < 2**31 else np.int64)

    def energies(self, states: np.ndarray) -> np.ndarray:
        squares = np.square(self.tallies(states), dtype=float).sum(1)
        return (squares - self.neurons * self.removed) / self.divisor / -2

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.whole_times(activities) / self.divisor

    def whole_times(self, activities: np.ndarray) -> np.ndarray:
        """`times` × divisor."""
        total, answers = activities * -float(self.removed), self._answers
        for block in bits.blocks(self.count, self.neurons):
            patterns = bits.unpack(self.patterns[0, block], self.neurons).astype(float)
            answered = bits.unpack(answers[0, block], self.neurons) if self.shift else patterns
            total += activities @ patterns.T @ answered
        return total

    @property
    def whole_type(self) -> Any:
        """A dtype that holds every weight × divisor, with a tally that holds every sum."""
        return np.int16 if self.count < 2**15 and self.count * self.neurons < 2**31 else np.float64

    def outgoing(self) -> np.ndarray:
        """The weights × divisor, as a `Matrix` takes them."""
        by_word = np.ascontiguousarray(self.engine.answers.T)
        outgoing = bits.padded_zeros(self.neurons, self.neurons, self.whole_type)
        differing = np.empty(self.neurons, np.int64)
        for rows in bits.blocks(self.neurons, by_word.size // 16):
            _write_out(self.engine.columns[rows], by_word, self.count, differing, outgoing[rows])
        np.fill_diagonal(outgoing, outgoing.diagonal() - self.removed)
        return outgoing

    def matrix(self) -> np.ndarray:
        return self.outgoing()[:, : self.neurons].T / self.divisor

    def has_diagonal(self) -> bool:
        return not self.removed

    def scratch(self) -> Scratch:
        tables = np.zeros((8 * bits.words_for(self.count), 256), np.int32)
        return Scratch(np.empty(PIECE, np.int64), tables, np.empty(self.patterns.shape[2], np.uint64))


@kernel
def _write_out(
    columns: np.ndarray, by_word: np.ndarray, patterns: int, differing: np.ndarray, rows: np.ndarray
) -> None:
    for index in range(len(rows)):
        for neuron in range(len(differing)):
            differing[neuron] = 0
        for word in range(len(by_word)):
            own, others = columns[index, word], by_word[word]
            for neuron in range(len(others)):
                differing[neuron] += popcount(own ^ others[neuron])
        row = rows[index]
        for neuron in range(len(differing)):
            row[neuron] = patterns - 2 * differing[neuron]


class WrittenOut(Matrix):
    """Packed weights in a matrix. Sums of a whole state still come from the patterns, if that is quicker."""

    def __init__(self, packed: Packed) -> None:
        size = np.dtype(packed.whole_type).itemsize * packed.neurons**2
        memory.require(size, "the weight matrix", "use engine='packed'")
        super().__init__(packed.outgoing(), packed.neurons, packed.divisor)
        self.packed = packed if packed.count < packed.neurons else None

    def sums(self, states: np.ndarray) -> np.ndarray:
        return self.packed.sums(states) if self.packed else super().sums(states)

    def energies(self, states: np.ndarray) -> np.ndarray:
        return self.packed.energies(states) if self.packed else super().energies(states)

    def times(self, activities: np.ndarray) -> np.ndarray:
        return self.packed.times(activities) if self.packed else super().times(activities)
